"""The seeded inputs. Each is written on first use and kept; delete it to have it written again."""

from benchmarks.inputs import chinese, english, keys
from benchmarks.inputs.cache import Input

ENGLISH = Input("english.txt", english.write_text)
ENGLISH_TENFOLD = Input("english-tenfold.txt", english.write_tenfold, needs=(ENGLISH,))
LIBRARY = Input("library", english.write_library, needs=(ENGLISH,))
ARCHIVE = Input("archive", english.write_archive, needs=(ENGLISH,))
THREE_WORDS = Input("three-words.txt", english.write_three_words)
CHINESE = Input("chinese.txt", chinese.write_text)
SEARCH_LOG = Input("search-log.tsv", chinese.write_search_log)
DISTINCT_KEYS = Input("distinct-keys.txt", keys.write_keys)
