"""Hadoop's configuration: the site files, then `--conf` files, then `-D` settings."""

import functools
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from .errors import UsageError

REDUCES = "mapreduce.job.reduces"
DEFAULT_FS = "fs.defaultFS"

_OLD_NAMES = {
    DEFAULT_FS: "fs.default.name",
    "fs.permissions.umask-mode": "dfs.umaskmode",
    "dfs.blocksize": "dfs.block.size",
    REDUCES: "mapred.reduce.tasks",
    "mapreduce.job.maps": "mapred.map.tasks",
    "mapreduce.job.name": "mapred.job.name",
    "mapreduce.job.queuename": "mapred.job.queue.name",
    "mapreduce.job.output.key.comparator.class": "mapred.output.key.comparator.class",
    "mapreduce.job.output.group.comparator.class": "mapred.output.value.groupfn.class",
    "mapreduce.input.fileinputformat.inputdir": "mapred.input.dir",
    "mapreduce.input.fileinputformat.split.minsize": "mapred.min.split.size",
    "mapreduce.input.fileinputformat.split.maxsize": "mapred.max.split.size",
    "mapreduce.input.keyvaluelinerecordreader.key.value.separator": "key.value.separator.in.input.line",
    "mapreduce.input.lineinputformat.linespermap": "mapred.line.input.format.linespermap",
    "mapreduce.input.linerecordreader.line.maxlength": "mapred.linerecordreader.maxlength",
    "mapreduce.output.fileoutputformat.outputdir": "mapred.output.dir",
    "mapreduce.output.fileoutputformat.compress": "mapred.output.compress",
    "mapreduce.output.fileoutputformat.compress.codec": "mapred.output.compression.codec",
    "mapreduce.output.fileoutputformat.compress.type": "mapred.output.compression.type",
    "mapreduce.output.textoutputformat.separator": "mapred.textoutputformat.separator",
    "mapreduce.map.output.compress": "mapred.compress.map.output",
    "mapreduce.map.output.compress.codec": "mapred.map.output.compression.codec",
    "mapreduce.map.output.key.field.separator": "map.output.key.field.separator",
    "mapreduce.partition.keypartitioner.options": "mapred.text.key.partitioner.options",
    "mapreduce.partition.keycomparator.options": "mapred.text.key.comparator.options",
    "mapreduce.task.timeout": "mapred.task.timeout",
    "mapreduce.task.io.sort.mb": "io.sort.mb",
    "mapreduce.task.io.sort.factor": "io.sort.factor",
    **{
        current.format(side): old.format(side)
        for side in ("map", "reduce")
        for current, old in (
            ("mapreduce.{}.maxattempts", "mapred.{}.max.attempts"),
            ("mapreduce.{}.speculative", "mapred.{}.tasks.speculative.execution"),
            ("mapreduce.{}.memory.mb", "mapred.job.{}.memory.mb"),
            ("mapreduce.{}.java.opts", "mapred.{}.child.java.opts"),
            ("mapreduce.{}.env", "mapred.{}.child.env"),
            ("mapreduce.{}.failures.maxpercent", "mapred.max.{}.failures.percent"),
        )
    },
}
_NAMES = {name: names for names in _OLD_NAMES.items() for name in names}
_SITE_FILES = ("core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml")
_VARIABLE = r"\$\{([^}$ ]+)\}"
_MOST_SUBSTITUTIONS = 20
_XINCLUDE = "http://www.w3.org/2001/XInclude}"


def names_of(key: str) -> tuple[str, ...]:
    """All of a key's names, the current one first."""
    return _NAMES.get(key, (key,))


