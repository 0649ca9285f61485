"""Each guide's job, done with the guide's own files and commands on scripted models."""

import re
import shlex
from pathlib import Path

import pytest
import teams
from test_docs import BLOCK, ROOT
from typer.testing import CliRunner

import stakes
from stakes.cli import app
from stakes.testing import ScriptedServer

JOBS = ("support", "pick", "agent")
HOSTED = re.compile(r'\b(?:openai|anthropic|gemini|deepseek|dify)/([\w.-]+)(?:@[^\s"]+)?')


def blocks(page):
    return [each[1:] for each in BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))]


def follow(page, scripts):
    """Gives each command's output, and the number of calls so far. Later scripts cost more."""
    done = []
    with ScriptedServer(lambda request: scripts[request.model or "support"](request)) as server:

        def local(match):
            return server.model(match[1], "dify" if match[0].startswith("dify") else "openai")

        def priced(match):
            model, price = HOSTED.match(match[0], 1), 1 + list(scripts).index(match[1])
            return f'{{model = "{local(model)}", price_input = {price}, price_output = {price}}}'

        for kind, title, code in blocks(page):
            if title:
                Path(title).parent.mkdir(parents=True, exist_ok=True)
                Path(title).write_text(re.sub(f'"{HOSTED.pattern}"', priced, code), "utf-8")
            elif kind == "python":
                exec(code, {})
            elif kind == "sh":
                for line in code.splitlines():
                    done.append((command(HOSTED.sub(local, line)), len(server.requests)))
    return done


def command(line):
    words = shlex.split(line)[1:]
    if "--budget" in words or ("study.toml" in words and "-m" in words):
        for role in ("", "judge.") if "--judge" in words else ("",):
            words += ["--set", f"{role}price_input=1", "--set", f"{role}price_output=1"]
    if words[0] in ("run", "pick") and "first" not in words:  # one report is enough, and is slow
        words.append("--no-report")
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    print(line, result.output, sep="\n")  # shown if a later step fails
    return result.output


def test_the_readme_leads_from_a_faq_to_a_verdict(monkeypatch):
    monkeypatch.setenv("DIFY_API_KEY", "app-scripted")
    teams.support_files()
    follow("README.md", {"deepseek-flash": teams.drafter_and_judge, "support": teams.support_bot})
    assert stakes.load_results("first").runs[0].counts == {"correct": 8, "abstained": 4}
    assert Path("first/report.html").exists()


def test_a_support_team_gets_a_verdict_a_gate_and_a_weekly_check(monkeypatch):
    monkeypatch.setenv("DIFY_API_KEY", "app-scripted")
    teams.support_files()
    scripts = dict.fromkeys(["deepseek-flash", "deepseek-v4-pro"], teams.drafter_and_judge)
    follow("docs/guides/support.md", scripts | {"support": teams.support_bot})
    assert stakes.gate("candidate", baseline="baseline", no_breaks=True)
    assert Path("candidate/gate.md").exists()
    assert stakes.load_results("week-10").runs[0].metrics("checked_rate").value == 1


def test_an_engineer_picks_the_cheapest_safe_model():
    teams.medication_files(30)
    errors = {"gpt-5-nano": 0.5, "deepseek-flash": 0.3, "gemini-2.5-flash": 0, "gpt-5-mini": 0}
    errors |= {"claude-haiku-4-5": 0, "gemini-3-flash-preview": 0, "deepseek-v4-pro": 0}
    done = follow(
        "docs/guides/pick.md", {name: teams.pharmacist(share) for name, share in errors.items()}
    )
    assert "Choose openai/gemini-2.5-flash" in done[1][0]


def test_a_researcher_adds_a_metric_without_paying_again():
    (_, first), (_, second), _ = follow("docs/guides/agent.md", {"gpt-5-mini": teams.refund_agent})
    (run,) = stakes.load_results("trial").runs
    assert first == second
    assert run.metrics("mean_steps").value == pytest.approx((4 + 2 + 2) / 3)
    assert run.metrics("premature_rate").value == pytest.approx(1 / 3)
    assert stakes.run("refunds.py", "python/agent:reply", data="cases.toml", report=False).complete


@pytest.mark.parametrize("job", ["README", *(f"docs/guides/{j}" for j in JOBS)])
def test_the_chinese_page_has_the_same_commands(job):
    def without_comments(page):
        run = [each for each in blocks(page) if each[0] != "csv"]
        return [(kind, title, re.sub(r" +# .*", "", code)) for kind, title, code in run]

    assert without_comments(f"{job}.zh.md") == without_comments(f"{job}.md")


def test_a_pick_over_budget_is_not_told_to_drop_questions():
    teams.medication_files(30)
    settings = {"price_input": 1000, "price_output": 1000}
    with ScriptedServer("") as server:
        models, given = [server.model("a"), server.model("b")], {"data": "medication.csv"}
        planned = stakes.pick("utility", models, settings=settings, budget=1, dry_run=True, **given)
    assert "may be enough" in str(planned.budget_advice)
    assert not server.requests
