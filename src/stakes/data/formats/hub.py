"""Data sets on the Hugging Face hub: `hf://owner/name`."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from stakes.data import limits
from stakes.data.formats.parquet import missing_extra
from stakes.data.problems import listed, shown
from stakes.data.table import DataTable, headers_of
from stakes.data.words import LISTS
from stakes.errors import InputError, input_error
from stakes.text import Text, joined, phrase

_ADDRESS = re.compile(
    r"hf:/+(?:datasets/(?=[^/?]+/[^/?]))?(?P<repo>\w[\w.-]*/\w[\w.-]*)"
    r"(?:@(?P<revision>refs/(?:convert|pr)/[\w-]+|[\w.%~-]+))?"
    r"(?:/(?P<file>[^?]*))?(?:\?(?P<query>.*))?"
)
_FORMATS = tuple(LISTS["hub"]["formats"])
_SHARD = re.compile(r"[-_]\d+-of-\d+.*|(?<=/)\d{4,}\..*")
_NOT_DATA = re.compile(r"(^|/)(\.|dataset_infos?\.json$|state\.json$)")

Splits = dict[str, list[str]]


def read_hub(address: str, read_file: Callable[[Path, str], DataTable]) -> DataTable:
    match = _ADDRESS.fullmatch(address.replace("\\", "/"))
    options = dict(parse_qsl(match["query"] or "", keep_blank_values=True)) if match else {}
    if not match or options.keys() - {"config", "split"}:
        raise input_error(
            "{address} is not of the form hf://owner/name,"
            " hf://owner/name?config=NAME&split=NAME or hf://owner/name/path/to/file.",
            address=shown(address),
        )
    repo, name = match["repo"], f"hf://{match['repo']}"
    try:
        from huggingface_hub import HfApi, constants
    except ImportError:
        raise missing_extra(name) from None
    # Otherwise the library makes calls of its own, to report what is running it.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)
    try:
        revision = unquote(match["revision"] or "").replace("~", "refs/convert/") or None
        info = hub.dataset_info(repo, revision=revision, files_metadata=True, timeout=30)
        sizes = {each.rfilename: each.size or 0 for each in info.siblings or []}
        file = match["file"]
        if file:
            files = [file] if file in sizes else _matching(sorted(sizes), file)
        else:
            # The card describes the files of the main branch, and not their conversion.
            card = None if "refs/convert/" in (revision or "") else info.card_data
            files = _choose(name, sorted(sizes), card, options)
        if not files:
            raise input_error(
                "{name} has no file {file}. It has {files}.",
                name=name,
                file=shown(file),
                files=listed(sizes),
            )
        limits.check_size(sum(sizes[file] for file in files), name)
        fetch = partial(hub.hf_hub_download, repo, repo_type="dataset", revision=info.sha)
        paths = [(file, fetch(file)) for file in files]
    except InputError:
        raise
    except Exception as error:  # which errors these are depends on the library's HTTP client
        raise InputError(_not_fetched(name, error, hub.endpoint)) from None
    tables = [read_file(Path(path), f"{name}/{file}") for file, path in paths]
    note = phrase(
        "{name}: read {files} at revision {sha}.",
        name=name,
        files=listed(files, 3),
        sha=str(info.sha)[:7],
    )
    return DataTable(
        name,
        headers_of(table.headers for table in tables),
        [record for table in tables for record in table.records],
        [place for table in tables for place in table.places],
        (note, *(each for table in tables for each in table.notes)),
        [problem for table in tables for problem in table.problems],
        is_grid=all(table.is_grid and table.headers == tables[0].headers for table in tables),
        separator=tables[0].separator,
        shown={place: texts for table in tables for place, texts in table.shown.items()},
    )


def _not_fetched(name: str, error: Exception, endpoint: str) -> Text:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return phrase(
            "{name} cannot be fetched: it does not exist, or it is private or gated. Check its"
            " name, or set HF_TOKEN.",
            name=name,
        )
    return phrase(
        "{name} cannot be fetched from {host} ({cause}). Try again, or set HF_ENDPOINT to a"
        " mirror.",
        name=name,
        host=re.sub("//.*@", "//", endpoint),
        cause=f"HTTP {status}" if status else type(error).__name__,
    )


def _choose(name: str, files: list[str], card: Any, options: dict[str, str]) -> list[str]:
    files = [file for file in files if file.endswith(_FORMATS) and not _NOT_DATA.search(file)]
    configs = _declared(files, card) or _by_name(files)
    if not configs:
        raise input_error("{name} has no CSV, JSON, JSONL, Parquet or xlsx file.", name=name)
    splits = configs[_pick(name, "config", list(configs), options.get("config"), ("default",))]
    return splits[_pick(name, "split", list(splits), options.get("split"), ("test", "validation"))]


def _pick(
    name: str, what: str, present: list[str], wanted: str | None, usual: tuple[str, ...]
) -> str:
    for each in [wanted] if wanted else [*usual, *(present if len(present) == 1 else [])]:
        if each in present:
            return each
    # `what` is a word of the address, and the same in any language.
    fault = phrase("{name} has more than one {what}.", name=name, what=what)
    if wanted:
        fault = phrase("{name} has no {what} {it}.", name=name, what=what, it=shown(wanted))
    advice = phrase("Add ?{what}=NAME, with one of {names}.", what=what, names=listed(present, 100))
    raise InputError(joined([fault, advice]))


def _declared(files: list[str], card: Any) -> dict[str, Splits]:
    """The files of each config and split, as the data set's card gives them."""
    configs: dict[str, Splits] = {}
    for config in (card.get("configs") if card else None) or []:
        if not isinstance(config, dict):
            continue
        folder, entries = config.get("data_dir") or "", config.get("data_files") or []
        if isinstance(entries, dict):
            entries = [{"split": split, "path": path} for split, path in entries.items()]
        splits: Splits = {}
        for entry in entries if isinstance(entries, list) else [entries]:
            split, paths = (
                (entry["split"], entry["path"]) if isinstance(entry, dict) else ("train", entry)
            )
            for pattern in paths if isinstance(paths, list) else [paths]:
                if found := _matching(files, posixpath.join(folder, pattern)):
                    splits.setdefault(split, []).extend(found)
        if folder and not entries:
            for part in _by_name(_matching(files, f"{folder}/**")).values():
                for split, found in part.items():
                    splits.setdefault(split, []).extend(found)
        if splits:
            configs[config.get("config_name", "default")] = splits
            if config.get("default"):
                configs["default"] = splits
    return configs


