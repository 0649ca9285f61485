"""Downloads the files that a model needs, and no others, all from one commit."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import huggingface_hub
from huggingface_hub import errors

from stakes.errors import InputError, input_error
from stakes.models.local import checkpoint
from stakes.models.local.progress import ProgressStep, Report
from stakes.text import phrase


class Repository:
    """The newest commit of a model, copied file by file into `folder`."""

    def __init__(self, name: str, downloads: Path) -> None:
        self._name = name
        self._endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        self._host = urlsplit(self._endpoint).netloc.rpartition("@")[2] or "HF_ENDPOINT"
        with self._explained():
            self.revision = self._metadata(checkpoint.CONFIG, "main").commit_hash or ""
        if not re.fullmatch(r"[0-9a-f]{40}", self.revision):
            raise input_error(
                "{host} does not answer like a model hub: check HF_ENDPOINT.", host=self._host
            )
        self.folder = downloads / self.revision
        for partial in downloads.rglob("*.incomplete"):  # left by a process that was killed
            partial.unlink()

    def fetch(self, *files: str) -> None:
        """Download those of the files that the model has."""
        with self._explained():
            for file in files:
                if self._size(file) is not None:
                    self._download(file)

    def list_weights(self) -> dict[str, int]:
        """The size of each file of weights that is still to be downloaded."""
        with self._explained():
            sizes = {checkpoint.WEIGHTS: self._size(checkpoint.WEIGHTS)}
            if sizes[checkpoint.WEIGHTS] is None and self._size(checkpoint.INDEX) is not None:
                self._download(checkpoint.INDEX)
                shards = checkpoint.shard_names(self.folder, self._name)
                sizes = {shard: self._size(shard) for shard in shards}
        return {
            file: size
            for file, size in sizes.items()
            if size is not None and not (self.folder / file).is_file()
        }

    def fetch_weights(self, sizes: dict[str, int], report: Report) -> None:
        # Watching the disk works alike for each of the library's ways of downloading.
        total, before, finished = sum(sizes.values()), self._bytes_on_disk(), threading.Event()
        label = phrase("Downloading {name} ({size:,.0f} MB)", name=self._name, size=total / 1e6)

        def watch() -> None:
            while not finished.wait(0.2):
                with contextlib.suppress(OSError):  # a file was renamed while being counted
                    done = (self._bytes_on_disk() - before) / (total or 1)
                    report(ProgressStep(label, min(0.99, done)))

        report(ProgressStep(label, 0))
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            with self._explained():
                for file in sizes:
                    self._download(file)
        finally:
            finished.set()
            watcher.join()
        report(ProgressStep(label, 1))

    def _bytes_on_disk(self) -> int:
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())

    def _metadata(self, file: str, revision: str) -> huggingface_hub.HfFileMetadata:
        url = huggingface_hub.hf_hub_url(
            self._name, file, revision=revision, endpoint=self._endpoint
        )
        return huggingface_hub.get_hf_file_metadata(url, endpoint=self._endpoint)

    def _size(self, file: str) -> int | None:
        try:
            return self._metadata(file, self.revision).size or 0
        except errors.HfHubHTTPError as error:
            if error.response.status_code == 404:
                return None
            raise

    def _download(self, file: str) -> None:
        huggingface_hub.hf_hub_download(
            self._name, file, revision=self.revision, local_dir=self.folder, endpoint=self._endpoint
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # the library lets those of its HTTP clients through
            if isinstance(error, OSError) and error.errno and type(error).__module__ == "builtins":
                raise  # the disk's fault, not the hub's
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> InputError:
        name, host = self._name, self._host
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, errors.GatedRepoError):
            return input_error(
                "{name} is gated: accept its terms on {host} and set HF_TOKEN to your token.",
                name=name,
                host=host,
            )
        if isinstance(error, errors.RemoteEntryNotFoundError):
            return checkpoint.unsupported(phrase("{name} is not a transformers model", name=name))
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            return input_error(
                "{host} has no model {name} that you may read: check the name, set HF_TOKEN if it"
                " is private, or write local/./FOLDER for a folder.",
                host=host,
                name=name,
            )
        if isinstance(error, errors.OfflineModeIsEnabled):
            return input_error(
                "{name} is not downloaded yet: unset HF_HUB_OFFLINE for one run.", name=name
            )
        return input_error(
            "Could not download {name} from {host} ({cause}): check the network and run again, set"
            " HF_ENDPOINT to a mirror, or name a folder as local/./FOLDER.",
            name=name,
            host=host,
            cause=f"HTTP {status}" if status else type(error).__name__,
        )
