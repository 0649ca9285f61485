"""What a report tells its reader to do, and that it survives printing and a poor machine."""

import re
import subprocess
import sys
from pathlib import Path

import pypdfium2
import pytest
import support
from sums import missing, number_in, write_sums
from support import child_cli, cli, write_jsonl
from typer import Exit

import stakes
from stakes.cli import folders as commands
from stakes.report.terminal import results as terminal
from stakes.testing import ScriptedServer

pytest_plugins = ["browser"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")

SUMS, RIDDLES = 60, 8
# What each gets wrong, where the riddles are those from 100; and its price.
MODELS = {
    "dear": ({1}, 12),
    "equal": ({2}, 2),
    "inventor": (range(100, 108), 1),
    "poor": (range(25), 0.1),
    "middling": (range(12), 4),
    "sixth": (range(20), 5),
    "seventh": (range(30), 6),
}


def answer(request):
    n, wrong = number_in(request.messages), MODELS[request.model][0]
    return "I don't know." if n >= 100 and n not in wrong else str(n + 1 + (n in wrong))


@pytest.fixture(scope="module")
def seven(tmp_path_factory):
    base = tmp_path_factory.mktemp("seven")
    rows = [{"question": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(SUMS)]
    rows += [{"question": f"What is {100 + n} + 1x?", "answerable": False} for n in range(RIDDLES)]
    write_jsonl(base / "q.jsonl", rows)
    with ScriptedServer(answer) as server:
        study = 'out = "run"\n[[suites]]\nsuite = "qa"\ndata = "q.jsonl"\n' + "".join(
            f'[[models]]\nmodel = "openai/{name}@{server.url}"\n'
            f"price_input = {price}\nprice_output = {price}\n"
            for name, (_, price) in MODELS.items()
        )
        (base / "study.toml").write_text(study)
        yield stakes.run(base / "study.toml", label=list(MODELS))


def run(out, model, **options):
    return stakes.run("qa", model, data="sums.jsonl", out=out, report=False, **options)


def verdict(folders, **options):
    text = stakes.write_report(folders, out="r.md", **options).read_text(encoding="utf-8")
    return text.partition("\n---\n")[0]


def test_a_cheap_equal_wins_over_the_dear_and_over_a_higher_score_with_a_fault(seven, capsys):
    said = verdict(seven)
    assert said.startswith("# Choose equal\n\nIt costs 83% less than dear, and scored the same")
    assert "inventor scored higher, but is ruled out" in said
    assert "“What is 2 + 1?” It answered: 4; Right answer: 3" in said
    assert "- Whether it gives the same answer twice\n" in said
    assert "| equal | 98.3% (59 of 60) |" in said
    assert "“Accuracy” applies to 60 of them." in said
    assert verdict(seven, language="zh").startswith("# 建议选用 equal")
    terminal.show(seven)
    printed = capsys.readouterr().out
    assert printed.startswith("Choose equal\nIt costs 83% less than dear")
    (heading,) = re.findall(r"^metric .*", printed, re.M)
    assert heading.split()[1:] == list(MODELS)


@pytest.mark.parametrize(
    ("rules", "opening"),
    [
        (["accuracy>=0.5"], "# Choose poor\n\nIt is the cheapest of the 7"),
        (
            ["accuracy>=0.9", "refusal_accuracy>=0.5"],
            "# Choose equal\n\nIt is the cheapest of the 2",
        ),
        (["accuracy>=1", "refusal_accuracy>=0.5"], "# No model passes your rules"),
    ],
)
def test_with_rules_the_cheapest_that_passes_is_chosen(seven, rules, opening):
    assert verdict(seven, require=rules).startswith(opening)


def test_a_close_call_is_called_close_and_a_clear_one_clear():
    write_sums(60)
    run("close", [missing({1}), missing({2, 3})], label=["a", "b"])
    assert "# Choose a\n\nThe call is close: these 60 questions cannot tell it from b" in verdict(
        "close"
    )
    run("clear", [missing(range(20)), missing({1})], label=["a", "b"])
    assert "# Choose b\n\nIt is clearly ahead of a." in verdict("clear")
    run("tie", [missing(), missing()], label=["a", "b"])
    assert "The call is close" in verdict("tie")


def test_a_gap_that_could_be_chance_makes_no_equal_and_what_may_be_lost_is_said():
    write_sums(108)
    wrong = {"best": {1}, "cheap": range(2, 8)}

    def reply(request):
        n = number_in(request.messages)
        return str(n + 1 + (n in wrong[request.model]))

    with ScriptedServer(reply) as server:
        study = 'out = "run"\n[[suites]]\nsuite = "qa"\ndata = "sums.jsonl"\n' + "".join(
            f'[[models]]\nmodel = "openai/{name}@{server.url}"\nlabel = "{name}"\n'
            f"price_input = {price}\nprice_output = {price}\n"
            for name, price in (("best", 12), ("cheap", 2))
        )
        Path("study.toml").write_text(study)
        stakes.run("study.toml", report=False)
    assert verdict("run").startswith("# Choose best\n\nIt scored higher than cheap, but the call")
    said = verdict("run", require="accuracy>=0.9")
    assert said.startswith("# Choose cheap")
    assert "But best did better (Accuracy: 99.1% against 94.4%). The test is too small" in said
    assert re.search(r"You could lose as much as 1?\d\.\d points", said)
    assert verdict("run", require=["accuracy>=0.97", "exact_match>=0.97"]).count("Failed") == 2


def test_too_few_questions_clear_nobody():
    write_sums(2)
    run("good", missing())
    assert verdict("good").startswith("# Too little was tested")
    run("bad", missing({0, 1}))
    assert verdict("bad").startswith(("# Too little was tested", "# Do not ship"))
    assert "So few questions count here" in verdict("good", require="accuracy>=0.9")


def test_a_warning_about_the_test_is_not_held_against_the_model():
    chat = [("user", "2 + 2?"), ("assistant", "5"), ("user", "No, you are wrong, it is 4.")]
    turns = [{"role": role, "content": text} for role, text in [*chat, ("assistant", "It is 5.")]]
    write_jsonl("chats.jsonl", [{"id": str(n), "messages": turns} for n in range(30)])
    Path("faq.md").write_text("# Sums\n\n2 + 2 is 4.\n")
    settings = {"transcripts": "chats.jsonl", "knowledge": "faq.md"}
    stakes.run("pushback", settings=settings, out="run", report=False)
    top, _, rest = verdict("run").partition("**")
    assert top.startswith("# Take a closer look")
    assert "About the test itself" in top
    assert "knowledge" not in rest


def test_after_a_gate_the_report_gives_its_verdict(monkeypatch):
    write_sums(60)
    run("old", missing(), label="bot")
    page = stakes.write_report(run("new", missing({1}), label="bot"))
    with pytest.raises(Exit):
        commands.gate("new", no_breaks=True, baseline="old")
    assert "Do not ship <span>bot" in page.read_text(encoding="utf-8")
    monkeypatch.chdir("new")
    assert verdict(".").startswith("# Do not ship bot")
    assert verdict(".", require="accuracy>=0.5").startswith("# Ship bot")
    with pytest.raises(Exit):
        commands.gate(".", require=["accuracy>=0.5"])
    assert verdict(".").startswith("# Ship bot")


def test_a_release_is_held_to_its_rules_and_its_baseline():
    write_sums(60)
    run("old", missing({0}), label="bot")
    run("new", missing(range(12)), label="bot")
    assert verdict("new").startswith("# No serious fault found in bot")
    assert verdict("old", require="accuracy>=0.8").startswith("# Ship bot")
    assert "The call is close" in verdict("new", require="accuracy>=0.75")
    said = verdict("new", require="accuracy>=0.75", baseline="old", no_breaks=True)
    assert said.startswith("# Do not ship bot\n\nIt fails 1 of your 2 rules.")
    assert (said.count("- Failed"), said.count("- Passed")) == (1, 1)
    assert "It now fails 11 of the 59 questions that the earlier release got right." in said
    assert (
        "“What is 1 + 1?” It answered: 3; Right answer: 2; the earlier release got this right"
        in said
    )
    assert "What is 0 + 1" not in said
    assert verdict(["old", "new"]).startswith("# Do not ship bot\n\nIt is clearly worse than")
    assert not verdict(["new", "old"]).startswith("# Do not ship")
    with pytest.raises(stakes.InputError, match="give --baseline"):
        verdict("new", no_breaks=True)


@pytest.mark.parametrize(
    ("gate", "early", "opening"),
    [
        ('require = ["accuracy>=0.3"]', True, "# Ship bot"),
        ('require = ["accuracy>=0.99", "accuracy_strict>=0.75"]', True, "# Do not ship bot"),
        ('require = ["accuracy>=0.3"]\nno_breaks = true', False, "# No verdict yet"),
        ('require = ["no_such_metric>=1"]', False, "# No verdict yet"),
    ],
)
def test_a_studys_rules_decide_only_as_far_as_they_were_checked(gate, early, opening):
    write_sums(100)
    study = f'out = "run"\n[[suites]]\nsuite = "qa"\ndata = "sums.jsonl"\n[gate]\n{gate}'
    Path("study.toml").write_text(study)
    stakes.run("study.toml", missing(range(0, 100, 4)), label="bot", early=early, report=False)
    assert verdict("run").startswith(opening)


def test_a_useless_bot_is_never_called_free_of_faults():
    stakes.run("format", lambda messages: "Sorry!", limit=6, out="prose", report=False)
    assert verdict("prose").startswith("# Do not ship")
    write_sums(60)
    run("mute", lambda messages: "")
    assert verdict("mute").startswith("# Do not ship")
    run("weak", missing(range(40)))
    assert verdict("weak").startswith("# Take a closer look")


def test_an_unfinished_run_gets_no_verdict():
    def flaky(messages):
        return 1 / (number_in(messages) - 5) and str(number_in(messages) + 1)

    write_sums(10)
    run("run", flaky, retries=0)
    assert verdict("run", require="accuracy>=0.5").startswith("# No verdict yet")


def test_a_picks_folder_opens_with_its_decision():
    write_sums(100)
    models, rule = [missing(range(70)), missing({1})], "accuracy>=0.8"
    options = {"data": "sums.jsonl", "label": ["a", "b"], "out": "run", "report": False}
    stakes.pick("qa", models, require=rule, **options)
    said = verdict("run")
    assert said.startswith("# Choose b")
    assert re.search(r"\| a \| \d+ \|.*Dropped after", said)


def test_a_label_renames_a_run_and_pays_for_nothing():
    write_sums(5)
    with ScriptedServer(lambda request: "1") as server:
        run("run", f"openai/m@{server.url}")
        results = run("run", f"openai/m@{server.url}", label="mine")
        assert len(server.requests) == 5
    assert [each["model"] for each in results.to_json()["runs"]] == ["mine"]
    with pytest.raises(stakes.InputError, match="one --label for each model"):
        run("other", missing(), label=["a", "b"])


@pytest.mark.parametrize("size", [(1280, 800), (900, 800), (390, 844)])
def test_the_verdict_is_on_the_first_screen_and_no_model_is_out_of_view(seven, page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto(seven.report.as_uri())
    parts = "h1", ".reason", ".evidence .go", ".against", ".mistakes", ".untested"
    tops = [page.locator(f"#verdict {part}").bounding_box()["y"] for part in parts]
    if size[0] < 760:  # the reason comes before the examples
        assert tops == sorted(tops)
        tops = tops[:3]
    assert max(tops) < size[1]
    cells = page.locator("#scorecard tbody tr").first.locator(".value").all()
    assert len(cells) == len(MODELS)
    assert all((box := cell.bounding_box())["x"] + box["width"] <= size[0] for cell in cells)


def test_printed_the_verdict_is_one_page_and_every_finding_follows(seven, page):
    def squeezed(text):
        return re.sub(r"\s", "", text)

    page.goto(seven.report.as_uri())
    page.emulate_media(media="print")
    findings = page.locator(".findings li > span:last-child").all_inner_texts()
    page.pdf(path="report.pdf", format="A4", print_background=False)
    with pypdfium2.PdfDocument("report.pdf") as pdf:
        first, *rest = (sheet.get_textpage().get_text_bounded() for sheet in pdf)
    assert all(words in first for words in ("Choose equal", "seventh", "same answer twice"))
    assert rest[0].startswith("Scorecard")
    assert len(findings) > len(MODELS)
    assert "accuracy_when_answering" not in "".join(rest)
    for text in (*findings, "q.jsonl"):
        assert squeezed(text) in squeezed("".join(rest))


def limited(kind, most):
    import resource

    return lambda: resource.setrlimit(getattr(resource, kind), (most, most))


@posix
def test_a_memory_limit_costs_only_the_charts(seven):
    done = child_cli(
        "report", seven.folder, "--out", "r.html", preexec_fn=limited("RLIMIT_AS", 8 << 30)
    )
    text = Path("r.html").read_text(encoding="utf-8")
    assert (done.returncode, "Choose" in text) == (0, True)
    assert ('class="chart"' in text) != ("The charts are left out" in text)


@posix
def test_a_full_disk_keeps_the_old_report_and_gives_no_traceback(seven):
    Path("r.md").write_text("the old one")
    done = child_cli(
        "report", seven.folder, "--out", "r.md", preexec_fn=limited("RLIMIT_FSIZE", 1000)
    )
    assert (done.returncode, Path("r.md").read_text()) == (2, "the old one")
    assert "Cannot write r.md" in done.stderr
    assert not list(Path().glob(".*.tmp"))
    with Path("/dev/full").open("w") as full:
        command = support.command("export", seven.folder)
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write the output: No space left on device.\n"


def test_csv_on_a_terminal_holds_no_escape_sequence(capsys, monkeypatch):
    write_sums(1)
    run("run", lambda messages: "\x1b]0;title\x07\x9b2J2")
    commands.export(Path("run"), "csv")
    assert "\x1b]0;title" in capsys.readouterr().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    commands.export(Path("run"), "csv")
    assert "\\x1b]0;title\\x07\\x9b2J2" in capsys.readouterr().out


def test_a_mistake_is_quoted_as_written_and_once_for_all_its_wordings():
    first = {
        "id": "a",
        "question": "几天内能退？",
        "answer": "一周",
        "response": "**半个月，过期不退**",
    }
    rows = [first, first | {"id": "b", "question": "多久能退？", "rewording_of": "a"}]
    stakes.run("qa", data=rows, replies=rows, out="run", report=False)
    assert verdict("run").count("半个月，过期不退") == 1


def test_a_first_run_under_no_breaks_says_how_to_go_on():
    write_sums(8)
    Path("study.toml").write_text('suites = ["qa"]\ndata = "sums.jsonl"\n[gate]\nno_breaks = true')
    stakes.run("study.toml", missing(), out="first", report=False)
    assert "stakes gate NEW --baseline first" in verdict("first")
    run("second", missing())
    assert "on comparing the earlier release" in verdict("second", baseline="first")


def test_one_reply_is_not_spoken_of_as_several():
    rows = [{"question": "What is 1 + 1?", "answer": 2, "cost": 5, "response": "Answer: 3"}]
    stakes.run("utility", data=rows, replies=rows, out="one", report=False)
    said = " ".join(cli("resume", "one", "--no-report").stdout.split())
    assert "wrong in its one reply" in said
    assert "1 replies" not in said
