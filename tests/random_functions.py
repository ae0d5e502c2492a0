"""Random mappers and reducers in the compiled subset, and odd lines for them.

An expression is drawn by the type that it should have. Now and then it gets another, so that errors are tried too.
"""

import linecache
import re

PRELUDE = """
import csv, io, json, math, re, string
from collections import Counter, defaultdict
from functools import reduce
from itertools import chain, combinations, islice, pairwise, permutations
from collections import namedtuple
from datetime import date, datetime, timedelta
from urllib.parse import urlparse
import bisect, hashlib, zlib
Row, START = namedtuple("Row", "name count"), date(2024, 1, 31)
def row_of(text):
    return Row(*text.partition(" ")[::2])
STOP, RANK, NAMES = {"the", "a", "悟空", ""}, {"a": 1, "the": 2, "7": -3}, ("x", "y", "é")
TABLE = str.maketrans("ae", "éE", ".,")
def clean(word, marks=".,'"):
    return word.strip(marks).lower()
def halves(text):
    yield text[: len(text) // 2]
    yield text[len(text) // 2 :]
"""
PIECES = [
    "a", "the", "The", "CAT", "cat.", "it's", "7", "-3", "+07", "0", "12", "1_000", "1.5", "-0.0", "2e3", "1e400", ".5",
    "nan", "inf", "0x1f", "9223372036854775807", "-9223372036854775808", "9007199254740993", "0.1", "4.9e-324", "٣",
    "²³", "é", "e\u0301", "ß", "İ", "ǅ", "ΟΔΟΣ", "悟空", "八戒。", "𠮷", "_x_", "#tag", "a-b", '"q"', '"a,b"', '""',
    "\\", "x" * 70, "\0", "\u00a0", "\u3000", "\x1c", "\x85", "\u2028", "\x0b", "", " ", "%s",
]  # fmt: skip
JSON = [
    '{"k": "a", "n": 1, "t": ["x", "y"]}', '{"k": "\\u00e9\\n", "n": 1.0, "n": 2}', '{"k": null, "n": -1e2}', "[1, 2]",
    '{"k": {"n": true}}', '{"n": 01}', '{"k": "\\ud800"}', '{"k": "\\ud83d\\ude00", "n": NaN}', ' {"n": 1} x', '"a"',
    '{"k": "a\tb"}', '{"n": 123456789012345678901}', '{"k": "悟空", "n": 0.1,}', "{}", '{"n": -0, "k": ""}',
]  # fmt: skip
ATOMS = " |a|e|7|,|.|悟|\\s|\\S|\\w|\\W|\\d|\\D|[a-z]|[^,]|[\\w']|[A-Z]".split("|")  # noqa: SIM905

