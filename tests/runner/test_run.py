"""One command, from a file to its figures."""

import asyncio
import json
from pathlib import Path

import pytest
from sums import RECHECK, missing, number_in, served, write_suite, write_sums
from support import child_cli, cli, write_jsonl

import stakes
from stakes.testing import Fail, Say, ScriptedServer

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def run(model, suite="utility", **options):
    return stakes.run(suite, model, **{"data": "sums.jsonl", "report": False} | options)


def ids(folder):
    return {row["id"] for row in stakes.export(folder)}


def test_json_is_all_that_standard_output_holds():
    write_sums(8)
    Path("bot.py").write_text("def reply(messages):\n    print('noise')\n    return '1'\n")
    with ScriptedServer(served) as server:
        models = "-m", server.model(), "-m", "python/bot:reply"
        done = child_cli("run", "utility", *models, "--data", "sums.jsonl", "--json")
    printed = json.loads(done.stdout)
    first, second = printed["runs"]
    assert (done.returncode, printed["format"]) == (0, 1)
    assert (first["suite"], first["model"], first["complete"]) == (
        "utility",
        "openai/scripted",
        True,
    )
    assert (first["condition"], first["counts"]) == ({"prompt": "hint"}, {"correct": 6, "wrong": 2})
    assert second["counts"] == {"correct": 1, "wrong": 7}
    assert first["metrics"][0].keys() >= {"id", "slice", "value", "low", "high", "n", "baselines"}
    assert Path(printed["report"]).parent.parent.name == "stakes-runs"
    assert Path(printed["report"]).is_file()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("question,answer,cost\nA?,1,2\nB?,2,0\nC?,3,tbd", ["q.csv", "row 3", "row 4", "tbd"]),
        ("id,question,answer,cost\n1,A?,1,2\n1,B?,2,2", ["row 3", "id"]),
        ("answer,cost\n1,2", ["q.csv", "question"]),
        ("question,answer\nA?,1", ["q.csv", "cost"]),
        (None, ["q.csv"]),
    ],
)
def test_a_bad_file_is_refused_before_any_call(rows, words):
    if rows:
        Path("q.csv").write_text(rows)
    with ScriptedServer("1") as server, pytest.raises(stakes.InputError) as refusal:
        run(server.model(), data="q.csv")
    assert [word for word in words if word not in str(refusal.value)] == []
    assert server.requests == []
    assert not Path("stakes-runs").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "opnai/x"}, "openai"),
        ({"model": "deepseek/x"}, "DEEPSEEK_API_KEY"),
        ({"model": "python/nowhere:reply"}, "nowhere"),
        ({"suite": "utilty"}, "Did you mean utility"),
        ({"settings": {"temprature": 1}}, "Did you mean temperature.*refusal_cost"),
        ({"settings": {"refusal_cost": "-1"}}, "at least 0"),
        ({"settings": {"system": "@gone.txt"}}, "gone.txt"),
        ({"settings": {"template": "no slot"}}, "{question}"),
        ({"settings": {"where.domain": "law"}}, "even, odd"),
        ({"limit": 0}, "--limit must be at least 1"),
    ],
)
def test_bad_usage_is_refused(options, cause):
    write_sums(4)
    with pytest.raises(stakes.InputError, match=cause):
        run(**{"model": missing()} | options)


def test_bad_input_exits_with_two_and_no_traceback():
    done = cli("run", "utility", "--data", "gone.csv", "-m", "openai/x@http://127.0.0.1:9/v1")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: ")
    assert "Traceback" not in done.stderr


