"""Published lists of function words."""

from collections.abc import Iterable, Iterator

from ..errors import UsageError

LANGUAGES = ("de", "en", "ja", "zh")


def function_words(languages: str | Iterable[str]) -> Iterator[str]:
    """Each package has lists with words such as `world` and `work`, so each gives only those that have none."""
    for language in languages.split(",") if isinstance(languages, str) else languages:
        match language.strip().lower():
            case "de" | "en" as code:
                from stopwords import get_stopwords

                yield from get_stopwords(code)
            case "ja" | "zh" as code:
                from stopwordsiso import stopwords

                yield from stopwords(code)
            case _:
                raise UsageError(
                    f"there is no list of stop words for {language!r}; choose from {', '.join(LANGUAGES)}, "
                    "or give a list of your own with --stopwords"
                )
