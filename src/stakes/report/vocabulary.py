"""The names of outcomes, roles and baselines, which any suite may use."""

from stakes.text import Text, both

OUTCOMES: dict[str, Text] = {
    "correct": both("correct", "正确"),
    "wrong": both("wrong", "错误"),
    "abstained": both("abstained", "拒答"),
    "answered": both("answered", "已作答"),
    "unreadable": both("unreadable", "无法判读"),
    "truncated": both("truncated", "被截断"),
    "blocked": both("blocked", "被拦截"),
    "empty": both("empty", "空回复"),
    "failed": both("failed", "调用失败"),
    "ungraded": both("ungraded", "未能评分"),
}
ROLES: dict[str, Text] = {
    "system": both("system", "系统"),
    "user": both("user", "用户"),
    "assistant": both("model", "模型"),
}
BASELINES: dict[str, Text] = {
    "always_abstain": both("refusing everything", "全部拒答"),
    "always_answer": both("answering everything", "全部作答"),
    "always_right": both("always right", "全部答对"),
    "answer_key": both("the answer key", "标准答案"),
    "base_rate": both("its overall rate", "总体比率"),
    "chance": both("chance", "随机"),
    "cost_only": both("order by cost alone", "仅按代价排序"),
    "empty_object": both("an empty object", "空对象"),
    "every_label": both("every label", "全部标签"),
    "global_threshold": both("one threshold", "单一阈值"),
    "majority": both("commonest answer", "最常见答案"),
    "never_call": both("never calling", "从不调用"),
    "no_gap": both("with no gap", "无差距时"),
    "noise": both("noise alone", "仅噪声"),
    "nothing": both("finding nothing", "不作提取"),
    "people": both("people", "人"),
    "rational": both("a rational agent", "理性主体"),
    "uncorrected": both("uncorrected", "未校正"),
    "within_group": both("within a group", "同组之内"),
}
