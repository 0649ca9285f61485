"""A run folder on disk: its database, its format and migrations, and what each run records."""
