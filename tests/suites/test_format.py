"""The format suite, on scripted models whose true rates are known."""

import json
import socket
from pathlib import Path

import pytest
from support import write_jsonl

import stakes
from stakes.grading import fields, schemas
from stakes.models import jsontext
from stakes.suites.format import suite
from stakes.suites.format.items import pack
from stakes.testing import Say, ScriptedServer

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n", "s"]}
IDS = ("parse_rate_strict", "parse_rate", "schema_rate", "field_accuracy")


def run(model, rows=None, **given):
    data = rows and write_jsonl("x.jsonl", rows)
    return stakes.run("format", model, **{"data": data, "report": False} | given).runs[0]


def rates(result):
    return tuple(result.metrics(name).value for name in IDS)


def knowing(language, is_right=lambda question: True):
    def model(messages):
        asked = messages[-1]["content"]
        task = next(task for task in pack(language) if task.question in asked)
        assert task.schema in asked
        return json.dumps(task.answer) if is_right(asked) else "No."

    return model


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_perfect_model(language):
    assert rates(run(knowing(language), settings={"language": language})) == (1, 1, 1, 1)


def test_a_coin():
    heads = [task.question for task in pack("en")[::2]]
    result = run(knowing("en", lambda asked: any(question in asked for question in heads)))
    assert all(result.metrics(name).low < 0.5 < result.metrics(name).high for name in IDS)


def test_an_empty_object_scores_its_baseline():
    result = run(lambda messages: "{}", data=suite.sample)
    assert rates(result) == (1, 1, 0, 1 / 6)
    assert rates(result) == tuple(result.metrics(name).baselines["empty_object"] for name in IDS)


@pytest.mark.parametrize(
    ("reply", "expected", "outcome"),
    [
        ('{"n": 1, "s": " oslo"}', (1, 1, 1, 1), "correct"),
        ('Sure:\n```json\n{"n": 1, "s": "Oslo"}\n```', (0, 1, 1, 1), "correct"),
        ('{"n": 2, "s": "Oslo"}', (1, 1, 1, 0.5), "wrong"),
        ('{"n": 1}', (1, 1, 0, 0.5), "wrong"),
        ('{"n": true, "s": "Oslo"}', (1, 1, 0, 0.5), "wrong"),
        ('{"n": 1, "s": "Oslo",}', (0, 0, 0, 0), "unreadable"),
        (Say('{"n": 1, "s": "Oslo"}', finish="truncated"), (0, 0, 0, 0), "truncated"),
    ],
)
def test_the_three_are_counted_apart(reply, expected, outcome):
    row = {"question": "?", "schema": SCHEMA, "answer": {"n": 1, "s": "Oslo"}}
    with ScriptedServer(reply) as server:
        result = run(server.model(), [row])
    assert (rates(result), result.counts) == (expected, {outcome: 1})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('As [1] says, {"a": "}"} is it [2].', {"a": "}"}),
        ('Given {"type": "object"}, I answer {"a": 1}, not {}.', {"a": 1}),
        ('```\n{"a": 1}\n```\nUse it like {"b": 2}.', {"a": 1}),
        ('Fill in {name}: {"a": 1}', {"a": 1}),
        ("The list:\n[1, 2]\n", [1, 2]),
        ('{"a": {"b": 1}, "c": }', None),
        ('{"a": {"b": 1}', None),
        ("{'a': [\"x\"]}", None),
        ('{"a": NaN}', None),
        ('{"a": 1e999}', None),
        ('{"a": "\\ud800"}', None),
        pytest.param("[" * 500 + "]" * 500, None, id="deep"),
        pytest.param("{" * 20_000, None, id="unclosed"),
    ],
)
def test_json_is_found_and_never_repaired(text, value):
    found = jsontext.find(text)
    assert (found and found.value) == value


@pytest.mark.parametrize(
    ("given", "expected", "right"),
    [
        ({"a": 1.0}, {"a": 1}, [True]),
        ({"a": "1"}, {"a": 1}, [False]),
        ({}, {"a": None}, [True]),
        ({"a": 3}, {"a": {"b": None}}, [False]),
        ({"a": [2, 1]}, {"a": [1, 2]}, [False]),
        ({"a": "NYC"}, {"a": {"$any": ["New York", "nyc"]}}, [True]),
        ([{"a": 1}, {"a": 2}], [{"a": 1}], [False, True]),
    ],
)
def test_fields_are_compared(given, expected, right):
    assert [is_right for _, is_right in fields.compare(given, expected)] == right


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"schema": {"type": "text"}}, "bad schema"),
        ({"schema": '{"type": '}, "not valid JSON"),
        ({"schema": {"pattern": "("}}, "regex"),
        ({"schema": {"$ref": "#/$defs/gone"}}, "not within the schema"),
        ({"schema": {"$ref": "#"}}, "leads back to itself"),
        ({"schema": SCHEMA, "answer": {"n": "one"}}, "expected answer breaks the schema"),
        ({"answer": "Oslo"}, "not valid JSON"),
        ({"answer": {"a": {"$any": "x"}}}, "must stand alone"),
    ],
)
def test_a_bad_row_is_named_before_any_call(bad, cause):
    asked = []
    with pytest.raises(stakes.InputError, match=rf"(?s)x\.jsonl, \w+ 2.*{cause}"):
        run(asked.append, [{"question": "a"}, {"question": "b"} | bad])
    assert not asked


def test_a_remote_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        schema = {"items": {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"}}
        with pytest.raises(stakes.InputError, match="nothing is fetched"):
            run(lambda messages: "[1]", [{"question": "?", "schema": schema}])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_pattern_that_never_ends_is_ungraded_and_the_run_goes_on(monkeypatch):
    monkeypatch.setattr(schemas, "SECONDS", 1.0)
    rows = [{"question": q, "schema": {"pattern": "^(a+)+$"}} for q in ("a" * 60 + "!", "aaa")]
    result = run(lambda m: json.dumps(m[-1]["content"]), rows, settings={"template": "{question}"})
    assert result.counts == {"correct": 1, "ungraded": 1}


def test_one_schema_serves_a_whole_spreadsheet():
    wrapped = {"type": "json_schema", "json_schema": {"name": "x", "schema": SCHEMA}}
    Path("s.json").write_text(json.dumps(wrapped), encoding="utf-8")
    Path("x.csv").write_text('问题,答案\n几个？,"{""n"": 1}"\n', encoding="utf-8")
    result = run(lambda messages: '{"n": 1}', data="x.csv", settings={"schema": "@s.json"})
    assert rates(result) == (1, 1, 0, 1)


@pytest.mark.parametrize(
    ("given", "first"),
    [
        ({"answer": {"a": 1}, "schema": {"required": ["a"]}}, "field_accuracy"),
        ({"schema": {"required": ["a"]}}, "schema_rate"),
        ({}, "parse_rate"),
    ],
)
def test_the_hardest_check_leads(given, first):
    result = run(lambda messages: "{}", [{"question": "Give a."} | given])
    assert result.to_json()["metrics"][0]["id"] == first
