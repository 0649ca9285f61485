"""The few real mistakes that a verdict quotes."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from stakes.comparison.breaks import NamedItem
from stakes.comparison.changed import question_of
from stakes.outcomes import Outcome
from stakes.report.verdict.parts import Mistake, sentence
from stakes.report.vocabulary import clauses
from stakes.results.recorded import Recorded
from stakes.rows import Grade
from stakes.store.records import Store
from stakes.text import Text, is_chinese, one_line
from stakes.views import Excerpt, Transcripts

QUOTED = 3
_LONGEST = 120  # characters
_CUT_WORDS = re.compile(r" ?[A-Za-z]{0,15}\n[A-Za-z]{0,15} ?")


def worst(runs: Sequence[Recorded], named: Mapping[int, Sequence[NamedItem]]) -> list[Mistake]:
    """Those that a gate names, by the run's id, and then each suite's own worst in turn."""
    ranked = [
        (rank, turn, run, excerpt, why)
        for run in runs
        for turn, (rank, excerpt, why) in enumerate(_ranked(run, named.get(run.id, ())))
    ]
    ranked.sort(key=lambda each: each[:2])
    return [_quote(*each[2:]) for each in ranked[:QUOTED]]


def _ranked(run: Recorded, named: Sequence[NamedItem]) -> list[tuple[int, Excerpt, Text]]:
    grades = {(item, repeat): some for _, item, repeat, some in run.grades()}
    views = [v.exhibits for v in run.summary.views if isinstance(v, Transcripts) and v.mistakes]
    shown = [each for turn in itertools.zip_longest(*views) for each in turn if each]
    shown = [
        e for e in shown if e.excerpts and (e.excerpts[0].item, e.excerpts[0].repeat) in grades
    ]
    wrong = {
        item: Excerpt(item, repeat, grade.branch)
        for (item, repeat), some in grades.items()
        for grade in some[-1:]
        if grade.outcome is Outcome.WRONG
    }
    found: dict[str, tuple[int, Excerpt, Text]] = {}
    for exhibit in shown:
        found.setdefault(exhibit.excerpts[0].item, (2, exhibit.excerpts[0], exhibit.caption))
    if not views and run.manifest.suite.ranked and not run.errs_by_luck:
        found = {item: (2, excerpt, "") for item, excerpt in wrong.items()}
    for each in named:
        if each.change != "mended":
            rank, excerpt, why = found.get(each.id, (2, wrong.get(each.id, Excerpt(each.id)), ""))
            if each.before and rank == 2:
                before = "" if why else sentence("said_before", reply=_gist(each.before.reply))
                found[each.id] = 1, excerpt, clauses([why, sentence("broke"), before])
            elif not each.before:
                found[each.id] = 0, excerpt, clauses([why, sentence("had_to_pass")])

    def checked() -> Iterator[tuple[int, Excerpt, Text]]:
        for rank, excerpt, why in found.values():
            if all(grade.settled for grade in grades.get((excerpt.item, excerpt.repeat), ())):
                yield rank, excerpt, why
            else:  # it may be no mistake, so it is quoted only for want of others
                yield rank + 3, excerpt, clauses([why, sentence("guessed")])

    with Store.read(run.folder) as store:
        units = {item.id: item.unit for item in store.items(run.id)}
    # Two wordings of one question show one mistake.
    first: dict[object, tuple[int, Excerpt, Text]] = {}
    for mistake in sorted(checked(), key=lambda each: each[0]):
        first.setdefault(units.get(mistake[1].item), mistake)
    return list(first.values())[:QUOTED]


def _quote(run: Recorded, excerpt: Excerpt, why: Text) -> Mistake:
    grades = [
        g for _, *at, some in run.grades() if at == [excerpt.item, excerpt.repeat] for g in some
    ]
    with Store.read(run.folder) as store:
        episode = store.episode(run.trial, excerpt.item, excerpt.repeat)
        item = next(each for each in store.items(run.id) if each.id == excerpt.item)
    turns = episode[excerpt.branch].turns if episode else ()
    asked = question_of(item) or next((t.content for t in turns if t.role == "user"), item.id)
    said = next((turn for turn in reversed(turns) if turn.role == "assistant"), None)
    calls = (f"{call.name}(…)" for call in said.reply.tool_calls) if said and said.reply else ()
    reply = " ".join([said.content, *calls]) if said else ""
    quote = sentence("said", reply=_gist(reply))
    if len(grades) == 1 and _is_plainly_wrong(grades[0]):
        quote = sentence("answered", answer=_as_written(str(grades[0].answer), reply))
    return Mistake(run, item.id, excerpt.repeat, _gist(asked), quote, why)


def _is_plainly_wrong(grade: Grade) -> bool:
    """Then its answer says more than the words around it. A bare letter says nothing."""
    answer = str(grade.answer or "")
    is_telling = 0 < len(answer) <= _LONGEST // 3 and not (len(answer) == 1 and answer.isupper())
    return grade.outcome is Outcome.WRONG and grade.settled and is_telling


def _as_written(answer: str, reply: str) -> str:
    """A Chinese answer is stored without its punctuation, and is hard to read so."""
    spelt = r"\W{0,3}".join(map(re.escape, re.findall(r"[\d.]+|\S", answer)))
    found = is_chinese(answer) and re.search(spelt, one_line(reply), re.IGNORECASE)
    return found[0] if found else " ".join(answer.split())


def _gist(text: str) -> str:
    """Mostly its end: a question may follow a long preamble, and an answer its working."""
    line = one_line(text)
    most = _LONGEST // 2 if is_chinese(line) else _LONGEST
    if len(line) <= most:
        return line
    return _CUT_WORDS.sub(" … ", f"{line[: most // 3]}\n{line[-2 * most // 3 :]}")
