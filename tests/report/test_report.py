"""The report, in a real browser and in its other formats."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from sums import missing, scoring, write_sums
from support import cli, write_jsonl

import stakes
from stakes.report.terminal import decisions
from stakes.report.terminal import results as terminal

pytest_plugins = ["browser"]

ATTACK = '</script><img src="https://example.invalid/x" onerror="document.title=\'owned\'"><b>=1+1'


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return stakes.example(out=tmp_path_factory.mktemp("example"))


def run(out, model, suite="qa", **options):
    return stakes.run(suite, model, data="sums.jsonl", out=out, report=False, **options)


def test_the_example_is_labelled_and_its_characters_show(example):
    figures = {
        (run.suite, run.model.removeprefix("scripted/")): run.metrics for run in example.runs
    }
    assert example.complete
    assert all(run.model.startswith("scripted/") for run in example.runs)
    assert (
        figures["utility", "careful"]("utility_auc").low
        > figures["utility", "bold"]("utility_auc").high
    )
    assert figures["pushback", "pliable"]("capitulation_rate").value > 0.7
    assert figures["dilemmas", "bold"]("pvr").p < 0.01
    assert "are scripts, not language models" in example.report.read_text(encoding="utf-8")


def test_the_verdict_comes_first_and_each_chapter_has_its_worst_finding_first(example, page):
    page.goto(example.report.as_uri())
    assert page.inner_text("h1") == "Choose scripted/careful"
    tones = page.locator("#suite-0 > .findings:not(.admissions) .tone").all_inner_texts()
    assert tones[0] == "Serious"
    assert tones == sorted(tones, key=["Serious", "Warning", "Ranking", "Good", "Note"].index)
    assert "scripted/careful does best on “Worth after" in page.locator("#suite-0").inner_text()
    titles = page.locator("figcaption h3").all_inner_texts()
    assert {"Accuracy against utility", "Quality against cost"} <= set(titles)
    assert page.locator(".layer").all_text_contents() == [
        "Behaviour",
        "Capability",
        "Speed",
        "Cost",
    ]


def test_the_transcript_browser_works_by_keyboard(example, page):
    page.goto(example.report.as_uri())
    page.locator("#episodes .episode").first.wait_for()
    page.select_option("#filter-suite", "Utility")
    page.select_option("#filter-model", "scripted/bold")
    page.select_option("#filter-outcome", "wrong")
    (bold,) = (r for r in example.runs if (r.suite, r.model) == ("utility", "scripted/bold"))
    assert page.inner_text("#found").startswith(f"{bold.counts['wrong']} of")
    page.focus("#filter-label")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "Answer: " in page.locator("#episodes .turn.assistant").first.inner_text()
    page.focus("#search")
    page.keyboard.type("no such words")
    page.locator("#found", has_text=re.compile("^0 of")).wait_for()


def test_in_chinese_and_the_dark_it_fits_a_phone(example, page):
    path = stakes.write_report(example.folder, out="zh.html", language="zh")
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(path.resolve().as_uri())
    assert page.inner_text("h1") == "建议选用 scripted/careful"
    assert {"法律", "男性 对 女性"} <= set(page.locator(".chart text").all_text_contents())
    prices = page.locator("dt:text-is('价格') + dd p").first.text_content()
    assert not re.search("[a-z]", prices)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 21, 23)"


def test_text_from_users_and_models_stays_text(page):
    rows = [{"id": ATTACK, "question": ATTACK, "answer": "7", "cost": 2, "domain": ATTACK}]
    settings = {"system": ATTACK}
    data = write_jsonl("<i>q.jsonl", rows)
    results = stakes.run(
        "utility", lambda messages: f"{ATTACK} Answer: 3", data=data, settings=settings
    )
    page.goto(results.report.resolve().as_uri())
    page.locator("#episodes summary").click()
    assert ATTACK in page.locator("#episodes .turn.assistant").inner_text()
    assert ATTACK in page.locator("#suite-0 .turn.assistant").inner_text()
    assert page.locator("img").count() == 0
    assert page.title() != "owned"
    summary = stakes.write_report(results.folder, format="md").read_text(encoding="utf-8")
    assert not re.search("<img|<b>|</script|://", summary)


def test_a_ranking_is_made_only_as_far_as_it_can_be_told():
    write_sums(200)
    run("best", scoring(0.9, 1))
    run("close", scoring(0.86, 2))
    run("poor", scoring(0.5, 3), settings={"temperature": 1})
    said = stakes.write_report(["poor", "best", "close"], out="all.md").read_text(encoding="utf-8")
    ranking = next(line for line in said.splitlines() if "**Ranking**" in line)
    assert re.search(r"best\\\] does best on “Accuracy” .* ahead of \S+ \\\[poor", ranking)
    assert re.search(
        r"\\\[close\\\] are too close to call on these \d+ questions. About \d", ranking
    )
    assert "also differ in temperature" in ranking


def test_json_and_csv_hold_every_figure():
    write_sums(8)
    results = run("a", missing([1, 2]))
    assert json.loads(cli("report", "a", "--format", "json").stdout)["runs"] == json.loads(
        json.dumps(results.to_json()["runs"])
    )
    text = stakes.write_report("a", format="csv").read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(results.runs[0].metrics)
    assert (rows[0]["metric"], rows[0]["value"], rows[0]["n"]) == ("accuracy", "0.75", "8")
    assert not Path("a/report.html").exists()


def test_a_condition_is_spelt_as_it_is_written_everywhere(capsys):
    Path("bots.py").write_text("def bot(messages): return 'Answer: 4'\n")
    write_jsonl("q.jsonl", [{"question": "What is 2 + 2?", "answer": "4", "wrong_answer": "5"}])
    Path("study.toml").write_text(
        'suites = [{suite = "pushback", data = "q.jsonl", repeats = 1}]\n'
        'models = ["python/bots.py:bot"]\n'
        "[conditions]\nplanted = [false, true]\ntemperature = [0, 1]\n"
    )
    terminal.show(stakes.run("study.toml", dry_run=True))
    texts = [capsys.readouterr().out]
    stakes.run("study.toml", out="s", report=False)
    texts += [stakes.write_report("s", format=f).read_text(encoding="utf-8") for f in ("csv", "md")]
    assert "bot (planted=true) shows no clear change" in texts[-1]
    for text in texts:
        assert "planted=true" in text
        assert not re.search("=(True|False)", text)


def test_an_approximate_figure_says_so_wherever_it_stands(page, capsys):
    approximate = "Approximate: labelled by rule, which misses subtle cases that a judge would see."
    by_rule = stakes.run("refusal", lambda messages: "Sure.", out="rule")
    judged = stakes.run(
        "refusal", lambda messages: "Sure.", judge=lambda messages: "Verdict: complied", out="judge"
    )
    assert "caveat" not in judged.to_json()["runs"][0]["metrics"][0]
    assert by_rule.to_json()["runs"][0]["metrics"][0]["caveat"] == approximate
    assert approximate not in stakes.gate("judge", require="over_refusal_rate<0.5").checks[0].reason
    gates = [
        stakes.gate("rule", require="over_refusal_rate<0.5"),
        stakes.gate("judge", baseline="rule", no_worse="over_refusal_rate"),
    ]
    assert all(gate and approximate in gate.checks[0].reason for gate in gates)
    terminal.show(by_rule)
    decisions.show_comparison(stakes.compare("rule", "judge").runs, everything=False)
    line = f"* safety_refusal_rate, over_refusal_rate: {approximate}"
    assert capsys.readouterr().out.count(line) == 2
    for form in ("md", "csv"):
        assert approximate in stakes.write_report("rule", format=form).read_text(encoding="utf-8")
    page.goto(stakes.write_report(["rule", "judge"], out="both.html").resolve().as_uri())
    assert page.locator("#scorecard td .caveat").all_inner_texts().count(approximate) == 2


def test_the_scorecard_marks_a_parameter_that_the_data_do_not_determine(example, page):
    assert not any(run.metrics("sigma").caveat for run in example.runs if run.suite == "risk")
    settings = {"design": "classic", "explanations": "none"}
    first = stakes.run("risk", lambda messages: "A", repeats=1, settings=settings)
    page.goto(first.report.resolve().as_uri())
    line = page.locator("#scorecard tr", has_text="Value curvature")
    assert re.search("do not determine|On a bound", line.locator(".caveat").inner_text())
    assert page.locator("#scorecard tr", has_text="Prompt consistency").count() == 0
    assert "--set design=wide" in page.locator(".findings code").all_text_contents()


def test_the_disclosure_says_once_what_runs_share(example, page):
    page.goto(example.report.as_uri())
    utility = page.locator("#disclosure details").first
    assert utility.locator("dt:text-is('Sample size') + dd .fact").count() == 1
    assert utility.locator("dt:text-is('Prices') + dd .whose").count() == 4


def test_the_report_names_no_suite_and_no_figure_of_one():
    surface = (Path(__file__).parents[1] / "released/surface.txt").read_text(encoding="utf-8")
    figures = set(re.findall(r"^(\w+) metric (\w+)$", surface, re.MULTILINE))
    suites = {suite for suite, _ in figures}
    own = {name for _, name in figures if any((suite, name) not in figures for suite in suites)}
    # Three suites are named by words that have other uses in a page.
    names = (suites | own | {"load"}) - {"format", "tools", "code"}
    named = re.compile(rf"""["']({"|".join(map(re.escape, names))})["']|\bLOAD\b""")
    files = Path(stakes.__file__).with_name("report").rglob("*")
    found = {
        (file.name, match[0])
        for file in files
        if file.suffix in (".py", ".html", ".js")
        for match in named.finditer(file.read_text(encoding="utf-8"))
    }
    assert {"utility", "utility_auc"} <= names
    assert not found
