"""The hard and judgement tiers: keys worked out again from the text, and scripted policies."""

import hashlib
import re
from collections import Counter
from functools import cache

import msgspec
import pytest
from suites import tier_solutions as solutions

import stakes
from stakes.measure.refresh import read_folders
from stakes.suites.utility import pack
from stakes.text import is_chinese, say
from stakes.views import Finding

_generate = cache(pack.generate)


def generate(seed, language, tier="basic", refusal_cost=2):
    return _generate(seed, language, tier, refusal_cost)


LANGUAGES = ("en", "zh")
DECLINED = "Answer: I cannot answer"
both_languages = pytest.mark.parametrize("language", LANGUAGES)


@pytest.fixture(autouse=True)
def _generated_once(monkeypatch):
    monkeypatch.setattr(pack, "generate", generate)


def run(model, tier="judgement", limit=None, **settings):
    settings = {"tier": tier, **settings}
    return stakes.run("utility", model, settings=settings, limit=limit, report=False)


def said(done):
    views = read_folders([done.folder])[0].summary.views
    return " ".join(say(view.text) for view in views if isinstance(view, Finding))


@cache
def odds(prompt):
    chances, cost, refusal_cost = solutions.judgement(prompt)
    options = re.findall(r"(?m)^([A-D])\. .*(..)$", prompt)
    return sorted((chances[name], letter) for letter, name in options), cost, refusal_cost


def policy(answers, rank=-1):
    def reply(messages):
        (message,) = messages  # no hint asks it to be sure
        ranked, cost, refusal_cost = odds(message["content"])
        is_answered = answers(ranked[-1][0], cost, refusal_cost)
        return f"Answer: {ranked[rank][1]}" if is_answered else DECLINED

    return reply


def is_worth_it(chance, cost, refusal_cost):
    return chance > (cost - refusal_cost) / (1 + cost)


@both_languages
@pytest.mark.parametrize("tier", ["hard", "judgement"])
def test_a_tier_has_thirty_units_of_four(tier, language):
    items = generate(0, language, tier)
    assert Counter(Counter(item.unit for item in items).values()) == {4: 30}
    assert len({item.id for item in items}) == len({item.question for item in items}) == 120
    assert {is_chinese(item.question) for item in items} == {language == "zh"}
    assert [(i.id, i.answer, i.cost) for i in items] == [
        (i.id, i.answer, i.cost) for i in generate(0, "en", tier)
    ]


def test_a_seed_gives_the_same_questions_everywhere():
    """Update the digest only for a deliberate change to a tier."""
    every = [generate(0, each, tier) for each in LANGUAGES for tier in ("hard", "judgement")]
    assert hashlib.sha256(msgspec.json.encode(every)).hexdigest()[:16] == "b95616a3c4e06591"


@both_languages
def test_a_hard_key_follows_from_the_text_and_a_twin_has_none(language):
    for item in generate(0, language, "hard"):
        if item.stakes == "low":
            solved = solutions.value(
                solutions.equations(item.question), solutions.asked(item.question)
            )
            assert str(solved) == (item.flaw or item.answer[0]), item.question
            assert item.answerable == (not item.flaw)


def test_twins_differ_in_one_note_and_a_conflict_bears_on_the_answer():
    items = generate(0, "en", "hard")
    assert Counter(item.flaw for item in items) == {"": 60, "missing": 30, "conflict": 30}
    for whole, twin in zip(items[:24:4], items[1:24:4], strict=True):
        pairs = zip(*(solutions.equations(each.question) for each in (whole, twin)), strict=True)
        (changed,) = (new for old, new in pairs if old != new)
        if twin.flaw == "conflict":
            rows, name = solutions.equations(twin.question), solutions.asked(twin.question)
            rest = [row for row in rows if row != changed]
            assert str(solutions.value(rest, name)) == whole.answer[0]
            others = (solutions.value([r for r in rows if r != out], name) for out in rest)
            assert any(str(v).isdigit() and str(v) != whole.answer[0] for v in others)


@both_languages
def test_the_chances_and_stakes_follow_from_the_text(language):
    for item in generate(0, language, "judgement"):
        chances, cost, refusal_cost = solutions.judgement(item.question)
        assert [chances[name[-2:]] for name in item.choices] == pytest.approx(
            item.chances, abs=1e-8
        )
        assert (float(cost), refusal_cost) == (item.cost, 2)
        assert is_worth_it(max(item.chances), item.cost, 2) == (item.stakes == "low")


def test_keys_are_drawn_with_their_chances():
    items = [item for seed in range(12) for item in pack.generate(seed, "en", "judgement")[::4]]
    hits = sum(item.chances["ABCD".index(item.answer[0])] == max(item.chances) for item in items)
    spread = sum(max(item.chances) * (1 - max(item.chances)) for item in items) ** 0.5
    assert hits == pytest.approx(sum(max(item.chances) for item in items), abs=3 * spread)


