"""Servers that the tests start on loopback: S3 (SeaweedFS), an emulator of Google's storage, and Dask."""

import json
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pytest

SECRET = "made-up-secret-for-tests"
# Only an administrator's write makes a bucket that is missing, which on AWS nobody's does.
_RIGHTS = {"admin": ["Admin"], "writer": ["Read", "List", "Write"], "reader": ["Read", "List"]}


def free_ports(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def wait_for(condition, what):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def wait_for_port(port, process, log):
    def answers():
        assert process.poll() is None, log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_for(answers, f"port {port}")


@contextmanager
def running(*command, log, env=None):
    with log.open("w") as file:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=file,
            stderr=file,
            env=os.environ | (env or {}),
            cwd=log.parent,
            process_group=0,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@dataclass
class Request:
    method: str
    target: str
    answered: int = 0  # bytes, with the headers


@contextmanager
def relay(port):
    """Passes bytes to a server unchanged, so signatures hold. Gives its URL and a list of the requests."""
    requests = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            self.latest = Request("", "")
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.ask, args=[server], daemon=True).start()
                while data := server.recv(1 << 16):
                    self.latest.answered += len(data)
                    self.request.sendall(data)

        def ask(self, server):
            with suppress(OSError):
                while data := self.request.recv(1 << 16):
                    if line := re.match(rb"([A-Z]+) /(\S*) HTTP/1", data):
                        self.latest = Request(line[1].decode(), line[2].decode())
                        requests.append(self.latest)
                    server.sendall(data)
                server.shutdown(socket.SHUT_WR)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 128

    with Server(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", requests
        finally:
            server.shutdown()


@contextmanager
def only_settings(prefixes, **settings):
    """In place of the developer's own."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(prefixes)]:
            patch.delenv(name)
        for name, value in (settings | {"no_proxy": "127.0.0.1"}).items():
            patch.setenv(name, value)
        yield patch


@dataclass(frozen=True)
class Storage:
    """Has the bucket `fleet`."""

    scheme: str
    fs: object
    requests: list
    download: str  # the pattern of a request for an object's content

    def downloads(self):
        """The key and the bytes sent, for each read since `requests` was cleared."""
        return [
            (unquote(match[1]), request.answered)
            for request in self.requests
            if request.method == "GET" and (match := re.fullmatch(self.download, request.target))
        ]


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """With the credentials, region and endpoint all given, no client looks anywhere else."""
    import s3fs

    assert shutil.which("weed"), "these tests need SeaweedFS's `weed` on the path"
    folder = tmp_path_factory.mktemp("s3")
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions}
        for name, actions in _RIGHTS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-master.peers=none", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with ExitStack() as stack:
        for name, port in ports.items():  # it makes these wherever its folder is
            left = Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock")
            stack.callback(left.unlink, missing_ok=True)
        stack.enter_context(only_settings(("AWS_", "FSSPEC_S3")))
        server = stack.enter_context(running(*command, log=folder / "log"))
        wait_for_port(ports["s3.port"], server, folder / "log")
        url, requests = stack.enter_context(relay(ports["s3.port"]))
        stack.enter_context(
            only_settings(
                (),
                AWS_ENDPOINT_URL=url,
                AWS_ACCESS_KEY_ID="writer",
                AWS_SECRET_ACCESS_KEY=SECRET,
                AWS_DEFAULT_REGION="us-east-1",
                AWS_EC2_METADATA_DISABLED="true",
                AWS_CONFIG_FILE=os.devnull,
                AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            )
        )
        fs = s3fs.S3FileSystem(key="admin", secret=SECRET, endpoint_url=url, use_listings_cache=False)
        fs.call_s3("create_bucket", Bucket="fleet")
        yield Storage("s3", fs, requests, r"fleet/([^?]+)")


@pytest.fixture(scope="session")
def gcs(tmp_path_factory):
    """Anonymous, and with nothing that looks for Google's hosts or a metadata server."""
    import fsspec.config

    log, (port,) = tmp_path_factory.mktemp("gcs") / "log", free_ports(1)
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory"]
    with (
        running(
            *command, "--host", "127.0.0.1", "--port", port, "--default-bucket", "fleet", log=log
        ) as server,
        relay(port) as (url, requests),
        only_settings(
            ("GOOGLE_", "GCSFS_", "FSSPEC_GS", "FSSPEC_GCS"),
            STORAGE_EMULATOR_HOST=url,
            FSSPEC_GCS_TOKEN="anon",
            NO_GCE_CHECK="true",
            GCSFS_NO_TELEMETRY="true",
            GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",  # it needs gRPC, which the emulator lacks
        ) as patch,
    ):
        for scheme in ("gs", "gcs"):  # this process has read the environment already
            patch.setitem(fsspec.config.conf, scheme, {"token": "anon"})
        wait_for_port(port, server, log)
        fs = fsspec.filesystem("gs", token="anon", endpoint_url=url, use_listings_cache=False)
        yield Storage("gs", fs, requests, r"download/storage/v1/b/fleet/o/(.+)\?alt=media.*")


@pytest.fixture(params=["s3", "gcs"])
def storage(request):
    return request.getfixturevalue(request.param)


@dataclass(frozen=True)
class Dask:
    address: str
    scheduler: subprocess.Popen
    workers: list


@contextmanager
def cluster(folder, *workers, env=None):
    """A worker for each list of options. Each has a cache of its own, as on separate machines."""
    folder.mkdir(exist_ok=True)
    file = folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", file]
    with ExitStack() as stack:

        def start(role, name, *options):
            own = {"TRACESQL_CACHE_DIR": str(folder / f"cache-{name}"), "TMPDIR": str(folder)} | (env or {})
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *options]
            return stack.enter_context(running(*command, log=folder / f"log-{name}", env=own))

        scheduler = start("scheduler", "scheduler", "--port", 0)
        started = [start("worker", n, *options) for n, options in enumerate(workers)]
        logs = [folder / f"log-{n}" for n in range(len(workers))]
        wait_for(lambda: all("Registered to" in log.read_text() for log in logs), "workers")
        yield Dask(json.loads(file.read_text())["address"], scheduler, started)


@pytest.fixture
def dask(s3, tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("dask"), *[["--nthreads", 1, "--no-nanny"]] * 2) as started:
        yield started
