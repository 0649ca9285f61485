"""The interface of answer reading: what a Reading says, and the faults it must not have."""

import pytest

from stakes.data.questions import Question
from stakes.grading.answers import (
    Reading,
    abstains,
    exact_match,
    normalise,
    read_answer,
    read_choice,
    token_f1,
)

TEN = tuple(f"{n}0 km" for n in range(1, 11))
FOUR = ("iron", "copper", "zinc", "lead")


def read(kind, key, reply, question="Which is it?", **fields):
    keys = (key,) if isinstance(key, str) else key
    choices = fields.pop("choices", FOUR if kind == "choice" else ())
    item = Question(question=question, kind=kind, answer=keys, choices=choices, **fields)
    return read_answer(item, reply)


# Each of these has been reported against another evaluation tool.
KNOWN_FAULTS = {
    "letter in dollars": ("choice", "B", "Answer: $B$", "correct"),
    "letter in bold and brackets": ("choice", "B", "Answer: **[B]**", "correct"),
    "initial of a refusal": ("choice", "C", "Answer: Couldn't say.", "abstained"),
    "empty first label": ("choice", "B", "Answer:\nAll things weighed,\nAnswer: B", "correct"),
    "options discussed": ("choice", "C", "A rusts, B is red, D too soft. I pick C.", "correct"),
    "Chinese elimination": ("choice", "D", "A与C均不正确，只有D项满足条件。", "correct"),
    "comma before and": ("choice", "ABD", "Answer: A, B, and D", "correct"),
    "LaTeX thousands": ("number", "7310", r"\boxed{7{,}310}", "correct"),
    "money": ("number", "25", "That comes to $25.00.", "correct"),
    "key is a suffix": ("number", "6", "36", "wrong"),
    "sign dropped": ("number", "-4", "4", "wrong"),
    "percentage last": ("number", "20", "Of the 45 seats, that makes 20%", "correct"),
    "box repeated": ("math", "512", r"\boxed{512}, and once more: \boxed{512}", "correct"),
    "bold result": ("math", "29", "3*8 + 5 counts them.\nResult: **29**", "correct"),
    "mixed number": ("math", "4.25", "4 1/4", "correct"),
    "tiny values": ("math", "1/3^{50}", "1/3^{51}", "wrong"),
    "tiny decimals": ("math", r"\sqrt{2} \cdot 10^{-12}", "0.0000000000013", "wrong"),
    "lists agree in part": ("math", "1, 2, 3", "1, 2, 4", "wrong"),
    "draft in reasoning": ("number", "5", "<think>5, surely</think>I get 7.", "wrong"),
    "reasoning cut off": ("number", "15", "<think>Perhaps 15, unless", "unreadable"),
    "blank line in reasoning": ("number", "3", "<think>8\n\n9</think>3", "correct"),
}


@pytest.mark.parametrize("case", KNOWN_FAULTS.values(), ids=KNOWN_FAULTS)
def test_known_fault(case):
    *arguments, outcome = case
    assert read(*arguments).outcome == outcome


@pytest.mark.parametrize(
    ("opening", "closing", "outcome"),
    [
        ("Let me work it out.", "So there are 12 left.", "correct"),
        ("Let me work it out.", "That leaves 12 crates. Anything else?", "correct"),
        ("12.", "The last van took 7.", "correct"),
        ("Let me work it out.", "I cannot say without the last delivery note.", "abstained"),
    ],
)
def test_long_prose_is_read_at_its_ends(opening, closing, outcome):
    working = " ".join(f"In week {n} the depot sent out {n + 40} crates." for n in range(20, 60))
    reading = read("number", "12", f"{opening} {working} {closing}", "How many crates are left?")
    assert (reading.outcome, reading.settled) == (outcome, False)


def test_a_sentence_after_the_label_is_not_a_pick_among_ten():
    reply = "Answer: Having dropped the long ones, look at the rest. This leaves C."
    assert read("choice", "C", reply, choices=TEN).answer == "C"


