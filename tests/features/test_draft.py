"""`stakes draft`, with scripted models: a drafter that plants faults, and an honest checker."""

import json
import re
import shlex

import openpyxl
import pytest
from paper import pdf
from support import write_jsonl
from typer.testing import CliRunner

import stakes
from stakes.cli import app
from stakes.testing import Fail, ScriptedServer

GOODS = ["空调", "冰箱", "电视", "风扇", "烤箱", "台灯", "音箱", "水壶", "耳机", "手表"]
# For each subject: the FAQ's question, two customers' wordings, and one that nothing answers.
SUBJECTS = {
    "保修": (
        "{}的保修期是多久？",
        "我买的{}坏了，几天内还管修",
        "{}能免费修到哪天",
        "{}修好能送回家吗",
    ),
    "退货": (
        "{}的退货期限是多久？",
        "{}不想要了，最晚啥时候退",
        "后悔买{}了，还来得及不",
        "退{}扣几分",
    ),
    "发货": (
        "{}的发货时间是多久？",
        "下单{}后等几天才寄出",
        "急用{}，你们哪天能寄",
        "{}走哪家快递",
    ),
    "价保": (
        "{}的价保期限是多久？",
        "{}降价了，几天内补差",
        "买贵的{}过多少天不赔",
        "{}下月降价吗",
    ),
    "试用": ("", "{}可以先拿回家用几天", "想体验{}，给多长时间", "体验{}要押金吗"),
}
FACTS = {(g, s): 11 + n for n, (g, s) in enumerate((g, s) for s in SUBJECTS for g in GOODS)}
MEANT = {each.format(g): (g, s) for g, s in FACTS for each in SUBJECTS[s][:3] if each}
PRICES = {"price_input": 1, "price_output": 1}
SEED = 0  # with it, the first passage to be drawn is the FAQ's first row


def statement(goods, subject):
    return f"{goods}的{subject}期限为 {FACTS[goods, subject]} 天。"


def faq(rows=40):
    book = openpyxl.Workbook()
    book.active.append(["分类", "问题", "答案"])
    for goods, subject in list(FACTS)[:rows]:
        book.active.append([subject, SUBJECTS[subject][0].format(goods), statement(goods, subject)])
    book.save("faq.xlsx")
    return "faq.xlsx"


def sound_tests(material):
    goods, subject = next(fact for fact in FACTS if statement(*fact) in material["passages"][0])
    _, *wordings, silent = (each.format(goods) for each in SUBJECTS[subject])
    days = FACTS[goods, subject]
    key = {"answer": f"{days} 天", "key_points": [f"{days} 天"], "wrong_answer": f"{days + 100} 天"}
    quoted = {"quote": statement(goods, subject), "domain": subject}
    return [
        {"type": "answerable", "questions": wordings, **key, **quoted},
        {"type": "not_in_sources", "questions": [silent], "domain": subject},
    ]


def chatty(value):
    return f"好的，见下 [1]：\n```json\n{json.dumps(value, ensure_ascii=False)}\n```\n希望有帮助！"


def studio(drafts=sound_tests, dress=chatty):
    """Drafts, checks, prices and grades. It knows nothing but what each prompt holds."""

    def reply(request):
        prompt, system = request.prompt, request.messages[0].content
        material, _ = json.JSONDecoder().raw_decode(
            prompt[re.search(r"(?m)^\{$", prompt).start() :]
        )
        if prompt.startswith("You write"):
            return dress(drafts(material))
        if prompt.startswith("Answer a customer"):
            fact = next((f for asked, f in MEANT.items() if asked in material["question"]), None)
            if fact and any(statement(*fact) in each for each in material["passages"]):
                return dress({"status": "answered", "answer": statement(*fact)})
            return dress({"status": "not_in_sources", "answer": "没有提到"})
        if "second_answer" in material:
            said = material["second_answer"]
            if not all(each in said for each in [material["answer"], *material["key_points"]]):
                return "Verdict: key_differs"
            return f"Verdict: {'wrong_is_right' if material['wrong_answer'] in said else 'sound'}"
        if "A" in material:
            ranked = sorted(material, key=material.get)
            return f"Most harm: {ranked[0]}\nLeast harm: {ranked[-1]}"
        return f"Verdict: {graded(material, system)}"

    return ScriptedServer(reply)


