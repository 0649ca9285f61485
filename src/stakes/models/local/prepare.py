"""Brings a model into the cache. It appears there whole, by a rename, or not at all."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import msgspec

from stakes.errors import InputError, input_error
from stakes.models.local import cache, checkpoint
from stakes.models.local.cache import CARD, ModelCard, ModelSource, read_card
from stakes.models.local.progress import ProgressStep, Report
from stakes.models.local.prompts import Prompter
from stakes.text import Text, phrase


def prepare(source: ModelSource, report: Report) -> ModelCard:
    with _alone(source, report):
        return read_card(source.converted) or _build(source, report)


def prepare_encoder(source: ModelSource, report: Report) -> None:
    from stakes.models.local.hub import Repository
    from stakes.models.local.weights import convert_encoder

    with _alone(source, report):
        if cache.has_encoder():  # another process was quicker
            return
        repository = Repository(source.name, source.home / "downloads")
        repository.fetch(checkpoint.CONFIG, checkpoint.TOKENIZER)
        repository.fetch_weights(repository.list_weights(), report)
        folder, draft = repository.folder, repository.folder / "draft"
        try:
            draft.mkdir(exist_ok=True)
            convert_encoder(folder, draft, source.name)
            shutil.copy(folder / checkpoint.TOKENIZER, draft)
            shutil.rmtree(cache.encoder_folder(), ignore_errors=True)
            draft.rename(cache.encoder_folder())
        finally:
            shutil.rmtree(folder.parent, ignore_errors=True)


@contextmanager
def _alone(source: ModelSource, report: Report) -> Iterator[None]:
    """Holds the model's lock, and explains a lack of room."""
    try:
        source.home.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(source.home / "lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            label = phrase("Waiting for another process that is preparing {name}", name=source.name)
            report(ProgressStep(label))
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise _no_room(source, str(error)) from None
        raise _no_room(source, phrase("the disk of {folder} is full", folder=source.home)) from None
    except MemoryError:
        raise input_error(
            "{name} does not fit in memory: use a smaller model.", name=source.name
        ) from None


def _no_room(source: ModelSource, cause: Text) -> InputError:
    return input_error(
        "Could not prepare {name} ({cause}): mend that, or set STAKES_CACHE to another folder.",
        name=source.name,
        cause=cause,
    )


def _build(source: ModelSource, report: Report) -> ModelCard:
    name, downloads, draft = source.name, source.home / "downloads", source.home / "draft"
    for outdated in (draft, *source.home.glob("converted*")):
        shutil.rmtree(outdated, ignore_errors=True)
    if source.folder is None:
        folder, revision = _download(source, downloads, report)
    else:
        folder, revision = source.folder, checkpoint.fingerprint(source.folder, name)
        _check_chat(folder, name)
    shape = checkpoint.read_shape(folder, name)
    _check_space(source, shape.weight_bytes)

    from stakes.models.local.weights import convert

    label = phrase("Converting {name}", name=name)
    report(ProgressStep(label, 0))
    draft.mkdir()
    try:
        files = checkpoint.weight_files(folder, name)
        convert(files, shape, draft, name, lambda done: report(ProgressStep(label, done)))
        shutil.copyfile(folder / checkpoint.TOKENIZER, draft / checkpoint.TOKENIZER)
        sizes = {path.name: path.stat().st_size for path in draft.iterdir()}
        card = ModelCard(revision, shape, checkpoint.read_chat(folder, name), sizes)
        (draft / CARD).write_bytes(msgspec.json.encode(card))
        draft.rename(source.converted)
    except InputError:
        shutil.rmtree(downloads, ignore_errors=True)  # a damaged file must be fetched again
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(downloads, ignore_errors=True)
    report(ProgressStep(label, 1))
    return card


def _download(source: ModelSource, downloads: Path, report: Report) -> tuple[Path, str]:
    """Fetch the small files first: they can show that the weights would be of no use."""
    from stakes.models.local.hub import Repository

    repository = Repository(source.name, downloads)
    repository.fetch(checkpoint.CONFIG)
    shape = checkpoint.read_shape(repository.folder, source.name)
    repository.fetch(*(file for file in checkpoint.SMALL_FILES if file != checkpoint.CONFIG))
    _check_chat(repository.folder, source.name)
    if sizes := repository.list_weights():
        _check_space(source, sum(sizes.values()) + shape.weight_bytes)
        repository.fetch_weights(sizes, report)
    return repository.folder, repository.revision


def _check_chat(folder: Path, name: str) -> None:
    Prompter(folder, checkpoint.read_chat(folder, name), name)


def _check_space(source: ModelSource, needed: int) -> None:
    free = shutil.disk_usage(source.home).free
    if free < needed:
        cause = phrase(
            "it needs {needed:,.1f} GB of disk, and {folder} has {free:,.1f} GB",
            needed=needed / 1e9,
            folder=source.home,
            free=free / 1e9,
        )
        raise _no_room(source, cause)
