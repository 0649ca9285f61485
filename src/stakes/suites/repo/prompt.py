"""What the model is asked: the issue, and the files that it may need."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from stakes.kit import is_chinese
from stakes.suites.common.files import prompts
from stakes.suites.repo import clones, patches
from stakes.suites.repo.tasks import RepoOptions, RepoTask

# Where nothing says which files matter, Python files are shown up to so many characters.
GUESSED_CONTEXT = 60_000


def wording(task: RepoTask, options: RepoOptions) -> str:
    parts = [task.question.strip()]
    for path, content in _shown(task, options):
        fence = "````" if "```" in content else "```"
        lines = content.removesuffix("\n")
        parts.append(f"{path}\n{fence}\n{lines}\n{fence}")
    if options.template is None:
        language = "zh" if is_chinese(task.question) else options.language
        parts.append(prompts(__file__, language)["resolve"])
    return "\n\n".join(filter(None, parts))


def _shown(task: RepoTask, options: RepoOptions) -> Iterator[tuple[str, str]]:
    if task.files:
        yield from ((path, task.files[path]) for path in task.show or task.files)
        return
    base = clones.base_of(task, options)
    known = clones.paths(*base)
    if named := task.show or [path for path in patches.changed(task.patch) if path in known]:
        yield from ((path, clones.text(*base, path)) for path in named)
        return
    sources = [path for path in known if path.endswith(".py") and not _is_test(path)]
    sources.sort(key=lambda path: PurePosixPath(path).stem not in task.question)
    room = GUESSED_CONTEXT
    for path in sources:
        content = clones.text(*base, path)
        room -= len(path) + len(content)
        if room < 0:
            return
        yield path, content


def _is_test(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return any(part.startswith(("test_", "tests")) or part == "test" for part in parts)
