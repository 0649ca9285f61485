"""What import-linter cannot say about the source."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import grimp

import stakes


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in Path(stakes.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("stakes", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
