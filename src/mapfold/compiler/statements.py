"""Statements, and the variables that they set."""

import ast
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from . import library
from .builder import Closure, Given, is_plain
from .expressions import COUNTERS, Expressions
from .operations import OPERATORS
from .program import Constant, Items, Label, Operand, Register

# Calls that only tell of something. Each record that reaches one goes to the interpreter, which makes the call.
_LOGGING = ("debug", "info", "warning", "error", "critical", "exception")


class Statements(Expressions):
    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            self.frame = self.frame._replace(line=statement.lineno)
            translate = getattr(self, f"run_{type(statement).__name__}", None)
            if translate is None:
                raise self.refusal(f"`{type(statement).__name__.lower()}` is not compiled")
            if not self._defer(statement, following):
                translate(statement)

    def _uses(self, name: str) -> list[ast.Name]:
        nodes = ast.walk(self.frame.scope.node)
        return [
            each for each in nodes if isinstance(each, ast.Name) and each.id == name and isinstance(each.ctx, ast.Load)
        ]

    def _only_binding(self, statement: ast.stmt) -> str | None:
        target = statement.targets[0] if isinstance(statement, ast.Assign) and len(statement.targets) == 1 else None
        return target.id if isinstance(target, ast.Name) and self.frame.scope.bindings[target.id] == 1 else None

    def _defer(self, statement: Any, following: ast.stmt | None) -> bool:
        """An iterator may be kept in a variable if only the next statement uses it, and does so at once."""
        if not (name := self._only_binding(statement)) or not self.is_lazy(statement.value):
            return False
        head = following.iter if isinstance(following, ast.For) else getattr(following, "value", None)
        uses = self._uses(name)
        if is_deferred := len(uses) == 1 and uses[0] in _evaluated_once(head):
            self.deferred[uses[0]] = statement.value
        return is_deferred

    def bind(self, name: str, operand: Operand) -> None:
        scope = self.frame.scope
        if name in scope.known and self.frame.is_conditional:
            raise self.refusal(f"{name} is set again in a branch or a loop")
        variable, is_data = scope.variables[name], not isinstance(operand, Constant) or is_plain(operand.value)
        scope.known.pop(name, None)
        if isinstance(operand, Constant) and (scope.bindings[name] == 1 or not (is_data or self.frame.is_conditional)):
            if not is_data and any(variable in each.operands for each in self.instructions):
                raise self.refusal(f"{name} is used above the line that sets it")
            scope.known[name] = operand
        self.move(variable, operand if is_data or name not in scope.known else Constant(None))

    def assign(self, target: ast.expr, operand: Operand) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, self.copy(operand) if isinstance(operand, Constant) else operand)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            kept = self.built(operand)
            self.emit("set_item", self.value(target.value), self.value(target.slice), kept)
        elif isinstance(target, (ast.Tuple, ast.List)):
            self._unpack(target.elts, operand)
        else:
            raise self.refusal("it changes an attribute, which the next record could see")

    def _unpack(self, targets: Sequence[ast.expr], operand: Operand) -> None:
        scope = self.frame.scope
        stars = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
        names = [each.id for each in targets if isinstance(each, ast.Name) and each.id not in scope.known]
        if stars:
            whole, at, after = self.copy(self.compute("new_list", None)), stars[0], len(targets) - stars[0] - 1
            self.emit("add_in_place", whole, operand, out=Register())
            cuts = [(0, at), (at, -after or None), (-after, None if after else 0)]
            first, middle, last = (self.copy(self.compute("slice", None, whole, *map(Constant, cut))) for cut in cuts)
            enough = Label()
            self.go_if(True, enough, "at_most", operator.le, Constant(at + after), self.compute("length", len, whole))
            self.emit("unpack", whole, *(Register() for _ in targets))  # raises, as there are too few
            self.mark(enough)
            items = [*library.unpacked(self, first, at), middle, *library.unpacked(self, last, after)]
            targets = [each.value if isinstance(each, ast.Starred) else each for each in targets]
        elif isinstance(operand, Items) and len(operand) == len(targets):
            # In `a, b = b, a`, all are read before any is set.
            items = [self.copy(item) if self._is_variable(item) else item for item in operand]
        elif len(names) == len(targets):
            return self.emit("unpack", operand, *(scope.variables[name] for name in names))
        else:
            items = library.unpacked(self, operand, len(targets))
        for target, item in zip(targets, items, strict=True):
            self.assign(target, item)

    def _is_variable(self, operand: Operand) -> bool:
        if isinstance(operand, Items):
            return any(map(self._is_variable, operand))
        return operand in self.frame.scope.variables.values()

    def run_Assign(self, node: ast.Assign) -> None:
        target, name = node.targets[0], self._only_binding(node)
        if name and isinstance(node.value, (ast.List, ast.Set)) and self._is_only_searched(name):
            operand = self.searched(node.value)
        elif len(node.targets) == 1 and isinstance(target, (ast.Tuple, ast.List)) and self.is_lazy(node.value):
            with self.within(self.frame._replace(handler=None)):  # Python stops at the first item too many
                operand = self.list_of(node.value)
        else:
            operand = self.value(node.value)
        if len(node.targets) == 1 and isinstance(target, ast.Name):
            return self.bind(target.id, self.built(operand) if isinstance(operand, Items) else operand)
        operand = self.copy(operand) if len(node.targets) > 1 else operand
        for target in node.targets:
            self.assign(target, operand)

    def _is_only_searched(self, name: str) -> bool:
        tests = (each for each in ast.walk(self.frame.scope.node) if isinstance(each, ast.Compare))
        searched = [each.comparators[-1] for each in tests if isinstance(each.ops[-1], (ast.In, ast.NotIn))]
        return all(use in searched for use in self._uses(name))

    def run_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.run_Assign(ast.Assign([node.target], node.value, lineno=node.lineno))

    def run_AugAssign(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            if self.static(target.value) is COUNTERS and isinstance(node.op, ast.Add):
                return self.emit("add_to_counter", self.value(target.slice), self.value(node.value))
            whole, place = (Given(self.copy(self.value(part))) for part in (target.value, target.slice))
            target = ast.Subscript(whole, place)
        if type(node.op) not in OPERATORS or not isinstance(target, (ast.Name, ast.Subscript)):
            raise self.refusal("it changes an attribute, which the next record could see")
        before, change = self.built(self.value(target)), self.value(node.value)
        name, function = OPERATORS[type(node.op)]
        # Adding a number cannot change a list.
        if not (name in ("add", "subtract") and isinstance(change, Constant) and type(change.value) in (int, float)):
            name = "add_in_place" if name == "add" else name
            if name != "add_in_place":
                self.require(before, bool, int, float, str, tuple, name="check_immutable")
        out = Register(is_temporary=True)
        self.emit(name, before, change, out=out, function=function)
        self.assign(target, out)

    def run_Expr(self, node: ast.Expr) -> None:
        value = node.value
        if isinstance(value, ast.YieldFrom):
            self.each(value.value, lambda item: self.run_Expr(ast.Expr(ast.Yield(Given(item)))))
        elif isinstance(value, ast.Call) and _only_tells(self.static(value.func)):
            self._leave_to_interpreter([*value.args, *(each.value for each in value.keywords)])
        elif not isinstance(value, ast.Constant):
            self.built(self.value(value))

    def _leave_to_interpreter(self, arguments: Sequence[ast.expr]) -> None:
        """The arguments are compiled only to make sure that they change nothing."""
        self.emit("give_up")
        for argument in arguments:
            self.value(argument)

    def run_Raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else None
        made = self.static(call.func) if call else None
        if call and not (isinstance(made, type) and issubclass(made, BaseException)):
            raise self.refusal("what it raises is not made by a class of exceptions")
        self._leave_to_interpreter([*call.args] if call else [])
        self.emit("reraise")

    def run_Assert(self, node: ast.Assert) -> None:
        if __debug__:
            self.either(node.test, lambda: None, lambda: self._leave_to_interpreter([node.msg] if node.msg else []))

    def run_Pass(self, node: ast.Pass) -> None:
        pass

    def run_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            source = getattr(node, "module", None)
            module = sys.modules.get(source or alias.name)
            if module is None or (isinstance(node, ast.ImportFrom) and node.level) or "." in alias.name:
                raise self.refusal("an import inside the function is compiled only if its module is already loaded")
            self.bind(
                alias.asname or alias.name, self._operand(self._attribute(module, alias.name) if source else module)
            )

    run_ImportFrom = run_Import

    def run_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list or self.frame.scope.bindings[node.name] > 1:
            raise self.refusal("an inner function that is decorated or defined twice is not compiled")
        self.bind(node.name, Constant(Closure(node, self.frame.scope)))

    def run_Return(self, node: ast.Return) -> None:
        assert self.frame.on_return
        self.frame.on_return(node.value or library.NONE)

    def run_If(self, node: ast.If) -> None:
        self.either(node.test, lambda: self.block(node.body), lambda: self.block(node.orelse))

    def run_Continue(self, node: ast.Continue | ast.Break) -> None:
        assert self.frame.loop
        self.go_to(self.frame.loop[isinstance(node, ast.Break)])

    run_Break = run_Continue

    def run_For(self, node: ast.For) -> None:
        end = Label()

        def turn(item: Operand) -> None:
            again = Label()
            with self.within(self.frame._replace(loop=(again, end))):
                self.assign(node.target, item)
                self.block(node.body)
            self.mark(again)

        self.each(node.iter, turn, self._hides_order(node))
        self._end_loop(node, end)

    def _hides_order(self, loop: ast.For) -> bool:
        """Whether nothing could show in which order a loop went through a set."""
        if not self.is_shuffled or self.frame.handler or len(self.frame.callers) > 1 or not _yields_own_keys(loop):
            return False
        inside = {each for statement in loop.body for each in ast.walk(statement)}
        return inside.issuperset(self._uses(ast.unparse(loop.target)))

    def run_While(self, node: ast.While) -> None:
        start, again, over, end = self.mark(Label()), Label(), Label(), Label()
        with self.within(self.frame._replace(loop=(again, end), is_conditional=True)):
            self.test(node.test, False, over)
            self.block(node.body)
        self.mark(again)
        self.emit("repeat", jump=start)
        self.mark(over)
        self._end_loop(node, end)

    def _end_loop(self, node: ast.For | ast.While, end: Label) -> None:
        with self.within(self.frame._replace(is_conditional=True)):
            self.block(node.orelse)
        self.mark(end)

    def run_Try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise self.refusal("`finally` is not compiled")
        handler, end = Label(), Label()
        with self.within(self.frame._replace(is_conditional=True)):
            with self.within(self.frame._replace(handler=handler)):
                self.block(node.body)
            self.block(node.orelse)
            self.go_to(end)
            for clause in node.handlers:
                self.mark(handler)
                handler = Label()
                if clause.type:
                    self.go_if(False, handler, "catches", None, helper=self._exceptions(clause.type))
                if clause.name:  # so a record that looks at the exception goes to the interpreter
                    self.emit("unbind", out=self.frame.scope.variables[clause.name])
                self.block(clause.body)
                self.go_to(end)
            self.mark(handler)
            self.emit("reraise")
        self.mark(end)

    def _exceptions(self, node: ast.expr) -> Any:
        classes = library.known(self, node)
        if not all(
            isinstance(each, type) and issubclass(each, BaseException)
            for each in (classes if isinstance(classes, tuple) else [classes])
        ):
            raise self.refusal("it catches what is not an exception")
        return classes


def _evaluated_once(node: ast.AST | None) -> Iterator[ast.AST]:
    if node is not None:
        yield node
    if isinstance(node, (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)):
        yield from _evaluated_once(node.generators[0].iter)
    elif isinstance(node, (ast.Call, ast.Yield, ast.YieldFrom, ast.Tuple, ast.BinOp, ast.Subscript)):
        for child in ast.iter_child_nodes(node):
            yield from _evaluated_once(child)


def _only_tells(called: Any) -> bool:
    owner, name = getattr(called, "__self__", None), getattr(called, "__name__", "")
    is_logging = name in _LOGGING and getattr(called, "__module__", "") == "logging"
    return called is print or is_logging or (name == "write" and owner in (sys.stdout, sys.stderr))


def _yields_own_keys(loop: ast.For) -> bool:
    """Whether each turn only yields one pair whose key is its item. A shuffle then hides the order of the turns."""
    body = loop.body
    while len(body) == 1 and isinstance(body[0], ast.If) and not body[0].orelse and _is_simple(body[0].test):
        body = body[0].body
    pair = getattr(getattr(body[0], "value", None), "value", None)
    if len(body) > 1 or not isinstance(body[0], ast.Expr) or not isinstance(body[0].value, ast.Yield):
        return False
    is_pair = isinstance(pair, ast.Tuple) and len(pair.elts) == 2 and _is_simple(pair)
    return is_pair and isinstance(loop.target, ast.Name) and ast.unparse(pair.elts[0]) == loop.target.id  # type: ignore[union-attr]


def _is_simple(node: ast.expr) -> bool:
    """It calls nothing that could carry something from one turn to the next."""
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return all(
        getattr(call, "id", "") == "len" or getattr(call, "attr", "").startswith(("is", "count")) for call in calls
    )
