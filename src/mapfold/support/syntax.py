"""Find the syntax tree of a function, and make sure that it is the tree of the code that runs."""

import __future__

import ast
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda


def definition_of(code: CodeType) -> Definition | None:
    """None if there is no source, or it has been edited since."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    source = "".join(linecache.getlines(code.co_filename))
    found = (_definitions(source, code.co_filename, flags, apart).get(_fingerprint(code)) for apart in (False, True))
    return next(filter(None, found), None)


def line_of(code: CodeType, node: Any) -> str:
    return linecache.getline(code.co_filename, node.lineno).strip()


def _fingerprint(code: CodeType) -> tuple[Any, ...]:
    """All that decides what code does, and where each of its instructions came from."""
    constants = tuple(_fingerprint(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts)
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return code.co_code, constants, names, arguments, code.co_exceptiontable, tuple(code.co_positions())


@functools.lru_cache(8)
def _definitions(source: str, filename: str, flags: int, apart: bool) -> dict[tuple[Any, ...], Definition]:
    """A notebook compiles a cell's statements `apart`, and a function's code depends on the imports beside it."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):  # they were given when it was first compiled
            whole = ast.parse(source, filename)
            trees = [ast.Module([statement], []) for statement in whole.body] if apart else [whole]
            modules = [(compile(tree, filename, "exec", flags, dont_inherit=True), tree) for tree in trees]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return {_fingerprint(code): node for module in modules for code, node in _pairs(*module)}


def _pairs(module: CodeType, tree: ast.Module) -> Iterator[tuple[CodeType, Definition]]:
    """A function is made by an instruction that loads its code, and has the position of its definition."""
    import dis

    nodes = {
        (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset): node
        for node in ast.walk(tree)
        if isinstance(node, (ast.FunctionDef, ast.Lambda))
    }
    waiting = [module]
    while waiting:
        code = waiting.pop()
        if any(isinstance(each, CodeType) for each in code.co_consts):
            for step in dis.get_instructions(code):
                if isinstance(step.argval, CodeType):
                    waiting.append(step.argval)
                    if node := nodes.get(tuple(step.positions or ())):  # type: ignore[arg-type]
                        yield step.argval, node
