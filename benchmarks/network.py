"""A git host on loopback, near or behind a slow link."""

import socket
import socketserver
import ssl
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import trustme

from tests.support.server import GitServer

ROUND_TRIP = 0.030
BYTES_PER_SECOND = 100e6 / 8


class Host:
    """Serves the repositories under `root` over HTTPS, directly and through the slow link."""

    def __init__(self, root: Path):
        root.mkdir(parents=True, exist_ok=True)
        self.root, self.certificate = root, root / "authority.pem"
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        authority.cert_pem.write_to_path(self.certificate)
        self.server = GitServer(root, tls)
        self._link = SlowLink(self.server.server_address)
        # Bound but never listening, so no other program can take the port.
        self._closed = socket.socket()
        self._closed.bind(("127.0.0.1", 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._link.shutdown()
        self._link.server_close()
        self.server.stop()
        self._closed.close()

    def url(self, *, slow: bool = False) -> str:
        return f"https://127.0.0.1:{self._link.server_address[1]}" if slow else self.server.url

    @property
    def _urls(self) -> list[str]:
        return [self.url(), self.url(slow=True)]

    @property
    def git_config(self) -> str:
        """Goes with `environment`: git does not understand a port in `no_proxy`."""
        return "".join(f'[http "{url}"]\nproxy =\n' for url in self._urls)

    @property
    def environment(self) -> dict[str, str]:
        """Trusts this host, and sends requests for any other to a proxy that refuses them."""
        proxy = f"http://127.0.0.1:{self._closed.getsockname()[1]}"
        # With ports, since a tool may drop the port from a URL to look for a forge's API.
        direct = ",".join(url.removeprefix("https://") for url in self._urls)
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": direct}
        return {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "NODE_USE_ENV_PROXY": "1",
            "GIT_ALLOW_PROTOCOL": "https:file",
            "GIT_SSL_CAINFO": str(self.certificate),
            "REQUESTS_CA_BUNDLE": str(self.certificate),
        }


class _Wire:
    """One direction of the link. All connections share its bandwidth."""

    def __init__(self):
        self._lock, self._free_at = threading.Lock(), 0.0

    def arrival(self, size: int, not_before: float) -> float:
        with self._lock:
            self._free_at = max(self._free_at, time.monotonic()) + size / BYTES_PER_SECOND
            return max(self._free_at, not_before) + ROUND_TRIP / 2

    def carry(self, source: socket.socket, sink: socket.socket, not_before: float = 0.0) -> None:
        """Reads ahead of delivery: sleeping between reads would charge the latency once for every chunk."""
        in_flight = SimpleQueue()

        def read():
            with suppress(OSError):
                while chunk := source.recv(1 << 16):
                    in_flight.put((self.arrival(len(chunk), not_before), chunk))
            in_flight.put((self.arrival(0, not_before), b""))

        threading.Thread(target=read, daemon=True).start()
        with suppress(OSError):
            while True:
                due, chunk = in_flight.get()
                time.sleep(max(0, due - time.monotonic()))
                if not chunk:
                    break
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


class SlowLink(socketserver.ThreadingTCPServer):
    """A TCP relay with latency and limited bandwidth. It models neither slow start nor loss."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target: tuple[str, int]):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self._target, self._up, self._down = target, _Wire(), _Wire()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, client_address):
        # The kernel completed the TCP handshake at once, so the client's first bytes wait for it here.
        connected = time.monotonic() + ROUND_TRIP
        with socket.create_connection(self._target) as server:
            for end in (request, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._down.carry, args=(server, request), daemon=True)
            replies.start()
            self._up.carry(request, server, connected)
            replies.join()
