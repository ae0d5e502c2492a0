"""The stated limits. Each is far above real use, and input past it is refused."""

RECORD_BYTES = 1 << 30
QUOTED_ROW_BYTES = 32 << 20  # a row of CSV that runs over several lines, as after a quote that is not closed
KEY_BYTES = 64 << 20
TUPLE_DEPTH = 32  # in a key, a sum or a line of text
NGRAM = 1000
MARKS = 1000  # combining marks in a row, which Unicode puts in order in quadratic time
DICTIONARY_WORD = 255  # characters
PARTITIONS = 10_000
PARTITION_NAMES = 10_000
PARTITION_NAME_BYTES = 255
TASK_ATTEMPTS = 4
SUMMED_DIGITS = 100  # on each side of the point, in a number that `top` adds up
CONTEXT = 10_000  # characters on each side of a match
