"""The layers in pyproject.toml order the packages. This holds inside each of them too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import mapfold

ROOT = Path(mapfold.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported_by(path):
    """Even inside a function, or only for a type checker."""
    package = ".".join(path.parent.relative_to(ROOT.parent).parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{module}.{alias.name}") in MODULES else module for alias in node.names)


def test_no_imports_go_round_in_a_circle():
    imports = {name: (MODULES.keys() & imported_by(path)) - {name} for name, path in MODULES.items()}
    order = list(TopologicalSorter(imports).static_order())  # which raises, and names the circle
    assert order.index("mapfold.errors") < order.index("mapfold.job") < order.index("mapfold.cli.run")
