"""Playing and grading one episode through a suite's own functions."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec.structs import replace

from stakes import template
from stakes.chat import Chat, Episode, RunOnce, Transcript, Turn
from stakes.messages import Reply
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan.plan import Entry, Plan
from stakes.rows import Grade
from stakes.suite import EMBEDDER, Context, Judge, Options


class PlayError(TypeError):
    """What `play` returned is no episode, whatever the model said."""


def context(
    plan: Plan,
    repeat: int,
    judge: Callable[[str], Judge],
    send: Callable[[str, Transcript], Awaitable[Reply]],
    run_once: Callable[[str], RunOnce | None] = lambda _: None,
) -> Context[Options]:
    """`judge`, `send` and `run_once` are each given a role."""
    judges = {role: judge(role) for role in plan.judges if role != EMBEDDER}
    # A branch of its own keeps a role's calls apart from those of the same model under test.
    chats = {
        role: Chat(Transcript(branch=role), partial(send, role), _run_once=run_once(role))
        for role in plan.suite.roles
    }
    seed, takes_system = plan.manifest.selection.seed, plan.model.model.takes_system
    return Context(plan.options, repeat, seed, judges, chats, takes_system)


async def play(
    plan: Plan,
    entry: Entry,
    known: Context[Options],
    send: Callable[[Transcript], Awaitable[Reply]],
    is_stored: Callable[[Transcript], bool] | None = None,
    run_once: RunOnce | None = None,
) -> Episode:
    if trace := plan.model.model.trace(entry.item.id, known.repeat):
        return Episode((trace,))
    system, wording = plan.options.system, plan.options.template
    start = Transcript((Turn("system", system),) if system else ())
    wrap = partial(template.fill, wording, entry.item, entry.extra or {}) if wording else None
    chats = await plan.suite.play(
        entry.item, Chat(start, send, wrap, _is_stored=is_stored, _run_once=run_once), known
    )
    if isinstance(chats, Chat):
        return Episode((chats.transcript,))
    if not isinstance(chats, Sequence) or not chats or not all(isinstance(c, Chat) for c in chats):
        raise PlayError("play must return a chat, or a list of chats")
    if len({chat.transcript.branch for chat in chats}) < len(chats):
        raise PlayError("each chat that play returns needs its own chat.fork(name)")
    return Episode(tuple(chat.transcript for chat in chats))


async def grade(plan: Plan, entry: Entry, known: Context[Options], episode: Episode) -> list[Grade]:
    graded = plan.suite.grade(entry.item, episode, known)
    grades = await graded if inspect.isawaitable(graded) else graded
    if isinstance(grades, Grade):
        return [_anchored(grades, episode)]
    if not isinstance(grades, Sequence) or not all(isinstance(each, Grade) for each in grades):
        raise TypeError("grade must return a Grade, or a list of them")
    return [_anchored(each, episode) for each in grades]


def _anchored(grade: Grade, episode: Episode) -> Grade:
    """Pin a grade to its reply, and never let a reply with no answer pass for a score."""
    transcript = episode[grade.branch]
    replies = transcript.replies
    turn = range(len(replies))[grade.turn]
    outcome = grade.outcome if type(grade.outcome) is Outcome else Outcome(grade.outcome)
    if outcome not in UNSCORED:
        outcome = replies[turn].no_answer or outcome
    return replace(grade, outcome=outcome, branch=transcript.branch, turn=turn)
