"""Choose the bins of a sieve that are left open, from a sample of the input.

A poor choice never changes the answer. It costs a second pass, in which the bins that it missed are open too.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import isqrt

from ..components import Split
from ..kernels import Sieve
from ..tasks.sample_task import SampleTask

_MOST_SPLITS = 1 << 15  # they are all held in memory
_MOST_TASKS = 512  # and so are the totals of every task's sieve
_INPUT_FOR_A_SAMPLED_BYTE = 64
_SLICE = 1 << 15  # many short ones miss less than a few long ones, since a text's names come in clumps
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 1 << 20, 64 << 20
_MARGIN = 4  # a bin is opened if it is even this many times lighter than the last that would win
_LEAST_SIGHTINGS = 4  # fewer in the sample could be chance
_PAIRS_FOR_A_NEW_KEY = 20  # with more, the keys are so few that a table counts them as quickly


def listed_if_rereadable(groups: Iterator[list[Split]]) -> Iterable[list[Split]]:
    """The splits of each map task: in a list, unless they are too many, or some come from a stream."""
    seen, count = [], 0
    for group in groups:
        seen.append(group)
        count += len(group)
        has_stream = any(split.is_copy or (split.file and split.file.compression) for split in group)
        if has_stream or count > _MOST_SPLITS or len(seen) > _MOST_TASKS:
            return chain(seen, groups)
    return seen


def sample_tasks(groups: Sequence[Sequence[Split]], workers: int) -> list[SampleTask]:
    """They read the starts of splits that are spread evenly over the input."""
    splits = [split for group in groups for split in group if split.size and not split.is_stored]
    total = sum(split.size for split in splits)
    wanted = min(max(total // _INPUT_FOR_A_SAMPLED_BYTE, _SMALLEST_SAMPLE), _LARGEST_SAMPLE)
    splits = splits[:: max(sum(min(split.size, _SLICE) for split in splits) // wanted, 1)]
    length = max(wanted // max(len(splits), 1), _SLICE)
    return [SampleTask(splits[at::workers], length) for at in range(min(workers, len(splits)))]


def bins_to_open(samples: Iterable[bytes], limit: int) -> list[int]:
    """For the `limit` commonest keys. There are none if a sieve would save little, or might well prove nothing."""
    sieve = Sieve()
    for sample in samples:
        sieve.add(sample)
    pairs, filled, single = sieve.held_back()
    # Keys that were seen once tell how often a new one comes, until so many have come that they share bins.
    if single < pairs // _PAIRS_FOR_A_NEW_KEY and filled < len(sieve) * 3 // 4:
        return []
    usual = pairs // len(sieve)  # what a bin gathers from rare keys alone
    unusual = usual + 3 * isqrt(usual) + _LEAST_SIGHTINGS
    heavy = sieve.bins_from(unusual)
    last_winner = sorted(heavy.values())[-limit] - usual if len(heavy) >= limit else 0
    if last_winner < 2 * unusual:
        return []
    return [number for number, total in heavy.items() if total >= last_winner // _MARGIN]