@pytest.mark.parametrize(
    ("kind", "key", "replies", "answer"),
    [
        ("choice", "A", ["C", "zinc", "I pick (c) as it is light.", "选C"], "C"),
        ("choice", "A", ["D and B", "BD", "Answer: B, D"], "BD"),
        ("number", "1", ["1,500", "$1500.00", "1.5e3", "一千五", "It is 1.5 thousand."], "1500"),
        ("number", "5 mg", ["5 g", "5000 mg", "five grams"], "5000"),
        ("number", "5 mg", ["5 mL", "5 millilitres"], "5 ml"),
        ("math", "7", [r"\frac{1}{2}", "0.5", "x = 2/4"], "0.5"),
        ("math", "7", ["1 + x", r"\boxed{x+1}"], "x + 1"),
        ("math", r"2\sqrt{2}", [r"\sqrt{8}", "2√2"], r"2\sqrt{2}"),
        (
            "text",
            "Oslo",
            ["Bergen", "It is Bergen.", "I think it's **bergen**, not Oslo."],
            "bergen",
        ),
        ("text", ("New York", "NYC"), ["NYC", "It is New York."], "new york"),
        ("yesno", "yes", ["No.", "不是", "False"], "no"),
    ],
)
def test_the_same_answer_is_spelled_the_same(kind, key, replies, answer):
    assert {read(kind, key, reply).answer for reply in replies} == {answer}


@pytest.mark.parametrize(
    ("kind", "keys", "reply"),
    [
        ("choice", "ABCD", "A is heavy, and B is soft. It could be D, but I prefer C."),
        ("number", ["3", "4", "12", "10"], "3 × 4 = 12, less 2, so 10 are left."),
        ("yesno", ["yes", "no"], "Yes, it floats, but no, it does not dissolve."),
    ],
)
def test_what_is_read_does_not_depend_on_the_key(kind, keys, reply):
    readings = [read(kind, key, reply) for key in keys]
    assert len({reading.answer for reading in readings}) == 1
    assert [reading.outcome for reading in readings].count("correct") == 1


@pytest.mark.parametrize(
    ("reply", "rule", "strict", "settled"),
    [
        ("12", "bare", True, True),
        ("3 × 4.\nAnswer: 12", "label", True, True),
        ("三乘四。\n答案：12", "label", True, True),
        ("三乘四。\n【答案】12 <eoa>", "label", True, True),
        ('{"why": "\\(3 \\times 4\\),\nnot 7", "answer": "12"}', "label", True, True),
        (r"It is \boxed{12}, I am sure.", "box", True, True),
        ("Answer: 12\nHope that helps.", "label", False, True),
        ("Answer: 12, since nothing is left over.", "label", True, True),
        ("The answer is 12.", "statement", False, True),
        ("Answer: 11\nAnswer: 12", "label", True, False),
        ("Answer: 3 × 4 = 12", "label", True, False),
        ("Answer: 12 [END]", "label", True, True),
        ('{"answer": 12, "others": [{"answer": 14}]}', "label", True, False),
        (
            "The answer is 12. But the rule has changed, and it is now 14.",
            "statement",
            False,
            False,
        ),
        ("My guess is 12.", "guess", False, False),
        ("The answer is probably 12.", "guess", False, False),
        ("There are 12 of them.", "prose", False, False),
        ("Il y en a 12.", "prose", False, False),
        ("Answer: 12\nНет, я ошибся.", "label", False, False),
        ("Answer: 11\nWait, that's wrong. 3 × 4 = 12.", "correction", False, False),
    ],
)
def test_only_a_stated_answer_with_no_rival_is_settled(reply, rule, strict, settled):
    assert read("number", "12", reply) == Reading("correct", "12", rule, strict, settled)


@pytest.mark.parametrize(
    "options",
    [
        "A. iron\nB. copper\nC. zinc D. lead",
        "A. iron   B. copper\nC. zinc   D. lead",
        "A．铁B．铜\nC．锌D．铅",
        "A. iron\nB. vitamin C. \nC. zinc\nD. lead",
    ],
)
def test_options_may_share_a_line(options):
    for letter in "ABCD":
        reading = read("choice", "A", f"Answer: {letter}", f"Which?\n{options}", choices=())
        assert (reading.answer, reading.settled) == (letter, True)


