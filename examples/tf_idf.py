"""TF-IDF: how much each word sets its document apart from the others."""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator

import mapfold as mf

tokens = mf.Tokenizer()


class Frequencies(mf.Mapper):
    def map(self, path: str, text: str) -> mf.Pairs[str, tuple[str, float]]:
        self.counters["documents"] += 1
        words = tokens(text)
        for word, count in Counter(words).items():
            yield word, (path, count / len(words))


class Weights(mf.Reducer):
    def reduce(self, word: str, frequencies: Iterator[tuple[str, float]]) -> mf.Pairs[tuple[str, str], float]:
        by_path = dict(frequencies)
        rarity = math.log(self.config["documents"] / len(by_path))
        for path, frequency in by_path.items():
            yield (word, path), round(frequency * rarity, 4)


def tf_idf(inputs: list[str]) -> mf.Result[tuple[str, str], float]:
    """The second job needs a figure that is known only once the first has ended."""
    frequencies = mf.Job(Frequencies(), input=mf.WholeFiles()).run(inputs)
    return mf.Job(None, Weights()).top().run(frequencies, config={"documents": frequencies.counters["documents"]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders; each file is a document")
    try:
        for (word, path), weight in tf_idf(parser.parse_args().inputs):
            print(word, path, weight, sep="\t")
    except mf.Error as error:
        sys.exit(str(error))
