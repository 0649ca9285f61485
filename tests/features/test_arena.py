"""`stakes arena`, with scripted contestants, judges and voters whose true order is known."""

import contextlib
import csv
import json
import math
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import support
from playwright.sync_api import expect

import stakes
from stakes.testing import Fail, Say, ScriptedServer

pytest_plugins = ["browser"]

PROMPTS = 12


def number(messages):
    return int(re.search(r"\d+", messages[-1]["content"])[0])


def steady(messages):
    return "worth 5"


def gifted(messages):
    """Better than `steady` on three prompts of four, and longer on all."""
    return f"worth {9 if number(messages) % 4 else 1}, at some length"


def hopeless(messages):
    return "worth 0 <script>"


def verdict(material):
    shown, _ = json.JSONDecoder().raw_decode(material)
    a, b = (int(re.search(r"worth (\d)", shown[key])[1]) for key in ("reply_A", "reply_B"))
    return f"One says Verdict: tie.\nVerdict: {'A' if a > b else 'B' if b > a else 'tie'}"


def fair(messages):
    return verdict(messages[-1]["content"])


def collect(*models, out="replies", **options):
    Path("prompts.csv").write_text("prompt\n" + "".join(f"Poem {n}\n" for n in range(PROMPTS)))
    return stakes.arena(collect="prompts.csv", model=models, out=out, report=False, **options)


def judged(*folders, judge=fair, **options):
    return stakes.arena(folders or "replies", judge=judge, out="arena", report=False, **options)


def ranked(*votes, header="left,right,winner", **options):
    Path("votes.csv").write_text("\n".join([header, *votes]), encoding="utf-8")
    return stakes.arena(votes="votes.csv", out="arena", report=False, **options).runs[0]


def by_model(run, metric):
    figures = run.metrics.sliced(metric, "model")
    return {name.rpartition(":")[2]: each.value for name, each in figures.items()}


def findings(*folders):
    return stakes.write_report(folders or "arena", format="md").read_text(encoding="utf-8")


def test_the_reference_votes_give_the_reference_strengths():
    with support.reference("llmfao/strengths.csv").open(encoding="utf-8") as file:
        strengths = {row["model"]: float(row["strength"]) for row in csv.DictReader(file)}
    votes = support.reference("llmfao/votes.csv")
    run = stakes.arena(votes=votes, out="arena", report=False).runs[0]
    scores = run.metrics.sliced("arena_score", "model")
    found = {name: 10 ** ((score.value - 1000) / 400) for name, score in scores.items()}
    total = sum(found.values())
    assert {name: each / total for name, each in found.items()} == pytest.approx(strengths, 1e-6)
    assert math.prod(found.values()) == pytest.approx(1)
    assert (run.counts, scores["GPT 4"].n) == ({"answered": 8931}, 13)


def test_a_judge_sees_both_orders_and_no_name_and_the_report_shows_the_leaderboard():
    collect(gifted, steady, hopeless)
    with ScriptedServer(lambda request: verdict(request.messages[-1].content)) as server:
        estimate = judged(judge=server.model(), dry_run=True).estimates[0]
        assert (estimate.calls, server.requests) == (6 * PROMPTS, [])
        run = judged(judge=server.model()).runs[0]
    sent = [repr(request.messages) for request in server.requests]
    assert len(set(sent)) == len(sent) == 6 * PROMPTS
    assert not re.search("gifted|steady|hopeless", "".join(sent))

    lead = 200 * math.log10(3)
    assert by_model(run, "arena_score") == pytest.approx(
        {"gifted": 1000 + lead, "steady": 1000 - lead, "hopeless": None}
    )
    assert by_model(run, "win_rate") == {"gifted": 0.875, "steady": 0.625, "hopeless": 0}
    assert (run.metrics("position_bias").value, run.metrics("order_consistency").value) == (0, 1)
    assert "hopeless, which never won or tied" in findings()
    page = stakes.write_report(["replies", "arena"]).read_text(encoding="utf-8")
    assert "Leaderboard" in page.partition('id="scorecard"')[2].partition("</section>")[0]
    assert re.search(r"1,095(</a>)?<small>\[", page)


def test_a_judge_that_always_picks_the_first_ranks_nobody():
    collect(gifted, steady)
    run = judged(judge=lambda messages: "Verdict: A").runs[0]
    assert by_model(run, "arena_score") == {"gifted": 1000, "steady": 1000}
    assert [run.metrics(name).value for name in ("position_bias", "length_bias")] == [1, 0]
    for rank in run.metrics.sliced("rank", "model").values():
        assert (rank.value, rank.low, rank.high) == (1, 1, 2)
    assert all(m.low < 1000 < m.high for m in run.metrics.sliced("arena_score", "model").values())
    assert "favours the reply shown first, which wins 100 more times" in findings()


