"""Whom a server answers with and without a password, and what a stranger can make it spend."""

import pytest

from tests.support.lab import DEMO, PRODUCTION, Lab, browser_like, csrf_token, wait_until
from tests.support.person import Person
from tests.support.sockets import exchange, send_at_once

MODELS = {"session_config": "ultimatum_models"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")).server("serve") as server:
        yield server


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Host": "127.0.0.1.example.org:8000"},
        {"Host": "example.org", "Origin": "http://example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
    ids=str,
)
def test_a_server_without_a_password_refuses_other_sites_and_computers(server, headers):
    sessions = server.http.get("/api/sessions").json()
    for path in ("/demo", "/api/export_wide", "/llm_bots/llm_calls.jsonl", "/room/lab"):
        assert server.http.get(path, headers=headers).status_code == 403
    body = {"session_config_name": "ultimatum_models", "num_participants": 2}
    assert server.http.post("/api/sessions", json=body, headers=headers).status_code == 403
    for path in ("/create_demo_session", "/create_session", "/export"):
        assert send_at_once(server, path, MODELS, headers)[0] == 403
    assert server.http.get("/api/sessions").json() == sessions


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1", "[::1]"])
def test_it_answers_its_own_pages(server, name):
    host = f"{name}:{server.port}"
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert server.http.get("/demo", headers=headers).status_code == 200
    assert send_at_once(server, "/create_demo_session", MODELS, headers)[1]


def test_another_sites_link_or_frame_starts_no_session(server):
    led = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert server.http.get("/demo/ultimatum_models", headers=led).headers["location"] == "/demo"
    assert server.http.get("/sessions", headers=led).status_code == 200
    framed = led | {"Sec-Fetch-Dest": "iframe"}
    assert server.http.get("/sessions", headers=framed).status_code == 403


def test_a_password_that_otree_does_not_ask_for_opens_nothing(lab):
    with lab.server(env={"OTREE_ADMIN_PASSWORD": "unused"}) as server:
        refused = server.http.get("/demo", headers={"Host": "lab.example.org"})
    assert refused.status_code == 403
    assert "OTREE_AUTH_LEVEL=STUDY" in refused.text


@pytest.mark.parametrize(
    ("command", "env", "headers"),
    [
        ("serve --network", {"OTREE_ADMIN_PASSWORD": "the-password"}, {"Host": "lab.example.org"}),
        ("prodserver", PRODUCTION, {"Host": "lab.example.org", "X-Forwarded-For": "192.0.2.1"}),
        ("prodserver", PRODUCTION, {"X-Forwarded-For": "192.0.2.1"}),
    ],
    ids=["--network", "Heroku", "a proxy that changes the host"],
)
def test_with_a_password_it_serves_under_any_name(lab, command, env, headers):
    headers = headers | {"Origin": "https://lab.example.org"}
    with lab.server(command, env) as server, browser_like(base_url=server.url) as admin:
        admin.headers.update(headers)
        login = {"username": "admin", "password": "the-password"}
        admin.post("/login", data=login | {"csrftoken": csrf_token(admin.get("/login").text)})
        cookie = {"Cookie": f"session={admin.cookies['session']}"}
        form = {"session_config": "ultimatum", "num_participants": "2", "room_name": "lab"}
        assert send_at_once(server, "/create_session", form, headers | cookie)[1]
        wait_until(lambda: admin.get("/room_with_session/lab").status_code == 200)
        with browser_like(base_url=server.url, headers=headers) as person:
            assert person.get("/room/lab").status_code in (200, 302)
        foreign = headers | cookie | {"Origin": "https://example.org"}
        assert send_at_once(server, "/create_session", form, foreign)[0] == 403


def test_a_strangers_demo_is_played_by_rules_and_the_admins_by_the_model(lab, loopback):
    paid = {"app_sequence": ["ultimatum"], "num_demo_participants": 2, "llm_seats": "all"}
    lab.add_config(name="paid", llm_model="openai:stand-in", **paid)
    lab.add_config(name="helped", **paid | {"llm_seats": "none", "llm_help": "chat"})
    env = DEMO | {"LLM_MODEL": "openai:stand-in"}
    with lab.server(env=env) as server:
        for name in ("ultimatum_models", "paid"):
            answer = exchange(
                server, "/create_demo_session", {"session_config": name}, "session_url"
            )
            code = answer["session_url"].rpartition("/")[2]
        helped = exchange(server, "/create_demo_session", {"session_config": "helped"}, "error")
        assert "Log in" in helped["error"]
        server.log_in(PRODUCTION["OTREE_ADMIN_PASSWORD"])

        def seats():
            return server.http.get(f"/llm_bots/console/{code}/state").json()["seats"]

        wait_until(lambda: all(seat["state"] == "finished" for seat in seats()))
        assert loopback.calls == []
        cookie = {"Cookie": f"session={server.http.cookies['session']}"}
        send_at_once(server, "/create_demo_session", MODELS, cookie)
        wait_until(lambda: loopback.calls, "the admin's demo to call")


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (FORM, b"a=1&" * 2**20),
        (FORM, b"a=1;" * 101),
        (FORM, b"a=" + b"%41" * 2**20),
        ({"Content-Type": "multipart/form-data; boundary=x"}, b"--x\r\n\r\n" + b"\r" * 4000),
        ({"Content-Type": "application/json"}, b"[" * 2**20),
    ],
    ids=["4 MB of fields", "101 fields", "one long field", "multipart", "JSON"],
)
def test_a_large_request_from_a_stranger_is_refused_unread(server, headers, body):
    for path in ("/login", "/room/lab", "/p/nobody/ultimatum/Offer/1", "/no/such/page"):
        for content in (body, iter([body])):  # the second declares no length
            refused = server.http.post(path, content=content, headers=headers)
            assert refused.status_code == 413
            assert "Allowed: " in refused.text


def test_a_seats_holder_may_send_more_within_limits(server):
    person = Person(server.create("ultimatum", 2).link(1))
    too_many = person.http.post(person.response.url, content=b"a=1&" * 10_001, headers=FORM)
    assert too_many.status_code == 413
    person.submit(drawing="x" * 2**20, **{f"field{number}": 1 for number in range(500)})


def test_no_header_keeps_the_server_busy(server):
    """Python-multipart's own pattern takes twice as long for each backslash."""
    header = {"Content-Type": 'application/x-www-form-urlencoded; a="' + "\\" * 5000}
    assert server.http.post("/login", content=b"a=1", headers=header).status_code < 500
    person = Person(server.create("ultimatum", 2).link(1))
    assert person.http.post(person.response.url, files={"a": (None, "1")}).status_code == 200


def test_a_long_message_ends_a_socket_that_anyone_may_open(server):
    path = "/wait_for_session_in_room?room_name=lab&tab_unique_id=1"
    assert send_at_once(server, path, "x" * 100)[2] is None
    assert send_at_once(server, path, "x" * 2**17)[2] is not None


def test_an_address_that_cannot_be_right_gets_a_page_that_says_so(server):
    code = server.create("ultimatum", 2).code
    for path, status, words in [
        (f"/llm_bots/console/{code}/seat/1/call/{'9' * 31}/1", 404, "too large"),
        (f"/llm_bots/console/{code}/seat/{'9' * 31}", 404, "too large"),
        (f"/llm_bots/console/{code}/seat/{'9' * 5000}", 414, "too long"),
        ("/InitializeParticipant/a%00b", 400, "Check your link"),
    ]:
        response = server.http.get(path)
        assert (response.status_code, words in response.text) == (status, True), response.text
