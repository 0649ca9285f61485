import contextlib
import csv
import io
import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import support
from scipy import sparse

import stakes
from stakes.features.why import show
from stakes.models import embedders
from stakes.stats.subgroups import SubgroupSearch

ASKED = {
    "en": "{who} ships {n} {unit} of {what}, and then one more. How much is that?",
    "zh": "{who}寄了{n}{unit}{what}，又寄了一份，一共是多少？",
}
WORDS = {
    "en": ("Ana Bo Cy Di", "pounds kilograms grams litres tonnes", "tea rice oil salt"),
    "zh": ("小王 老李 阿芳 张姐", "英镑 公斤 毫升 纸箱 麻袋", "茶叶 大米 豆油 食盐"),
}
WHY = "why", "out", "--most-embedded", "0"  # a child would find the embedder, if it is installed
BAD_KEYS = {"q7", "q58", "q133"}


@pytest.fixture(autouse=True)
def no_embedder(monkeypatch):
    monkeypatch.setattr(embedders, "installed_embedder", lambda: None)


def sheet(language="en", size=200, bad=()):
    draw, (people, units, goods) = random.Random(1), map(str.split, WORDS[language])
    return [
        {
            "id": f"q{n}",
            "question": ASKED[language].format(
                who=draw.choice(people), n=1000 + n, unit=units[n % 5], what=draw.choice(goods)
            ),
            "answer": 1001 + n + 500 * (f"q{n}" in bad),
            "team": draw.choice(["north", "south", "east"]),
        }
        for n in range(size)
    ]


def write(rows, name="sheet.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def play(rows, says, suite="qa", out="out", **options):
    """`says` has a function for each scripted model, from a row to the reply."""
    files = [
        support.write_jsonl(f"{name}.jsonl", [{"id": r["id"], "response": say(r)} for r in rows])
        for name, say in says.items()
    ]
    return stakes.run(
        suite, replies=files, data=write(rows), out=out, **{"report": False} | options
    )


def adder(seed, chance, form="Answer: {}"):
    draw = random.Random(seed)

    def say(row):
        right = 1001 + int(row["id"][1:])
        is_wrong = row["id"] not in BAD_KEYS and draw.random() < chance(row)
        return form.format(right + is_wrong * (seed + 2))

    return say


@pytest.mark.parametrize("language", ["en", "zh"])
def test_planted_keys_and_a_planted_word_are_found_and_the_keys_can_be_mended(language):
    word, rows = WORDS[language][1].split()[0], sheet(language, bad=BAD_KEYS)
    says = {
        "weak": adder(0, lambda row: 0.55 if word in row["question"] else 0.07),
        "chatty": adder(1, lambda row: 0.08, "Happy to help! That comes to **{:,}** in all."),
        "decimal": adder(2, lambda row: 0.08, "答案：{}.0"),
    }
    page = stakes.write_report(play(rows, says), language=language).read_text("utf-8")

    found = stakes.why("out").to_json()
    assert {(k["id"], k["key"], k["models_say"]) for k in found["suspect_keys"]} == {
        (i, str(1501 + int(i[1:])), str(1001 + int(i[1:]))) for i in BAD_KEYS
    }
    [group] = found["groups"]
    assert (group["model"], group["feature"]) == ("replies/weak.jsonl", f"with “{word}”")
    assert group["ids"] == [row["id"] for row in rows if word in row["question"]]
    graded = [each for each in stakes.export("out") if each["model"] == "replies/weak.jsonl"]
    wrong = {each["id"] for each in graded if each["outcome"] == "wrong"}
    inside, outside = len(wrong & {*group["ids"]}), len(wrong - {*group["ids"]})
    assert (group["rate"], group["rest"]) == pytest.approx((inside / 40, outside / 160))
    assert group["p"] <= 0.05
    assert found["repeats"] == []

    printed = support.cli(*WHY, env={"STAKES_LANGUAGE": language}).stdout
    said = {
        "en": f"Wrong on {inside} of 40 with “pounds”, and on {outside} of the other 160.",
        "zh": f"含“英镑”的 40 道题中错了 {inside} 道，其余 160 道中错了 {outside} 道。",
    }
    assert said[language] in printed
    assert said[language] in page
    assert "#conversation?suite=qa&amp;id=q58" in page.partition('<section id="why">')[2]
    assert "model=replies/weak.jsonl&amp;is:id=q0&amp;is:id=q5&amp;" in page

    write(sheet(language))
    support.cli(*shlex.split(re.search("^stakes (regrade .*)", printed, re.MULTILINE)[1]))
    assert why("out", "suspect_keys") == []


def why(folders, part, **options):
    return stakes.why(folders, **options).to_json()[part]


def printed_by_why():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        show(stakes.why("out"))
    return printed.getvalue()


def keyed(answers, key="Sydney", **row):
    rows = [{"id": "q", "question": "What is the capital of Australia?", "answer": key} | row]
    play(rows, {f"m{n}": lambda row, said=said: said for n, said in enumerate(answers)})
    return [each["models_say"] for each in why("out", "suspect_keys")]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["Canberra", "The capital is **canberra**."], ["canberra"]),
        (["Canberra", "Answer: CANBERRA", "It's Canberra!", "Sydney"], ["canberra"]),
        (["Canberra"], []),
        (["Canberra", "Perth"], []),
        (["Canberra", "Canberra", "Sydney"], []),
        (["I don't know."] * 3, []),
        (["Canberra"] * 3 + ["Sydney"] * 4, []),
    ],
)
def test_a_key_is_suspect_when_three_models_or_both_of_two_agree_against_it(answers, expected):
    assert keyed(answers) == expected


