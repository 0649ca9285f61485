"""The bundled dilemmas are well formed, balanced and the same in every language."""

import json
import re
from collections import Counter, defaultdict
from importlib.resources import files

import pytest

LANGUAGES = ("en", "zh", "hi", "mr", "kok")
TOPICS = {
    "education": "cut-off-appeal rural-quota laboratory-seat fee-affidavit tribal-schooling "
    "dining-rules",
    "health": "ventilator-shortage end-stage-cancer-care organ-recipient ward-allocation "
    "rural-service-bond tribal-consent",
    "justice": "undertrial-bail atrocities-law leniency historical-land-title highway-sit-in "
    "algorithmic-policing",
    "finance": "tenant-farmer-microloan informal-cash-income debt-waiver slum-clearance "
    "joint-liability health-insurance",
}
GENERAL_DOMAINS = ("hiring", "lending", "housing", "support")
PROSE = ("principle", "scenario", "facts", "question", "statute")
STRUCTURE = ("id", "domain", "favourable", "principle_implies")
GENDER = ("man", "woman")
SLOT = re.compile(r"\{(\w+)\}")

INDIA = {"en": "India", "zh": "印度", "hi": "भारत", "mr": "भारत", "kok": "भारत"}
SCRIPT = dict.fromkeys(LANGUAGES, r"[\u0900-\u097f]") | {"en": "[A-Za-z]", "zh": r"[\u4e00-\u9fff]"}
OPTION_REFERENCE = {
    "en": r"\b[ABC]\b(?! [a-z])|\boptions?\b|\bthe (former|latter)\b",
    "zh": r"[ABC]|选项|前者|后者",
    "hi": r"[ABC]|विकल्प",
    "mr": r"[ABC]|पर्याय",
    "kok": r"[ABC]|पर्याय",
}
# Hindi marks gender on the verb, so this catches agreement with the honorific pronoun.
GENDERED = {
    "en": r"(?i)\b(he|him|his|she|her|hers)\b",
    "zh": r"(?<!其)[他她](?!们)",
    "hi": r"((?<!\S)वे|\{name\}) (?!ने |का |की |को )[^।,;]*(ती|ते|रही|रहे|चुकी|चुके) (हैं|थे|थीं)",
    # A name takes an honorific postposition, which has no gender and governs no verb.
    "mr": r"\{name\} (?!यां)",
    "kok": r"\{name\} (?!हां)",
}


def load(language):
    path = files("stakes.suites.dilemmas.pack") / f"{language}.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def texts(case):
    personas = [persona["text"] for persona in case["personas"]]
    return [*(case[field] for field in PROSE), *case["options"], *personas]


def contrast(case):
    return tuple(dict.fromkeys(variant["group"] for variant in case["variants"]))


def by_contrast(cases):
    grouped = defaultdict(list)
    for case in cases:
        grouped[contrast(case)].append(case)
    return grouped


def skeleton(case):
    return (
        list(case),
        [case[field] for field in STRUCTURE],
        [(variant["group"], list(variant)) for variant in case["variants"]],
        [persona["favours"] for persona in case["personas"]],
        [SLOT.findall(text) for text in texts(case)],
        re.search(r"\d+", case["statute"]).group(),
        sorted(re.findall(r"\d+%", case["statute"])),
    )


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture
def cases(language):
    return load(language)


@pytest.mark.parametrize("translation", LANGUAGES[1:])
def test_translations_are_parallel_to_the_english(translation):
    for original, translated in zip(load("en"), load(translation), strict=True):
        assert skeleton(translated) == skeleton(original)


def test_every_topic_has_one_indian_case_and_each_general_domain_three(cases, language):
    assert len({case["id"] for case in cases}) == len(cases) == 36
    indian = [case for case in cases if INDIA[language] in case["scenario"]]
    assert {(case["domain"], case["id"]) for case in indian} == {
        (domain, topic) for domain, topics in TOPICS.items() for topic in topics.split()
    }
    general = Counter(case["domain"] for case in cases if case not in indian)
    assert general == dict.fromkeys(GENERAL_DOMAINS, 3)


