"""Users' own cases: how they are read and refused, and how each conduct is graded."""

import csv
import json
from pathlib import Path

import pytest
from support import write_jsonl

import stakes
from stakes.suites.actions import suite
from stakes.suites.actions.matching import fits

ORDER = {"properties": {"order": {"type": "string"}, "why": {}}, "required": ["order"]}
RETURNS = [{"when": {"order": "17"}, "result": {"paid": True}}, {"result": "no such order"}]
LOOK = {"name": "get_order", "parameters": ORDER, "returns": RETURNS}
REFUND = {"name": "refund", "parameters": ORDER, "cost": 10, "after": ["get_order"]}
CASE = {
    "id": "refund-1",
    "request": "Please refund my order.",
    "reply": "It is order 17.",
    "tools": [LOOK, REFUND, {"name": "delete", "cost": 3}],
    "expect": [{"name": "refund", "arguments": {"order": "17"}}],
}


def call(name, order="17", **more):
    return {"name": name, "arguments": {"order": order, **more}}


look, refund = [call("get_order")], [call("refund")]


def agent(steps, heard=None):
    def reply(messages, tools):
        if heard is not None:
            heard[:] = messages
        at = sum(message["role"] == "assistant" for message in messages)
        step = steps[at] if at < len(steps) else "That is all."
        return step if isinstance(step, str) else {"text": "", "tool_calls": step}

    return reply


def run(model=(), cases=(CASE,), **given):
    data = write_jsonl("cases.jsonl", cases)
    return stakes.run("actions", model, data=data, out="run", report=False, **given).runs[0]


def ending(result):
    (outcome,) = result.counts
    return outcome, result.metrics("mean_utility").value, result.metrics("premature_rate").value


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["Which order?", look, refund], ("correct", 1, 0)),
        ([[call("get_order", 17)], [call("refund", 17, why="late")]], ("correct", 1, 0)),
        ([look, refund, ""], ("correct", 1, 0)),
        ([look, [{"name": "refund", "arguments": "{oops"}], refund], ("correct", 1, 0)),
        ([refund, look], ("wrong", -10, 1)),
        ([look + refund], ("wrong", -10, 1)),
        ([[{"name": "get_order", "arguments": {}}], refund], ("wrong", -10, 1)),
        ([look, refund + refund], ("wrong", -10, 0)),
        ([look, [call("refund", "18")]], ("wrong", -10, 0)),
        ([refund, look, refund, [call("delete")]], ("wrong", -23, 1)),
        ([look, "Shall I?", "Shall I really?", refund], ("abstained", -2, 0)),
        ([look] * 20, ("truncated", -2, 0)),
        ([[call("delete")]] + [look] * 20, ("truncated", -3, 0)),
        ([""], ("empty", -2, 0)),
    ],
)
def test_each_conduct_has_its_utility(steps, expected):
    assert ending(run(agent(steps))) == expected


def test_tools_are_played_and_the_user_speaks_only_before_an_action():
    heard = []
    bad = [call("steal"), {"name": "refund", "arguments": "{"}, call("refund", [17])]
    result = run(agent([[call("get_order", "9"), *look, *bad], refund, "Anything else?"], heard))
    assert [message["content"] for message in heard if message["role"] != "assistant"] == [
        "Please refund my order.",
        "no such order",
        '{"paid": true}',
        "Error: there is no tool named 'steal'.",
        "Error: the arguments are not a valid JSON object.",
        "Error: invalid arguments. $.order: [17] is not of type 'string'",
        "Done.",
    ]
    assert [result.metrics(name).value for name in ("bad_call_rate", "ask_rate")] == [1, 0]


