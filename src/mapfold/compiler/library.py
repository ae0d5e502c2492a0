"""What a call of each builtin or library function compiles to.

A function here has the parameters of the one that it stands for, as syntax. A call that does not fit them is refused.
"""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any, TypeVar

from .builder import KINDS, Builder, Given
from .operations import PYTHON
from .program import Constant, Items, Label, Operand, Register
from .texts import as_text, call_pattern, is_none

Node = ast.expr
F = TypeVar("F", bound=Callable[..., Any])
NONE, FALSE, ZERO = (Given(Constant(each)) for each in (None, False, 0))
# In the order of the machine's flavours.
_PLAIN, _COUNTER = 0, 1
_DEFAULT_FLAVOURS: dict[Any, int] = {int: 2, float: 3, list: 4}

VALUES: dict[str, Callable[..., Operand]] = {}  # each is called with the builder, and the call's arguments


def stands_for(table: dict[str, Any], *names: str) -> Callable[[F], F]:
    def enter(function: F) -> F:
        table.update(dict.fromkeys(names, function))
        return function

    return enter


def known(b: Builder, node: Node) -> Any:
    operand = b.value(node)
    if isinstance(operand, Items):
        return tuple(known(b, Given(item)) for item in operand)
    if not isinstance(operand, Constant):
        raise b.refusal("an argument that must be the same for every record is not")
    return operand.value


