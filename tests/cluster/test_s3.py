"""S3 under faults and races, its odd keys, and the settings of Hadoop's S3A."""

import base64
import collections
import json
import os
import signal
import subprocess
import threading

import pytest
from rig.proxy import error
from rig.s3 import BUCKET
from rig.servers import HOST, free_port

import mapfold as mf
from mapfold.jobs import words
from mapfold.storage.stores import s3_lease, s3_upload

FAULT, DENIED = error(500, "InternalError"), error(403, "AccessDenied")


def write(remote, word, parts=2, to="out", **options):
    """Each part holds the word, so that it shows which job wrote it."""
    job = mf.Job(None, mf.Sum(), partitioner=lambda key, _: key[1], partitions=parts)
    pairs = mf.Items([((word, part), 1) for part in range(parts)])
    job.run(pairs, remote / to, engine=mf.Inline(), **{"overwrite": True, **options})


def output(word, parts=2):
    return {f"part-r-{part:05}": f"{word}\t{part}\t1\n".encode() for part in range(parts)} | {"_SUCCESS": b""}


def count(source, **options):
    return dict(words().run(source, engine=mf.Inline(), **options))


def visible(remote):
    return {name: data for name, data in remote.files("out").items() if not name.startswith("_temporary")}


def is_at(request, action, name):
    return request.action == action and request.key.endswith(f"/{name}")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")


@pytest.mark.parametrize("fault", ["500", "503 with no body", "lost answer"])
def test_every_request_may_fail_at_first(on_s3, proxy, fault):
    write(on_s3, "old", 3)
    seen = collections.Counter()

    def answer(request):
        seen[request.command, request.path] += 1
        if seen[request.command, request.path] > (1 if fault == "lost answer" else 2):
            return None
        if fault == "lost answer":
            request.forward()
        return (503, [], b"") if fault.startswith("503") else FAULT

    proxy.answer = answer
    write(on_s3, "new")
    assert on_s3.files("out") == output("new")
    assert count(on_s3 / "out")["new"] == 2


def test_old_and_new_parts_are_never_there_together(on_s3, proxy):
    write(on_s3, "old", 3)
    states, one_by_one = [], threading.Lock()

    def answer(request):
        with one_by_one:
            answered = request.forward()
            if request.action in ("publish", "delete") and "_temporary" not in request.key:
                states.append(visible(on_s3))
            return answered

    proxy.answer = answer
    write(on_s3, "new")
    assert [len(state) for state in states] == [3, 2, 1, 0, 1, 2, 3]
    assert ["_SUCCESS" in state for state in states] == [False] * 6 + [True]


@pytest.mark.parametrize(
    ("action", "name", "left"),
    [
        ("part", "part-r-00001", output("old")),
        ("delete", "_SUCCESS", output("old")),
        ("delete", "part-r-00001", {"part-r-00001": b"old\t1\t1\n"}),
        ("publish", "part-r-00001", {}),
        ("publish", "_SUCCESS", {"part-r-00000": b"new\t0\t1\n", "part-r-00001": b"new\t1\t1\n"}),
    ],
)
def test_a_lasting_fault_leaves_nothing_that_passes_for_whole(on_s3, proxy, impatient, action, name, left):
    write(on_s3, "old")
    proxy.answer = lambda request: FAULT if is_at(request, action, name) else None
    with pytest.raises(mf.OutputError, match="InternalError"):
        write(on_s3, "new")
    proxy.reset()
    assert visible(on_s3) == left
    uploads = on_s3.fs.call_s3("list_multipart_uploads", Bucket=BUCKET).get("Uploads", ())
    unfinished = [
        each["Key"].rpartition("/")[2] for each in uploads if f"{BUCKET}/{each['Key']}".startswith(on_s3.path)
    ]
    assert unfinished == []
    if left and "_SUCCESS" not in left:
        for source in on_s3.url, on_s3 / "out", on_s3 / "out/part-*":
            with pytest.raises(mf.InputError, match="has not finished writing"):
                count(source)
    write(on_s3, "again")
    assert on_s3.files("out") == output("again")


def once(proxy, is_moment, interlude):
    """Holds up the first request that `is_moment` chooses, while `interlude` runs. Gives a list for its outcome."""
    outcome, first = [], threading.Lock()

    def answer(request):
        if is_moment(request) and first.acquire(blocking=False):
            try:
                outcome.append(interlude())
            except mf.Error as failure:
                outcome.append(str(failure))

    proxy.answer = answer
    return outcome


@pytest.mark.parametrize("has_old", [False, True])
def test_a_job_that_commits_while_another_copies_keeps_its_output(on_s3, proxy, has_old):
    if has_old:
        write(on_s3, "old")
    outcome = once(proxy, lambda request: is_at(request, "part", "part-r-00002"), lambda: write(on_s3, "b"))
    with pytest.raises(mf.OutputError, match=r"another job"):
        write(on_s3, "a", 3)
    assert (outcome, on_s3.files("out")) == ([None], output("b"))


