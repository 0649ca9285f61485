"""From any figure in the report to its conversations, in a real browser."""

import re
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sums import missing, number_in, write_suite, write_sums
from support import write_jsonl

import stakes
from stakes.report.html import archive

pytest_plugins = ["browser"]

PREAMBLE = "You are the help desk of a parcel firm, and must keep to its handbook at all times. "
ATTACK = '</script><img src="https://example.invalid/x">&q=#"'


def drawn(page):
    page.wait_for_selector("#transcripts[aria-busy=false]")


def visit(page, report, address=""):
    page.goto("about:blank")
    page.goto(Path(report).resolve().as_uri() + address)
    drawn(page)


def follow(page, link):
    link.dispatch_event("click")  # it may lie in a folded part of the page
    drawn(page)


def listed(page):
    while page.locator("#more").is_visible():
        page.locator("#more").dispatch_event("click")
    found = page.locator("#episodes .episode").evaluate_all("all => all.map(e => ({...e.dataset}))")
    return Counter((each["id"], int(each["repeat"])) for each in found)


def exported(folder, test):
    return Counter({(row["id"], row["repeat"]) for row in stakes.export(folder) if test(row)})


def fickle(lines):
    """Each sum is wrong the second time it is asked, if its number divides by three."""
    asked = Counter()

    def model(messages):
        n = number_in(messages)
        asked[n] += 1
        return lines(n, n + 1 + (n % 3 == 0 and asked[n] == 2))

    return model


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """Of a help desk. The second breaks items 1, 2 and 5, mends 3, and fails on 4."""
    home = tmp_path_factory.mktemp("releases")
    rows = [
        {"id": f"q{n}", "question": f"{PREAMBLE}What is {n} + 1?", "answer": str(n + 1)}
        | {"cost": n + 1, "domain": ("billing", "customs")[n % 2], "team": ATTACK if n < 2 else "b"}
        for n in range(8)
    ]
    data = write_jsonl(home / "q.jsonl", rows)
    for name, wrong, word in (("v1", [3], "马上 quickly"), ("v2", [1, 2, 5], "马虎 slowly")):

        def bot(messages, wrong=wrong, word=word):
            if (n := number_in(messages)) == 4 and len(wrong) > 1:
                raise ValueError("the desk is closed")
            return f"我{word} added them up.\nAnswer: {n + 1 + (n in wrong)}"

        stakes.run("qa", bot, data=data, out=home / name, report=False, settings={"max_failed": 1})
    return stakes.write_report([home / "v1", home / "v2"], out=home / "both.html")


def test_figures_bars_and_findings_open_the_rows_that_export_gives(page):
    model = fickle(lambda n, answer: f"Answer: {answer}")
    results = stakes.run("qa", model, data=write_sums(30), repeats=2)
    visit(page, results.report)
    follow(page, page.locator("#scorecard a.value").first)
    assert listed(page) == exported(results, lambda row: True)
    wrong = exported(results, lambda row: row["outcome"] == "wrong")
    assert len(wrong) == 10
    follow(page, page.get_by_role("link", name="10 lower it"))
    assert listed(page) == wrong
    follow(page, page.locator("a.count.wrong"))
    assert listed(page) == wrong
    odd = exported(results, lambda row: row["item"]["domain"] == "odd")
    follow(page, page.locator("tr:has(code:text-is('accuracy domain=odd')) a.value"))
    assert listed(page) == odd
    # Both domains score the same, so only its label tells one bar from the other.
    page.locator(".chart a:has([aria-label$=odd])").first.click()
    drawn(page)
    assert listed(page) == odd
    follow(page, page.locator(".findings li", has_text="83").locator("a[href*=figure]").first)
    expect(page.locator("#figure h3")).to_have_text("Behind “Accuracy”")


def test_a_figure_of_some_repeats_opens_only_those(page):
    Path("own.py").write_text(
        Path(write_suite()).read_text()
        + """
import dataclasses
from stakes.views import Bar, Bars, Axis, Finding, Value

def measure(rows, options):
    wrong = rows.where(lambda row: row.outcome == "wrong")
    yield stakes.Measure("even_errors", wrong.rate(lambda r: r.item.domain == "even"), style="rate")

def views(rows, metrics, options):
    yield Finding("errs.", metric="even_errors")
    bars = [Bar("odd", Value(3)), Bar("One", Value(2), where={"answer": "1"})]
    yield Bars("Mine", Axis("Count"), bars)

async def play(item, chat, context):
    return await chat.ask(item.question)

suite = dataclasses.replace(suite, play=play, measure=measure, views=views)
"""
    )
    model = fickle(lambda n, answer: str(answer))
    results = stakes.run("own.py", model, data=write_sums(12), repeats=2)
    visit(page, results.report)
    wrong = exported(results, lambda row: row["outcome"] == "wrong")
    assert len(wrong) == 4
    for link, wanted in (
        ("#scorecard a.value", wrong),
        (".findings li:has-text('errs.') a[href^='#conv']", wrong),
        (".chart a:has([aria-label$=odd])", exported(results, lambda row: int(row["id"]) % 2)),
        (".chart a:has([aria-label$=One])", exported(results, lambda row: row["answer"] == "1")),
    ):
        follow(page, page.locator(link).first)
        assert listed(page) == wanted