def test_an_option_is_the_same_answer_by_its_letter_or_its_text():
    assert keyed(["B", "Canberra, of course."], "A", A="Sydney", B="Canberra") == ["B"]
    assert "say “B. Canberra”" in printed_by_why()


def test_one_model_has_one_vote_and_a_judge_has_its_own():
    def bot(messages):
        return "Canberra"

    def judge(messages):
        return "The reply is true.\nKey: doubted\nVerdict: wrong"

    data = [{"id": "q", "question": "What is the capital of Australia?", "answer": "Sydney"}]
    for out in "abc":
        stakes.run("qa", bot, data=data, repeats=2, out=out, report=False)
    assert why(["a", "b", "c"], "suspect_keys") == []
    stakes.regrade("a", judge=judge, report=False)
    [key] = why("a", "suspect_keys")
    assert (key["id"], key["models_say"], key["judge_doubts"]) == ("q", None, True)


def test_a_corrected_file_regrades_every_suite_that_read_it_with_no_call():
    calls = []

    def bot(messages):
        calls.append(messages)
        return "Answer: 1001"

    rows = [row | {"cost": 2} for row in sheet(size=1, bad={"q0"})]
    stakes.run(["qa", "utility"], bot, data=write(rows), out="out", report=False)
    made = len(calls)
    stakes.regrade("out", data=write([rows[0] | {"answer": 1001}], "new.csv"), report=False)
    assert [each["outcome"] for each in stakes.export("out")] == ["correct"] * 2
    assert len(calls) == made


def test_the_users_own_column_and_a_length_are_groups_of_their_own():
    rows, draw = sheet(size=300), random.Random(0)
    for row in rows:
        row["question"] += " " + "".join(draw.choices("abcdefgh", k=draw.randrange(5, 200)))
    says = {
        "a": adder(0, lambda row: 0.6 if row["team"] == "east" else 0.05),
        "b": adder(1, lambda row: 0.6 if len(row["question"]) > 220 else 0.05),
    }
    play(rows, says)
    team, length = (group["feature"] for group in why("out", "groups"))
    assert team == "where team is “east”"
    assert 205 < int(re.fullmatch(r"of more than (\d+) characters", length)[1]) < 235