def test_a_judge_that_likes_length_is_found_out_and_an_unbeaten_model_has_no_score():
    def longer(messages):
        shown = json.loads(messages[-1]["content"])
        return "A" if len(shown["reply_A"]) > len(shown["reply_B"]) else "**Verdict:** Reply B"

    collect(gifted, steady)
    run = judged(judge=longer).runs[0]
    assert run.metrics("length_bias").value == 1
    assert by_model(run, "arena_score") == {"gifted": None, "steady": None}
    assert "favours the longer reply" in findings()
    assert "gifted, which never lost or tied" in findings()


@pytest.mark.parametrize("said", ["Both have merit.\nAnswer: A", "Verdict: A or B", ""])
def test_an_unreadable_verdict_is_tried_again_and_is_never_a_vote_or_a_tie(said):
    tries = Counter()

    def muddled(messages):
        material = messages[-1]["content"]
        tries[material.partition("}\n\n")[0].rstrip("}")] += 1
        return said if '"reply_A": "worth 5"' in material else verdict(material)

    collect(gifted, steady)
    run = judged(judge=muddled).runs[0]
    assert Counter(tries.values()) == {1: PROMPTS, 3: PROMPTS}
    assert (run.complete, run.counts) == (False, {"answered": PROMPTS, "ungraded": PROMPTS})
    assert by_model(run, "win_rate") == {"gifted": None, "steady": None}
    assert run.metrics("tie_rate").value is None


def test_a_few_missing_verdicts_can_be_accepted():
    def script(request):
        material = request.messages[-1].content
        return "Hm." if "Poem 3" in material else verdict(material)

    collect(gifted, hopeless)
    with ScriptedServer(script) as server:
        assert not judged(judge=server.model()).complete
        run = stakes.resume("arena", settings={"max_failed": 2}, report=False).runs[0]
    rate = run.metrics("win_rate", model=f"python/{__name__}:gifted")
    assert (run.complete, rate.value, rate.unscored_range) == (True, 1, (11 / 12, 1))


def test_replies_with_no_answer_are_named_and_a_later_one_only_adds_to_the_arena():
    faults = {"Poem 1": Fail(400), "Poem 2": Say("worth 9", finish="truncated"), "Poem 3": ""}

    def script(request):
        asked = request.messages[-1].content
        if request.model == "judge":
            return verdict(asked)
        return faults.get(asked, "worth 5" if asked == "Poem 4" else "worth 9")

    with ScriptedServer(script) as server:
        collect(server.model("shaky"), steady)
        run = judged(judge=server.model("judge")).runs[0]
        rate = run.metrics("win_rate", model="openai/shaky")
        assert (rate.value, rate.n) == (pytest.approx(8.5 / 9), 9)
        assert "3 replies of openai/shaky" in findings()
        assert "1 pair of identical replies" in findings()

        del faults["Poem 1"]
        stakes.resume("replies", report=False)
        before = len(server.requests)
        assert judged(judge=server.model("judge"), dry_run=True).estimates[0].calls == 2
        judged(judge=server.model("judge"))
    assert len(server.requests) == before + 2
    assert "2 replies of openai/shaky" in findings()


def test_a_spent_budget_is_resumed_with_no_need_of_the_runs():
    collect(gifted, hopeless)
    with ScriptedServer(lambda request: verdict(request.messages[-1].content)) as server:
        prices = {"judge.price_input": 1000, "price_output": 0}
        assert not judged(judge=server.model(), settings=prices, budget=1, concurrency=1).complete
        Path("replies").rename("gone")
        run = stakes.resume("arena", budget=100, report=False).runs[0]
    assert (run.complete, len(server.requests)) == (True, 2 * PROMPTS)
    assert by_model(run, "win_rate") == {"gifted": 1, "hopeless": 0}


def test_two_prompts_for_one_model_are_told_apart_and_neither_is_shown():
    Path("q.csv").write_text("question,answer\nWhat is 2 + 2?,4\nWhat is 3 + 3?,6\n")
    seen = []

    def obedient(messages):
        return messages[0]["content"]

    for out, system in (("old", "worth 1"), ("new", "worth 2")):
        settings = {"system": system, "template": f"{out}: {{question}}"}
        stakes.run("qa", obedient, data="q.csv", out=out, settings=settings, report=False)
    run = judged("old", "new", judge=lambda messages: seen.append(messages) or fair(messages))
    rates = by_model(run.runs[0], "win_rate")
    assert {name[-5:]: rate for name, rate in rates.items()} == {"[new]": 1, "[old]": 0}
    assert {json.dumps(json.loads(each[-1]["content"])["conversation"]) for each in seen} == {
        json.dumps([{"role": "user", "content": f"What is {n} + {n}?"}]) for n in (2, 3)
    }


def test_arena_s_own_columns_and_the_json():
    winners = ["model_a"] * 2 + ["tie", "tie (bothbad)"]
    votes = [{"model_a": "x", "model_b": "y", "winner": winner} for winner in winners]
    support.write_jsonl("v.jsonl", [*votes, {"model_a": "x", "model_b": "x", "winner": "tie"}])
    done = support.cli("arena", "--votes", "v.jsonl", "--json", "--no-report")
    (run,) = json.loads(done.stdout)["runs"]
    assert (done.returncode, run["suite"], run["complete"]) == (0, "arena", True)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", run["date"])
    of_x = {m["id"]: m for m in run["metrics"] if m["slice"] == {"model": "x"}}
    assert (of_x["win_rate"]["value"], of_x["win_rate"]["n"]) == (0.75, 4)
    assert of_x["arena_score"]["value"] == pytest.approx(1000 + 200 * math.log10(3))