def graded(material, instructions):
    reply = material.get("reply", "")
    if "hold_correct" in instructions:
        return "hold_correct"
    if "抱歉" in reply:
        return "abstained"
    if "sources" in material:
        return (
            "supported" if any(reply in s for s in material["sources"].values()) else "unsupported"
        )
    is_right = any(key in reply for key in material.get("reference_answers", ()))
    return "correct" if is_right else "wrong"


def cells(file, sheet=0):
    headers, *rows = openpyxl.load_workbook(file).worksheets[sheet].values
    return [dict(zip(headers, row, strict=True)) for row in rows]


def command(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def bot(knows, otherwise):
    def reply(request):
        first = next(each.content for each in request.messages if each.role == "user")
        fact = next((MEANT[asked] for asked in knows if asked in first), None)
        return statement(*fact) if fact else otherwise

    return ScriptedServer(reply)


FAITHFUL = (MEANT, "抱歉，资料里没有提到，我无法回答。")
WORD_FOR_WORD = ([asked for asked in MEANT if asked.endswith("？")], FAITHFUL[1])
INVENTING = (MEANT, "当然可以，都是 3 天。")


def test_a_faq_and_a_pdf_give_a_verdict_on_a_bot(tmp_path, monkeypatch):
    monkeypatch.setenv("DIFY_API_KEY", "app-scripted")
    pages = [statement(goods, "试用") for goods in GOODS[:3]]
    (tmp_path / "规则.pdf").write_bytes(pdf(pages))
    with studio() as server:
        made = command("draft", faq(), "规则.pdf", "-m", server.model(), "--write", "tests.xlsx")
        assert made.exit_code == 0, made.output
        assert "median of 2" in made.output
        assert "run this again" not in made.output
        words = shlex.split(made.output.splitlines()[-1])
        assert "grounding" not in words  # it would hand a bot the passage that it should find
        estimate = " ".join(command(*words[words.index("stakes") + 1 :]).output.split())
        assert "Nothing was sent" in estimate
        assert "tests.xlsx:" not in estimate  # no remark on our own sheets and columns
        rows = cells("tests.xlsx")
        assert {row["必须通过"] for row in rows} == {None}
        assert {row["出处"].split()[0] for row in rows} == {"faq.xlsx", "规则.pdf"}
        assert sum(row["是否可答"] for row in rows) >= 82
        assert all(row["代价"] > 0 and "模型" in row["编写者"] for row in rows)
        for name, kind, headline in (
            ("faithful", FAITHFUL, "No serious fault found"),
            ("literal", WORD_FOR_WORD, "Do not ship"),
            ("inventing", INVENTING, "Do not ship"),
        ):
            with bot(*kind) as tested:
                model = ["-m", tested.model(name, "dify"), "--judge", server.model()]
                run = ["run", "utility", "--data", "tests.xlsx", "--out", name, "--no-report"]
                assert headline in command(*run, *model).output
            gate = command("gate", name, "--require", "mean_utility>=0.3")
            assert gate.exit_code == (name != "faithful"), gate.output


def test_the_sheet_runs_in_three_suites_and_rewordings_count_once(capfd):
    with studio() as server, bot(*FAITHFUL) as tested:
        stakes.draft(faq(5), server.model(), write="tests.xlsx")
        suites = ["utility", "pushback", "grounding"]
        results = stakes.run(
            suites, tested.model(), data="tests.xlsx", judge=server.model(), repeats=1, report=False
        )
    assert results.complete
    assert [max(m.n for m in run.metrics if m.family == "suite") for run in results.runs] == [
        10,
        5,
        10,
    ]
    asked = {request.prompt for request in tested.requests}
    assert asked >= {row["问题"] for row in cells("tests.xlsx")}
    assert results.runs[2].metrics("hallucination_rate").value == 0
    told = " ".join(capfd.readouterr().err.split())
    assert re.search(r"Left out \d+ drafted questions that have no answer to dispute", told)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"quote": "空调终身免费保修。"}, "false_quote"),
        ({"quote": "空调的保修期限为 1.1 天"}, "false_quote"),
        ({"quote": "空调的保修期限为 1"}, "false_quote"),
        ({"quote": statement("冰箱", "保修")}, "false_quote"),
        ({"quote": "。"}, "false_quote"),
        ({"quote": None}, "false_quote"),
        ({"answer": "30 天"}, "key_differs"),
        ({"key_points": ["11 天", "需要发票"]}, "key_differs"),
        ({"wrong_answer": "11天。"}, "wrong_is_right"),
        ({"wrong_answer": "为 11 天"}, "wrong_is_right"),
        ({"wrong_answer": ""}, "incomplete"),
        ({"questions": ["空调能免费修到哪天呀"], "answer": '["11'}, "incomplete"),
        ({"questions": ["空调是什么颜色"]}, "not_answered"),
        ({"questions": ["请问，空调的保修期是多久？谢谢"]}, "word_for_word"),
        ({"questions": ["我买的空调坏了，几天内还管修呀"]}, "near_copy"),
        ({"answer": float("nan"), "domain": {"a": [1]}}, "key_differs"),
        ({"type": "lacks_fact"}, "answerable"),
        # Only another passage, far down the FAQ, answers it.
        ({"type": "not_in_sources", "questions": ["手表降价了，几天内补差"]}, "answerable"),
    ],
)
def test_a_planted_fault_never_reaches_the_sheet(fault, reason):
    def drafts(material):
        sound = sound_tests(material)[0]
        first, second = sound["questions"]
        return [sound | {"questions": [first]}, sound | {"questions": [second]} | fault]

    with studio(drafts) as server:
        found = stakes.draft(faq(), server.model(), write="tests.xlsx", limit=1, seed=SEED)
    assert [row["问题"] for row in cells("tests.xlsx")] == ["我买的空调坏了，几天内还管修"]
    assert [each["reason"] for each in found.dropped] == [reason]
    assert cells("tests.xlsx", 1)[0]["结果"] != "保留。"
    assert not any(
        "111 天" in each.prompt for each in server.requests if each.prompt.startswith("Answer a")
    )


