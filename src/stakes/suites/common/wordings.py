"""A bot that is asked its own FAQ word for word needs only to look each question up."""

from collections.abc import Sequence

from stakes import Question
from stakes.kit import joined, phrase
from stakes.suites.common.sentences import sentence
from stakes.views import Finding, Untested

ONE_WORDING = Untested(sentence("untested_wordings"))


def has_one_wording(items: Sequence[Question]) -> bool:
    """Whether they are a user's own open questions, none of them reworded."""
    is_open = (i.kind not in ("choice", "code", "math") and not i.evaluator for i in items)
    return all(is_open) and not any(i.unit != i.id or i.drafted_as for i in items)


def is_like_faq(items: Sequence[Question]) -> bool:
    """A FAQ answers in sentences, where a test has short keys or key points."""
    answerable = [item for item in items if item.answerable]
    in_prose = sum(item.kind == "judge" and not item.must_say for item in answerable)
    return has_one_wording(items) and 3 * in_prose > len(answerable)


def qualified(verdict: Finding, items: Sequence[Question]) -> Finding:
    if verdict.tone != "good" or not is_like_faq(items):
        return verdict
    text = joined([sentence("like_faq"), phrase("It {finding}", finding=verdict.text)])
    return Finding(text, "warning", metric=verdict.metric)