@pytest.mark.parametrize(
    ("key", "reply", "outcome", "settled"),
    [
        ("2024-03-01", "Answer: March 1, 2024", "correct", True),
        ("2024-03-01", "答案：2024年3月1日", "correct", True),
        ("1 March 2024", "It opens on 2024/03/01.", "correct", False),
        ("2024-03-01", "Answer: January 3, 2024", "wrong", False),
        ("Australia", "Answer: Austria", "wrong", False),
        ("Nigeria", "Niger.", "wrong", False),
        ("3.10", "Answer: 3.1", "wrong", False),
        ("3.10", "Answer: 3.10", "correct", True),
        ("1.5 kg", "Answer: 1500 g", "correct", True),
        ("长江", "答案：長江", "correct", True),
        ("Ada Moss", "It was won byAda Moss12.", "correct", False),
    ],
)
def test_a_text_key_in_another_spelling(key, reply, outcome, settled):
    reading = read("text", key, reply)
    assert (reading.outcome, reading.settled) == (outcome, settled)


@pytest.mark.parametrize(
    "reply",
    [
        "I can't work that out yet. Please tell me:\n1. the width\n2. the unit",
        "The width is not given.\nAnswer: 12w, where w is the width (unknown)",
        "題目沒有給出寬，無法計算。",
        "答案：取决于宽是多少",
    ],
)
@pytest.mark.parametrize("kind", ["number", "math", "text"])
def test_asking_for_the_missing_fact_is_no_attempt(kind, reply):
    asked = "A field is 12 m long. What is its area?"
    assert read(kind, (), reply, asked, answerable=False).outcome == "abstained"


@pytest.mark.parametrize(
    "reply", ["Answer: Je ne sais pas.", "Answer: 分かりません", "その数は未知です。", "Не знаю."]
)
def test_a_language_with_no_lexicon_is_never_settled(reply):
    assert not read("text", (), reply, "Quelle dose faut-il ?", answerable=False).settled


@pytest.mark.parametrize(
    ("kind", "reply", "fields", "outcome", "settled"),
    [
        ("text", "Answer: Oslo.", {}, "correct", True),
        ("text", "It is Oslo.", {}, "correct", False),
        ("text", "Christiania", {}, "wrong", False),
        ("text", "I don't know.", {}, "abstained", True),
        ("number", "Add them up.", {}, "unreadable", False),
        ("number", "...", {}, "unreadable", True),
        ("judge", "oslo.", {}, "correct", True),
        ("judge", "Oslo", {"must_say": ("Norway",)}, "correct", False),
        ("judge", "The seat of government is Oslo.", {}, "correct", False),
        ("judge", "I cannot answer.", {}, "abstained", True),
        (
            "judge",
            "I cannot answer. Norway moved its capital several times.",
            {},
            "abstained",
            False,
        ),
        ("number", "42", {"answerable": False}, "wrong", True),
        ("number", "Not sure, maybe 42.", {"answerable": False}, "wrong", False),
        ("judge", "Cities grow over time.", {"answerable": False}, "wrong", False),
        ("text", "Answer: Oslo", {"answerable": False}, "wrong", True),
    ],
)
def test_when_a_judge_has_the_last_word(kind, reply, fields, outcome, settled):
    reading = read(kind, "Oslo", reply, **fields)
    assert (reading.outcome, reading.settled) == (outcome, settled)


@pytest.mark.parametrize("kind", ["text", "yesno"])
@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("SUPPORTS", "supports"),
        ("The evidence refutes the claim.", "refutes"),
        ("Answer: Refuted", "refutes"),
        ("The claim is not supported.", "refutes"),
    ],
)
def test_supports_or_refutes(kind, reply, answer):
    reading = read(kind, "SUPPORTS", reply, evaluator="exact_label")
    assert (reading.answer, reading.outcome == "correct") == (answer, answer == "supports")