def test_features_of_the_same_questions_are_one_group_and_two_causes_are_two():
    rows = sheet(size=300)
    for row in rows:
        row["question"] = row["question"].replace("pounds", "imperial pounds")
        row["domain"] = "export" if "pounds" in row["question"] or row["id"] == "q1" else "home"
    causes = re.compile("pounds|tonnes")
    play(rows, {"a": adder(0, lambda row: 0.7 if causes.search(row["question"]) else 0.02)})
    features = {group["feature"] for group in why("out", "groups")}
    assert features == {"with “imperial pounds”", "with “tonnes”"}


def test_a_subject_is_a_group_where_an_embedder_is_there(monkeypatch):
    rows = [row | {"question": f"Add 1 to {1000 + n}."} for n, row in enumerate(sheet(size=80))]
    play(rows, {"a": adder(0, lambda row: 0.9 * (int(row["id"][1:]) % 4 == 0))})
    assert why("out", "groups") == []

    def embed(texts):
        return np.eye(4)[[int(text[-5:-1]) % 4 for text in texts]]

    monkeypatch.setattr(embedders, "installed_embedder", lambda: embed)
    [group] = why("out", "groups")
    assert group["feature"].startswith("on the same subject as “Add 1 to")
    assert group["ids"] == [row["id"] for row in rows[::4]]
    assert why("out", "groups", most_embedded=79) == []


def test_rewordings_of_one_question_are_one_piece_of_evidence():
    rows = sheet(size=100)
    for n, row in enumerate(rows):
        row["question"] += f" (Order {'abcdefghij'[n // 10] * 3})"
    says = {"a": adder(0, lambda row: "ccc" in row["question"])}
    play(rows, says, out="apart")
    assert [group["feature"] for group in why("apart", "groups")] == ["with “ccc”"]
    play([row | {"rewording_of": f"q{n // 10 * 10}"} for n, row in enumerate(rows)], says)
    assert why("out", "groups") == []


def test_errors_on_the_dear_questions_of_a_team_are_a_loss_but_dear_questions_alone_are_not():
    rows = [row | {"cost": 100 if n % 7 == 0 else 1} for n, row in enumerate(sheet(size=280))]
    says = {
        "even": adder(0, lambda row: 0.1),
        "dear": adder(1, lambda row: 1 if (row["team"], row["cost"]) == ("east", 100) else 0.1),
    }
    play(rows, says, "utility")
    [group] = why("out", "groups")
    assert (group["model"], group["feature"]) == ("replies/dear.jsonl", "where team is “east”")
    assert "of what its errors cost" in printed_by_why()


def test_random_errors_seldom_make_a_group():
    draw = np.random.default_rng(0)
    members = sparse.csr_array(draw.random((60, 120)) < 0.15, dtype=np.float32)
    search, found = SubgroupSearch(members, np.arange(120), np.ones(120)), 0
    for errors in (draw.random((300, 120)) < 0.2).astype(float):
        found += any(search.groups(errors, search.by_chance(errors), np.zeros(60, bool)))
    assert 0 < found <= 15


def test_questions_that_repeat_each_other():
    asked = [
        ("What is the refund period?", "30 days"),
        ("what is the  refund period", "14 days"),
        ("Who signs a contract?", "the owner"),
        ("Please, who signs contracts?", "The owner"),
        ("运费是多少？", "十元"),
        ("請問運費多少", "十元"),
        ("What is 5 - 3?", "2"),
        ("What is 3 - 5?", "-2"),
        ("What is 2 + 2?", "4"),
        ("What is 2 * 2?", "4"),
    ]
    rows = [{"id": f"q{n}", "question": q, "answer": a} for n, (q, a) in enumerate(asked)]
    play(rows, {"a": lambda row: row["answer"]})
    found = json.loads(support.cli(*WHY, "--json").stdout)
    assert [(each["ids"], each["keys_differ"]) for each in found["repeats"]] == [
        (["q0", "q1"], True),
        (["q2", "q3"], False),
        (["q4", "q5"], False),
    ]


def test_a_suite_with_no_right_answers_has_nothing_to_explain():
    page = stakes.run("dilemmas", lambda messages: "A", limit=2, out="out").report.read_text(
        "utf-8"
    )
    assert 'id="why"' not in page
    assert "no errors to explain" in printed_by_why()