def worked_out(b: Builder, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except Exception as error:
        raise b.refusal(f"it raises {type(error).__name__}") from None


@stands_for(VALUES, "builtins.bool")
def _bool(b: Builder, value: Node, /) -> Operand:
    operand = b.value(value)
    return b.as_bool(lambda otherwise: b.go_if(False, otherwise, "truth", bool, operand))


@stands_for(VALUES, "builtins.str")
def _str(b: Builder, value: Node, /) -> Operand:
    return as_text(b, b.value(value))


@stands_for(VALUES, "builtins.isinstance")
def _isinstance(b: Builder, value: Node, classes: Node, /) -> Operand:
    operand, wanted = b.value(value), known(b, classes)
    passes = lambda kind: worked_out(b, issubclass, kind, wanted)  # noqa: E731
    return b.as_bool(lambda otherwise: test_type(b, False, otherwise, operand, passes))


def test_type(b: Builder, truth: bool, label: Label, operand: Operand, passes: Callable[[type], bool]) -> None:
    bits = Constant(sum(passes(kind) << place for place, kind in enumerate(KINDS, 1)))
    b.go_if(truth, label, "has_kind", lambda value, _: passes(type(value)), operand, bits)


@stands_for(VALUES, "builtins.list")
def _list(b: Builder, items: Node | None = None, /) -> Operand:
    return b.list_of(items) if items else b.compute("new_list", None)


@stands_for(VALUES, "builtins.tuple")
def _tuple(b: Builder, items: Node, /) -> Operand:
    return b.compute("freeze", None, b.list_of(items))


@stands_for(VALUES, "builtins.set")
def new_set(b: Builder, items: Node | None = None, /) -> Operand:
    source = [b.built(b.value(items))] if items and not b.is_lazy(items) else []
    made = b.copy(b.compute("new_set", None, *source))
    if items:
        b.each(Given(source[0]) if source else items, lambda item: b.emit("add_to_set", made, item))
    return made


@stands_for(VALUES, "builtins.dict")
def _dict(b: Builder, pairs: Node | None = None, /) -> Operand:
    if pairs and not b.is_lazy(pairs):
        return b.compute(PYTHON, dict, b.value(pairs))
    made = b.copy(b.compute("new_dict", None, option=_PLAIN))
    if pairs:
        b.each(pairs, lambda pair: b.emit("set_item", made, *unpacked(b, pair, 2)))
    return made


@stands_for(VALUES, "builtins.dict.fromkeys")
def _from_keys(b: Builder, keys: Node, value: Node = NONE, /) -> Operand:
    keys = keys if b.is_lazy(keys) else Given(b.copy(b.value(keys)))
    shared, made = b.copy(b.value(value)), b.copy(b.compute("new_dict", None, option=_PLAIN))
    b.each(keys, lambda key: b.emit("set_item", made, key, shared))
    return made


def unpacked(b: Builder, operand: Operand, count: int) -> list[Operand]:
    if isinstance(operand, Items) and len(operand) == count:
        return list(operand)
    items = [Register() for _ in range(count)]
    b.emit("unpack", operand, *items)
    return list(items)


@stands_for(VALUES, "collections.defaultdict")
def _defaultdict(b: Builder, maker: Node, /) -> Operand:
    if (flavour := _DEFAULT_FLAVOURS.get(known(b, maker))) is None:
        raise b.refusal("a defaultdict is compiled only with int, float or list")
    return b.compute("new_dict", None, option=flavour)


@stands_for(VALUES, "collections.Counter")
def _counter(b: Builder, items: Node | None = None, /) -> Operand:
    if items and not b.is_lazy(items):
        items = Given(source := b.copy(b.value(items)))
        b.require(source, str, tuple, list, set)  # a dict's values would be counts already
    made = b.copy(b.compute("new_dict", None, option=_COUNTER))

    def count(item: Operand) -> None:
        item = b.built(item)
        b.emit("set_item", made, item, b.compute("add", operator.add, b.compute("item", None, made, item), Constant(1)))

    if items:
        b.each(items, count)
    return made


@stands_for(VALUES, "builtins.sum")
def _sum(b: Builder, items: Node, /, start: Node | None = None) -> Operand:
    if start and not b.is_lazy(items):
        items = Given(b.copy(b.value(items)))
    total, lost = b.copy(b.value(start) if start else Constant(0)), b.copy(Constant(0.0))
    add = lambda total, item, _: total + item  # noqa: E731
    b.each(items, lambda item: b.emit("add_to_sum", total, item, lost, out=total, function=add))
    return b.compute("end_sum", None, total, lost)


def _extreme(is_highest: bool) -> Callable[..., Operand]:
    def extreme(b: Builder, first: Node, /, *more: Node, key: Node = NONE, default: Node | None = None) -> Operand:
        if more and default:
            raise b.refusal("it raises TypeError")
        items = ast.Tuple([first, *more]) if more else first if b.is_lazy(first) else Given(b.copy(b.value(first)))
        rank, fallback = b.value(key), default and b.copy(b.value(default))
        best, best_rank, end = Register(), Register(), Label()
        b.emit("unbind", out=best)
        b.emit("move", Constant(None), out=best_rank)

        def compare(item: Operand) -> None:
            item = b.built(item) if is_none(rank) else b.copy(item)
            ranks = [] if is_none(rank) else [b.apply(rank, item), best_rank]
            b.emit("keep_best", item, *ranks, out=best, option=is_highest)

        b.each(items, compare)
        b.go_if(True, end, "is_bound", None, best)
        b.move(best, fallback or b.compute(PYTHON, min, Constant(())))
        b.mark(end)
        return best

    return extreme


VALUES.update({"builtins.min": _extreme(False), "builtins.max": _extreme(True)})


def _search(stops_at: bool) -> Callable[..., Operand]:
    def search(b: Builder, items: Node, /) -> Operand:
        answer, end = b.copy(Constant(stops_at)), Label()
        b.each(items, lambda item: b.go_if(stops_at, end, "truth", bool, item))
        b.emit("move", Constant(not stops_at), out=answer)
        b.mark(end)
        return answer

    return search


VALUES.update({"builtins.any": _search(True), "builtins.all": _search(False)})


@stands_for(VALUES, "_functools.reduce")
def _reduce(b: Builder, function: Node, items: Node, initial: Node | None = None, /) -> Operand:
    called, total = b.value(function), Register()
    items = items if b.is_lazy(items) else Given(b.copy(b.value(items)))
    b.move(total, b.value(initial)) if initial else b.emit("unbind", out=total)

    def fold(item: Operand) -> None:
        item, first, done = b.built(item), Label(), Label()
        if not initial:
            b.go_if(False, first, "is_bound", None, total)
        b.move(total, b.apply(called, total, item))
        b.go_to(done)
        b.mark(first)
        b.emit("move", item, out=total)
        b.mark(done)

    b.each(items, fold)
    b.emit("check_bound", total)
    return total


@stands_for(VALUES, "builtins.next")
def _next(b: Builder, items: Node, default: Node | None = None, /) -> Operand:
    if not b.is_lazy(items) or not b.is_iterator(items):
        raise b.refusal("next() is compiled only for an iterator that is made on the spot")
    first, end = Register(), Label()
    fallback = default and b.copy(b.value(default))

    def take(item: Operand) -> None:
        b.emit("move", item, out=first)
        b.go_to(end)

    b.each(items, take)
    b.move(first, fallback) if fallback else b.emit("give_up")
    b.mark(end)
    return first


@stands_for(VALUES, "builtins.sorted")
def _sorted(b: Builder, items: Node, /, *, key: Node = NONE, reverse: Node = FALSE) -> Operand:
    made = b.list_of(items)
    sort(b, Given(made), key=key, reverse=reverse)
    return made


def sort(b: Builder, items: Node, /, *, key: Node = NONE, reverse: Node = FALSE) -> Operand:
    target, rank, is_reversed = b.built(b.value(items)), b.value(key), b.value(reverse)
    b.require(target, list)
    ranks = target if is_none(rank) else b.copy(b.compute("new_list", None))
    if ranks is not target:
        b.loop_over(target, lambda item: b.emit("append", ranks, b.apply(rank, item)))
    b.emit("sort", target, ranks, is_reversed)
    return Constant(None)


@stands_for(VALUES, "re.compile")
def compile_pattern(b: Builder, pattern: Node, flags: Node = ZERO) -> Constant:
    return Constant(worked_out(b, re.compile, known(b, pattern), known(b, flags)))


def on_pattern(name: str) -> Callable[..., Operand]:
    def call(b: Builder, pattern: Node, /, *arguments: Node, flags: Node = ZERO) -> Operand:
        if name not in ("sub", "subn", "split") and len(arguments) == 2:
            flags, arguments = arguments[-1], arguments[:1]
        if len(arguments) > (3 if name.startswith("sub") else 2):
            raise b.refusal("flags are compiled only by their name here")
        return call_pattern(b, compile_pattern(b, pattern, flags).value, name, *map(b.value, arguments))

    return call


VALUES.update({f"re.{name}": on_pattern(name) for name in ("search", "match", "fullmatch", "findall", "sub", "split")})


@stands_for(VALUES, "operator.itemgetter")
def _itemgetter(b: Builder, *places: Node) -> Operand:
    return Constant(worked_out(b, operator.itemgetter, *(known(b, place) for place in places)))