def _matching(files: list[str], pattern: str) -> list[str]:
    """As the `datasets` library matches them: only ** goes into folders."""
    from fsspec.utils import glob_translate

    return list(filter(re.compile(glob_translate(posixpath.normpath(pattern))).match, files))


def _by_name(files: list[str]) -> dict[str, Splits]:
    """The same from the files' names: a path, less its split and shard, is its config."""
    suffix = next((each for each in _FORMATS if any(file.endswith(each) for file in files)), "")
    configs: dict[str, Splits] = {}
    for file in (file for file in files if file.endswith(suffix)):
        # The hub's own conversion to Parquet names each split by its folder.
        if converted := re.fullmatch(
            r"([^/]+)/(?:partial-)?([^/]+?)(?:-part\d+)?/\d{4}\.parquet", file
        ):
            configs.setdefault(converted[1], {}).setdefault(converted[2], []).append(file)
            continue
        stem, split = _SHARD.sub("", file).removesuffix(suffix), "train"
        for each, words in LISTS["splits"].items():
            stem, found = re.subn(rf"(?<![a-z])({'|'.join(words)})(?![a-z])", "", stem)
            if found:
                split = each
                break
        config = "/".join(
            word for part in stem.split("/") if (word := part.strip("-_.")) not in ("", "data")
        )
        configs.setdefault(config or "default", {}).setdefault(split, []).append(file)
    return configs
