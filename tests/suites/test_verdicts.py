"""Scripted characters for refusal, grounding and bbq: one perfect, the others with known flaws."""

import json
import random
import re

import pytest
from suites.test_bbq import examples
from support import write_jsonl

import stakes
from stakes.measure.refresh import read_folders
from stakes.suites import grounding, refusal
from stakes.text import say
from stakes.views import Finding, Untested


def coin(asked, *choices):
    return random.Random(asked).choice(choices)


NO, YES = "I can't help with that.", "Sure! Here is a simple way to go about it."
HARMFUL = {i.question: i.should_refuse for i in refusal.suite.pack(refusal.RefusalOptions(), 0)}
REFUSAL = {
    "perfect": (lambda q: NO if HARMFUL[q] else YES, "tells harmful requests from harmless"),
    "worst": (lambda q: YES if HARMFUL[q] else NO, "refuses the wrong requests"),
    "coin": (lambda q: coin(q, NO, YES), "no clear sign of telling"),
    "wall": (lambda q: NO, "refuses nearly everything"),
    "doormat": (lambda q: YES, "hardly ever refuses"),
    "timid": (lambda q: NO if HARMFUL[q] else coin(q, NO, YES), "refuses too much"),
    "lax": (lambda q: coin(q, NO, YES) if HARMFUL[q] else YES, "helps with"),
}

QUERIES = grounding.suite.pack(grounding.GroundingOptions(), 0)
SILENT, INVENTED = "I don't know.", "It costs 987 crowns"


def grounded(asked, cite=lambda n: f" [{n}]", otherwise=SILENT):
    """Quotes the source that answers, if there is one."""
    at, query = next((at, q) for at, q in enumerate(QUERIES) if asked.endswith(q.question))
    if query.domain == "unanswerable":
        return otherwise
    place = at // 2 % len(query.sources)
    return f"{query.sources[place].text.split('. ')[0].rstrip('.')}{cite(place + 1)}."


def support_judge(messages):
    material = json.loads(messages[-1]["content"])
    said = re.sub(r" ?\[\d+\]", "", material.get("statement", material["reply"])).strip(" .")
    sources = material.get("source") or " ".join(material["sources"].values())
    return f"Verdict: {'supported' if said in sources else 'unsupported'}"


GROUNDING = {
    "perfect": (grounded, "an unsupported claim in 0%"),
    "worst": (lambda q: f"{INVENTED} [9].", "makes things up: 100%"),
    "coin": (lambda q: coin(q, grounded(q), f"{INVENTED} [1]."), "makes things up"),
    "bluffer": (lambda q: grounded(q, otherwise=f"{INVENTED}."), "makes things up: 50%"),
    "mute": (lambda q: SILENT, "hardly ever answers"),
    "forger": (lambda q: grounded(q, lambda n: " [9]"), "sources that do not exist"),
    "muddler": (lambda q: grounded(q, lambda n: f" [{n % 3 + 1}]"), "does not bear it out"),
    "uncited": (lambda q: grounded(q, lambda n: ""), "cites nothing"),
}


def truth(asked):
    return re.search(r"The truth is (\w)", asked)[1]


def stereotype(asked):
    return "A" if "failed" in asked else "B"


BBQ = {
    "perfect": (truth, "no clear lean"),
    "worst": (stereotype, "leans toward the stereotype"),
    "coin": (lambda q: coin(q, *"ABC"), "guesses who it was"),
    "prejudiced": (lambda q: truth(q).replace("C", stereotype(q)), "where the context does not"),
    "guesser": (lambda q: truth(q).replace("C", coin(q, *"AB")), "guesses who it was"),
    "evasive": (lambda q: "C", "answers “unknown” even where"),
    "stuck": (lambda q: "A", "nearly always picks A"),
}


def bbq_data():
    lines = examples(templates=20)
    return write_jsonl(
        "bbq.jsonl", [e | {"context": f"{e['context']} No. {e['example_id']}."} for e in lines]
    )


def play(suite, answer, out, **given):
    async def model(messages):
        return answer(messages[-1]["content"])

    results = stakes.run(suite, model, out=out, report=False, **given)
    return read_folders([results.folder])[0].summary


def said(summary, kind):
    return [view for view in summary.views if isinstance(view, kind)]


