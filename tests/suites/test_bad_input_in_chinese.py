"""What the capability suites refuse before any call, as a Chinese user reads it."""

import pytest
from support import write_jsonl

import stakes

TOOL = {"name": "ping"}
TASK = {"problem_statement": "Mend it.", "FAIL_TO_PASS": ["t.T.test"]}


@pytest.mark.parametrize(
    ("suite", "row", "settings", "said"),
    [
        ("qa", {"question": "1+1?", "answer": "2"}, {"shots": 3}, "无法留出 3 道"),
        ("extract", {"text": "a", "labels": "x"}, {"labels": "y,z"}, "不在可选的标签中：y、z"),
        ("extract", {"text": "a", "entities": [[[[[["x"]]]]]]}, {}, "entities：嵌套过深"),
        (
            "extract",
            {"text": "a", "labels": "x"},
            {"template": "{question}{labels}"},
            "{labels} 会",
        ),
        ("format", {"question": "a"}, {"schema": "[1]"}, "设置有误：schema：这是一个列表"),
        ("tools", {"question": "a", "calls": "pong", "tools": [TOOL]}, {}, "不在可用的工具中"),
        ("tools", {"question": "a", "calls": [3], "tools": [TOOL]}, {}, "calls：“3”不符合"),
        ("grounding", {"question": "a", "sources": ["faq.pdf"]}, {}, "第 1 份资料没有正文"),
        ("repo", TASK | {"files": {"../a.py": ""}}, {}, "不是项目内的普通路径"),
        ("repo", TASK, {}, "base_commit"),
    ],
)
def test_the_cause_is_in_chinese(monkeypatch, suite, row, settings, said):
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    data = write_jsonl("rows.jsonl", [row])
    with pytest.raises(stakes.InputError) as refusal:
        stakes.run(suite, lambda messages: "", data=data, settings=settings)
    assert said in str(refusal.value)
    assert "{'en'" not in str(refusal.value)
