"""Compile the kernels. Everything else about the package is in pyproject.toml."""

import ast
from collections import Counter
from contextlib import chdir
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE, BUILD = Path("src"), Path("build/joined")
KERNELS = Path("mapfold/kernels")
NOT_COMPILED = {"__init__", "exact"}


def join_kernels() -> str:
    """Make the kernels one module, each after those it imports, so that the C compiler can inline across files.

    The module includes a copy of each kernel, at the same path and with the same lines, so tracebacks name the kernel.
    Cython allows `include` only under the suffix .pyx; that file holds nothing else.
    """
    paths = [path.relative_to(SOURCE) for path in sorted((SOURCE / KERNELS).rglob("*.py"))]
    imports, names = {}, Counter()
    for path in (path for path in paths if path.stem not in NOT_COMPILED):
        source = (SOURCE / path).read_text("utf-8")
        lines, imports[path] = source.split("\n"), []
        for node in ast.parse(source, path).body:
            names.update(defined_by(node))
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name("." * node.level + node.module, ".".join(path.parent.parts))
                imports[path].append(Path(*module.split(".")).with_suffix(".py"))
                lines[node.lineno - 1 : node.end_lineno] = [""] * (node.end_lineno - node.lineno + 1)
        write_if_changed(BUILD / path, "\n".join(lines))
    if twice := [name for name, count in names.items() if count > 1]:
        raise SystemExit(f"the kernels share one namespace, but define these twice: {', '.join(twice)}")
    includes = [f'include "{path}"\n' for path in TopologicalSorter(imports).static_order()]
    write_if_changed(BUILD / "_core.pyx", "".join(includes))
    return "_core.pyx"


def defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return [
        name.id
        for target in targets
        for name in ast.walk(target)
        if isinstance(getattr(name, "ctx", 0), ast.Store) and isinstance(name, ast.Name)
    ]


def write_if_changed(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


# In a module this large, GCC would otherwise stop inlining long before it reached the hot loops. Clang has no need.
INLINING = "--param=inline-unit-growth=200 --param=max-inline-insns-single=400 -Wno-unused-command-line-argument"
FLAGS = ["-O3", "-g0", "-fno-strict-aliasing", "-ffp-contract=off", "-Wno-sign-compare", "-Wno-unused-const-variable"]
core = Extension("mapfold.kernels._core", [join_kernels()], extra_compile_args=[*FLAGS, *INLINING.split()])
directives = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
with chdir(BUILD):  # tracebacks give paths from here
    (core,) = cythonize([core], include_path=[f"../../{SOURCE}"], compiler_directives=directives)
# Cython remembers a traceback's frames by line alone, so one kernel's would be shown for the same line of another.
BY_LINE, BY_FILE_AND_LINE = "c_line ? -c_line : py_line", "(int)((py_line + ((size_t)filename << 12)) & INT_MAX)"
generated = BUILD / "_core.c"
write_if_changed(generated, generated.read_text("utf-8").replace(BY_LINE, BY_FILE_AND_LINE))
core.sources, core.depends = [str(generated)], []
setup(ext_modules=[core])
