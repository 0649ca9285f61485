"""Finding a suite: built in, in a user's file, or offered by an installed package."""

import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from importlib import resources
from importlib.metadata import entry_points
from pathlib import Path

from stakes.errors import InputError, input_error, unknown_name
from stakes.plan.study import AnySuite
from stakes.store.manifest import SuiteRecord, digest
from stakes.suite import Suite
from stakes.suites import BEHAVIOURAL, BUILT_IN, MODULES
from stakes.tables import table
from stakes.text import Text, joined, listed, phrase

ENTRY_POINTS = "stakes.suites"
DEFAULT_SUITES = BEHAVIOURAL  # run where none is named

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?")


def names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def is_built_in(reference: str) -> bool:
    return reference in MODULES


def may_measure(reference: str, metric: str) -> bool:
    """False only for a built-in suite, and a name that begins with that of no built-in metric."""
    files = Path(str(resources.files("stakes.suites"))).glob("*/glossary.toml")
    tables = (table(str(file), "glossary").get("metrics", {}) for file in files)
    names = [entry.get("id", name) for each in tables for name, entry in each.items()]
    return not is_built_in(reference) or metric.startswith((*names, "pass@"))


def built_in(name: str) -> AnySuite:
    suite: AnySuite = importlib.import_module(f"stakes.suites.{MODULES[name]}").suite
    return suite


def find(wanted: str | AnySuite) -> tuple[AnySuite, SuiteRecord]:
    code: object = None
    if isinstance(wanted, Suite):
        suite, reference, code = wanted, "", _source_of(wanted)
    elif wanted in MODULES:
        suite, reference = built_in(wanted), wanted
    elif file := _FILE.fullmatch(wanted):
        path = Path(file["path"]).expanduser().resolve()
        suite, name = _from_file(path, file["name"])
        reference, code = f"{path}:{name}", path.read_bytes()
    else:
        suite, reference = _from_entry_point(wanted), wanted
    fingerprint = digest([suite.version, code])
    shown = suite.title or suite.name, suite.about, suite.layer, suite.ranked
    marked = suite.item.incidental, suite.options.incidental, suite.options.defining
    return suite, SuiteRecord(suite.name, reference, fingerprint, *shown, *marked)


def failure(suite: AnySuite, error: BaseException) -> Text:
    return phrase("The suite {name} failed: {cause}", name=suite.name, cause=where_raised(error))


def where_raised(error: BaseException) -> str:
    """An exception from a suite's own code, in one line that says where to look."""
    frames = traceback.extract_tb(error.__traceback__)
    package = str(Path(__file__).parents[1])
    outside = [f for f in frames if not f.filename.startswith((package, sys.base_prefix, "<"))]
    own = [frame for frame in outside if "site-packages" not in frame.filename] or outside
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{'' if isinstance(error, SyntaxError) else place}"


def _from_file(path: Path, name: str | None) -> tuple[AnySuite, str]:
    if not path.is_file():
        raise input_error("The suite file {path} does not exist.", path=path)
    spec = importlib.util.spec_from_file_location(f"_stakes_suite_{digest(str(path))}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        # Compiled here, as cached bytecode can miss an edit made within the same second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _not_loaded(path, error) from None
    found = {key: value for key, value in vars(module).items() if isinstance(value, Suite)}
    name = name or (next(iter(found)) if len(found) == 1 else "suite")
    if name not in found:
        missing = phrase("{path} has no stakes.Suite called {name}.", path=path, name=name)
        held = phrase(
            "It has: {names}. Name one, as {file}:NAME.", names=listed(found), file=path.name
        )
        raise InputError(joined([missing, held if found else ""]))
    return found[name], name


def _from_entry_point(name: str) -> AnySuite:
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        try:
            suite = entry.load()
        except Exception as error:
            raise _not_loaded(name, error) from None
        if not isinstance(suite, Suite):
            raise input_error(
                "The entry point {name} ({value}) is not a stakes.Suite.",
                name=name,
                value=entry.value,
            )
        return suite
    if Path(f"{name}.py").is_file():
        raise input_error("A suite in a file is named with its ending: {name}.py", name=name)
    hint = phrase("A data file goes after --data: stakes run SUITE --data {name}", name=name)
    is_data = Path(name).suffix and Path(name).is_file()
    raise InputError(joined([unknown_name(name, names(), "suite"), hint if is_data else ""]))


def _not_loaded(suite: object, error: BaseException) -> InputError:
    return input_error(
        "The suite {suite} could not be loaded: {cause}", suite=suite, cause=where_raised(error)
    )


def _source_of(suite: AnySuite) -> list[str]:
    def source(function: object) -> str:
        try:
            return inspect.getsource(function)  # type: ignore[arg-type]
        except (OSError, TypeError):
            code = getattr(function, "__code__", None)
            return repr((code.co_code, code.co_consts, code.co_names)) if code else ""

    return [source(suite.play), source(suite.grade)]
