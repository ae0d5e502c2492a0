from ipaddress import ip_address

import pytest


@pytest.mark.parametrize("name", ["hdfs", "secure_pair", "yarn", "s3", "moto"])
def test_servers_listen_on_loopback_only(request, name):
    addresses = request.getfixturevalue(name).listening()
    assert addresses
    assert [address for address in addresses if not ip_address(address.ip).is_loopback] == []


def test_hadoop_itself_resolves_the_name_service(hdfs, on_hdfs):
    assert hdfs.dfs("-cat", on_hdfs.write("greeting", "hello")) == "hello"


def test_a_file_comes_back(remote):
    remote.write("a/b", "hello")
    assert remote.files() == {"a/b": b"hello"}
