"""One folder a command, with its logic, its page and its terminal output."""
