"""Walks the server's own table of routes, and tries each as those who may not use it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
from itsdangerous import Signer

from tests.support.lab import DEMO, PRODUCTION, Lab, browser_like
from tests.support.loopback import Loopback
from tests.support.person import Person
from tests.support.sockets import send_at_once

# Written out again, so that opening a route takes a change in two places.
OPEN = {
    *("/", "/login", "/favicon.ico", "/static/{path}", "/llm_bots/health", "/GBATInactive"),
    *("/room/{room_name}", "/join/{anonymous_code}", "/MTurkStart/{code}", "/browser_bot_start"),
    *("/wait_for_session_in_room", "/browser_bot_wait", "/browser_bots_client/{session_code}"),
}
# What oTree shows everyone of a demo whose code they have.
OPEN_IN_DEMOS = {
    *("DemoIndex", "CreateDemoSession", "WSCreateDemoSession", "AdminReport", "AdvanceSession"),
    *("SessionData", "SessionDataAjax", "SessionDescription", "SessionSplitScreen"),
    *("SessionMonitor", "WSSessionMonitor", "SessionMonitorAskForPresenceIcons"),
    *("SessionPayments", "SessionStartLinks", "SessionDemoGridView"),
}
REFUSED = (101, None, 1008)


class Walk:
    def __init__(self, server, provider):
        self.server, self.provider = server, provider
        self.is_demo = server.env["OTREE_AUTH_LEVEL"] == "DEMO"
        server.http.headers["otree-rest-key"] = PRODUCTION["OTREE_REST_KEY"]
        server.http.headers["Origin"] = server.url
        server.log_in(PRODUCTION["OTREE_ADMIN_PASSWORD"])
        self.session = server.create("ultimatum", 2, room="lab")
        self.cookie = {"Cookie": f"session={server.http.cookies['session']}"}
        script = Path(__file__).with_name("list_routes.py")
        env = server.env | {"OTREE_IN_MEMORY": "1"}
        listed = subprocess.check_output([sys.executable, script], cwd=server.lab.folder, env=env)
        self.routes = json.loads(listed)
        self.message = {
            **{"session_config": "ultimatum_models", "session_config_name": "ultimatum_models"},
            **{"num_participants": 2, "room_name": "lab", "action": "end", "body": "Hello"},
        }

    def of(self, audience, *, sockets):
        found = [r for r in self.routes if (r["audience"], r["is_socket"]) == (audience, sockets)]
        assert found
        return [r for r in found if not (self.is_demo and r["name"] in OPEN_IN_DEMOS)]

    def path(self, route, code):
        parts = {"room_name": "lab", "config_name": "ultimatum_models", "name": "report.html"}
        parts |= dict.fromkeys(("index", "page_index", "number", "call_id"), 1)
        parts |= dict.fromkeys(("code", "participant_code", "session_code"), code)
        return route["path"].format(**parts)

    def seats_socket(self, route, code):
        """The first seat's, whichever code is given."""
        query = dict.fromkeys(("session_pk", "page_index", "group_id", "player_id"), 1)
        query |= {"participant_id": 1, "app_name": "ultimatum", "page_name": "Offer"}
        query |= {"session_code": self.session.code} | ({"participant_code": code} if code else {})
        if route["path"] == "/chat":
            sign = Signer(PRODUCTION["OTREE_SECRET_KEY"] + PRODUCTION["OTREE_ADMIN_PASSWORD"]).sign
            query |= {"channel": sign("1-chat"), "participant_id": sign("1")}
        return f"{route['path']}?{urlencode(query)}"

    def stored(self):
        with closing(sqlite3.connect(self.server.lab.folder / "db.sqlite3")) as database:
            return [line for line in database.iterdump() if "llm_bots_heartbeat" not in line]


@pytest.fixture(scope="module", params=[PRODUCTION, DEMO], ids=["STUDY", "DEMO"])
def server(request, tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    env = request.param | {"LLM_MODEL": "openai:stand-in"}
    with Loopback() as provider, lab.server(env=env | provider.env) as server:
        server.walk = Walk(server, provider)
        yield server


@pytest.fixture
def walk(server):
    """Whatever the test tries must leave no trace."""
    before = server.walk.stored()
    yield server.walk
    server.http.get("/sessions")  # it queues behind whatever has been begun
    assert server.walk.stored() == before
    assert server.walk.provider.calls == []


def tries(walk, path, headers=None):
    with browser_like(base_url=walk.server.url, headers=headers) as client:
        yield client.get(path)
        yield client.post(path, data=walk.message)
        yield client.post(path, json=walk.message)


def test_every_route_has_an_audience_and_few_are_open(walk):
    assert [route for route in walk.routes if not route["audience"]] == []
    assert {route["path"] for route in walk.routes if route["audience"] == "anyone"} == OPEN


def test_the_admins_pages_send_a_stranger_and_a_seats_holder_to_the_login(walk):
    for route in walk.of("admin", sockets=False):
        for code in (walk.session.code, walk.session.codes[0]):
            path = f"{walk.path(route, code)}?participant_code={walk.session.codes[0]}"
            for response in tries(walk, path):
                assert (response.status_code, response.headers["location"]) == (302, "/login"), path


def test_the_admins_sockets_take_no_message_of_theirs(walk):
    for route in walk.of("admin", sockets=True):
        path = f"{walk.path(route, walk.session.code)}?participant_code={walk.session.codes[0]}"
        for message in (walk.message, [walk.session.code]):
            assert send_at_once(walk.server, path, message) == REFUSED, path


def test_another_sites_page_cannot_use_the_admins_login(walk):
    foreign = walk.cookie | {"Origin": "https://example.org"}
    for route in walk.of("admin", sockets=False):
        for response in tries(walk, walk.path(route, walk.session.code), foreign):
            assert response.status_code == 403, route
    for route in walk.of("admin", sockets=True):
        path = walk.path(route, walk.session.code)
        assert send_at_once(walk.server, path, walk.message, foreign)[0] == 403, route


def test_the_rest_api_needs_its_key(walk):
    for route in walk.of("admin_by_key", sockets=False):
        for headers in ({}, {"otree-rest-key": "a-guess"}):
            for response in tries(walk, walk.path(route, walk.session.code), headers):
                assert response.status_code == 403, route


def test_a_seats_pages_need_its_code_which_even_the_admin_must_give(walk):
    for route in walk.of("seat", sockets=False):
        for response in tries(walk, walk.path(route, walk.session.code), walk.cookie):
            is_empty = route["name"] == "Help" and response.json() == {"is_over": True}
            assert is_empty or response.status_code in (404, 405), route


def test_a_seats_sockets_need_its_own_code(walk):
    for route in walk.of("seat", sockets=True):
        for code in (None, walk.session.code, walk.session.codes[1]):
            path = walk.seats_socket(route, code)
            assert send_at_once(walk.server, path, walk.message, walk.cookie) == REFUSED, path


def test_those_who_may_do_get_in(server):
    walk = server.walk
    assert Person(walk.session.link(1)).response.status_code == 200
    for route in walk.of("seat", sockets=True):
        path = walk.seats_socket(route, walk.session.codes[0])
        assert send_at_once(server, path, {}) != REFUSED, path
    for route in walk.of("admin", sockets=True):
        path = walk.path(route, walk.session.code)
        assert send_at_once(server, path, [], walk.cookie)[::2] != (101, 1008), path
    for route in walk.of("admin", sockets=False):
        response = server.http.options(walk.path(route, walk.session.code))
        assert response.status_code != 403, route
        assert response.headers.get("location") != "/login" or route["name"] == "Logout", route
