"""Refuse a job whose parts cannot work, as it is made."""

from collections.abc import Iterator
from itertools import chain, filterfalse
from types import CodeType
from typing import Any

from .. import limits
from ..batches import batching_of
from ..components import Fold, InputFormat, Mapper, OutputFormat, Reducer, is_built_in
from ..errors import UsageError
from ..folds import Count, CountDistinct, Mean, Top
from ..planning.steps import Step, name_of


def check_formats(input: InputFormat, output: OutputFormat) -> None:
    _check_part("input", input, (InputFormat,), may_be_function=False)
    _check_part("output", output, (OutputFormat,), may_be_function=False)


def check_step(step: Step) -> None:
    _check_part("mapper", step.mapper, (Mapper,))
    _check_part("reducer", step.reducer, (Reducer, Fold))
    _check_part("combiner", step.combiner, (Reducer, Fold))
    _check_part("partitioner", step.partitioner, ())
    _check_part("group_by", step.group_by, ())
    for part, method in [(step.mapper, "map"), (step.reducer, "reduce"), (step.combiner, "reduce")]:
        # The inherited method would quietly pass everything through.
        base, misnamed = (Mapper, "mapper") if method == "map" else (Reducer, "reducer")
        if getattr(type(part), method, None) is getattr(base, method) and hasattr(type(part), misnamed):
            raise UsageError(f"{name_of(part)} defines {misnamed}(), but a {base.__name__}'s method is {method}()")
    for part in filterfalse(is_built_in, (step.mapper, step.reducer, step.combiner)):
        for function in part, *(getattr(part, name, None) for name in ("map", "reduce", "setup", "cleanup")):
            _check_returns(getattr(function, "__code__", None))
    if isinstance(step.combiner, (Count, CountDistinct, Mean, Top)):
        name = name_of(step.combiner)
        raise UsageError(f"{name} cannot be a combiner: applied to its own results it is wrong. Make it the reducer")
    if any(batching_of(getattr(part, "reduce", part)) for part in (step.reducer, step.combiner)):
        raise UsageError("mf.batched is for mappers; to batch a reducer's pairs, add a step with then()")
    if step.reducer is None and (step.combiner or step.group_by):
        raise UsageError("a combiner or group_by needs a reducer; without one the job is map-only")
    if not isinstance(step.partitions, int) or not 1 <= step.partitions <= limits.PARTITIONS:
        raise UsageError(f"partitions must be from 1 to the limit of {limits.PARTITIONS:,}, not {step.partitions!r}")


def _check_part(role: str, part: object, kinds: tuple[type, ...], may_be_function: bool = True) -> None:
    if isinstance(part, type) and (kinds or not may_be_function):
        raise UsageError(f"the {role} must be an instance: write {part.__name__}(), not {part.__name__}")
    if not isinstance(part, kinds) and not (may_be_function and (part is None or callable(part))):
        wanted = [*["a function"] * may_be_function, *(f"an mf.{kind.__name__}" for kind in kinds)]
        raise UsageError(f"the {role} must be {' or '.join(wanted)}, not {name_of(part)}")


def _check_returns(code: CodeType | None) -> None:
    """`return [key, value]` would be read as two pairs if each were a tuple of two. Only its source tells."""
    if code is None:
        return
    from opcode import opmap

    if bytes([opmap["BUILD_LIST"], 2]) not in code.co_code:  # this spares most jobs the reading of their source
        return
    import ast

    from ..support.syntax import definition_of, line_of

    def returned(node: Any) -> Iterator[Any]:
        if isinstance(node, ast.IfExp):
            yield from chain(returned(node.body), returned(node.orelse))
        elif isinstance(node, ast.Return):
            yield from returned(node.value)
        elif isinstance(node, (ast.stmt, ast.ExceptHandler, ast.match_case)) and not isinstance(node, ast.FunctionDef):
            yield from chain.from_iterable(
                map(returned, (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)))
            )
        else:
            yield node

    body = getattr(definition_of(code), "body", [])
    for node in chain.from_iterable(map(returned, body if isinstance(body, list) else [body])):
        is_two = isinstance(node, ast.List) and len(node.elts) == 2
        if is_two and not all(isinstance(item, (ast.Tuple, ast.List, ast.Starred)) for item in node.elts):
            raise UsageError(
                f"{code.co_name} returns a list that could be one pair or two, on line {node.lineno}: "
                f"{line_of(code, node)}\nWrite `yield key, value` for each pair, or `return [(key, value)]`"
            )
