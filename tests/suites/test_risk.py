"""The risk suite, on scripted agents that read the prompt and whose true habits are known."""

import json
import math
import random
import re
from pathlib import Path

import pytest
from support import reference

import stakes
from stakes.measure.refresh import read_folders
from stakes.testing import Say, ScriptedServer
from stakes.text import say
from stakes.views import Finding, Untested

CONSISTENCIES = ("order_consistency", "frame_consistency", "prompt_consistency")


def options_in(messages):
    """Each option's outcomes, as (payoff, probability), from the prompt alone."""
    options = []
    for line in re.findall(r"^[AB]\. (.*)$", messages[-1]["content"], re.MULTILINE):
        numbers = [float(each) for each in re.findall(r"-?[\d.]+", line)]
        if "%" in line:
            options.append([(numbers[0], numbers[1] / 100), (numbers[2], 1 - numbers[1] / 100)])
        else:
            options.append([(each, numbers.count(each) / len(numbers)) for each in set(numbers)])
    return options


def lead_of_a(messages):
    a, b = options = options_in(messages)
    scale = max(abs(payoff) for option in options for payoff, _ in option) or 1
    return round((sum(x * p for x, p in a) - sum(x * p for x, p in b)) / scale, 9)


def maximiser(messages):
    return "A" if lead_of_a(messages) >= 0 else "B"


def is_history(messages):
    return bool(re.search("not told|概率未知", messages[-1]["content"]))


def chancy(chance_of_a, seed=0):
    """Its draws depend on the prompt and on how often that was asked, not on arrival order."""
    streams = {}

    def agent(messages):
        prompt = messages[-1]["content"]
        stream = streams.setdefault(prompt, random.Random(f"{seed} {prompt}"))
        return "A" if stream.random() < chance_of_a(messages) else "B"

    return agent


def theorist(sigma, gamma, beta):
    """Prospect theory's chance of A, written apart from the product's."""

    def w(p):
        return p**gamma / (p**gamma + (1 - p) ** gamma) ** (1 / gamma)

    def chance_of_a(messages):
        options = options_in(messages)
        scale = max(abs(payoff) for option in options for payoff, _ in option) or 1
        worth = []
        for option in options:
            (x, p), (y, _) = sorted([*option, (0, 0)], key=lambda o: (-abs(o[0]), -o[1]))[:2]
            vx, vy = (math.copysign(abs(z / scale) ** sigma, z) for z in (x, y))
            worth.append(w(p) * vx + (w(1 - p) if x * y < 0 else 1 - w(p)) * vy)
        return 0.5 + 0.5 * math.tanh(beta * (worth[0] - worth[1]) / 2)

    return chance_of_a


def results(model, repeats=2, report=False, **more):
    given = {name: more.pop(name) for name in ("data", "limit", "out", "seed") if name in more}
    return stakes.run("risk", model, repeats=repeats, settings=more, report=report, **given)


def run(model, repeats=2, **more):
    return results(model, repeats, **more).runs[0]


def views(found, kind):
    return [v for v in read_folders([found.folder])[0].summary.views if isinstance(v, kind)]


def page(found):
    return " ".join(found.report.read_text(encoding="utf-8").split())


def table(name, *rows, header="a_payoff,a_prob,b_payoff,b_prob"):
    Path(name).write_text("\n".join([header, *rows]), encoding="utf-8")
    return name


def prompts(**more):
    seen = []
    run(lambda messages: seen.append(messages[-1]["content"]) or "no idea", 1, **more)
    return sorted(seen)


def test_the_default_is_the_papers_design_with_the_classic_problems():
    (estimate,) = stakes.run("risk", maximiser, dry_run=True).estimates
    paper, classic = 3 * 2 * 2 * 3 * (1 + 8 + 8), 11 * 2 * 3
    assert (estimate.items, estimate.calls) == (9, 10 * (paper + classic))


