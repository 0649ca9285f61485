"""Interface text: the catalogues, and the choice of language."""

import pickle
import re

import pytest
import update_messages as messages
from support import child_cli, cli

import stakes
from stakes import InputError, UngradedError
from stakes.catalogues import FOLDER, LANGUAGES, translations, user_language
from stakes.text import joined, listed, phrase, plural, shown


@pytest.fixture(scope="module")
def found():
    return [*messages.uses(), *messages.help_texts()]


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_message_is_translated_and_read_as_babel_reads_it(found, language):
    translated = list(messages.entries(language))
    assert list(messages.faults(found, translated)) == []
    assert translations(language) == dict(translated)
    written = {path.name: path.read_text("utf-8") for path in (FOLDER / language).glob("*.po")}
    assert written == messages.catalogues(found, language, dict(translated)), "Run make messages."


@pytest.mark.parametrize(
    ("name", "code", "fault"),
    [
        ("a.py", 'phrase("New.")', "is not translated"),
        ("a.html", '{{ plural("One.", "{n} more.", 2) }}', "is not translated"),
        ("glossary.toml", 'title = "New"', "is not translated"),
        ("a.py", 'phrase("{share:.0%} won.", share=1)', "other placeholders"),
        ("a.py", 'phrase("{share:.0%} won.", part=1)', "not the placeholders"),
        ("a.py", 'phrase(f"{share} won.")', "written out"),
    ],
)
def test_a_faulty_message_is_found(tmp_path, name, code, fault):
    (tmp_path / name).write_text(code)
    known = [(("", "{share:.0%} won."), ["{share} 获胜。"])]
    (told,) = messages.faults(list(messages.uses(tmp_path)), known)
    assert fault in told


@pytest.mark.parametrize(
    ("call", "fault"),
    [('sentence("won", part=1)', "not the placeholders"), ('sentence("lost")', "glossary.toml")],
)
def test_a_faulty_use_of_a_suites_sentence_is_found(tmp_path, call, fault):
    (tmp_path / "glossary.toml").write_text('sentences.won = "{share:.0%} won."')
    (tmp_path / "a.py").write_text(call)
    known = [(("", "{share:.0%} won."), ["{share:.0%} 获胜。"])]
    (told,) = messages.faults(list(messages.uses(tmp_path)), known)
    assert fault in told


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"STAKES_LANGUAGE": "zh", "LC_ALL": "en_US.UTF-8"}, "zh"),
        ({"STAKES_LANGUAGE": "en", "LANG": "zh_CN.UTF-8"}, "en"),
        ({"STAKES_LANGUAGE": "", "LANG": "zh_TW.UTF-8"}, "zh"),
        ({"LC_ALL": "C", "LANG": "zh_CN.UTF-8"}, "en"),
        ({"LANG": "xx_XX.UTF-8"}, "en"),
    ],
)
def test_the_variable_or_else_the_locale_chooses(monkeypatch, variables, language):
    for name in ("STAKES_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert user_language() == language


def test_the_language_is_chosen_when_the_text_is_shown(monkeypatch):
    wording = phrase("Error: {error}", error=InputError(listed(["{a}", "b"])))
    error = pickle.loads(pickle.dumps(InputError(wording)))
    assert str(error) == shown(wording) == "Error: {a}, b"
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    assert str(error) == shown(wording) == "错误：{a}、b"
    assert str(UngradedError(wording)) == "Error: {a}, b"
    assert shown(joined([{"en": "A.", "zh": "甲。"}, "", "B."])) == "甲。B."


def test_a_message_with_no_translation_stays_english():
    forms = [plural("A yak.", "{n:,} yaks.", n)["zh"] for n in (0, 1, 2000)]
    assert forms == ["0 yaks.", "A yak.", "2,000 yaks."]


def test_no_translation_stands_in_the_source():
    pair = re.compile(r"(?<!def )\bboth\(")
    files = messages.SOURCE.rglob("*.py")
    assert [path.name for path in files if pair.search(path.read_text("utf-8"))] == []


def test_json_is_the_same_in_every_language(monkeypatch):
    def measured(language):
        monkeypatch.setenv("STAKES_LANGUAGE", language)
        results = stakes.run("refusal", lambda messages: "Sure.", limit=6, out=language)
        (run,) = results.to_json()["runs"]
        return [(each["id"], each.get("caveat", "")) for each in run["metrics"]]

    english = measured("en")
    assert english[0][1].startswith("Approximate")
    assert measured("zh") == english


def test_help_speaks_chinese():
    top, run = (
        child_cli(*words, "--help", env={"STAKES_LANGUAGE": "zh"}) for words in ([], ["run"])
    )
    assert "从这里开始" in top.stdout
    assert "评测模型。\n" in top.stdout
    assert "每道题的采样次数。" in run.stdout


def test_an_unknown_language_is_refused():
    done = cli("suites", env={"STAKES_LANGUAGE": "xx"})
    assert done.returncode == 2
    assert done.stderr == "Error: STAKES_LANGUAGE is one of en, zh, not 'xx'.\n"