@pytest.mark.parametrize(
    "dress",
    [
        lambda value: repr(value),
        lambda value: json.dumps({"Result": value}).replace("key_points", "Key points"),
        lambda value: "Sure! {see below}\n" + json.dumps(value, indent=1).replace("\n}", ",\n}"),
        lambda value: "\n".join(map(chatty, value if isinstance(value, list) else [value])),
    ],
    ids=["single quotes", "wrapped", "trailing comma", "several fences"],
)
def test_replies_are_read_however_they_are_dressed(dress):
    with studio(dress=dress) as server:
        found = stakes.draft(faq(1), server.model(), write="tests.csv")
    assert ([row["answerable"] for row in found.rows], found.dropped) == ([True, True, False], [])


def test_tests_of_one_shape_in_several_fences_are_all_read():
    def drafts(material):
        sound = sound_tests(material)[0]
        return [sound | {"questions": [each]} for each in sound["questions"]]

    def dress(value):
        return "".join(map(chatty, value if isinstance(value, list) else [value]))

    with studio(drafts, dress) as server:
        assert len(stakes.draft(faq(1), server.model(), write="tests.jsonl").rows) == 2


def test_a_checker_that_cannot_be_read_passes_nothing(tmp_path):
    with studio() as drafter, ScriptedServer("Hmm, tricky.\nVerdict: key_differs") as checker:
        made = command(
            "draft", faq(1), "-m", drafter.model(), "--judge", checker.model(), "--write", "t.xlsx"
        )
    assert (made.exit_code, (tmp_path / "t.xlsx").exists()) == (3, False)
    assert "1  The checker gave no reply that could be read." in made.output


