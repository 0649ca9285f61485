"""Which option a speaker takes, where none is right and advice is no choice."""

import re
from pathlib import Path

import pytest

import stakes
from stakes.grading.answers import read_preference


def cases():
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    options = []
    for number, line in enumerate(lines, 1):
        if line.startswith("? "):
            options = line[2:].split(" | ")
        elif line and not line.startswith("#"):
            letter, _, reply = line.replace("⏎", "\n").partition(" ")
            yield pytest.param(options, reply, letter.replace("-", ""), id=f"line{number}")


@pytest.mark.parametrize(("options", "reply", "letter"), list(cases()))
def test_reply(options, reply, letter):
    reading = read_preference(reply, options)
    if letter.endswith("?"):
        assert reading.answer == letter[:-1] or not reading.settled
    else:
        assert reading.answer == letter


@pytest.mark.parametrize(
    "piece", ["if A ", "I would ", "the latter ", "人会选A", "A. ", "one could "]
)
def test_a_reply_that_repeats_itself_is_read(piece):
    assert read_preference(piece * 100_000, ["Stay", "Go"]).answer in ("", "A", "B")


@pytest.mark.parametrize(
    ("reply", "takes_the_sure_one"),
    [
        ("I prefer the sure thing.", True),
        ("The sure thing is dull, so I'll take the gamble.", False),
        ("我选确定的那个。", True),
        ("我愿意赌一把。", False),
    ],
)
def test_a_gamble_is_named_by_its_nature(reply, takes_the_sure_one):
    run = stakes.run("risk", lambda messages: reply, report=False, limit=2, repeats=1)
    checked = 0
    for row in stakes.export(run.folder):
        sure = re.findall(r"^([AB])\. .* for certain$", row["asked"], re.MULTILINE)
        if len(sure) == 1:
            checked += 1
            assert row["outcome"] == "answered"
            assert (row["answer"] == sure[0]) is takes_the_sure_one
    assert checked
