"""A checkpoint is reused only if its job's fingerprint is the same."""

import csv
import hashlib
import sqlite3
import struct
import threading
from contextlib import closing

import pytest

from mapfold.sending.fingerprints import fingerprint


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (struct.Struct, "<i", ">i"),
        (lambda layout: struct.Struct(layout).unpack, "<i", "<f"),
        (hashlib.new, "sha1", "sha256"),
        (csv.get_dialect, "excel", "excel-tab"),
    ],
)
def test_objects_that_cannot_be_pickled_differ_by_their_settings(make, one, other):
    assert fingerprint(make(one)) == fingerprint(make(one)) != fingerprint(make(other))


def test_a_new_lock_or_connection_is_no_change():
    with closing(sqlite3.connect(":memory:")) as one, closing(sqlite3.connect(":memory:")) as other:
        assert fingerprint((threading.Lock(), one)) == fingerprint((threading.Lock(), other))
