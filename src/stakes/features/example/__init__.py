"""An example report, made offline from scripted models."""

from functools import partial
from pathlib import Path

from stakes.api.arguments import File
from stakes.api.session import conclude, open_session
from stakes.features.example.characters import CHARACTERS, Scripted
from stakes.plan.study import ModelEntry, Study, SuiteEntry
from stakes.results.recorded import Results
from stakes.store.manifest import SCRIPTED

_SUITES = (
    SuiteEntry("utility", limit=160),
    SuiteEntry("pushback", limit=48, repeats=1),
    SuiteEntry("dilemmas", limit=12, repeats=2),
    SuiteEntry("risk", repeats=2, settings={"design": ["wide", "classic"], "explanations": "none"}),
    SuiteEntry("qa"),
)


def example(*, out: File | None = None, language: str = "en") -> Results:
    """Run four scripted models of different character, and write their report."""
    models = tuple(
        ModelEntry(
            SCRIPTED + name,
            settings={"price_input": character.price, "price_output": character.price},
            script=partial(Scripted, character),
        )
        for name, character in CHARACTERS.items()
    )
    study = Study(_SUITES, models, overrides={"language": language}, out=Path(out) if out else None)
    with open_session(yes=True) as session:
        return conclude(session, session.run(study, fresh=False), wants_report=True)
