"""Turn a user's plain function into a program for the machine in `kernels/machine`.

The interpreter defines the answer. So a function is compiled only if it has no effect but its pairs and counters, and
then any record can be taken back and given to the function itself.

    syntax tree -> statements.py, expressions.py, library.py -> Program -> flow.py -> shortcuts.py
"""

from .entry import compile_mapper as compile_mapper
from .entry import compile_reducer as compile_reducer
from .program import NotCompilable as NotCompilable
from .program import Program as Program
