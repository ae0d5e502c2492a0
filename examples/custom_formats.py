"""Formats of your own: read DNA sequences from FASTA, and write each one's share of G and C as XML."""

import io
from collections.abc import Iterator
from typing import IO
from xml.sax.saxutils import quoteattr

import mapfold as mf


class Fasta(mf.InputFormat):
    """A record is a line `>name` and the lines after it. The inherited `splits` gives one split for each file."""

    def read(self, split: mf.Split) -> Iterator[tuple[str, str] | mf.BadRecord]:
        name, lines = None, list[str]()
        with io.TextIOWrapper(split.open(), "utf-8-sig") as file:
            for line in filter(None, map(str.strip, file)):
                if line.startswith(">"):
                    if name is not None:
                        yield name, "".join(lines)
                    name, lines = line[1:], []
                elif name is None:
                    yield mf.BadRecord("it comes before the first >name")
                else:
                    lines.append(line)
        if name is not None:
            yield name, "".join(lines)


class Xml(mf.OutputFormat):
    def write(self, pairs: mf.Pairs[str, float], file: IO[bytes]) -> None:
        file.write(b"<sequences>\n")
        for name, share in pairs:
            file.write(f'  <sequence name={quoteattr(name)} gc="{share:.2f}"/>\n'.encode())
        file.write(b"</sequences>\n")

    def part_name(self, kind: str, number: int, rows: int) -> str:
        return f"part-{kind}-{number:05}.xml"


def bases(name: str, sequence: str) -> mf.Pairs[str, bool]:
    for base in sequence.upper():
        yield name, base in "GC"


job = mf.Job(bases, mf.Mean(), input=Fasta(), output=Xml())

if __name__ == "__main__":
    mf.main(job)
