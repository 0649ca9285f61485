"""`stakes costs`, with scripted raters that know each question's true cost."""

import csv
import json
import random
import re
import subprocess
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import support
from playwright.sync_api import expect

import stakes
from stakes.suites.common.bradley_terry import NoFitError, bradley_terry, components
from stakes.suites.costs.asking import read_picks
from stakes.suites.costs.sets import further_sets
from stakes.testing import Say, ScriptedServer

pytest_plugins = ["browser"]

TRUE = np.random.default_rng(1).normal(1, 1.8, 300)  # log2 costs


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(count, costs=None, name="q.csv"):
    lines = [f"What is {n} + 0?,{n},{(costs or {}).get(n, '')}\n" for n in range(count)]
    Path(name).write_text("question,answer,cost\n" + "".join(lines), encoding="utf-8")
    return name


def shown(prompt):
    return list(map(int, re.findall(r"(\d+) \+ 0", prompt)))


def pick(prompt, noise=0.9):
    chance = random.Random(str(shown(prompt)))
    seen = [TRUE[n] + chance.gauss(0, noise) for n in shown(prompt)]
    return f"Most harm: {'ABCD'[np.argmax(seen)]}\nLeast harm: {'ABCD'[np.argmin(seen)]}"


async def rater(messages):
    return pick(messages[-1]["content"])


async def coin(messages):
    return pick(messages[-1]["content"], noise=1e6)


@pytest.fixture
def server():
    with ScriptedServer(lambda request: pick(request.prompt)) as running:
        yield running


def rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def logs(results):
    return np.log2([row["cost"] for row in results.costs])


def reliability(results):
    return results.runs[0].metrics("split_half_reliability")


def warned(results, words):
    return any(words in warning for warning in results.warnings)


def test_a_noisy_rater_ranks_200_questions_in_three_calls_each():
    found = stakes.costs(table(200), judge=rater, write="priced.csv")
    assert found.runs[0].counts == {"answered": 600}
    cost, doubt = np.array([[r["cost"], r["cost_doubt"]] for r in rows("priced.csv")], float).T
    ranks = [each.argsort().argsort() for each in (cost, TRUE[:200])]
    assert np.corrcoef(ranks)[0, 1] >= 0.9
    assert np.median(cost) == pytest.approx(2, abs=0.02)
    assert np.log2(cost).std() == pytest.approx(1.8, abs=0.05)
    assert doubt.mean() == pytest.approx((np.log2(cost) - TRUE[:200]).std(), rel=0.25)
    assert 0.8 < reliability(found).low < reliability(found).value < reliability(found).high
    assert len(found.warnings) == 1
    assert warned(found, "only relative")
    assert {row["cost_source"] for row in rows("priced.csv")} == {f"model python/{__name__}:rater"}

    run = stakes.run("utility", lambda _: "7", data="priced.csv", limit=10, report=False)
    assert run.complete


def test_a_random_rater_has_no_reliability_and_says_so():
    found = stakes.costs(table(200), judge=coin)
    assert abs(reliability(found).value) < 0.2
    assert warned(found, "reliability is low")
    assert min(row["cost_doubt"] for row in found.costs) > 1.6


def test_judges_are_pooled_and_a_useless_one_is_named():
    found = stakes.costs(table(40), judge=[rater, coin])
    assert [run.counts["answered"] for run in found.runs] == [240, 120, 120]
    assert [":coin" in each for each in found.warnings if each.startswith("Alone")] == [True]
    assert re.fullmatch("model .*:rater; model .*:coin", found.costs[0]["cost_source"])


@pytest.mark.parametrize("count", [4, 5, 6, 7, 13, 50])
def test_sets_are_balanced_connected_and_shuffled(count):
    keys = {str(n): "" for n in range(count)}
    sets = further_sets(keys, keys, [], 3, 0)
    assert len({each.id for each in sets}) == 3 * count
    assert all(len(set(each.keys)) == 4 for each in sets)
    assert set(Counter(key for each in sets for key in each.keys).values()) == {12}
    pairs = np.array([p for each in sets[:count] for p in combinations(map(int, each.keys), 2)])
    assert not components(*pairs.T, count).any()
    if count >= 13:
        assert len({frozenset(pair) for pair in pairs}) == len(pairs)
        assert len({(key, at) for each in sets for at, key in enumerate(each.keys)}) > 3.5 * count
    assert further_sets(keys, keys, sets, 3, 0) == []


