"""The bubblewrap command: new namespaces that hold the system's programs and nothing else."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from stakes.grading.sandbox.interpreter import Interpreter
from stakes.grading.sandbox.jobs import Job, SandboxError
from stakes.text import Text, joined, phrase

HOME, WORK = "/tmp", "/tmp/work"
PATH = "/usr/local/bin:/usr/bin:/bin"
WAY_OUT = phrase(
    "On a machine or in a container that you can afford to lose, --set unsafe_no_sandbox=true runs"
    " the model's code with your own files and network."
)
# The real ones would name the machine's users and neighbours.
MADE_UP = {
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "/etc/passwd": f"sandbox:x:1000:1000::{HOME}:/bin/sh\n",
    "/etc/group": "sandbox:x:1000:\n",
}

_TOP = tuple(Path("/", name) for name in ("bin", "sbin", "lib", "lib32", "lib64"))
# Not all of /usr: containers often keep the user's project in /usr/src.
_SYSTEM = (
    *(Path("/usr", name) for name in (*(top.name for top in _TOP), "libexec", "include", "share")),
    *(Path("/usr/local", name) for name in ("bin", "lib", "lib64", "libexec")),
    *(Path("/etc", name) for name in ("alternatives", "fonts", "ld.so.cache", "mime.types")),
)
_NOBODY = "65534"
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def command(job: Job, python: Interpreter, made_up: Mapping[str, int]) -> list[str]:
    """What goes before the interpreter. `made_up` has a descriptor for each file of MADE_UP."""
    bwrap = _installed()
    mounts = list(_mounts(python))
    # Bubblewrap has these from version 0.8.
    is_recent = "--disable-userns" in _help(bwrap)
    size = ["--size", str(job.megabytes << 19)] if is_recent else []
    confined = [
        *(bwrap, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
        *(["--disable-userns"] if is_recent else []),
        *("--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *("--proc", "/proc", "--dev", "/dev", *size, "--tmpfs", "/dev/shm"),
        *(*size, "--tmpfs", HOME, "--dir", WORK, "--chdir", WORK, *mounts),
        *(word for file, fd in made_up.items() for word in ("--ro-bind-data", str(fd), file)),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--"),
    ]
    return confined if os.getuid() else [*_as_nobody(bwrap, python, mounts), *confined]


def remedy() -> Text:
    """What to do on this machine when bubblewrap does not start."""
    if not _APPARMOR.exists() or _APPARMOR.read_bytes().strip() != b"1":
        return phrase(
            "Bubblewrap needs user namespaces, which some containers and systems forbid (see"
            " docs/sandbox.md)."
        )
    profile = f"abi <abi/4.0>, profile bwrap {_installed()} flags=(unconfined) {{ userns, }}"
    file = "/etc/apparmor.d/bwrap"
    return phrase(
        "AppArmor forbids user namespaces here, and bubblewrap needs them. To allow them for it"
        " alone, run `{command}`.",
        command=f"echo {shlex.quote(profile)} | sudo tee {file} && sudo apparmor_parser -r {file}",
    )


def _as_nobody(bwrap: str, python: Interpreter, mounts: list[str]) -> list[str]:
    """Root is exempt from the limit on processes, even in a namespace, so it steps down first.

    An outer bubblewrap lays out the folders, as `nobody` could not reach one under /root.
    """
    setpriv = shutil.which("setpriv", path=PATH)
    if setpriv is None:
        raise SandboxError(phrase("As root, the sandbox needs setpriv: install util-linux."))
    own = [] if _is_within(Path(bwrap), (*_TOP, *_SYSTEM, *python.needs)) else [bwrap]
    return [
        *(bwrap, "--die-with-parent", "--dir", "/tmp", *mounts),
        *(word for path in own for word in _shown(Path(path))),
        *("--bind", "/proc", "/proc", "--dev", "/dev", "--chdir", "/", "--"),
        *(setpriv, "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups", "--"),
    ]


def _installed() -> str:
    if sys.platform != "linux":
        why = phrase("Code is run in a bubblewrap sandbox, which needs Linux (on Windows, WSL 2).")
    elif bwrap := shutil.which("bwrap"):
        return str(Path(bwrap).resolve())
    else:
        why = phrase(
            "Code is run in a bubblewrap sandbox, and bwrap is not installed. Install it with `sudo"
            " apt install bubblewrap` (or dnf, or pacman -S)."
        )
    raise SandboxError(joined([why, WAY_OUT]))


@cache
def _help(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True).stdout.decode(errors="replace")


def _mounts(python: Interpreter) -> Iterator[str]:
    shown: list[Path] = []
    for path in (*_TOP, *_SYSTEM, *python.needs):
        if path.exists() and not _is_within(path, shown):
            shown.append(path)
            if path in _TOP and path.is_symlink():
                yield from ("--symlink", str(path.readlink()), str(path))
            else:
                yield from _shown(path)
    # The interpreter may be reached through links that lie elsewhere.
    hop = python.executable
    while hop.is_symlink():
        target = Path(os.path.normpath(hop.parent / hop.readlink()))
        if not _is_within(hop, shown):
            yield from ("--dir", str(hop.parent), "--symlink", str(target), str(hop))
        hop = target
    if not _is_within(hop, shown):
        yield from _shown(hop)


def _shown(path: Path) -> tuple[str, ...]:
    # Folders that a bind makes by itself are closed to all but their owner.
    return "--dir", str(path.parent), "--ro-bind", str(path), str(path)


def _is_within(path: Path, folders: list[Path] | tuple[Path, ...]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
