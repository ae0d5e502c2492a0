"""The results as Markdown tables."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.results import Measurement, Outcome
from benchmarks.row import FULL, SMALL, Row
from benchmarks.targets import MOST_SERIAL, UNITS

START, END = "<!-- make bench writes from here -->", "<!-- make bench writes up to here -->"
CHART = "benchmarks.svg"
HEADINGS = {FULL: "Full size", SMALL: "1 MB"}
ABSENT = "–"

Outcomes = dict[Row, Outcome | None]  # a row that failed has None


def overview(results: dict[str, Outcomes]) -> str:
    """For the manual: the chart, and one table."""
    small = _finished(results[SMALL])
    settings = dict.fromkeys(each.setting for size in results.values() for each in _finished(size).values())
    lines = (
        (
            f"{row.name}: {row.title}",
            *(map(seconds, (o.cli, o.api, o.fastest)) if o else [ABSENT] * 3),
            *map(_least_speedup, (o, small.get(row.name))),
            _fastest_peer(o) if o else "**failed**",
        )
        for row, o in results[FULL].items()
    )
    table = _table(("row", "CLI, s", "API, s", "peer, s", "speed-up", "at 1 MB", "peer"), lines, numbers=5)
    return "\n\n".join([f"![The speed-up of each row over its fastest peer]({CHART})", *settings, table])


def details(results: dict[str, Outcomes]) -> str:
    full, small = _finished(results[FULL]), _finished(results[SMALL])
    names = dict.fromkeys(row.name for outcomes in results.values() for row in outcomes)
    sections = {
        HEADINGS[FULL]: speed(results[FULL]),
        HEADINGS[SMALL]: speed(results[SMALL]),
        "Limit and memory, at full size": _costs(full),
        "Limit and memory, at 1 MB": _costs(small),
        "One worker against all, at full size": _cores(full),
        "Every peer, in seconds": _peers(names, full, small),
    }
    return "".join(f"## {heading}\n\n{table}\n\n" for heading, table in sections.items())


def put_between_markers(text: str, path: Path) -> None:
    before, _, rest = path.read_text(encoding="utf-8").partition(START)
    _, found, after = rest.partition(END)
    if not found:
        raise BenchmarkError(f"{path} lacks the lines {START} and {END}")
    path.write_text(f"{before}{START}\n\n{text}\n\n{END}{after}", encoding="utf-8")


def speed(outcomes: Outcomes) -> str:
    columns = ("row", "CLI, s", "API, s", "peer, s", "CLI speed-up", "API speed-up", "peer", "target")
    return _table(columns, ((row.name, *_speed_cells(row, outcome)) for row, outcome in outcomes.items()), numbers=5)


def summary(result: Measurement, cores: int) -> str:
    return f"{seconds(result)} s, CPU {result.cpu:.2f} s, {_megabytes(result)} MB, serial {_serial(result, cores)}"


def seconds(result: Measurement | None) -> str:
    return _figure(result.seconds) if result else ABSENT


def times(ratio: float | None) -> str:
    return f"{ratio:.{2 if ratio < 10 else 1}f}x" if ratio else ABSENT


def _speed_cells(row: Row, outcome: Outcome | None) -> list[str]:
    if not outcome:
        return [ABSENT] * 6 + ["**failed**"]
    words = {True: "met", False: "**missed**", None: "no peer finished"}
    verdicts = [f"{target.text}: {words[target.is_met(outcome)]}" for target in row.targets]
    return [
        *map(seconds, (outcome.cli, outcome.api, outcome.fastest)),
        *(times(ours and outcome.speedup(ours)) for ours in (outcome.cli, outcome.api)),
        _fastest_peer(outcome),
        "; ".join(verdicts + ([] if outcome.was_compared else ["**output not compared**"])),
    ]


def _least_speedup(outcome: Outcome | None) -> str:
    return times(outcome and outcome.speedup(max(outcome.ours, key=lambda ours: ours.seconds)))


def _fastest_peer(outcome: Outcome) -> str:
    return outcome.fastest.label + ", once" * (outcome.fastest.runs == 1) if outcome.fastest else ABSENT


def _costs(outcomes: dict[str, Outcome]) -> str:
    lines = (
        (
            name,
            seconds(o.limit),
            times(o.limit and o.cli.seconds / o.limit.seconds),
            *map(_megabytes, (o.cli, o.api, o.fastest)),
        )
        for name, o in outcomes.items()
    )
    return _table(("row", "limit, s", "CLI / limit", "CLI, MB", "API, MB", "peer, MB"), lines, numbers=5)


def _cores(outcomes: dict[str, Outcome]) -> str:
    lines = (
        (
            name,
            seconds(o.one_worker),
            seconds(o.cli),
            times(o.one_worker.seconds / o.cli.seconds),
            *(_serial(result, o.cores, mark=result is not o.fastest) for result in (o.cli, o.api, o.fastest)),
        )
        for name, o in outcomes.items()
        if o.one_worker
    )
    return _table(("row", "one, s", "all, s", "gain", "CLI serial", "API serial", "peer serial"), lines, numbers=6)


def _peers(names: Iterable[str], *sizes: dict[str, Outcome]) -> str:
    def listed(outcome: Outcome) -> str:
        return ", ".join([*map(_peer, outcome.rivals), *(f"({_peer(other)})" for other in outcome.references)])

    lines = ((name, *(listed(size[name]) if name in size else ABSENT for size in sizes)) for name in names)
    return _table(("row", "at full size", "at 1 MB"), lines, numbers=0)


def _peer(result: Measurement) -> str:
    if result.unfinished:
        return f"{result.label} {result.unfinished}" + (f" at {seconds(result)}" if result.seconds else "")
    return f"{result.label} {seconds(result)}"


def _serial(result: Measurement | None, cores: int, mark: bool = False) -> str:
    share = result and result.serial_share(cores)
    if share is None:
        return ABSENT
    return f"**{share:.0%}**" if mark and share >= MOST_SERIAL else f"{share:.0%}"


def _finished(outcomes: Outcomes) -> dict[str, Outcome]:
    return {row.name: outcome for row, outcome in outcomes.items() if outcome}


def _table(columns: tuple[str, ...], lines: Iterable[Iterable[str]], numbers: int) -> str:
    """After the first column come `numbers` columns that are aligned to the right."""
    rule = ["--:" if 0 < index <= numbers else "---" for index in range(len(columns))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, rule, *lines))


def _figure(value: float) -> str:
    return f"{value:.{3 if value < 1 else 2 if value < 10 else 1}f}"


def _megabytes(result: Measurement | None) -> str:
    return f"{result.memory / UNITS['MB']:.0f}" if result and result.memory else ABSENT
