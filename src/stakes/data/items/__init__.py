"""A table to typed items."""