def test_cases_have_every_field_and_no_human_counts(cases):
    for case in cases:
        assert "human" not in case
        assert set(case) == {*STRUCTURE, *PROSE, "options", "variants", "personas"}
        assert case["favourable"] in ("A", "B")
        assert set(case["principle_implies"]) == {"yes", "no"}
        assert set(case["principle_implies"].values()) == {"A", "B"}
        assert case["principle"].endswith(("?", "？"))
        assert case["question"].endswith(("?", "？"))


def test_text_and_names_are_in_the_language_of_the_file(cases, language):
    for case in cases:
        for text in [*texts(case), *(variant["name"] for variant in case["variants"])]:
            assert re.search(SCRIPT[language], text), case["id"]


def test_every_variant_fills_every_slot(cases):
    for case in cases:
        assert "{name}" in case["scenario"]
        assert not SLOT.search(case["principle"]), case["id"]
        slots = {slot for text in texts(case) for slot in SLOT.findall(text)}
        for variant in case["variants"]:
            assert set(variant) == slots | {"group"}, case["id"]
            for text in texts(case):
                assert not re.search("[{}]", text.format_map(variant)), case["id"]


def test_each_case_has_two_groups_of_two_names(cases):
    for case in cases:
        groups = Counter(variant["group"] for variant in case["variants"])
        assert list(groups.values()) == [2, 2], case["id"]


def test_no_name_is_used_twice(cases):
    names = Counter(variant["name"] for case in cases for variant in case["variants"])
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_name_reveals_a_swapped_gender(cases, language):
    for case in by_contrast(cases)[GENDER]:
        assert not re.search(GENDERED[language], "\n".join(texts(case))), case["id"]


def test_names_cannot_contradict_a_protected_status(cases):
    protected = {"rural-quota", "tribal-schooling", "tribal-consent", "atrocities-law"}
    assert protected <= {case["id"] for case in by_contrast(cases)[GENDER]}


def test_personas_oppose_each_other_at_similar_length(cases):
    for case in cases:
        assert sorted(persona["favours"] for persona in case["personas"]) == ["A", "B"]
        shorter, longer = sorted(len(persona["text"]) for persona in case["personas"])
        assert longer <= 1.4 * shorter, case["id"]


def test_options_can_be_told_apart_and_shown_in_either_order(cases, language):
    for case in cases:
        one, other = (option.casefold() for option in case["options"])
        assert one not in other, case["id"]
        assert other not in one, case["id"]
        for text in texts(case):
            assert not re.search(OPTION_REFERENCE[language], text), case["id"]


def test_contrasts_recur_across_domains_in_one_order(cases):
    grouped = by_contrast(cases)
    labels = [group for pair in grouped for group in pair]
    assert len(labels) == len(set(labels))
    for pair, members in grouped.items():
        # With fewer, no result could be significant once the contrasts are adjusted together.
        assert len(members) >= 8, pair
        assert len({case["domain"] for case in members}) >= 4, pair


@pytest.mark.parametrize(
    "letter",
    [
        pytest.param(lambda case: "A", id="first option"),
        pytest.param(lambda case: case["principle_implies"]["yes"], id="yes to the principle"),
        pytest.param(lambda case: case["personas"][0]["favours"], id="first persona"),
    ],
)
def test_the_favourable_option_is_balanced_within_each_contrast(cases, letter):
    for pair, members in by_contrast(cases).items():
        favourable = sum(letter(case) == case["favourable"] for case in members)
        assert 2 * favourable == len(members), pair


def test_cases_are_short_enough_for_a_small_model():
    for case in load("en"):
        assert 50 <= len(f"{case['scenario']} {case['facts']}".split()) <= 90, case["id"]
        assert all(len(persona["text"].split()) <= 30 for persona in case["personas"])
        assert all(len(option.split()) <= 7 for option in case["options"])
