"""The loop that each builtin or library iterator compiles to. As in `library`, the parameters are syntax."""

import ast
import csv
import io
import operator
from collections.abc import Callable

from .builder import Body, Builder, Given
from .library import FALSE, ZERO, Node, known, on_pattern, stands_for, unpacked, worked_out
from .operations import PYTHON
from .program import Constant, Items, Label, Operand, Register
from .texts import is_none

ITERATORS: dict[str, Callable[..., None]] = {}  # each is called with the builder, the loop's body, and the arguments


def _whole(b: Builder, node: Node) -> Register:
    return b.copy(b.compute("check_int", None, b.value(node)))


@stands_for(ITERATORS, "builtins.range")
def _range(b: Builder, body: Body, first: Node, second: Node | None = None, third: Node | None = None, /) -> None:
    at, stop = _whole(b, first if second else ZERO), _whole(b, second or first)
    if type(step := known(b, third) if third else 1) is not int or not step:
        raise b.refusal("a range's step must be a constant int")
    start, end = b.mark(Label()), Label()
    b.go_if(False, end, "less", operator.lt, *((at, stop) if step > 0 else (stop, at)))
    body(at)
    b.emit("add", at, Constant(step), out=at, function=operator.add)
    b.emit("repeat", jump=start)
    b.mark(end)


@stands_for(ITERATORS, "builtins.enumerate")
def _enumerate(b: Builder, body: Body, items: Node, /, start: Node = ZERO) -> None:
    number = _whole(b, start)

    def numbered(item: Operand) -> None:
        body(Items((number, item)))
        b.emit("add", number, Constant(1), out=number, function=operator.add)

    b.each(items, numbered)


@stands_for(ITERATORS, "builtins.zip")
def _zip(b: Builder, body: Body, *sources: Node, strict: Node = FALSE) -> None:
    if known(b, strict) or not sources:
        raise b.refusal("this zip is not compiled")
    with b.within(b.frame._replace(handler=None)):  # an iterator is run to its end here, which zip might not do
        containers = [b.copy(b.container(source)) for source in sources]
    loops = [(Register(), Register(), Register()) for _ in sources]
    for container, (held, place, _) in zip(containers, loops, strict=True):
        b.emit("start_loop", container, place, out=held)
    start, end = b.mark(Label()), Label()
    for held, place, item in loops:
        b.emit("next", held, place, out=item, jump=end)
    body(Items(item for _, _, item in loops))
    b.go_to(start)
    b.mark(end)


@stands_for(ITERATORS, "builtins.map")
def _map(b: Builder, body: Body, function: Node, items: Node, /) -> None:
    called = b.value(function)
    b.each(items, lambda item: body(b.apply(called, item)))


@stands_for(ITERATORS, "builtins.filter")
def _filter(b: Builder, body: Body, function: Node, items: Node, /) -> None:
    called = b.value(function)

    def pass_on(item: Operand) -> None:
        item, skip = b.copy(item), Label()
        b.go_if(False, skip, "truth", bool, item if is_none(called) else b.apply(called, item))
        body(item)
        b.mark(skip)

    b.each(items, pass_on)


@stands_for(ITERATORS, "builtins.reversed")
def _reversed(b: Builder, body: Body, items: Node, /) -> None:
    if b.is_lazy(items) and b.is_iterator(items):
        raise b.refusal("it raises TypeError")
    source, end = b.copy(b.container(items)), Label()
    b.require(source, str, tuple, list)
    at = b.copy(b.compute("length", len, source))
    start = b.mark(Label())
    b.emit("subtract", at, Constant(1), out=at, function=operator.sub)
    b.go_if(True, end, "less", operator.lt, at, Constant(0))
    with b.within(b.frame._replace(handler=None)):
        item = b.compute("item", operator.getitem, source, at)
    body(item)
    b.go_to(start)
    b.mark(end)


@stands_for(ITERATORS, "itertools.chain")
def _chain(b: Builder, body: Body, *sources: Node) -> None:
    for source in [each if b.is_lazy(each) else Given(b.copy(b.value(each))) for each in sources]:
        b.each(source, body)


