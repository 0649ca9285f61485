"""The fault matrix as a user meets it: the outcome of each item of a run."""

from collections import Counter

import pytest
import support
from models.calls import every_protocol, streamed_or_not
from models.matrix import MATRIX, STALLS, settings_for

import stakes
from stakes.runner import sender
from stakes.testing import ScriptedServer

pytestmark = [every_protocol, streamed_or_not]

RETRIED = ("transient", "throttled")
FATAL = [case for case, (_, meaning) in MATRIX.items() if meaning == "fatal"]
OTHERS = [case for case in MATRIX if case not in (*FATAL, *STALLS)]


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.001)


def run(script, cases, protocol, stream, **options):
    """Ask a question for each case. Gives the run, and each case's outcome and attempts."""
    rows = [
        {"id": case, "question": f"«{case}» 2 + 2?", "answer": "4", "cost": 3} for case in cases
    ]
    attempts = Counter()

    def respond(request):
        case = request.prompt.partition("«")[2].partition("»")[0]
        attempts[case] += 1
        return script(case, attempts[case])

    with ScriptedServer(respond) as server:
        results = stakes.run(
            "utility",
            server.model(protocol=protocol),
            data=support.write_jsonl("questions.jsonl", rows),
            # Long enough for a request to arrive on a busy machine, as these tests count them.
            settings=settings_for(cases[0], patience=1.5) | {"stream": stream},
            report=False,
            **{"concurrency": 64, "retries": 1} | options,
        )
    outcomes = {row["id"]: row["outcome"] for row in stakes.export(results.folder)}
    return results.runs[0], outcomes, attempts


@pytest.mark.parametrize("cases", [OTHERS, STALLS], ids=["prompt", "stalled"])
def test_a_lasting_fault_is_never_a_score(cases, protocol, stream):
    result, outcomes, attempts = run(lambda case, _: MATRIX[case][0], cases, protocol, stream)
    meanings = {case: MATRIX[case][1] for case in cases}
    assert outcomes == {
        case: "failed" if meaning in (*RETRIED, "request") else meaning
        for case, meaning in meanings.items()
    }
    assert attempts == {case: 2 if meanings[case] in RETRIED else 1 for case in cases}
    assert not result.complete


def test_a_passing_fault_leaves_no_trace_in_the_outcomes(protocol, stream):
    cases = [case for case in OTHERS if MATRIX[case][1] in RETRIED]

    def once(case, attempt):
        return MATRIX[case][0] if attempt == 1 else "4"

    result, outcomes, _ = run(once, cases, protocol, stream)
    assert outcomes == dict.fromkeys(cases, "correct")
    assert result.complete


@pytest.mark.parametrize("case", FATAL)
def test_a_fatal_fault_stops_the_run_at_the_first_call(case, protocol, stream, capfd):
    result, outcomes, attempts = run(
        lambda *_: MATRIX[case][0], ["a", "b", "c"], protocol, stream, concurrency=1
    )
    assert (result.complete, attempts.total()) == (False, 1)
    assert set(outcomes.values()) <= {"failed"}
    assert f"HTTP {MATRIX[case][0].status}" in " ".join(capfd.readouterr().err.split())
