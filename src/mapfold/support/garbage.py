"""Keep Python's garbage collector, and the C library's allocator, out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_LARGEST_KEPT_BLOCK = 31 << 20


@contextmanager
def collection_paused() -> Iterator[None]:
    """Use it while making many objects that are all kept: the collector would scan them again and again in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def keep_freed_memory() -> None:
    """Once it has freed so large a block, glibc keeps the memory of each batch for the next (see `man mallopt`)."""
    bytes(_LARGEST_KEPT_BLOCK)
