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
    for apart in False, True:
        for parent, compiled, tree in _compiled(source, code.co_filename, flags, apart):
            if compiled.co_firstlineno == code.co_firstlineno and _fingerprint(compiled) == _fingerprint(code):
                return _node_of(compiled, parent, tree)
    return None


def line_of(code: CodeType, node: Any) -> str:
    return linecache.getline(code.co_filename, node.lineno).strip()


def _fingerprint(code: CodeType) -> tuple[Any, ...]:
    """All that decides what code does, and where each of its instructions came from."""
    constants = tuple(_fingerprint(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts)
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return code.co_code, constants, names, arguments, code.co_exceptiontable, tuple(code.co_positions())


@functools.lru_cache(8)
def _compiled(source: str, filename: str, flags: int, apart: bool) -> list[tuple[CodeType, CodeType, ast.Module]]:
    """(parent, code, tree) for each function in a source.

    With `apart`, each statement is compiled alone, as in a notebook. That matters, because Python compiles
    `module.f()` differently if it sees `import module`.
    """
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):  # they were given when it was first compiled
            whole = ast.parse(source, filename)
            trees = [ast.Module([statement], []) for statement in whole.body] if apart else [whole]
            modules = [(compile(tree, filename, "exec", flags, dont_inherit=True), tree) for tree in trees]
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [(*pair, tree) for module, tree in modules for pair in _inner_code(module)]


def _inner_code(parent: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    for constant in parent.co_consts:
        if isinstance(constant, CodeType):
            yield parent, constant
            yield from _inner_code(constant)


def _node_of(code: CodeType, parent: CodeType, tree: ast.Module) -> Definition | None:
    statements = (each for each in tree.body if (each.end_lineno or 0) >= code.co_firstlineno)
    nodes = (node for statement in statements for node in ast.walk(statement))
    if code.co_name != "<lambda>":
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return next((each for each in functions if _first_line(each) == code.co_firstlineno), None)
    import dis

    # A line may have several lambdas. The parent's instruction that loads this code has this one's position.
    place = next((tuple(step.positions or ()) for step in dis.get_instructions(parent) if step.argval is code), None)
    lambdas = (node for node in nodes if isinstance(node, ast.Lambda))
    return next(
        (each for each in lambdas if (each.lineno, each.end_lineno, each.col_offset, each.end_col_offset) == place),
        None,
    )


def _first_line(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno
