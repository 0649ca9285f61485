"""Results, comparisons and progress in the terminal."""
