"""From a study to the plan of each run: settings, suites, items and the estimate of its cost."""
