"""Each server starts when a test first asks for it, and stops with the session."""

import pytest
from rig import hadoop
from rig.proxy import Proxy
from rig.remote import Remote
from rig.s3 import BUCKET, S3, Moto, isolate_clients
from rig.secure_pair import SecurePair
from rig.spark import spark, spark_cluster  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def _no_other_cluster():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HADOOP_CONF_DIR", "HADOOP_HOME", "HADOOP_USER_NAME", "YARN_CONF_DIR"):
            patch.delenv(name, raising=False)
        isolate_clients(patch)
        yield


@pytest.fixture(scope="session")
def hadoop_class_path():
    """Hadoop's jars, those of Streaming and the local job runner among them."""
    return hadoop.class_path()


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory, hadoop_class_path):
    with hadoop.Hdfs(tmp_path_factory.mktemp("hdfs"), hadoop_class_path) as servers:
        yield servers.launch()


@pytest.fixture(scope="module")
def secure_pair(tmp_path_factory, hadoop_class_path):
    with SecurePair(tmp_path_factory.mktemp("pair"), hadoop_class_path) as servers:
        yield servers.launch()


@pytest.fixture(scope="session")
def yarn(tmp_path_factory, hdfs):
    with hadoop.Yarn(tmp_path_factory.mktemp("yarn"), hdfs) as servers:
        yield servers.launch()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as servers:
        yield servers.launch()


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with Moto(tmp_path_factory.mktemp("moto")) as servers:
        yield servers.launch()


@pytest.fixture
def on_hdfs(hdfs, monkeypatch):
    """A folder of the test's own under hdfs://mycluster, and the environment that leads there."""
    from hdfs_native.fsspec import HdfsFileSystem

    class Literal(HdfsFileSystem):
        _strip_protocol = staticmethod(str)  # or it cuts a path at a ? or #
        cachable = False  # a fork empties fsspec's cache, and a client that is freed there waits for ever

    monkeypatch.setenv("HADOOP_CONF_DIR", str(hdfs.conf_dir))
    host, port = hdfs.address.split(":")
    return Remote(Literal(host, int(port)), hdfs.url, "")


@pytest.fixture
def on_s3(s3, monkeypatch):
    """A folder of the test's own in a bucket, and the environment that leads there."""
    return _in_bucket(s3, monkeypatch)


@pytest.fixture
def on_moto(moto, monkeypatch):
    return _in_bucket(moto, monkeypatch)


def _in_bucket(server, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    return Remote(server.client(), server.url, BUCKET)


@pytest.fixture
def proxy(s3, on_s3, monkeypatch):
    """Stands between mapfold and the S3 server. `on_s3` itself still goes straight there."""
    with Proxy(s3.port) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        yield proxy


@pytest.fixture(params=["on_hdfs", "on_s3"])
def remote(request):
    return request.getfixturevalue(request.param)
