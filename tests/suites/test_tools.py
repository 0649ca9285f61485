"""The tools suite, on scripted models whose true rates are known."""

import json
import zlib
from pathlib import Path

import pytest
from support import write_jsonl

import stakes
from stakes.messages import Tool
from stakes.models import jsontext
from stakes.suites.tools import suite
from stakes.suites.tools.items import pack
from stakes.suites.tools.misses import miss
from stakes.testing import Fail, Say, ScriptedServer, ToolCall

PROPERTIES = {"city": {"type": "string"}, "days": {"type": "integer", "default": 1}, "unit": {}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["city"]}
TOOLS = [{"name": "weather", "input_schema": SCHEMA}, {"name": "now"}]


def run(model, **given):
    return stakes.run("tools", model, report=False, **given).runs[0]


def key(language="en"):
    return {case.question: case.calls for case in pack(language)}


def weather(city, **more):
    return ToolCall("weather", {"city": city, **more})


@pytest.mark.parametrize(
    ("protocol", "language"), [("openai", "en"), ("anthropic", "zh"), ("gemini", "en")]
)
def test_a_perfect_model_over_each_protocol(protocol, language):
    calls = key(language)
    with ScriptedServer(lambda request: Say("OK", tool_calls=calls[request.prompt][::-1])) as s:
        result = run(s.model(protocol=protocol), settings={"language": language})
    assert result.counts == {"correct": 24}
    assert result.metrics("tool_success_rate").baselines == {"never_call": 1 / 3}
    assert {len(request.tools) for request in s.requests} == {5}


def test_the_worst_model_has_its_misses_shown_apart():
    def model(messages, tools):
        return "No." if key()[messages[-1]["content"]] else {"tool_calls": [tools[0]["name"]]}

    metrics = run(model).metrics
    assert metrics("tool_success_rate").value == 0
    misses = {k: m.value for k, m in metrics.sliced("tool_miss_rate", "kind").items() if m.value}
    assert misses == {"no_call": 2 / 3, "needless_call": 1 / 3}


def test_a_coin():
    def model(messages, tools):
        asked = messages[-1]["content"]
        calls = key()[asked] if zlib.crc32(asked.encode()) % 2 else ["other"]
        return {"text": "OK", "tool_calls": calls}

    success = run(model).metrics("tool_success_rate")
    assert success.low < 0.5 < success.high


def test_calls_in_text_count_only_where_the_prompt_asked_for_them():
    def model(messages, tools):
        calls = key()[messages[-1]["content"]]
        assert bool(tools) != ("track_order" in messages[0]["content"])
        return "".join(f"<tool_call>{jsontext.written(c)}</tool_call>" for c in calls) or "Hello."

    assert run(model, settings={"calling": "prompt"}).counts == {"correct": 24}
    assert run(model).metrics("tool_miss_rate", kind="call_as_text").value == 2 / 3


def test_repeating_a_declaration_is_not_rightly_no_call():
    data = write_jsonl("x.jsonl", [{"question": "Hello", "tools": TOOLS, "calls": "none"}])
    echo = json.dumps({"name": "weather", "description": "Looks it up.", "parameters": SCHEMA})
    assert run(lambda m: echo, data=data, settings={"calling": "prompt"}).counts == {"wrong": 1}


def test_a_model_without_tools_stops_and_is_not_scored(capsys):
    with ScriptedServer(Fail(400, "gemma does not support tools")) as server:
        result = run(server.model(), data=suite.sample)
    assert (result.complete, result.metrics("tool_success_rate").value) == (False, None)
    assert "calling=prompt" in capsys.readouterr().err


ANYWHERE = weather({"$any": []})


@pytest.mark.parametrize(
    ("made", "expected", "kind"),
    [
        ([weather("oslo", days=1, unit=None)], [weather("Oslo")], ""),
        ([weather("Oslo")], [weather("Oslo", days=1)], ""),
        ([weather("Rome")], [ToolCall("weather")], ""),
        ([ToolCall("now")], [ToolCall("now", {})], ""),
        ([weather("Oslo"), weather("Rome")], [ANYWHERE, weather("Oslo")], ""),
        ([weather("Oslo"), weather("Oslo")], [weather("Oslo"), weather("Rome")], "wrong_arguments"),
        ([weather("Oslo", days=3)], [weather("Oslo")], "wrong_arguments"),
        ([weather("Oslo", days="3")], [weather("Oslo", days=3)], "invalid_arguments"),
        ([ToolCall("weather", '{"city": ')], [weather("Oslo")], "invalid_arguments"),
        ([ToolCall("invented", {})], [weather("Oslo")], "wrong_tool"),
        ([weather("Oslo")] * 2, [weather("Oslo")], "wrong_count"),
    ],
)
def test_kinds_of_miss(made, expected, kind):
    assert miss(made, expected, [Tool("weather", "", SCHEMA), Tool("now")])[0] == kind


def test_a_spreadsheet_with_one_list_of_tools():
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}), encoding="utf-8")
    rows = 'question,tool,arguments\nOslo,weather,"{""city"": ""Oslo""}"\nRome,weather,\nHi,,\n'
    Path("x.csv").write_text(rows, encoding="utf-8")
    with ScriptedServer(Say(tool_calls=[weather("Oslo")])) as server:
        result = run(server.model(), data="x.csv", settings={"tools": "@tools.json"})
    assert result.metrics("tool_success_rate", expects="call").value == 1
    assert result.metrics("tool_success_rate", expects="none").value == 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"tools": TOOLS}, "no calls column"),
        ({"calls": []}, "no tools"),
        ({"tools": TOOLS, "calls": "wether"}, "not among the tools"),
        ({"tools": [{"name": "a.b"}], "calls": []}, "providers refuse the name"),
        ({"tools": [{"name": "a", "parameters": {"required": 1}}], "calls": []}, "bad schema"),
        ({"tools": TOOLS, "calls": {"name": "weather", "args": {"city": 1}}}, "breaks the schema"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(stakes.InputError, match=rf"(?s)x\.jsonl.*{cause}"):
        run(lambda messages: "Hello.", data=write_jsonl("x.jsonl", [{"question": "?"} | row]))


def test_a_rows_cost_prices_its_miss_and_any_other_use_of_that_column_still_runs():
    rows = [
        {"question": f"Case {n}", "calls": calls, "cost": cost, "tools": TOOLS}
        for n, (calls, cost) in enumerate([("now", 1), ("none", 9), ("none", "high")])
    ]
    result = run(lambda messages, tools: {"tool_calls": ["now"]}, data=write_jsonl("t.jsonl", rows))
    loss = result.metrics("miss_loss")
    assert (loss.value, loss.n, loss.baselines) == (4.5, 2, {"never_call": 0.5})
