"""Time mapfold against its peers on generated inputs, and check that they agree.

Each row's latest result is kept. At scale 1, all that are kept go into docs/benchmarks.md and its chart.
The exit status is 1 if a program fails or outputs disagree. A missed target is only shown.
"""

import argparse
import shlex
import sys
import time
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks import chart, report, rows, setting
from benchmarks.errors import BenchmarkError
from benchmarks.measure import FAILED, Bench
from benchmarks.programs import HERE
from benchmarks.results import Outcome, Store
from benchmarks.row import FULL, SMALL, Row

EXAMPLES = """examples:
  python -m benchmarks                       every row, at both sizes
  python -m benchmarks top words-            the row top, and the rows whose names start with words-
  python -m benchmarks --quick ngram-5       time only mapfold, and show its command
  python -m benchmarks --scale 0.02          try every row on little data"""
SIZES = (FULL, SMALL)
DOCS = HERE.parent / "docs"

Trial = tuple[str, Row, float]  # a size, the row at that size, and the scale of its inputs


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", None, __doc__, EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = ", ".join(row.name for row in rows.ROWS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{names}, or the start of some (default: all)")
    parser.add_argument("--size", choices=SIZES, help="only the full size, or only 1 MB (default: both)")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply the full size by F")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the median of N runs (default: 3)")
    parser.add_argument("--patient", action="store_true", help="let peers finish that have already lost")
    parser.add_argument(
        "--data", type=Path, default="build/bench", metavar="DIR", help="for inputs and results (default: %(default)s)"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--quick", action="store_true", help="time only mapfold's command, and keep nothing")
    instead.add_argument("--prepare", action="store_true", help="only make the inputs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if not rows.named(name)]:
        parser.error(f"no such row: {', '.join(unknown)}; choose from {names}")
    if arguments.repeat < 1 or not arguments.scale >= 0.001:
        parser.error("--repeat must be at least 1, and --scale at least 0.001")
    return arguments


def chosen(arguments: argparse.Namespace) -> list[Trial]:
    wanted = dict.fromkeys(row for name in arguments.rows for row in rows.named(name)) or rows.ROWS
    sizes = [arguments.size] if arguments.size else [FULL] if arguments.quick else SIZES
    return [
        (size, sized, arguments.scale if size == FULL else row.small_scale)
        for row in wanted
        for size in sizes
        if (sized := row.at(size))
    ]


def time_quickly(bench: Bench, trials: list[Trial]) -> None:
    for _, row, scale in trials:
        print(f"{row.name}: cd {bench.folder(scale)} && {shlex.join(row.cli.arguments)}", flush=True)
        outcome = bench.measure(Row(row.name, row.title, row.cli, (), ()), scale, patient=True)
        print(f"  median of {outcome.cli.runs}: {report.summary(outcome.cli, outcome.cores)}", flush=True)


def race(bench: Bench, trials: list[Trial], arguments: argparse.Namespace) -> bool:
    store = Store(bench.folder(arguments.scale) / "results")
    results: dict[str, report.Outcomes] = {}
    for size, row, scale in trials:
        print(f"{row.name}, {size}", file=sys.stderr)
        started = time.monotonic()
        try:
            # At 1 MB every peer finishes, so that each one's query is checked.
            outcome = bench.measure(row, scale, patient=arguments.patient or size == SMALL)
        except (BenchmarkError, CalledProcessError, OSError) as error:
            print(f"  failed: {error}", file=sys.stderr)
            outcome = None
        print(f"  the row took {time.monotonic() - started:.0f} s", file=sys.stderr)
        results.setdefault(size, {})[row] = outcome
        store.save(size, row.name, outcome)
        publish(store, to_docs=arguments.scale == 1)
    for size, outcomes in results.items():
        print(f"\n{report.HEADINGS[size]}\n\n{report.speed(outcomes)}")
    return all(_is_sound(outcome) for outcomes in results.values() for outcome in outcomes.values())


def publish(store: Store, to_docs: bool) -> None:
    kept = {size: store.load(size) for size in SIZES}
    results = {
        size: {row.at(size): outcomes[row.name] for row in rows.ROWS if row.name in outcomes and row.at(size)}
        for size, outcomes in kept.items()
    }
    ((DOCS if to_docs else store.folder) / report.CHART).write_text(chart.svg(results), encoding="utf-8")
    (store.folder / "details.md").write_text(report.details(results), encoding="utf-8")
    if to_docs:
        report.put_between_markers(report.overview(results), DOCS / "benchmarks.md")


def _is_sound(outcome: Outcome | None) -> bool:
    return bool(outcome) and all(peer.unfinished != FAILED for peer in outcome.rivals + outcome.references)


def main() -> int:
    arguments = parse_arguments()
    bench, trials = Bench(arguments.data.resolve(), arguments.repeat, setting.describe()), chosen(arguments)
    if arguments.prepare:
        for _, row, scale in trials:
            bench.prepare(row, scale)
    elif arguments.quick:
        time_quickly(bench, trials)
    elif not race(bench, trials, arguments):
        return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(str(error))
