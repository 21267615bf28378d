"""An S3 server on loopback, and a proxy that puts latency and faults in front of it.

The tests of `tests/interop` use them too.
"""

import http.client
import os
import random
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HOST = "127.0.0.1"
KEY, SECRET = "loopback-key", "loopback-secret"

_PIECE = 1 << 20
_BUSY = b"<Error><Code>SlowDown</Code></Error>"


def environment(port: int) -> dict[str, str]:
    """This process's variables, with those settings in place of any other store's."""
    theirs = ("AWS_", "AZURE_", "GOOGLE_", "HF_", "HUGGING")
    own = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return own | settings(port)


def settings(port: int) -> dict[str, str]:
    """Explicit keys for S3 at that port, so that no client looks for others."""
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
    }


@contextmanager
def minio(binary: str, folder: Path) -> Iterator[int]:
    """Runs MinIO on the data in `folder`, and gives its port."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    variables = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}
    command = [binary, "server", "--quiet", "--address", f"{HOST}:{port}", str(folder / "data")]
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    raise RuntimeError("MinIO did not start")
                time.sleep(0.1)
            yield port
        finally:
            server.kill()


def _is_ready(port: int) -> bool:
    with suppress(OSError):
        connection = http.client.HTTPConnection(HOST, port)
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == http.client.OK
    return False


class Handler(BaseHTTPRequestHandler):
    """Keeps connections open, and logs nothing."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        """Serves a connection, whose client may be killed at any time."""
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        """Stays silent."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(handler: type[Handler]) -> Iterator[int]:
    """Runs a web server in threads, and gives its port."""
    with _Server((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@dataclass
class Faults:
    """What a proxy does to requests. It can be changed while the proxy runs."""

    delay: float = 0
    """Seconds added to each request."""
    busy: float = 0
    """The share of requests that are answered with 503."""
    cut: float = 0
    """The share of answers that are cut off, after the server has acted on their requests."""
    before: Callable[[BaseHTTPRequestHandler], object] = lambda _: None
    sent: list[tuple[str, int]] = field(default_factory=list)
    """The method of each request that was passed on, and the length of its answer."""
    chance: random.Random = field(default_factory=lambda: random.Random(1))


@contextmanager
def proxy(upstream_port: int, faults: Faults) -> Iterator[int]:
    """Runs a proxy for the server at that port, and gives its own."""

    class Relay(Handler):
        def handle(self) -> None:
            self.upstream = http.client.HTTPConnection(HOST, upstream_port)
            super().handle()
            self.upstream.close()

        def relay(self) -> None:
            length = int(self.headers.get("content-length", 0))
            body = self.rfile.read(length)
            if len(body) < length:
                raise ConnectionError
            faults.before(self)
            time.sleep(faults.delay)
            if faults.chance.random() < faults.busy:
                self.send_response(http.client.SERVICE_UNAVAILABLE)
                self.send_header("content-length", str(len(_BUSY)))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else _BUSY)
                return
            self.upstream.request(self.command, self.path, body or None, dict(self.headers))
            self.answer(self.upstream.getresponse())

        def answer(self, response: http.client.HTTPResponse) -> None:
            whole = response.read() if not response.length else b""
            length = response.length or len(whole)
            faults.sent.append((self.command, length))
            left = length
            if faults.chance.random() < faults.cut:
                self.close_connection = True
                left = faults.chance.randrange(length) if length else 0
                if not left:
                    return
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            if response.getheader("content-length") is None:
                self.send_header("content-length", str(length))
            self.end_headers()
            while left and (piece := whole[:left] or response.read(min(left, _PIECE))):
                self.wfile.write(piece)
                left -= len(piece)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with serving(Relay) as port:
        yield port