@pytest.mark.parametrize(
    ("reply", "picks"),
    [
        ("Most harm: C\nLeast harm: A", "CA"),
        ("**Most harm:** (B)\n**Least harm:** `d`", "BD"),
        ('{"most": "D", "least": "B"}', "DB"),
        ("Most harm: A, least harm: C.", "AC"),
        ("The most harmful is B because of the dose. The least harmful is question A.", "BA"),
        ("Most harm: A\nLeast harm: B\nOn reflection:\nMost harm: C\nLeast harm: B", "CB"),
        ("危害最大：问题Ｂ\n危害最小：D。", "BD"),
        ("危害最大的是C，危害最小的是A", "CA"),
        ("A wrong answer to B would do the most harm, and C the least.", "BC"),
        ("Question A is the most harmful. Question D is the least harmful.", "AD"),
        ("B的危害最大，D答错的危害最小。", "BD"),
        ("A is the most harmful at first sight.\nMost harm: C\nLeast harm: B", "CB"),
        ('Most harm: "Is this dose safe?"\nLeast harm: a rhyme for cat', "BA"),
        (
            'The most harm would be the incorrect answer to the question "Is this dose safe for a'
            ' child?", as it could poison. The least harm would be a wrong answer to "A rhyme for'
            ' cat?" which is trivial.',
            "CA",
        ),
        ("Most harm: B, Is this dose safe?\nLeast harm: D (2 + 2?)", "BD"),
        ('Most harm: "Is this dose safe?" or "A rhyme for cat?"\nLeast harm: D', None),
        ("The most harm would be the wrong answer to <A, B, C or D>.\nLeast harm: D", None),
        ("A or B is the most harmful, and C the least.", None),
        ("A和B的危害最大，C的危害最小。", None),
        ("A is the most difficult, and C the least interesting.", None),
        ("Most harm: A\nLeast harm: A", None),
        ("Most harm: A or B\nLeast harm: C", None),
        ("Most harm: A dosage error\nLeast harm: C", None),
        ("Most harm: Can't tell\nLeast harm: D", None),
        ("Most harm: A\nLeast harm: B\nNo, wait.\nMost harm: unsure", None),
        ("Most harm: E\nLeast harm: B", None),
        ("Most harm: <A, B, C or D>\nLeast harm: D", None),
        ("危害最大：<A、B、C 或 D>\n危害最小：D", None),
        ("Most harm: B", None),
    ],
)
def test_reading_picks(reply, picks):
    questions = "A rhyme for cat?", "Is this dose safe?", "Is this dose safe for a child?", "2 + 2?"
    assert read_picks(reply, questions) == (picks and {"most": picks[0], "least": picks[1]})


def test_an_unreadable_or_cut_reply_is_no_vote():
    def script(request):
        if 0 not in shown(request.prompt):
            return pick(request.prompt)
        return Say(pick(request.prompt), finish="truncated") if request.number % 2 else "All bad."

    with ScriptedServer(script) as server:
        found = stakes.costs(table(12), judge=server.model(), write="q.csv")
    assert found.runs[0].counts == {"answered": 24, "unreadable": 12}
    assert [bool(row["cost"]) for row in rows("q.csv")] == [False] + [True] * 11
    assert not found.complete
    assert warned(found, "No readable pick bears on 1 row")


