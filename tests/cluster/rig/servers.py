"""Start servers, wait for them, and make sure that they stop."""

import contextlib
import hashlib
import os
import random
import shutil
import socket
import subprocess
import time
from pathlib import Path

import psutil

HOST = "127.0.0.1"
PATIENCE = 300  # seconds; a loaded machine is slow, and a server that has died is noticed at once
CACHE = Path(__file__).parents[3] / "build" / "rig"
# Below the range from which the kernel gives ports to outgoing connections, so that a free port stays free.
_PORTS = iter(random.sample(range(20000, 32000), 12000))


def free_port():
    for port in _PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1200, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def cached(name, recipe, install):
    """A folder that `install(folder)` fills, once for each `recipe`."""
    folder = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        install(folder)
        (folder / ".complete").touch()
    return folder


def _is_open(connection):
    return connection.status == psutil.CONN_LISTEN or (connection.type == socket.SOCK_DGRAM and not connection.raddr)


class Servers(contextlib.AbstractContextManager):
    """Processes that log to `folder`, and that end with the `with` block or with this process."""

    def __init__(self, folder):
        self.folder = folder
        self.started = {}

    def start(self, name, command, env=None):
        with open(self.folder / f"{name}.log", "ab") as log:
            self.started[name] = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                start_new_session=True,
            )

    def wait_until(self, what, is_ready):
        """`is_ready` may raise anything for as long as its server is only half started."""
        deadline, failure = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline and all(each.poll() is None for each in self.started.values()):
            try:
                if is_ready():
                    return
            except Exception as error:
                failure = error
            time.sleep(0.2)
        logs = (f"--- {name}\n{(self.folder / f'{name}.log').read_text()[-4000:]}" for name in self.started)
        raise RuntimeError("\n".join([f"gave up waiting for {what}", *logs])) from failure

    def processes(self, *names):
        """The named servers, or else all, with their descendants."""
        alive = [
            psutil.Process(each.pid) for name in names or self.started if (each := self.started[name]).poll() is None
        ]
        return [process for server in alive for process in (server, *server.children(recursive=True))]

    def listening(self):
        """The address of every TCP or UDP socket that waits for a peer."""
        addresses = []
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                addresses += [each.laddr for each in process.net_connections() if _is_open(each)]
        return addresses

    def stop(self, *names):
        for process in self.processes(*names):
            with contextlib.suppress(psutil.NoSuchProcess):
                sockets = {each.laddr for each in process.net_connections("unix") if each.laddr.endswith(".sock")}
                process.kill()
                for path in sockets:  # it had no chance to remove its own
                    (self.folder / path).unlink(missing_ok=True)
        for name in names or list(self.started):
            self.started.pop(name).wait()

    def __exit__(self, *_):
        self.stop()
