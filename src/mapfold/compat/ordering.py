"""Hadoop's partitioners and comparators, as a Job's `partitioner` and `group_by`."""

import re
from collections.abc import Callable
from typing import Any

from ..errors import UsageError
from ..kernels import KeyFieldOrder, KeyFieldPartitioner, hash_partition
from .properties import Properties, hadoop_class, number, separator

PARTITIONER = "mapred.partitioner.class"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
_GROUP_COMPARATOR = "mapreduce.job.output.group.comparator.class"
_FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator"
_PARTITION_FIELDS = "num.key.fields.for.partition"
_SPEC = r"([1-9]\d{0,8})(?:\.([1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?"

# The first field and byte, the last field and byte, whether it is a number, and whether its order is reversed.
KeySpec = tuple[int, int, int, int, bool, bool]


def key_specs(properties: Properties, key: str) -> list[KeySpec]:
    """Read options such as `-k2,2nr -k1.3`. Hadoop passes over a word that it does not know; this refuses it."""
    words = re.sub(r"-k\s+", "-k", str(properties.get(key, ""))).split()
    found, for_all = [], ""
    for word in words:
        if word in ("-n", "-r", "-nr"):
            for_all += word
        elif match := re.fullmatch(f"-k{_SPEC}", word, re.ASCII):
            found.append(match.groups(""))
        else:
            raise UsageError(f"{key} has {word!r}; each option is -n, -r, -nr or -k FIELD[.BYTE][,FIELD[.BYTE]][n][r]")
    specs = []
    for field, byte, flags, last_field, last_byte, more_flags in found or [("1", "", "", "", "", "")] * bool(words):
        flags = flags + more_flags or for_all
        specs.append(
            (int(field), int(byte or 1), int(last_field or 0), int(last_byte or 0), "n" in flags, "r" in flags)
        )
    return specs


def order_of(properties: Properties) -> Callable[[Any], bytes] | None:
    """What turns a key into one that sorts as the job's comparator wants; None if its own bytes already do."""
    for role, key in (("comparator", COMPARATOR), ("grouping comparator", _GROUP_COMPARATOR)):
        if key in properties:
            hadoop_class(role, properties[key], ["KeyFieldBasedComparator"])
    if _GROUP_COMPARATOR in properties and COMPARATOR not in properties:
        raise UsageError(f"{_GROUP_COMPARATOR} cannot be used without {COMPARATOR}")
    specs = key_specs(properties, "mapreduce.partition.keycomparator.options") if COMPARATOR in properties else None
    return KeyFieldOrder(specs, separator(properties, _FIELD_SEPARATOR)) if specs else None


def partitioner_of(properties: Properties, partitions: int, has_order: bool) -> Callable[[Any, int], int] | None:
    """The job's partitioner; None where the engine's own choice is Hadoop's. Keys are bytes."""
    name = properties.get(PARTITIONER, "HashPartitioner")
    if re.search(r"[/ ]|\.(py|sh|pl|rb)$", name.strip()):
        raise UsageError(
            f"the partitioner {name} is a program, which madoop can run but Hadoop cannot. To partition by a key's "
            "first field, use KeyFieldBasedPartitioner with -D mapreduce.partition.keypartitioner.options=-k1,1; "
            "for a rule of your own, write the job in Python with mf.Job(partitioner=...)"
        )
    name = hadoop_class("partitioner", name, ["HashPartitioner", "KeyFieldBasedPartitioner"])
    if partitions == 1:
        return None
    if name == "HashPartitioner":
        return hash_partition if has_order else None  # the engine would hash the key's group
    if _PARTITION_FIELDS in properties:
        count = number(properties, _PARTITION_FIELDS, 0)
        specs = [(1, 1, count, 0, False, False)] if count else []
    else:
        specs = key_specs(properties, "mapreduce.partition.keypartitioner.options")
    return KeyFieldPartitioner(specs, separator(properties, _FIELD_SEPARATOR))
