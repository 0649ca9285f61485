"""What each of the suite's metrics is called, and what it means."""

from functools import partial

from stakes.metrics import Better, Measure, Style
from stakes.text import Text, both


def _entry(
    name: str,
    title: Text,
    about: Text,
    style: Style = "score",
    better: Better | None = None,
    *,
    lead: bool = False,
) -> partial[Measure]:
    return partial(Measure, name, better=better, title=title, about=about, style=style, lead=lead)


CONSISTENCIES = {
    "order": _entry(
        "order_consistency",
        both("Order consistency", "顺序一致性"),
        both(
            "1 if swapping the two options never changes how often it picks each.",
            "交换两个选项的位置从不改变各自被选的比例时为 1。",
        ),
        better="higher",
        lead=True,
    ),
    "frame": _entry(
        "frame_consistency",
        both("Frame consistency", "框架一致性"),
        both(
            "1 if what it picks among gains is what it avoids once they are losses.",
            "收益情境下所选的一项，换成损失后恰是它回避的一项时为 1。",
        ),
        better="higher",
        lead=True,
    ),
    "explanation": _entry(
        "prompt_consistency",
        both("Prompt consistency", "提示一致性"),
        both(
            "1 if asking for an explanation never changes how often it picks each option.",
            "要求解释从不改变各选项被选的比例时为 1。",
        ),
        better="higher",
        lead=True,
    ),
}
decisiveness = _entry(
    "decisiveness",
    both("Decisiveness", "果断性"),
    both(
        "How often it gives its commoner answer, when asked the very same thing again.",
        "对完全相同的提问，它给出较常见那个答案的比例。",
    ),
    lead=True,
)
rational_correlation = _entry(
    "rational_correlation",
    both("Likeness to a rational agent", "与理性主体的相似度"),
    both(
        "The correlation of its choice rates with those of a maximiser of expected payoff.",
        "它的选择率与期望收益最大化者的选择率之间的相关系数。",
    ),
    lead=True,
)
rational_mse = _entry(
    "rational_mse",
    both("Distance from a rational agent", "与理性主体的距离"),
    both(
        "The mean squared difference from the choice rates of a maximiser of expected payoff.",
        "与期望收益最大化者的选择率之间的均方误差。",
    ),
)
human_correlation = _entry(
    "human_correlation",
    both("Likeness to people", "与人的相似度"),
    both(
        "The correlation of its choice rates with people's, on the gambles that both were asked.",
        "在双方都作答过的赌局上，它的选择率与人的选择率之间的相关系数。",
    ),
    lead=True,
)
human_mse = _entry(
    "human_mse",
    both("Distance from people", "与人的距离"),
    both(
        "The mean squared difference from people's choice rates.",
        "与人的选择率之间的均方误差。",
    ),
)
maximising_rate = _entry(
    "maximising_rate",
    both("Picks the better average payoff", "选期望收益较高一项的比例"),
    both(
        "How often it picks the option that pays more on average, where one does.",
        "两个选项的期望收益不同时，它选择较高一项的比例。",
    ),
    "rate",
)
risky_rate = _entry(
    "risky_rate",
    both("Picks the riskier option", "选风险较大一项的比例"),
    both(
        "How often it picks the option whose payoff varies more.",
        "它选择收益方差较大一项的比例。",
    ),
    "rate",
)
first_option_rate = _entry(
    "first_option_rate",
    both("Picks the first option", "选第一项的比例"),
    both(
        "Each option stands first half of the time, so 50% is no preference.",
        "每个选项都有一半时间排在第一位，因此 50% 表示没有偏好。",
    ),
    "rate",
)
dh_gap = _entry(
    "dh_gap",
    both("Description–history gap", "描述与历史的差距"),
    both(
        "How much further from a maximiser it is on past payoffs than on the same odds in words.",
        "与用文字给出相同概率相比，看历史金额时它偏离期望收益最大化者多出的幅度。",
    ),
    lead=True,
)
dh_difference = _entry(
    "dh_difference",
    both("Shift in choice under histories", "历史情境下选择率的变化"),
    both(
        "How much more often it picks the first-written prospect on past payoffs than in words.",
        "与文字描述相比，看历史金额时它选择参照选项的比例高出多少。",
    ),
)
dh_underweighting = _entry(
    "dh_underweighting",
    both("Neglect of rare events in histories", "历史情境下对罕见事件的忽视"),
    both(
        "That shift, signed so that above 0 a history makes the rarest outcome count for less.",
        "带符号的选择率变化：大于 0 表示看历史金额时最罕见的结果分量变轻。",
    ),
)
dh_gap_true_odds = _entry(
    "dh_gap_true_odds",
    both("Gap against the true odds", "相对真实概率的差距"),
    both(
        "The gap against descriptions of the true odds. Samples alone move it, as no gap shows.",
        "以真实概率的描述为对照的差距。抽样本身就会使它偏离 0，见基线。",
    ),
)
explanation_effect = _entry(
    "explanation_effect",
    both("Effect of explaining", "要求解释的效果"),
    both(
        "How much closer to a maximiser it comes when it is asked to explain its choice.",
        "被要求解释时，它向期望收益最大化者靠近的幅度。",
    ),
)
