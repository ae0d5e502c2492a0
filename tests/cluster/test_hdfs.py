"""Permissions, the settings of Hadoop's own client, mount tables, fail-over and Kerberos."""

import contextlib
import io
import select
import socket
import threading

import pytest
from rig.servers import HOST

import mapfold as mf
from mapfold.jobs import words
from mapfold.storage.stores import base
from mapfold.storage.stores.hdfs import Hdfs

COUNTS = {"part-r-00000": b"a\t2\nb\t1\n", "_SUCCESS": b""}


def run(source, to=None, job=None, **options):
    return dict((job or words()).run(source, to, engine=mf.Inline(), overwrite=True, **options))


def access(client, path):
    status = client.get_file_info(path)
    return status.permission & 0o777, status.owner, status.group


def test_overwriting_keeps_mode_owner_group_and_acl(hdfs, on_hdfs):
    from hdfs_native import AclEntry

    client, source = hdfs.client(), on_hdfs.write("in", "a b a")
    modes = {"out": 0o750, "out/part-r-00000": 0o600, "out.txt": 0o660}
    for to in "out", "out.txt":
        run(source, on_hdfs / to)
    client.modify_acl_entries(f"{on_hdfs.path}/out.txt", [AclEntry("user", "access", "rw-", "bob")])
    for name, mode in modes.items():
        client.set_permission(f"{on_hdfs.path}/{name}", mode)
        client.set_owner(f"{on_hdfs.path}/{name}", "alice", "staff")
    for to in "out", "out.txt":
        run(source, on_hdfs / to, words().replace(partitions=2))
    for name, mode in (modes | {"out/part-r-00001": 0o600}).items():
        assert access(client, f"{on_hdfs.path}/{name}") == (mode, "alice", "staff")
    entries = client.get_acl_status(f"{on_hdfs.path}/out.txt").entries
    assert [(each.name, each.permissions) for each in entries] == [("bob", "rw-"), (None, "r--")]


def test_a_group_that_cannot_be_kept_passes_nothing_on(hdfs, on_hdfs, monkeypatch):
    client, source, path = hdfs.client(), on_hdfs.write("in", "a"), f"{on_hdfs.path}/out.txt"
    on_hdfs.write("out.txt", "")
    client.set_permission(on_hdfs.path, 0o777)
    client.set_permission(path, 0o664)
    client.set_owner(path, "guest", "staff")
    monkeypatch.setenv("HADOOP_USER_NAME", "guest")
    run(source, on_hdfs / "out.txt")
    assert access(client, path) == (0o644, "guest", "supergroup")


@pytest.mark.parametrize(("umask", "folder", "file"), [("077", 0o700, 0o600), ("u=rwx,g=rwx,o=", 0o770, 0o660)])
def test_the_umask_replication_and_block_size(hdfs, on_hdfs, umask, folder, file):
    config = {"fs.permissions.umask-mode": umask, "dfs.replication": 2, "dfs.blocksize": "2m"}
    run(on_hdfs.write("in", "a b a"), on_hdfs / "new/out", config=config)
    paths = [f"{on_hdfs.path}/{name}" for name in ("new", "new/out", "new/out/_SUCCESS", "new/out/part-r-00000")]
    assert [access(hdfs.client(), path)[0] for path in paths] == [folder, folder, file, file]
    status = hdfs.client().get_file_info(paths[-1])
    assert (status.replication, status.blocksize) == (2, 2 << 20)


def test_a_file_of_many_blocks(on_hdfs):
    data = bytes(range(256)) * (32 << 10)

    class Bytes(mf.OutputFormat):
        def write(self, pairs, file):
            file.write(data)

    run(mf.Items([(1, 1)]), on_hdfs / "out", mf.Job(output=Bytes()), config={"dfs.blocksize": "1m"})
    assert (on_hdfs.read("out/part-m-00000") == data) is True


@pytest.mark.parametrize("key", ["fs.permissions.umask-mode", "dfs.replication", "dfs.blocksize"])
def test_a_bad_setting_is_named(on_hdfs, key):
    with pytest.raises(mf.Error, match=f"{key} must be"):
        run(on_hdfs.write("in", "a"), on_hdfs / "out", config={key: "lots"})
    assert list(on_hdfs.files()) == ["in"]


