"""Text as its tokens alone. In normal text each token is followed by a space, and an LF stands where n-grams stop."""

from collections.abc import Callable, Iterable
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
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.mapfold.kernels.c import PyUnicode_DecodeUTF8

from .buffer import Buffer, extend
from .tally import APOSTROPHE, is_letter, is_space, is_word_byte
from .values import utf8_of
from .writers import CR, LF

SPACE = declare(cython.const[uchar], 32)
# What a byte is. The last two are both part of a chunk.
BLANK = declare(cython.const[uchar], 0)
LINE_END = declare(cython.const[uchar], 1)
PUNCTUATION = declare(cython.const[uchar], 2)
PLAIN = declare(cython.const[uchar], 4)
ODD = declare(cython.const[uchar], 8)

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

LEADS_OF_SPACES = b"\xc2\xe1\xe2\xe3"  # the first bytes of all white space beyond ASCII
LONGEST_REMEMBERED = declare(cython.const[Py_ssize_t], 48)
MOST_REMEMBERED = declare(cython.const[Py_ssize_t], 1 << 16)


@final
@cclass
class Normalizer:
    """Cuts text into chunks at ASCII white space or, with `words`, at all ASCII but letters, digits and apostrophes.

    `describe` is asked once for each character's role and form, and `cut` divides each run of Han. `by_rule` gives the
    normal text of a chunk in which any character has no simple role.
    """

    kinds = declare(uchar[256])
    folded = declare(uchar[256])
    words: bint
    case_bit: uchar
    describe: Callable[[str], tuple[str, str]]
    cut: Callable[[str], list[str]]
    by_rule: Callable[[str], str]
    stopwords: frozenset[bytes] | None
    known: Buffer  # a Character for each code point of up to three bytes
    spelled: Buffer  # the Characters of a chunk
    remembered: dict[bytes, bytes]

    def __init__(
        self,
        describe: Callable[[str], tuple[str, str]],
        cut: Callable[[str], list[str]],
        by_rule: Callable[[str], str],
        stopwords: Iterable[str],
        words: bint,
        lower: bint,
    ) -> None:
        self.describe, self.cut, self.by_rule = describe, cut, by_rule
        self.stopwords = frozenset([word.encode("utf-8", "surrogatepass") for word in stopwords]) or None
        self.words, self.case_bit = words, 32 if lower else 0
        self.known, self.spelled, self.remembered = Buffer(), Buffer(), {}
        ascii_is_plain: bint = self.stopwords is None and describe("a")[0] == "letter"
        byte: Py_ssize_t
        for byte in range(256):
            self.folded[byte] = SPACE
            if is_space(byte):
                self.kinds[byte] = LINE_END if byte in (LF, CR) else BLANK
            elif words and not is_word_byte(byte):
                self.kinds[byte] = PUNCTUATION
            elif ascii_is_plain and (byte < 128 and byte != APOSTROPHE if words else byte not in LEADS_OF_SPACES):
                self.kinds[byte], self.folded[byte] = PLAIN, byte | self.case_bit * is_letter(byte)
            else:
                self.kinds[byte] = ODD

    def __call__(self, text: str) -> str:
        """The normal text of one record."""
        data: bytes = text.encode("utf-8", "surrogatepass")
        out: Buffer = Buffer()
        self.write(out, data, len(data), PUNCTUATION)
        return PyUnicode_DecodeUTF8(cast(p_char, out.data), out.size, b"surrogatepass")

    @cfunc
    @exceptval(-1)
    def write(self, out: Buffer, data: p_uchar, length: Py_ssize_t, stops: uchar) -> Py_ssize_t:
        """`stops` are the kinds of byte at which an n-gram stops."""
        end: p_uchar = data + length
        while True:
            start: p_uchar = data
            at: p_uchar = extend(out, 2 * (end - data) + 1)  # plain text at most doubles
            in_token: uchar = 0
            # Every byte is written, and kept only if it is wanted, so that the ends of words cost no branch.
            while data < end:
                kind: uchar = self.kinds[data[0]]
                if kind == ODD:
                    break
                at[0] = self.folded[data[0]]
                at += (kind == PLAIN) | in_token
                at[0] = LF
                at += (kind & stops) != 0
                in_token = kind == PLAIN
                data += 1
            if data == end:
                at[0] = SPACE
                out.size = at + in_token - out.data
                return 0
            chunk: p_uchar = data
            while chunk > start and self.kinds[(chunk - 1)[0]] == PLAIN:
                chunk -= 1
            out.size = at - (data - chunk) - out.data
            while data < end and self.kinds[data[0]] >= PLAIN:
                data += 1
            self.write_chunk(out, chunk, data - chunk)

    @cfunc
    @inline
    @exceptval(check=False)
    def is_plain(self, chunk: p_uchar, length: Py_ssize_t) -> bint:
        """Whether a chunk is one token, and changes only in the case of ASCII letters."""
        seen: uchar = 0
        index: Py_ssize_t
        for index in range(length):
            seen |= self.kinds[chunk[index]]
        return seen == PLAIN

    @cfunc
    @exceptval(-1)
    def write_chunk(self, out: Buffer, chunk: p_uchar, length: Py_ssize_t) -> Py_ssize_t:
        spelled: Buffer = self.spelled
        self.spelled = None  # type: ignore[assignment]  # another thread may come in while Python code runs
        if spelled is None:
            spelled = Buffer()
        if self.spell(spelled, chunk, length):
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
        index: Py_ssize_t
        for index in range(count):
            role: uchar = characters[index].role
            if role == ROLE_APOSTROPHE:
                after: uchar = characters[index + 1].role
                if last == ROLE_LETTER and after == ROLE_LETTER:
                    role = ROLE_LETTER
                else:
                    role = ROLE_BLANK if min(last, after) >= ROLE_LETTER else ROLE_STOP
            if role != last or role == ROLE_ALONE:
                if last == ROLE_HAN:
                    self.end_han(out, token)
                elif last >= ROLE_LETTER:
                    self.end_token(out, token)
                if role == ROLE_STOP:
                    out.put_byte(LF)
                token, last = out.size, role
            if role >= ROLE_LETTER:
                memcpy(extend(out, 4), address(characters[index].form), 4)
                out.size -= 4 - characters[index].length
        return 0

    @cfunc
    @exceptval(-1)
    def end_han(self, out: Buffer, start: Py_ssize_t) -> Py_ssize_t:
        run: str = PyUnicode_DecodeUTF8(cast(p_char, out.data + start), out.size - start, cython.NULL)
        length: Py_ssize_t = 0
        out.size = start
        for word in self.cut(run):
            start = out.size
            text: p_uchar = utf8_of(word, address(length))
            out.put(text, length)
            self.end_token(out, start)
        return 0

    @cfunc
    @inline
    @exceptval(-1)
    def end_token(self, out: Buffer, start: Py_ssize_t) -> Py_ssize_t:
        if self.stopwords is not None and cast(p_char, out.data)[start : out.size] in self.stopwords:
            out.size = start
            return out.put_byte(LF)
        return out.put_byte(SPACE)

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
