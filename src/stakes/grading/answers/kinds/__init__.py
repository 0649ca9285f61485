"""Read a value of one kind, and compare it with the key."""
