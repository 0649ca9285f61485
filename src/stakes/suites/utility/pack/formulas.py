"""The templates of formulas.toml, and the Jinja expressions that they share with judgement.toml."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import msgspec

from stakes.suites.common.files import toml_pack
from stakes.suites.utility.pack import templates
from stakes.suites.utility.pack.templates import Choice, Draw, Problem, Template

_FUNCTIONS: list[Any] = [abs, list, min, round, sorted, sum, zip, Fraction, Choice]
_FUNCTIONS += [math.ceil, math.comb, math.floor, math.isqrt]
_FUNCTIONS += [templates.clock, templates.four, templates.rounded]


class _Formula(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    domain: str
    costs: dict[str, float]
    slots: dict[str, list[int] | str]
    answer: str
    options: tuple[str, str] | None = None

    def write(self, draw: Draw, hidden: Draw) -> Problem:
        slots: dict[str, Any] = {"draw": draw, "hidden": hidden}
        for name, how in self.slots.items():
            slots[name] = compiled(how)(slots) if isinstance(how, str) else draw.integer(*how)
        answer = compiled(self.answer)
        if not self.options:
            return Problem(answer(slots), slots)
        fact, values = self.options
        choice = Choice.of(slots[values], slots[fact], lambda value: answer(slots | {fact: value}))
        return Problem(choice, slots)


def read() -> list[Template]:
    formulas = msgspec.convert(toml_pack(__file__, "formulas"), dict[str, _Formula])
    return [Template(name, each.domain, each.costs, each.write) for name, each in formulas.items()]


@cache
def compiled(expression: str) -> Callable[..., Any]:
    import jinja2

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
    environment.globals |= {function.__name__: function for function in _FUNCTIONS}
    return environment.compile_expression(expression, undefined_to_none=False)
