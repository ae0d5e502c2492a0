"""A secondary sort: each visitor's pages in the order of their times."""

import mapfold as mf


def by_visitor_and_time(offset, line):
    visitor, time, page = line.split("\t")
    yield (visitor, time), page


def journey(visitor, pages):
    yield visitor, " ".join(pages)


job = mf.Job(by_visitor_and_time, journey, group_by=lambda key: key[0])