FORMS = {
    "str": """
        {str}.lower() ; {str}.upper() ; {str}.strip() ; {str}.lstrip() ; {str}.rstrip({text}) ; {str}.strip({text})
        {str}.casefold() ; {str}.title() ; {str}.replace({text}, {text}) ; {str}.translate(TABLE) ; clean({str})
        {str}[{small}] ; {str}[{small}:] ; {str}[:{small}] ; {str}[{int}:{int}] ; {str}[::-1] ; {list}[{small}]
        ({str} + {str}) ; {text}.join({list}) ; {text}.join({each}) ; str({any}) ; {str}.partition({text})[{small}]
        f"{{{name}}}-{{{name}!r}}" ; format({int}, "03d") ; format({float}, ".2f") ; ("%s:%d" % ({any}, {number}))
        "{{}}/{{}}".format({any}, {any}) ; ({str} if {bool} else {str}) ; ({str} or {str}) ; ({str} * {small})
        re.sub({regex}, {text}, {str}) ; re.search({regex}, {str}).group({small}) ; re.match({regex}, {str})[0]
        max({list}) ; min({list}, key=len) ; json.dumps({any}) ; NAMES[{int}] ; {str}.zfill(3) ; next({each}, "")
        {str}.rpartition({text})[{small}] ; format({float}, ".1f") ; reduce(lambda p, q: q + p[:2], {list})
        row_of({str}).name ; Row._make({list}).count ; Row({any}, count={str})[1] ; urlparse({str}).path
        {day}.isoformat() ; {day}.strftime("%m") ; hashlib.md5({str}.encode()).hexdigest() ; next(iter({list}))
    """,
    "int": """
        len({str}) ; len({list}) ; int({str}) ; int({float}) ; ({int} + {int}) ; ({int} - {int}) ; ({int} * {int})
        ({int} // {int}) ; ({int} % {int}) ; (-{int}) ; abs({int}) ; {str}.count({text}) ; {str}.find({str})
        RANK.get({str}, 0) ; RANK[{str}] ; sum(len(x) for x in {list}) ; sum({bool} for x in {list}) ; round({float})
        max({int}, {int}) ; len(set({list})) ; Counter({list})[{str}] ; ord({str}[0]) ; {list}.count({str})
        re.search({regex}, {str}).end() ; ({int} & 255) ; {list}.index({str}) ; {str}.index({text})
        {str}.rfind({text}, {int}) ; {str}.find({text}, {small}) ; math.floor({float}) ; ord({str})
        reduce(lambda p, q: p + len(q), {each}, {int}) ; datetime.strptime(line[:2], "%d").day ; {day}.weekday()
        (date(2025, 1, len(line) + 1) - START).days
        len({str}.encode()) ; zlib.crc32({str}.encode()) ; bisect.bisect([1, 7], {number}) ; ({int} ** 2)
    """,
    "float": """
        float({str}) ; float({int}) ; ({number} / {number}) ; ({float} + {number}) ; ({number} * {float})
        ({float} - {number}) ; ({float} // {number}) ; ({number} % {float}) ; round({float}, {small}) ; (-{float})
        math.sqrt({number}) ; sum(float(x) for x in {list}) ; min({number}, {float}) ; abs({float})
        ({float} ** 2) ; ({number} ** {float}) ; ({float} ** {small})
    """,
    "bool": """
        ({any} == {any}) ; ({str} != {str}) ; ({number} < {number}) ; ({str} >= {str}) ; ({int} <= {int} < {number})
        ({str} in STOP) ; ({str} not in {str}) ; ({any} in {list}) ; ({any} in ["a", 7, None]) ; ({str} in RANK)
        {str}.isalpha() ; {str}.isdigit() ; {str}.isupper() ; {str}.islower() ; {str}.isspace() ; {str}.isalnum()
        {str}.startswith({str}) ; {str}.endswith(("e", "。")) ; (not {any}) ; ({bool} and {bool}) ; bool({any})
        ({bool} or {bool}) ; ({any} is None) ; any({bool} for x in {list}) ; all({each}) ; isinstance({any}, int)
        (re.search({regex}, {str}) is not None) ; bool(re.fullmatch({regex}, {str}, re.I)) ; ({list} < {list})
    """,
    "list": """
        {str}.split() ; {str}.split() ; {str}.split({text}) ; {str}.split(",") ; {str}.split(None, {small})
        {str}.split({text}, {small}) ; {str}.rsplit({text}, 1) ; re.findall({regex}, {str}) ; re.split({regex}, {str})
        {list}[{small}:] ; {list}[:{int}] ; sorted({list}) ; sorted({list}, key=len, reverse=True) ; list({each})
        [{str} for x in {list} if {bool}] ; ({list} + {list}) ; [{str}, {str}] ; sorted(set({list})) ; list({str})
        next(csv.reader([{str}])) ; list(re.search({regex}, {str}).groups()) ; list(Counter({list}))
        next(csv.reader(io.StringIO({str}))) ; [p[0] for p in zip(*{list})]
        [p + q for p, q in zip(*[{list}, {list}])] ; {str}.split(maxsplit={small}) ; list(dict.fromkeys({list}))
        {str}.split({text}, maxsplit=1) ; {str}.rsplit(sep={text})
    """,
    "each": """
        iter_of_list ; map(str.lower, {list}) ; filter(None, {list}) ; reversed({list}) ; halves({str})
        ({str} for x in {list}) ; (m.group() for m in re.finditer({regex}, {str})) ; map(clean, {list})
        (p + q for p, q in zip({list}, {list})) ; (str(i) for i in range({small}, len({list})))
        (p + q for p, q in combinations({list}[:4], 2)) ; (x for i, x in enumerate({list}) if i % 2)
        (p + q for p, q in permutations({list}[:3], 2)) ; (p + q for p, q in pairwise({each})) ; islice({each}, 2)
        chain.from_iterable({list}) ; (p + q for p, q in combinations(set({list}[:4]), 2))
    """,
    "any": """
        {str} ; {str} ; {int} ; {int} ; {float} ; {bool} ; ({any}, {any}) ; None ; {json} ; tuple({list}) ; {list}
        {day} ; Row({str}, {any})
    """,
    "day": """
        datetime.strptime({str}, "%d").date() ; (START + timedelta({int})) ; date(2024, {small}, len({str}) + 1)
    """,
    "json": """
        json.loads(line) ; json.loads(line)["n"] ; json.loads(line).get("k") ; json.loads(line).get("t", [])
        json.loads({str}) ; json.loads(line)["k"]["n"]
    """,
    "number": "{int} ; {float}",
    "key": "{str} ; {str} ; {int} ; ({str}, {int}) ; {any}",
}
FORMS = {
    kind: [form.strip().replace("iter_of_list", "(x for x in {list})") for form in re.split(r" ; |\n", text.strip())]
    for kind, text in FORMS.items()
}
LEAVES = {
    "text": [repr(each) for each in (",", " ", "a", "e", "", "\t", "悟", ".,", "the", "é")],
    "small": ["0", "0", "1", "1", "2", "-1", "-2", "20"],
    "str": ['"a"', '"7"', '"悟空"'],
    "int": ["0", "1", "1", "2", "-3", "7", "4611686018427387904"],
    "float": ["0.1", "2.675", "0.25", "-0.004", "-0.0", "1.8", "1e308"],
    "bool": ["True", "False"],
    "list": ['["a", "7"]'],
}
STATEMENTS = """
yield {key}, {value}
yield {key}, {value}
yield {key}, {value}
s = {str}
n = {int}
f = {float}
cells = {list}
n += {int}
s += {str}
s, t = {list}[:2]
s, *cells = {list}
s, t = t, s
cells.append({str})
cells[{small}] = {str}
cells.sort()
table[{str}] = table.get({str}, 0) + {int}
groups[{str}].append({int})
for t, n in table.items():>
for t, v in groups.items(): yield t, sum(v)
if {bool}:>
if {bool}:>else:>
if {bool}: return
for s in {list}:>
for s in {each}:>
for t in {str}:>
for n in range(len(cells) - 1):>
for s in set({list}): yield s, 1
try:>except ValueError:>
try:>except (IndexError, KeyError, ZeroDivisionError):>else:>
try:>except Exception: pass
while len(s) > 1: s = s[2:]; yield {key}, {value}
assert {bool}
""".strip().split("\n")
WORD_BY_WORD = [
    "line.split()", "line.lower().split()", "re.findall({regex}, line)", "line.strip().translate(TABLE).split()",
    "re.split({regex}, line)", "line.replace({text}, {text}).split()", "re.sub({regex}, {text}, line).split()", "line",
    "[clean(x) for x in line.split()]", "line.split({text})", "line.casefold().split()[1:]", "line.strip()",
    "line.strip({text}).translate(TABLE)", "line.replace({text}, {text}).upper()", "line.lower().rstrip()",
    "line.lower()", "list(line)",
]  # fmt: skip
REDUCERS = [
    "yield key, sum(values)",
    "yield key, min(values)",
    "yield key, max(values)",
    "yield key, len(list(values))",
    "yield key, list(values)",
    "yield key, sorted(values, key=str)[:3]",
    "yield key, len(set(values))",
    "yield key, sorted(values, reverse=len(str(key)) % 2)",
    "yield max((value, key) for value in values)",
    "n = sum(1 for _ in values)\n    if n > 1:\n        yield key, n",
    "values = list(values)\n    yield key, sum(values) / len(values)",
    "n = f = 0\n    for value in values:\n        n += 1\n        f += value\n    yield key, round(f / n, 2)",
    "n = f = 0\n    for a, b in values:\n        n += a\n        f += b\n    yield key, (n, f)",
    "n = 0\n    for value in values:\n        if value > n:\n            n = value\n    yield str(key), n",
    "for value in values:\n        yield value, key\n        if value:\n            break",
    "yield key, Counter(values).most_common(2)",
]


