"""The interpreter that the user names, and the folders that it cannot run without."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stakes.grading.sandbox.jobs import SandboxError
from stakes.text import phrase

_OLDEST = [3, 8]
_QUESTION = """\
import json, site, sys
own = [site.getuserbase(), site.getusersitepackages()] if site.ENABLE_USER_SITE else ["", ""]
prefixes = [sys.prefix, sys.exec_prefix, getattr(sys, "base_prefix", sys.prefix)]
print("\\n" + json.dumps([sys.version_info[:2], sys.executable, prefixes] + own))
"""
# Never a whole prefix: a virtual environment may be made right in the user's project.
_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")


class Interpreter(NamedTuple):
    executable: Path
    needs: tuple[Path, ...]
    user_base: str  # where `pip install --user` puts libraries, if this one reads them


def find(named: str) -> Interpreter:
    path = os.path.expanduser(named) or sys.executable  # noqa: PTH111 - Path would drop a "./"
    # An environment's folder comes before a program of the same name, such as `env`.
    places = (f"{path}/bin/python", f"{path}/bin/python3", f"{path}/Scripts/python", path)
    found = next(filter(None, map(shutil.which, places)), None)
    if found is None:
        raise SandboxError(
            phrase(
                "python={path} is neither an interpreter nor an environment's folder.", path=named
            )
        )
    # Not resolved: a virtual environment's interpreter is a link that leads out of it.
    return _ask(Path(found).absolute())


@cache
def _ask(program: Path) -> Interpreter:
    try:
        with tempfile.TemporaryDirectory() as empty:
            answer = subprocess.run(
                [program, "-E", "-c", _QUESTION],
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=60,
            )
        version, executable, prefixes, base, own = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError, TypeError):
        why = phrase("{path} does not run as a Python interpreter.", path=program)
        raise SandboxError(why) from None
    if version < _OLDEST:
        raise SandboxError(
            phrase("{path} is older than Python 3.8, which tests need.", path=program)
        )
    roots = {root for prefix in map(Path, prefixes) for root in (prefix, prefix.resolve())}
    needs = [root / part for root in roots for part in _PARTS]
    needs += [root / "share" for root in roots if (root / "conda-meta").is_dir()]
    needs += [Path(own)] if own else []
    return Interpreter(Path(executable), tuple(sorted(needs)), base)
