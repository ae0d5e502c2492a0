"""Expressions: as values, as tests and as things to go through."""

import ast
import inspect
import operator
import re
from collections.abc import Callable, Sequence
from types import FunctionType, MappingProxyType, MemberDescriptorType, MethodDescriptorType, ModuleType
from typing import Any

from ..components import Split
from . import library, texts
from .builder import SCALARS, Body, Closure, Frame, Given, is_plain
from .calls import Calls, Method, new_scope
from .operations import COMPARISONS, OPERATORS, PYTHON
from .program import Constant, Items, Label, Operand, Register

VALUES = object()  # stands for the stream of a key's values
COUNTERS = object()
_MISSING = object()


class Expressions(Calls):
    def __init__(self) -> None:
        super().__init__()
        self.deferred: dict[ast.Name, ast.expr] = {}  # the one use of a variable that holds an iterator

    def assign(self, target: ast.expr, operand: Operand) -> None:
        raise NotImplementedError

    def value(self, node: ast.expr) -> Operand:
        if isinstance(node, Given):
            return node.operand
        translate = getattr(self, f"value_of_{type(node).__name__}", None)
        if translate is None:
            raise self.refusal("this kind of expression is not compiled here")
        return translate(node)  # type: ignore[no-any-return]

    def value_of_Constant(self, node: ast.Constant) -> Operand:
        return Constant(node.value)

    def value_of_Name(self, node: ast.Name) -> Operand:
        if node in self.deferred:
            return self.value(self.deferred[node])
        variable, known = self._look_up(node.id)
        if variable:
            self.emit("check_bound", variable)
        if variable and not known and self._is_set_in_expression(node.id):
            return self.copy(variable)  # the rest of this expression may set it again
        return known or variable or self._operand(self._global(node.id))

    def _is_set_in_expression(self, name: str) -> bool:
        return any(
            isinstance(each, ast.NamedExpr) and each.target.id == name for each in ast.walk(self.frame.scope.node)
        )

    def _operand(self, found: Any) -> Operand:
        if found is not _MISSING:
            return Constant(found)
        self.emit("give_up", out=(unknown := Register()))
        return unknown

    def _settled(self, found: Any) -> Any:
        """What the compiler may take a global or an attribute for."""
        if found is self.counters and found is not None:
            return COUNTERS
        found = dict(found) if type(found) is MappingProxyType else found  # as `self.config` is
        return _MISSING if self.is_early and (found is _MISSING or is_plain(found)) else found

    def _look_up(self, name: str) -> tuple[Register | None, Constant | None]:
        scope = self.frame.scope
        while name not in scope.variables and scope.outer:
            scope = scope.outer
        return scope.variables.get(name), scope.known.get(name)

    def _global(self, name: str) -> Any:
        function = self.frame.scope.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        try:
            if name in cells:
                return self._settled(cells[name].cell_contents)
            return self._settled(
                function.__globals__[name] if name in function.__globals__ else function.__builtins__[name]
            )
        except (KeyError, ValueError):
            if self.is_early:
                return _MISSING
            raise self.refusal(f"{name} is not defined") from None

    def static(self, node: ast.expr) -> Any:
        """The object that a name or an attribute stands for in every record, or _MISSING. It writes nothing."""
        if isinstance(node, Given):
            return node.operand.value if isinstance(node.operand, Constant) else _MISSING
        if isinstance(node, ast.Lambda):
            return Closure(node, self.frame.scope)
        if isinstance(node, ast.Name):
            variable, known = self._look_up(node.id)
            return known.value if known else _MISSING if variable or node in self.deferred else self._global(node.id)
        if isinstance(node, ast.Compare) and ast.unparse(node).endswith(" is None") and len(node.ops) == 1:
            return _MISSING if (left := self.static(node.left)) is _MISSING else left is None
        if isinstance(node, ast.Call) and self.static(node.func) is re.compile:
            return library.known(self, node)
        if isinstance(node, ast.Attribute) and (owner := self.static(node.value)) is not _MISSING:
            return self._attribute(owner, node.attr)
        return _MISSING

    def _attribute(self, owner: Any, name: str) -> Any:
        """Only one that is stored: a property could give something else each time."""
        found = inspect.getattr_static(owner, name, _MISSING)
        if found is _MISSING and self.is_early:
            return found
        is_stored = isinstance(
            found, (FunctionType, staticmethod, classmethod, MemberDescriptorType, MethodDescriptorType)
        )
        is_own = isinstance(owner, (ModuleType, tuple)) or name in getattr(owner, "__dict__", ())
        is_special = type(owner).__getattribute__.__class__ is FunctionType or isinstance(found, property)
        is_special &= type(owner) is not Split
        if found is _MISSING or is_special or not (is_stored or is_own or not hasattr(found, "__get__")):
            raise self.refusal(f"the attribute {name} is missing, or is not simply stored")
        return self._settled(library.worked_out(self, getattr, owner, name))

    def callee(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and ((owner := self.static(node.value)) is _MISSING or is_plain(owner)):
            return Method(node.value, node.attr)
        if (called := self.static(node)) is _MISSING:
            raise self.refusal("it calls what is not known before the first record")
        return called

    def value_of_Attribute(self, node: ast.Attribute) -> Operand:
        owner = self.value(node.value)
        if isinstance(owner, Constant):
            return self._operand(self._attribute(owner.value, node.attr))
        if not self.makes_objects or node.attr.startswith("_"):
            raise self.refusal(f"the attribute {node.attr} is not compiled")
        return self.compute("attribute", getattr, owner, Constant(node.attr))

    def value_of_Lambda(self, node: ast.Lambda) -> Operand:
        return Constant(self.static(node))

    def value_of_Call(self, node: ast.Call) -> Operand:
        return self.call(node)

    def values(self, nodes: Sequence[ast.expr]) -> list[Operand]:
        return list(map(self.value, nodes))

    def value_of_Tuple(self, node: ast.Tuple) -> Operand:
        if any(isinstance(each, ast.Starred) for each in node.elts):
            return self.compute("freeze", None, self.value_of_List(node))
        return Items(self.values(node.elts))

    def value_of_List(self, node: ast.List | ast.Tuple) -> Operand:
        if not any(isinstance(each, ast.Starred) for each in node.elts):
            return self.compute("new_list", None, *self.values(node.elts))
        made = self.copy(self.compute("new_list", None))
        for each in node.elts:
            items = each.value if isinstance(each, ast.Starred) else ast.Tuple([each])
            self.each(items, lambda item: self.emit("append", made, item))
        return made

    def value_of_Set(self, node: ast.Set) -> Operand:
        items = [self.copy(each) for each in self.values(node.elts)]
        made = self.copy(self.compute("new_set", None, option=True))  # Python may lay it out ahead of time
        for item in items:
            self.emit("add_to_set", made, item)
        return made

    def value_of_Dict(self, node: ast.Dict) -> Operand:
        made = self.copy(self.compute("new_dict", None))
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                raise self.refusal("** is not compiled")
            self.emit("set_item", made, self.value(key), self.value(value))
        return made

    def value_of_ListComp(self, node: ast.ListComp) -> Operand:
        return self.list_of(ast.GeneratorExp(node.elt, node.generators))

    def value_of_SetComp(self, node: ast.SetComp) -> Operand:
        return library.new_set(self, ast.GeneratorExp(node.elt, node.generators))

    def value_of_DictComp(self, node: ast.DictComp) -> Operand:
        return library.VALUES["builtins.dict"](
            self, ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        )

    def value_of_JoinedStr(self, node: ast.JoinedStr) -> Operand:
        return texts.joined(self, self.values(node.values))

    def value_of_FormattedValue(self, node: ast.FormattedValue) -> Operand:
        value, spec = self.value(node.value), self.value(node.format_spec) if node.format_spec else Constant("")
        return texts.formatted(self, value, chr(node.conversion) if node.conversion > 0 else None, spec)

    def value_of_Subscript(self, node: ast.Subscript) -> Operand:
        whole, place = self.value(node.value), node.slice
        if not isinstance(place, ast.Slice):
            return self.compute("item", operator.getitem, whole, self.value(place))
        bounds = self.values([each or library.NONE for each in (place.lower, place.upper, *filter(None, [place.step]))])
        return self.compute(
            PYTHON if place.step else "slice", lambda whole, *bounds: whole[slice(*bounds)], whole, *bounds
        )

    def value_of_BinOp(self, node: ast.BinOp) -> Operand:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Mod) and (text := texts.percent(self, left, right)):
            return text
        if all(isinstance(each, Constant) and isinstance(each.value, re.RegexFlag) for each in (left, right)):
            return Constant(OPERATORS[type(node.op)][1](*(library.known(self, Given(each)) for each in (left, right))))
        if type(node.op) not in OPERATORS:
            raise self.refusal("this operator is not compiled")
        return self.compute(*OPERATORS[type(node.op)], left, right)

    def value_of_UnaryOp(self, node: ast.UnaryOp) -> Operand:
        if isinstance(node.op, ast.Not):
            return self.value_of_Compare(node)
        return self.compute(*OPERATORS[type(node.op)], self.value(node.operand))

    def value_of_Compare(self, node: ast.expr) -> Operand:
        return self.as_bool(lambda otherwise: self.test(node, False, otherwise))

    def value_of_BoolOp(self, node: ast.BoolOp) -> Operand:
        result, end = Register(), Label()
        for each in node.values[:-1]:
            self.move(result, self.value(each))
            self.go_if(isinstance(node.op, ast.Or), end, "truth", bool, result)
        self.move(result, self.value(node.values[-1]))
        self.mark(end)
        return result

    def value_of_IfExp(self, node: ast.IfExp) -> Operand:
        result = Register()
        self.either(
            node.test, *(lambda side=side: self.move(result, self.value(side)) for side in (node.body, node.orelse))
        )
        return result

    def value_of_NamedExpr(self, node: ast.NamedExpr) -> Operand:
        scope, name = self.frame.scope, node.target.id
        if isinstance(scope.node, ast.GeneratorExp) and scope.outer:
            outermost = scope.outer
            while outermost.outer:
                outermost = outermost.outer
            if _mentions(outermost.node, name) != _mentions(scope.node, name):
                raise self.refusal(f"{name} is set in a comprehension, and used outside it")
        result = self.copy(self.value(node.value))
        self.assign(node.target, result)
        return result

    def value_of_Yield(self, node: ast.Yield) -> Operand:
        if self.frame.on_yield is None:
            raise self.refusal("a generator is compiled only where it is gone through at once")
        self.frame.on_yield(self.value(node.value or library.NONE))
        return Constant(None)

    def either(self, condition: ast.expr, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
        """A side that no record can reach is not read."""
        is_negated = isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not)
        switch = self.static(condition.operand if is_negated else condition)  # type: ignore[attr-defined]
        with self.within(self.frame._replace(is_conditional=True)):
            names = (self._look_up(each.id)[0] for each in ast.walk(condition) if isinstance(each, ast.Name))
            if type(switch) in SCALARS:
                for variable in filter(None, names):
                    self.emit("check_bound", variable)
                (then if bool(switch) != is_negated else otherwise)()
                return
            other, end = Label(), Label()
            self.test(condition, False, other)
            then()
            self.go_to(end)
            self.mark(other)
            otherwise()
            self.mark(end)

    def test(self, node: ast.expr, truth: bool, label: Label) -> None:
        """Go to the label if the condition comes out as `truth`."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            self.test(node.operand, not truth, label)
        elif isinstance(node, ast.BoolOp):
            decisive, end = isinstance(node.op, ast.Or), Label()
            for each in node.values[:-1]:
                self.test(each, decisive, label if decisive == truth else end)
            self.test(node.values[-1], truth, label)
            self.mark(end)
        elif isinstance(node, ast.Compare):
            self._test_chain(node, truth, label)
        elif isinstance(node, ast.Call) and self._is_text_test(node):
            method = self.callee(node.func)
            texts.test_text(self, truth, label, method.name, *self.values([method.receiver, *node.args]))
        else:
            self.go_if(truth, label, "truth", bool, self.value(node))

    def _is_text_test(self, node: ast.Call) -> bool:
        is_simple = not node.keywords and not any(isinstance(each, ast.Starred) for each in node.args)
        return is_simple and isinstance(called := self.callee(node.func), Method) and called.name in texts.TESTS

    def _test_chain(self, node: ast.Compare, truth: bool, label: Label) -> None:
        left, sign = node.left, node.ops[0]
        if len(node.ops) == 1 and isinstance(left, ast.Call) and self.static(left.func) is type and len(left.args) == 1:
            kind = library.known(self, node.comparators[0])
            if not isinstance(sign, (ast.Is, ast.IsNot, ast.Eq, ast.NotEq)):
                raise self.refusal("this test of a type is not compiled")
            truth = truth == isinstance(sign, (ast.Is, ast.Eq))
            return library.test_type(self, truth, label, self.value(left.args[0]), lambda each: each is kind)
        end, one = Label(), self.built(self.value(left))
        for place, (sign, right) in enumerate(zip(node.ops, node.comparators, strict=True), 1):
            is_last = place == len(node.ops)
            other = self.built(
                self.searched(right) if is_last and isinstance(sign, (ast.In, ast.NotIn)) else self.value(right)
            )
            self._compare(sign, one, other, truth and is_last, label if is_last or not truth else end)
            one = other
        self.mark(end)

    def _compare(self, sign: ast.cmpop, one: Operand, other: Operand, truth: bool, label: Label) -> None:
        if isinstance(sign, (ast.Is, ast.IsNot)):
            if not (isinstance(other, Constant) and (other.value is None or type(other.value) is bool)):
                raise self.refusal("`is` is compiled only before None, True or False")
            return self.go_if(truth == isinstance(sign, ast.Is), label, "is_same", None, one, other)
        name, function, is_swapped, is_negated = COMPARISONS[type(sign)]
        self.go_if(truth != is_negated, label, name, function, *((other, one) if is_swapped else (one, other)))

    def searched(self, node: ast.expr) -> Operand:
        """What follows `in`. Nothing can change a list or a set that is written out there, so it is made only once."""
        if isinstance(node, (ast.List, ast.Set)) and all(isinstance(each, ast.Constant) for each in node.elts):
            return Constant((tuple if isinstance(node, ast.List) else frozenset)(map(ast.literal_eval, node.elts)))
        if not self.is_lazy(node) or self.is_iterator(node):
            return self.value(node)
        called = self.callee(node.func) if isinstance(node, ast.Call) else None
        if isinstance(called, Method) and called.name == "keys":
            self.require(table := self.copy(self.value(called.receiver)), dict)
            return table
        if isinstance(called, Method) and called.name == "items":
            raise self.refusal("`in` is not compiled before items()")
        return self.list_of(node)

    def is_lazy(self, node: ast.expr) -> bool:
        return self._laziness(node)[0]

    def is_iterator(self, node: ast.expr) -> bool:
        return self._laziness(node)[1]

    def _laziness(self, node: ast.expr) -> tuple[bool, bool]:
        node = self.deferred.get(node, node)  # type: ignore[call-overload]
        if isinstance(node, ast.Call):
            return self.lazy_call(node)
        is_stream = isinstance(node, (ast.Name, Given)) and self.static(node) is VALUES
        return (is_stream or isinstance(node, ast.GeneratorExp),) * 2

    def each(self, node: ast.expr, body: Body, in_any_order: bool = False) -> None:
        node, frame = self.deferred.get(node, node), self.frame._replace(is_conditional=True)  # type: ignore[call-overload]

        def in_place(item: Operand) -> None:
            with self.within(frame):
                body(item)

        if isinstance(node, ast.GeneratorExp):
            scope = new_scope(frame.scope.function, node, frame.scope)
            for variable in scope.variables.values():
                self.emit("unbind", out=variable)
            self._each_of_generator(node, node.generators, frame._replace(scope=scope), in_place)
        elif isinstance(node, ast.Call) and self.is_lazy(node):
            self.each_of_call(node, in_place)
        elif self.is_lazy(node):
            self.emit("start_values")
            item, start, end = Register(), self.mark(Label()), Label()
            self.emit("next_value", out=item, jump=end)
            in_place(item)
            self.go_to(start)
            self.mark(end)
        else:
            self.loop_over(self.value(node), in_place, in_any_order)

    def _each_of_generator(
        self, node: ast.GeneratorExp, loops: list[ast.comprehension], frame: Frame, body: Body
    ) -> None:
        """The first iterable is found in the scope outside."""
        loop, *inner = loops

        def turn(item: Operand) -> None:
            with self.within(frame):
                skip = Label()
                self.assign(loop.target, item)
                for condition in loop.ifs:
                    self.test(condition, False, skip)
                self._each_of_generator(node, inner, frame, body) if inner else body(self.value(node.elt))
                self.mark(skip)

        if loop.is_async:
            raise self.refusal("async is not compiled")
        self.each(loop.iter, turn)


def _mentions(node: ast.AST, name: str) -> int:
    return sum(name in (getattr(each, "id", None), getattr(each, "arg", None)) for each in ast.walk(node))
