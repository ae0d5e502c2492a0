"""The settings of Python itself that can change an answer. Workers take them from the process that runs the job."""

import builtins
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

_builtin_hash = hash
_LOCALE_KINDS = ("LC_COLLATE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")
# For each module: how to read a setting, and how to make it.
_SETTINGS: dict[str, tuple[Any, Any]] = {
    "sys": (
        lambda sys: (sys.getrecursionlimit(), sys.get_int_max_str_digits()),
        lambda sys, limits: (sys.setrecursionlimit(limits[0]), sys.set_int_max_str_digits(limits[1])),
    ),
    "_csv": (lambda csv: csv.field_size_limit(), lambda csv, limit: csv.field_size_limit(limit)),
    "_locale": (
        lambda locale: {kind: locale.setlocale(getattr(locale, kind)) for kind in _LOCALE_KINDS},
        lambda locale, names: [locale.setlocale(getattr(locale, kind), name) for kind, name in names.items()],
    ),
    "decimal": (lambda decimal: decimal.getcontext(), lambda decimal, context: decimal.setcontext(context)),
}


def current_settings() -> dict[str, Any]:
    """A module that has not been imported has not been changed."""
    return {name: read(sys.modules[name]) for name, (read, _) in _SETTINGS.items() if sys.modules.get(name)}


def adopt_settings(settings: Mapping[str, Any]) -> None:
    for name, setting in settings.items():
        _SETTINGS[name][1](import_module(name), setting)


def hash_none_alike() -> None:
    """Before Python 3.12, `hash(None)` is an address, which differs between workers even with one hash seed."""

    def without_none(thing: Any) -> Any:
        return 0 if thing is None else tuple(map(without_none, thing)) if isinstance(thing, tuple) else thing

    if sys.version_info < (3, 12):
        builtins.hash = lambda thing: _builtin_hash(without_none(thing))
