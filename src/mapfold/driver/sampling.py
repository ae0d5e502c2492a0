"""Choose the bins of a sieve that are left open, from a sample of the input.

A poor choice costs time, but never changes the answer: that is proved afterwards, or the step runs again without.
"""

from collections.abc import Iterable, Sequence

from ..components import Split
from ..formats.text.blocks import BLOCK_SIZE
from ..kernels import Sieve
from ..tasks.sample_task import SampleTask
from .listing import Listing

_MOST_FILES = 1 << 15  # every split is held in memory
_INPUT_FOR_A_SAMPLED_BYTE = 128
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 4 * BLOCK_SIZE, 256 * BLOCK_SIZE
_MARGIN = 4  # a bin is opened if it is even this many times lighter than the last that would win
_LEAST_SIGHTINGS = 4  # fewer in the sample could be chance
_PAIRS_FOR_A_KEY = 8  # with more, the keys are so few that a table counts them as quickly


def can_sample(listing: Listing) -> bool:
    """A stream cannot be read twice, or only at a high cost."""
    return not listing.has_stream and listing.count <= _MOST_FILES


def sample_tasks(groups: Iterable[Sequence[Split]], workers: int) -> list[SampleTask]:
    """Their splits are spread evenly over the input."""
    splits = [split for group in groups for split in group if not split.is_stored]
    wanted = sum(split.size for split in splits) // _INPUT_FOR_A_SAMPLED_BYTE
    offered = sum(min(split.size, BLOCK_SIZE) for split in splits)
    chosen = splits[:: max(offered // min(max(wanted, _SMALLEST_SAMPLE), _LARGEST_SAMPLE), 1)]
    return [SampleTask(chosen[at::workers]) for at in range(min(workers, len(chosen)))]


def bins_to_open(samples: Iterable[bytes], limit: int) -> list[int]:
    """For the `limit` commonest keys. There are none if a sieve would save little, or might well prove nothing."""
    sieve = Sieve()
    for sample in samples:
        sieve.add(sample)
    pairs, _, filled = sieve.held_back()
    if filled < min(pairs // _PAIRS_FOR_A_KEY, len(sieve) * 9 // 10):
        return []
    usual = pairs // len(sieve)  # what a bin gathers from rare keys alone
    clear_of_chance = 2 * usual + _LEAST_SIGHTINGS
    heavy = sieve.bins_from(clear_of_chance)
    bar = (sorted(heavy.values())[-limit] - usual) // _MARGIN if len(heavy) >= limit else 0
    return [number for number, total in heavy.items() if total >= bar] if bar >= clear_of_chance else []
