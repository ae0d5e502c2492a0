"""Scripts that put no space between words, and the libraries that cut them. Each library is loaded when first used."""

import functools
from collections.abc import Callable

# The first and last character of each block.
KANA_BLOCKS = ("\u3006\u3006", "\u3031\u3035", "\u3041\u30ff", "\u31f0\u31ff", "\uff66\uff9f")
SOUTHEAST_ASIAN_BLOCKS = ("\u0e00\u0eff", "\u1000\u109f", "\u1780\u17ff")  # Thai and Lao, Burmese, Khmer


def _letters_of(blocks: tuple[str, ...]) -> str:
    return rf"[\p{{L}}&&[{''.join(map('-'.join, blocks))}]]"


# Sets of characters, for regular expressions.
HAN = r"[\p{Han}&&[\p{L}\p{N}]]"
KANA = _letters_of(KANA_BLOCKS)
SOUTHEAST_ASIAN = _letters_of(SOUTHEAST_ASIAN_BLOCKS)
UNSPACED = f"[{HAN}{KANA}{SOUTHEAST_ASIAN}]"
WORD_PART = rf"[[\p{{L}}\p{{M}}\p{{N}}]--\p{{Han}}--{KANA}--{SOUTHEAST_ASIAN}]"  # of a word in any other script


def is_in(blocks: tuple[str, ...], character: str) -> bool:
    return any(block[0] <= character <= block[1] for block in blocks)


def is_japanese(sentence: str) -> bool:
    """Whether more of its characters can only be Japanese than can only be Chinese."""
    return sum(map(_leaning, sentence)) > 0


@functools.lru_cache(1 << 14)
def _leaning(character: str) -> int:
    if is_only_japanese(character):
        return 1
    return -("\u4e00" <= character <= "\u9fff" and not character.encode("shift_jis", "ignore"))


def is_only_japanese(character: str) -> bool:
    """Kana, and the common kanji that neither simplified nor traditional Chinese has, such as 経 and 駅."""
    if not "\u4e00" <= character <= "\u9fff":
        return is_in(KANA_BLOCKS, character) and character.isalpha()
    if character.encode("gb2312", "ignore") or character.encode("cp950", "ignore"):
        return False
    return b"" < character.encode("shift_jis", "ignore") <= b"\x98\x72"  # the first level of JIS X 0208


def cut_by_icu(run: str) -> list[str]:
    """ICU chooses its dictionary by the script, whatever the locale."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "ja"))


@functools.lru_cache(maxsize=4)
def jieba_without(words: tuple[str, ...]) -> Callable[[str], list[str]]:
    import rjieba

    jieba = rjieba.Jieba() if words else rjieba
    for word in words:
        jieba.add_word(word, 0, None)
    cut: Callable[[str], list[str]] = jieba.cut
    return cut