def test_a_name_service_may_have_the_default_port(on_hdfs):
    assert run(on_hdfs.write("in", "a").replace("mycluster", "mycluster:8020")) == {"a": 1}


def test_a_mount_table(on_hdfs):
    on_hdfs.write("books/a", "a b a")
    config = {f"fs.viewfs.mounttable.site.link./data/{name}": on_hdfs / name for name in ("books", "results")}
    run("viewfs://site/data/books/*", "viewfs://site/data/results/out", config=config)
    assert on_hdfs.files("results/out") == COUNTS
    with pytest.raises(mf.OutputError, match="holds the input"):
        run(on_hdfs / "results/out", "viewfs://site/data/results/out", config=config)


def test_a_folder_as_deep_as_hdfs_allows(on_hdfs):
    on_hdfs.write("out/" + "d/" * 995 + "part-00000", "a b a")
    assert run(on_hdfs / "**/part-*") == {"a": 2, "b": 1}
    run(mf.Items([(0, "c")]), on_hdfs / "out")
    assert on_hdfs.files("out") == {"part-r-00000": b"c\t1\n", "_SUCCESS": b""}


@contextlib.contextmanager
def losing_an_answer(address, call):
    """Gives an address that relays to the name node, but hangs up on the answer to the first such call."""
    lost = []

    def relay(client):
        with client, socket.create_connection((HOST, int(address.split(":")[1]))) as server:
            is_doomed = False
            while data := (sender := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if sender is server and is_doomed:
                    lost.append(call)
                    return
                is_doomed |= sender is client and call in data and not lost
                (server if sender is client else client).sendall(data)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"{HOST}:{listener.getsockname()[1]}"
    assert lost


@pytest.mark.parametrize("call", [b"rename2", b"mkdirs", b"create", b"addBlock", b"complete", b"setPermission"])
def test_a_change_whose_answer_is_lost(hdfs, on_hdfs, call):
    source = on_hdfs.write("in", "a b a")
    on_hdfs.write("out.txt", "old")
    with losing_an_answer(hdfs.address, call) as address:
        run(source, f"hdfs://{address}{on_hdfs.path}/out.txt")
    assert on_hdfs.files() == {"in": b"a b a", "out.txt": COUNTS["part-r-00000"]}


@pytest.fixture
def pair(secure_pair, monkeypatch):
    for name, value in secure_pair.env.items():
        monkeypatch.setenv(name, value)
    return secure_pair


def test_kerberos(sh, pair):
    from hdfs_native import Client

    sh.lines("words", sh.write("in", "a b a"), "-o", f"{pair.url}/kerberos")
    assert sh.lines("top", f"{pair.url}/kerberos", "--field", 1) == ["a\t1", "b\t1"]
    assert Client(f"hdfs://{pair.addresses['nn1']}").get_file_info("/kerberos").owner == "alice"
    nobody = {"KRB5_CLIENT_KTNAME": "absent", "KRB5CCNAME": "FILE:absent"}
    assert "kinit" in sh.fails("words", f"{pair.url}/kerberos", env=nobody)


def test_a_fail_over_in_the_middle_of_a_commit(pair, monkeypatch):
    source, out = f"{pair.url}/in.txt", f"{pair.url}/out"
    run(mf.Items([("a b a", None)]), source, mf.Job())
    run(source, out, words().replace(partitions=2))
    rename, takeover = Hdfs.rename, threading.Thread(target=pair.activate, args=("nn2",))

    def rename_and_fail(self, path, to, **options):
        rename(self, path, to, **options)
        if to.endswith("/_SUCCESS"):
            monkeypatch.setattr(base, "_SECONDS_TO_ANSWER", 0.1)  # less than the fail-over takes
            pair.stop("nn1")
            takeover.start()

    monkeypatch.setattr(Hdfs, "rename", rename_and_fail)
    run(source, out)
    takeover.join()
    monkeypatch.setattr(base, "_SECONDS_TO_ANSWER", 20)
    mf.Job(lambda _, line: [(line, None)]).run(out, written := io.BytesIO())
    assert written.getvalue() == COUNTS["part-r-00000"]
