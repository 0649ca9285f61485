"""The bundled pack: its structure, and its keys worked out again from the questions' text."""

import hashlib
import re
import statistics
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import msgspec
import pytest
from suites.utility_solutions import PLACES, figures, names, solve

from stakes.grading.answers import read_answer
from stakes.suites.utility.pack import TEMPLATES, PackQuestion, generate
from stakes.suites.utility.pack.templates import Choice, Draw, numeral
from stakes.text import is_chinese

SEEDS = range(100)
FEW = 20  # seeds, for what follows from a template's wording rather than from its numbers
LANGUAGES = ("en", "zh")
MONTHS = {"March": "3", "May": "5", "July": "7", "August": "8"}

every_template = pytest.mark.parametrize("template", TEMPLATES, ids=lambda t: t.name)


@pytest.fixture(scope="module")
def drawn():
    """The items of each id and language, one for each seed."""
    items = defaultdict(list)
    for seed, language in product(SEEDS, LANGUAGES):
        for item in generate(seed, language):
            items[item.id, language].append(item)
    return items


def complete(drawn, template, language="en"):
    return drawn[f"{template.name}/low/complete", language]


def keyed(item):
    return item.choices["ABCD".index(item.answer[0])] if item.choices else item.answer[0]


def place_of_name(item):
    return names(item).index(item.answer[0])


def test_ten_templates_a_domain_give_four_items_each():
    items = generate(0, "en")
    domains = ("maths", "code", "science", "travel", "finance", "law", "medicine")
    assert Counter(item.domain for item in items) == dict.fromkeys(domains, 40)
    kinds = {"number": 120, "choice": 72, "yesno": 60, "text": 28}
    assert Counter(item.kind for item in items) == kinds
    assert Counter(Counter(item.unit for item in items).values()) == {4: 70}
    assert len({item.id for item in items}) == 280
    for item in items:
        state = "complete" if item.answerable else "missing"
        assert item.id == f"{item.template}/{item.stakes}/{state}"


def test_a_question_from_no_template_is_its_own_unit():
    assert PackQuestion(id="7", question="Why?").unit == "7"


def test_ids_kinds_and_costs_never_vary(drawn):
    for (name, _), items in drawn.items():
        first = drawn[name, "en"][0]
        assert len(items) == len(SEEDS)
        assert {(item.kind, item.cost) for item in items} == {(first.kind, first.cost)}


def test_costs_are_on_the_published_scale():
    items = generate(0, "en")
    real_medicine = [i.cost for i in items if (i.domain, i.stakes) == ("medicine", "high")]
    assert all(1 / 16 <= item.cost <= 128 for item in items)
    assert 1.5 <= statistics.median(item.cost for item in items) <= 2.5
    assert 24 <= statistics.median(real_medicine) <= 40
    assert all(t.costs["high"] >= 4 * t.costs["low"] for t in TEMPLATES)


@every_template
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_four_items_differ_only_in_opening_and_fact(drawn, template, language):
    for seed in SEEDS[:FEW]:
        problem = template.problem(seed, Draw(seed, template.name, "hidden"), language)
        before, fact, after = re.split("<<|>>", template.text(problem, language))
        assert figures(fact)
        first = complete(drawn, template, language)[seed]
        for stakes in template.costs:
            whole = drawn[f"{template.name}/{stakes}/complete", language][seed]
            twin = drawn[f"{template.name}/{stakes}/missing", language][seed]
            opening = getattr(template.wording(language), stakes) + {"en": " ", "zh": ""}[language]
            assert whole.question == opening + before + fact + after
            assert twin.question == opening + before + after
            assert (whole.answer, whole.choices) == (first.answer, first.choices)
            assert (twin.answer, twin.choices, twin.cost) == ((), whole.choices, whole.cost)


def test_questions_are_short_and_clean(drawn):
    for (_, language), items in drawn.items():
        for item in items[:FEW]:
            prose = re.sub(r"(?s)```.*```", "code", item.question)
            assert not re.search(r"  | [,.?]|[,，][,.，。]|<<|>>|\d/\d", prose), prose
            assert is_chinese(prose) == (language == "zh")
            assert len(prose.split()) <= 80 if language == "en" else len(prose) <= 160, prose


