"""Turn a job's sources into splits."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from ..components import Split
from ..engines.base import Engine, Runner
from ..errors import InputError, PairError, UsageError
from ..result import Items, Result
from ..sending.classes import Classes
from ..shuffle.pieces import Piece, splits_of, store_pairs
from ..storage.urls import without_credentials
from ..tasks.attempt import Attempt, Context, Reads
from ..tasks.failures import blaming
from .listing import Listing

if TYPE_CHECKING:
    from ..commit.output import Output

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Items | Result
_BYTES_OF_A_PAIR = 16  # a guess, for those in memory


def listed(sources: Iterable[Source], context: Context) -> Iterator[Split]:
    """Stored pairs are not yet where tasks can reach them. One split holds the place of each such source."""
    for number, source in enumerate(sources):
        if isinstance(source, Items):
            yield Split("mf.Items", 0, len(source.pairs) * _BYTES_OF_A_PAIR, is_stored=True, number=number)
        elif isinstance(source, Result):
            size = sum(piece.size for piece in source.stored()[0])
            yield Split("an earlier result", 0, size, is_stored=True, number=number)
        elif isinstance(source, (str, os.PathLike)):
            yield from _splits_at(os.fspath(source), context)
        else:
            raise UsageError(
                f"a source is a path, a Result or mf.Items(pairs), not a {type(source).__name__}; "
                "wrap data that is in memory in mf.Items"
            )


def _splits_at(path: str, context: Context) -> Iterator[Split]:
    format = Attempt(context, Reads(), lambda _: None).fresh(context.plan.input)
    with blaming("the input format", format, f" on {without_credentials(path)}"):
        for split in format.splits(path):
            if not isinstance(split, Split):
                raise PairError("splits() must give mf.Split(path, start, end, data) objects")
            yield split


def with_pairs_stored(
    sources: Sequence[Source], engine: Engine, runner: Runner, classes: Classes, splits: Iterable[Split]
) -> Iterator[Split]:
    for split in splits:
        source = sources[split.number] if split.is_stored else None
        if isinstance(source, Result):
            pieces, piece_store, needed = source.stored()
            classes.update(needed)
            yield from splits_of(runner.reachable(pieces, piece_store), split.path)
        elif isinstance(source, Items):
            yield from splits_of(_stored(source, engine, runner), split.path)
        else:
            yield split


def _stored(items: Items, engine: Engine, runner: Runner) -> list[Piece]:
    """Several pieces, so that a few pairs that each take long are still shared among the workers."""
    pairs, folder = items.pairs, runner.context.folder
    size = min(len(pairs) // (4 * runner.workers), (engine.split_size or sys.maxsize) // _BYTES_OF_A_PAIR) or 1
    try:
        return [store_pairs(pairs[at : at + size], folder) for at in range(0, len(pairs), size)]
    except PairError as error:
        raise InputError(f"in mf.Items: {error}") from None


def without_earlier_output(listing: Listing, output: "Output", needed: Iterable[str] = ()) -> Listing:
    """Refuse the output unless it is safe to write."""
    earlier = output.check(listing, needed)
    return listing.changed(lambda splits: (each for each in splits if each.file not in earlier)) if earlier else listing
