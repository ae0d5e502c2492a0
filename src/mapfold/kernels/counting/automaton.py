"""Counting many byte strings in one pass, with an Aho-Corasick automaton.

Each step needs a load from a table that is larger than the cache. So the text is cut into lanes that are walked in
turn, and a lane's next load is under way while the others step.
"""

from collections.abc import Sequence
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    longlong,
    p_uchar,
    pointer,
    sizeof,
    uchar,
    uint,
    ulonglong,
    void,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import prefetch, trailing_zeros

from ..bytes.buffer import Buffer, extend, zeroed
from ..bytes.flags import gather_flags

# A node stands for a prefix of the needles. Nodes are numbered by depth, so the children of each are neighbours.
# `fallback` is its longest proper suffix that is a node, and `needle` the first, from 1, of those that end here.
# A state is a node's number times two, plus one if any needle ends there.
TrieNode: Any = cython.struct(first_child=uint, fallback=uint, needle=uint, children=cython.ushort, byte=uchar)
# `next` is another that ends wherever this one does: its twin, or its longest suffix among the needles.
Needle: Any = cython.struct(data=p_uchar, length=Py_ssize_t, next=uint, node=uint)
# What a stream has shown of one needle: how often it came, and where its last match ended.
Sightings: Any = cython.struct(count=longlong, end=longlong)

LANES = declare(cython.const[Py_ssize_t], 32)
LANE_BYTES = declare(cython.const[Py_ssize_t], 528)  # not a power of two, or the lanes would share cache sets
FIRST_ROWS = declare(cython.const[Py_ssize_t], 1024)
BYTES_FOR_A_ROW = declare(cython.const[Py_ssize_t], 32)


