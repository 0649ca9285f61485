"""Scripted models that answer by chance, and alike in whatever order their calls arrive."""

import random
from pathlib import Path

from stakes.api.session import conclude, open_session
from stakes.messages import Reply
from stakes.models.base import Model
from stakes.plan.study import ModelEntry, Study, SuiteEntry


def run_by_chance(suite, answer, data, repeats=None, conditions=None, **settings):
    """The runs of `answer(request, dice)`. A call's seed comes from its conversation and repeat."""

    class Chancy(Model):
        billed = False

        async def complete(self, request):
            return Reply(answer(request, random.Random(request.seed)))

    study = Study(
        suites=(SuiteEntry(suite, str(data), repeats=repeats, settings=settings),),
        models=(ModelEntry("scripted/chance", script=lambda items: Chancy()),),
        conditions=conditions or {},
        out=Path("out"),
    )
    with open_session(yes=True) as session:
        return conclude(session, session.run(study, fresh=False), wants_report=False).runs
