"""The methods of strings and of regular expressions, and formatting."""

import re
import string
from collections.abc import Sequence
from typing import Any

from ..kernels import CharacterTable, MethodCaller
from ..tokens.regex_nodes import translated
from .builder import Builder
from .operations import METHODS, PYTHON, method_table
from .program import Constant, Items, Label, Operand

_EVERY_CHARACTER = ("isalnum", "isalpha", "isdecimal", "isdigit", "isnumeric", "isspace")
_SIDES = {"lstrip": 1, "rstrip": 2, "strip": 3}
_SEARCHES = ("search", "match", "fullmatch")
_CONVERSIONS = {"r": repr, "a": ascii}
TESTS = {*_EVERY_CHARACTER, "islower", "isupper", "startswith", "endswith"}
PATTERN_METHODS = {*_SEARCHES, "findall", "sub", "subn", "split"}


def text_of(operand: Operand) -> str | None:
    return operand.value if isinstance(operand, Constant) and type(operand.value) is str else None


def is_none(operand: Operand) -> bool:
    return isinstance(operand, Constant) and operand.value is None


def test_text(b: Builder, truth: bool, label: Label, name: str, text: Operand, *arguments: Operand) -> None:
    details: dict[str, Any] = {}
    if name in ("startswith", "endswith"):
        operation, details["option"] = "has_edge" if len(arguments) == 1 else PYTHON, 2 * (name == "endswith")
    else:
        operation = PYTHON if arguments else "has_only" if name in _EVERY_CHARACTER else "has_case"
        details["helper"] = method_table(name)
    b.go_if(truth, label, operation, MethodCaller(name), text, *arguments, **details)


def call_method(b: Builder, name: str, text: Operand, *arguments: Operand) -> Operand:
    """Any method with no effect, whatever the receiver turns out to be. Each operation takes only a string itself."""
    function, count = MethodCaller(name), len(arguments)
    first = arguments[0] if arguments else Constant(None)
    if name in TESTS:
        return b.as_bool(lambda otherwise: test_text(b, False, otherwise, name, text, *arguments))
    if name == "split" and count <= 2 and is_none(first):
        split = lambda text, *most: text.split(None, *most)  # noqa: E731
        return b.compute("split_at_spaces", split, text, *arguments[1:], helper=method_table("isspace"))
    if name in _SIDES and count <= 1 and (is_none(first) or text_of(first) is not None):
        table = method_table("isspace") if is_none(first) else CharacterTable(str(text_of(first)).__contains__)
        return b.compute("strip", function, text, *arguments, option=_SIDES[name], helper=table)
    if name in ("lower", "upper", "casefold") and not count:
        return b.compute("map_characters", function, text, helper=method_table(name))
    if name == "translate" and count == 1 and isinstance(first, Constant) and _is_mapping(first.value):
        table = CharacterTable(lambda each: each.translate(first.value))
        return b.compute("map_characters", lambda text: text.translate(first.value), text, helper=table)
    if name == "format" and (pieces := _fields(b, text_of(text), arguments)) is not None:
        return joined(b, pieces)
    operation, option = METHODS.get((name, count), (PYTHON, 0))
    return b.compute(operation, function, text, *arguments, option=option)


def _is_mapping(table: Any) -> bool:
    """Whether `translate` can take it, for any character."""

    def is_code(code: object) -> bool:
        return type(code) is int and 0 <= code < 0x110000

    return type(table) is dict and all(each is None or type(each) is str or is_code(each) for each in table.values())


def formatted(b: Builder, value: Operand, conversion: str | None, spec: Operand) -> Operand:
    """One field of an f-string."""
    if conversion:
        value = as_text(b, value) if conversion == "s" else b.compute(PYTHON, _CONVERSIONS[conversion], value)
    if text_of(spec) == "":
        return as_text(b, value)
    if decimals := re.fullmatch(r"\.([1-9])f", text_of(spec) or ""):
        return b.compute("to_fixed", format, value, spec, option=int(decimals[1]))
    width = re.fullmatch(r"(?:0([0-9]{1,2}))?d|0([0-9]{1,2})", text_of(spec) or "")
    details = {"option": int(width[1] or width[2] or 0)} if width else {}
    return b.compute("to_text" if width else PYTHON, format, value, spec, **details)


def as_text(b: Builder, value: Operand) -> Operand:
    return b.compute("to_text", str, value, option=-1)


def joined(b: Builder, pieces: Sequence[Operand]) -> Operand:
    pieces = [piece for piece in pieces if text_of(piece) != ""] or [Constant("")]
    return pieces[0] if len(pieces) == 1 else b.compute("concatenate", lambda *texts: "".join(texts), *pieces)


def _fields(b: Builder, template: str | None, arguments: Sequence[Operand]) -> list[Operand] | None:
    """The pieces of `template.format(*arguments)`, if it takes each of them in turn."""
    try:
        parts = list(string.Formatter().parse(template or "{"))
    except ValueError:
        return None
    fields = [part for part in parts if part[1] is not None]
    names = [name for _, name, spec, conversion in fields if "{" not in str(spec) and not conversion]
    if len(fields) != len(arguments) or names not in ([""] * len(fields), list(map(str, range(len(fields))))):
        return None
    pieces: list[Operand] = []
    for literal, name, spec, _ in parts:
        pieces.append(Constant(literal))
        if name is not None:
            value, *arguments = arguments
            pieces.append(formatted(b, value, None, Constant(spec)))
    return pieces


def percent(b: Builder, template: Operand, arguments: Operand) -> Operand | None:
    """`template % arguments`, if those are written out as a tuple and the template has only %s and %d."""
    parts = re.split("(%[sd])", text_of(template) or "%")
    if not isinstance(arguments, Items) or len(arguments) != len(parts) // 2 or "%" in "".join(parts[::2]):
        return None
    pieces: list[Operand] = list(map(Constant, parts))
    for at, (sign, value) in enumerate(zip(parts[1::2], arguments, strict=True)):
        whole = lambda number: "%d" % (number,)  # noqa: E731, UP031
        pieces[2 * at + 1] = as_text(b, value) if sign == "%s" else b.compute("to_text", whole, value)
    return joined(b, pieces)


def call_pattern(b: Builder, pattern: re.Pattern[str], name: str, *arguments: Operand) -> Operand:
    found, function = translated(pattern), getattr(pattern, name)
    text = arguments[-1] if len(arguments) == 1 + (name == "sub") else None
    if found and text and name in _SEARCHES:
        return b.compute("match", None, text, option=_SEARCHES.index(name), helper=found.new_regex())
    if found and text and not found.can_be_empty:
        if name in ("findall", "finditer"):
            return b.compute("find_all", None, text, option=name == "finditer", helper=found.new_regex(), pattern=found)
        if name == "split" and not pattern.groups:
            return b.compute("split_at_matches", None, text, helper=found.new_regex(), pattern=found)
        if name == "sub" and "\\" not in (text_of(arguments[0]) if text_of(arguments[0]) is not None else "\\"):  # type: ignore[operator]
            pieces = b.compute("split_at_matches", None, text, helper=found.new_regex(), pattern=found)
            return b.compute("join", None, arguments[0], pieces)
    if name in (*_SEARCHES, "finditer"):
        raise b.refusal("the machine cannot match this regular expression")
    return b.compute(PYTHON, function, *arguments)
