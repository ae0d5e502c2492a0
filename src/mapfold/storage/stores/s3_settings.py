"""The settings of Hadoop's S3A, in the terms of s3fs and of S3's requests."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from ...errors import UsageError
from ..urls import Url

_CREDENTIALS = ("access.key", "secret.key", "session.token")
SECRETS = (*_CREDENTIALS, "encryption.key")
_KEYS = (
    *SECRETS,
    "acl.default",
    "aws.credentials.provider",
    "connection.ssl.enabled",
    "create.conditional.enabled",
    "encryption.algorithm",
    "encryption.context",
    "endpoint",
    "endpoint.region",
    "path.style.access",
    "requester.pays.enabled",
)
_OLD_NAMES = {
    "encryption.algorithm": "server-side-encryption-algorithm",
    "encryption.key": "server-side-encryption.key",
}
_ANONYMOUS = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
_KMS = {"SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse"}
_ATTEMPTS = 8
_FIRST_ATTEMPTS = 5  # botocore waits for at most 15 seconds between them


def choose(url: Url, config: Mapping[str, Any]) -> dict[str, str]:
    """The settings for the URL's bucket, without the prefix `fs.s3a.`."""
    settings = {
        key: value
        for prefix in ("fs.s3a.", f"fs.s3a.bucket.{url.authority}.")
        for key in _KEYS
        for name in (_OLD_NAMES.get(key, key), key)
        if (value := str(config.get(prefix + name, "")).strip())
    }
    if url.credentials:
        key, _, secret = url.credentials.partition(":")
        settings |= dict(zip(_CREDENTIALS, (unquote(key), unquote(secret), ""), strict=True))
    return _from_environment(with_credentials="access.key" not in settings) | settings


def _from_environment(with_credentials: bool) -> dict[str, str]:
    """The client would find these itself, but only here: a task on another machine has another environment."""
    found = {
        "endpoint": os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"),
        "endpoint.region": os.environ.get("AWS_DEFAULT_REGION"),
        "attempts": os.environ.get("AWS_MAX_ATTEMPTS"),
    }
    if with_credentials:
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        found |= zip(_CREDENTIALS, map(os.environ.get, names), strict=True)
    return {key: value for key, value in found.items() if value}


def few_retries(settings: Mapping[str, str]) -> dict[str, str]:
    return {"attempts": settings.get("attempts", str(_FIRST_ATTEMPTS)), "timeout": "10"}


def is_amazon(settings: Mapping[str, str]) -> bool:
    return "endpoint" not in settings or ".amazonaws.com" in settings["endpoint"]


def flag(settings: Mapping[str, str], key: str, default: bool = False) -> bool:
    return {"true": True, "false": False}.get(settings.get(key, "").lower(), default)


def client_options(settings: Mapping[str, str]) -> dict[str, Any]:
    endpoint = settings.get("endpoint")
    if endpoint and "://" not in endpoint:
        endpoint = f"{'https' if flag(settings, 'connection.ssl.enabled', True) else 'http'}://{endpoint}"
    key, secret, token = (settings.get(name) or None for name in _CREDENTIALS)
    return {
        "anon": settings.get("aws.credentials.provider") == _ANONYMOUS,
        "key": key,
        "secret": secret,
        "token": token,
        "endpoint_url": endpoint,
        "requester_pays": flag(settings, "requester.pays.enabled"),
        # s3fs adds each of these to the requests that accept it.
        "s3_additional_kwargs": _encryption(settings) | _acl(settings),
        "client_kwargs": {"region_name": settings.get("endpoint.region")},
        "config_kwargs": {
            "retries": {"mode": "standard", "total_max_attempts": int(settings.get("attempts", _ATTEMPTS))},
            "read_timeout": int(settings.get("timeout", 60)),  # s3fs's own is too short for the copy of a large part
            "max_pool_connections": 65,  # 8 files of 8 parts at once, and the renewal of a lease
            "s3": {"addressing_style": "path" if flag(settings, "path.style.access") else "auto"},
        },
    }


def _acl(settings: Mapping[str, str]) -> dict[str, str]:
    """Hadoop writes `PublicRead` for S3's `public-read`."""
    name = re.sub("(?<=[a-z])(?=[A-Z])|_", "-", settings.get("acl.default", "")).lower()
    return {"ACL": name} if name else {}


def _encryption(settings: Mapping[str, str]) -> dict[str, str]:
    algorithm, key = settings.get("encryption.algorithm", "").upper(), settings.get("encryption.key")
    if not algorithm:
        return {}
    if algorithm in _KMS:
        pairs = (pair.partition("=") for pair in settings.get("encryption.context", "").split(",") if pair.strip())
        context = {name.strip(): value.strip() for name, _, value in pairs}
        fields = {
            "ServerSideEncryption": _KMS[algorithm],
            "SSEKMSKeyId": key,
            "SSEKMSEncryptionContext": base64.b64encode(json.dumps(context).encode()).decode() if context else None,
        }
        return {name: value for name, value in fields.items() if value}
    if algorithm == "AES256":
        if key:
            raise UsageError("fs.s3a.encryption.key is set, but AES256 takes no key; did you mean SSE-KMS or SSE-C?")
        return {"ServerSideEncryption": algorithm}
    if algorithm == "SSE-C":
        if not key or not re.fullmatch("[A-Za-z0-9+/]{43}=", key):
            raise UsageError("for SSE-C, fs.s3a.encryption.key must be 32 bytes in Base64")
        digest = base64.b64encode(hashlib.md5(base64.b64decode(key), usedforsecurity=False).digest()).decode()
        customer = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": key, "SSECustomerKeyMD5": digest}
        return customer | {f"CopySource{name}": value for name, value in customer.items()}
    raise UsageError("fs.s3a.encryption.algorithm must be AES256, SSE-KMS, DSSE-KMS or SSE-C; only S3 can encrypt")
