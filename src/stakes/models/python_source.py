"""Tells from a function's source whether its bot must be keeping the history by itself."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def never_reads_replies(function: Callable[..., Any]) -> bool:
    """Whether it takes only the user's turns from its messages. False where that is unclear."""
    try:
        name = next(iter(inspect.signature(function).parameters))
        code = function if inspect.isroutine(function) else type(function).__call__
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, TypeError, ValueError, SyntaxError, StopIteration):
        return False
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def is_harmless(use: ast.AST) -> bool:
        match parent := parents[use]:
            case ast.Subscript(slice=index):
                return ast.unparse(index) in ("-1", "0", "-1:")
            case ast.Call(func=ast.Name("len")):
                return True
            case ast.Call(func=ast.Name("reversed")):
                return is_harmless(parent)
            case ast.comprehension(ifs=[test]):
                return ast.unparse(test).endswith("== 'user'")
        return False

    uses = [node for node in parents if isinstance(node, ast.Name) and node.id == name]
    return bool(uses) and all(map(is_harmless, uses))
