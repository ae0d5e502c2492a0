"""Spark's Python daemon, for a local master.

Spark has the daemon import PySpark from a zip file of sources, which Python must compile anew for every application.
Where pip installed both, the package around that zip file is the same code, already compiled.
"""

import os
import sys
from importlib.machinery import PathFinder


def without_zipped_copies(path: list[str]) -> list[str]:
    """A Spark that was installed some other way may be another version, and so keeps its own PySpark."""
    installed = PathFinder.find_spec("pyspark", [entry for entry in path if not entry.endswith(".zip")])
    if installed is None or installed.origin is None:
        return path
    zipped = os.path.join(os.path.dirname(installed.origin), "python", "lib")
    return [entry for entry in path if os.path.dirname(entry) != zipped]


if __name__ == "__main__":
    sys.path[:] = without_zipped_copies(sys.path)
    from pyspark.daemon import manager

    manager()
