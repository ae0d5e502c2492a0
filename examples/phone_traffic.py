"""Bytes sent and received by each phone, in a folder for each prefix. A line is: time, phone, host, up, down."""

from dataclasses import dataclass

import mapfold as mf


@dataclass
class Traffic:
    up: int
    down: int
    total: int

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(self.up + other.up, self.down + other.down, self.total + other.total)


def traffic(offset: int, line: str) -> mf.Pairs[str, Traffic]:
    if line.strip():
        _, phone, *_, up, down = line.split("\t")  # counted from the end, since the host may be missing
        yield phone, Traffic(int(up), int(down), int(up) + int(down))


def prefix(phone: str, partitions: int) -> str:
    return phone[:3]


job = mf.Job(traffic, mf.Sum(), partitioner=prefix)

if __name__ == "__main__":
    mf.main(job)
