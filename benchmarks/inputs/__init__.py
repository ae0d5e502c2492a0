"""The seeded inputs. Each is written on first use and kept; delete it to have it written again."""

from functools import partial

from benchmarks.inputs import chinese, english, keys, prose, records, streams, tables
from benchmarks.inputs.cache import Input

ENGLISH = Input("english.txt", english.write_text)
ENGLISH_TENFOLD = Input("english-tenfold.txt", english.write_tenfold, needs=(ENGLISH,))
LIBRARY = Input("library", english.write_library, needs=(ENGLISH,))
ARCHIVE = Input("archive", english.write_archive, needs=(ENGLISH,))
THREE_WORDS = Input("three-words.txt", english.write_three_words)
CHINESE = Input("chinese.txt", chinese.write_text)
SEARCH_LOG = Input("search-log.tsv", chinese.write_search_log)
DISTINCT_KEYS = Input("distinct-keys.txt", keys.write_keys)

ENGLISH_10K = Input("english-10k.txt", partial(prose.write_few_words, prose.ENGLISH))
ENGLISH_20M = Input("english-20m.txt", partial(prose.write_many_words, prose.ENGLISH))
RUSSIAN_10K = Input("russian-10k.txt", partial(prose.write_few_words, prose.RUSSIAN))
RUSSIAN_20M = Input("russian-20m.txt", partial(prose.write_many_words, prose.RUSSIAN))
NOTES = Input("notes", english.write_notes, needs=(ENGLISH,))
PHRASES = Input("phrases.txt", english.write_phrases, needs=(ENGLISH,))

SALES = Input("sales.csv", tables.write_sales)
SALES_PARQUET = Input("sales.parquet", tables.write_parquet, needs=(SALES,))
EVENTS = Input("events.jsonl", tables.write_events)
ACCESS_LOG = Input("access.log", tables.write_access_log)

ENGLISH_GZIP = Input("english.txt.gz", streams.write_gzip, needs=(ENGLISH,))
ENGLISH_ZSTD = Input("english.txt.zst", streams.write_zstd, needs=(ENGLISH,))
SEARCH_LOG_GBK = Input("search-log-gbk.tsv", streams.write_gbk, needs=(SEARCH_LOG,))

RECORDS = Input("records.tsv", records.write_records)
SHOP = Input("shop", records.write_shop)
CLICKS = Input("clicks.tsv", records.write_clicks)