class Writer:
    def __init__(self, chance):
        self.chance = chance
        self.variables = {"str": ["line", "line", "s", "t"], "int": ["n"], "float": ["f"], "list": ["cells"]}

    def filled(self, form, depth):
        def fill(match):
            return self.expression(match[1], depth) if match[1] else match[0][0]

        return re.sub(r"\{\{|\}\}|\{(\w+)\}", fill, form)

    def expression(self, kind, depth):
        chance = self.chance
        if kind == "regex":
            return repr(self.regex(2))
        if kind == "name":
            return chance.choice(["s", "n", "f", "cells"])
        kind = self.value_kind if kind == "value" else kind
        if kind in ("str", "int", "float", "list") and chance.random() < 0.015:
            kind = "any"
        if kind in LEAVES and (kind not in FORMS or depth <= 0 or chance.random() < 0.25):
            return f"({chance.choice(self.variables.get(kind, []) * 3 + LEAVES[kind])})"
        if kind not in FORMS:
            return self.filled(kind, depth)
        return self.filled(chance.choice(FORMS[kind]), depth - (kind not in ("key", "number")))

    def regex(self, depth):
        chance, parts = self.chance, []
        for _ in range(chance.randint(1, 3)):
            roll = chance.random()
            if roll < 0.1:
                parts.append(chance.choice(["^", "$", "\\b", "(?=a)", "(?<!\\d)", "(?!\\s)"]))
                continue
            atom = chance.choice(ATOMS)
            if depth and roll < 0.35:
                inside = "|".join(self.regex(depth - 1) for _ in range(chance.randint(1, 2)))
                parts.append(f"({chance.choice(['', '?:'])}{inside}){chance.choice(['', '', '?', '{1,2}'])}")
            else:
                parts.append(atom + chance.choice(["", "", "+", "+", "*", "?", "+?", "{2}", "{1,3}"]))
        return "".join(parts)

    def block(self, depth, in_loop=False):
        lines = []
        for _ in range(self.chance.randint(1, 2 + depth)):
            form = self.chance.choice([each for each in STATEMENTS if depth or ">" not in each])
            if in_loop and self.chance.random() < 0.1:
                form = "if {bool}: " + self.chance.choice(["break", "continue"])
            is_loop = form.startswith("for")
            for part in re.split(r"(?<=:)>", form):
                lines += [self.filled(part, 2)] if part else []
                if part.endswith(":"):
                    inside = self.block(depth - 1, is_loop or in_loop)
                    lines += [f"    {_without_growth(line) if is_loop else line}" for line in inside]
        return lines

    def mapper(self):
        chance = self.chance
        self.value_kind = chance.choice(["1", "1", "int", "int", "float", "any", "({int}, {int})", "({float}, 1)"])
        if chance.random() < 0.25:
            self.variables = {"str": ["s"]}
            body = [f"for s in {self.filled(chance.choice(WORD_BY_WORD), 0)}:", "    x = s"]
            body += [self.filled(each, 2) for each in ["    if {bool}:", "        yield {key}, {value}"]]
            return [re.sub(r"\b(n|f|cells)\b(?=[!}])", "s", line) for line in body]
        start = ["s, t, n, f, x = line[:5], '', offset % 5, 0.5, 'x'", "cells = line.split(',')"]
        start += ["table, groups = {}, defaultdict(list)"]
        return [*start, *self.block(2), self.filled("yield {key}, {value}", 2)]


def _without_growth(line):
    """In a loop, it might never end or take all memory."""
    line = re.sub(r"^( *)cells\.append.*", r"\1pass", line)
    is_unchecked = re.match(r" *(s|n|cells)\b", line) and "assert" not in line
    return line + '; assert len(f"{s}{t}{n}{cells}") < 300' if is_unchecked else line


def random_module(chance):
    """The names of a module with a `mapper` and a `reducer`, and its source."""
    body = "\n    ".join(Writer(chance).mapper())
    source = f"{PRELUDE}def mapper(offset, line):\n    {body}\n"
    source += f"def reducer(key, values):\n    {chance.choice(REDUCERS)}\n"
    return module_of(source), source


def module_of(source):
    name = f"<random {hash(source)}>"
    linecache.cache[name] = 0, None, source.splitlines(keepends=True), name
    names = {"__name__": "random_function"}
    exec(compile(source, name, "exec"), names)
    return names


def random_lines(chance, count):
    def line():
        if chance.random() < 0.2:
            return chance.choice(JSON)
        return chance.choice([" ", " ", ",", ",", "\t", ", ", ""]).join(chance.choices(PIECES, k=chance.randint(0, 6)))

    return [line() for _ in range(count)]
