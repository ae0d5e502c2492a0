"""The built-in jobs. Each function returns an ordinary Job."""

from .indexing import index
from .phrase_counts import phrases
from .searching import lookup
from .top_values import top
from .word_counts import words

__all__ = ["index", "lookup", "phrases", "top", "words"]
