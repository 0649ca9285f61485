"""Every example in the manual runs, and every link leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import program

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r'^(`{3,})(\w*)(?: title="([^"]+)")?\n(.*?)^\1$', re.MULTILINE | re.DOTALL)


def name(page):
    return page.relative_to(ROOT).as_posix()


def script(page):
    """One Python program for the page, so that its blocks share their names and their imports."""
    steps = ["import pathlib, subprocess"]
    for _, kind, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            steps.append(f"pathlib.Path({title!r}).parent.mkdir(parents=True, exist_ok=True)")
            steps.append(f"pathlib.Path({title!r}).write_text({code!r}, encoding='utf-8')")
        elif kind == "python":
            steps.append(code)
        elif kind == "sh":
            steps.append(f"subprocess.run(['bash', '-euc', {code!r}], check=True)")
    return steps[1:] and "\n".join(steps)


# The README and the guides name hosted models, so test_guides.py runs them on scripted ones.
REFERENCE = [page for page in PAGES if page.parent not in (ROOT, ROOT / "docs" / "guides")]


@pytest.mark.parametrize("page", [page for page in REFERENCE if script(page)], ids=name)
def test_the_examples_run(page):
    if page.stem in ("code", "repo", "sandbox"):
        program("bwrap")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", script(page)],
        env=os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{name(page)}: {file}#{anchor}")
    assert broken == []
