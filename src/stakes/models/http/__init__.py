"""Models behind an endpoint: one file a wire protocol, and what they share."""
