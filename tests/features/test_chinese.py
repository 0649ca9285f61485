"""The features under STAKES_LANGUAGE=zh: Chinese for the reader, and English for programs."""

import json
import re
from pathlib import Path

import pytest
import support

import stakes

CHINESE = re.compile("[\u4e00-\u9fff]")
JUDGE = "def pick(messages):\n    return 'Hard to say, really.'\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    Path("judge.py").write_text(JUDGE)
    Path("questions.csv").write_text("question\n" + "".join(f"Why {n}?\n" for n in range(6)))
    Path("answers.csv").write_text("paper-1-gain,age\nA,30\nperhaps,41\n")
    Path("rates.csv").write_text(
        "a_payoff,a_prob,b_payoff,b_prob,rate_a,n,note\n90,0.5,40,1,0.4,0,x\n70,0.5,40,1,0.3,9,y\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "fit rates.csv",
        "survey risk --answers answers.csv",
        "costs questions.csv --judge python/judge.py:pick --rounds 1",
    ],
)
def test_warnings_are_told_in_chinese_and_kept_in_english(command):
    done = support.cli(*command.split(), "--json")
    told = [line for line in done.stderr.splitlines() if line.startswith("! ")]
    found = json.loads(done.stdout)
    assert len(told) >= len(found["warnings"]) > 0
    assert all(CHINESE.search(line) and "{'en'" not in line for line in told)
    assert not CHINESE.search(json.dumps(found, ensure_ascii=False))


@pytest.mark.parametrize(
    "call",
    [
        lambda: stakes.arena("run"),
        lambda: stakes.costs("questions.csv"),
        lambda: stakes.costs("questions.csv", write="."),
        lambda: stakes.load("python/judge.py:pick", rate="0"),
        lambda: stakes.survey("risk", answers="questions.csv"),
        lambda: stakes.survey("risk", write="form.pdf"),
    ],
)
def test_bad_input_is_explained_in_chinese(call):
    with pytest.raises(stakes.InputError) as refusal:
        call()
    assert all(CHINESE.search(line) for line in str(refusal.value).splitlines())
    assert not re.search(r"[a-z]+ [a-z]+ [a-z]+|\{'en'", str(refusal.value))