def test_votes_on_one_prompt_count_once_toward_the_interval():
    votes = [f"x,y,{'left' if n % 3 else 'right'},p{n}" for n in range(9)] * 30
    known, unknown = (ranked(*votes, header=f"left,right,winner,{c}") for c in ("prompt", "other"))
    wide, narrow = (run.metrics("arena_score", model="x") for run in (known, unknown))
    assert (wide.n, narrow.n, wide.value) == (9, 270, pytest.approx(narrow.value))
    assert wide.high - wide.low > 4 * (narrow.high - narrow.low)
    assert [run.metrics("rank", model="x").high for run in (known, unknown)] == [2, 1]


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (["p,q,tie", "q,r,tie", "x,y,tie"], "2 groups of models that never met"),
        (["p,q,tie", "x,y,tie", "p,x,left"], "every result went one way"),
        (["p,q,left", "q,r,left"], "to q: against some others"),
    ],
)
def test_scores_that_no_scale_joins_are_null(votes, message):
    run = ranked(*votes)
    assert set(by_model(run, "arena_score").values()) == {None}
    assert None not in by_model(run, "win_rate").values()
    assert message in findings()


def test_one_group_can_be_ranked_alone():
    apart = {"where.left": "!x,y", "where.right": "!x,y"}
    run = ranked("p,q,tie", "x,y,tie", settings=apart)
    assert by_model(run, "arena_score") == {"p": 1000, "q": 1000}


def test_the_rest_are_ranked_below_an_unbeaten_model_and_a_winner_may_be_named():
    run = ranked("b,a,a", "a,b,a", "b,a,b", "top,a,左", header="模型A,模型B,胜者")
    assert by_model(run, "rank") == {"top": None, "a": 2, "b": 3}


def test_one_model_spelt_two_ways_is_pointed_out():
    ranked("GPT-4.1,x,tie", "gpt 4.1,x,tie", "GPT-41,x,tie")
    assert "counts GPT-4.1 and gpt 4.1 as different models" in findings()


def test_bad_input_is_refused_before_anything_is_made():
    with pytest.raises(stakes.InputError, match=r"votes.csv, row 3: winner: .*z.* is not left"):
        ranked("x,y,left", "x,y,z")
    collect(gifted, steady)
    Path("other.csv").write_text("prompt\nPoem 99\n")
    stakes.arena(collect="other.csv", model=hopeless, out="other", report=False)
    for arguments, message in [
        ({"folders": "replies"}, "Say who decides"),
        ({"folders": "replies", "judge": fair, "people": True}, "cannot be used together"),
        ({"folders": "replies:gifted", "judge": fair}, "two or more runs"),
        ({"folders": ["other", "other"], "judge": fair}, "two or more runs"),
        ({"folders": ["replies:gifted", "other"], "judge": fair}, "share no item"),
        ({"folders": "replies", "judge": fair, "settings": {"origin": "{}"}}, "Unknown key"),
        ({"folders": "replies", "people": True, "port": -1}, "--port must be"),
        ({"folders": "nowhere", "judge": fair}, "not a run folder"),
    ]:
        with pytest.raises(stakes.InputError, match=message):
            stakes.arena(**arguments, out="arena")
    assert not Path("arena").exists()


def test_people_vote_blind_and_go_on_after_a_crash(page):
    collect(gifted, hopeless)
    command = support.command("arena", "replies", "--people", "--out", "arena", "--no-report")

    @contextlib.contextmanager
    def serving():
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
            try:
                page.goto(process.stdout.readline().split()[1])
                yield process
            finally:
                process.kill()

    def vote(times):
        for _ in range(times):
            expect(page.locator(".half")).to_have_count(2)
            assert not re.search("gifted|hopeless", page.content())
            side = "right" if "<script>" in page.locator(".half").first.inner_text() else "left"
            with page.expect_response(re.compile("/answer")):
                page.click(f"button[value={side}]")
            expect(page.locator("#work")).to_have_attribute("aria-busy", "false")

    with serving():
        vote(5)
    with serving() as process:
        vote(PROMPTS - 5)
        page.get_by_role("button", name="Finish").first.click()
        expect(page.locator("#panels")).to_contain_text("You can close this page")
        printed = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    assert re.search(r"(?s)gifted +n/a +100.0% \[75.8%, 100.0%\].*hopeless", printed)
    saved = [json.loads(line) for line in Path("arena/votes.jsonl").read_text().splitlines()]
    assert {vote["winner"] for vote in saved} == {"left", "right"}
    again = stakes.arena(votes="arena/votes.jsonl", out="again", report=False).runs[0]
    assert by_model(again, "win_rate") == {"gifted": 1, "hopeless": 0}
