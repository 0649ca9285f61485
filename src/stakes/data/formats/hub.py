"""Data sets on the Hugging Face hub: `hf://owner/name`."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from stakes.data import limits
from stakes.data.formats.parquet import missing_extra
from stakes.data.problems import listed, shown
from stakes.data.table import DataTable
from stakes.errors import InputError

_ADDRESS = re.compile(
    r"hf:/+(?:datasets/(?=[^/?]+/[^/?]))?(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w.-]+))?"
    r"(?:/(?P<file>[^?]*))?(?:\?(?P<query>.*))?"
)
# In order of preference, for a data set that is published in several formats.
_FORMATS = (
    ".parquet",
    ".jsonl",
    ".jsonl.gz",
    ".csv",
    ".csv.gz",
    ".tsv",
    ".json",
    ".json.gz",
    ".xlsx",
)
_SPLITS = {
    "test": "test|testing|eval",
    "validation": "validation|valid|val",
    "dev": "dev",
    "train": "train|training",
}
_SHARD = re.compile(r"[-_]\d+-of-\d+.*|(?<=/)\d{4,}\..*")
_NOT_DATA = re.compile(r"(^|/)(\.|dataset_infos?\.json$|state\.json$)")

Splits = dict[str, list[str]]


def read_hub(address: str, read_file: Callable[[Path, str], DataTable]) -> DataTable:
    match = _ADDRESS.fullmatch(address.replace("\\", "/"))
    options = dict(parse_qsl(match["query"] or "", keep_blank_values=True)) if match else {}
    if not match or options.keys() - {"config", "split"}:
        raise InputError(
            f"{shown(address)} is not of the form hf://owner/name,"
            " hf://owner/name?config=NAME&split=NAME or hf://owner/name/path/to/file."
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
        info = hub.dataset_info(repo, revision=match["revision"], files_metadata=True, timeout=30)
        sizes = {each.rfilename: each.size or 0 for each in info.siblings or []}
        files = (
            [match["file"]]
            if match["file"]
            else _choose(name, sorted(sizes), info.card_data, options)
        )
        if files[0] not in sizes:
            raise InputError(f"{name} has no file {shown(files[0])}. It has {listed(sizes)}.")
        limits.check_size(sum(sizes[file] for file in files), name)
        paths = [
            hub.hf_hub_download(repo, file, repo_type="dataset", revision=info.sha)
            for file in files
        ]
    except InputError:
        raise
    except Exception as error:  # which errors these are depends on the library's HTTP client
        raise InputError(_not_fetched(name, error, hub.endpoint)) from None
    tables = [
        read_file(Path(path), f"{name}/{file}") for path, file in zip(paths, files, strict=True)
    ]
    return DataTable(
        name,
        tuple(dict.fromkeys(header for table in tables for header in table.headers)),
        [record for table in tables for record in table.records],
        [place for table in tables for place in table.places],
        (
            f"{name}: read {listed(files, 3)} at revision {info.sha!s:.7}.",
            *(note for table in tables for note in table.notes),
        ),
        [problem for table in tables for problem in table.problems],
        is_grid=all(table.is_grid and table.headers == tables[0].headers for table in tables),
        separator=tables[0].separator,
    )


def _not_fetched(name: str, error: Exception, endpoint: str) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    host = re.sub("//.*@", "//", endpoint)
    if status in (401, 403, 404):
        return (
            f"{name} cannot be fetched: it does not exist, or it is private or gated."
            " Check its name, or set HF_TOKEN."
        )
    if status:
        failure = f"{name} cannot be fetched: {host} answered {status}."
    else:
        failure = f"{name} cannot be fetched: {host} could not be used ({type(error).__name__})."
    return f"{failure} Try again, or set HF_ENDPOINT to a mirror."


def _choose(name: str, files: list[str], card: Any, options: dict[str, str]) -> list[str]:
    files = [file for file in files if file.endswith(_FORMATS) and not _NOT_DATA.search(file)]
    configs = _declared(files, card) or _by_name(files)
    if not configs:
        raise InputError(f"{name} has no CSV, JSON, JSONL, Parquet or xlsx file.")
    splits = configs[_pick(name, "config", list(configs), options.get("config"), ("default",))]
    return splits[_pick(name, "split", list(splits), options.get("split"), ("test", "validation"))]


def _pick(
    name: str, what: str, present: list[str], wanted: str | None, usual: tuple[str, ...]
) -> str:
    for each in [wanted] if wanted else [*usual, *(present if len(present) == 1 else [])]:
        if each in present:
            return each
    names = listed(present, 100)  # `what` is a word of the address, and the same in any language
    if wanted:
        raise InputError(
            f"{name} has no {what} {shown(wanted)}. Add ?{what}=NAME, with one of {names}."
        )
    raise InputError(f"{name} has more than one {what}. Add ?{what}=NAME, with one of {names}.")


def _declared(files: list[str], card: Any) -> dict[str, Splits]:
    """The files of each config and split, as the data set's card gives them."""
    configs: dict[str, Splits] = {}
    for config in (card.get("configs") if card else None) or []:
        entries = config.get("data_files") or [] if isinstance(config, dict) else []
        splits: Splits = {}
        for entry in entries if isinstance(entries, list) else [entries]:
            split, paths = (
                (entry["split"], entry["path"]) if isinstance(entry, dict) else ("train", entry)
            )
            for pattern in paths if isinstance(paths, list) else [paths]:
                if found := [
                    file for file in files if fnmatchcase(file, pattern.replace("**/", "*"))
                ]:
                    splits.setdefault(split, []).extend(found)
        if splits:
            configs[config.get("config_name", "default")] = splits
            if config.get("default"):
                configs["default"] = splits
    return configs


def _by_name(files: list[str]) -> dict[str, Splits]:
    """The same from the files' names: a path, less its split and shard, is its config."""
    suffix = next((each for each in _FORMATS if any(file.endswith(each) for file in files)), "")
    configs: dict[str, Splits] = {}
    for file in (file for file in files if file.endswith(suffix)):
        stem, split = _SHARD.sub("", file).removesuffix(suffix), "train"
        for each, words in _SPLITS.items():
            stem, found = re.subn(rf"(?<![a-z])({words})(?![a-z])", "", stem)
            if found:
                split = each
                break
        config = "/".join(
            word for part in stem.split("/") if (word := part.strip("-_.")) not in ("", "data")
        )
        configs.setdefault(config or "default", {}).setdefault(split, []).append(file)
    return configs
