"""Resolving issues in a repository, after SWE-bench (Jimenez et al., arXiv 2310.06770)."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from stakes import Chat, Context, Episode, Grade, InputError, Outcome, Source, Suite, UngradedError
from stakes.kit import Text, abstains, input_error, phrase, sandbox
from stakes.suites.repo import clones, patches, prompt, reports, trials
from stakes.suites.repo.measures import GLOSSARY, measure, views
from stakes.suites.repo.tasks import RepoOptions, RepoTask, pack


def load(options: RepoOptions, seed: int, source: Source) -> list[RepoTask]:
    report = options.run_report
    if not source.data:
        if report:
            raise input_error(
                "run_report needs the tasks that it reports on: name them with --data."
            )
        return pack(options.language)
    tasks = source.read(source.data, RepoTask)
    if report and reports.lists(report).keys().isdisjoint(task.id for task in tasks):
        raise input_error(
            "{report} reports on none of the tasks in {file}.", report=report, file=source.data
        )
    return [_pinned(task, options, Path(source.data).parent) for task in tasks]


def _pinned(task: RepoTask, options: RepoOptions, beside: Path) -> RepoTask:
    """With a path that is relative to the data file made whole, and a branch made a commit."""
    if task.files:
        return task
    if not clones.find(task.repo, options.repos) and (beside / task.repo / ".git").exists():
        task = replace(task, repo=str((beside / task.repo).resolve()))
    if len(task.base_commit) < 40:
        with suppress(UngradedError):  # `check` tells of it, unless the task is left out
            return replace(task, base_commit=clones.base_of(task, options)[1])
    return task


def check(task: RepoTask, options: RepoOptions) -> Text | None:
    if options.run_report:
        return None
    if not task.question:
        return phrase("{field} is blank", field="problem_statement")
    sandbox.check(options)
    if not shutil.which("git"):
        raise InputError(clones.NO_GIT)
    try:
        base = None if task.files else clones.base_of(task, options)
        known = clones.paths(*base) if base and task.show else task.files
    except UngradedError as error:
        return error.wording
    for path in task.show:
        if path not in known:
            return phrase("show: there is no file {path!r}", path=path)
    return None


async def play(task: RepoTask, chat: Chat, context: Context[RepoOptions]) -> Chat:
    options = context.options
    if options.run_report:
        listed_in = reports.lists(options.run_report).get(task.id, "incomplete_ids")
        text = "" if listed_in == "empty_patch_ids" else listed_in
        return chat.add("user", task.question or task.id).add("assistant", text)
    return await chat.ask(await asyncio.to_thread(prompt.wording, task, options))


async def grade(task: RepoTask, episode: Episode, context: Context[RepoOptions]) -> Grade:
    reply = episode.reply
    if reply.no_answer:
        return Grade(reply.no_answer)
    if context.options.run_report:
        return reports.grade_of(reply.text)
    if patch := patches.patch_in(reply.text):
        return await trials.grade_patch(task, patch, context.options)
    declines = "```" not in reply.text and abstains(reply.text)
    return Grade(Outcome.ABSTAINED if declines else Outcome.UNREADABLE, rule="no_patch")


suite: Suite[RepoTask, RepoOptions] = Suite(
    **GLOSSARY.introduction(),
    judges=(),
    item=RepoTask,
    options=RepoOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    stand_in=lambda options: options.run_report and reports.name_of(options.run_report),
    check=check,
)