@final
@cclass
class Automaton:
    """The shallowest nodes get a full row of steps, up to `table_size` bytes in all. The rest search their children.

    The table grows with the text that has been searched, so that a short text does not pay for a large one.
    """

    texts: list[bytes]
    order: list[int]  # for each needle, its place in the list given
    needles: Buffer
    nodes: Buffer
    rows: Buffer
    row_count: Py_ssize_t
    most_rows: Py_ssize_t
    width: Py_ssize_t
    columns = declare(uint[256])  # bytes that are in no needle share column 0
    spare: Buffer | None  # Sightings, all zero, that a finished search left for the next

    def __init__(self, needles: Sequence[bytes], table_size: Py_ssize_t = 32 << 20) -> None:
        self.order = sorted(range(len(needles)), key=needles.__getitem__)
        self.texts = [needles[place] for place in self.order]
        self.needles = zeroed((len(needles) + 1) * sizeof(Needle))
        self.nodes = zeroed(sizeof(TrieNode))
        self.grow_trie()
        self.choose_columns()
        node_count: Py_ssize_t = self.nodes.size // sizeof(TrieNode)
        self.most_rows = max(min(table_size // (4 * self.width), node_count), 1)
        self.rows = Buffer()
        memset(extend(self.rows, 4 * self.width * self.most_rows), 0, 4 * self.width)
        index: Py_ssize_t
        for index in range(node_count):
            self.link(index)
            if index < FIRST_ROWS:
                self.add_rows(1)

    @cfunc
    @exceptval(-1)
    def grow_trie(self) -> Py_ssize_t:
        """Add one level at a time. The needles are in order, so those that share a node come one after another."""
        needles: pointer[Needle] = cast(pointer[Needle], self.needles.data)
        count: Py_ssize_t = len(self.texts)
        room: Buffer = zeroed(4 * count)
        growing: pointer[uint] = cast(pointer[uint], room.data)
        index: Py_ssize_t
        for index in range(count):
            text: bytes = self.texts[index]
            needles[index + 1].data, needles[index + 1].length, growing[index] = text, len(text), index + 1
        depth: Py_ssize_t = 0
        last: Py_ssize_t = 0
        while count:
            kept: Py_ssize_t = 0
            for index in range(count):
                needle: pointer[Needle] = needles + growing[index]
                nodes: pointer[TrieNode] = cast(pointer[TrieNode], self.nodes.data)
                parent: pointer[TrieNode] = nodes + needle.node
                if not parent.children or nodes[last].byte != needle.data[depth]:
                    last += 1
                    parent.first_child = last - parent.children
                    parent.children += 1
                    memset(extend(self.nodes, sizeof(TrieNode)), 0, sizeof(TrieNode))
                    nodes = cast(pointer[TrieNode], self.nodes.data)
                    nodes[last].byte = needle.data[depth]
                needle.node = last
                if depth + 1 == needle.length:
                    needle.next, nodes[last].needle = nodes[last].needle, growing[index]
                else:
                    growing[kept] = growing[index]
                    kept += 1
            count, depth = kept, depth + 1
        return 0

    @cfunc
    @exceptval(-1)
    def choose_columns(self) -> Py_ssize_t:
        """The commonest bytes come first, where they share a cache line."""
        uses = declare(longlong[256])
        memset(uses, 0, sizeof(uses))
        index: Py_ssize_t
        for index in range(1, self.nodes.size // sizeof(TrieNode)):
            uses[cast(pointer[TrieNode], self.nodes.data)[index].byte] += 1
        used = sorted([(-uses[index], index) for index in range(256) if uses[index]])
        for column, (_, index) in enumerate(used, 1):
            self.columns[index] = column
        self.width = len(used) + 1
        return 0

    @cfunc
    @exceptval(check=False)
    def link(self, index: Py_ssize_t) -> void:
        """Give a node's children their fallbacks and needles. All earlier nodes have had their turn."""
        nodes: pointer[TrieNode] = cast(pointer[TrieNode], self.nodes.data)
        needles: pointer[Needle] = cast(pointer[Needle], self.needles.data)
        child: Py_ssize_t
        for child in range(nodes[index].first_child, nodes[index].first_child + nodes[index].children):
            fallback: uint = self.step(2 * nodes[index].fallback, nodes[child].byte) >> 1 if index else 0
            nodes[child].fallback = fallback
            tail: pointer[uint] = address(nodes[child].needle)
            while tail[0]:
                tail = address(needles[tail[0]].next)
            tail[0] = nodes[fallback].needle

    @cfunc
    @exceptval(check=False)
    def add_rows(self, count: Py_ssize_t) -> void:
        """A node's steps are those of its fallback, apart from the ones to its children."""
        nodes: pointer[TrieNode] = cast(pointer[TrieNode], self.nodes.data)
        rows: pointer[uint] = cast(pointer[uint], self.rows.data)
        index: Py_ssize_t
        child: Py_ssize_t
        for index in range(self.row_count, min(self.row_count + count, self.most_rows)):
            if index:
                memcpy(rows + index * self.width, rows + nodes[index].fallback * self.width, 4 * self.width)
            for child in range(nodes[index].first_child, nodes[index].first_child + nodes[index].children):
                rows[index * self.width + self.columns[nodes[child].byte]] = 2 * child + (nodes[child].needle != 0)
            self.row_count += 1

    @cfunc
    @exceptval(check=False)
    def step(self, state: uint, byte: uchar) -> uint:
        nodes: pointer[TrieNode] = cast(pointer[TrieNode], self.nodes.data)
        index: Py_ssize_t = state >> 1
        child: Py_ssize_t
        while index >= self.row_count:
            for child in range(nodes[index].first_child, nodes[index].first_child + nodes[index].children):
                if nodes[child].byte == byte:
                    return 2 * child + (nodes[child].needle != 0)
            index = nodes[index].fallback
        return cast(pointer[uint], self.rows.data)[index * self.width + self.columns[byte]]

    @cfunc
    @exceptval(check=False)
    def walk(self, text: p_uchar, length: Py_ssize_t, states: pointer[uint]) -> void:
        """`states[0]` is the state before the text. Note the state after each byte."""
        at: Py_ssize_t
        if length < LANES * LANE_BYTES:
            for at in range(length):
                states[at + 1] = self.step(states[at], text[at])
            return
        rows: pointer[uint] = cast(pointer[uint], self.rows.data)
        width: Py_ssize_t = self.width
        deep: uint = 2 * self.row_count
        found = declare(uint[32])  # the next state of a lane that has no row to load it from
        coming = declare(cython.p_uint[32])  # where each lane's next state is
        lane: Py_ssize_t
        for lane in range(LANES):
            found[lane], coming[lane] = 0 if lane else states[0], address(found[lane])
        state: uint
        for at in range(LANE_BYTES):
            for lane in range(LANES):
                states[lane * LANE_BYTES + at] = state = coming[lane][0]
                byte: uchar = text[lane * LANE_BYTES + at]
                if state < deep:
                    coming[lane] = rows + (state >> 1) * width + self.columns[byte]
                    prefetch(coming[lane])
                else:
                    found[lane], coming[lane] = self.step(state, byte), address(found[lane])
        # The later lanes began as if nothing came before. Each is put right up to where that no longer matters.
        for lane in range(1, LANES):
            for at in range(lane * LANE_BYTES, (lane + 1) * LANE_BYTES):
                state = self.step(states[at - 1], text[at - 1])
                if state == states[at]:
                    break
                states[at] = state
        states[length] = self.step(states[length - 1], text[length - 1])

    @cfunc
    @exceptval(check=False)
    def note_states(self, state: uint, text: p_uchar, length: Py_ssize_t, states: pointer[uint]) -> uint:
        """From `states[1]` on: the state after each byte, and then 64 zeros. Returns the last byte's."""
        self.add_rows(length // BYTES_FOR_A_ROW)
        states[0] = state
        self.walk(text, length, states)
        memset(states + length + 1, 0, 4 * 64)
        return states[length]


@cfunc
@inline
@exceptval(check=False)
def match_bits(states: pointer[uint]) -> ulonglong:
    flags = declare(uchar[64])
    index: Py_ssize_t
    for index in range(64):
        flags[index] = states[index] & 1
    return gather_flags(flags)


@final
@cclass
class AutomatonSearch:
    """One stream, in pieces. Each needle is counted as `bytes.count` would in the whole."""

    automaton: Automaton
    sightings: Buffer | None
    seen: Buffer  # the needles that have any
    state: uint
    offset: longlong

    def __init__(self, automaton: Automaton) -> None:
        self.automaton, self.seen = automaton, Buffer()

    def feed(self, piece: bytes | bytearray) -> None:
        automaton: Automaton = self.automaton
        if self.sightings is None:
            self.sightings, automaton.spare = automaton.spare, None
        if self.sightings is None:
            self.sightings = zeroed((len(automaton.texts) + 1) * sizeof(Sightings))
        text: p_uchar = piece
        left: Py_ssize_t = len(piece)
        states = declare(uint[32 * 528 + 65])
        while left:
            length: Py_ssize_t = min(left, LANES * LANE_BYTES)
            self.state = automaton.note_states(self.state, text, length, states)
            self.count_matches(address(states[1]), length)
            self.offset += length
            text += length
            left -= length

    @cfunc
    @exceptval(-1)
    def count_matches(self, states: pointer[uint], length: Py_ssize_t) -> Py_ssize_t:
        nodes: pointer[TrieNode] = cast(pointer[TrieNode], self.automaton.nodes.data)
        needles: pointer[Needle] = cast(pointer[Needle], self.automaton.needles.data)
        sightings: pointer[Sightings] = cast(pointer[Sightings], cast(Buffer, self.sightings).data)
        # A match leads to its node, and that to its needle. Taken in three rounds, their cache misses overlap.
        places = declare(cython.ushort[32 * 528])
        count: Py_ssize_t = 0
        start: Py_ssize_t
        for start in range(0, length, 64):
            bits: ulonglong = match_bits(states + start)
            while bits:
                places[count] = start + trailing_zeros(bits)
                prefetch(nodes + (states[places[count]] >> 1))
                count += 1
                bits &= bits - 1  # clears the lowest bit
        needle: uint
        index: Py_ssize_t
        for index in range(count):
            states[places[index]] = needle = nodes[states[places[index]] >> 1].needle
            prefetch(needles + needle)
            prefetch(sightings + needle)
        for index in range(count):
            needle = states[places[index]]
            end: longlong = self.offset + places[index] + 1
            while needle:
                if end - needles[needle].length >= sightings[needle].end:
                    if not sightings[needle].count:
                        cast(pointer[uint], extend(self.seen, 4))[0] = needle
                    sightings[needle].count += 1
                    sightings[needle].end = end
                needle = needles[needle].next
        return 0

    def finish(self) -> list[tuple[int, int]]:
        """The place and count of each needle that was found. The next piece starts a new stream."""
        found: list[tuple[int, int]] = []
        if self.sightings is None:
            return found
        index: Py_ssize_t
        for index in range(self.seen.size // 4):
            needle: uint = cast(pointer[uint], self.seen.data)[index]
            sightings: pointer[Sightings] = cast(pointer[Sightings], self.sightings.data) + needle
            found.append((self.automaton.order[needle - 1], sightings.count))
            sightings.count = sightings.end = 0
        # Making them anew would cost more than searching a short text does.
        self.automaton.spare, self.sightings = self.sightings, None
        self.seen.size = self.state = self.offset = 0
        return found
