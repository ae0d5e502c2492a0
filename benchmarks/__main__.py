"""Time mapfold against its peers on generated inputs, check that they agree, and print a Markdown table.

The exit status is 1 if a program fails or outputs disagree. A missed target is only shown.
"""

import argparse
import sys
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks import report, rows
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Bench


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = ", ".join(row.name for row in rows.ROWS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{names}, or the part before a dash (default: all)")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="keep the best of N runs (default: 3)")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply the size of the inputs by F")
    parser.add_argument("--only-mapfold", action="store_true", help="run no peers, and so skip their check")
    parser.add_argument(
        "--data", type=Path, default="build/bench", metavar="DIR", help="where inputs are kept (default: %(default)s)"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if not rows.select([name])]:
        parser.error(f"no such row: {', '.join(unknown)}; choose from {names}")
    if arguments.repeat < 1 or not arguments.scale >= 0.001:
        parser.error("--repeat must be at least 1, and --scale at least 0.001")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.data.resolve() / f"scale-{arguments.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(folder, arguments.scale, arguments.repeat, with_peers=not arguments.only_mapfold)
    outcomes = {}
    for row in rows.select(arguments.rows):
        print(row.name, file=sys.stderr)
        try:
            outcomes[row] = bench.measure(row)
        except (BenchmarkError, CalledProcessError, OSError) as error:
            print(f"{row.name} failed: {error}", file=sys.stderr)
            outcomes[row] = None
    print(report.table(outcomes), report.setting(arguments.scale, arguments.repeat), sep="\n\n")
    return 0 if all(outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