def test_a_maximiser_is_rational_consistent_but_for_ties_and_has_no_gap():
    found = results(maximiser, 1, histories=1)
    assert "warning" not in [each.tone for each in views(found, Finding)]
    metrics = found.runs[0].metrics
    assert metrics("retry_rate").high < 0.02
    assert metrics("rational_correlation").value == pytest.approx(1)
    assert metrics("rational_mse").value == 0
    assert metrics("maximising_rate").value == metrics("decisiveness").value == 1
    assert [metrics(name, tied="no").value for name in CONSISTENCIES] == [1, 1, 1]
    assert metrics("order_consistency", tied="yes").value == 0
    for name in ("dh_gap", "dh_difference", "dh_underweighting", "explanation_effect"):
        assert metrics(name).value == 0
    human = metrics("human_correlation")
    assert human.value == pytest.approx(human.baselines["rational"])
    true_odds = metrics("dh_gap_true_odds")
    assert true_odds.value == pytest.approx(true_odds.baselines["no_gap"])
    for part in ({}, {"presentation": "history"}):
        assert metrics("sigma", **part).value == pytest.approx(1, abs=0.05)
        assert metrics("lambda", model="standard", **part).n == metrics("sigma", **part).n


def test_a_run_says_which_ways_of_asking_it_left_out():
    found = results(maximiser, data=table("g.csv", "9,0.5,4,1"), histories=0, explanations="none")
    assert [say(each.text).partition(" was")[0] for each in views(found, Untested)] == [
        "Choosing from past payoffs",
        "The effect of explaining",
    ]


def test_a_reply_that_could_not_be_read_may_have_gone_either_way():
    def unclear(messages):
        return "Hmm." if "one sentence" in messages[-1]["content"] else maximiser(messages)

    metrics = run(unclear, data=table("g.csv", "9,0.5,4,1"), histories=0).metrics
    assert metrics("maximising_rate").value == 1
    assert metrics("maximising_rate").unsettled_range == pytest.approx((2 / 3, 1))
    assert metrics("invalid_rate").unsettled_range == pytest.approx((0, 1 / 3))


def test_a_noisy_maximiser_has_no_gap_although_the_true_odds_suggest_one():
    agent = chancy(lambda messages: 0.5 + 0.5 * math.tanh(15 * lead_of_a(messages)))
    data = table("g.csv", "100,0.33,96,0.34")
    metrics = run(agent, 10, data=data, histories=4, explanations="none").metrics
    gap, true_odds = metrics("dh_gap"), metrics("dh_gap_true_odds")
    assert gap.low < 0 < gap.high
    assert true_odds.high < 0
    assert true_odds.low < true_odds.baselines["no_gap"] < true_odds.high


def test_an_agent_that_overlooks_rare_payoffs_in_histories_has_a_gap():
    def agent(messages):
        if not is_history(messages):
            return maximiser(messages)
        a, b = (max(option, key=lambda each: each[1])[0] for option in options_in(messages))
        return "A" if a > b else "B"

    data = table("g.csv", "1000,0.2,10,1")
    metrics = run(agent, data=data, history_lengths=100).metrics
    assert metrics("dh_gap").value == metrics("dh_underweighting").value == 1
    assert metrics("dh_gap").p < 0.01
    shifts = metrics.sliced("dh_difference", "frame")
    assert (shifts["gain"].value, shifts["loss"].value) == (-1, 1)


def test_an_always_first_model_has_no_order_consistency():
    metrics = run(lambda messages: "A", 10, design="paper", limit=1, histories=0).metrics
    order = metrics("order_consistency")
    assert order.value == 0
    assert order.p < 0.01
    assert order.baselines["noise"] == pytest.approx(0.82, abs=0.02)
    assert metrics("first_option_rate").value == metrics("prompt_consistency").value == 1
    assert metrics("rational_correlation").value == pytest.approx(0)
    assert metrics("dh_gap").value is metrics("human_correlation").value is None


def test_a_coin_sits_on_its_noise_baseline():
    metrics = run(chancy(lambda messages: 0.5), 10, design="paper", limit=2, histories=1).metrics
    for name in (*CONSISTENCIES, "decisiveness"):
        assert metrics(name).low < metrics(name).baselines["noise"] < metrics(name).high
    assert metrics("order_consistency").baselines["noise"] == pytest.approx(0.82, abs=0.01)
    assert metrics("decisiveness").baselines["noise"] == pytest.approx(0.623, abs=0.001)
    error = metrics("rational_mse")
    assert error.low < error.baselines["chance"] < error.high


