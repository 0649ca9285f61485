"""`stakes suites`."""

import stakes


def command() -> None:
    """List the suites and their options."""
    from stakes.report.terminal import results as terminal

    terminal.show_suites(stakes.list_suites())
