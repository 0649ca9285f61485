"""`stakes init`: a commented study and a sample data file that run as they are."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stakes.errors import InputError
from stakes.models.local import DEFAULT as EMBEDDED
from stakes.plan import catalog, settings
from stakes.plan.study import AnySuite
from stakes.suite import Options
from stakes.text import say

_STUDY = """\
# {about}
# Run it with `stakes run {file}`. Add --dry-run to see the prompts and the cost first.

suites = [{suite}]
{data}
# limit = 100             # a seeded random sample; a larger one later pays only for the rest
# repeats = {repeats}
# judge = "openai/MODEL"  # grades what rules cannot
# budget = 5.0            # US dollars; the run stops there, and can be resumed
# out = "stakes-runs/{name}"

# The embedded model needs no key, and the extra `local`. Each model has its own settings.
[[models]]
model = "local/{embedded}"

# [[models]]
# model = "openai/my-model@http://127.0.0.1:8000/v1"
# label = "ours"
# max_tokens = 2000
# price_input = 0.50      # for a million tokens
# price_output = 2.00

# For every model. This is what --set takes.
[set]
# system = "@system-prompt.txt"
{options}
# Every combination of these is run, and all share one report.
[conditions]
# temperature = [0, 0.7, 1]
# thinking = ["off", "on"]
"""


def write_starter(wanted: str, folder: Path) -> list[Path]:
    suite, record = catalog.find(wanted)
    study = folder / f"{suite.name}.toml"
    data = folder / f"{suite.name}{suite.sample.suffix if suite.sample else '.csv'}"
    text = _STUDY.format(
        about=say(suite.about) or f"A study of {suite.name}.",
        file=study.name,
        suite=json.dumps(record.reference, ensure_ascii=False),
        data=f'{"" if suite.sample else "# "}data = "{data.name}"  # put your own rows here',
        repeats=suite.defaults.repeats,
        name=suite.name,
        embedded=EMBEDDED,
        options="".join(_option_lines(suite)),
    )
    files = {study: text.encode()} | ({data: suite.sample.read_bytes()} if suite.sample else {})
    for path in files:
        if path.exists():
            raise InputError(f"{path} exists, and was left as it is. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(files)


def _option_lines(suite: AnySuite) -> Iterator[str]:
    defaults = msgspec.to_builtins(suite.options())
    for name, expected in settings.expectations(suite.options).items():
        if name in Options.__struct_fields__ or not expected:
            continue
        value = json.dumps(defaults[name], ensure_ascii=False)
        is_shown = defaults[name] is not None and len(value) < 40
        yield f"# {name} = {value}  # {expected}\n" if is_shown else f"# {name}: {expected}\n"