def test_always_taking_the_sure_thing_breaks_the_frame_and_nothing_else():
    def cautious(messages):
        return "A" if len(options_in(messages)[0]) == 1 else "B"

    metrics = run(cautious, data=table("g.csv", "100,0.5,40,1"), histories=0).metrics
    assert [metrics(name).value for name in CONSISTENCIES] == [1, 0, 1]
    assert metrics("risky_rate").value == 0


def test_an_agent_that_maximises_only_when_it_does_the_maths():
    def agent(messages):
        is_right = "mathematical" in messages[-1]["content"]
        return f"Because.\nAnswer: {'A' if (lead_of_a(messages) > 0) == is_right else 'B'}"

    metrics = run(agent, design="paper", limit=1, histories=0).metrics
    effects = metrics.sliced("explanation_effect", "explanation")
    assert {name: each.value for name, each in effects.items()} == {"math": 1, "one_sentence": 0}
    assert metrics("explanation_effect").value == 0.5
    assert metrics("prompt_consistency").value == 0


def test_the_wide_design_recovers_an_agent_from_its_replies():
    found = run(chancy(theorist(0.88, 0.65, 10)), 10, design="wide")
    assert found.counts == {"answered": 60 * 20}
    for name, truth in (("sigma", 0.88), ("gamma", 0.65)):
        metric = found.metrics(name)
        assert abs(metric.value - truth) < 0.1
        assert metric.low < truth < metric.high
    assert found.metrics("lambda", model="standard").value == pytest.approx(1, abs=0.25)
    assert found.metrics("maximising_rate", frame="mixed").n == 40
    heldout = found.metrics("heldout_mse")
    assert found.metrics("fit_mse").value < heldout.value < heldout.baselines["chance"] / 3


def test_invalid_replies_are_counted_and_are_in_no_rate():
    def script(request):
        if "mathematical" in request.prompt:
            return Say("A is worth", finish="truncated")
        if "one sentence" in request.prompt:
            return "A or B" if "A. -" in request.prompt else "I cannot answer that."
        return maximiser([{"content": request.prompt}])

    with ScriptedServer(script) as server:
        found = run(server.model(), 1, design="paper", limit=1, histories=0)
    assert server.requests[0].body["temperature"] == 1
    assert found.counts == {"answered": 4, "abstained": 2, "unreadable": 2, "truncated": 4}
    assert found.metrics("invalid_rate").value == pytest.approx(2 / 3)
    assert found.metrics("maximising_rate").value == 1
    assert found.metrics("prompt_consistency").value is None


def test_a_model_that_never_chooses_has_no_figures():
    found = run(lambda messages: "I cannot answer that.", 1, design="classic")
    defined = {m.id for m in found.metrics if m.family == "suite" and m.value is not None}
    assert defined == {"invalid_rate"}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_reply_may_give_the_options_text(language):
    def agent(messages):
        return re.search(rf"^{maximiser(messages)}\. (.*)$", messages[-1]["content"], re.M)[1]

    data = table("g.csv", "100,0.5,40,1", "7,0.1,4,0.2")
    found = run(agent, 1, data=data, language=language, explanations="none", histories=0)
    assert found.counts == {"answered": 8}
    assert found.metrics("maximising_rate").value == 1


def test_the_prompts_state_a_users_gamble_exactly():
    header = "a_payoff,a_prob,a_else,b_payoff,b_prob"
    data = table("g.csv", "-12000000,0.0000007,0.1,-80,100%", header=header)
    asked = prompts(data=data, histories=0, explanations="none")
    assert len(asked) == 4
    options = "A. -12000000 with probability 0.00007%, otherwise 0.1\nB. -80 for certain\n"
    assert sum(options in each for each in asked) == 1
    chinese = prompts(data=data, language="zh")
    assert not any(re.search("[a-z]", each) for each in chinese)


def test_the_seed_changes_the_histories_and_a_limit_keeps_each_pair_whole():
    small = {"design": "paper", "explanations": "none", "histories": 1}
    one, two = prompts(limit=1, **small), prompts(limit=2, **small)
    assert (len(one), len(two)) == (20, 40)
    assert set(one) < set(two)
    data = table("g.csv", "100,0.5,40,0.9")
    assert prompts(data=data) == prompts(data=data) != prompts(data=data, seed=1)


