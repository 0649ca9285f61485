"""People's answers outlast a crash, and a later answer replaces an earlier one."""

import msgspec
import pytest

from stakes.data.journal import Journal
from stakes.errors import InputError


class Answer(msgspec.Struct):
    person: str
    pick: int


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "answers.jsonl", Answer, lambda answer: answer.person)


def test_a_later_answer_replaces_an_earlier_one(journal):
    for answer in (Answer("ann", 1), Answer("bo", 2), Answer("ann", 3)):
        journal.save(answer)
    assert journal.read() == [Answer("ann", 3), Answer("bo", 2)]


def test_a_line_that_is_cut_anywhere_spoils_no_other(journal):
    line = msgspec.json.encode(Answer('李 "雷"\x01', 12))
    for length in range(len(line)):
        journal.path.write_bytes(b"\n" + line[:length] + b'\n{"person":"bo","pick":2}')
        assert journal.read() == [Answer("bo", 2)]


def test_a_file_of_something_else_is_not_overwritten(journal):
    journal.path.write_text('{"question": "Who?"}\n')
    with pytest.raises(InputError, match="line 1 is damaged"):
        journal.save(Answer("ann", 1))
    assert "Who?" in journal.path.read_text()
