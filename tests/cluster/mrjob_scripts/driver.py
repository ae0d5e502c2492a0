"""A program that runs a job, reads its output, and runs it again on that."""

import io
import json
import sys

from counted import Counted

first = Counted(sys.argv[1:])
with first.make_runner() as runner:
    runner.run()
    pairs = sorted(first.parse_output(runner.cat_output()))
    print(pairs, json.dumps(runner.counters(), sort_keys=True))

second = Counted(["-"]).sandbox(stdin=io.BytesIO(" ".join(word for _, word in pairs).encode()))
with second.make_runner() as runner:
    runner.run()
    print(sorted(second.parse_output(runner.cat_output())))
