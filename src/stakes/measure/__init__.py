"""From a run's rows to its figures: as graded, as the guesses may have gone, and as reviewed."""
