"""MapReduce with no parallelism, no bytes and no cleverness. Every path of the engine must agree with it."""

import codecs
import numbers
import re
from functools import reduce

import mapfold as mf


def order(key):
    if key is None:
        return (0,)
    if isinstance(key, tuple):
        return 4, tuple(map(order, key))
    return (1 if isinstance(key, numbers.Number) else 2 if isinstance(key, str) else 3), key


def lines(data, encoding="utf-8"):
    start = 3 if data.startswith(codecs.BOM_UTF8) else 0
    matches = (match for match in re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|\Z)").finditer(data, start) if match[0])
    return [
        (match.start() if match.start() > start else 0, match[1].decode(encoding).lstrip("\ufeff")) for match in matches
    ]


def hadoop_partition(text, partitions):
    code = 1
    for byte in text.encode():
        code = 31 * code + (byte - 256 if byte > 127 else byte)
    return (code & 0x7FFFFFFF) % partitions


def run(records, mapper=None, reducer=None, group_by=None, partitioner=None, partitions=1):
    pairs = [pair for key, value in records for pair in (mapper(key, value) if mapper else [(key, value)])]
    if reducer is None and partitioner is None:
        return pairs
    shares = {}
    for key, value in pairs:
        shares.setdefault(partitioner(key, partitions) if partitioner else 0, []).append((key, value))
    return [pair for name in sorted(shares, key=order) for pair in _reduce(shares[name], reducer, group_by)]


def _reduce(pairs, reducer, group_by):
    if reducer is None:
        return pairs
    groups = {}
    for key, value in sorted(pairs, key=lambda pair: order(pair[0])):
        groups.setdefault(group_by(key) if group_by else key, []).append(value)
    keys = sorted(groups, key=order)
    if isinstance(reducer, mf.Fold):
        return [(key, reducer.finish(reduce(reducer.add, groups[key], reducer.start()))) for key in keys]
    return [pair for key in keys for pair in reducer(key, iter(groups[key]))]


def top(pairs, n=None):
    by_key = sorted(pairs, key=lambda pair: order(pair[0]))
    return sorted(by_key, key=lambda pair: order(pair[1]), reverse=True)[:n]
