"""Tell a local path from a URL, and keep a URL's credentials out of sight."""

import os
import re
from typing import NamedTuple

from ..configuration import DEFAULT_FS, current
from ..errors import UsageError

_SCHEME = r"(?i)([a-z][a-z0-9+.-]*)://|(file|hdfs|viewfs):(?=/)"
# An S3 secret may hold a slash. That is not ambiguous, since a bucket's name has no colon.
_CREDENTIALS = r"(?i)(\bs3a?://)([^/@:\s]*:[^@\s]*(?:@[^/@\s]*)*)@|(://)([^/\s]*)@"


class Url(NamedTuple):
    """`path` is absolute and literal: `%`, `?` and `#` are parts of names, as they are to Hadoop."""

    scheme: str
    authority: str
    path: str
    credentials: str = ""
    # An S3 path before it was normalised, if that changed it. There, `a//b` is not `a/b`, and `a/` is not `a`.
    as_written: str = ""

    def __repr__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


def is_url(text: str) -> bool:
    return ":/" in text and re.match(_SCHEME, text) is not None


def without_credentials(text: str) -> str:
    return re.sub(_CREDENTIALS, r"\1\3", text) if "@" in text else text


def resolve(text: str) -> str | Url:
    """The local path or the URL that an input or output stands for."""
    if is_url(text):
        return parse(text)
    config = current()
    if DEFAULT_FS not in config.given or not isinstance(default := _default_file_system(), Url):
        return text
    if not text.startswith("/"):
        import getpass

        text = f"/user/{os.environ.get('HADOOP_USER_NAME') or getpass.getuser()}/{text}"
    return _through_mounts(default._replace(path=_normal(text), as_written=""))


def parse(url: str) -> str | Url:
    """A file:// URL gives a local path."""
    place = _split(url)
    if isinstance(place, str):
        return place
    if not place.authority:
        default = _default_file_system()
        if isinstance(default, Url) and default.scheme == place.scheme and default.authority:
            place = default._replace(path=place.path, as_written=place.as_written)
        elif place.scheme != "viewfs":
            raise UsageError(f"{place} names no host or bucket, and {DEFAULT_FS} gives none; write it after the //")
    return _through_mounts(place)


def _through_mounts(url: Url) -> str | Url:
    """Where a viewfs:// URL leads. A file then has one name, whichever way it is reached."""
    if url.scheme != "viewfs":
        return url
    from fnmatch import fnmatchcase

    config, table = current(), f"fs.viewfs.mounttable.{url.authority or 'default'}."
    config.check_whole()
    links = {_normal(key.removeprefix(f"{table}link.")): key for key in config if str(key).startswith(f"{table}link.")}
    above = [point for point in links if f"{url.path}/".startswith(f"{point}/")]
    if above:
        key, rest = links[point := max(above, key=len)], url.path.removeprefix(point)
    else:
        for point in sorted(links):
            if all(map(fnmatchcase, point.split("/"), url.path.rstrip("/").split("/"))):
                raise UsageError(f"{url} reaches over the mount point {point}; name paths inside the mount points")
        key, rest = table + ("linkMergeSlash" if f"{table}linkMergeSlash" in config else "linkFallback"), url.path
    target = str(config.get(key, "")).strip()
    if not is_url(target) or target.lower().startswith("viewfs:"):
        raise UsageError(f"no link in {table}* leads from {url} to a file system; set HADOOP_CONF_DIR or --conf")
    return parse(target.removesuffix("/") + rest)


def _split(url: str) -> str | Url:
    from urllib.parse import unquote

    scheme, _, rest = without_credentials(url).partition(":")
    authority, slash, path = rest[2:].partition("/") if rest.startswith("//") else ("", "/", rest[1:])
    if scheme.lower() != "file":
        found = re.search(_CREDENTIALS, url)
        credentials, written = (found[2] or found[4] or "") if found else "", f"/{as_text(path)}"
        is_other_key = scheme.lower().startswith("s3") and written != _normal(path)
        return Url(scheme.lower(), authority, _normal(path), credentials, written if is_other_key else "")
    if authority not in ("", "localhost") or not slash:
        raise UsageError(f"{scheme}:{rest} names a host; the URL of a local file starts with file:///")
    return f"/{path}" if os.path.lexists(f"/{path}") else unquote(f"/{path}", errors="surrogateescape")


def _default_file_system() -> str | Url:
    if DEFAULT_FS not in current().given:
        current().check_whole()
    name = str(current().get(DEFAULT_FS, "")).strip()
    if name in ("", "local"):
        return "/"
    return _split(name if is_url(name) else f"hdfs://{name}")


def _normal(path: str) -> str:
    return os.path.normpath("/" + as_text(path).lstrip("/"))


def as_text(argument: str) -> str:
    """Names on a store are UTF-8, but in an ASCII locale Python leaves an argument's other bytes undecoded."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
