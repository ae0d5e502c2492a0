"""The compiled core: the few loops that touch every byte or pair.

These files are Python in Cython's pure mode. The build joins them into one extension module, `_core`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .access_log import *
    from .automaton import *
    from .cells import *
    from .collector import *
    from .columns import *
    from .cursors import *
    from .delimited import *
    from .fields import *
    from .json_lines import *
    from .keys import *
    from .lines import *
    from .merge import *
    from .normal import *
    from .normalizer import *
    from .partitions import *
    from .pipes import *
    from .postings import *
    from .ranking import *
    from .scatter import *
    from .sink import *
    from .slices import *
    from .sums import *
    from .tally import *
    from .word_set import *
    from .words import *
    from .wrapping import *
    from .writers import *
else:
    from ._core import *
