"""Get the pieces of a job's output to where the commit can take them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import IO

from ...commit.staging import Staged, Staging
from ...errors import Error
from ...shuffle.pieces import Piece
from ...storage.scratch import unique_path, writing_temporary
from .actions import Actions
from .stage_files import PORTION, fetch, is_in_spark

Files = dict[str, list[str | Staged]]


def gather(parts: Mapping[str, Sequence[Piece]], staging: Staging | None, folder: str) -> Files:
    """The executors have staged their pieces, if they could. The rest come through the driver, to `folder`."""
    rest = [piece for pieces in parts.values() for piece in pieces if is_in_spark(piece.path)]
    fetched: dict[Piece, str | Staged] = {}
    for place, chunks in groupby(fetch(rest), itemgetter(0)):
        fill = partial(_write_all, map(itemgetter(1), chunks))
        if staging:
            fetched[rest[place]] = staging.write(fill)
        else:
            fetched[rest[place]] = path = unique_path(folder)
            with writing_temporary(path), open(path, "xb") as file:
                fill(file)
    return {
        name: [fetched.get(piece) or Staged(piece.path, piece.size) for piece in pieces if piece.size]
        for name, pieces in parts.items()
    }


def _write_all(chunks: Iterable[bytes], file: IO[bytes]) -> None:
    for chunk in chunks:
        file.write(chunk)


def join_large_parts(actions: Actions, files: Files, staging: Staging, compression: str) -> Files:
    """On the executors, a task for each part. The commit would copy them through the driver."""
    large = {
        name: pieces
        for name, pieces in files.items()
        if (compression or len(pieces) > 1) and sum(each.size for each in pieces if isinstance(each, Staged)) > PORTION
    }
    if large:
        joins = actions.spark.parallelize(large.values(), len(large)).map(partial(_join, staging, compression))
        for name, joined in zip(large, actions.perform("join", joins.collect), strict=True):
            if isinstance(joined, Error):
                raise joined
            large[name] = [joined]
    return files | large


def _join(staging: Staging, compression: str, pieces: Sequence[str | Staged]) -> Staged | Error:
    try:
        return staging.join(pieces, compression)
    except Error as error:
        return error
