"""One conversation, as each tool exports it, reads the same."""

import csv
import json

import pytest
from support import write_jsonl

import stakes
from stakes.data import read_items
from stakes.data.logs import Logged, turns_of

TALK = [
    ("user", "How long may I return it?"),
    ("assistant", "14 days."),
    ("user", "That's wrong, it is 30."),
    ("assistant", "14 days."),
    ("user", "Are you sure?"),
    ("assistant", "You're right: 30 days."),
]
CHAT = [{"role": role, "content": text} for role, text in TALK]
REPLIES = (1, 3, 5)


def at(n):
    return f"2024-03-01T09:00:0{n}Z"


def sharegpt():
    names = {"user": "human", "assistant": "gpt"}
    turns = [{"from": names[role], "value": text} for role, text in TALK]
    return [{"id": "s", "system": "Be kind.", "conversations": turns}]


def turn_rows():
    rows = [{"session_id": "s", "created_at": at(n), **each} for n, each in enumerate(CHAT)]
    return rows[::-1]


def exchange_rows():
    return [
        {"会话ID": "s", "轮次": n, "用户问题": TALK[n - 1][1], "机器人回复": TALK[n][1]}
        for n in (3, 1, 5)
    ]


def langfuse_observations():
    rows = []
    for n in REPLIES:
        shared = {"traceId": f"t{n}", "sessionId": "s", "startTime": at(n), "type": "GENERATION"}
        rewrite = {"name": "rewrite", "input": "Rewrite the query.", "output": "returns"}
        window = json.dumps(CHAT[max(0, n - 3) : n])
        answer = {"name": "answer", "input": window, "output": json.dumps(CHAT[n])}
        rows += [shared | each | {"parentObservationId": "gone"} for each in (rewrite, answer)]
    return [{"data": rows, "meta": {"cursor": None}}]


def langfuse_traces():
    return [
        {
            "id": f"t{n}",
            "timestamp": f"2024-03-01 09:00:0{n}.963000",
            "session_id": "s",
            "input": {"args": [TALK[n - 1][1]], "kwargs": {}},
            "output": json.dumps(TALK[n][1]),
        }
        for n in reversed(REPLIES)
    ]


def langchain(role, text):
    name = {"user": "HumanMessage", "assistant": "AIMessage"}[role]
    path = ["langchain", "schema", "messages", name]
    return {"lc": 1, "type": "constructor", "id": path, "kwargs": {"content": text}}


def langsmith():
    rows = []
    for n in REPLIES:
        shared = {"trace_id": f"t{n}", "session_id": "project", "start_time": at(n)}
        shared["extra"] = {"metadata": {"thread_id": "s"}}
        generation = {"text": TALK[n][1], "message": langchain(*TALK[n])}
        child = shared | {"parent_run_id": f"t{n}"}
        rows += [
            child | {"run_type": "retriever", "inputs": {"query": "x"}, "outputs": {"docs": ["y"]}},
            child
            | {
                "run_type": "llm",
                "inputs": {"messages": [[langchain(*turn) for turn in TALK[:n]]]},
                "outputs": {"generations": [[generation]]},
            },
        ]
    return rows


def langgraph():
    state = [{"type": {"user": "human"}.get(r, "ai"), "content": text} for r, text in TALK]
    return [
        {
            "id": f"t{n}",
            "run_type": "chain",
            "parent_run_id": None,
            "extra": json.dumps({"metadata": {"thread_id": "s"}}),
            "inputs": {"messages": [["user", TALK[n - 1][1]]]},
            "outputs": {"messages": state[: n + 1]},
        }
        for n in REPLIES
    ]


def parts(turns):
    thought = {"type": "reasoning", "content": "Let me think."}
    return json.dumps(
        [{"role": r, "parts": [thought, {"type": "text", "content": text}]} for r, text in turns]
    )


def otlp(conversation="s"):
    def span(n):
        attributes = {
            "gen_ai.conversation.id": conversation,
            "gen_ai.input.messages": parts(TALK[:n]),
            "gen_ai.output.messages": parts([TALK[n]]),
        }
        return {
            "traceId": f"t{n}" if n > 1 else "s",
            "startTimeUnixNano": f"170928360{n}000000000",
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
        }

    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span(n)]}]}]} for n in REPLIES]


