"""Give each of a check's trial runs the same input as the final run, which writes the output."""

import os
import shutil

from ..commit.output import Output
from ..commit.receipt import Origin
from ..components import Split
from ..driver.listing import Listing
from ..driver.sources import without_earlier_output
from ..storage.files import File, exists, reading
from ..tasks.cut_task import spooled


class Replay:
    """A pipe can be read only once, so it is copied to `folder`. The job's earlier output, in `to`, is not input."""

    def __init__(self, folder: str, to: object, overwrite: bool, origin: Origin) -> None:
        self.folder, self.overwrite, self.origin = folder, overwrite, origin
        self.path = os.fspath(to) if isinstance(to, (str, os.PathLike)) else None
        self.copies: dict[str, File] = {}

    def trial(self, listing: Listing) -> Listing:
        """For a run that writes nothing. It refuses the output now, rather than after all the reruns."""
        if self.path is not None and exists(self.path):
            output = Output(self.path, self.overwrite, self.origin)
            with output.claimed():
                listing = without_earlier_output(listing, output)
        return self.replayed(listing)

    def replayed(self, listing: Listing) -> Listing:
        return listing.changed(lambda splits: map(self._from_copy, splits))

    def _from_copy(self, split: Split) -> Split:
        if not split.file or not split.file.is_pipe:
            return split
        if split.file.location not in self.copies:
            with reading(split.path), split.open() as stream:
                copy = spooled(self.folder, lambda file: shutil.copyfileobj(stream, file))
            # Still a pipe, so that it is cut just as the original would be, and by this process.
            self.copies[split.file.location] = copy._replace(size=0, is_pipe=True)
        return split._replace(file=self.copies[split.file.location])
