"""mrjob.conf: the functions that combine settings. Later arguments win, and None is passed over."""

from collections.abc import Iterable, Mapping
from typing import Any

from ....configuration import as_property


def combine_values(*values: Any) -> Any:
    return next((value for value in reversed(values) if value is not None), None)


def combine_lists(*seqs: Any) -> list[Any]:
    """Text, a dict, or anything else that is not a sequence is one item."""

    def items(seq: Any) -> Iterable[Any]:
        return seq if isinstance(seq, Iterable) and not isinstance(seq, (str, bytes, dict)) else [seq]

    return [item for seq in seqs if seq is not None for item in items(seq)]


def combine_dicts(*dicts: Mapping[Any, Any] | None) -> dict[Any, Any]:
    return {key: value for each in dicts for key, value in (each or {}).items()}


def combine_jobconfs(*jobconfs: Mapping[str, Any] | None) -> dict[str, str]:
    return {key: as_property(value) for key, value in combine_dicts(*jobconfs).items() if value is not None}