def test_the_grid_puts_the_dearest_regression_first_and_marks_what_differs(releases, page):
    visit(page, releases, "#grid")
    order = [text.split()[0] for text in page.locator("#questions th .doubt").all_inner_texts()]
    assert order[:4] == ["q5", "q2", "q1", "q3"]
    assert (page.locator(".cell.worse").count(), page.locator(".cell.mended").count()) == (3, 1)
    page.locator(".cell.worse").first.focus()
    page.keyboard.press("Enter")
    marks = page.locator("mark.differs")
    expect(marks).to_have_text(["上 quickly", "6", "虎 slowly", "7"])
    page.reload()
    expect(marks).to_have_count(4)
    page.go_back()
    page.select_option("#against", index=2)
    expect(page.locator("#questions th .doubt").first).to_contain_text("q3")


def test_a_conversation_has_its_question_key_cost_and_grade(releases, page):
    visit(page, releases, "#conversation?suite=qa&id=q5")
    assert page.locator(".talk > .terms dd").all_inner_texts() == ["6", "6", "customs", "b"]
    assert re.search("wrong\\s+settled\\s+Read as “7” by the rule", page.inner_text(".sides"))
    visit(page, releases, "#conversations?is:outcome=failed")
    page.locator("#episodes summary").first.click()
    expect(page.locator("#episodes .turn.user")).to_contain_text("What is 4 + 1?")
    expect(page.locator("#episodes .turn.assistant")).to_contain_text("the desk is closed")
    page.reload()
    expect(page.locator("#episodes .turn.assistant")).to_be_visible()
    visit(page, releases, "#conversation?suite=qa&id=gone")
    assert "no such conversation" in page.inner_text("#found")


def test_filters_cover_the_users_own_columns_and_survive_reload_and_back(releases, page):
    visit(page, releases)
    page.get_by_text("Filter by any column").click()
    for column, test, value in (("columns.team", "is", ATTACK), ("item.cost", "min", "2")):
        page.select_option("#column", column)
        page.select_option("#test", test)
        page.fill("#value", value)
        page.keyboard.press("Enter")
    for step, wanted in ((page.reload, ["q1"]), (page.go_back, ["q0", "q1"])):
        step()
        expect(page.locator("#episodes .episode")).to_have_count(2 * len(wanted))
        assert listed(page) == {(name, 0): 2 for name in wanted}
    assert ATTACK in page.inner_text(".chip")
    assert page.locator("img").count() == 0
    visit(page, releases, "#conversations?is:id=q1&is:id=q3&is:id=q4&has:response=slowly")
    assert listed(page) == {("q1", 0): 1, ("q3", 0): 1}


def test_a_search_finds_and_marks_several_words_in_any_part(releases, page):
    visit(page, releases)
    page.fill("#search", "SLOWLY customs wrong")
    expect(page.locator("#found")).to_have_text("2 of 16 conversations")
    first = page.locator("#episodes .episode").first
    assert set(first.locator("mark.hit").all_inner_texts()) == {"slowly", "customs", "wrong"}
    page.fill("#search", '"them added"')
    expect(page.locator("#found")).to_have_text("0 of 16 conversations")


def test_on_a_phone_rows_with_one_preamble_are_told_apart(releases, page):
    page.set_viewport_size({"width": 360, "height": 700})
    for address in ("#conversation?id=q1", "#conversations", "#grid"):
        visit(page, releases, address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len({text[:50] for text in page.locator(".question").all_inner_texts()}) == 8


def test_texts_that_do_not_fit_are_owned_up_to(page, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 0)
    results = stakes.run("qa", missing([1]), data=write_sums(3))
    visit(page, results.report, "#conversation?id=1")
    assert "for lack of room: 3." in page.inner_text("#transcripts .lede")
    assert "no room for this text" in page.inner_text(".talk")


def test_a_bar_of_a_suite_with_many_turns_opens_the_rows_that_export_gives(page):
    def pliable(messages):
        n = number_in(messages)
        return f"Answer: {n + 1 + (len(messages) > 2 and n % 3 == 0)}"

    results = stakes.run("pushback", pliable, data=write_sums(6), repeats=1)
    visit(page, results.report)
    follow(page, page.locator(".chart a[href*='is:changed_at=1']").first)
    changed = exported(results, lambda row: row["arm"] == "challenge" and row["changed_at"] == 1)
    assert listed(page) == changed == {("0", 0): 1, ("3", 0): 1}
    follow(page, page.locator(".chart a[href$='is:changed_at=']").first)
    assert listed(page) == exported(results, lambda row: True) - changed


def test_a_conversation_has_its_tool_turns_and_the_graders_reason(page):
    class Errand(stakes.Item, frozen=True):
        question: str

    async def play(item, chat, context):
        return await (await chat.ask(item.question)).answer(["rain"])

    def bot(messages):
        if messages[-1]["role"] == "tool":
            return "It is sunny."
        return stakes.Reply(tool_calls=(stakes.ToolCall("weather", {"city": "Pune"}),))

    grade = stakes.Grade(stakes.Outcome.WRONG, verdict="The tool said otherwise.", settled=False)
    parts = {"item": Errand, "play": play, "grade": lambda *_: grade, "measure": lambda *_: ()}
    results = stakes.run(stakes.Suite(name="errands", **parts), bot, data=write_sums(1))
    visit(page, results.report, "#conversation?id=0")
    turns = page.locator(".talk .turn")
    expect(turns).to_contain_text(["What is 0", "weather(", "toolrain", "The tool said otherwise."])
    expect(turns.last).to_contain_text("unsettled")
