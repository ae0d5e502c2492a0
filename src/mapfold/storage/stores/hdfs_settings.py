"""The settings of Hadoop's own client that hdfs-native does not know, or reads differently."""

import re
from collections.abc import Mapping
from typing import Any

from ...errors import UsageError

_CLIENT_KEYS = ("dfs.", "fs.permissions.", "hadoop.rpc.", "hadoop.security.")
_NAME_NODES = "dfs.ha.namenodes."
_DEFAULT_PORT = 8020
_UMASK = "fs.permissions.umask-mode"


def choose(config: Mapping[str, Any]) -> dict[str, str]:
    chosen = {key: str(value).strip() for key, value in config.items() if str(key).startswith(_CLIENT_KEYS)}
    return {key: re.sub(r"\s", "", value) if key.startswith(_NAME_NODES) else value for key, value in chosen.items()}


def address(authority: str, settings: Mapping[str, str]) -> str:
    """What to connect to. As in Hadoop, a configured name service is found even with the default port after it."""
    name = authority.removesuffix(f":{_DEFAULT_PORT}")
    if _NAME_NODES + name in settings:
        return name
    if re.search(r":\d+$", authority):
        return authority
    return settings.get(f"dfs.namenode.rpc-address.{name}", f"{name}:{_DEFAULT_PORT}")


def few_retries(address: str, settings: Mapping[str, str]) -> dict[str, str]:
    """Enough for a fail-over of some ten seconds, if there is a name node to fail over to."""
    can_fail_over = "," in settings.get(_NAME_NODES + address, "")
    return {
        "dfs.client.failover.max.attempts": "24" if can_fail_over else "5",
        "dfs.client.failover.sleep.base.millis": "100",
        "dfs.client.failover.sleep.max.millis": "1000" if can_fail_over else "500",
    }


def allowed_mode(settings: Mapping[str, str]) -> int:
    """What the umask leaves. It is octal, as in 077, or says what is allowed, as in u=rwx,g=rx,o=."""
    umask = settings.get(_UMASK, "022")
    if re.fullmatch("[01]?[0-7]{3}", umask):
        return 0o777 & ~int(umask, 8)
    mode = 0
    for clause in umask.split(","):
        if not (match := re.fullmatch(r"([ugoa]*)([-+=])([rwx]*)", clause.strip())):
            raise UsageError(f"{_UMASK} must be like 022 or u=rwx,g=rx,o=, not {umask!r}")
        whom = sum({"u": 0o700, "g": 0o070, "o": 0o007}[who] for who in set(match[1].replace("a", "ugo") or "ugo"))
        bits = whom & sum({"r": 0o444, "w": 0o222, "x": 0o111}[letter] for letter in set(match[3]))
        mode = {"+": mode | bits, "-": mode & ~bits, "=": mode & ~whom | bits}[match[2]]
    return mode


def number(settings: Mapping[str, str], key: str) -> int | None:
    """It may have a suffix, as in 128m. None leaves the choice to the name node."""
    if key not in settings:
        return None
    if not (match := re.fullmatch(r"(\d+)([kmgtpe]?)", settings[key].lower())):
        raise UsageError(f"{key} must be a whole number, not {settings[key]!r}")
    return int(match[1]) << 10 * " kmgtpe".index(match[2] or " ")
