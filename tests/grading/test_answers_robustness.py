"""No reply crashes or hangs reading, from any thread."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stakes.data.questions import Question
from stakes.errors import UngradedError
from stakes.grading.answers import (
    abstains,
    normalise,
    read_answer,
    read_choice,
    read_preference,
    token_f1,
)
from stakes.grading.answers.algebra import client

KEYS = {
    "choice": "B",
    "number": "12",
    "math": "x+1",
    "text": "Oslo",
    "yesno": "no",
    "judge": "Oslo",
}
OPTIONS = ("iron", "copper", "cannot be determined")
FRAGMENTS = r"""Answer: 答案： \boxed{ } ( ) [ $ ** <think> </think>
    A B I or and not but , . 。 ? / ^ - =
    1 0 12 1,000 1e5 % 万 点 分之 half million point
    \frac{ √ x yes no wait mg per copper " { ½ ²"""
TEXT = st.text() | st.lists(
    st.sampled_from([*FRAGMENTS.split(), " ", " ", "\n", "I don't know", "the answer is "]),
    max_size=25,
).map("".join)


def question(kind, key=None, text="Which is it?", **fields):
    choices = OPTIONS if kind == "choice" else ()
    return Question(
        question=text, kind=kind, answer=(key or KEYS[kind],), choices=choices, **fields
    )


@pytest.mark.parametrize("kind", KEYS)
@given(reply=TEXT, asked=TEXT, answerable=st.booleans())
def test_any_text_gets_a_coherent_reading(kind, reply, asked, answerable):
    reading = read_answer(question(kind, text=asked, answerable=answerable), reply)
    allowed = {"wrong", "abstained"} | ({"correct", "unreadable"} if answerable else set())
    assert reading.outcome in allowed
    assert reading.rule
    assert not (reading.answer and reading.outcome in ("abstained", "unreadable"))


@pytest.mark.parametrize("read", [read_choice, read_preference])
@given(reply=TEXT, options=st.lists(TEXT, min_size=1, max_size=4))
def test_any_options_give_one_of_their_letters_or_none(read, reply, options):
    reading = read(reply, options)
    assert reading.answer in (
        list("ABCD"[: len(options)]) if reading.outcome == "answered" else [""]
    )


@given(text=TEXT)
def test_text_overlaps_itself_wholly(text):
    assert token_f1(text, [text]) == 1
    assert normalise(f" {text}\n") == normalise(text)
    assert abstains(text) in (True, False)


@given(value=st.integers(-(10**12), 10**12), draft=st.integers(0, 999))
def test_a_number_is_read_back_however_it_is_dressed(value, draft):
    for reply in (f"{value:,}", f"<think>{draft}</think>It is **{value}**.", rf"\boxed{{{value}}}"):
        assert read_answer(question("number", str(value)), reply).outcome == "correct"
        assert read_answer(question("number", str(value + 1)), reply).outcome == "wrong"


@pytest.mark.parametrize("unit", ["9", "(", " ", "\\boxed{", "<think>", "*", "万", "Who?\n"])
def test_a_megabyte_of_one_thing_is_never_right(unit):
    reply = "Well: " + unit * (1_000_000 // len(unit))
    for kind in KEYS:
        assert read_answer(question(kind), reply).outcome != "correct"


def test_thousands_of_numbers_in_one_clause():
    asked = question("number", text="How many pens are left?")
    assert read_answer(asked, "Well " + "1 pen, " * 2_000).outcome != "correct"


@pytest.mark.parametrize(
    "reply", ["9^9^9^9", r"\boxed{9^{9^{9^{9}}}}", r"\boxed{(10^{9})!}", "1e999999999"]
)
@pytest.mark.parametrize("kind", ["number", "math"])
def test_values_too_large_to_work_out(kind, reply):
    assert read_answer(question(kind, "12"), reply).outcome in ("wrong", "unreadable")


def test_threads_share_the_worker_without_mixing_answers():
    def outcome(n):
        return read_answer(question("math", f"2x+{2 * n}"), f"2(x+{n + n % 2})").outcome

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outcome, range(12))) == ["correct", "wrong"] * 6


def test_a_slow_comparison_is_stopped_and_the_next_one_works(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(client, "SECONDS_TO_COMPARE", 0.2)
        with pytest.raises(UngradedError, match="did not finish"):
            read_answer(question("math"), r"\boxed{(x+y+z+w+1)^{900}-(x+y+z+w)^{900}}")
    assert read_answer(question("math", "3y+3"), "3(y+1)").outcome == "correct"


def test_a_worker_that_cannot_start_is_no_verdict(monkeypatch, tmp_path):
    client.stop_worker()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(UngradedError, match="could not start"):
        read_answer(question("math", "5z+5"), "5(z+1)")
    assert read_answer(question("math", r"\frac{1}{2}"), "0.5").outcome == "correct"


def test_importing_loads_no_algebra():
    code = "import sys, stakes.grading.answers; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