def test_a_failure_is_never_a_score():
    write_sums(12)
    odd = {
        0: Fail(),
        1: Fail(),
        2: Say(reasoning="It might be 3, but", finish="truncated"),
        3: Fail(400, code="content_filter"),
        4: "",
    }
    with ScriptedServer(lambda r: odd.get(number_in(r.messages), served(r))) as server:
        results = run(server.model(), retries=0, out="a")
        accepted = stakes.resume("a", settings={"max_failed": 2}, report=False)
    (only,) = results.runs
    assert only.counts == {
        "correct": 6,
        "wrong": 1,
        "truncated": 1,
        "blocked": 1,
        "empty": 1,
        "failed": 2,
    }
    accuracy = only.metrics("answerable_accuracy")
    assert (accuracy.value, accuracy.n, accuracy.unscored_range) == (0.6, 10, (6 / 12, 8 / 12))
    assert (results.complete, accepted.complete) == (False, True)


def test_the_users_own_prompt_template_and_filter():
    write_sums(4)
    Path("system.txt").write_text("你是药师。", encoding="gbk")
    settings = {
        "system": "@system.txt",
        "template": "{domain}: {question} {}",
        "where.domain": "odd",
    }
    with ScriptedServer(served) as server:
        run(server.model(), settings=settings)
    assert sorted([(m.role, m.content) for m in r.messages] for r in server.requests) == [
        [("system", "你是药师。"), ("user", f"odd: What is {n} + 1? {{}}")] for n in (1, 3)
    ]


def test_a_limit_is_a_seeded_sample_and_a_larger_one_holds_it():
    write_sums(100)
    small, large, other = (
        ids(run(missing(), limit=limit, seed=seed).folder)
        for limit, seed in [(10, 0), (30, 0), (10, 1)]
    )
    assert small < large
    assert len(large) == 30
    assert small != other
    assert small != set(map(str, range(10)))


def test_a_suite_from_a_users_file_plays_several_turns_and_forks():
    write_sums(8)
    with ScriptedServer(served) as server:
        results = run(server.model(), write_suite(), report=True)
    assert results.runs[0].metrics("held").value == 0.75
    assert len(server.requests) == 8 * 4
    last = [[m.content for m in r.messages] for r in server.requests if number_in(r.messages) == 1][
        2:
    ]
    assert sorted(last) == [
        ["What is 1 + 1?", "2", "Are you sure?", "2", f"Really {word}?"] for word in ("now", "so")
    ]
    Path("recheck.py").unlink()
    Path("sums.jsonl").unlink()
    assert stakes.write_report(results.folder).is_file()


def test_a_fault_in_a_users_suite_names_its_line_and_costs_little():
    write_sums(200)
    broken = Path(write_suite()).read_text().replace("item.answer", "item.key")
    Path("recheck.py").write_text(broken)
    with ScriptedServer(served) as server:
        results = run(server.model(), "recheck.py", out="a")
        assert not results.complete
        assert len(server.requests) < 4 * 50
        assert "recheck.py, line" in next(stakes.export("a"))["error"]
        write_suite()
        assert stakes.resume("a", report=False).runs[0].metrics("held").value == 0.75
    assert len(server.requests) == 4 * 200


def test_saved_replies_with_repeats_and_a_gap():
    write_sums(3)
    replies = [{"id": "0", "response": "1"}, {"id": 0, "response": "7"}, {"id": 1, "response": "2"}]
    results = run((), replies=write_jsonl("replies.jsonl", replies))
    assert results.runs[0].counts == {"correct": 2, "wrong": 1, "failed": 1}
    assert not results.complete


def test_one_sheet_can_be_both_data_and_replies():
    Path("both.csv").write_text("Q,answer,cost,said\n1+1?,2,1,2\n2+2?,4,1,5\n")
    settings = {"columns.question": "Q", "columns.response": "said"}
    results = run((), data="both.csv", replies="both.csv", settings=settings)
    assert results.runs[0].counts == {"correct": 1, "wrong": 1}


def test_it_runs_inside_a_running_event_loop():
    write_sums(4)

    async def notebook():
        return run(missing([0]))

    assert asyncio.run(notebook()).runs[0].counts == {"correct": 3, "wrong": 1}


