"""Where a model comes from, and where its converted files are kept."""

import hashlib
import importlib.util
import os
import re
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from stakes.errors import input_error
from stakes.models.local import checkpoint
from stakes.models.local.checkpoint import ChatFormat, Shape

CARD = "stakes.json"
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FORMAT = "models-1"  # changes whenever the converted files do
_EXTRA = ("ctranslate2", "huggingface_hub", "tokenizers")
_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


class ModelCard(Struct, frozen=True):
    """What is known of a converted model."""

    revision: str
    shape: Shape
    chat: ChatFormat
    sizes: dict[str, int]  # of the files beside the card, to notice one that is lost or cut short


class ModelSource(Struct, frozen=True):
    name: str
    folder: Path | None  # None for a model on the hub
    home: Path  # all that the cache holds of this model
    converted: Path


def has_extra() -> bool:
    return all(map(importlib.util.find_spec, _EXTRA))


def require_extra() -> None:
    if not has_extra():
        raise input_error(
            'The embedded model needs the extra "local". Name another model with -m, or add its'
            " packages where Stakes is installed: pip install {packages}",
            packages='"ctranslate2>=4.9.1" "huggingface-hub>=1.0" "tokenizers>=0.23.1"',
        )


def locate(name: str) -> ModelSource:
    """Check all that can be checked of the model without the network."""
    root = _cache_folder() / _FORMAT
    if name.startswith((".", "~", "/")) or Path(name).is_absolute():
        try:
            return _locate_folder(name, root)
        except OSError as error:
            raise checkpoint.unreadable(name, error) from None
    if not _HUB_ID.fullmatch(name) or "--" in name or ".." in name or len(name) > 200:
        raise input_error(
            "{name!r} is not a model's name: write local/OWNER/NAME for a model on the hub, or"
            " local/./FOLDER for one on this machine.",
            name=name,
        )
    home = root / name.replace("/", "--")
    return ModelSource(name, None, home, home / "converted")


def _locate_folder(name: str, root: Path) -> ModelSource:
    folder = Path(os.path.expanduser(name)).resolve()  # noqa: PTH111 - Path's raises on ~nobody
    if not folder.is_dir():
        raise input_error(
            "{path} is not a folder: name the one that holds config.json.", path=folder
        )
    checkpoint.read_shape(folder, name)
    checkpoint.read_chat(folder, name)
    files = [(path.name, path.stat()) for path in checkpoint.used_files(folder, name)]
    state = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in files]
    home = root / f"folder-{_digest(str(folder))}"
    return ModelSource(name, folder, home, home / f"converted-{_digest(state)}")


def encoder_folder() -> Path:
    return locate(ENCODER).home / "encoder"


def has_encoder() -> bool:
    return has_extra() and (encoder_folder() / "model.bin").is_file()


def read_card(converted: Path) -> ModelCard | None:
    """The card of a conversion that is there and whole."""
    try:
        card = msgspec.json.decode((converted / CARD).read_bytes(), type=ModelCard)
        whole = all((converted / file).stat().st_size == size for file, size in card.sizes.items())
    except (OSError, msgspec.DecodeError):
        return None
    return card if whole else None


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _cache_folder() -> Path:
    if chosen := os.environ.get("STAKES_CACHE"):
        return Path(chosen).expanduser().resolve()
    variable, usual = {
        "win32": ("LOCALAPPDATA", "AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", ".cache"))
    return Path(os.environ.get(variable) or Path.home() / usual).resolve() / "stakes"
