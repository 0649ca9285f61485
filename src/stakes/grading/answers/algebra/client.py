"""The caller's side, which does not import SymPy."""

from functools import lru_cache

from stakes.grading.worker import UnfinishedError, Worker

SECONDS_TO_COMPARE = 10

_worker = Worker("The maths checker", "stakes.grading.answers.algebra.symbolic")
stop_worker = _worker.stop


@lru_cache(maxsize=4096)
def equivalent(said: str, wanted: str) -> tuple[bool | None, str]:
    """Whether two LaTeX expressions are equal (None if too costly to say), and the first's form.

    Running out of time says nothing of the answer, so it raises UnfinishedError.
    """
    try:
        equal, form = _worker.ask(said, wanted, seconds=SECONDS_TO_COMPARE)
    except UnfinishedError:
        raise UnfinishedError(
            f"The maths checker did not finish within {SECONDS_TO_COMPARE:g} s. `stakes resume`"
            " tries again. If it never does, have a judge decide with `stakes regrade --judge"
            " MODEL`, or accept the gap with `stakes resume --set max_failed=N`."
        ) from None
    return equal, form
