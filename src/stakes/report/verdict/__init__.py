"""The verdict: what to do, in everyday words. Every form of the report opens with it."""
