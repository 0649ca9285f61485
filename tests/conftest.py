import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ["STAKES_LANGUAGE"] = "en"  # whatever the developer's locale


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
