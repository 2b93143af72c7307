"""Serves the page and answers it, and no other page.

Data and controls need a header that another site's page cannot send without our consent, which
we never give. On loopback the Host must be loopback too, or a site could point its own name here.
"""

import ipaddress
import json
import secrets
import socket
import sys
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from offroad_perception.console.board import Board
from offroad_perception.console.settings import ConsoleSettings
from offroad_perception.errors import InputError
from offroad_perception.video.link.settings import Wish

PAGE = Path(__file__).with_name("page")
FILES = {
    "/": ("index.html", "text/html; charset=utf-8"),
    "/console.css": ("console.css", "text/css"),
    "/console.js": ("console.js", "text/javascript"),
}
ALWAYS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
KEY_HEADER = "X-Console-Key"
PICTURE_PATIENCE_S = 1.0
MAX_WISH_BYTES = 200


class ConsoleServer(ThreadingHTTPServer):
    def __init__(
        self, settings: ConsoleSettings, board: Board, on_wish: Callable[[Wish], None]
    ) -> None:
        self.board, self.on_wish = board, on_wish
        host, port = settings.console_host, settings.console_port
        try:
            super().__init__((host, port), _Handler)
        except (OSError, TypeError) as error:
            raise InputError(
                f"the console cannot listen on {host}:{port} "
                f"({getattr(error, 'strerror', error)}): set console_host or console_port"
            ) from None
        self.key = "" if _is_loopback(str(self.server_address[0])) else secrets.token_urlsafe(12)
        Thread(target=self.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        host = str(self.server_address[0])
        host = socket.gethostname() if host == "0.0.0.0" else host
        return f"http://{host}:{self.server_port}/" + (f"#{self.key}" if self.key else "")

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a browser may leave at any moment
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: ConsoleServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        board = self.server.board
        if not self._allowed(needs_key=path not in FILES):
            return
        if path in FILES:
            name, kind = FILES[path]
            self._answer((PAGE / name).read_bytes(), kind)
        elif path == "/status":
            self._answer(json.dumps(board.status()).encode(), "application/json")
        elif path == "/picture":
            self._picture(_number(query))
        elif path == "/map":
            self._answer(board.draw_map() if board.draw_map else b"", "image/png")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        if not self._allowed(needs_key=True):
            return
        length = _number(self.headers.get("Content-Length", ""))
        if self.path != "/wish" or length > MAX_WISH_BYTES:
            self._refuse(HTTPStatus.BAD_REQUEST, "expected a style or a bitrate, at /wish")
            return
        try:
            self.server.on_wish(Wish.from_json(self.rfile.read(length)))
        except InputError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._answer(b"", "text/plain")

    def _picture(self, after: int) -> None:
        asked_s = time.monotonic()
        shot = self.server.board.picture_after(after, PICTURE_PATIENCE_S)
        if not shot:
            self._answer(b"", "image/jpeg")
            return
        # Counted from the request, a moment that the page knows on its own clock.
        about = {"X-Number": str(shot.number), "X-Arrived-S": f"{shot.arrived_s - asked_s:.3f}"}
        self._answer(shot.jpeg, "image/jpeg", about)

    def _allowed(self, needs_key: bool) -> bool:
        key, given = self.server.key, self.headers.get(KEY_HEADER)
        if not key and not _is_loopback(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, "open the console as localhost")
        elif needs_key and not (
            given and secrets.compare_digest(given.encode(), f"#{key}".encode())
        ):
            self._refuse(HTTPStatus.FORBIDDEN, "open the address that the console node logged")
        else:
            return True
        return False

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._answer(reason.encode(), "text/plain; charset=utf-8", {"Connection": "close"}, status)

    def _answer(
        self,
        body: bytes,
        kind: str,
        headers: dict[str, str] | None = None,
        status: HTTPStatus = HTTPStatus.OK,
    ) -> None:
        self.send_response(status)
        about = {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (ALWAYS | about | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Thirty requests a second are not news."""


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