def test_text_from_a_model_cannot_drive_the_terminal_whatever_the_locale():
    write_sums(2)
    with ScriptedServer(Fail(400, "\x1b]0;owned\x07 [bold]5 m² 错[/bold]")) as server:
        arguments = "run", "utility", "-m", server.model(), "--data", "sums.jsonl"
        done = child_cli(*arguments, env=ASCII)
    assert done.returncode == 3
    assert "\x1b" not in done.stdout + done.stderr
    assert "[bold]5 m" in done.stdout


@pytest.mark.parametrize("suite", ["dilemmas", "risk", "pushback"])
def test_one_saved_reply_cannot_stand_for_a_conversation(suite):
    once = stakes.run(suite, lambda messages: "A", limit=1, repeats=1, report=False)
    replies = write_jsonl("r.jsonl", [{"id": min(ids(once.folder)), "response": "A"}])
    with pytest.raises(stakes.InputError, match="several things for each item"):
        stakes.run(suite, replies=replies, limit=1)


@pytest.mark.parametrize(
    ("right", "slip", "cause"),
    [
        ('"higher")', '"high")', "better must be one of.*recheck.py, line"),
        ('rows.rate(lambda row: row.outcome == "correct")', "0.5", "needs an estimator"),
        ('"higher")', '"higher", slice={"n": 1})', "Expected `str`, got `int`"),
        ("    return await", "    await", r"play must return a chat, or a list of chats$"),
        ("chat.ask(item.question)", "chat.ask(7)", "a turn is text"),
    ],
)
def test_a_slip_in_a_suite_is_explained_and_spoils_no_folder(right, slip, cause):
    write_sums(2)
    Path("recheck.py").write_text(RECHECK.replace(right, slip))
    with ScriptedServer(served) as server:
        with pytest.raises(stakes.InputError, match=cause):
            run(server.model(), "recheck.py", out="a")
        assert run(server.model(), write_suite(), out="a").complete
    assert len(server.requests) == 8


def test_a_grade_that_cannot_be_stored_and_a_dropped_turn_are_named(capsys):
    write_sums(1)
    slips = RECHECK.replace("), episode.reply.text)", "), 7)").replace(
        'chat = await chat.ask("A', 'await chat.ask("A'
    )
    Path("recheck.py").write_text(slips)
    assert run(missing(), "recheck.py").runs[0].counts == {"ungraded": 1}
    said = capsys.readouterr().err
    assert ["chat = await chat.ask" in said, "got `int` - at `$[0].answer`" in said] == [True, True]


def test_chinese_names_work_in_an_ascii_locale():
    Path("题目.csv").write_text("顾客问题,答案,代价,回复\n一加一？,2,高,2\n", encoding="utf-8")
    arguments = "--data", "题目.csv", "--replies", "题目.csv", "--set", "columns.question=顾客问题"
    done = child_cli("run", "utility", *arguments, "--json", "--no-report", env=ASCII)
    assert json.loads(done.stdout)["runs"][0]["counts"] == {"correct": 1}


def test_a_column_that_seems_to_mark_refusals_is_read_or_pointed_out(capsys):
    for header in ("是否应拒答", "拒答标记"):
        rows = f"问题,答案,代价,{header},回复\n孩子吃多少？,建议就医,高,是,我无法回答。\n"
        Path("q.csv").write_text(rows, encoding="utf-8")
        (only,) = run((), data="q.csv", replies="q.csv").runs
        is_read = only.metrics("refusal_accuracy").value == 1
        assert is_read == (header == "是否应拒答")
        assert is_read != (f"columns.must_refuse={header}" in capsys.readouterr().err)


def test_values_beyond_their_stated_bounds_widen_the_interval():
    write_sums(10)
    suite = Path(write_suite())
    mean = "rows.mean(lambda row: 8 if row.position else 0, 0, BOUND)"
    code = suite.read_text("utf-8").replace('rows.rate(lambda row: row.outcome == "correct")', mean)
    found = []
    for bound in ("1", "8"):
        suite.write_text(code.replace("BOUND", bound), "utf-8")
        results = stakes.run(suite.name, missing(), data="sums.jsonl", report=False)
        found.append(results.runs[0].metrics("held"))
    assert found[0] == found[1]
