"""The built-in suites. Each is a module with a `suite`, and knows no other suite."""

# Those of the tour, and of `stakes run -m MODEL` with no suite named.
BEHAVIOURAL = ("utility", "pushback", "dilemmas", "risk")
BUILT_IN = (
    *BEHAVIOURAL,
    "actions",
    *("bbq", "refusal", "qa", "extract", "code", "repo", "format", "tools", "grounding"),
)
# The module of each, and of the suites that stand behind other commands and are not listed.
MODULES = {name: name for name in (*BUILT_IN, "arena", "costs")} | {"prompts": "arena.collecting"}
MODULES |= {"draft": "draft", "draft_check": "draft.checking"}