def under_every_name(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of a key's two names, the later wins."""
    return {name: value for key, value in settings.items() for name in names_of(key)}


def as_property(value: object) -> str:
    """A value as Hadoop and Spark read it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


class Configuration(Mapping[str, Any]):
    """Expanded values, each under its current and its old name. `given` are the keys set beyond the site files."""

    def __init__(self, raw: Mapping[str, Any], given: frozenset[str], problems: Iterable[str] = ()) -> None:
        self.given, self._problems = given, list(problems)
        self._values = {key: _expanded(key, raw, key in given) for key in raw}

    def check_whole(self) -> None:
        """A site file that cannot be read stops only what depends on the site, such as a URL."""
        for problem in self._problems:
            raise UsageError(problem)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<mapfold configuration of {', '.join(map(str, self)) or 'nothing'}>"  # values may be secrets


def load(settings: Mapping[str, Any] | None = None, files: Iterable[str | os.PathLike[str]] = ()) -> Configuration:
    """A later file beats an earlier one unless that marked the key final. `settings` beat every file."""
    raw: dict[str, Any] = {}
    final: set[str] = set()
    given: set[str] = set()
    problems = []
    for path, is_given in [*((path, False) for path in _site_files()), *((path, True) for path in files)]:
        try:
            properties = list(_properties(os.fspath(path), ()))
        except UsageError as error:
            if is_given:
                raise
            problems.append(str(error))
            _warn_once(f"{error}; going on without it")
            continue
        for key, value, is_final in properties:
            names = names_of(key)
            if value and key not in final:
                raw.update(dict.fromkeys(names, value))
            if is_given and value:
                given.update(names)
            if is_final:
                final.update(names)
    named = under_every_name(settings or {})
    return Configuration(raw | named, frozenset(given.union(named)), problems)


@functools.cache
def _warn_once(message: str) -> None:
    print(f"mapfold: {message}", file=sys.stderr)


def as_configuration(config: Mapping[str, Any] | None) -> Configuration:
    return config if isinstance(config, Configuration) else load(config)


_current: ContextVar[Configuration] = ContextVar("configuration")


@contextmanager
def using(config: Configuration) -> Iterator[None]:
    """URLs are resolved with `config` meanwhile, also by a format of the user's, which passes on only a path."""
    token = _current.set(config)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Configuration:
    return as_configuration(_current.get(None))


def _site_files() -> list[str]:
    home = os.environ.get("HADOOP_HOME")
    folder = os.environ.get("HADOOP_CONF_DIR") or (home and os.path.join(home, "etc", "hadoop"))
    return [path for name in _SITE_FILES if os.path.exists(path := os.path.join(folder, name))] if folder else []


def _properties(path: str, including: tuple[str, ...]) -> Iterator[tuple[str, str, bool]]:
    """Each name and value of a file, and whether it is final."""
    from xml.parsers.expat import ExpatError

    if os.path.realpath(path) in including:
        raise UsageError(f"the configuration file {path} includes itself")
    try:
        root = _parse(path)
    except OSError as error:
        raise UsageError(f"cannot read the configuration file {error.filename or path}: {error.strerror}") from None
    except (ExpatError, ValueError, LookupError) as error:  # the last two are about its encoding
        raise UsageError(f"the configuration file {path} cannot be read as XML: {error}") from None
    if not including and _tag(root) != "configuration":
        raise UsageError(f"{path} is not a Hadoop configuration file: it must hold one <configuration> element")
    yield from _properties_in([root], path, (*including, os.path.realpath(path)))


def _parse(path: str) -> Any:
    """ElementTree's own parser refuses entities that stand for other files, which sites use to share settings."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    def read(parser: Any, path: str) -> bool:
        parser.ExternalEntityRefHandler = lambda context, _base, name, _public: read(
            parser.ExternalEntityParserCreate(context), _beside(path, name)
        )
        with open(path, "rb") as file:
            parser.ParseFile(file)
        return True

    tree, parser = TreeBuilder(), expat.ParserCreate(namespace_separator="}")
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = tree.start, tree.end, tree.data
    read(parser, path)
    return tree.close()


def _beside(path: str, reference: str) -> str:
    return os.path.join(os.path.dirname(path), re.sub("^file:(//)?", "", reference))


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _properties_in(elements: Iterable[Any], path: str, including: tuple[str, ...]) -> Iterator[tuple[str, str, bool]]:
    for element in elements:
        if element.tag == f"{_XINCLUDE}include":
            included = _beside(path, element.get("href", ""))
            fallback = next((child for child in element if child.tag == f"{_XINCLUDE}fallback"), None)
            if fallback is None or os.path.exists(included):
                yield from _properties(included, including)
            else:
                yield from _properties_in(fallback, path, including)
        elif _tag(element) == "property":
            fields = element.attrib | {_tag(child): child.text or "" for child in element}
            if name := fields.get("name", "").strip():
                yield name, fields.get("value", ""), fields.get("final") == "true"
        else:
            yield from _properties_in(element, path, including)


def _expanded(key: str, raw: Mapping[str, Any], is_given: bool) -> Any:
    value = raw[key]
    if not isinstance(value, str) or "${" not in value:
        return value
    for _ in range(_MOST_SUBSTITUTIONS):
        match = re.search(_VARIABLE, value)
        if not match or (found := _variable(match[1], raw)) is None:
            return value
        if match[0] in found:
            return raw[key]
        value = value[: match.start()] + found + value[match.end() :]
    if not is_given:  # Hadoop, too, minds only if the key is used
        return raw[key]
    raise UsageError(f"the value of {key} needs {_MOST_SUBSTITUTIONS} substitutions or more; do its variables loop?")


def _variable(name: str, raw: Mapping[str, Any]) -> str | None:
    if match := re.fullmatch(r"env\.(.+?)(?:(:?-)(.*))?", name):
        value = os.environ.get(match[1])
        return match[3] if value is None or (not value and match[2] == ":-") else value
    if name == "user.name":  # this and the next are Java's system properties, which site files often use
        import getpass

        with suppress(KeyError, OSError):  # a container's user may have no name
            return getpass.getuser()
    if name == "user.home":
        return os.path.expanduser("~")
    return str(raw[name]) if name in raw else None
