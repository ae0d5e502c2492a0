"""The Python that each of the machine's operations stands for, and the functions that have no effect but their result.

To compile one more function or method, name it here. To make it faster than a call, write its usual case in
`kernels/machine` and give it a line in `library.py`.
"""

import ast
import functools
import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ..kernels import CharacterTable

Function = Callable[..., Any]
PYTHON = "call_python"  # the operation that only calls its function

OPERATORS: dict[type[ast.AST], tuple[str, Function]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("subtract", operator.sub),
    ast.Mult: ("multiply", operator.mul),
    ast.Div: ("divide", operator.truediv),
    ast.FloorDiv: ("floor_divide", operator.floordiv),
    ast.Mod: ("modulo", operator.mod),
    ast.USub: ("negate", operator.neg),
    ast.UAdd: (PYTHON, operator.pos),
    ast.Invert: (PYTHON, operator.invert),
    ast.Pow: ("power", operator.pow),
    ast.LShift: (PYTHON, operator.lshift),
    ast.RShift: (PYTHON, operator.rshift),
    ast.BitAnd: (PYTHON, operator.and_),
    ast.BitOr: (PYTHON, operator.or_),
    ast.BitXor: (PYTHON, operator.xor),
}
# The test, its function, whether the operands change places, and whether the answer is reversed.
COMPARISONS: dict[type[ast.AST], tuple[str, Function, bool, bool]] = {
    ast.Eq: ("equal", operator.eq, False, False),
    ast.NotEq: ("equal", operator.eq, False, True),
    ast.Lt: ("less", operator.lt, False, False),
    ast.Gt: ("less", operator.lt, True, False),
    ast.LtE: ("at_most", operator.le, False, False),
    ast.GtE: ("at_most", operator.le, True, False),
    ast.In: ("contains", operator.contains, True, False),
    ast.NotIn: ("contains", operator.contains, True, True),
}
# Functions of one argument that have an operation of their own.
UNARY_FUNCTIONS = {
    "builtins.len": "length",
    "builtins.int": "to_int",
    "builtins.float": "to_float",
    "builtins.abs": "absolute",
    "builtins.ord": "code",
    "builtins.round": "round",
    "math.floor": "floor",
    "math.sqrt": "square_root",
    "json.loads": "load_json",
    "json.dumps": "dump_json",
}
BINARY_FUNCTIONS = {"builtins.round": "round", "_operator.add": "add", "_operator.mul": "multiply"}
# Methods that have one, by their number of arguments; and its option.
METHODS = {
    **dict.fromkeys([("split", 1), ("split", 2)], ("split_at", 0)),
    **{
        (name, count): ("find", option)
        for option, name in enumerate(["find", "rfind", "index", "rindex"])
        for count in (1, 2)
    },
    ("rsplit", 2): ("split_at_last", 0),
    ("partition", 1): ("partition", 0),
    ("rpartition", 1): ("partition", 1),
    ("count", 1): ("count", 0),
    ("replace", 2): ("replace", 0),
    ("join", 1): ("join", 0),
}
MUTATING_METHODS = {
    ("append", 1): "append",
    ("add", 1): "add_to_set",
    ("pop", 0): "pop",
    ("pop", 1): "pop",
    ("setdefault", 2): "set_default",
}
ADDING = ("add", "add_in_place", "add_to_sum")
MUTATING_OPERATIONS = {*MUTATING_METHODS.values(), "set_item", "sort", "add_in_place", "check_immutable"}