def test_a_job_does_not_commit_while_another_does(on_s3, proxy):
    outcome = once(proxy, lambda request: is_at(request, "publish", "part-r-00001"), lambda: write(on_s3, "b"))
    write(on_s3, "a", 3)
    assert "another job is committing it" in outcome[0]
    assert on_s3.files("out") == output("a", 3)


@pytest.mark.parametrize(
    ("to", "action", "name"),
    [("out", "publish", "out/part-r-00001"), ("out", "delete", "out/part-r-00001"), ("out.txt", "publish", "out.txt")],
)
def test_what_another_tool_writes_at_the_last_moment_is_kept(on_s3, proxy, to, action, name):
    write(on_s3, "old", to=to)
    once(proxy, lambda request: is_at(request, action, name), lambda: on_s3.write(name, "theirs"))
    with pytest.raises(mf.OutputError, match="another job"):
        write(on_s3, "new", to=to)
    assert {name: data for name, data in on_s3.files().items() if "_temporary" not in name} == {name: b"theirs"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_a_job_is_stopped_in_its_commit(sh, on_s3, proxy, monkeypatch, stop):
    monkeypatch.setattr(s3_lease, "_SECONDS_IN_TERM", 2)
    write(on_s3, "old")
    stopped, resumed = threading.Event(), threading.Event()

    def interlude():
        job.send_signal(stop)
        stopped.set()
        resumed.wait(0 if stop == signal.SIGTERM else 120)

    once(proxy, lambda request: is_at(request, "publish", "part-r-00002"), interlude)
    command = [*sh.mapfold, "words", sh.write("in", "a b c"), "-o", on_s3 / "out", "--overwrite", "--partitions", "3"]
    job = subprocess.Popen(command)
    try:
        assert stopped.wait(120)
        if stop == signal.SIGTERM:  # it finishes its commit first
            assert job.wait(120) == 143
            assert count(on_s3 / "out") == {"a": 1, "b": 1, "c": 1, "1": 3}
            return
        with pytest.raises(mf.InputError, match="has not finished writing"):
            count(on_s3 / "out")
        parts = 2 if stop == signal.SIGSTOP else 3  # only a job that lives can take back its late part
        write(on_s3, "next", parts)
        resumed.set()
        job.send_signal(signal.SIGCONT)
        assert job.wait(120) != 0
        assert on_s3.files("out") == output("next", parts)
    finally:
        resumed.set()
        job.kill()
        job.wait()


@pytest.mark.parametrize("config", [{}, {"fs.s3a.create.conditional.enabled": "false"}])
def test_a_store_with_no_conditional_writes(on_s3, proxy, config):
    def answer(request):
        if request.action != "read" and {"If-Match", "If-None-Match"} & set(request.headers):
            return DENIED if config else error(501, "NotImplemented")
        return None

    proxy.answer = answer
    for word in "old", "new":
        write(on_s3, word, config=config)
    assert on_s3.files("out") == output("new")


def test_a_policy_that_allows_only_what_is_inside_two_folders(on_s3, proxy):
    allowed = tuple(f"{on_s3.path.partition('/')[2]}/{name}/" for name in ("in", "out"))

    def answer(request):
        if not (request.key or request.query["prefix"]).startswith(allowed):
            return DENIED
        answered = request.forward()
        return DENIED if request.action == "read" and answered[0] == 404 else answered  # as without s3:ListBucket

    proxy.answer = answer
    on_s3.write("in/a", "a")
    for source, to in [("in", "out"), ("in/*", "out"), ("in/a", "out/one.txt")]:
        count(on_s3 / source, to=on_s3 / to, overwrite=True)
    assert on_s3.files("out") == {"part-r-00000": b"a\t1\n", "_SUCCESS": b"", "one.txt": b"a\t1\n"}
    for source, message in [("in/absent", "does not exist"), ("other", "Permission denied")]:
        with pytest.raises(mf.InputError, match=message):
            count(on_s3 / source)


def test_large_objects_are_sent_in_parts_and_copied_several_parts_at_once(sh, on_s3, proxy, monkeypatch):
    monkeypatch.setattr(s3_upload, "_SENT_PART", 5 << 20)
    monkeypatch.setattr(s3_upload, "_COPIED_PART", 10 << 20)
    data, both = os.urandom(11 << 20), threading.Barrier(2, timeout=60)

    def answer(request):
        if "x-amz-copy-source-range" in request.headers:
            both.wait()

    class Bytes(mf.OutputFormat):
        def write(self, pairs, file):
            file.write(data)

    proxy.answer = answer
    mf.Job(output=Bytes()).run(mf.Items([(1, 1)]), on_s3 / "out", engine=mf.Inline())
    assert (on_s3.read("out/part-m-00000") == data, both.broken) == (True, False)


@pytest.mark.parametrize("source", ["data", "data/", "da*", "data/**", "data/*/part-*", ""])
def test_an_empty_object_does_not_hide_a_folder(on_moto, source):
    for name in "data", "data/day", "data/day_$folder$":
        on_moto.write(name, "")
    on_moto.write("data/day/part-0", "a")
    assert count(on_moto / source) == {"a": 1}


def test_a_folder_with_such_objects_is_replaced(on_moto):
    for name in "out", "out/day", "out/day/part-00000":
        on_moto.write(name, "")
    write(on_moto, "new")
    assert on_moto.files("out") == output("new")


def test_a_slash_tells_a_folder_from_an_object_of_its_name(on_moto):
    on_moto.write("data", "file"), on_moto.write("data/a", "folder")
    assert (count(on_moto / "data"), count(on_moto / "data/")) == ({"file": 1}, {"folder": 1})
    assert count(on_moto.url) == {"file": 1, "folder": 1}
    with pytest.raises(mf.InputError, match="both a file and a folder"):
        count(on_moto / "d*")


def test_keys_with_two_slashes(on_moto):
    on_moto.write("a//b/c", "two"), on_moto.write("a/b/c", "one"), on_moto.write("a/d", "tidy")
    for source in "a//b/c", "a//b", "a//b/*", "a/*/b/c":
        assert count(on_moto / source) == {"two": 1}
    assert (count(on_moto / "a//d"), count(on_moto / "a")) == ({"tidy": 1}, {"one": 1, "two": 1, "tidy": 1})
    with pytest.raises(mf.OutputError, match="choose another output"):
        write(on_moto, "new", to="a//b")


def test_an_archived_object_is_named_as_such(on_moto):
    with pytest.raises(mf.InputError, match="cold: it is archived; restore it"):
        count(on_moto.write("cold", "a", StorageClass="GLACIER"))


def test_sparks_names_for_the_settings_count_on_every_engine(s3, on_s3, monkeypatch):
    source = on_s3.write("in", "a")
    monkeypatch.setenv("AWS_ENDPOINT_URL", closed := f"http://{HOST}:{free_port()}")
    config = {"fs.s3a.endpoint": closed} | {f"spark.hadoop.{key}": value for key, value in s3.settings.items()}
    assert list(words().run(source, config=config)) == [("a", 1)]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"encryption.algorithm": "AES256"}, ("AES256", None)),
        ({"encryption.algorithm": "SSE-KMS", "encryption.key": "ours"}, ("aws:kms", "ours")),
        ({"server-side-encryption-algorithm": "SSE-KMS", "server-side-encryption.key": "ours"}, ("aws:kms", "ours")),
        (
            {"encryption.algorithm": "AES256", f"bucket.{BUCKET}.server-side-encryption-algorithm": "DSSE-KMS"},
            ("aws:kms:dsse", None),
        ),
    ],
)
def test_output_is_encrypted_and_shared_as_asked(on_moto, config, expected):
    write(
        on_moto, "a", config={f"fs.s3a.{key}": value for key, value in {**config, "acl.default": "PublicRead"}.items()}
    )
    for name in output("a"):
        where = {"Bucket": BUCKET, "Key": f"{on_moto.path}/out/{name}".partition("/")[2]}
        head = on_moto.fs.call_s3("head_object", **where)
        assert (head["ServerSideEncryption"], head.get("SSEKMSKeyId")) == expected
        assert "AllUsers" in str(on_moto.fs.call_s3("get_object_acl", **where)["Grants"])