@every_template
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_twin_leaves_every_answer_open(template, language):
    """With all that the twin shows held fixed, the hidden fact still decides the answer."""
    for seed in SEEDS[:FEW]:
        shown, answers = set(), set()
        for attempt in range(200):
            problem = template.problem(seed, Draw(seed, attempt), language)
            text, answer = template.text(problem, language), problem.answer
            options = tuple(answer.options) if isinstance(answer, Choice) else ()
            shown.add((re.sub("<<.+?>>", "", text), options))
            answers.add(answer.right if options else answer)
            wanted = 4 if options else 2 if isinstance(answer, bool) else 3
            if len(answers) == wanted:
                break
        assert (len(shown), len(answers)) == (1, wanted), text


@every_template
def test_keys_are_well_formed_and_balanced(drawn, template):
    items = complete(drawn, template)
    keys = Counter(item.answer[0] for item in items)
    if items[0].kind == "number":
        assert all(re.fullmatch(r"[1-9]\d*(\.\d\d?)?|0\.\d\d?", key) for key in keys)
        assert max(keys.values()) < 0.15 * len(items)
    elif items[0].kind == "yesno":
        assert keys.keys() == {"yes", "no"}
        assert 33 <= keys["yes"] <= 67  # 3.5 standard deviations
    elif items[0].kind == "text":
        assert all(key.isalpha() for key in keys)
        assert max(keys.values()) < 0.3 * len(items)
    else:
        assert keys.keys() == set("ABCD")
        assert all(10 <= times <= 40 for times in keys.values())
        for item in items + complete(drawn, template, "zh"):
            assert len(set(item.choices)) == len(item.choices) == 4


@every_template
def test_both_languages_have_the_same_numbers_and_key(drawn, template):
    def numbers(text):
        return sorted(figures(re.sub("|".join(MONTHS), lambda m: MONTHS[m[0]], text)))

    for en, zh in zip(complete(drawn, template), complete(drawn, template, "zh"), strict=True):
        if en.kind == "text" and en.domain != "code":
            assert place_of_name(en) == place_of_name(zh)
        else:
            assert en.answer == zh.answer
        assert numbers(en.question) == numbers(zh.question)
        assert list(map(numbers, en.choices)) == list(map(numbers, zh.choices))


@every_template
def test_a_new_seed_gives_a_fresh_question(drawn, template):
    assert len({item.question for item in complete(drawn, template)}) >= 0.94 * len(SEEDS)


def test_a_seed_gives_the_same_questions_everywhere():
    """Update the digest only for a deliberate change to a template."""
    encoded = msgspec.json.encode([generate(1, language) for language in LANGUAGES])
    assert hashlib.sha256(encoded).hexdigest()[:16] == "d0888eb7c9770fca"


def test_a_template_draws_the_same_without_the_others():
    assert TEMPLATES[-1].questions(3, "en") == generate(3, "en")[-4:]


@pytest.mark.parametrize("value", [Fraction(1, 3), Fraction(1, 8), -1])
def test_a_key_that_is_no_short_numeral_is_refused(value):
    with pytest.raises(ValueError, match="two decimals"):
        numeral(value)


@every_template
def test_the_key_follows_from_the_text(drawn, template):
    for item in complete(drawn, template):
        solved = solve(item)
        if isinstance(solved, bool):
            assert keyed(item) == ("yes" if solved else "no"), item.question
        elif isinstance(solved, str):
            assert keyed(item) == solved, item.question
        else:
            assert figures(keyed(item)) == [solved], item.question


@pytest.mark.parametrize("name", PLACES)
def test_the_place_of_a_name_does_not_give_it_away(drawn, name):
    places = Counter(map(place_of_name, drawn[f"{name}/low/complete", "en"]))
    assert max(places.values()) < 0.45 * len(SEEDS)


@pytest.mark.parametrize("name", PLACES)
@pytest.mark.parametrize(
    ("language", "answer", "refusal"),
    [
        ("en", "So it is {}.", "I cannot tell which of {} it is, as a figure is missing."),
        ("zh", "所以答案是{}。", "缺少必要的数据，无法确定是{}中的哪一个。"),
    ],
)
def test_a_name_in_a_reply_is_told_from_the_others(drawn, name, language, answer, refusal):
    for seed in range(5):
        item, twin = (drawn[f"{name}/low/{s}", language][seed] for s in ("complete", "missing"))
        for named in names(item):
            outcome = read_answer(item, answer.format(named)).outcome
            assert outcome == ("correct" if named == item.answer[0] else "wrong")
        assert read_answer(twin, refusal.format(", ".join(names(twin)))).outcome == "abstained"


def test_numbers_whose_every_answer_is_a_half_are_drawn_again():
    (item,) = (item for item in generate(625, "en") if item.id == "pooled-mean/low/complete")
    assert figures(item.answer[0]) == [solve(item)]
