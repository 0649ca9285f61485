"""Running plans: the order of play, and the cache, the sender and the log of each call."""