PURE_FUNCTIONS = {
    "builtins": "abs ascii bin chr complex divmod float format hash hex int len oct ord pow repr round str",
    "calendar": "isleap monthrange weekday",
    "html": "escape unescape",
    "json": "dumps loads",
    "math": "*",
    "posixpath": "basename dirname split splitext",
    "re": "escape",
    "string": "capwords",
    "unicodedata": "category combining decimal digit east_asian_width name normalize numeric",
    "urllib.parse": "parse_qs parse_qsl quote quote_plus unquote unquote_plus",
    "zlib": "adler32 crc32",
    "_bisect": "bisect_left bisect_right",
    "_operator": "add mul sub truediv neg",
}
# Those whose result stays an object. Only Python looks into it, and nothing that is compiled can change it.
OBJECT_MAKERS = {
    "datetime": "date datetime time timedelta",
    "datetime.date": "fromisoformat fromordinal fromtimestamp",
    "datetime.datetime": "fromisoformat fromtimestamp strptime utcfromtimestamp",
    "time": "strptime",
    "urllib.parse": "urlparse urlsplit",
    "_hashlib": "openssl_md5 openssl_sha1 openssl_sha256",
}
TIMES = {"datetime": "date datetime time timedelta"}
_OBJECT_TYPES = TIMES | {
    "builtins": "bytes",
    "time": "struct_time",
    "urllib.parse": "ParseResult SplitResult",
    "_hashlib": "HASH",
}
# Those that take an iterable, of which they are given a list.
PURE_FUNCTIONS_OF_ITERABLES = {
    "heapq": "nlargest nsmallest",
    "math": "fsum prod",
    "statistics": "fmean mean median mode pstdev pvariance stdev variance",
}
PURE_ITERATORS = {"itertools": "combinations combinations_with_replacement permutations product zip_longest"}
PURE_METHODS = {
    *(name for name in dir(str) if not name.startswith("_") and name not in ("format_map", "maketrans")),
    *("date", "time", "isoformat", "isoweekday", "strftime", "timestamp", "toordinal", "total_seconds", "weekday"),
    *("decode", "hex", "hexdigest"),
    *("bit_count", "bit_length", "is_integer", "copy", "get", "most_common", "total"),
    *("difference", "intersection", "isdisjoint", "issubset", "issuperset", "symmetric_difference", "union"),
}


def full_name(function: Any) -> str:
    """Such as `math.sqrt` or `builtins.dict.fromkeys`, if its module has it under that name; otherwise empty."""
    module, name = getattr(function, "__module__", None), getattr(function, "__name__", None)
    if isinstance(owner := getattr(function, "__self__", None), type) and full_name(owner):
        return f"{full_name(owner)}.{name}"
    is_there = isinstance(name, str) and getattr(sys.modules.get(str(module)), name, None) is function
    return f"{module}.{name}" if is_there else ""


def is_listed(name: str, table: dict[str, str]) -> bool:
    module, _, short = name.rpartition(".")
    return table.get(module) == "*" or short in table.get(module, "").split()


def opaque_types() -> frozenset[type]:
    """A module that has not been imported can have made none."""
    modules = {name: vars(sys.modules[name]) for name in _OBJECT_TYPES if sys.modules.get(name)}
    return frozenset(names[each] for module, names in modules.items() for each in _OBJECT_TYPES[module].split())


def is_plain_named_tuple(kind: Any) -> bool:
    """One that has only its fields, and none of the user's code."""
    if type(kind) is not type or kind.__bases__ != (tuple,) or not getattr(kind, "_fields", ()):
        return False
    members = (getattr(each, "__func__", each) for name, each in vars(kind).items() if "__annotat" not in name)
    return all(
        each.__globals__["__name__"].partition("_")[0] in ("collections", "namedtuple")
        if isinstance(each, FunctionType)
        else not isinstance(each, property)
        for each in members
    )


def with_keywords(function: Function, names: list[str]) -> Function:
    """Takes the keyword arguments last, by position."""
    count = len(names)
    if not count:
        return function
    return lambda *given: function(*given[:-count], **dict(zip(names, given[-count:], strict=True)))


@functools.lru_cache(64)
def method_table(name: str) -> CharacterTable:
    """What a method of strings makes of each character."""
    if name in ("islower", "isupper"):  # y for one of that case, and n for one of another
        probe = "a" if name == "islower" else "A"
        return CharacterTable(
            lambda each: "y" if getattr(each, name)() else "" if getattr(probe + each, name)() else "n"
        )
    # The lower case of Σ depends on its neighbours. A text of two characters sends it to Python.
    return CharacterTable(lambda each: "σς" if (each, name) == ("Σ", "lower") else getattr(each, name)())
