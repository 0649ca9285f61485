"""Models in roles other than the one under test."""

import json
from pathlib import Path

import pytest
from sums import served, write_sums
from support import cli

import stakes
from stakes.testing import ScriptedServer

SUITE = """
import stakes


class Sum(stakes.Item, frozen=True):
    question: str


async def play(item, chat, context):
    customer = await context.chats["customer"].ask(item.question)
    return await chat.ask(customer.reply.text)


async def grade(item, episode, context):
    if "referee" not in context.judges:
        return stakes.Grade(stakes.Outcome.WRONG)
    material = {"reply": episode.reply.text}
    verdict = await context.judges["referee"].decide("Grade it.", material, ["correct", "wrong"])
    return stakes.Grade(stakes.Outcome(verdict.label))


def measure(rows, options):
    yield stakes.Measure("right", rows.rate(lambda row: row.outcome == "correct"), "higher")


suite = stakes.Suite(
    name="shop", item=Sum, play=play, grade=grade, measure=measure,
    judges=("referee",), roles=("customer",),
)
"""


@pytest.fixture
def server():
    Path("roleplay.py").write_text(SUITE, encoding="utf-8")
    write_sums(3)

    def script(request):
        said = {"customer": f"Hi! {request.prompt}", "referee": "Verdict: correct"}
        return said.get(request.model) or served(request)

    with ScriptedServer(script) as started:
        yield started


def run(server, **options):
    options = {"data": "sums.jsonl", "out": "a", "report": False} | options
    return stakes.run("roleplay.py", server.model("bot"), **options)


def test_a_role_is_called_once_with_its_own_settings_and_a_judge_can_be_added(server):
    given = {
        "roles": {"customer": server.model("customer")},
        "settings": {"customer": {"temperature": 0.9, "headers": {"x-title": "Shop"}}},
    }
    (estimate,) = run(server, dry_run=True, **given).estimates
    assert (estimate.calls, estimate.judge_calls) == (3, 3)
    assert run(server, **given).runs[0].counts == run(server, **given).runs[0].counts
    sent = {(r.model, r.body.get("temperature"), r.prompt[:3]) for r in server.requests}
    assert sent == {("customer", 0.9, "Wha"), ("bot", None, "Hi!")}
    assert len(server.requests) == 6

    judged = stakes.regrade("a", roles={"referee": server.model("referee")}, report=False)
    assert (judged.runs[0].counts, len(server.requests)) == ({"correct": 3}, 9)
    with pytest.raises(stakes.InputError, match="customer is part of the episodes"):
        stakes.regrade("a", roles={"customer": server.model("other")})


def test_a_study_fills_roles_and_the_flag_overrides_it(server):
    Path("study.toml").write_text(
        f'suites = ["roleplay.py"]\ndata = "sums.jsonl"\nmodels = ["{server.model("bot")}"]\n'
        f'[roles]\ncustomer = {{ model = "{server.model("customer")}", temperature = 0.5 }}\n'
        f'referee = "{server.model("unused")}"\n'
    )
    referee = f"referee={server.model('referee')}"
    done = cli("run", "study.toml", "--role", referee, "--json", "--no-report")
    assert json.loads(done.stdout)["runs"][0]["counts"] == {"correct": 3}
    assert {r.model for r in server.requests} == {"bot", "customer", "referee"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "needs a model in the role customer. Name one with --role customer=MODEL"),
        ({"roles": {"costumer": "openai/x"}}, "Unknown role 'costumer'. Did you mean customer?"),
        ({"roles": {"judge": "openai/x"}, "judge": "openai/y"}, "judge is filled twice"),
    ],
)
def test_a_role_that_is_missing_misspelt_or_filled_twice_is_refused(server, given, cause):
    with pytest.raises(stakes.InputError, match=cause):
        run(server, **given)
    assert server.requests == []
