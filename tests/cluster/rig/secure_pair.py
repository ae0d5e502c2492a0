"""HDFS as a site runs it: two name nodes, and Kerberos, from Hadoop's MiniKDC."""

import os
import shutil

from .hadoop import SERVER_SETTINGS, add_web_apps, free_address, java, write_conf
from .servers import HOST, Servers, free_port, run

_REALM = "EXAMPLE.COM"  # MiniKDC's default
_SERVICE = f"hdfs/{HOST}"
_KRB5_CONF = """[libdefaults]
default_realm = {realm}
udp_preference_limit = 1
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
qualify_shortname = ""
[realms]
{realm} = {{
  kdc = {address}
}}
"""
_NAME_NODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"


class SecurePair(Servers):
    """With `env`, a client finds the cluster at `url`, and gets a ticket as alice."""

    url = "hdfs://pair"

    def __init__(self, folder, jars):
        super().__init__(folder)
        self.jars, self._keytab, self._krb5 = jars, folder / "all.keytab", folder / "krb5.conf"
        self.addresses = {"nn1": free_address(), "nn2": free_address()}
        self._core = {"fs.defaultFS": self.url, "hadoop.security.authentication": "kerberos"}
        self._hdfs = {
            "dfs.nameservices": "pair",
            "dfs.ha.namenodes.pair": "nn1, nn2",
            **{f"dfs.namenode.rpc-address.pair.{name}": address for name, address in self.addresses.items()},
            "dfs.namenode.kerberos.principal": f"{_SERVICE}@{_REALM}",
            "dfs.data.transfer.protection": "authentication",
        }
        self.env = {
            "HADOOP_CONF_DIR": str(write_conf(folder / "client", "WARN", core=self._core, hdfs=self._hdfs)),
            "KRB5_CONFIG": str(self._krb5),
            "KRB5_CLIENT_KTNAME": str(self._keytab),  # its first principal is the one used
            "KRB5CCNAME": f"FILE:{folder / 'tickets'}",
        }

    def launch(self):
        self._start_kdc()
        self._conf = {name: self._server_conf(name) for name in (*self.addresses, "datanode")}
        run(*self._java("nn1", _NAME_NODE, "-format", "-nonInteractive"), cwd=self.folder)
        shutil.copytree(self.folder / "nn1/data", self.folder / "nn2/data")
        self.start("datanode", self._java("datanode", "org.apache.hadoop.hdfs.server.datanode.DataNode"))
        for name in self.addresses:
            self.start(name, self._java(name, _NAME_NODE))
        for name in self.addresses:
            self.wait_until(name, lambda name=name: "processReport" in (self.folder / f"{name}.log").read_text())
        self.activate("nn1")
        return self

    def activate(self, name):
        command = self._java(
            name, "org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", name
        )
        login = {"KRB5PRINCIPAL": f"{_SERVICE}@{_REALM}", "KRB5KEYTAB": str(self._keytab)}
        run(*command, cwd=self.folder, env=os.environ | login)

    def _start_kdc(self):
        port, settings = free_port(), self.folder / "kdc.properties"
        settings.write_text(f"kdc.bind.address={HOST}\nkdc.port={port}\n")
        self._krb5.write_text(_KRB5_CONF.format(realm=_REALM, address=f"{HOST}:{port}"))
        (work := self.folder / "kdc").mkdir()
        main = "org.apache.hadoop.minikdc.MiniKdc"
        self.start("kdc", java(self.jars, work, main, work, settings, self._keytab, "alice", _SERVICE, f"HTTP/{HOST}"))
        self.wait_until("Kerberos", lambda: "Running at" in (self.folder / "kdc.log").read_text())

    def _server_conf(self, name):
        hdfs = {
            **SERVER_SETTINGS,
            **self._hdfs,
            **{f"dfs.namenode.http-address.pair.{each}": free_address() for each in self.addresses},
            "dfs.ha.namenode.id": name if name in self.addresses else "",
            "dfs.namenode.shared.edits.dir": (self.folder / "edits").as_uri(),
            "dfs.block.access.token.enable": "true",
            "ignore.secure.ports.for.testing": "true",  # or the data node wants root's ports, or TLS
            "dfs.datanode.kerberos.principal": f"{_SERVICE}@{_REALM}",
            "dfs.web.authentication.kerberos.principal": f"HTTP/{HOST}@{_REALM}",
            **{f"dfs.{daemon}.keytab.file": self._keytab for daemon in ("namenode", "datanode")},
            "dfs.permissions.enabled": "false",
        }
        core = {**self._core, "hadoop.tmp.dir": self.folder / name / "data"}
        conf_dir = write_conf(self.folder / name / "conf", "INFO", core=core, hdfs=hdfs)
        add_web_apps(conf_dir)
        return conf_dir

    def _java(self, name, main, *arguments):
        program, *rest = java(self.jars, self._conf[name], main, *arguments)
        return [program, f"-Djava.security.krb5.conf={self._krb5}", *rest]
