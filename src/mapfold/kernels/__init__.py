"""The compiled core: the few loops that touch every byte or pair.

These files are Python in Cython's pure mode. The build joins them into one extension module, `_core`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bytes.normal import is_inert, may_have_too_many_marks, needs_no_normalising
    from .bytes.slices import measure_pairs
    from .codec.keys import key_bytes
    from .codec.pipes import KeyFieldOrder, KeyFieldPartitioner, copy_merged, drain_lines
    from .codec.sink import Sink, map_records, may_hold_pairs
    from .codec.writers import PairWriter, TextWriter, copy_pairs, read_pairs
    from .counting.automaton import Automaton, AutomatonSearch
    from .counting.counters import TextCounter
    from .counting.fields import FieldCounter
    from .counting.finder import MatchFinder
    from .counting.groups import GroupedCounter, GroupLimiter, GroupRanker
    from .counting.normalizer import Normalizer, as_line, readable
    from .counting.patterns import MatchCounter, PatternCounter, lines_that_may_match
    from .counting.postings import add_postings, postings_row
    from .counting.rows import CellForms, DecimalAdder, LastCellCounter, RowCounter
    from .counting.word_set import WORD_END, WordSet
    from .counting.words import NgramCounter, OnceCounter, WordCounter
    from .counting.wrapping import Unwrapper, has_closed_gap
    from .machine.characters import CharacterTable
    from .machine.counting_first import CharacterMapper, WordMapper, WordNeedsLine
    from .machine.mapping import MapMachine
    from .machine.objects import MethodCaller
    from .machine.reducing import ReduceMachine
    from .machine.regex import Regex
    from .scan.access_log import AccessLogSplitter
    from .scan.batch import Batch, Operator
    from .scan.cells import Splitter
    from .scan.columns import ColumnSplitter, holds_utf8
    from .scan.conditions import CellFilter
    from .scan.delimited import BLANKS, RUNAWAY_QUOTE, DelimitedSplitter
    from .scan.json_lines import JsonSplitter
    from .scan.lines import (
        LineReader,
        bytes_in_lines,
        count_filled_lines,
        count_lines,
        end_of_last_blank_line,
        is_clean_utf8,
        is_utf8,
        read_into,
        with_lf,
    )
    from .scan.prose import LineSplitter, PairSplitter, ParagraphSplitter, WholeSplitter
    from .shuffle.accumulators import (
        Adder,
        CountAdder,
        Extreme,
        FoldAccumulator,
        Folded,
        MeanAdder,
        PaddingAdder,
        check_summable,
    )
    from .shuffle.collector import Collector
    from .shuffle.emptying import EmptyingRule
    from .shuffle.hash_shuffle import BUCKET_COUNT, BucketReader, BucketWriter, HashCollector
    from .shuffle.merge import Merge, Values, first_group
    from .shuffle.partitions import Partitioner, check_partition_names, hash_partition, partition_prefix
    from .shuffle.ranking import CountRanker, RangeRanker, Ranker, Router
    from .shuffle.sieve import Sieve
    from .shuffle.vectors import add_rows
else:
    from ._core import *

__all__ = [
    "BLANKS", "BUCKET_COUNT", "RUNAWAY_QUOTE", "WORD_END", "AccessLogSplitter", "Adder", "Automaton", "AutomatonSearch",
    "Batch", "BucketReader", "BucketWriter", "CellFilter", "CellForms", "CharacterMapper", "CharacterTable",
    "Collector", "ColumnSplitter", "CountAdder", "CountRanker", "DecimalAdder", "DelimitedSplitter", "EmptyingRule",
    "Extreme", "FieldCounter", "FoldAccumulator", "Folded", "GroupLimiter", "GroupRanker", "GroupedCounter",
    "HashCollector", "JsonSplitter", "KeyFieldOrder", "KeyFieldPartitioner", "LastCellCounter", "LineReader",
    "LineSplitter", "MapMachine", "MatchCounter", "MatchFinder", "MeanAdder", "Merge", "MethodCaller", "NgramCounter",
    "Normalizer", "OnceCounter", "Operator", "PaddingAdder", "PairSplitter", "PairWriter", "ParagraphSplitter",
    "Partitioner", "PatternCounter", "RangeRanker", "Ranker", "ReduceMachine", "Regex", "Router", "RowCounter", "Sieve",
    "Sink", "Splitter", "TextCounter", "TextWriter", "Unwrapper", "Values", "WholeSplitter", "WordCounter",
    "WordMapper", "WordNeedsLine", "WordSet", "add_postings", "add_rows", "as_line", "bytes_in_lines",
    "check_partition_names", "check_summable", "copy_merged", "copy_pairs", "count_filled_lines", "count_lines",
    "drain_lines", "end_of_last_blank_line", "first_group", "has_closed_gap", "hash_partition", "holds_utf8",
    "is_clean_utf8", "is_inert", "is_utf8", "key_bytes", "lines_that_may_match", "map_records",
    "may_have_too_many_marks", "may_hold_pairs", "measure_pairs", "needs_no_normalising", "partition_prefix",
    "postings_row", "read_into", "read_pairs", "readable", "with_lf",
]  # fmt: skip