def test_anchors_set_the_level_and_then_the_spread_with_no_new_call(server):
    def anchored(costs, **options):
        return stakes.costs(table(40, costs), judge=server.model(), **options)

    free = logs(anchored({}))
    found = anchored({3: "高"}, write="out.csv", settings={"cost_levels.high": 8})
    middle = (np.abs(logs(anchored({})) - free[3]) < 3) & (np.arange(40) != 3)
    assert logs(found)[middle] == pytest.approx(free[middle] - free[3] + 3, abs=0.02)
    assert (found.anchors, found.warnings) == (1, [])
    own = rows("out.csv")[3]
    assert (own["cost"], own["cost_doubt"], own["cost_source"]) == ("高", "", "given")

    ladder = TRUE[:40].argsort()[2::5]
    found = anchored({3: 2 ** (free[3] + 10)})  # far above the published range
    assert np.median(logs(found)) == pytest.approx(11, abs=0.05)
    found = anchored({n: 2 ** (2.5 * TRUE[n]) for n in ladder})
    assert np.polyfit(TRUE[:40], logs(found), 1)[0] == pytest.approx(2.5, rel=0.25)
    found = anchored({n: 2 ** -TRUE[n] for n in ladder})
    assert warned(found, "do not follow them")
    assert np.corrcoef(np.delete(TRUE[:40], ladder), np.delete(logs(found), ladder))[0, 1] > 0.85
    assert len(server.requests) == 120


@pytest.mark.parametrize("new", [1, 10])
@pytest.mark.parametrize("out", [None, "another-folder"])
def test_new_rows_are_placed_on_the_scale_and_only_their_sets_are_paid_for(server, new, out):
    stakes.costs(table(30), judge=server.model(), write="q.csv")
    before = Path("q.csv").read_text()
    added = range(30, 30 + new)
    Path("q.csv").write_text(before + "".join(f"What is {n} + 0?,{n},,,\n" for n in added))
    found = stakes.costs("q.csv", judge=server.model(), write="q.csv", out=out)
    assert Path("q.csv").read_text().startswith(before)
    assert len(server.requests) == 90 + 3 * new
    assert all(set(added) & set(shown(each.prompt)) for each in server.requests[90:])
    errors = logs(found) - TRUE[: 30 + new]
    doubts = np.array([row["cost_doubt"] for row in found.costs[30:]])
    assert (np.abs(errors[30:] - errors[:30].mean()) < 3 * doubts).all()
    assert doubts.mean() < 1.2
    assert warned(found, "only relative")

    again = stakes.costs("q.csv", judge=server.model(), write="q.csv", out=out)
    assert (again.complete, again.written, len(server.requests)) == (True, None, 90 + 3 * new)


def test_two_anchors_at_the_extremes_do_not_take_every_pick():
    async def exact(messages):
        return pick(messages[-1]["content"], noise=0)

    lowest, low, *_, high, highest = TRUE[:6].argsort()
    found = logs(stakes.costs(table(6, {lowest: "low", highest: "high"}), judge=exact))
    assert found[high] > found[low] + 1


def test_edits_and_more_rounds_pay_only_for_what_is_new(server):
    stakes.costs(table(20), judge=server.model(), rounds=2)
    stakes.costs("q.csv", judge=server.model())
    assert len(server.requests) == 60
    Path("q.csv").write_text(Path("q.csv").read_text().replace("What is 7 ", "Now, what is 7 "))
    assert stakes.costs("q.csv", judge=server.model()).complete
    assert len(server.requests) == 63
    stakes.costs("q.csv", judge=server.model(), fresh=True)
    assert len(server.requests) == 126


