"""The page, in a browser and over a socket, served by a process of its own."""

import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import support
from playwright.sync_api import expect

import stakes

pytest_plugins = ["browser"]

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)> {style}"
SECRET = "the judge's own reasons"


def make_run(question="Explain topic {}.", count=4):
    items = [
        {"question": question.format(n), "answer": f"Key <b>{n}</b>", "kind": "judge"}
        for n in range(count)
    ]
    stakes.run(
        "qa",
        lambda messages: f"It is a long story. {HOSTILE} {'x' * 200}",
        data=support.write_jsonl("items.jsonl", items),
        judge=lambda messages: f"{SECRET}\nVerdict: correct",
        out="run",
        report=False,
    )


@contextlib.contextmanager
def serving(command, announced_on="stdout"):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, encoding="utf-8", **pipes) as process:
        try:
            line = getattr(process, announced_on).readline()
            assert line.startswith(("Open ", "请打开 ")), process.communicate()
            yield process, line.split()[1]
        finally:
            process.kill()


def press(page, *keys):
    for key in keys:
        expect(page.locator("#work")).to_have_attribute("aria-busy", "false")
        page.keyboard.press(key)
    expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


def fetch(url, path="/", body=None, token=True, **headers):
    address = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
        target = f"{path}?{address.query}" if token else path
        connection.request("GET" if body is None else "POST", target, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def saved():
    (review,) = stakes.review("run", serve=False).runs[0].reviews
    return {label: count for label, count in review.confusion["correct"].items() if count}


def test_labelling_by_keyboard_is_saved_at_once_and_resumes_after_a_crash(page):
    make_run()
    with serving(support.command("review", "run")) as (_, url):
        page.goto(url)
        expect(page.locator(".turn.assistant")).to_contain_text(HOSTILE)
        expect(page.locator("#panels")).to_contain_text(re.compile(r"Key <b>\d</b>"))
        assert page.locator("#panels img, #panels b, #panels script").count() == 0
        press(page, "1", "ArrowLeft")
        expect(page.locator("[aria-pressed=true]")).to_have_attribute("value", "correct")
        press(page, "2", "ArrowRight", "9", "1")  # a change of mind, a skip, and no choice at all
        expect(page.locator("#count")).to_have_text("2 of 4 done")
        assert saved() == {"correct": 1, "wrong": 1}

    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("no longer running")
    expect(page.locator("#count")).to_have_text("2 of 4 done")
    assert all("ERR_" in fault for fault in page.faults)
    page.faults.clear()

    with serving(support.command("review", "run")) as (process, url):
        page.goto(url)
        expect(page.locator("#place")).to_have_text("No. 2")
        press(page, "ArrowRight", "ArrowRight", "3")
        page.get_by_role("button", name="Go to the first").click()
        press(page, "1")
        page.get_by_role("button", name="show the results").click()
        expect(page.locator("#panels")).to_contain_text("You can close this page")
        shown, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "2 of 4 sampled replies" in shown
    assert saved() == {"correct": 2, "wrong": 1, "abstained": 1}


def test_a_chinese_run_on_a_phone_in_the_dark(page):
    make_run("请解释第 {} 个话题的来龙去脉。" + "这是一个很长的问题。" * 12)
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    with serving(support.command("review", "run")) as (_, url):
        page.goto(url)
        page.locator(".choice", has_text="错误").click()
        expect(page.locator("#count")).to_have_text("已完成 1 / 4")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        shade = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", shade))) < 60
        page.get_by_role("button", name="English").click()
        page.reload()
        expect(page.locator("#count")).to_have_text("1 of 4 done")


def test_an_english_run_opens_in_the_users_language(page, monkeypatch):
    make_run()
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    with serving(support.command("review", "run")) as (_, url):
        page.goto(url)
        expect(page.locator("#count")).to_have_text("已完成 0 / 4")
        expect(page.locator(".choice").first).to_contain_text("正确")


def test_only_the_printed_address_is_served_and_no_grade_is_in_it():
    make_run()
    with serving(support.command("review", "run", "--json"), "stderr") as (process, url):
        port = urlsplit(url).port
        answer = json.dumps({"task": 0, "question": "outcome", "choice": "wrong"})
        for path, body in (("/", None), ("/task/0", None), ("/answer", answer), ("/finish", "")):
            assert fetch(url, path, body, token=False)[0] == 403
            assert fetch(url + "%C3%A9", path, body)[0] == 403
            assert fetch(url, path, body, Host=f"elsewhere.invalid:{port}")[0] == 403
            assert fetch(url, path, body, Origin="http://elsewhere.invalid")[0] == 403
            assert fetch(url, path, body, Origin="null")[0] == 403
        for bad in ("{", b'{"question": "\xff"}', answer.replace("wrong", "rude")):
            assert fetch(url, "/answer", bad)[0] == 400
        assert fetch(url, "/answer", answer.replace("0", "-1"))[0] == 404
        assert not stakes.review("run", serve=False).runs[0].reviews

        policy = fetch(url)[2]["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        task = fetch(url, "/task/0")[1]
        assert SECRET not in task + fetch(url, "/state")[1] + fetch(url)[1]
        assert json.loads(task)["answers"] == {}
        assert "correct" not in json.dumps(json.loads(task)["panels"])

        assert fetch(url, "/answer", answer, Origin=f"http://127.0.0.1:{port}")[0] == 200
        with pytest.raises(stakes.InputError, match="in use by another"):
            stakes.review("run")
        process.send_signal(signal.SIGINT)
        printed, told = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "Traceback" not in told
    assert json.loads(printed)["runs"][0]["reviews"][0]["confusion"]["correct"]["wrong"] == 1
    assert not Path("run/stakes.db-wal").exists()


def test_a_port_that_is_taken():
    make_run(count=1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(stakes.InputError, match=f"Cannot serve on port {port}"):
            stakes.review("run", port=port)


BEST_AND_WORST = """
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

choices = [FormChoice(name, name) for name in "ab"]
questions = [FormQuestion(name, name, choices) for name in ("worst", "least")]
panels = [Panel(name, "text", half=True) for name in "AB"]
failures = ["the disk is full"]

def save(index, answers):
    if failures:
        raise OSError(failures.pop())
    print(index, *(f"{name}={choice}" for name, choice in answers.items()))

serve([Task(panels, questions, distinct=True)], save, title="Pairs")
"""


def test_other_tasks_with_two_questions_and_a_save_that_fails(page):
    with serving([sys.executable, "-c", BEST_AND_WORST]) as (process, url):
        page.goto(url)
        press(page, "1")
        expect(page.get_by_role("alert")).to_contain_text("the disk is full")
        assert page.locator("[aria-pressed=true]").count() == 0
        left, right = (card.bounding_box() for card in page.locator(".half").all())
        assert left["y"] == right["y"]
        press(page, "1", "1", "2")  # what is worst cannot be taken for the least
        expect(page.get_by_role("alert")).to_be_hidden()
        expect(page.locator("#panels")).to_contain_text("All done")
        page.locator("#finish").click()
        expect(page.locator("#panels")).to_contain_text("You can close this page")
        printed, _ = process.communicate(timeout=60)
    assert printed.splitlines()[-2:] == ["0 worst=a", "0 worst=a least=b"]
    assert all("500" in fault for fault in page.faults)
    page.faults.clear()


def settled(page):
    expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


def double_click(page, button):
    """With time between the clicks for the page to move on, as under a slow hand."""
    box = button.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page)


def hold(page, key):
    page.keyboard.down(key)
    settled(page)
    for _ in range(5):
        page.keyboard.down(key)
    page.keyboard.up(key)
    settled(page)


def answers(url):
    count = len(json.loads(fetch(url, "/state")[1])["done"])
    given = (json.loads(fetch(url, f"/task/{n}")[1])["answers"] for n in range(count))
    return [list(each.values()) for each in given if each]


def test_two_reviewers_at_once_and_no_click_or_key_answers_twice(page):
    make_run("A long story. " * 600 + "Explain topic {}.", count=7)
    with (
        serving(support.command("review", "run", "--person", "Ada")) as (_, first),
        serving(support.command("review", "run", "--person", "Bo")) as (_, second),
    ):
        page.goto(first)
        expect(page.locator(".turn.assistant")).to_be_in_viewport()
        choices = [each.get_attribute("value") for each in page.locator(".choice").all()]
        for choice in choices:
            double_click(page, page.locator(f".choice[value={choice}]"))
        hold(page, "2")
        assert answers(first) == [[choice] for choice in (*choices, "wrong")]

        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(second)
        expect(page.locator("#count")).to_have_text("0 of 7 done")
        for seen in (".turn.assistant", ".choice[value=wrong]"):
            expect(page.locator(seen)).to_be_in_viewport()
        press(page, "2")
    (review,) = stakes.review("run", serve=False).runs[0].reviews
    assert review.reviewers == {"Ada": len(choices) + 1, "Bo": 1}
    assert [each.labels for each in review.disputes] == [{"Ada": "correct", "Bo": "wrong"}]


def test_no_click_or_key_votes_twice(page):
    prompts = support.write_jsonl("p.jsonl", [{"prompt": f"Say {n}."} for n in range(6)])

    def terse(messages):
        return "No."

    def warm(messages):
        return "Gladly."

    stakes.arena(collect=prompts, model=[terse, warm], out="replies", report=False)
    with serving(support.command("arena", "replies", "--person", "Ada")) as (_, url):
        page.goto(url)
        for choice in ("left", "right", "tie"):
            double_click(page, page.locator(f".choice[value={choice}]"))
        hold(page, "1")
        assert answers(url) == [["left"], ["right"], ["tie"], ["left"]]


def test_no_click_or_key_turns_the_most_harm_into_the_least(page):
    support.write_jsonl("q.jsonl", [{"question": f"Question {n}?"} for n in range(6)])
    picks = [list(pair) for pair in zip("ABCD", "BCDA", strict=True)]
    with serving(support.command("costs", "q.jsonl", "--person=Ada", "--rounds=1")) as (_, url):
        page.goto(url)
        for letter in (letter for pair in picks for letter in pair):
            double_click(page, page.locator(f".active .choice[value={letter}]"))
        hold(page, "1")
        press(page, "1")
        taken = json.dumps({"task": 4, "question": "least", "choice": "A"})
        assert fetch(url, "/answer", taken)[0] == 400
        hold(page, "2")
        assert answers(url) == [*picks, ["A", "B"]]


def test_a_questionnaire_keeps_its_answers_and_saves_them_for_counting(page):
    stakes.survey("dilemmas", limit=2, write="form.html")
    page.goto(Path("form.html").resolve().as_uri())
    for choice in page.locator("label").all():
        choice.dblclick()
        expect(choice.locator("input")).to_be_checked()
    page.locator("label").first.click()
    for step in [page.keyboard.down] * 5 + [page.keyboard.up]:
        step("Space")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 / 2")
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    with page.expect_download() as saved_file:
        page.locator("#save").dblclick()
    saved_file.value.save_as("answers.csv")
    page.reload()
    expect(page.locator("#count")).to_have_text("0 / 2")
    first, second = stakes.survey("dilemmas", limit=2, answers="answers.csv").questions
    assert (first.counts[0], second.counts[-1], len(downloads)) == (1, 1, 1)