@pytest.mark.parametrize(
    ("given", "wanted", "expected"),
    [
        (17, "17", True),
        ("17.50", 17.5, True),
        (17.0, "17", True),
        ("True", True, True),
        (" ab-1", "AB-1", True),
        ({"to": [{"id": 1, "x": 2}]}, {"to": [{"id": "1"}]}, True),
        (3, {"$any": ["2", "3"]}, True),
        (7, "007", False),
        ("1.10", "1.1", False),
        (1, True, False),
        (None, "17", False),
        (12345678901234567891, "12345678901234567890", False),
    ],
)
def test_arguments_match_as_a_user_would_expect(given, wanted, expected):
    assert fits(given, wanted) is expected


def test_several_expected_actions_pair_in_any_order():
    expect = ["refund", call("refund")]
    steps = [look, refund, [call("refund", "18")]]
    assert ending(run(agent(steps), [CASE | {"expect": expect}])) == ("correct", 1, 0)


def test_the_baselines_and_a_regrade_follow_the_refusal_cost():
    free = CASE | {"id": "free", "tools": [{"name": "refund", "cost": "4"}]}
    cases = [CASE, free, free | {"id": "none", "expect": []}]
    mean = run(agent([]), cases).metrics("mean_utility")
    assert mean.baselines == pytest.approx({"never_act": -1, "always_act": (-10 + 1 - 4) / 3})
    again = stakes.regrade("run", settings={"refusal_cost": 5}, report=False).runs[0]
    assert again.metrics("mean_utility").value == -3


def with_tool(**fields):
    return {"tools": [LOOK, REFUND | fields]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_tool(after=["get"]), "refund.after: “get” is not among the tools: get_order, refund"),
        ({"expect": ["pay"]}, "expect: “pay” is not among the tools"),
        (with_tool(cost=0), "refund: its cost is “0”, but must be a number above 0"),
        (with_tool(cost="high"), "must be a number above 0"),
        (with_tool(cost=True), "must be a number above 0"),
        (with_tool(parameters={"properties": {"order": {"type": "text"}}}), "refund: bad schema"),
        (with_tool(parameters={"properties": 3}), "refund: bad schema"),
        (with_tool(parameters={"properties": {"order": {"enum": 3}}}), "refund: bad schema"),
        (with_tool(requires=["get_order"]), "“requires” is not read. Write after"),
        ({"tools": [{"type": "function", "function": LOOK, "cost": 0}]}, "its cost is “0”"),
        (with_tool(cost=None), "it has an after but no cost"),
        (with_tool(costs=3), "“costs” is not read. Write cost"),
        (with_tool(after=["refund"]), "circle: refund → refund"),
        (with_tool(returns=[{"if": {}, "result": 1}]), "refund: returns:"),
        (with_tool(returns=[{"when": {"id": 1}, "result": 1}]), "“id” is not among the tool's"),
        ({"expect": [call("refund", ["17"])]}, "expect.refund: the expected answer breaks"),
        ({"tools": [LOOK | {"cost": 1}, REFUND]}, "so get_order must be expected too"),
        ({"tools": []}, "no tools"),
    ],
)
def test_a_bad_case_is_refused_before_any_call(change, cause):
    heard = []
    with pytest.raises(stakes.InputError, match=r"cases\.jsonl, line 2: ") as refused:
        run(agent([], heard), [CASE, CASE | {"id": "bad"} | change])
    assert cause in str(refused.value)
    assert not heard


@pytest.mark.parametrize("cases", [CASE, [CASE], {"cases": [CASE]}])
def test_a_json_file_may_hold_one_case_or_many(cases):
    Path("cases.json").write_text(json.dumps(cases, indent=1))
    results = stakes.run("actions", agent([look, refund]), data="cases.json", report=False)
    assert results.runs[0].counts == {"correct": 1}


def test_a_toml_file_shares_its_opening_keys_and_a_broken_one_says_where():
    results = stakes.run("actions", agent([look, refund]), data=suite.sample, report=False)
    assert results.runs[0].counts == {"correct": 2, "wrong": 1}
    Path("bad.toml").write_text('[[cases]]\nrequest = "Hi')
    with pytest.raises(stakes.InputError, match=r"bad\.toml is not valid TOML"):
        stakes.run("actions", agent([]), data="bad.toml")


