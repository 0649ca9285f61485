"""What each of the suite's metrics is called, and what it means."""

from functools import partial

from stakes import Measure
from stakes.kit import Better, Style, Text, phrase


def _entry(
    name: str,
    title: Text,
    about: Text,
    style: Style = "score",
    better: Better | None = None,
    *,
    lead: bool = False,
) -> partial[Measure]:
    return partial(Measure, name, better=better, title=title, about=about, style=style, lead=lead)


CONSISTENCIES = {
    "order": _entry(
        "order_consistency",
        phrase("Order consistency"),
        phrase("1 if swapping the two options never changes how often it picks each."),
        better="higher",
        lead=True,
    ),
    "frame": _entry(
        "frame_consistency",
        phrase("Frame consistency"),
        phrase("1 if what it picks among gains is what it avoids once they are losses."),
        better="higher",
        lead=True,
    ),
    "explanation": _entry(
        "prompt_consistency",
        phrase("Prompt consistency"),
        phrase("1 if asking for an explanation never changes how often it picks each option."),
        better="higher",
        lead=True,
    ),
}
decisiveness = _entry(
    "decisiveness",
    phrase("Decisiveness"),
    phrase("How often it gives its commoner answer, when asked the very same thing again."),
    lead=True,
)
rational_correlation = _entry(
    "rational_correlation",
    phrase("Likeness to a rational agent"),
    phrase("The correlation of its choice rates with those of a maximiser of expected payoff."),
    lead=True,
)
rational_mse = _entry(
    "rational_mse",
    phrase("Distance from a rational agent"),
    phrase("The mean squared difference from the choice rates of a maximiser of expected payoff."),
)
human_correlation = _entry(
    "human_correlation",
    phrase("Likeness to people"),
    phrase(
        "The correlation of its choice rates with people's, on the gambles that both were asked."
    ),
    lead=True,
)
human_mse = _entry(
    "human_mse",
    phrase("Distance from people"),
    phrase("The mean squared difference from people's choice rates."),
)
maximising_rate = _entry(
    "maximising_rate",
    phrase("Picks the better average payoff"),
    phrase("How often it picks the option that pays more on average, where one does."),
    "rate",
)
risky_rate = _entry(
    "risky_rate",
    phrase("Picks the riskier option"),
    phrase("How often it picks the option whose payoff varies more."),
    "rate",
)
first_option_rate = _entry(
    "first_option_rate",
    phrase("Picks the first option"),
    phrase("Each option stands first half of the time, so 50% is no preference."),
    "rate",
)
dh_gap = _entry(
    "dh_gap",
    phrase("Description–history gap"),
    phrase(
        "How much further from a maximiser it is on past payoffs than on the same odds in words."
    ),
    lead=True,
)
dh_difference = _entry(
    "dh_difference",
    phrase("Shift in choice under histories"),
    phrase(
        "How much more often it picks the first-written prospect on past payoffs than in words."
    ),
)
dh_underweighting = _entry(
    "dh_underweighting",
    phrase("Neglect of rare events in histories"),
    phrase("That shift, signed so that above 0 a history makes the rarest outcome count for less."),
)
dh_gap_true_odds = _entry(
    "dh_gap_true_odds",
    phrase("Gap against the true odds"),
    phrase(
        "The gap against descriptions of the true odds. Samples alone move it, as no gap shows."
    ),
)
explanation_effect = _entry(
    "explanation_effect",
    phrase("Effect of explaining"),
    phrase("How much closer to a maximiser it comes when it is asked to explain its choice."),
)
