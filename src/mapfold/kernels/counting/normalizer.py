"""Text as its tokens alone. In normal text a space follows each token, or an LF where n-grams must stop."""

import re
from collections.abc import Callable
from typing import Any

import cython
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_char,
    p_uchar,
    pointer,
    uchar,
    uint,
    ulonglong,
)
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8, trailing_zeros

from ..bytes.buffer import Buffer, extend
from ..bytes.characters import is_all_ascii, is_continuation
from ..bytes.flags import APOSTROPHE, PADDING, gather_flags, is_between, is_letter, is_space, is_word_byte
from ..bytes.normal import may_pass_mark_limit
from ..codec.writers import CR, LF
from ..machine.regex import Regex
from ..scan.cells import Cell
from .word_set import WordSet
from .wrapping import Unwrapper

SPACE = declare(cython.const[uchar], 32)
# What a byte is. The last two are both part of a chunk.
GAP = declare(cython.const[uchar], 0)
PLAIN = declare(cython.const[uchar], 1)
ODD = declare(cython.const[uchar], 2)

# What a character is, if its neighbours cannot change that. The last three are part of a token.
ROLES = ("unknown", "by rule", "blank", "stop", "apostrophe", "letter", "han", "alone")
ROLE_BY_RULE = declare(cython.const[uchar], 1)
ROLE_BLANK = declare(cython.const[uchar], 2)
ROLE_STOP = declare(cython.const[uchar], 3)
ROLE_APOSTROPHE = declare(cython.const[uchar], 4)
ROLE_LETTER = declare(cython.const[uchar], 5)
ROLE_HAN = declare(cython.const[uchar], 6)
ROLE_ALONE = declare(cython.const[uchar], 7)
# `form` is how it is written in a token, as UTF-8.
Character: Any = cython.struct(form=uint, length=cython.ushort, role=cython.ushort)

LONGEST_REMEMBERED = declare(cython.const[Py_ssize_t], 48)
MOST_REMEMBERED = declare(cython.const[Py_ssize_t], 1 << 16)
LONGEST_SPELLED = declare(cython.const[Py_ssize_t], 1 << 18)  # the rules take a longer chunk bit by bit

CODE_START = declare(cython.const[uchar], 27)
# Codes for a terminal. Colours, erasing to the line's end, fonts and links take no room. The rest move the cursor.
STYLE_CODE = rb"\x1b(?:\[[0-?]*+[mK]|\(B|\][^\a\x1b\r\n]*+(?:\a|\x1b\\))"
OTHER_CODE = rb"\x1b\[[0-?]*+[ -/]*+[@-~]"


@cfunc
@inline
@exceptval(check=False)
def is_in_chunk(byte: uchar, words: uchar) -> uchar:
    return is_word_byte(byte) & words | (is_space(byte) | words) ^ 1


@cfunc
@inline
@exceptval(check=False)
def is_odd(byte: uchar, words: uchar) -> uchar:
    """Whether a chunk with this byte may not be one token. White space beyond ASCII starts with C2 or E1 to E3."""
    may_be_space: uchar = (byte == 0xC2) + is_between(byte, 0xE1, 0xE3)
    return ((byte >= 0x80) + (byte == APOSTROPHE)) & words | may_be_space


@cfunc
@inline
def put_character(out: Buffer, character: pointer[Character]) -> Py_ssize_t:
    memcpy(extend(out, 4), address(character.form), 4)
    out.size -= 4 - character.length
    return 0


@cfunc
def han_text(characters: pointer[Character], count: Py_ssize_t) -> str:
    """The runs of Han, each followed by a space. Cutting them all in one call is a quarter faster."""
    text: Buffer = Buffer()
    index: Py_ssize_t
    for index in range(count - 1):  # the last is a blank
        if characters[index].role == ROLE_HAN:
            put_character(text, characters + index)
            if characters[index + 1].role != ROLE_HAN:
                text.put_byte(SPACE)
    return PyUnicode_DecodeUTF8(cast(p_char, text.data), text.size, cython.NULL)


def as_line(record: bytes | bytearray, words: bint) -> bytearray:
    """A record as one line with the same tokens and n-grams. This is all that a line break in a record means.

    It is a space, which n-grams cross; but with `words`, one line break inside Chinese or Japanese text is nothing.
    """
    return Unwrapper(words).feed(record)