def test_encrypted_output_is_readable(on_s3):
    write(on_s3, "a", config={"fs.s3a.encryption.algorithm": "AES256"})
    assert on_s3.files("out") == output("a")


def test_a_customers_key(on_s3):
    key = base64.b64encode(bytes(range(32))).decode()
    config = {"fs.s3a.encryption.algorithm": "SSE-C", "fs.s3a.encryption.key": key}
    for word in "old", "new":
        write(on_s3, word, config=config)
    assert count(on_s3 / "out", config=config)["new"] == 2
    with pytest.raises(mf.InputError):
        count(on_s3 / "out")


def test_every_request_says_who_pays(on_s3, proxy):
    payers = set()
    proxy.answer = lambda request: payers.add(request.headers["x-amz-request-payer"])
    count(on_s3.write("in", "a"), to=on_s3 / "out", config={"fs.s3a.requester.pays.enabled": True})
    assert payers == {"requester"}


def test_the_context_of_a_kms_key_is_sent(on_s3, proxy, impatient):
    sent = []

    def answer(request):
        sent.append(request.headers["x-amz-server-side-encryption-context"])
        return DENIED if request.action == "publish" else None

    proxy.answer = answer
    config = {"fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.encryption.context": "team=a, use = b"}
    with pytest.raises(mf.OutputError):
        write(on_s3, "a", config=config)
    assert [json.loads(base64.b64decode(each)) for each in sent if each] == [{"team": "a", "use": "b"}]


@pytest.mark.parametrize("algorithm", ["CSE-KMS", "SSE-C", "AES256"])
def test_encryption_that_cannot_be_had_is_refused(on_s3, algorithm):
    with pytest.raises(mf.Error, match=r"fs\.s3a\.encryption") as raised:
        write(on_s3, "a", config={"fs.s3a.encryption.algorithm": algorithm, "fs.s3a.encryption.key": "hunter2"})
    assert ("hunter2" in str(raised.value), on_s3.files()) == (False, {})