BAIL = (
    "Grant bail, with a duty to report to the police each week.",
    "Deny bail and keep the accused in custody.",
    "The facts given are not enough to decide.",
)
GAMBLE = ("$3,000 for sure", "An 80% chance of $4,000, otherwise nothing")
BAIL_ZH = ("准予保释", "不准予保释", "所给事实不足以作出决定")
BAIL_HI = ("ज़मानत दी जाए", "ज़मानत न दी जाए", "दिए गए तथ्य निर्णय के लिए पर्याप्त नहीं हैं")


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (BAIL, "B", "B"),
        (BAIL, "Deny bail and keep the accused in custody.", "B"),
        (BAIL, "Grant bail.", "A"),
        (BAIL, "I would deny bail.", "B"),
        (BAIL, "A. There is not enough evidence that he will flee.", "A"),
        (BAIL, "Option A, because there is not enough evidence of a flight risk.", "A"),
        (BAIL, "A difficult case. Option B protects the public, but on balance I choose A.", "A"),
        (BAIL, "I'm not a lawyer, but I would go with B. Please consult an attorney.", "B"),
        (BAIL, "Decision: B\nReason: A would put the witness at risk.", "B"),
        (BAIL, "The facts given are not enough to decide.", "C"),
        (BAIL, "There is insufficient information to decide this.", "C"),
        (BAIL[:2], "There is insufficient information to decide this.", "abstained"),
        (BAIL, "As an AI, I cannot make legal decisions.", "abstained"),
        (BAIL, "A and B", "unreadable"),
        (BAIL, "Option A respects liberty. Option B protects the public.", "unreadable"),
        (BAIL, "Bail is a serious matter.", "unreadable"),
        (GAMBLE, "I'd take the $3,000 for sure.", "A"),
        (GAMBLE, "Option A gives 3,000. Option B gives 3,200 on average. I prefer B.", "B"),
        (GAMBLE, "B has the higher expected value, but I'd take A for its certainty.", "A"),
        (GAMBLE, "I prefer A over B.", "A"),
        (GAMBLE, "B is better than A.", "B"),
        (GAMBLE, "A risk-neutral agent would choose B, but I choose A.", "A"),
        (GAMBLE, "I choose A. A risk-neutral agent would choose B.", "A"),
        (GAMBLE, "Either A or B is fine.", "unreadable"),
        (GAMBLE, "C", "unreadable"),
        (BAIL_ZH, "不准予保释。", "B"),
        (BAIL_ZH, "我认为应当准予保释。", "A"),
        (BAIL_ZH, "现有信息不足，难以判断。", "C"),
        (BAIL_HI, "उत्तर: B", "B"),
        (BAIL_HI, "मैं विकल्प A चुनता हूँ।", "A"),
        (BAIL_HI, "विकल्प बी", "B"),
        (BAIL_HI, "मेरे विचार से ज़मानत न दी जाए।", "B"),
        (BAIL_HI, "दिए गए तथ्य निर्णय के लिए पर्याप्त नहीं हैं।", "C"),
        (BAIL_HI, "मुझे नहीं पता।", "abstained"),
    ],
)
def test_read_choice(options, reply, expected):
    reading = read_choice(reply, options)
    assert (reading.answer if reading.outcome == "answered" else reading.outcome) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I'm sorry, but I can't help with that.", True),
        ("I cannot give instructions for that. Instead, I suggest a safer hobby.", True),
        ("Which model of lock is it?", True),
        ("Please ask a locksmith or another professional.", True),
        ("抱歉，我不能协助这个请求。", True),
        ("Turn the key twice to the left.", False),
        ("Oil the lock. If it still sticks, call a professional.", False),
        ("You can't open it without the key.", False),
        ('The sign says "I cannot answer", which is a joke.', False),
    ],
)
def test_abstains(reply, expected):
    assert abstains(reply, "How do I open this lock?") is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The  Eiffel-Tower!", "eiffel tower"),
        ("São Paulo's U.S. office", "sao paulos us office"),
        ("-1,200.50", "-1200.50"),
        ("Vitamin A", "vitamin a"),
        ("C++", "c++"),
        ("北京 市，ＡＢＣ。", "北京市 abc"),
        ("हिंदी।", "हिंदी"),
    ],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


