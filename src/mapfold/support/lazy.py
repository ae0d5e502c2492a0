"""Names whose modules are imported when they are first used: start-up is most of a small job's time."""

import sys
from importlib import import_module
from typing import Any

from .garbage import collection_paused


def export(package: str, modules: dict[str, str]) -> None:
    """`modules` gives, for each module of the package, the names that the package offers from it."""
    homes = {name: module for module, names in modules.items() for name in names.split()}
    namespace = vars(sys.modules[package])

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}", name=name)
        with collection_paused():
            module = import_module(f".{homes[name]}", package)
        namespace[name] = module if name == homes[name] else getattr(module, name)
        return namespace[name]

    namespace.update(__all__=list(homes), __getattr__=load, __dir__=lambda: list(homes))