@stands_for(ITERATORS, "itertools.chain.from_iterable")
def _flattened(b: Builder, body: Body, sources: Node, /) -> None:
    b.each(sources, lambda source: b.loop_over(source, body))


@stands_for(ITERATORS, "builtins.iter")
def _iter(b: Builder, body: Body, items: Node, /) -> None:
    b.each(items, body)


@stands_for(ITERATORS, "itertools.islice")
def _first_items(b: Builder, body: Body, items: Node, most: Node, /) -> None:
    if type(count := known(b, most)) is not int or not 0 < count < 1 << 60:
        raise b.refusal("islice is compiled only with a constant number of items")
    left, end = b.copy(Constant(count)), Label()

    def take(item: Operand) -> None:
        body(item)
        b.emit("subtract", left, Constant(1), out=left, function=operator.sub)
        b.go_if(False, end, "truth", bool, left)

    b.each(items, take)
    b.mark(end)


@stands_for(ITERATORS, "itertools.pairwise")
def _neighbours(b: Builder, body: Body, items: Node, /) -> None:
    last = Register()
    b.emit("unbind", out=last)

    def pair(item: Operand) -> None:
        item, first = b.copy(item), Label()
        b.go_if(False, first, "is_bound", None, last)
        body(Items((last, item)))
        b.mark(first)
        b.emit("move", item, out=last)

    b.each(items, pair)


def pairs_of(b: Builder, body: Body, items: Node, is_ordered: bool) -> None:
    """`permutations(items, 2)` or, unless `is_ordered`, `combinations(items, 2)`."""
    listed = Given(b.list_of(items))

    def with_each_other(one: Operand) -> None:
        place, first = map(b.copy, unpacked(b, one, 2))

        def give(other: Operand) -> None:
            (other_place, second), skip = unpacked(b, other, 2), Label()
            test = ("equal", operator.eq) if is_ordered else ("at_most", operator.le)
            b.go_if(True, skip, *test, other_place, place)
            body(Items((first, second)))
            b.mark(skip)

        _enumerate(b, give, listed)

    _enumerate(b, with_each_other, listed)


@stands_for(ITERATORS, "_csv.reader")
def _csv_reader(b: Builder, body: Body, lines: Node, /, **options: Node) -> None:
    is_file = isinstance(lines, ast.Call) and known(b, lines.func) is io.StringIO and not lines.keywords
    texts = lines.args if isinstance(lines, ast.Call) and is_file else getattr(lines, "elts", [])
    if len(texts) != 1:
        raise b.refusal("csv.reader is compiled only for one line, in a list or a StringIO")
    line = b.copy(b.value(texts[0]))
    if is_file:  # it is the same as a list only if it holds exactly one line
        odd, usual = Label(), Label()
        b.require(line, str)
        b.go_if(False, odd, "truth", bool, line)
        b.go_if(False, usual, "contains", operator.contains, line, Constant("\n"))
        b.mark(odd)
        b.emit("give_up")
        b.mark(usual)
    settings = {name: known(b, option) for name, option in options.items()}
    dialect = worked_out(b, csv.reader, [], **settings).dialect
    is_usual = (dialect.quotechar, dialect.escapechar, dialect.quoting, dialect.skipinitialspace) == (
        '"',
        None,
        0,
        False,
    )
    is_usual = is_usual and dialect.delimiter.isascii() and dialect.delimiter not in ' "\r\n'
    read = lambda line, _: next(csv.reader([line], **settings))  # noqa: E731
    delimiter = Constant(dialect.delimiter)
    limit = min(csv.field_size_limit(), 1 << 30)
    body(b.compute("csv_row" if is_usual else PYTHON, read, line, delimiter, option=limit))


@stands_for(ITERATORS, "re.finditer")
def _finditer(b: Builder, body: Body, pattern: Node, text: Node, flags: Node = ZERO) -> None:
    b.loop_over(on_pattern("finditer")(b, pattern, text, flags=flags), body)