@cfunc
def without_codes(lines: bytearray, words: bint) -> bytearray:
    if words and CODE_START in lines:
        return bytearray(re.sub(OTHER_CODE, b" ", re.sub(STYLE_CODE, b"", lines)))
    return lines


def readable(record: Any, words: bint) -> Any:
    """What a record's tokens are cut from: one line, and with `words` no terminal codes."""
    if "\n" not in record and "\r" not in record and "\x1b" not in record:
        return record
    line: bytearray = without_codes(as_line(record.encode("utf-8", "surrogatepass"), words), words)
    return line.decode("utf-8", "surrogatepass")


@final
@cclass
class Normalizer:
    """Cuts text into chunks at ASCII white space or, with `words`, at all ASCII but letters, digits and apostrophes.

    `describe` is asked once for each character's role and form, and `cut` divides runs of Han. `by_rule` gives the
    normal text of a chunk in which any character has no simple role.
    """

    kinds = declare(uchar[256])
    all_odd: bint
    has_stops: bint  # some tokens are left out
    words: bint
    case_bit: uchar
    describe: Callable[[str], tuple[str, str]]
    cut: Callable[[str], list[str]]
    by_rule: Callable[[str], str]
    stopwords: WordSet | None
    shortest: Py_ssize_t  # a token of fewer characters is a stop word
    known: Buffer  # a Character for each code point of up to three bytes
    spelled: Buffer  # the Characters of a chunk
    remembered: dict[bytes, bytes]
    regex = declare(Regex, visibility="public")  # if set, it finds the tokens in a chunk of ASCII
    refuses = declare(object, visibility="public")  # if set, it says of any lines whether they are only for the rules

    def __init__(
        self,
        describe: Callable[[str], tuple[str, str]],
        cut: Callable[[str], list[str]],
        by_rule: Callable[[str], str],
        stopwords: WordSet | None,
        words: bint,
        lower: bint,
        shortest: int = 1,
    ) -> None:
        self.describe, self.cut, self.by_rule, self.stopwords = describe, cut, by_rule, stopwords
        self.words, self.case_bit = words, 32 if lower else 0
        self.known, self.spelled, self.remembered = Buffer(), Buffer(), {}
        self.shortest = shortest
        self.all_odd, self.has_stops = describe("a")[0] != "letter", self.stopwords is not None or shortest > 1
        byte: Py_ssize_t
        for byte in range(256):
            self.kinds[byte] = (
                GAP if not is_in_chunk(byte, words) else ODD if self.all_odd or is_odd(byte, words) else PLAIN
            )

    def __call__(self, text: Any) -> str:
        """The normal text of a line, such as `readable` gives. Declared as `str`, it could not be of a subclass."""
        data: bytes = text.encode("utf-8", "surrogatepass") + PADDING
        out: Buffer = Buffer()
        self.write(out, data, len(data) - len(PADDING), False)
        return PyUnicode_DecodeUTF8(cast(p_char, out.data), out.size, b"surrogatepass")

    def can_take(self, lines: bytearray) -> bool:
        """False if the rules might refuse a line, or a chunk might have more tokens than should be held at once."""
        lines = without_codes(lines, self.words)
        step = 2 * LONGEST_SPELLED
        has_spaces = all([lines.find(b" ", at - step, at) >= 0 for at in range(step, len(lines), step)])
        if not has_spaces or may_pass_mark_limit(lines, len(lines)):
            return False
        return self.refuses is None or not self.refuses(lines.decode())

    @cfunc
    @exceptval(-1)
    def write(self, out: Buffer, data: p_uchar, length: Py_ssize_t, lines_stop: uchar) -> Py_ssize_t:
        """PADDING must follow the text. Most of it is copied 64 bytes at a time, as far as the next odd byte."""
        end: p_uchar = data + length
        settled: p_uchar = data  # no chunk reaches back before this
        folded = declare(uchar[128])
        after_token: ulonglong = 0
        copied: Py_ssize_t = out.size  # from here on, the text was copied as it is
        while data <= end:
            odd: ulonglong = 0
            inside: ulonglong = 0
            blank: ulonglong = self.fold(data, folded, lines_stop, address(inside), address(odd))
            taken: Py_ssize_t = min(trailing_zeros(odd) if odd else 64, end + 1 - data)
            needless: ulonglong = blank & ~(inside << 1 | after_token)
            at: p_uchar = extend(out, 128)
            start: Py_ssize_t = 0
            while start < taken:
                stop: Py_ssize_t = min(trailing_zeros(needless) if needless else 64, taken)
                memcpy(at, address(folded[start]), 64)
                at += stop - start
                start = stop + 1
                needless &= needless - 1
            out.size = at - out.data
            data += taken
            after_token = inside >> 63
            if odd and data < end:
                chunk: p_uchar = data
                while chunk > settled and self.kinds[(chunk - 1)[0]] == PLAIN:
                    chunk -= 1
                out.size -= data - chunk
                while self.kinds[data[0]] != GAP:
                    data += 1
                self.stop_tokens(out, copied)
                self.write_chunk(out, chunk, data - chunk)
                settled, after_token, copied = data, 0, out.size
        self.stop_tokens(out, copied)
        return 0

    @cfunc
    @inline
    @exceptval(check=False)
    def stop_tokens(self, out: Buffer, start: Py_ssize_t) -> cython.void:
        """In normal text from `start` on, put a stop in the place of each token that is left out."""
        if not self.has_stops:
            return
        at: p_uchar = out.data + start
        end: p_uchar = out.data + out.size
        while at < end:
            token: p_uchar = at
            while at[0] != SPACE and at[0] != LF:
                at += 1
            at += 1
            if self.is_stopped(token, at - 1 - token):
                out.data[start] = LF
                start += 1
            else:
                memmove(out.data + start, token, at - token)
                start += at - token
        out.size = start

    @cfunc
    @inline
    @exceptval(check=False)
    def fold(
        self, data: p_uchar, folded: p_uchar, lines_stop: uchar, inside: pointer[ulonglong], odd: pointer[ulonglong]
    ) -> ulonglong:
        """Write 64 bytes as normal text has them. Gives a bit for each that is blank, inside a chunk, and odd."""
        flags = declare(uchar[192])
        words: uchar = self.words
        all_odd: uchar = self.all_odd
        case_bit: uchar = self.case_bit
        index: Py_ssize_t
        for index in range(64):
            byte: uchar = data[index]
            is_inside: uchar = is_in_chunk(byte, words)
            is_blank: uchar = is_space(byte) & ((((byte == LF) + (byte == CR)) & lines_stop) ^ 1)
            gap: uchar = LF + (-is_blank & (SPACE - LF))
            folded[index] = (byte | (-is_letter(byte) & case_bit)) & -is_inside | gap & (is_inside - 1)
            flags[index], flags[64 + index] = is_blank, is_inside
            flags[128 + index] = is_inside & (all_odd | is_odd(byte, words))
        inside[0], odd[0] = gather_flags(address(flags[64])), gather_flags(address(flags[128]))
        return gather_flags(flags)

    @cfunc
    @inline
    @exceptval(check=False)
    def is_plain(self, chunk: p_uchar, length: Py_ssize_t) -> bint:
        """Whether a chunk is one token, and changes only in the case of ASCII letters."""
        seen: uchar = 0
        index: Py_ssize_t
        for index in range(length):
            seen |= self.kinds[chunk[index]]
        return seen == PLAIN and not self.has_stops

    @cfunc
    @exceptval(-1)
    def write_chunk(self, out: Buffer, chunk: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        spelled: Buffer = self.spelled
        self.spelled = None  # type: ignore[assignment]  # another thread may come in while Python code runs
        if spelled is None:
            spelled = Buffer()
        index: Py_ssize_t
        is_matched: bint = self.regex is not None and length <= LONGEST_SPELLED and is_all_ascii(chunk, length)
        if is_matched and self.regex.find_tokens(chunk, chunk + length, spelled):
            tokens: pointer[Cell] = cast(pointer[Cell], spelled.data)
            for index in range(spelled.size // cython.sizeof(Cell)):
                self.write_ascii_token(out, tokens[index].data, tokens[index].length)
        elif length <= LONGEST_SPELLED and self.spell(spelled, chunk, length):
            self.write_spelled(out, cast(pointer[Character], spelled.data), spelled.size // cython.sizeof(Character))
        else:
            out.put_bytes(self.refined(cast(p_char, chunk)[:length]))
        self.spelled = spelled
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def spell(self, spelled: Buffer, data: p_uchar, length: Py_ssize_t) -> bint:
        """Look up each character, and add a blank at the end. False if one needs the rules."""
        if not self.known.size:
            memset(extend(self.known, 0x10000 * cython.sizeof(Character)), 0, 0x10000 * cython.sizeof(Character))
        known: pointer[Character] = cast(pointer[Character], self.known.data)
        spelled.size = 0
        at: pointer[Character] = cast(pointer[Character], extend(spelled, (length + 1) * cython.sizeof(Character)))
        end: p_uchar = data + length
        while data < end:
            code: uint = data[0]
            if code >= 0xF0:
                return False
            if code >= 0xE0:
                code = (code & 0x0F) << 12 | (data[1] & 0x3F) << 6 | data[2] & 0x3F
                data += 2
            elif code >= 0x80:
                code = (code & 0x1F) << 6 | data[1] & 0x3F
                data += 1
            data += 1
            if known[code].role <= ROLE_BY_RULE and not self.learn(known + code, code):
                return False
            at[0] = known[code]
            at += 1
        at.role = ROLE_BLANK
        spelled.size = cast(p_uchar, at + 1) - spelled.data
        return True

    @cfunc
    @exceptval(-1)
    def learn(self, character: pointer[Character], code: uint) -> bint:
        if not character.role:
            role, text = self.describe(chr(code))
            form: bytes = text.encode()
            character.length = min(len(form), 4)
            memcpy(address(character.form), cast(p_char, form), character.length)
            character.role = ROLES.index(role) if len(form) <= 4 else ROLE_BY_RULE
        return character.role != ROLE_BY_RULE

    @cfunc
    @inline
    @exceptval(-1)
    def write_spelled(self, out: Buffer, characters: pointer[Character], count: Py_ssize_t) -> Py_ssize_t:
        last: uchar = ROLE_BLANK
        token: Py_ssize_t = out.size
        han_words: Any = None
        word_end: Py_ssize_t = 0
        index: Py_ssize_t
        for index in range(count):
            role: uchar = characters[index].role
            if role == ROLE_APOSTROPHE:
                after: uchar = characters[index + 1].role
                if last == ROLE_LETTER and after == ROLE_LETTER:
                    role = ROLE_LETTER
                else:
                    role = ROLE_BLANK if last == ROLE_ALONE and after == ROLE_ALONE else ROLE_STOP
            if role != last or role == ROLE_ALONE or (role == ROLE_HAN and index == word_end):
                if last >= ROLE_LETTER:
                    self.end_token(out, token)
                if role == ROLE_STOP:
                    out.put_byte(LF)
                elif role == ROLE_HAN:
                    if han_words is None:
                        han_words = iter(self.cut(han_text(characters + index, count - index)))
                    elif last != ROLE_HAN:
                        next(han_words)  # the space between two runs
                    word_end = index + len(next(han_words))
                token, last = out.size, role
            if role >= ROLE_LETTER:
                put_character(out, characters + index)
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def write_ascii_token(self, out: Buffer, text: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        token: p_uchar = extend(out, length)
        index: Py_ssize_t
        for index in range(length):
            token[index] = text[index] | -is_letter(text[index]) & self.case_bit
        return self.end_token(out, out.size - length)

    @cfunc
    @inline
    @exceptval(-1)
    def end_token(self, out: Buffer, start: Py_ssize_t) -> Py_ssize_t:
        if self.has_stops and self.is_stopped(out.data + start, out.size - start):
            out.size = start
            return out.put_byte(LF)
        return out.put_byte(SPACE)

    @cfunc
    @inline
    @exceptval(check=False)
    def is_stopped(self, token: p_uchar, length: Py_ssize_t) -> bint:
        characters: Py_ssize_t = 0
        index: Py_ssize_t
        for index in range(length if self.shortest > 1 else 0):
            characters += not is_continuation(token[index])
        return 0 < characters < self.shortest or (self.stopwords is not None and self.stopwords.holds(token, length))

    @cfunc
    def refined(self, chunk: bytes) -> bytes:
        normal = self.remembered.get(chunk)
        if normal is None:
            normal = self.by_rule(chunk.decode("utf-8", "surrogatepass")).encode("utf-8", "surrogatepass")
            if len(self.remembered) >= MOST_REMEMBERED:
                self.remembered.clear()
            if len(chunk) <= LONGEST_REMEMBERED:
                self.remembered[chunk] = normal
        return normal
