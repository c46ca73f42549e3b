"""A webhook receiver on loopback, over real TLS."""

import json
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.environment import AUTHORITY
from tests.support.waiting import wait_until


@dataclass
class Received:
    path: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def event(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers with the next of `answers`, then with `otherwise`: a status, or a function of the handler."""

    request_queue_size = 1024

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.answers = []
        self.otherwise = 200
        self.closing = threading.Event()
        self.url = f"https://127.0.0.1:{self.server_port}/hook"
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        (certificate or AUTHORITY.issue_cert("127.0.0.1", "localhost", "*.hooks.example")).configure_cert(self._tls)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def wait_for(self, count=1):
        wait_until(lambda: len(self.requests) >= count, f"{count} webhook requests")
        return list(self.requests)

    def get_request(self):
        connection, address = super().get_request()
        return self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address

    def handle_error(self, request, client_address):
        """Senders hang up on it and refuse its certificate, as tests mean them to."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        answer = self.server.answers.pop(0) if self.server.answers else self.server.otherwise
        self.server.requests.append(Received(self.path, self.headers, body, self.client_address[1]))
        if callable(answer):
            answer(self)
        else:
            self.reply(answer)

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in (("Content-Length", len(body)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
