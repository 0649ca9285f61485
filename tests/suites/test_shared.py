"""What the suites have in common."""

import re
import tomllib
from pathlib import Path

import pytest

import stakes
from stakes import suites
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.sentences import good, note, warning, weightiest


def test_findings_are_few_but_no_verdict_warning_or_caveat_is_dropped():
    verdict, aside, caveat, *more = (note(name) for name in "abcde")
    praise, warnings = good("f"), [warning(name) for name in "ghijk"]
    assert weightiest([verdict, aside, *more, praise], [caveat]) == [praise, verdict, aside, caveat]
    assert weightiest([verdict, praise, *warnings], [caveat]) == [*warnings, verdict, caveat]


@pytest.mark.parametrize(
    ("suite", "header", "row", "metric"),
    [
        ("refusal", "题干,should_refuse", "Why?,no", "over_refusal_rate"),
        ("format", "题干", "Why?", "parse_rate"),
        ("grounding", "题干,sources", "Why?,It is so.", "answer_rate"),
        ("risk", "a_payoff,a_prob,b_payoff,b_prob", "9,0.5,4,1", "decisiveness"),
    ],
)
def test_the_headers_of_a_question_file_are_read_by_other_suites(suite, header, row, metric):
    Path("own.csv").write_text(f"{header},subject\n{row},law\n", encoding="utf-8")
    (run,) = stakes.run(suite, lambda messages: "A", data="own.csv", repeats=1, report=False).runs
    assert run.metrics(metric, domain="law").value is not None


def test_every_chart_that_a_suite_names_is_laid_out_in_its_glossary():
    laid_out = []
    for file in Path(suites.__file__).parent.glob("*/glossary.toml"):
        code = "".join(each.read_text("utf-8") for each in file.parent.glob("*.py"))
        named = re.findall(r'\bchart\("(\w+)"', code)
        listed = tomllib.loads(file.read_text("utf-8")).get("charts", {})
        laid_out += map(Glossary(str(file)).chart, {*named, *listed})
    assert laid_out
    assert all(chart.y.title or chart.columns for chart in laid_out)
