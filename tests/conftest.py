import gc
import itertools
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ["STAKES_LANGUAGE"] = "en"  # whatever the developer's locale
gc.set_threshold(50_000, 20, 20)  # as the command does
# A background job inherits a Ctrl-C that is ignored, and tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These start first, so that no worker is left alone with one at the end.
SLOW_FILES = (
    "test_docs.py",
    "cluster/test_cluster.py",
    "runner/test_resume.py",
    "report/test_report.py",
    "released/test_pins.py",
    "suites/test_characters.py",
    "models/test_llama_server.py",
    "report/test_investigation.py",
    "test_guides.py",
)

_numbers = itertools.count()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Pytest's own lists all the earlier tests' folders to name the next."""
    return tmp_path_factory.mktemp(f"test-{next(_numbers)}", numbered=False)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, and cannot see a developer's keys or endpoints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)  # or output would wrap at the runner's width
    os.unsetenv("COLUMNS")  # readline sets it too, where os.environ does not see it
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_BASE_URL", "_PROXY", "OPENAI_ENDPOINT")):
            monkeypatch.delenv(name)


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of test ids: an archive holds the time, and workers must agree on every id."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    places = {Path(__file__).parent / name: place for place, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


def pytest_collection_finish():
    gc.freeze()  # the collected tests and their imports stay, so no search for cycles visits them
