"""Calls: of the library, of methods, and of the user's own helpers, which are written into their caller."""

import ast
import functools
import inspect
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, NamedTuple

from ..kernels import MethodCaller
from ..sending.user_modules import is_installed
from ..support.syntax import definition_of
from . import iterators, library, operations, texts
from .builder import Body, Builder, Closure, Frame, Given, Scope, is_plain
from .operations import PYTHON, full_name, is_listed
from .program import Constant, Items, Label, Operand, Register

_DATES_REMEMBERED = 1 << 13
_OF_PAIRS = ("itertools.combinations", "itertools.permutations")
_VIEWS = ("keys", "values", "items")
_SIZED = ("builtins.range",)  # lazy, but not an iterator
_SCOPES = (ast.Lambda, ast.FunctionDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Method(NamedTuple):
    """A method of a value whose type is known only when the program runs."""

    receiver: ast.expr
    name: str


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those that run in a function's own scope."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from own_nodes(child)


def is_generator(node: ast.AST) -> bool:
    return any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in own_nodes(node))


def new_scope(function: FunctionType, node: ast.AST, outer: Scope | None) -> Scope:
    bindings: Counter[str] = Counter()
    for each in own_nodes(node):
        if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load):
            bindings[each.id] += 1
        elif isinstance(each, ast.arg):
            bindings[each.arg] += 1
        elif isinstance(each, (ast.FunctionDef, ast.ExceptHandler)) and each.name:
            bindings[each.name] += 1
        elif isinstance(each, ast.alias):
            bindings[each.asname or each.name.partition(".")[0]] += 1
    return Scope(function, {name: Register() for name in bindings}, {}, bindings, node, outer)


