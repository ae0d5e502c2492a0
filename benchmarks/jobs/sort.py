"""Sort lines by their first field: the shuffle does the work, and the reducer passes every record on."""

import mapfold as mf


def keep(key, values):
    for value in values:
        yield key, value


job = mf.Job(reducer=keep, input=mf.KeyValueLines())
