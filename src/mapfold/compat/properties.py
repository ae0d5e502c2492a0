"""Read Hadoop's job properties, whose values are text, and the Java classes that they name."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..errors import UsageError

Properties = Mapping[str, Any]
_LARGEST_LONG = (1 << 63) - 1


def flag(properties: Properties, key: str, default: bool = False) -> bool:
    text = str(properties.get(key, default)).strip().lower()
    if text not in ("true", "false"):
        raise UsageError(f"{key} must be true or false, not {properties[key]!r}")
    return text == "true"


def number(properties: Properties, key: str, default: int, least: int = 0) -> int:
    text = str(properties.get(key, default)).strip()
    if not re.fullmatch(r"[-+]?[0-9]{1,19}", text) or not least <= int(text) <= _LARGEST_LONG:
        raise UsageError(f"{key} must be a whole number from {least} up that fits in 64 bits, not {text!r}")
    return int(text)


def separator(properties: Properties, key: str, may_be_empty: bool = False, default: str = "\t") -> bytes:
    """As in Hadoop, a backslash in it is a backslash."""
    text = str(properties.get(key, default))
    if not text and not may_be_empty:
        raise UsageError(f"{key} cannot be empty")
    return text.encode()


def hadoop_class(role: str, name: str, known: Collection[str]) -> str:
    """The short name of one of Hadoop's own classes, if mapfold has its twin. Any other class is refused."""
    package, _, short = name.strip().rpartition(".")
    if short not in known or (package and not package.startswith("org.apache.hadoop.")):
        raise UsageError(f"the {role} {name} is a Java class that mapfold cannot run; it has {', '.join(known)}")
    return short
