"""HDFS and YARN: Hadoop's own daemons, from its jars."""

import getpass
import json
import os
import shutil
import urllib.request
from pathlib import Path
from xml.sax.saxutils import escape

from .servers import HOST, Servers, cached, free_port, run

NAME_SERVICE = "mycluster"
_POM = Path(__file__).with_name("pom.xml")
_JVM = (
    "-Xmx384m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
)
_LOGGING = """log4j.rootLogger={level},console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{{1}}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
"""
SERVER_SETTINGS = {
    "dfs.datanode.address": f"{HOST}:0",
    "dfs.datanode.http.address": f"{HOST}:0",
    "dfs.datanode.ipc.address": f"{HOST}:0",
    "dfs.datanode.hostname": HOST,
    "dfs.replication": 1,
    "dfs.heartbeat.interval": 1,
    "dfs.namenode.redundancy.considerLoad": "false",
    "dfs.namenode.edits.noeditlogchannelflush": "true",
}


def class_path():
    def resolve(folder):
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        run("mvn", "--batch-mode", "--quiet", "--file", _POM, goal, f"-DoutputDirectory={folder}")

    return str(cached("hadoop", _POM.read_text(), resolve) / "*")


def java(jars, conf_dir, main, *arguments):
    """The command that runs a class of Hadoop's with the site files in `conf_dir`."""
    return ["java", *_JVM, "-cp", f"{conf_dir}{os.pathsep}{jars}", main, *map(str, arguments)]


def write_site(path, settings):
    rows = (
        f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in settings.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{''.join(rows)}</configuration>\n")
    return path


def write_conf(folder, log_level, **sites):
    for name, settings in sites.items():
        write_site(folder / f"{name}-site.xml", settings)
    (folder / "log4j.properties").write_text(_LOGGING.format(level=log_level))
    return folder


def add_web_apps(conf_dir):
    for name in ("hdfs", "datanode", "static"):  # the daemons insist on these, but the jars leave them out
        (conf_dir / "webapps" / name).mkdir(parents=True)


def free_address():
    return f"{HOST}:{free_port()}"


def get_json(address, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{address}/{path}", timeout=30) as response:
        return json.load(response)


class Hdfs(Servers):
    """One name node and one data node. `url` names the name service, which `env` lets a client resolve."""

    url = f"hdfs://{NAME_SERVICE}"

    def __init__(self, folder, jars):
        super().__init__(folder)
        self.jars = jars
        self.address, self._web = free_address(), free_address()
        self.sites = {
            "core": {"fs.defaultFS": self.url},
            "hdfs": {
                "dfs.nameservices": NAME_SERVICE,
                f"dfs.ha.namenodes.{NAME_SERVICE}": "nn1",
                f"dfs.namenode.rpc-address.{NAME_SERVICE}.nn1": self.address,
                f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": (
                    "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
                ),
                "dfs.replication": 1,
            },
        }
        self.conf_dir = write_conf(folder / "client", "WARN", **self.sites)
        self.env = {"HADOOP_CONF_DIR": str(self.conf_dir)}

    def launch(self):
        conf_dir = write_conf(
            self.folder / "server",
            "INFO",
            core={"fs.defaultFS": f"hdfs://{self.address}", "hadoop.tmp.dir": self.folder / "data"},
            hdfs={**SERVER_SETTINGS, "dfs.namenode.http-address": self._web},
        )
        add_web_apps(conf_dir)
        name_node = java(self.jars, conf_dir, "org.apache.hadoop.hdfs.server.namenode.NameNode")
        run(*name_node, "-format", "-nonInteractive", cwd=self.folder)
        self.start("namenode", name_node)
        self.start("datanode", java(self.jars, conf_dir, "org.apache.hadoop.hdfs.server.datanode.DataNode"))
        self.wait_until("HDFS", self._has_room)
        self.client().mkdirs(f"/user/{getpass.getuser()}", 0o755, True)
        return self

    def _has_room(self):
        beans = get_json(self._web, "jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")["beans"]
        return beans and beans[0].get("FSState") == "Operational" and beans[0].get("CapacityRemaining")

    def client(self):
        from hdfs_native import Client

        return Client(f"hdfs://{self.address}")

    def dfs(self, *arguments):
        """What `hdfs dfs ARGUMENTS` prints."""
        return run(*java(self.jars, self.conf_dir, "org.apache.hadoop.fs.FsShell", *arguments))


class Yarn(Servers):
    """A resource manager and one node manager. `env` leads a client to both YARN and HDFS."""

    def __init__(self, folder, hdfs):
        super().__init__(folder)
        self.jars = hdfs.jars
        self._web = free_address()
        settings = {
            "yarn.resourcemanager.hostname": HOST,
            "yarn.resourcemanager.webapp.address": self._web,
            **{
                f"yarn.{service}address": free_address()
                for service in (
                    "resourcemanager.",
                    "resourcemanager.scheduler.",
                    "resourcemanager.resource-tracker.",
                    "resourcemanager.admin.",
                    "nodemanager.",
                    "nodemanager.localizer.",
                    "nodemanager.webapp.",
                )
            },
            "yarn.resourcemanager.scheduler.class": (
                "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"
            ),
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
            "yarn.scheduler.minimum-allocation-mb": 128,
            "yarn.nodemanager.hostname": HOST,
            "yarn.nodemanager.local-dirs": folder / "local",
            "yarn.nodemanager.log-dirs": folder / "logs",
            "yarn.nodemanager.remote-app-log-dir": folder / "collected",
            "yarn.nodemanager.resource.memory-mb": 8192,
            "yarn.nodemanager.resource.cpu-vcores": 8,
            "yarn.nodemanager.pmem-check-enabled": "false",
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
            "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,LANG,HADOOP_CONF_DIR,SPARK_LOCAL_IP",
        }
        self._sites = {**hdfs.sites, "yarn": settings}
        self.conf_dir = write_conf(folder / "client", "WARN", **self._sites)
        self.env = {"HADOOP_CONF_DIR": str(self.conf_dir)}

    def launch(self):
        conf_dir = write_conf(self.folder / "server", "INFO", **self._sites)
        home = os.environ.get("JAVA_HOME") or str(Path(shutil.which("java")).resolve().parents[1])
        env = {**self.env, "JAVA_HOME": home, "SPARK_LOCAL_IP": HOST}
        for name in ("ResourceManager", "NodeManager"):
            main = f"org.apache.hadoop.yarn.server.{name.lower()}.{name}"
            self.start(name.lower(), java(self.jars, conf_dir, main), env)
        self.wait_until("YARN", lambda: self.metrics()["activeNodes"] == 1)
        return self

    def metrics(self):
        """The resource manager's counts, such as `appsCompleted`."""
        return get_json(self._web, "ws/v1/cluster/metrics")["clusterMetrics"]
