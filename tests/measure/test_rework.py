"""The cost of a success, with a stated cost of putting each failure right."""

from pathlib import Path

import pytest

import stakes
from stakes.testing import ScriptedServer


def test_rework_is_added_for_each_failure_and_can_be_changed_afterwards():
    Path("q.csv").write_text("question,answer\n" + "".join(f"Q{n}?,{n % 4}\n" for n in range(8)))
    settings = {"price_input": 1000, "price_output": 1000, "rework_cost": 5}
    with ScriptedServer(lambda request: "Answer: 0") as server:
        done = stakes.run("qa", server.model("bot"), data="q.csv", settings=settings, report=False)
    metrics = done.runs[0].metrics
    spent, each = metrics("cost_total").value, metrics("cost_per_success")
    assert 0 < spent < 1
    assert each.low < each.value == pytest.approx((spent + 6 * 5) / 2)
    assert metrics("cost_per_call").value == pytest.approx(spent / 8)

    for rework in (1, 0):
        again = stakes.regrade(done.folder, settings={"rework_cost": rework}, report=False)
        found = again.runs[0].metrics("cost_per_success")
        assert found.value == pytest.approx((spent + 6 * rework) / 2)


def test_a_negative_cost_is_refused():
    with pytest.raises(stakes.InputError, match="rework_cost"):
        stakes.run("qa", str, settings={"rework_cost": -1})
