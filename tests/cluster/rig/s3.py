"""An S3 server: SeaweedFS where it installs, otherwise moto."""

import json
import os
import sys
import warnings

from .servers import HOST, Servers, cached, free_port, run

BUCKET = "mapfold"
ACCESS_KEY, SECRET_KEY = "dummy-access-key", "dummy-secret-key"
_SEAWEEDFS = "seaweedfs=4.18"
_MOTO = "moto[server]>=5,<6"


def _install_seaweedfs(folder):
    run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", _SEAWEEDFS)


def _install_moto(folder):
    # An environment of its own, since s3fs pins another botocore.
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", _MOTO)


class S3(Servers):
    """`url` is a bucket. A client reaches it with either `env` or Hadoop's `settings`."""

    url = f"s3://{BUCKET}"

    def __init__(self, folder):
        super().__init__(folder)
        self.port = free_port()
        self.endpoint = f"http://{HOST}:{self.port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        self.settings = {
            "fs.s3a.endpoint": self.endpoint,
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
            "fs.s3a.path.style.access": "true",
        }

    def launch(self):
        self.start("s3", self._command())
        self.wait_until("S3", self._takes_a_file)
        return self

    def _command(self):
        try:
            return self._seaweedfs(cached("seaweedfs", _SEAWEEDFS, _install_seaweedfs))
        except (OSError, RuntimeError) as error:
            warnings.warn(f"using moto, since SeaweedFS did not install: {error}", stacklevel=1)
            return self._moto()

    def _moto(self):
        return [cached("moto", _MOTO, _install_moto) / "bin/moto_server", "-H", HOST, "-p", self.port]

    def _seaweedfs(self, prefix):
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        users = self.folder / "users.json"
        users.write_text(
            json.dumps({"identities": [{"name": "tests", "credentials": credentials, "actions": ["Admin"]}]})
        )
        ports = ("master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc")
        flags = {
            "dir": self.folder,
            "ip": HOST,
            "ip.bind": HOST,
            **{name: free_port() for name in (*ports, "s3.port.grpc")},
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 64,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "s3.config": users,
        }
        return [prefix / "bin/weed", "server", *(f"-{name}={value}" for name, value in flags.items())]

    def _takes_a_file(self):
        client = self.client()
        if not client.exists(BUCKET):
            client.mkdir(BUCKET)
        client.pipe_file(f"{BUCKET}/ready", b"yes" * 1000)
        return True

    def client(self):
        from s3fs import S3FileSystem

        return S3FileSystem(key=ACCESS_KEY, secret=SECRET_KEY, endpoint_url=self.endpoint, use_listings_cache=False)


class Moto(S3):
    """For what SeaweedFS lacks: keys that no file could be named, archives, ACLs and KMS keys."""

    def _command(self):
        return self._moto()


def isolate_clients(patch):
    """Keep every S3 client from the machine's own credentials, from metadata services and from Amazon."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        patch.delenv(name)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setenv("AWS_CONFIG_FILE", os.devnull)
    patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    patch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_port()}")  # closed, until a test names the server
    patch.setenv("no_proxy", ",".join(filter(None, [HOST, os.environ.get("no_proxy")])))