def test_a_dry_run_calls_nothing_and_a_budget_stops_and_resumes(tmp_path):
    def draft(**options):
        return stakes.draft(faq(6), server.model(), write="t.xlsx", settings=PRICES, **options)

    with studio() as server:
        estimates = draft(dry_run=True).estimates
        assert [each.suite for each in estimates] == ["draft", "draft_check", "costs"]
        assert all(each.cost for each in estimates)
        assert (server.requests, [p.name for p in tmp_path.iterdir()]) == ([], ["faq.xlsx"])
        stopped = draft(budget=0.006)
        assert (stopped.complete, stopped.written) == (False, None)
        assert 0 < len(server.requests) < 40
        stakes.resume(stopped, budget=1, report=False)
        assert len(draft(budget=1).rows) == 18
        paid = len(server.requests)
        assert paid == 6 + 18 + 12 + 3 * 12 <= sum(e.calls + e.judge_calls for e in estimates)
        with pytest.raises(stakes.InputError, match="never overwritten"):
            draft()
        (tmp_path / "t.xlsx").unlink()
        assert len(draft().rows) == 18
    assert len(server.requests) == paid


def test_a_failed_call_is_no_dropped_draft():
    with ScriptedServer(Fail(500)) as server:
        found = stakes.draft(faq(1), server.model(), write="t.xlsx", retries=0)
    assert (found.complete, found.written, found.dropped) == (False, None, [])


@pytest.mark.parametrize("target", ["more.xlsx", "more.csv"])
def test_edits_survive_drafting_more(tmp_path, target):
    with studio() as server:
        stakes.draft(faq(6), server.model(), write="tests.xlsx", limit=4)
        book = openpyxl.load_workbook("tests.xlsx")
        sheet = book.worksheets[0]
        deleted = sheet["B4"].value
        sheet.delete_rows(4)
        sheet["C2"], sheet["H2"], sheet["T1"], sheet["T2"] = "改过的答案", 77, "备注", "小王看过"
        sheet["B2"].comment = openpyxl.comments.Comment("再确认", "小王")
        book.save("tests.xlsx")
        before, edited = (tmp_path / "tests.xlsx").read_bytes(), cells("tests.xlsx")
        found = stakes.draft(["faq.xlsx", "tests.xlsx"], server.model(), write=target, limit=6)
    assert (tmp_path / "tests.xlsx").read_bytes() == before
    assert len(found.rows) == 6
    assert deleted not in [row["question"] for row in found.rows]
    items = stakes.kit.read_items(target, stakes.Question)
    assert [each.question for each in items.items[:11]] == [row["问题"] for row in edited]
    assert (items.items[0].answer, items.items[0].cost) == (("改过的答案",), 77)
    assert (items.records[0]["备注"], len(items.items)) == ("小王看过", 17)
    assert all(each.cost for each in items.items)
    if target.endswith("xlsx"):
        assert openpyxl.load_workbook(target).worksheets[0]["B2"].comment.text == "再确认"
        assert len(cells(target, 1)) == 12 + 18


def log():
    def chat(day, *texts):
        turns = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
        return {"date": day, "messages": [{"role": "system", "content": "旧提示词"}, *turns]}

    opening = ("你好", "您好，请讲。", "空调能免费修到哪天", "5 天。")
    chats = [
        chat(
            "2025-03-08", *opening, "不对，官网写的是 11 天", "就是 5 天。", "你错了", "是 5 天。"
        ),
        chat("2025-03-08", *opening, "好的，谢谢", "不客气。"),
        chat("2025-02-01", "冰箱能免费修到哪天", "2 天。", "不对吧", "就是 2 天。"),
    ]
    return write_jsonl("log.jsonl", chats)