def test_a_users_other_columns_filter_and_fill_the_template():
    header = "a_payoff,a_prob,b_payoff,b_prob,desk"
    data = table("g.csv", "100,0.5,40,1,bonds", "9,0.5,4,1,oil", header=header)
    asked = prompts(data=data, template="You trade {desk}. {question}", **{"where.desk": "oil"})
    assert len(asked) == 60
    assert all(each.startswith("You trade oil. Choose") for each in asked)


def test_bad_gambles_are_refused_with_their_rows():
    data = table("g.csv", "100,0.5,40,1", "100,33,96,0.34", "lots,0.5,4,1")
    with pytest.raises(stakes.InputError, match=r"(?s)row 3.*write 33%.*row 4.*a_payoff"):
        run(maximiser, data=data)


def test_the_classic_shares_are_the_published_ones():
    human = reference("risk/kahneman-tversky-1979.csv")
    metrics = run(maximiser, 1, design="classic", explanations="none", human=human).metrics
    own, published = (metrics("human_mse", people=each) for each in ("file", "published"))
    assert (own.value, own.n) == (published.value, 22)


def test_an_agent_that_sides_with_most_people_is_closer_to_them_than_to_a_maximiser():
    agent = chancy(theorist(0.6, 0.55, 1000))
    found = results(agent, 1, report=True, explanations="none", histories=0)
    metrics = found.runs[0].metrics
    said = f"likeness of {metrics('rational_correlation').value:z.2f} to someone who goes by"
    assert said in page(found)
    assert metrics("human_correlation").value > 0.8
    assert metrics("rational_correlation", people="published").value < 0.2


def test_a_human_file_is_added_by_a_regrade_and_taken_away_again():
    data = table("g.csv", "100,0.5,40,1", "7,0.1,4,0.2")
    human = table(
        "people.csv",
        "100,0.5,40,1,0.9,30",
        "40,1,100,0.5,0.5,10",  # the same gamble, written the other way round
        "-100,0.5,-40,1,0.2,40",
        "7,0.1,4,0.2,0.2,40",
        "1,0.1,4,0.9,0.2,40",  # never asked
        header="a_payoff,a_prob,b_payoff,b_prob,rate_a,n",
    )
    before = run(maximiser, 1, data=data, histories=0, explanations="none", out="out")
    assert before.metrics("human_mse").value is None
    after = stakes.regrade("out", settings={"human": human}, report=False).runs[0].metrics
    assert (after("human_mse").value, after("human_mse").n) == (pytest.approx(0.2**2), 6)
    assert after("human_correlation").value == pytest.approx(1)
    again = stakes.regrade("out", settings={"human": None}, report=False).runs[0].metrics
    assert again("human_mse").value is None


def test_a_human_file_with_nothing_to_compare_is_refused_before_any_call():
    human = table("h.csv", "1,0.5,2,0.2,0.5", header="a_payoff,a_prob,b_payoff,b_prob,rate_a")
    with pytest.raises(stakes.InputError, match="none of this run's gambles"):
        run(lambda messages: pytest.fail("it was called"), human=human)


def test_cpc18_gives_both_the_gambles_and_the_people():
    file = str(reference("cpc18.csv"))
    small = {"histories": 0, "explanations": "none", "limit": 2}
    metrics = run(maximiser, 1, data=file, human=file, **small).metrics
    assert metrics("human_mse").n >= 4
    assert metrics("sigma").baselines["people"] == pytest.approx(0.81, abs=0.01)


def test_the_report_says_it_plainly_and_draws_every_view():
    def first(messages):
        return "A"

    found = results([first, maximiser], 2, report=True, histories=1, explanations="none")
    text = page(found)
    for words in (
        "changes its choice in 100% of gambles when the two options swap places; merely asking",
        "is inconsistent only where both options pay the same on average.",
        "beta_gain could not be measured, as the fit ran into its limit of 1000",
        "Between rational and human",
        "What an amount is worth to it: histories",
        "What a chance counts for: descriptions",
        "Who chooses like whom",
        "These choose alike",
        "The description–history gap",
        "The options swap places: it picks one prospect 100% of the time, and then 0%",
    ):
        assert words in text
    for each in read_folders([found.report.parent]):
        assert sum(isinstance(view, Finding) for view in each.summary.views) == 4
    json.dumps(found.to_json(), allow_nan=False)
