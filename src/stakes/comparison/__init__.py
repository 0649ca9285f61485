"""Runs side by side: paired differences, rankings and the gate."""
