"""The built-in jobs. Each function but `lookup` returns an ordinary Job."""

from typing import TYPE_CHECKING

from ..support import lazy

if TYPE_CHECKING:
    from .indexing import index as index
    from .phrase_counts import phrases as phrases
    from .searching import lookup as lookup
    from .top_values import top as top
    from .word_counts import words as words

_MODULES = {
    "indexing": "index",
    "phrase_counts": "phrases",
    "searching": "lookup",
    "top_values": "top",
    "word_counts": "words",
}
lazy.export(__name__, _MODULES)