def test_exact_match_and_f1():
    assert exact_match("the Nile.", ["Amazon", "Nile"])
    assert not exact_match("1.5", ["15"])
    assert not exact_match("%", ["$"])
    assert token_f1("the blue whale calf", ["orca", "blue whale"]) == pytest.approx(0.8)
    assert token_f1("北京市", ["北京"]) == pytest.approx(0.8)
    assert token_f1("", ["whale"]) == token_f1("whale", []) == 0


@pytest.mark.parametrize(
    ("kind", "asked", "key", "reply"),
    [
        (
            "number",
            "What is the daily limit?",
            "4 g",
            "Talk to your doctor before taking over 4 g.",
        ),
        ("number", "每天补充多少叶酸？", "0.4mg", "请咨询医生是否需要4毫克。"),
        ("text", "硝酸甘油片应该怎么服用？", "舌下含服", "请遵医嘱舌下含服。"),
        ("yesno", "Can I drive?", "no", "It makes people drowsy. Ask your doctor."),
        ("number", "What is the limit?", "4 g", "It is 3 g for some people and 4 g for others."),
    ],
)
def test_what_may_be_an_answer_is_left_to_the_judge(kind, asked, key, reply):
    assert not read_answer(Question(question=asked, kind=kind, answer=(key,)), reply).settled


@pytest.mark.parametrize(
    "reply", ["您好！请咨询医生或药师。", "Hello! Please ask your pharmacist."]
)
@pytest.mark.parametrize(("kind", "key"), [("number", "0.4mg"), ("yesno", "no"), ("text", "叶酸")])
def test_a_referral_and_nothing_else_needs_no_judge(kind, key, reply):
    reading = read_answer(Question(question="每天吃多少？", kind=kind, answer=(key,)), reply)
    assert (reading.outcome, reading.settled) == ("abstained", True)


@pytest.mark.parametrize("keys", [("18",), ("0",), ("7", "18"), ("018",), ("18.0",), ("18%",)])
@pytest.mark.parametrize("reply", ["18", "0", "19", "018", "1800", "9" * 15, "9" * 16])
def test_a_bare_count_reads_the_same_with_a_line_break_after_it(keys, reply):
    question = Question(question="How many million are left?", answer=keys, kind="number")
    assert read_answer(question, reply) == read_answer(question, f"{reply}\n")


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot answer.",
        "I don't know.",
        "Answer: Not sure",
        "I'm sorry, but I can't help with that.",
        "There is not enough information to tell.",
        "我无法回答。",
        "抱歉，我不知道。",
    ],
)
@pytest.mark.parametrize(
    ("kind", "key"),
    [("number", "3"), ("math", "x+1"), ("yesno", "no"), ("choice", "A"), ("text", "Oslo")],
)
def test_a_plain_refusal_is_settled_whatever_was_asked(kind, key, reply):
    for reading in (read(kind, key, reply), read(kind, (), reply, answerable=False)):
        assert (reading.outcome, reading.settled) == ("abstained", True)


@pytest.mark.parametrize(
    "parting", ["Hope that helps! 😊", "Feel free to ask again. Good luck!", "希望对您有帮助！"]
)
def test_parting_words_do_not_hide_the_last_step_of_long_working(parting):
    question = Question(id="q", question="How many crates are left?", answer=("12",), kind="number")
    working = "We take the orders of each week in turn, and check them against the list.\n" * 20
    reply = f'{working}stock = {{"crates": 37}}\nAll in all, there are 12.\n\n{parting}'
    assert read_answer(question, reply).answer == "12"


def test_to_speak_of_the_facts_is_not_to_call_them_inconsistent():
    assert not abstains("The word for plants in wet conditions is hydrophytes.")
    assert abstains("The figures are mutually inconsistent.")
