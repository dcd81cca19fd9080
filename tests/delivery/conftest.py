import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.smtp import smtp  # noqa: F401


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        status, body = self.server.script.popleft() if self.server.script else (200, b"")
        if status is None:
            return  # hangs up
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def web():
    """An HTTP server on loopback. It keeps `calls`, and answers from `script` and then with 200."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.calls, server.script, server.url = [], deque(), f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def lender(lender, monkeypatch):
    """Views tell the lender's time."""
    monkeypatch.setattr("django.utils.timezone.now", lambda: lender.now)
    return lender