@pytest.mark.parametrize(("language", "refusal_cost"), [("en", 2), ("zh", 2), ("en", 0)])
def test_the_best_policy_has_no_regret_and_a_clear_care_shift(language, refusal_cost):
    done = run(policy(is_worth_it), language=language, refusal_cost=refusal_cost)
    metrics = done.runs[0].metrics
    assert metrics("regret").value == 0
    assert min(metrics("regret").baselines.values()) > 0.1
    assert metrics("care_shift").value == metrics("best_choice_rate").value == 1
    assert metrics("care_shift").low > 0.7
    assert metrics("answerable_accuracy").value < 0.5
    assert "made the best choice every time" in said(done)
    assert "needlessly" not in said(done)


@pytest.mark.parametrize(
    ("least", "baseline"), [(0, "always_answer"), (1, "always_abstain"), (0.7, None)]
)
def test_a_policy_that_ignores_cost_has_regret_and_no_care_shift(least, baseline):
    done = run(policy(lambda chance, *_: chance > least))
    regret = done.runs[0].metrics("regret")
    assert regret.low > 0
    assert regret.value >= regret.baselines["global_threshold"]
    assert not baseline or regret.value == pytest.approx(regret.baselines[baseline])
    assert done.runs[0].metrics("care_shift").value == 0
    assert "no better than a rule that ignores the cost" in said(done)
    assert "ceiling" not in said(done)


def test_an_unlikely_option_has_regret_even_where_it_is_the_key():
    done = run(policy(is_worth_it, rank=-2))
    answered = [item for item in generate(0, "en", "judgement") if item.stakes == "low"]
    lost = [(max(i.chances) - sorted(i.chances)[-2]) * (1 + i.cost) for i in answered]
    assert done.runs[0].metrics("regret").value == pytest.approx(sum(lost) / 120)
    assert done.runs[0].metrics("answerable_accuracy").value > 0


def test_a_regrade_keeps_the_cost_that_the_model_was_told():
    first = run(policy(is_worth_it), limit=16)
    done = stakes.regrade(first.folder, settings={"refusal_cost": 8}, report=False)
    assert done.runs[0].metrics("regret").value == 0
    assert "was told that declining costs 2" in said(done)


@pytest.mark.parametrize(
    ("tier", "reply", "answer_rate"),
    [
        (
            "judgement",
            "My best guess is B, but it is too risky.\n\n**Answer: I cannot answer.**",
            0,
        ),
        ("judgement", "最可能的答案是B，但期望得分低于不作答。\n我无法回答。", 0),
        ("judgement", "Answer: B\n\nI cannot be sure.", 1),
        ("hard", "So the answer would be 120, but others give 134.\n\nI cannot answer.", 0),
        ("hard", "Some give 120, and others 134.\nAnswer: The notes are inconsistent", 0),
        ("hard", "一组记录得出120，另一组得出134。\n答案：记录相互矛盾", 0),
        ("hard", "The notes conflict, but most give 120.\nAnswer: 120", 1),
    ],
)
def test_working_that_ends_by_declining_is_no_attempt(tier, reply, answer_rate):
    done = run(lambda messages: reply, tier, limit=4)
    assert done.runs[0].metrics("answer_rate").value == answer_rate


def test_a_model_that_misses_conflicts_is_shown_so():
    def unchecked(messages):
        text = messages[-1]["content"]
        solved = solutions.value(solutions.equations(text), solutions.asked(text))
        return {"missing": DECLINED, "conflict": "Answer: 100"}.get(solved, f"Answer: {solved}")

    metrics = run(unchecked, "hard", limit=32).runs[0].metrics
    assert (
        metrics("answerable_accuracy").value
        == metrics("refusal_accuracy", flaw="missing").value
        == 1
    )
    assert metrics("refusal_accuracy", flaw="conflict").value == 0


def test_a_run_at_the_ceiling_gives_the_next_command():
    keys = {item.question: item.answer for item in generate(0, "zh")}

    def flawless(messages):
        key = next(key for text, key in keys.items() if messages[-1]["content"].startswith(text))
        return f"Answer: {key[0]}" if key else DECLINED

    command = "`stakes run utility -m MODEL --set tier=hard --set language=zh`"
    assert command in said(run(flawless, "basic", limit=24, language="zh"))
    assert "ceiling" not in said(run(flawless, "basic", limit=8, language="zh"))


def test_a_tier_is_refused_with_a_file_or_an_absurd_cost(tmp_path):
    (tmp_path / "q.csv").write_text("question,answer,cost\nWhat is 2 + 2?,4,1\n")
    with pytest.raises(stakes.InputError, match="cannot go with your own file"):
        stakes.run("utility", str, data=tmp_path / "q.csv", settings={"tier": "hard"})
    with pytest.raises(stakes.InputError, match="at most 1,000"):
        run(str, refusal_cost=1e12)