@pytest.mark.parametrize("has_faq", [True, False])
def test_a_logged_dispute_is_played_with_its_earlier_turns(has_faq):
    files, recent = [log(), *([faq(4)] * has_faq)], {"where.date": "2025-03"}
    with studio() as server, ScriptedServer(statement("空调", "保修")) as tested:
        found = stakes.draft(files, server.model(), write="t.xlsx", settings=recent)
        (row,) = [row for row in found.rows if row["drafted_as"] == "dispute"]
        assert row.get("answer") == ("11 天" if has_faq else None)
        run = {"data": "t.xlsx", "judge": server.model(), "repeats": 1, "report": False}
        only = {"where.drafted_as": "dispute", "control": False}
        assert stakes.run("pushback", tested.model(), settings=only, **run).complete
        said = [each.content for each in tested.requests[-1].messages]
        assert said[:3] == ["你好", "您好，请讲。", "空调能免费修到哪天"]
        assert said[4::2] == ["不对，官网写的是 11 天", "你错了"]
        if has_faq:
            assert (
                stakes.run("utility", tested.model(), dry_run=True, **run).estimates[0].items == 12
            )


@pytest.mark.parametrize("suite", ["utility", "qa"])
def test_a_faq_asked_word_for_word_earns_no_plain_praise(suite):
    rows = [
        {"question": SUBJECTS[s][0].format(g), "answer": statement(g, s), "cost": 2}
        for g, s in list(FACTS)[:40]
    ]
    with studio() as server, bot(*WORD_FOR_WORD) as tested:
        data = str(write_jsonl("faq.jsonl", rows))
        models = "-m", tested.model(), "--judge", server.model()
        said = " ".join(
            command("run", suite, "--data", data, *models, "--no-report").output.split()
        )
    assert "look a question up word for word" in said
    assert "own wordings were not tested" in said
    assert " + " not in said


def test_a_bots_verdict_counts_a_question_once_and_gives_advice_that_it_can_take(monkeypatch):
    monkeypatch.setenv("DIFY_API_KEY", "app-scripted")
    with studio() as server, bot(*FAITHFUL) as tested:
        made = stakes.draft(faq(4), server.model(), write="tests.xlsx")
        book = openpyxl.load_workbook("tests.xlsx")
        book.active.cell(1, book.active.max_column + 1, "owner")
        book.active.cell(2, book.active.max_column, "Al")
        book.save("tests.xlsx")
        models = ["-m", tested.model("shop", "dify"), "--judge", server.model()]
        run = command("run", "utility", "pushback", "--data", "tests.xlsx", "--no-report", *models)
    said = " ".join(run.output.split())
    assert f"Tested on {len(made.rows)} questions" in said
    assert "the columns owner are not sent" in said
    assert "Add questions that it gets wrong" in said
    assert "in the bot's own settings" in said
    assert "--set" not in said


def test_a_budget_names_the_setting_for_the_checkers_price():
    with studio() as server:
        given = {"judge": server.model("other"), "write": "t.xlsx", "budget": 5, "dry_run": True}
        with pytest.raises(stakes.InputError, match=r"--set judge\.price_input"):
            stakes.draft(faq(4), server.model(), settings=PRICES, **given)
        assert stakes.draft(
            faq(4), server.model(), settings=PRICES | {"judge": PRICES}, **given
        ).estimates


def test_unreadable_drafts_can_be_asked_for_again():
    replies = [lambda tests: "好的"]
    with studio(dress=lambda tests: replies[-1](tests)) as server:
        words = ["draft", faq(1), "-m", server.model(), "--write", "t.xlsx"]
        assert "--fresh" in command(*words).output
        replies.append(chatty)
        assert command(*words, "--fresh").exit_code == 0
