"""What surrounds any command that calls a model: progress, Ctrl-C, and the results at its end."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from stakes.cluster import using
from stakes.comparison.early import Referee
from stakes.errors import InputError
from stakes.measure.refresh import read_folders
from stakes.models.base import Notify
from stakes.plan.plan import Plan
from stakes.report import files
from stakes.report.lineup import RunResults, language_of, sections
from stakes.report.pick import PickReferee
from stakes.report.terminal.progress import Progress, working
from stakes.results.recorded import Results, pick_of
from stakes.runner.session import Session
from stakes.store.decision import Goal
from stakes.store.records import Store
from stakes.text import phrase


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once all that came back is stored."""

    def __init__(self, results: Results) -> None:
        super().__init__(f"go on with stakes.resume({str(results.folder)!r})")
        self.results = results


@contextlib.contextmanager
def open_session(yes: bool, cluster: str | None = None) -> Iterator[Session]:
    """Within it, a request to terminate stops the run as Ctrl-C does."""
    progress = Progress()
    can_listen = threading.current_thread() is threading.main_thread()
    takes_over = can_listen and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if takes_over:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with using(cluster, progress.notify):
            yield Session(progress, None if yes else progress.confirm, _referee)
    finally:
        if takes_over:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _referee(goal: Goal, plans: Sequence[Plan], store: Store, notify: Notify) -> Referee:
    return (PickReferee if goal.is_pick else Referee)(goal, plans, store, notify)


def conclude(session: Session, folder: Path, wants_report: bool) -> Results:
    recorded, path = read_folders([folder]), None
    chapters = sections(recorded)
    if wants_report and not session.interrupted:
        from stakes.report.html.page import page

        try:
            with working(phrase("Writing the report")):
                text = page(chapters, language_of(recorded))
            path = files.write_text(folder / "report.html", text)
        except InputError as error:  # the figures still stand
            session.watcher.notify(error.wording)
    results = RunResults(
        folder, [each.to_run() for each in recorded], path, sections=chapters, pick=pick_of(folder)
    )
    if session.interrupted:
        raise Interrupted(results)
    return results
