"""mrjob.protocol: how a pair becomes a line of bytes, and back."""

import json
import pickle
from importlib import import_module
from typing import Any

from .py2 import to_unicode

Pair = tuple[Any, Any]


class _Codec:
    def _loads(self, value: bytes) -> Any:
        raise NotImplementedError

    def _dumps(self, value: Any) -> bytes:
        raise NotImplementedError


class _KeyCachingProtocol(_Codec):
    """`key<TAB>value`. Lines in a row with one key share one object for it, which custom protocols rely on."""

    _last: Pair = (None, None)

    def read(self, line: bytes) -> Pair:
        key, value = line.split(b"\t", 1)
        if key != self._last[0]:
            self._last = key, self._loads(key)
        return self._last[1], self._loads(value)

    def write(self, key: Any, value: Any) -> bytes:
        return b"%s\t%s" % (self._dumps(key), self._dumps(value))


class _ValueOnly(_Codec):
    def read(self, line: bytes) -> Pair:
        return None, self._loads(line)

    def write(self, key: Any, value: Any) -> bytes:
        return self._dumps(value)


class _Json(_Codec):
    def _loads(self, value: bytes) -> Any:
        return json.loads(value.decode())

    def _dumps(self, value: Any) -> bytes:
        return json.dumps(value).encode()


class _OtherJson(_Codec):
    library: str

    def __init__(self) -> None:
        self._json = import_module(self.library)

    def _loads(self, value: bytes) -> Any:
        return self._json.loads(value)

    def _dumps(self, value: Any) -> bytes:
        return str.encode(self._json.dumps(value))


class _Pickle(_Codec):
    """A pickle, with the bytes that would break a line written as Python's escapes."""

    def _loads(self, value: bytes) -> Any:
        return pickle.loads(str(value, "unicode_escape").encode("latin-1"))

    def _dumps(self, value: Any) -> bytes:
        return str(pickle.dumps(value), "latin-1").encode("unicode_escape")


class _Repr(_Codec):
    def _loads(self, value: bytes) -> Any:
        import ast  # mrjob uses `eval`, which would let a line of input run code

        return ast.literal_eval(value.decode())

    def _dumps(self, value: Any) -> bytes:
        return repr(value).encode()


class StandardJSONProtocol(_Json, _KeyCachingProtocol): ...


class StandardJSONValueProtocol(_Json, _ValueOnly): ...


class PickleProtocol(_Pickle, _KeyCachingProtocol): ...


class PickleValueProtocol(_Pickle, _ValueOnly): ...


class ReprProtocol(_Repr, _KeyCachingProtocol): ...


class ReprValueProtocol(_Repr, _ValueOnly): ...


class RapidJSONProtocol(_OtherJson, _KeyCachingProtocol):
    library = "rapidjson"


class RapidJSONValueProtocol(_OtherJson, _ValueOnly):
    library = "rapidjson"


class SimpleJSONProtocol(_OtherJson, _KeyCachingProtocol):
    library = "simplejson"


class SimpleJSONValueProtocol(_OtherJson, _ValueOnly):
    library = "simplejson"


class UltraJSONProtocol(_OtherJson, _KeyCachingProtocol):
    library = "ujson"


class UltraJSONValueProtocol(_OtherJson, _ValueOnly):
    library = "ujson"


class BytesProtocol:
    """A line with no tab has the value None, and a side that is None is not written."""

    def read(self, line: bytes) -> Pair:
        key, tab, value = line.partition(b"\t")
        return key, value if tab else None

    def write(self, key: Any, value: Any) -> bytes:
        return b"\t".join([side for side in (key, value) if side is not None])


class BytesValueProtocol:
    def read(self, line: bytes) -> Pair:
        return None, line

    def write(self, key: Any, value: bytes) -> bytes:
        return value


class TextProtocol:
    def read(self, line: bytes) -> Pair:
        key, tab, value = to_unicode(line).partition("\t")
        return key, value if tab else None

    def write(self, key: Any, value: Any) -> bytes:
        return b"\t".join([side.encode() for side in (key, value) if side is not None])


class TextValueProtocol:
    def read(self, line: bytes) -> Pair:
        return None, to_unicode(line)

    def write(self, key: Any, value: str) -> bytes:
        return value.encode()


# mrjob takes the first JSON library that it finds. Here the output does not depend on what is installed.
JSONProtocol, JSONValueProtocol = StandardJSONProtocol, StandardJSONValueProtocol
RawProtocol, RawValueProtocol = TextProtocol, TextValueProtocol
