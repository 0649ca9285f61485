import difflib
import json
import subprocess
from pathlib import Path

import pytest
import support

import stakes
from stakes.errors import InputError
from stakes.suites.repo.tasks import pack

SOURCE = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
OLD_TESTS = """\
import unittest
from calc import *

class Old(unittest.TestCase):
    def test_double(self):
        assert double(2) == 4

    @unittest.skip("later")
    def test_skipped(self):
        assert False

    @unittest.expectedFailure
    def test_known(self):
        assert False
"""
NEW_TESTS = """\
import unittest
from calc import add

class New(unittest.TestCase):
    def test_add(self):
        assert add(2, 3) == 5
"""


def diff(path, old, new):
    lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    return "".join(difflib.unified_diff(*lines, f"a/{path}" if old else "/dev/null", f"b/{path}"))


FIXED = SOURCE.replace("a - b", "a + b")
RIGHT = diff("calc.py", SOURCE, FIXED)
WRONG = diff("calc.py", SOURCE, SOURCE.replace("a - b", "a * b"))
BREAKING = diff("calc.py", SOURCE, FIXED.replace("2 * a", "3 * a"))


def git(*arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=no"]
    return subprocess.check_output(["git", "-C", "calc", *who, *arguments], text=True).strip()


@pytest.fixture
def task():
    """On a repository that has moved on since the base commit, and has unsaved work."""
    support.program("bwrap"), support.program("git"), support.program("patch")
    Path("calc/tests").mkdir(parents=True)
    Path("calc/calc.py").write_text(SOURCE)
    Path("calc/tests/test_old.py").write_text(OLD_TESTS)
    Path("calc/tests/__init__.py").touch()
    Path("calc/.gitattributes").write_text("tests export-ignore\n")
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Base")
    base = git("rev-parse", "HEAD")
    Path("calc/calc.py").write_text("later = True\n")
    git("commit", "-qam", "Later")
    Path("calc/calc.py").write_text("unsaved = True\n")
    return {
        "instance_id": "calc-1",
        "repo": "acme/calc",
        "base_commit": base,
        "problem_statement": "add subtracts.",
        "test_patch": diff("tests/test_new.py", "", NEW_TESTS),
        "FAIL_TO_PASS": json.dumps(["tests.test_new.New.test_add"]),
        "PASS_TO_PASS": json.dumps(["test_double (tests.test_old.Old)"]),
    }


def graded(tasks, patches, **settings):
    saved = [
        {"instance_id": task["instance_id"], "model_name_or_path": "scripted", "model_patch": patch}
        for task in tasks
        for patch in patches
    ]
    results = stakes.run(
        "repo",
        data=support.write_jsonl("tasks.jsonl", tasks),
        replies=support.write_jsonl("patches.jsonl", saved),
        settings=settings,
        out="out",
        report=False,
    )
    return results.runs[0], list(stakes.export("out"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_only_the_right_patch_resolves_and_the_repository_is_untouched(task):
    before = contents("calc")
    endings = {
        RIGHT: "passed",
        WRONG: "failed_test",
        BREAKING: "broke_test",
        RIGHT.replace("@@ -1,5 +1,5 @@", "@@ nonsense @@"): "not_applied",
        diff("../escaped.py", "", "x = 1\n"): "not_applied",
        BREAKING + diff("tests/test_old.py", OLD_TESTS, OLD_TESTS.replace("4", "6")): "broke_test",
        diff("tests/test_new.py", "", NEW_TESTS.replace("5", "-1")): "failed_test",
        diff("calc.py", SOURCE, f"import os\nos._exit(0)\n{FIXED}"): "early_exit",
        "Change the minus to a plus.": "no_patch",
        None: None,
    }
    run, rows = graded([task], endings)
    assert [row["rule"] for row in rows] == list(endings.values())
    assert run.metrics("resolution_rate").value == pytest.approx(1 / 10)
    assert run.metrics("apply_rate").value == pytest.approx(6 / 10)
    assert contents("calc") == before


def test_a_patch_whose_context_is_all_misremembered_applies_as_in_swe_bench(task):
    remembered = SOURCE.replace("add(a, b)", "add(a: int, b: int)").replace("\n\n\n", "\n# x\n\n")
    loose = diff("calc.py", remembered, remembered.replace("a - b", "a + b"))
    absent = diff("calc.py", SOURCE.replace("a - b", "b - a"), FIXED)
    _, rows = graded([task], [loose, absent])
    assert [row["rule"] for row in rows] == ["passed", "not_applied"]


@pytest.mark.parametrize(
    "spell", ["tests.test_old.Old.{}".format, "tests/test_old.py::Old::{}".format]
)
def test_skips_expected_failures_and_missing_tests(task, spell):
    lists = [
        (["test_known"], ["test_skipped", "test_double"], "correct"),
        (["test_skipped"], [], "wrong"),
        (["test_double"], ["test_absent"], "wrong"),
    ]
    tasks = [
        task
        | {
            "instance_id": str(n),
            "FAIL_TO_PASS": [*map(spell, a)],
            "PASS_TO_PASS": [*map(spell, b)],
        }
        for n, (a, b, _) in enumerate(lists)
    ]
    assert [row["outcome"] for row in graded(tasks, [RIGHT])[1]] == [each[2] for each in lists]


def test_pytest_names_are_matched_and_never_read_as_options(task):
    tests = (
        "import pytest\nfrom calc import add\n@pytest.mark.parametrize('why', ['two words'])\n"
        "def test_add(why):\n    assert add(2, 3) == 5\n"
    )
    task |= {
        "test_patch": diff("-p.py", "", tests),
        "FAIL_TO_PASS": ["-p.py::test_add[two"],
        "PASS_TO_PASS": ["tests/test_old.py::Old::test_double"],
    }
    _, rows = graded([task], [RIGHT, BREAKING])
    assert [row["rule"] for row in rows] == ["passed", "broke_test"]


def test_a_fault_of_the_task_or_the_environment_is_ungraded(task):
    needy = diff("tests/test_new.py", "", f"import house\n{NEW_TESTS}")
    tasks = [
        task | {"instance_id": "lacks a library", "test_patch": needy},
        task | {"instance_id": "reference fails", "test_patch": needy, "patch": RIGHT},
        task | {"instance_id": "bad test patch", "test_patch": diff("absent.py", "a\n", "b\n")},
    ]
    run, rows = graded(tasks, [RIGHT])
    assert (run.counts, run.complete) == ({"ungraded": 3}, False)
    assert "No module named 'house'" in rows[0]["error"]


def test_a_library_that_only_the_patch_imports_is_its_own_fault(task):
    _, rows = graded([task | {"patch": RIGHT}], [diff("calc.py", SOURCE, f"import house\n{FIXED}")])
    assert (rows[0]["outcome"], rows[0]["missing_module"]) == ("wrong", "house")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"repo": "acme/other"}, "No git repository 'acme/other'"),
        ({"base_commit": "--output=written"}, "base_commit '--output=written' cannot be found"),
        ({"show": "../tasks.jsonl"}, "there is no file"),
        ({"problem_statement": ""}, "problem_statement is blank"),
        ({"FAIL_TO_PASS": "[]"}, "names no test"),
        ({"base_commit": "", "files": {"../x.py": ""}}, "not a plain path"),
    ],
)
def test_bad_tasks_are_refused(task, change, cause):
    with pytest.raises(InputError, match=rf"(?s)tasks.jsonl.*{cause}"):
        graded([task | change], [RIGHT])