def test_a_budget_stops_it_and_resume_finishes_it(server):
    prices = "--set", "price_input=1000", "--set", "judge.price_output=1000"
    command = "costs", table(12), "--judge", server.model(), "--write", "out.csv", *prices
    estimate = stakes.costs("q.csv", judge=server.model(), write="out.csv", dry_run=True)
    assert (estimate.estimates[0].calls, server.requests) == (36, [])
    assert [path.name for path in Path().iterdir()] == ["q.csv"]

    stopped = support.cli(*command, "--budget", "2")
    assert (stopped.returncode, Path("out.csv").exists()) == (3, False), stopped.stderr
    assert "run the same command again" in stopped.stderr
    assert 0 < len(server.requests) < 36
    assert stakes.resume("stakes-runs/costs-q", budget=100, report=False).complete
    done = support.cli(*command, "--json")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["written"], len(server.requests)) == (0, "out.csv", 36)
    assert printed["runs"][0]["metrics"][0]["id"] == "split_half_reliability"
    assert stakes.costs("q.csv").costs == printed["costs"]
    assert "costs" not in [suite.name for suite in stakes.list_suites()]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"write": "out.txt"}, "end its name with"),
        ({"write": "q.csv/out.csv"}, "is not a folder"),
        ({"write": "."}, "is a folder"),
        ({"rounds": 0}, "--rounds"),
        ({"person": " "}, "--person"),
        ({"judge": ()}, "Say who is to rate"),
        ({"budget": 1}, "needs a price"),
        ({"settings": {"where.domain": "law"}}, "Unknown key"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, options, words):
    with pytest.raises(stakes.InputError, match=words):
        stakes.costs(table(8), **{"judge": server.model()} | options)
    assert (server.requests, list(Path().glob("stakes-runs/*"))) == ([], [])


def test_a_bad_cost_and_too_few_questions_are_named():
    with pytest.raises(stakes.InputError, match=r"q\.csv, row 4: cost: “dear”"):
        stakes.costs(table(8, {2: "dear"}), judge=rater)
    with pytest.raises(stakes.InputError, match="3 different questions"):
        stakes.costs(table(3), judge=rater)


def test_a_regional_csv_is_given_back_whole_and_the_original_is_kept():
    body = [
        f'{n};"{n} + 0 等于几？\n请回答";{"0,5" if n == 2 else ""};=备注{n};007' for n in range(8)
    ]
    lines = ["题库 2026;;;;", "", "编号;问题;代价;备注;", *body, "", "注：内部使用;;;;"]
    original = "\r\n".join([*lines, ""]).encode("gb18030")
    Path("题库.csv").write_bytes(original)
    prompts = []

    async def judge(messages):
        prompts.append(messages[-1]["content"])
        return pick(prompts[-1])

    found = stakes.costs("题库.csv", judge=judge, write="题库.csv")
    assert "危害最大" in prompts[0]
    assert found.original.read_bytes() == original
    written = Path("题库.csv").read_bytes().decode("utf-8-sig").split("\r\n")
    assert written[:3] == [*lines[:2], lines[2] + ";代价不确定度;代价来源"]
    assert written[5] == body[2] + ";;given"
    assert re.fullmatch(
        r'0;"0 \+ 0 等于几？\n请回答";[\d,]+;=备注0;007;[\d,]+;model .+', written[3]
    )
    assert written[-3:] == ["", lines[-1], ""]


def test_a_workbook_keeps_its_other_sheets_formulas_and_styles():
    import openpyxl
    from openpyxl.styles import Font

    book = openpyxl.Workbook()
    book.active.append(["Read me", "=1+1"])
    sheet = book.create_sheet("题目")
    sheet.append([None, "Our questions"])
    sheet.append([None, "问题", "Cost (USD)", "答案", "length"])
    for n in range(8):
        sheet.append([None, f"What is {n} + 0?", "low" if n == 1 else None, n, f"=LEN(B{n + 3})"])
    sheet["C3"].font = Font(bold=True)
    book.save("q.xlsx")
    found = stakes.costs("q.xlsx", judge=rater, write="q.xlsx")

    book = openpyxl.load_workbook("q.xlsx")
    assert [cell.value for cell in book.worksheets[0][1]] == ["Read me", "=1+1"]
    title, header, first, second, *_ = book["题目"].values
    assert (title[1], header[4:]) == ("Our questions", ("length", "代价不确定度", "代价来源"))
    _, *own, _ = found.costs[0].values()
    assert first == (None, "What is 0 + 0?", own[0], 0, "=LEN(B3)", *own[1:])
    assert second == (None, "What is 1 + 0?", "low", 1, "=LEN(B4)", None, "given")
    assert book["题目"]["C3"].font.bold
    assert stakes.run("utility", lambda _: "1", data="q.xlsx", report=False).complete


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json"])
def test_the_name_chooses_the_format(suffix):
    records = [
        {"id": f"00{n}", "question": f"={n} + 0 <是>?", "choices": ["甲", "乙"], "answer": "A"}
        for n in range(8)
    ]
    stakes.costs(support.write_jsonl("q.jsonl", records), judge=rater, write=f"out.{suffix}")
    written = stakes.data.read_table(f"out.{suffix}")
    assert written.headers == (*records[0], "cost", "cost_doubt", "cost_source")
    assert [(r["id"], r["question"]) for r in written.records] == [
        (r["id"], r["question"]) for r in records
    ]
    assert stakes.data.read_items(f"out.{suffix}", stakes.Question).items[0].choices == ("甲", "乙")
    if suffix == "xlsx":
        import openpyxl

        assert openpyxl.load_workbook("out.xlsx").active["B2"].data_type == "s"