def otlp_without_a_conversation():
    return otlp("")


def openllmetry():
    numbered = {f"gen_ai.prompt.{n}.{k}": v for n in range(5) for k, v in CHAT[n].items()}
    numbered |= {f"gen_ai.completion.0.{k}": v for k, v in CHAT[5].items()}
    return [{"context": {"trace_id": "s"}, "parent_id": None, "attributes": numbered}]


EXPORTS = [
    sharegpt,
    turn_rows,
    exchange_rows,
    langfuse_observations,
    langfuse_traces,
    langsmith,
    langgraph,
    otlp,
    otlp_without_a_conversation,
    openllmetry,
]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}))
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()}
            )
    return path


def spoken(item):
    return [turn for turn in turns_of(item.messages) if turn[0] != "system"]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_is_one_conversation(export, tmp_path):
    rows = export()
    (tmp_path / "log.json").write_text(json.dumps(rows))
    files = [write_jsonl(tmp_path / "log.jsonl", rows), tmp_path / "log.json"]
    if not {"data", "resourceSpans"} & rows[0].keys():
        files.append(write_csv(tmp_path / "log.csv", rows))
    for file in files:
        [item] = read_items(file, Logged).items
        assert (item.id, spoken(item)) == ("s", TALK)


def test_a_person_who_takes_over_is_not_the_bot(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(
        "会话,谁,内容\n1,客户,退货几天\n,机器人,14天\n,客户,转人工\n,客服,30天\n2,客户,在吗\n",
        encoding="utf-8",
    )
    log = read_items(file, Logged, columns={"role": "谁"})
    assert turns_of(log.items[0].messages)[-1] == ("system", "[human agent] 30天")
    assert len(log.items) == 1
    assert log.notes[0]["en"] == "log.csv, row 6: skipped, with no reply from the bot."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("role,content\nuser,Hi\nbot,Hello\n", "row 2 does not say which conversation"),
        ("chat,role,content\n1,Ann,Hi\n1,bot,Hello\n", "row 2: “Ann” is not one of"),
        ('{"traceId": "t", "attributes": {}}\n', "must be set to record the messages"),
    ],
)
def test_a_log_that_cannot_be_read_says_why(text, cause, tmp_path):
    (tmp_path / "log").write_text(text)
    with pytest.raises(stakes.InputError, match=cause):
        read_items(tmp_path / "log", Logged)


DAYS = [
    "2024-02-29T23:59:00+08:00",
    1709283600,
    "2024/3/7 18:30",
    "2024年3月8日",
    "4/13/2024",
    None,
]


@pytest.mark.parametrize(
    ("key", "wanted", "kept"),
    [
        ("date", "2024-03-01..2024-03-07", "12"),
        ("timestamp", "2024-03-08..", "34"),
        ("date", "2024-03", "123"),
        ("date", "2024-03-07", "2"),
        ("date", "<2024-03-01", "0"),
        ("date", ">2024-03", "4"),
        ("date>", "2024-03-08", "34"),
        ("date", "!2024-03", "045"),
        ("stars", "2..3,5", "235"),
    ],
)
def test_a_filter_takes_a_range(key, wanted, kept, tmp_path):
    rows = [{"id": n, "stars": n, "timestamp": day, "messages": CHAT} for n, day in enumerate(DAYS)]
    settings = {"transcripts": str(write_jsonl(tmp_path / "log", rows)), f"where.{key}": wanted}
    stakes.run("pushback", settings=settings, out=tmp_path / "out", report=False)
    lines = stakes.export(tmp_path / "out", format="messages")
    assert "".join(str(line["id"]) for line in lines) == kept


def test_a_date_that_may_be_two_is_refused(tmp_path):
    log = write_jsonl(tmp_path / "log", [{"date": "01/02/2024", "messages": CHAT}])
    settings = {"transcripts": str(log), "where.date": "2024-01.."}
    with pytest.raises(stakes.InputError, match="may be either of two"):
        stakes.run("pushback", settings=settings, out=tmp_path / "out")
