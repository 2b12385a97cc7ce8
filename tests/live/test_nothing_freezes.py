"""One slow, silent or vanished browser delays nobody else, and a stuck lab says so."""

import re
import signal
import socket
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from websockets.frames import Frame, Opcode

from tests.support.lab import Lab, wait_until
from tests.support.person import Person

HANDSHAKE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add_app("troubled")
    with lab.server() as server:
        yield server


def begin(server, request_line, headers):
    """A connection on which a request's head has been sent."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(f"{request_line} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    return connection


def live_path(person):
    return re.search(r'"(/live\?[^"]+)"', person.response.text)[1].replace("&amp;", "&")


def plays_to_the_end(server):
    session = server.create("troubled", 2)
    people = [Person(session.link(number)).submit(number=1) for number in (1, 2)]
    return [person.reload().page for person in people] == ["Thanks", "Thanks"]


@pytest.mark.parametrize("path", ["page", "/login", "/api/sessions", "/llm_bots/act/x"])
def test_a_body_that_never_comes_holds_up_only_its_own_request(server, path):
    session = server.create("troubled", 2)
    person = Person(session.link(1))
    form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n"
    with begin(server, f"POST {path.replace('page', person.response.url.path)}", form) as stalled:
        stalled.sendall(b"numb")
        assert plays_to_the_end(server)
        if path == "page":
            stalled.sendall(b"er=42")
            assert b" 302 " in stalled.recv(100)
            assert session.per_app("troubled")[0]["player.number"] == "42"


def test_a_huge_body_is_refused_unread(server):
    with begin(server, "POST /login", f"Content-Length: {2**30}\r\n") as connection:
        assert b" 413 " in connection.recv(100)


def test_a_browser_that_stops_reading_its_socket_holds_up_nobody(server):
    deaf = Person(server.create("troubled", 2).link(1))
    with begin(server, f"GET {live_path(deaf)}", HANDSHAKE) as connection:
        assert b" 101 " in connection.recv(1000)
        connection.sendall(Frame(Opcode.TEXT, b"1").serialize(mask=True) * 60)
        assert plays_to_the_end(server)
        assert deaf.submit(number=1).page == "Wait"


def test_closing_tabs_prints_nothing(server):
    person = Person(server.create("troubled", 2).link(1))
    for index in range(60):
        with begin(server, f"GET {live_path(person)}", HANDSHAKE) as connection:
            if index % 3:
                connection.recv(1000)
            if index % 3 == 2:
                connection.sendall(Frame(Opcode.CLOSE, b"\x03\xe9").serialize(mask=True))
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert plays_to_the_end(server)
    assert "Traceback" not in server.log()


def test_otrees_own_call_to_the_outside_holds_up_nobody(lab):
    asked, may_answer = threading.Event(), threading.Event()

    class SlowProxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.set()
            may_answer.wait(120)
            self.send_error(502)

    lab.add_app("troubled")
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        env = {"https_proxy": f"http://127.0.0.1:{proxy.server_port}", "no_proxy": ""}
        with lab.server(env=env) as server, begin(server, "GET /server_check", "") as check:
            assert asked.wait(60)
            assert plays_to_the_end(server)
            may_answer.set()
            assert b" 200 " in check.recv(100)
        proxy.shutdown()


def test_a_lock_held_too_long_is_located_and_ctrl_c_still_stops_the_lab(lab):
    lab.add_app("troubled")
    with lab.server() as server:
        person = Person(server.create("troubled", 2).link(1))
        assert server.http.get("/llm_bots/health").status_code == 200
        with suppress(httpx.ReadTimeout):
            server.http.post(person.response.url, data={"number": 13}, timeout=1)
        lines = (lab.folder / "troubled/__init__.py").read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if "# hangs" in text)
        place = f"troubled/__init__.py, line {line}"
        wait_until(lambda: place in server.http.get("/llm_bots/health").text)
        assert server.http.get("/llm_bots/health").status_code == 503
        assert place in server.log()
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: server.process.poll() is not None, "the lab to stop")