def test_a_model_sees_the_base_commit_and_not_the_tests(task):
    asked = []

    def model(messages):
        asked.append(messages[-1]["content"])
        return f"The sign is wrong.\n\n```diff\n{RIGHT}```\n"

    Path("clones").mkdir()
    Path("calc").rename("clones/acme__calc")
    data = support.write_jsonl("tasks.jsonl", [task | {"base_commit": "HEAD~1"}])
    results = stakes.run("repo", model, data=data, settings={"repos": "clones"})
    assert results.runs[0].counts == {"correct": 1}
    assert SOURCE in asked[0]
    assert "unittest" not in asked[0]


def test_the_pack_is_resolved_by_its_own_patches_and_not_by_an_idle_one(task):
    def perfect(messages):
        return next(t.patch for t in pack("zh") if t.question in messages[-1]["content"])

    def idle(messages):
        return diff("notes.txt", "", "Nothing.\n")

    results = stakes.run("repo", [perfect, idle], settings={"language": "zh"}, report=False)
    assert [run.counts for run in results.runs] == [{"correct": 8}, {"wrong": 8}]


def test_the_sample_runs(task):
    stakes.init("repo")
    source = json.loads(Path("repo.jsonl").read_text())["files"]["greeting.py"]
    patch = diff("greeting.py", source, source.replace("+ name", "+ name.strip()"))
    assert stakes.run("repo.toml", lambda m: patch, report=False).runs[0].counts == {"correct": 1}


def test_run_reports_are_read_and_compared_with_no_clone():
    ids = [f"task-{n}" for n in range(10)]
    row = {"repo": "acme/calc", "base_commit": "0" * 40, "FAIL_TO_PASS": ["test_add"]}
    data = support.write_jsonl("tasks.jsonl", [row | {"instance_id": name} for name in ids])

    def read(name, **report):
        Path(f"{name}.json").write_text(json.dumps(report))
        settings = {"run_report": f"{name}.json"}
        return stakes.run("repo", data=data, settings=settings, out=name, report=False).runs[0]

    lists = {"unresolved_ids": ids[4:7], "empty_patch_ids": [ids[7]], "error_ids": [ids[8]]}
    run = read("gaps", resolved_ids=ids[:4], **lists)
    assert run.counts == {"correct": 4, "wrong": 3, "empty": 1, "failed": 1, "ungraded": 1}
    assert run.metrics("resolution_rate").unscored_range == pytest.approx((0.4, 0.6))

    read("old", resolved_ids=ids[:1], unresolved_ids=ids[1:])
    read("new", resolved_ids=ids[:9], unresolved_ids=ids[9:])
    compared = stakes.compare("old", "new").to_json()["runs"][0]["metrics"]
    gain = next(metric for metric in compared if metric["id"] == "resolution_rate")
    assert (gain["value"], gain["n"]) == (pytest.approx(0.8), 10)
    with pytest.raises(InputError, match="not a SWE-bench run report"):
        read("other", resolved=3)