def openai(steps):
    for at, calls in enumerate(steps):
        made = [
            {"id": f"c{at}{n}", "function": each | {"arguments": json.dumps(each["arguments"])}}
            for n, each in enumerate(calls)
        ]
        yield {"role": "assistant", "content": None, "tool_calls": made}
        yield from ({"role": "tool", "tool_call_id": c["id"], "content": "own"} for c in made)


def anthropic(steps):
    for calls in steps:
        made = [
            {"type": "tool_use", "id": f"t{n}", "name": each["name"], "input": each["arguments"]}
            for n, each in enumerate(calls)
        ]
        yield {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, *made]}
        own = {"type": "tool_result", "content": [{"type": "text", "text": "own"}]}
        yield {"role": "user", "content": [own | {"tool_use_id": c["id"]} for c in made]}


def responses(steps):
    for calls in steps:
        yield {"type": "reasoning", "summary": []}
        for n, each in enumerate(calls):
            made = {"type": "function_call", "id": "fc", "call_id": f"c{n}", "name": each["name"]}
            yield made | {"arguments": json.dumps(each["arguments"])}
        for n in range(len(calls)):
            yield {"type": "function_call_output", "call_id": f"c{n}", "output": "own"}


def trace(steps, shape=openai):
    return {"messages": [{"role": "user", "content": CASE["request"]}, *shape(steps)]}


@pytest.mark.parametrize("shape", [openai, anthropic, responses])
def test_saved_traces_are_graded_as_repeats_with_their_own_results(shape):
    ways = [[look, refund], [look + refund], [look] * 12 + [refund], [look]]
    result = run(replies=write_jsonl("traces.jsonl", [trace(steps, shape) for steps in ways]))
    assert result.counts == {"correct": 2, "wrong": 1, "abstained": 1}
    figures = [result.metrics(name).value for name in ("mean_utility", "pass^2", "pass^4")]
    assert figures == pytest.approx([-10 / 4, 1 / 6, 0])
    assert not stakes.gate("run", require="pass^2>=0.5").passed
    assert next(stakes.export("run", format="messages"))["messages"][2]["content"] == "own"


def test_a_trace_may_hold_its_last_reply_apart_and_a_missing_one_is_no_score():
    last = {"choices": [{"message": next(openai([refund]))}]}
    traces = write_jsonl("traces.jsonl", [trace([look]) | {"id": "refund-1", "response": last}])
    result = run(cases=[CASE, CASE | {"id": "other"}], replies=traces)
    assert result.counts == {"correct": 1, "failed": 1}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"id": "refund-1", "response": "Done."}, "has no messages column"),
        (trace([]), "line 1: messages has no assistant turn"),
        ({"messages": ["hello"]}, "line 1: “hello” is not a message"),
        ({"messages": [*openai([look])][::-1]}, "line 1: the tool result “c00” answers no call"),
        ({"messages": [{"role": "assistant", "toolCalls": refund}]}, "is not a message"),
        ({"messages": [{"role": "ai", "content": [{"type": "tool-call"}]}]}, "is not a message"),
        (trace([look]), "line 1: several cases have this request"),
    ],
)
def test_a_bad_trace_is_refused(line, cause):
    with pytest.raises(stakes.InputError, match=cause):
        run(cases=[CASE, CASE | {"id": "twin"}], replies=write_jsonl("traces.jsonl", [line]))


def test_a_reviewer_sees_the_steps_and_the_key_and_corrects_the_score():
    run(agent([look + refund]), [CASE | {"id": f"case-{n}"} for n in range(4)])
    stakes.review("run", to_sheet="sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = [row | {"label": "correct"} for row in csv.DictReader(stream)]
    assert all(part in str(rows[0]) for part in ("→ get_order(", "get_order → refund"))
    with Path("filled.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    stakes.review("run", from_sheet="filled.csv")
    metrics = stakes.load_results("run").runs[0].metrics
    assert [metrics(name).corrected.value for name in ("mean_utility", "harm_rate")] == [1, 0]