class Calls(Builder):
    def callee(self, node: ast.expr) -> Any:
        """A Method, or else the object that is called. Finding out writes nothing."""
        raise NotImplementedError

    def bind(self, name: str, operand: Operand) -> None:
        raise NotImplementedError

    def block(self, statements: Sequence[ast.stmt]) -> None:
        raise NotImplementedError

    def apply(self, function: Operand, *arguments: Operand) -> Operand:
        if not isinstance(function, Constant):
            raise self.refusal("it calls what is not known before the first record")
        return self.call(ast.Call(Given(function), list(map(Given, arguments)), []))

    def _parts(self, node: ast.Call) -> tuple[Any, list[ast.expr], dict[str, ast.expr]]:
        if any(isinstance(each, ast.Starred) for each in node.args) or any(not each.arg for each in node.keywords):
            raise self.refusal("a call with * or ** is not compiled")
        called, arguments = self.callee(node.func), list(node.args)
        if isinstance(called, MethodDescriptorType) and called.__objclass__ is str and arguments:  # str.lower(word)
            text = self.copy(self.value(arguments.pop(0)))
            self.require(text, str)
            called = Method(Given(text), called.__name__)
        elif isinstance(called, BuiltinFunctionType) and is_plain(owner := called.__self__) and owner is not None:
            called = Method(Given(Constant(owner)), called.__name__)
        return called, arguments, {str(each.arg): each.value for each in node.keywords}

    def _fitted(self, function: Callable[..., Any], *arguments: Any, **options: ast.expr) -> Any:
        try:
            inspect.signature(function).bind(self, *arguments, **options)
        except TypeError:
            raise self.refusal("the function is not compiled with these arguments") from None
        return function(self, *arguments, **options)

    def call(self, node: ast.Call) -> Operand:
        if self.is_lazy(node):
            raise self.refusal("an iterator is compiled only where it is gone through at once; make a list of it")
        if (row := self._named_tuple(node)) is not None:
            return row
        called, arguments, options = self._parts(node)
        name = full_name(called)
        if isinstance(called, Method):
            return self._call_method(called, arguments, options)
        if is_listed(name, operations.OBJECT_MAKERS):
            self.makes_objects = True
            # Reading a date takes far longer than looking it up, and most come again.
            is_slow = name.endswith(".strptime")
            function = functools.lru_cache(_DATES_REMEMBERED, typed=True)(called) if is_slow else called
            return self._call_python(function, arguments, options, self.value)
        if name in operations.UNARY_FUNCTIONS and len(arguments) == 1 and not options:
            is_counted = called is len and self.is_lazy(arguments[0]) and not self.is_iterator(arguments[0])
            operand = self.list_of(arguments[0]) if is_counted else self.value(arguments[0])
            return self.compute(operations.UNARY_FUNCTIONS[name], called, operand)
        if name in operations.BINARY_FUNCTIONS and len(arguments) == 2 and not options:
            return self.compute(operations.BINARY_FUNCTIONS[name], called, *map(self.value, arguments))
        if name in library.VALUES:
            return self._fitted(library.VALUES[name], *arguments, **options)  # type: ignore[no-any-return]
        if is_listed(name, operations.PURE_FUNCTIONS_OF_ITERABLES):
            return self._call_python(called, arguments, options, self.container)
        if is_listed(name, operations.PURE_FUNCTIONS):
            return self._call_python(called, arguments, options, self.value)
        if type(called) is operator.itemgetter and len(arguments) == 1 and not options:
            whole, places = self.copy(self.value(arguments[0])), called.__reduce__()[1]
            items = [self.copy(self.compute("item", operator.getitem, whole, Constant(place))) for place in places]
            return Items(items) if len(items) > 1 else items[0]
        if called is str.maketrans and not options:
            return Constant(library.worked_out(self, called, *(library.known(self, each) for each in arguments)))
        if (
            isinstance(getattr(called, "__self__", None), re.Pattern)
            and called.__name__ in texts.PATTERN_METHODS
            and not options
        ):
            return texts.call_pattern(self, called.__self__, called.__name__, *map(self.value, arguments))
        result, end = Register(), Label()

        def give(returned: ast.expr) -> None:
            self.move(result, self.value(returned))
            self.go_to(end)

        self.inline(called, arguments, options, give, None)
        self.mark(end)
        return result

    def _named_tuple(self, node: ast.Call) -> Operand | None:
        """If the call makes one."""
        called, arguments = self.callee(node.func), node.args
        is_made = isinstance(called, MethodType) and called.__name__ == "_make"
        if not operations.is_plain_named_tuple(kind := called.__self__ if is_made else called):
            return None
        names = [each.arg for each in node.keywords]
        if is_made and len(arguments) == 1 and not names:
            items = self.container(arguments[0])
        elif not is_made and len(arguments) == 1 and isinstance(arguments[0], ast.Starred) and not names:
            items = self.container(arguments[0].value)
        elif not is_made and names in ([], list(kind._fields[len(arguments) :])):
            items = self.value(ast.Tuple([*arguments, *(each.value for each in node.keywords)]))
        else:
            raise self.refusal("a named tuple is compiled only with all its fields, in their order")
        self.makes_objects = True
        return self.compute("name_tuple", None, items, helper=kind, option=len(kind._fields))

    def _call_python(
        self,
        function: Any,
        arguments: list[ast.expr],
        options: dict[str, ast.expr],
        take: Callable[[ast.expr], Operand],
    ) -> Operand:
        operands = [take(each) for each in (*arguments, *options.values())]
        return self.compute(PYTHON, operations.with_keywords(function, list(options)), *operands)

    def _call_method(self, called: Method, arguments: list[ast.expr], options: dict[str, ast.expr]) -> Operand:
        name = called.name
        if name == "sort":
            return self._fitted(library.sort, called.receiver, *arguments, **options)  # type: ignore[no-any-return]
        if name in ("split", "rsplit") and [*options] == ["sep", "maxsplit"][len(arguments) :][: len(options)]:
            arguments, options = [*arguments, *options.values()], {}
        elif name == "split" and not arguments and [*options] == ["maxsplit"]:
            arguments, options = [library.NONE, options["maxsplit"]], {}
        if options and name in operations.PURE_METHODS:
            return self._call_python(MethodCaller(name), [called.receiver, *arguments], options, self.value)
        receiver = self.built(self.value(called.receiver))
        if name == "extend" and len(arguments) == 1 and not options:
            self.require(receiver, list)
            self.emit("add_in_place", receiver, self.list_of(arguments[0]), out=Register())
            return Constant(None)
        operands = list(map(self.container if name == "join" else self.value, arguments))
        if not options and (operation := operations.MUTATING_METHODS.get((name, len(operands)))):
            if operation in ("pop", "set_default"):
                return self.compute(operation, None, receiver, *operands)
            self.emit(operation, receiver, *operands)
            return Constant(None)
        if name == "get" and len(operands) in (1, 2):
            return self.compute("get", MethodCaller(name), receiver, *[*operands, Constant(None)][:2])
        if name in ("group", "start", "end") and not options and (name == "group" or len(operands) <= 1):
            operation, option = ("group", 0) if name == "group" else ("group_edge", name == "end")
            groups = [
                self.compute(operation, None, receiver, each, option=option) for each in operands or [Constant(0)]
            ]
            return Items(groups) if len(groups) > 1 else groups[0]
        if name in ("groups", "groupdict") and not operands and not options:
            return self.compute("groups" if name == "groups" else "group_dict", None, receiver)
        if name in operations.PURE_METHODS:
            return texts.call_method(self, name, receiver, *operands)
        if self.is_early and name in texts.PATTERN_METHODS:
            return Register()
        raise self.refusal(f"the method {name}() is not compiled")

    def lazy_call(self, node: ast.Call) -> tuple[bool, bool]:
        """Whether a call gives something lazy, and whether that is an iterator."""
        called = self.callee(node.func)
        if isinstance(called, Method) or (isinstance(called, BuiltinFunctionType) and is_plain(called.__self__)):
            return (called.name if isinstance(called, Method) else called.__name__) in _VIEWS, False
        name = full_name(called)
        if name in iterators.ITERATORS or is_listed(name, operations.PURE_ITERATORS) or _is_finditer(called):
            return True, name not in _SIZED
        if isinstance(called, Closure):
            return (is_generator(called.node),) * 2
        return (inspect.isgeneratorfunction(called),) * 2

    def each_of_call(self, node: ast.Call, body: Body) -> None:
        starred = node.args[0] if len(node.args) == 1 and not node.keywords else None
        if isinstance(starred, ast.Starred) and self.callee(node.func) is zip:
            columns = self.compute(
                "transpose", lambda rows: list(zip(*rows, strict=False)), self.container(starred.value)
            )
            return self.loop_over(columns, body)
        called, arguments, options = self._parts(node)
        name = full_name(called)
        if isinstance(called, Method):
            if arguments or options:
                raise self.refusal("it raises TypeError")
            table = self.copy(self.value(called.receiver))
            self.require(table, dict)
            chosen: Any = {"keys": operator.itemgetter(0), "values": operator.itemgetter(1)}.get(called.name, Items)
            self.loop_over(table, lambda entry: body(chosen(entry)), with_values=True)
        elif name in iterators.ITERATORS:
            self._fitted(iterators.ITERATORS[name], body, *arguments, **options)
        elif name in _OF_PAIRS and not options and len(arguments) == 2 and _is_two(arguments[1]):
            iterators.pairs_of(self, body, arguments[0], is_ordered=name == "itertools.permutations")
        elif is_listed(name, operations.PURE_ITERATORS):
            listed = lambda *given, **named: list(called(*given, **named))  # noqa: E731
            self.loop_over(self._call_python(listed, arguments, options, self.container), body)
        elif _is_finditer(called) and not options:
            self.loop_over(texts.call_pattern(self, called.__self__, "finditer", *map(self.value, arguments)), body)
        else:
            end = Label()

            def finish(returned: ast.expr) -> None:
                self.built(self.value(returned))
                self.go_to(end)

            self.inline(called, arguments, options, finish, body)
            self.mark(end)

    def inline(
        self,
        called: Any,
        arguments: list[ast.expr],
        options: dict[str, ast.expr],
        on_return: Callable[[ast.expr], None],
        on_yield: Body | None,
    ) -> None:
        """Write the body of a function of the user's."""
        operands = [self.value(each) for each in arguments]
        if isinstance(called, MethodType):
            called, operands = called.__func__, [Constant(called.__self__), *operands]
        if isinstance(called, Closure):
            node, outer, function = called.node, called.scope, called.scope.function
            if node.args.defaults or any(node.args.kw_defaults):
                raise self.refusal("an inner function with defaults is not compiled")
        else:
            node, outer, function = self._definition(called), None, called
        if node in self.frame.callers:
            raise self.refusal("a function that calls itself is not compiled")
        given = self._arguments(
            node.args, None if outer else function, operands, {name: self.value(each) for name, each in options.items()}
        )
        scope = new_scope(function, node, outer)
        callers = (*self.frame.callers, node)
        with self.within(Frame(scope, self.frame.handler, None, on_return, on_yield, callers, node.lineno)):
            for name in scope.variables.keys() - given.keys():
                self.emit("unbind", out=scope.variables[name])
            for name, operand in given.items():
                self.bind(name, operand)
            if isinstance(node, ast.Lambda):
                on_return(node.body)
            else:
                self.block([*node.body, ast.Return(None, lineno=node.lineno, col_offset=0)])

    def _definition(self, called: Any) -> ast.FunctionDef | ast.Lambda:
        name = full_name(called).replace("posix.", "os.").removeprefix("builtins.") or getattr(called, "__name__", "")
        if not isinstance(called, FunctionType) or self.is_foreign(called):
            raise self.refusal(f"{name or type(called).__name__}() is not one of the functions that are compiled")
        if (node := definition_of(called.__code__)) is None:
            raise self.refusal(f"the source of {called.__name__} is missing, or is not that of the code that runs")
        return node

    def is_foreign(self, function: FunctionType) -> bool:
        """A library's own code is not read: a line of it would not help the user."""
        is_own = function.__globals__.get("__name__", "").startswith("mapfold.")
        return not is_own and bool(self.frame.callers) and is_installed(function.__code__.co_filename)

    def _arguments(
        self, wanted: ast.arguments, function: FunctionType | None, operands: list[Operand], options: dict[str, Operand]
    ) -> dict[str, Operand]:
        names = [each.arg for each in (*wanted.posonlyargs, *wanted.args)]
        named = [each.arg for each in (*wanted.args, *wanted.kwonlyargs)]
        defaults = dict(zip(reversed(names), reversed((function and function.__defaults__) or ()), strict=False))
        defaults |= (function and function.__kwdefaults__) or {}
        given = dict(zip(names, operands, strict=False))
        fits = len(operands) <= len(names) and options.keys() <= {*named} - given.keys()
        given = {**{name: Constant(value) for name, value in defaults.items()}, **given, **options}
        if wanted.vararg or wanted.kwarg or not fits or given.keys() != {*names, *named}:
            raise self.refusal("the function is not compiled with these arguments")
        return given


def _is_finditer(called: Any) -> bool:
    return isinstance(getattr(called, "__self__", None), re.Pattern) and called.__name__ == "finditer"


def _is_two(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int and node.value == 2
