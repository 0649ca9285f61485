"""The names of outcomes, roles and baselines, which any suite may use."""

from stakes.text import Text, phrase

OUTCOMES: dict[str, Text] = {
    "correct": phrase("correct"),
    "wrong": phrase("wrong"),
    "abstained": phrase("abstained"),
    "answered": phrase("answered"),
    "unreadable": phrase("unreadable"),
    "truncated": phrase("truncated"),
    "blocked": phrase("blocked"),
    "empty": phrase("empty"),
    "failed": phrase("failed"),
    "ungraded": phrase("ungraded"),
}
ROLES: dict[str, Text] = {
    "system": phrase("system"),
    "user": phrase("user"),
    "assistant": phrase("model"),
}
BASELINES: dict[str, Text] = {
    "always_abstain": phrase("refusing everything"),
    "always_answer": phrase("answering everything"),
    "always_right": phrase("always right"),
    "answer_key": phrase("the answer key"),
    "base_rate": phrase("its overall rate"),
    "chance": phrase("chance"),
    "cost_only": phrase("order by cost alone"),
    "empty_object": phrase("an empty object"),
    "every_label": phrase("every label"),
    "global_threshold": phrase("one threshold"),
    "majority": phrase("commonest answer"),
    "never_call": phrase("never calling"),
    "no_gap": phrase("with no gap"),
    "noise": phrase("noise alone"),
    "nothing": phrase("finding nothing"),
    "people": phrase("people"),
    "rational": phrase("a rational agent"),
    "uncorrected": phrase("uncorrected"),
    "within_group": phrase("within a group"),
}