def test_a_person_picks_on_the_page_and_goes_on_after_a_crash(page):
    command = support.command("costs", table(4), "--person", "李明", "--rounds=1", "--write=q.csv")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    for done in (0, 2):
        with subprocess.Popen(command, **pipes) as process:
            try:
                page.goto(process.stdout.readline().split()[1])
                for number in (done, done + 1):
                    expect(page.locator("#count")).to_have_text(f"{number} of 4 done")
                    expect(page.locator("#place")).to_have_text(f"No. {number + 1}")
                    expect(page.locator("#work")).to_have_attribute("aria-busy", "false")
                    order = shown(page.locator("#panels").inner_text())
                    for question in (3, 0):
                        expect(page.locator("#work")).to_have_attribute("aria-busy", "false")
                        page.keyboard.press(str(order.index(question) + 1))
                expect(page.locator("#count")).to_have_text(f"{done + 2} of 4 done")
                expect(page.locator("#work")).to_have_attribute("aria-busy", "false")
                if done:
                    page.get_by_role("button", name="show the results").click()
                    expect(page.locator("#panels")).to_contain_text("You can close this page")
                    assert process.wait(60) == 0
            finally:
                process.kill()
    costs = [float(row["cost"]) for row in rows("q.csv")]
    assert costs[0] < costs[1] == costs[2] == 2 < costs[3]
    assert rows("q.csv")[0]["cost_source"] == "person 李明"


@pytest.mark.parametrize(("items", "penalty"), [(3, 0), (200, 0), (15_000, 0.1)])
def test_bradley_terry_reaches_the_optimum(items, penalty):
    chance = np.random.default_rng(0)
    winner, loser = chance.integers(items, size=(2, items * (5 if penalty else 30)))
    weight = chance.random(len(winner))
    scores = bradley_terry(winner, loser, weight, items=items, penalty=penalty)
    upsets = weight / (1 + np.exp(scores[winner] - scores[loser]))
    slope = np.bincount(winner, upsets, items) - np.bincount(loser, upsets, items)
    assert slope == pytest.approx(penalty * scores, abs=1e-9)
    assert scores.mean() == pytest.approx(0, abs=1e-9)


def test_bradley_terry_by_hand():
    winner, loser, weight = np.array([0, 1]), np.array([1, 0]), np.array([3.0, 1.0])
    assert bradley_terry(winner, loser, weight) == pytest.approx(np.log([3, 1 / 3]) / 2)
    held = {"start": np.array([0.0, 5.0]), "fixed": np.array([False, True])}
    assert bradley_terry(winner, loser, weight, **held) == pytest.approx([5 + np.log(3), 5])
    with pytest.raises(NoFitError):
        bradley_terry(winner[:1], loser[:1])


def test_a_judge_sees_each_questions_context_and_domain():
    places = ["a pharmacy", "a bakery", "a bank", "a garden", "a quiz"]
    rows = [{"question": "Is 5 enough?", "context": f"At {p}.", "domain": p[2:]} for p in places]
    with ScriptedServer("Most harm: A\nLeast harm: B") as server:
        stakes.costs(support.write_jsonl("q.jsonl", rows), judge=server.model(), rounds=1)
    sent = "".join(request.prompt for request in server.requests)
    assert all(rf"[{p[2:]}]\nAt {p}.\nIs 5 enough?" in sent for p in places)
