"""How often each of some names occurs in Journey to the West, zeros included. It replaces its earlier output."""

import sys

import mapfold as mf

NAMES = ["悟空", "八戒", "大师兄", "猴哥", "沙师弟"]


def mentions(offset: int, line: str) -> mf.Pairs[str, int]:
    for name in NAMES:
        yield name, line.count(name)


job = mf.Job(mentions, mf.Sum())

if __name__ == "__main__":
    mf.main(job, [*sys.argv[1:], "--overwrite"])
