"""Choose, from the notes of all tasks, what a trace shows of each stage, and put it in words."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..components import Fold
from ..display.text import harmless, plural
from ..planning.plan import PhysicalStep, Plan
from ..planning.steps import Step, name_of
from .brief import brief_key
from .notes import Row, Section, Series

_FEWEST_ROWS = 5  # of a section that is shown, when a stage is cut short
_HOOKS = ("setup", "cleanup")


class Line(NamedTuple):
    """Each side is a list of words, between which a line may be broken."""

    given: list[str]
    gave: list[str] | None = None


class Block(NamedTuple):
    title: str
    lines: list[Line]


class Stage(NamedTuple):
    title: str
    header: tuple[str, ...]  # what a block is, then what its lines hold
    blocks: list[Block]
    note: str = ""  # what was left out


def stages_of(plan: Plan, index: int, sections: Sequence[Section], room: int) -> Iterator[Stage]:
    """`sections` are those of one step, in the order of its tasks."""
    planned = plan.steps[index]
    step = planned.step
    splits, combined, partitions, ranking = _by_stage(sections)
    places = [str(section.name) for section in splits]
    for number, section in enumerate(splits, 1):
        section.name = f"split {number}"

    shown = splits if len(splits) <= room else splits[:_FEWEST_ROWS]
    blocks = [
        Block(f"{split.name}: {harmless(place)}, {plural(split.count, 'record')}", [])
        for split, place in zip(shown, places, strict=False)
    ]
    source = f"the pairs of step {index}" if index else name_of(plan.input)
    note = _left_out(splits[len(shown) :], "split", "record") if splits else "no input"
    yield Stage(f"Split: {source}", ("split",), blocks, note)

    mapper = name_of(step.mapper) if step.mapper else "none, so records pass through"
    header = ("split", "record", "pairs")
    yield _stage(f"Map: {mapper}{'' if step.reducer else ' (map-only)'}", header, splits, _call, room)
    if combined:
        header = ("map task", "key → values", "pairs")
        yield _stage(f"Combine: {_combiner(step)}", header, combined, _combining, room)
    if partitions:
        title = f"Shuffle: {_shuffle(planned)}"
        if step.reducer is None:
            yield _stage(title, ("partition", "pair"), partitions, _passing, room)
        else:
            yield _stage(title, ("partition", "key → values"), partitions, _grouping, room, hooks=False)
            yield _stage(f"Reduce: {name_of(step.reducer)}", ("partition", "key", "pairs"), partitions, _call, room)
    if ranking:
        title = f"Top: {'all' if step.limit is None else f'the first {step.limit:,}'}, by {step.ranked}"
        yield _stage(title, ("ranking", "pair"), ranking, _passing, room)


def _by_stage(sections: Sequence[Section]) -> tuple[list[Section], list[Section], list[Section], list[Section]]:
    """The splits, the map tasks' combining, the partitions and the ranking. The last two are joined across tasks."""
    splits: list[Section] = []
    combined: list[Section] = []
    partitions: dict[object, Section] = {}
    ranking: dict[object, Section] = {}
    first = 1
    for section in sections:
        if section.kind == "map":
            splits.append(section)
        elif section.kind == "combine":
            section.name = f"split {first}" if first >= len(splits) else f"splits {first} to {len(splits)}"
            combined.append(section)
            first = len(splits) + 1
        else:
            is_top = section.kind == "top"
            name = "all partitions" if is_top else f"partition {brief_key(section.name)}"
            whole = (ranking if is_top else partitions).setdefault(section.name, Section(section.kind, name))
            if len(whole.rows) == whole.count:
                whole.rows += section.rows
            whole.count += section.count
            whole.hooks |= section.hooks
    return splits, combined, list(partitions.values()), list(ranking.values())


def _combiner(step: Step) -> str:
    name = name_of(step.combining)
    return f"{name}, which as a fold is its own combiner" if isinstance(step.reducer, Fold) else name


def _shuffle(planned: PhysicalStep) -> str:
    step = planned.step
    chooser = name_of(step.partitioner) if step.partitioner else "Hadoop's hash"
    route = f"keys go to partitions by {chooser}" if planned.layout.partitioned else "all keys go to one partition"
    return route + (f", grouped by {name_of(step.group_by)}" if step.group_by else "")


def _stage(
    title: str,
    header: tuple[str, ...],
    sections: Sequence[Section],
    line_of: Callable[[Row], Line],
    room: int,
    hooks: bool = True,
) -> Stage:
    noun = header[1].split()[0]
    shares = _shares(sections, room)
    blocks = []
    for place, share in shares.items():
        section = sections[place]
        setup, cleanup = ([_call(row)] if hooks and (row := section.hooks.get(name)) else [] for name in _HOOKS)
        lines = [line_of(row) for row in section.rows[:share]]
        if section.count > share:
            lines.append(Line([f"… {plural(section.count - share, f'more {noun}')}"]))
        blocks.append(Block(str(section.name), [*setup, *lines, *cleanup] or [Line([f"no {noun}s"])]))
    others = [section for place, section in enumerate(sections) if place not in shares]
    return Stage(title, header, blocks, _left_out(others, header[0], noun))


def _shares(sections: Sequence[Section], room: int) -> dict[int, int]:
    """How many rows to show of which sections: everything if it fits, and otherwise the start of a few."""
    filled = [place for place, section in enumerate(sections) if section.rows]
    empty = [place for place, section in enumerate(sections) if not section.count]
    fits = sum(section.count for section in sections) <= room
    places = sorted((filled + empty)[: room if fits else -(-room // _FEWEST_ROWS)])
    shares = dict.fromkeys(places, 0)
    for left, place in enumerate(sorted(places, key=lambda place: len(sections[place].rows))):
        shares[place] = min(len(sections[place].rows), room // (len(places) - left))
        room -= shares[place]
    return shares


def _left_out(sections: Sequence[Section], kind: str, noun: str) -> str:
    count = sum(section.count for section in sections)
    return f"… {plural(len(sections), f'more {kind}')}, with {plural(count, noun)}" if sections else ""


def _passing(row: Row) -> Line:
    return Line([row.subject])


def _call(row: Row) -> Line:
    gave = _words(row.pairs) + row.problem.split()
    return Line([row.subject], gave or ["nothing"])


def _grouping(row: Row) -> Line:
    *first, last = _words(row.values) or [""]
    words = [*(f"{word}," for word in first), f"{last}]"]
    return Line([row.subject, "→", f"[{words[0]}", *words[1:]])


def _combining(row: Row) -> Line:
    return Line(_grouping(row).given, _call(row).gave)


def _words(series: Series | None) -> list[str]:
    if series is None:
        return []
    more = series.count - len(series.texts)
    return series.texts + (["…"] if not series.is_counted else [f"… {more:,} more"] if more else [])
