"""Ordinary jobs in plain Python. Each has a twin in SQL, in peers/plain_sql.py."""

import json
import re

import mapfold as mf

REQUEST = re.compile(r'(\S+) \S+ \S+ \[[^\]]+\] "\S+ (\S+) [^"]*" (\d{3}) (\d+)')


def total(key, numbers):
    yield key, sum(numbers)


def cleaned_words(offset, line):
    for word in line.lower().split():
        word = word.strip(".,;:!?")
        if len(word) > 2:
            yield word, 1


def han_characters(offset, line):
    for character in line.strip():
        if "\u4e00" <= character <= "\u9fff":
            yield character, 1


def sizes(offset, line):
    yield "characters", len(line)
    yield "words", len(line.split())


def neighbours(offset, line):
    words = line.split()
    for first, second in zip(words, words[1:]):  # noqa: B905, RUF007 (as most people write it)
        if first[0].isupper():
            yield f"{first} {second}", 1


def rank_by_query(offset, line):
    cells = line.split("\t")
    yield cells[2], int(cells[3])


def rank_by_hour(offset, line):
    time, _user, _query, rank, order, _url = line.split("\t")
    if order == "1":
        yield time[8:10], int(rank)


def mean(key, numbers):
    numbers = list(numbers)
    yield key, sum(numbers) * 1000 // len(numbers)


def bytes_by_path(offset, line):
    request = REQUEST.match(line)
    if request and request.group(3) == "200":
        yield request.group(2), int(request.group(4))


def time_by_page(offset, line):
    event = json.loads(line)
    if event["type"] == "page_view":
        yield event["page"], event["duration_ms"]


def highest(key, numbers):
    yield key, max(numbers)


def quantity_by_city(offset, sale):
    if sale["status"] == "delivered":
        yield sale["city"], int(sale["quantity"])


def days_by_visitor(offset, line):
    visitor, time, _page = line.split("\t")
    yield visitor, time[:10]


def distinct(key, values):
    yield key, len(set(values))


words = mf.Job(cleaned_words, total)
characters = mf.Job(han_characters, total)
totals = mf.Job(sizes, total)
pairs = mf.Job(neighbours, total, combiner=total)
sums = mf.Job(rank_by_query, mf.Sum())
means = mf.Job(rank_by_hour, mean)
regex = mf.Job(bytes_by_path, total)
fields = mf.Job(time_by_page, highest)
rows = mf.Job(quantity_by_city, total, input=mf.Csv())
sets = mf.Job(days_by_visitor, distinct)
