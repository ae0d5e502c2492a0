"""Compile the kernels. Everything else about the package is in pyproject.toml."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/mapfold/kernels")
NOT_COMPILED = {"__init__", "exact"}
SIBLING_IMPORT = re.compile(r"^from \.(\w+) import (?:\([^)]*\)|.*)$", re.MULTILINE)


def join_kernels() -> str:
    """Join the kernels into one module, each after those it imports, so that the C compiler can inline across files."""
    paths = [path for path in sorted(KERNELS.glob("*.py")) if path.stem not in NOT_COMPILED]
    sources = {path.stem: path.read_text("utf-8") for path in paths}
    order = TopologicalSorter({name: SIBLING_IMPORT.findall(source) for name, source in sources.items()})
    text = "\n".join(SIBLING_IMPORT.sub("", sources[name]) for name in order.static_order())
    joined = Path("build/kernels/_core.py")
    joined.parent.mkdir(parents=True, exist_ok=True)
    if not joined.exists() or joined.read_text("utf-8") != text:
        joined.write_text(text, "utf-8")
    return str(joined)


# In a module this large, GCC would otherwise stop inlining long before it reached the hot loops. Clang has no need.
INLINING = "--param=inline-unit-growth=200 --param=max-inline-insns-single=400 -Wno-unused-command-line-argument"
FLAGS = ["-O3", "-g0", "-fno-strict-aliasing", "-Wno-sign-compare", *INLINING.split()]
core = Extension("mapfold.kernels._core", [join_kernels()], extra_compile_args=FLAGS)
directives = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
setup(ext_modules=cythonize([core], include_path=["src"], compiler_directives=directives))
