"""Turn the options of a Streaming job into a Job. What cannot be run is refused here, before any work."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...components import InputFormat, OutputFormat
from ...configuration import REDUCES, as_configuration
from ...errors import UsageError
from ...job import Job
from ...planning.steps import BulkMapper, BulkReducer
from .. import inputs
from ..environment import job_variables
from ..job_files import JobFile, distinct, is_inside, is_same, job_file, side_files
from ..ordering import order_of, partitioner_of
from ..outputs import text_output
from ..properties import Properties, flag, hadoop_class, number, separator
from . import aggregate
from .commands import Command, CommandMapper, CommandReducer, LineProtocol, SharedSettings, words_of

_TEXT_INPUTS = {
    "TextInputFormat": inputs.TextInput,
    "KeyValueTextInputFormat": inputs.KeyValueInput,
    "NLineInputFormat": inputs.NLineInput,
}
_SEQUENCE_INPUTS = ("SequenceFileInputFormat", "SequenceFileAsTextInputFormat")
_IDENTITIES = {"mapper": "IdentityMapper", "combiner": "IdentityReducer", "reducer": "IdentityReducer"}
_JAVA_CLASS = r"(?:[a-z_]\w*\.)+[A-Z][\w$]*[a-z][\w$]*|[A-Z]\w*(?:Mapper|Reducer|Combiner|MapReduce)"
# These say how a cluster runs its jobs, not what a job computes, so those of a site file are passed over.
_CLUSTER_PROPERTIES = (
    "tmpjars",
    "mapred.map.runner.class",
    "mapred.output.committer.class",
    "mapreduce.map.debug.script",
    "mapreduce.reduce.debug.script",
)
# Each brings in Java code, or asks for something that mapfold does not do.
_REFUSED_PROPERTIES = (
    "mapreduce.input.pathFilter.class",
    "mapred.input.pathFilter.class",
    "mapreduce.job.combiner.group.comparator.class",
    "stream.io.identifier.resolver.class",
    "stream.recordreader.class",
)
_FILE_PROPERTIES = ("tmpfiles", "mapreduce.job.cache.files", "mapred.cache.files")
_ARCHIVE_PROPERTIES = ("tmparchives", "mapreduce.job.cache.archives", "mapred.cache.archives")


class Streaming(NamedTuple):
    """A job's properties, and the flags that have no property. `source` is from `paths.join_paths`."""

    properties: Properties
    source: str
    output: str | None = None
    mapper: str | None = None
    combiner: str | None = None
    reducer: str | None = None
    input_format: str | None = None
    output_format: str | None = None
    files: Sequence[str] = ()
    archives: Sequence[str] = ()
    variables: Sequence[tuple[str, str]] = ()
    lazy_output: bool = False
    encoding: str | None = None
    shows_status: bool = False
    runs_here: bool = True  # if tasks run on this machine, a missing program can be refused at once

    @property
    def reduces(self) -> int:
        return 0 if self.reducer == "NONE" else number(self.properties, REDUCES, 1)

    def job(self) -> Job:
        given = as_configuration(self.properties).given
        for key in (*filter(given.__contains__, _CLUSTER_PROPERTIES), *_REFUSED_PROPERTIES):
            if self.properties.get(key):
                raise UsageError(f"{key} is not supported: mapfold cannot run {self.properties[key]}")
        aggregates = self.reduces > 0 and (self.reducer or "").lower() == "aggregate"
        texts = {"mapper": self.mapper}
        if self.reduces and not aggregates:
            texts |= {"combiner": self.combiner, "reducer": self.reducer}
        commands, files = self._commands(texts)
        mapper = CommandMapper(commands["mapper"]) if "mapper" in commands else BulkMapper()
        around: dict[str, Any] = {
            "input": self._input(),
            "output": self._output(),
            "files": side_files(files),
            "name": "streaming",
        }
        order = order_of(self.properties)
        partitioner = partitioner_of(self.properties, self.reduces, order is not None)
        if not self.reduces:
            return Job(mapper, **around)
        if aggregates and order:
            raise UsageError("-reducer aggregate cannot be used with KeyFieldBasedComparator")
        combiner, reducer = (
            CommandReducer(commands[role]) if role in commands else None for role in ("combiner", "reducer")
        )
        return Job(
            mapper,
            aggregate.aggregate if aggregates else reducer or BulkReducer(),
            combiner=aggregate.combine if aggregates else combiner,
            partitioner=partitioner,
            group_by=order,
            partitions=self.reduces,
            **around,
        )

    def _input_format(self) -> str:
        return hadoop_class("input format", self.input_format or "TextInputFormat", [*_TEXT_INPUTS, *_SEQUENCE_INPUTS])

    def _input(self) -> InputFormat:
        name = self._input_format()
        largest_first = not self.reduces and self.output is not None  # which decides the numbers of the parts
        if name in _TEXT_INPUTS:
            return _TEXT_INPUTS[name](self.properties, self.encoding, largest_first)
        if self.encoding:
            raise UsageError(f"--encoding does not apply to {name}")
        from .sequences import SequenceInput

        return SequenceInput(self.properties, "AsText" in name, largest_first)

    def _output(self) -> OutputFormat:
        known = ["TextOutputFormat", "SequenceFileOutputFormat"]
        if hadoop_class("output format", self.output_format or known[0], known) == known[0]:
            return text_output(self.properties, self.lazy_output)
        from .sequences import SequenceOutput

        return SequenceOutput(self.properties, self.lazy_output)

    def _commands(self, texts: Mapping[str, str | None]) -> tuple[dict[str, Command], list[JobFile]]:
        """Each role that has a command, and the files that they need."""
        properties = self.properties
        files = [job_file(entry, False) for entry in [*self.files, *_listed(properties, _FILE_PROPERTIES)]]
        files += [job_file(entry, True) for entry in [*self.archives, *_listed(properties, _ARCHIVE_PROPERTIES)]]
        files = distinct(files)
        words = {}
        for role, text in texts.items():
            text = properties.get(f"mapred.{role}.class") if text is None else text
            if text is not None and (found := self._words(role, text, files)):
                words[role] = text, found
        shared = SharedSettings(
            files,
            job_variables(properties, self.source, self.output, self.reduces),
            separator(properties, "stream.stderr.reporter.prefix", default="reporter:"),
            self.shows_status,
            flag(properties, "stream.non.zero.exit.is.failure", True),
            number(properties, "mapreduce.task.timeout", 0) / 1000,
            os.getcwd(),
        )
        commands = {
            role: Command(role, *words[role], self._protocol(role), self._variables(role), shared) for role in words
        }
        return commands, files

    def _words(self, role: str, text: str, files: list[JobFile]) -> list[str] | None:
        """A command's words, or None for the identity. Any local file that it names is added to `files`."""
        words = words_of(text)
        for place, word in enumerate(words):
            if _is_provided(word, files) or not os.path.isfile(word):
                continue
            same = [file.name for file in files if not file.is_archive and is_same(file.path, word)]
            if same and not place:
                words[0] = same[0]
            elif is_inside(word):
                files.append(JobFile(word, os.path.normpath(word)))
            else:
                words[place] = os.path.abspath(word)
        program = words[0]
        path = {**os.environ, **self._variables(role)}.get("PATH")
        if _is_provided(program, files) or shutil.which(program, path=path):
            return words
        if re.fullmatch(_JAVA_CLASS, text.strip()):
            hadoop_class(role, text, [_IDENTITIES[role]])
            return None
        if os.path.isfile(program):  # it has no execute bit, which only a shipped file can do without
            files.append(JobFile(program, f".{role}"))
            return [f".{role}", *words[1:]]
        if self.runs_here:
            raise UsageError(
                f"cannot run the {role} `{text}`: {program} is not a shipped file, or a program on the PATH"
            )
        return words

    def _protocol(self, role: str) -> LineProtocol:
        properties, side = self.properties, "map" if role == "mapper" else "reduce"
        sends, takes = (str(properties.get(f"stream.{side}.{way}", "text")).lower() for way in ("input", "output"))
        for name in (sends, takes):
            if name not in ("text", "keyonlytext"):
                raise UsageError(f"the stream format {name} is not supported; -io can be text or keyonlytext")
        is_lines = side == "map" and self._input_format() == "TextInputFormat"
        ignores_keys = side == "map" and sends == "text" and flag(properties, "stream.map.input.ignoreKey", is_lines)
        fields = max(number(properties, f"stream.num.{side}.output.key.fields", 1), 1)
        return LineProtocol(
            sends_keys=not ignores_keys,
            sends_values=sends == "text",
            separator_in=separator(properties, f"stream.{side}.input.field.separator", may_be_empty=True),
            separator_out=separator(properties, f"stream.{side}.output.field.separator"),
            key_fields=fields if takes == "text" else 0,
        )

    def _variables(self, role: str) -> dict[str, str]:
        """`mapreduce.map.env` is `A=1,B=$HOME/b`, and `mapreduce.map.env.C` sets one variable."""
        key = f"mapreduce.{'reduce' if role == 'reducer' else 'map'}.env"
        listed = str(self.properties.get(key, self.properties.get("mapred.child.env", "")))
        given = dict(re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)=([^,]*)", listed))
        given |= {
            name[len(key) + 1 :]: str(value) for name, value in self.properties.items() if name.startswith(f"{key}.")
        }
        return {name: os.path.expandvars(value) for name, value in given.items()} | dict(self.variables)


def _listed(properties: Properties, keys: Sequence[str]) -> list[str]:
    return [entry for key in keys for entry in str(properties.get(key, "")).split(",") if entry]


def _is_provided(word: str, files: Sequence[JobFile]) -> bool:
    """Whether a word names a shipped file, or something inside a shipped folder or archive."""
    return any(f"{os.path.normpath(word)}/".startswith(f"{file.name}/") for file in files)
