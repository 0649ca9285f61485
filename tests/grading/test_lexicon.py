"""A further language's phrases are a file beside the others."""

import pytest

from stakes.grading.lexicon import Lexicon


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("No idea.", True),
        ("Je ne sais pas.", True),
        ("À vrai dire, non.", True),
        ("Déjà vrai dire", False),
        ("我不曉得", True),
        ("Piano ideas", False),
    ],
)
def test_every_language_is_searched_by_whole_words(tmp_path, text, found):
    files = {
        "en": "whole_words = true\nunknown = 'no idea'",
        "fr": "whole_words = true\nunknown = 'je ne sais pas|à vrai dire'",
        "zh": "own_script = true\nunknown = '不晓得'",
    }
    for language, entries in files.items():
        (tmp_path / f"{language}.toml").write_text(entries, encoding="utf-8")
    assert bool(Lexicon(tmp_path).cue("<unknown>").search(text)) is found
