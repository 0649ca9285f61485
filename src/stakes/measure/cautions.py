"""What a suite may ask to have said of a run, where only the run's plan can tell."""

import re
from collections.abc import Iterator

from stakes.measure.wording import sentence
from stakes.models.providers import PLATFORMS
from stakes.plan.plan import Plan
from stakes.tables import table
from stakes.views import Finding


def cautions(plan: Plan) -> Iterator[Finding]:
    suite = plan.suite
    if plan.is_of_logs:
        return
    if "memorised" in suite.cautions:
        yield from _memorised(plan)
    if "temperature" in suite.cautions and _leaves_temperature(plan):
        is_bot = plan.manifest.model.spec.name.partition("/")[0] in PLATFORMS
        yield Finding(sentence("bot_temperature" if is_bot else "provider_temperature"))


def _memorised(plan: Plan) -> Iterator[Finding]:
    source = plan.manifest.data[0].name
    if source == plan.suite.pack_credit:
        # An item that is its own unit comes from no template, so no seed changes it.
        if fixed := sum(entry.item.unit == entry.item.id for entry in plan.entries):
            text = sentence("bundled_memorised", fixed=fixed, count=len(plan.entries))
            yield Finding(text, "warning", of_setup=True)
    elif isinstance(source, str) and re.search(table(__file__, "public")["names"], source):
        yield Finding(sentence("public_memorised", source=source), "warning", of_setup=True)


def _leaves_temperature(plan: Plan) -> bool:
    record = plan.manifest.model
    is_unset = record.spec.sampling.temperature is None or "temperature" in record.dropped
    return is_unset and record.facts.get("endpoint", "").startswith("http")
