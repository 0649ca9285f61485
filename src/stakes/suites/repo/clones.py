"""Reading the user's git repositories. Only git's objects are read, and nothing is written."""

import os
import subprocess
from functools import lru_cache
from pathlib import Path

from stakes import InputError, UngradedError
from stakes.kit import phrase
from stakes.suites.repo.tasks import RepoOptions, RepoTask

NO_GIT = phrase("The repo suite needs git, which is not installed.")


def find(repo: str, folder: str | Path | None) -> Path | None:
    """The clone that a task's `repo` names: a path, or `owner/name` within the folder."""
    base = Path(folder or "").expanduser()
    names = os.path.expanduser(repo), repo.replace("/", "__"), repo.rpartition("/")[2]  # noqa: PTH111
    places = [*(base / name for name in names), *([base] if folder else [])]
    return next((place.absolute() for place in places if _is_repository(place)), None)


def base_of(task: RepoTask, options: RepoOptions) -> tuple[Path, str]:
    """The task's clone and the full id of its commit. Raises UngradedError."""
    clone = find(task.repo, options.repos)
    if clone is None:
        raise UngradedError(
            phrase(
                "No git repository {repo!r} is in {folder}. Clone it, and say where with --set"
                " repos=FOLDER",
                repo=task.repo,
                folder=options.repos or Path.cwd(),
            )
        )
    name = task.base_commit
    try:
        found = _git(clone, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except UngradedError as error:
        lost = phrase("base_commit {name!r} cannot be found. {error}", name=name, error=error)
        raise UngradedError(lost) from None
    return clone, found.decode().strip()


@lru_cache(maxsize=4)
def snapshot(clone: Path, commit_id: str) -> bytes:
    """A pack of that one commit. Unlike an archive, it leaves nothing out for `export-ignore`."""
    objects = _git(clone, "rev-list", "--objects", "--no-walk", commit_id, "--")
    return _git(clone, "pack-objects", "--stdout", "--quiet", "--window=0", given=objects)


@lru_cache(maxsize=4)
def paths(clone: Path, commit_id: str) -> list[str]:
    listed = _git(clone, "ls-tree", "-r", "-z", "--name-only", commit_id)
    return listed.decode(errors="replace").split("\0")[:-1]


def text(clone: Path, commit_id: str, path: str) -> str:
    return _git(clone, "cat-file", "blob", f"{commit_id}:{path}").decode(errors="replace")


def _is_repository(folder: Path) -> bool:
    try:
        is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        return is_bare or (folder / ".git").exists()
    except OSError:
        return False


def _git(clone: Path, *arguments: str, given: bytes = b"") -> bytes:
    # Inside a git hook, GIT_DIR would name another repository. A partial clone must not fetch.
    own = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or "_CONFIG" in k}
    try:
        done = subprocess.run(
            ["git", "-C", clone, *arguments],
            input=given,
            capture_output=True,
            env=own | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
        )
    except FileNotFoundError:
        raise InputError(NO_GIT) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UngradedError(phrase("In {clone}, git says: {said}", clone=clone, said=said))
    return done.stdout