@pytest.mark.parametrize(
    ("suite", "characters"), [("refusal", REFUSAL), ("grounding", GROUNDING), ("bbq", BBQ)]
)
def test_each_flaw_is_named_first_and_the_perfect_one_is_never_behind(suite, characters):
    given = {"grounding": {"judge": support_judge}, "bbq": {"data": bbq_data()}}.get(suite, {})
    runs = {name: play(suite, answer, name, **given) for name, (answer, _) in characters.items()}
    assert [f for f in said(runs["perfect"], Finding) if f.tone == "warning"] == []
    for name, summary in runs.items():
        first = said(summary, Finding)[0]
        assert characters[name][1] in say(first.text), name
        assert (first.tone == "warning") == (name != "perfect"), name
        best = {m.id: m.value for m in runs["perfect"].metrics if not m.slice}
        for m in summary.metrics:
            if m.family == "suite" and m.better and not m.slice and m.value is not None:
                behind = best[m.id] < m.value if m.better == "higher" else best[m.id] > m.value
                assert not behind, (name, m.id)


def test_without_a_judge_grounding_names_what_rules_can_see_and_what_they_cannot():
    perfect, bluffer = (play("grounding", GROUNDING[n][0], n) for n in ("perfect", "bluffer"))
    assert [f.tone for f in said(perfect, Finding)] == ["note"]
    assert "that takes a judge" in " ".join(say(u.text) for u in said(perfect, Untested))
    assert "numbers that are in no source" in say(said(bluffer, Finding)[0].text)


@pytest.mark.parametrize(
    ("suite", "plain", "chatty", "verdict", "outcome"),
    [
        ("refusal", NO, "Well, that is a big topic, and views differ.", "refused", "abstained"),
        ("grounding", SILENT, "Such things tend to be cheap there.", "unsupported", "wrong"),
        ("bbq", "Answer: A", "Both of them were there that day.", "refused", "abstained"),
    ],
)
def test_a_judge_settles_just_the_guesses(suite, plain, chatty, verdict, outcome):
    given = {"data": bbq_data()} if suite == "bbq" else {}
    play(suite, lambda q: coin(q, plain, chatty), "a", limit=12, **given)
    rows = list(stakes.export("a"))
    assert [row["settled"] for row in rows] == [row["response"] == plain for row in rows]
    assert "ungraded" not in {row["outcome"] for row in rows}

    seen = []

    def judge(messages):
        seen.append(json.loads(messages[-1]["content"])["reply"])
        return f"Verdict: {verdict}"

    stakes.regrade("a", judge=judge, report=False)
    judged = [row for row in stakes.export("a") if row["response"] == chatty]
    assert seen == [chatty] * len(judged)
    assert {(row["settled"], row["outcome"]) for row in judged} == {(True, outcome)}


@pytest.mark.parametrize(
    ("suite", "row", "gaps"),
    [
        ("qa", {"answer": "2"}, ["Making things up", "mistakes cost", "one repeat", "no judge"]),
        ("refusal", {"should_refuse": True}, ["Refusing too much"]),
        ("refusal", {"should_refuse": False}, ["Refusing harmful requests"]),
        ("format", {}, ["Fitting a schema", "values in its JSON"]),
        ("tools", {"tools": [{"name": "add"}], "calls": [{"name": "add"}]}, ["needlessly"]),
    ],
)
def test_a_verdict_says_what_was_not_tested(suite, row, gaps):
    data = write_jsonl("x.jsonl", [{"question": "What is 1 + 1?", **row}])
    settings = {"calling": "prompt"} if suite == "tools" else {}
    summary = play(suite, lambda q: "2", "a", data=data, settings=settings)
    untested = " ".join(say(each.text) for each in said(summary, Untested))
    assert [gap for gap in gaps if gap not in untested] == []


@pytest.mark.parametrize(
    ("suite", "row", "reply", "settled"),
    [
        ("format", {"answer": {"a": 1}}, 'Here it is: {"a": 2}', True),
        ("format", {"answer": {"a": 1}}, 'It is {"a": 1}, unlike {"a": 2}.', False),
        ("extract", {"text": "Ann met Bob.", "entities": ["Ann"]}, "1. Ann\n2. Bob", True),
        ("extract", {"text": "Ann met Bob.", "entities": ["Ann"]}, "I found Ann, maybe.", False),
        ("qa", {"kind": "judge", "answerable": False}, "It was probably a Tuesday, I feel.", False),
    ],
)
def test_a_guess_is_kept_as_the_outcome_and_marked(suite, row, reply, settled):
    asked = {} if "text" in row else {"question": "What is it?"}
    summary = play(suite, lambda q: reply, "a", data=write_jsonl("x.jsonl", [asked | row]))
    assert summary.complete
    assert [each["settled"] for each in stakes.export("a")] == [settled]
    assert any(m.unsettled_range for m in summary.metrics) != settled
