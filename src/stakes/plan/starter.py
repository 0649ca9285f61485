"""`stakes init`: a commented study and a sample data file that run as they are."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stakes.catalogues import user_language
from stakes.errors import cannot_write, input_error
from stakes.models.local import DEFAULT as EMBEDDED
from stakes.plan import catalog, settings
from stakes.plan.study import AnySuite
from stakes.suite import Options
from stakes.text import shown


def write_starter(wanted: str, folder: Path) -> list[Path]:
    suite, record = catalog.find(wanted)
    study = folder / f"{suite.name}.toml"
    data = folder / f"{suite.name}{suite.sample.suffix if suite.sample else '.csv'}"
    if data == study:
        data = data.with_stem(f"{suite.name}-cases")
    form = Path(__file__).with_name(f"starter-{user_language()}.txt").read_text(encoding="utf-8")
    text = form.format(
        about=shown(suite.about) or suite.name,
        file=study.name,
        suite=json.dumps(record.reference, ensure_ascii=False),
        no_data="" if suite.sample else "# ",
        data=data.name,
        repeats=suite.defaults.repeats,
        name=suite.name,
        embedded=EMBEDDED,
        options="".join(_option_lines(suite)),
    )
    files = {study: text.encode()} | ({data: suite.sample.read_bytes()} if suite.sample else {})
    for path in files:
        if path.exists():
            raise input_error(
                "{path} exists, and was left as it is. Choose another --out.", path=path
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise cannot_write(folder, error) from None
    return list(files)


def _option_lines(suite: AnySuite) -> Iterator[str]:
    defaults = msgspec.to_builtins(suite.options())
    for name, takes in settings.expectations(suite.options).items():
        if name in Options.__struct_fields__ or not (expected := shown(takes)):
            continue
        value = json.dumps(defaults[name], ensure_ascii=False)
        is_shown = defaults[name] is not None and len(value) < 40
        yield f"# {name} = {value}  # {expected}\n" if is_shown else f"# {name}: {expected}\n"
