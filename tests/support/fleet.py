"""A fleet on loopback: a real Temporal server, a real S3 store (SeaweedFS), and workers as processes of their own."""

import http.client
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

START_SECONDS = 120
PAWS = [sys.executable, "-c", "from paws.fronts.cli.main import main; main()"]


def find_temporal():
    return os.environ.get("PAWS_TEST_TEMPORAL") or shutil.which("temporal")


def find_weed():
    return os.environ.get("PAWS_TEST_WEED") or shutil.which("weed")


def free_ports(count):
    """Below those that the system hands out, so that no other test's connection takes one while its server is down."""
    ports = set()
    while len(ports) < count:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


class Program:
    """A process whose output goes to a file. As a context, it ends with all that it started."""

    def __init__(self, command, log, **env):
        self.command, self.log, self.env = [*map(str, command)], Path(log), os.environ | env
        self.process, self._orphans = None, []

    def start(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env, cwd=self.log.parent
            )
        return self

    def is_ready(self):
        return True

    def ready(self):
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            # Temporal picks further ports for itself, and now and then loses one before it has bound it.
            if "address already in use" in self.output:
                self.kill()
                self.start()
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.1)
        return self

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")

    def kill(self):
        if self.process.poll() is None:
            with suppress(psutil.Error):
                self._orphans += psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        for orphan in self._orphans:
            with suppress(psutil.Error):
                orphan.kill()


class Temporal(Program):
    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.port, http_port, metrics = free_ports(3)
        self.address, self.database = f"127.0.0.1:{self.port}", folder / "temporal.db"
        options = ["--headless", "--ip", "127.0.0.1", "--port", self.port, "--db-filename", self.database]
        options += ["--http-port", http_port, "--metrics-port", metrics, "--log-level", "error"]
        super().__init__([find_temporal(), "server", "start-dev", *options], folder / "temporal.log")

    def is_ready(self):
        return "Metrics:" in (output := self.output) and "address already in use" not in output


class S3(Program):
    def __init__(self, folder):
        folder.mkdir(parents=True)
        ports = iter(free_ports(8))
        options = [f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3"]
        options += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256", "-volume.max=32"]
        options += ["-master.raftHashicorp", "-master.electionTimeout=1s", "-volume.minFreeSpace=0"]
        for part in ("master", "volume", "filer", "s3"):
            self.port = next(ports)
            options += [f"-{part}.port={self.port}", f"-{part}.port.grpc={next(ports)}"]
            if part == "filer":
                self._filer_port = self.port
        self.secret = secrets.token_hex(16)
        # With keys given, the S3 library looks for none elsewhere.
        self.options = {
            "endpoint": f"http://127.0.0.1:{self.port}",
            "region": "us-east-1",
            "access_key_id": "paws-test",
            "secret_access_key": self.secret,
        }
        keys = {"AWS_ACCESS_KEY_ID": "paws-test", "AWS_SECRET_ACCESS_KEY": self.secret}
        super().__init__([find_weed(), "server", *options], folder / "weed.log", **keys)

    def settings(self, prefix="store"):
        return {"store": f"s3://paws/{prefix}", "storeOptions": self.options}

    def is_ready(self):
        # A folder under /buckets is a bucket.
        return self._status(self._filer_port, "PUT", "/buckets/paws/ready", b"yes") == 201 and self._status(
            self.port, "GET", "/status"
        )

    def _status(self, port, method, path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        try:
            connection.request(method, path, body)
            return connection.getresponse().status
        except OSError:
            return None
        finally:
            connection.close()


class Worker(Program):
    def __init__(self, home, *extensions, **env):
        self.home = home
        command = [*PAWS, "worker", "--temporal", "--extension", *extensions]
        super().__init__(command, home.with_suffix(".log"), PAWS_HOME=str(home), **env)

    def is_ready(self):
        return "Serving" in self.output


def make_home(folder, temporal, servers, **more):
    folder.mkdir(parents=True, exist_ok=True)
    config = {"temporal": temporal, "mcpServers": servers, **more}
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder
