"""Why models fail: suspect keys, groups of errors, and questions that repeat each other."""
