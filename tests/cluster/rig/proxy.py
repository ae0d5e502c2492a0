"""An HTTP proxy on loopback, which lets a test watch, delay and fail the requests to a real S3 server."""

import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

from .servers import HOST


def error(status, code):
    return status, [], f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        path, _, query = self.path.partition("?")
        self.key, self.query = unquote(path)[1:].partition("/")[2], dict(parse_qsl(query, keep_blank_values=True))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.answer(self) or self.forward()
        self.send_response_only(status)
        for name, value in ({"content-length": len(body)} | {name.lower(): value for name, value in headers}).items():
            if name != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a test may kill the client
            super().handle()

    def forward(self):
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.target)) as server:
            server.request(self.command, self.path, self.body, dict(self.headers))
            response = server.getresponse()
            return response.status, response.getheaders(), response.read()

    @property
    def action(self):
        """`publish` makes an object appear, and `part` is any other step of an upload."""
        if "uploads" in self.query or ("uploadId" in self.query and self.command != "POST"):
            return "part"
        reading = "read" if self.key else "list"
        return {"PUT": "publish", "POST": "publish", "DELETE": "delete"}.get(self.command, reading)


class Proxy(ThreadingHTTPServer):
    """Set `answer` to a function of a request. It gives a status, headers and a body, or None to forward it."""

    request_queue_size = 128

    def __init__(self, target):
        super().__init__((HOST, 0), Request)
        self.target, self.endpoint = target, f"http://{HOST}:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.answer = lambda request: None

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
