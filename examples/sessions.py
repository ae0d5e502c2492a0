"""Each visitor's sessions in an access log: a pause of over half an hour starts a new one."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import mapfold as mf

PAUSE = timedelta(minutes=30)


def visit(offset: int, row: Any) -> mf.Pairs[tuple[str, datetime], datetime]:
    if row:  # a blank line is ""
        time = datetime.strptime(row.time, "%d/%b/%Y:%H:%M:%S %z")
        yield (row.ip, time), time


def sessions(ip: str, times: Iterator[datetime]) -> mf.Pairs[str, tuple[str, int]]:
    start = last = next(times)
    requests = 1
    for time in times:
        if time - last > PAUSE:
            yield ip, (start.isoformat(), requests)
            start, requests = time, 0
        last, requests = time, requests + 1
    yield ip, (start.isoformat(), requests)


job = mf.Job(visit, sessions, group_by=lambda key: key[0], input=mf.Records("access", where="status < 400"))

if __name__ == "__main__":
    mf.main(job)
