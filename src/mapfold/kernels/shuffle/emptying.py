"""When a hash table is emptied rather than grown. Every table's rules are here."""

import cython
from cython import Py_ssize_t, bint, cclass, cfunc, declare, exceptval, final, inline

from .table import CACHED_SLOTS, Table

LOOKUPS_FOR_A_KEY = declare(cython.const[Py_ssize_t], 4)  # with fewer, keys count as seldom coming again
SAMPLED_SLOTS = declare(cython.const[Py_ssize_t], 128)
SORT_BYTES_PER_KEY = declare(cython.const[Py_ssize_t], 32)
KEYS_IN_A_RUN = declare(cython.const[Py_ssize_t], 120_000)
LOG_BYTES = declare(cython.const[Py_ssize_t], 30 << 20)
FIRST_TRIALS = declare(cython.const[Py_ssize_t], 16)  # enough to tell if there are under half a million keys
BYPASSED_FOR_ONE_TRIED = declare(cython.const[Py_ssize_t], 16)


@final
@cclass
class EmptyingRule:
    """Any table is emptied before it would pass its `budget`, which has room for a sort if it `is_sorted`.

    One that `stays_in_cache` costs little to empty. One that `keeps_all` its values has no combiner to shrink them.
    """

    budget: Py_ssize_t
    most_keys: Py_ssize_t
    is_sorted: bint
    stays_in_cache: bint
    keeps_all: bint
    sampled: set[int]
    keys_come_again: bint
    trials: Py_ssize_t  # how often the table has been emptied to stay in cache
    bypass: Py_ssize_t  # how many more keys may go round the table, since hardly any came twice

    def __init__(
        self,
        budget: int,
        *,
        most_keys: int = 1 << 31,
        is_sorted: bint = True,
        stays_in_cache: bint = False,
        keeps_all: bint = False,
    ) -> None:
        self.budget, self.most_keys, self.sampled = budget, most_keys, set()
        self.is_sorted, self.stays_in_cache, self.keeps_all = is_sorted, stays_in_cache, keeps_all

    @cfunc
    @inline
    @exceptval(-1)
    def is_due(self, table: Table, more: Py_ssize_t, log_bytes: Py_ssize_t, state_bytes: Py_ssize_t) -> bint:
        """Whether to empty the table before it takes `more` keys."""
        seldom_repeats: bint = table.lookups < LOOKUPS_FOR_A_KEY * table.count
        is_leaving_cache: bint = table.capacity >= CACHED_SLOTS and table.is_crowded(more)
        if self.stays_in_cache and is_leaving_cache and seldom_repeats and not self.had_these_keys(table):
            self.trials += 1
            if self.trials > FIRST_TRIALS and 4 * table.lookups < 5 * table.count:
                self.bypass = BYPASSED_FOR_ONE_TRIED * table.count
            return True
        # If every value is shuffled anyway, a large table saves little, and smaller runs are sorted within the cache.
        if self.keeps_all and seldom_repeats and KEYS_IN_A_RUN < table.count < log_bytes and not self.keys_come_again:
            self.keys_come_again = self.had_these_keys(table)
            if not self.keys_come_again:
                return True
        if self.keeps_all and log_bytes > LOG_BYTES:
            return True
        return table.count + more > self.most_keys or self.peak(table, more, log_bytes) + state_bytes > self.budget

    @cfunc
    @inline
    @exceptval(check=False)
    def peak(self, table: Table, more: Py_ssize_t, log_bytes: Py_ssize_t) -> Py_ssize_t:
        growing: Py_ssize_t = table.footprint(more)
        if not self.is_sorted:
            return growing
        grown: Py_ssize_t = growing - table.memory.size if table.is_crowded(more) else growing
        # A spill takes room as well: for the sort, and for a copy of the values in key order.
        return log_bytes + max(growing, grown + (table.count + more) * SORT_BYTES_PER_KEY + log_bytes)

    @cfunc
    @exceptval(-1)
    def had_these_keys(self, table: Table) -> bint:
        """Whether most were there before it was emptied. The first slots are a fair sample, and always the same one."""
        sample: set[int] = set()
        index: Py_ssize_t
        for index in range(SAMPLED_SLOTS):
            if table.slots[index].high:
                sample.add(table.hash_of(table.slots + index))
        is_familiar: bint = 5 * len(sample & self.sampled) > 3 * len(sample)
        self.sampled |= sample
        return is_familiar
