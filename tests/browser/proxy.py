"""A proxy on the loopback address that can stall, drop its connections, and strip a prefix as a host does."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

PREFIX = "/~/+"
_REQUEST = re.compile(rb"(GET|POST|PUT|DELETE) (/\S*) HTTP/1")


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.down:
            return
        with socket.create_connection(("127.0.0.1", self.server.target)) as upstream, suppress(OSError):
            self.server.open_sockets += [self.request, upstream]
            threading.Thread(target=self.relay_responses, args=(upstream,), daemon=True).start()
            while data := self.request.recv(1 << 16):
                if request := _REQUEST.match(data):
                    if not request[2].startswith(f"{self.server.prefix}/".encode()):
                        return self.request.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                    data = data.replace(self.server.prefix.encode(), b"", 1)
                upstream.sendall(data)

    def relay_responses(self, upstream):
        with suppress(OSError):
            while data := upstream.recv(1 << 16):
                self.server.flowing.wait()
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 64

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.down, self.open_sockets = urlsplit(url).port, False, []
        self.flowing = threading.Event()  # clear it to hold back the server's responses
        self.flowing.set()
        self.prefix = ""
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def cut(self):
        """Drop every connection, and refuse new ones until `down` is set to False."""
        self.down = True
        while self.open_sockets:
            with suppress(OSError):
                self.open_sockets.pop().shutdown(socket.SHUT_RDWR)


@contextmanager
def run_proxy(url):
    with Proxy(url) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
        server.cut()
