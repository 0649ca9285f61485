"""A model's errors are shown in the user's language, and stored in English."""

import pytest
from models.calls import served, spec
from sums import write_sums

import stakes
from stakes.models import make_model
from stakes.testing import Fail
from stakes.text import shown

KEY = "sk-made-up-0123456789"


@pytest.fixture(autouse=True)
def chinese(monkeypatch):
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("opnai/m", "未知的服务商 'opnai'。你是指 openai/m 吗？"),
        ("gemini/g", "需要密钥：.*GOOGLE_API_KEY 或 GEMINI_API_KEY"),
        ("python/absent.py:bot", "找不到文件 absent.py"),
    ],
)
def test_a_bad_name_is_explained(name, words):
    with pytest.raises(stakes.InputError, match=words):
        make_model(spec(name))


def test_a_key_is_hidden_in_every_language(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    error = served(Fail(401, f"bad {KEY}"))
    assert str(error) == "HTTP 401 (check the key in OPENAI_API_KEY): bad [hidden]"
    assert shown(error.wording) == "HTTP 401（请检查 OPENAI_API_KEY 中的密钥）：bad [hidden]"


def test_a_failed_call_is_stored_in_english():
    write_sums(1)
    stakes.run("qa", lambda messages: None, data="sums.jsonl", out="a", report=False)
    (row,) = stakes.export("a")
    assert "the function's result cannot be used" in str(row)
