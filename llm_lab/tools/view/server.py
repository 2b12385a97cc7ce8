"""Serves the viewer's pages to this computer alone."""

import mimetypes
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from llm_bots.errors import LabError
from llm_lab.tools.view.index import Index
from llm_lab.tools.view.pages import Pages

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; form-action 'self'"


def make_server(index: Index, title: str, port: int) -> ThreadingHTTPServer:
    pages = Pages(index, title)
    routes = {"/": pages.listing, "/seat": pages.seat, "/group": pages.group, "/call": pages.call}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            query = dict(parse_qsl(address.query))
            # A web site can point a name of its own at this computer, to read what is served here.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN, "Open the address that llm-lab view printed")
            elif address.path == "/image" and (image := index.images.get(query.get("name", ""))):
                self._send(HTTPStatus.OK, image.read_bytes(), mimetypes.guess_type(image)[0] or "")
            elif address.path not in routes:
                self.send_error(HTTPStatus.NOT_FOUND)
            else:
                try:
                    status, html = HTTPStatus.OK, routes[address.path](query)
                except (LabError, OSError) as error:
                    status, html = HTTPStatus.BAD_REQUEST, pages.error(error)
                self._send(status, html.encode(errors="replace"), "text/html; charset=utf-8")

        def _send(self, status: HTTPStatus, content: bytes, kind: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Content-Security-Policy", _POLICY)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *args: object) -> None:
            """Prints nothing, so that the terminal keeps only the address."""

    try:
        return ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        raise LabError(f"--port {port}: {error}. Leave it out, and a free one is taken.") from None
