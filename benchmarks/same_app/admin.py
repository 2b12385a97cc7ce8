"""What the experimenter does: creates a session, advances people, and downloads the data."""

# The helpers in tests/support have no annotations.
# mypy: allow-untyped-calls

import json
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import httpx

from benchmarks.same_app.sockets import Socket
from tests.support.lab import Server, csrf_token, rows_of

PASSWORD = "the password of a throwaway server"
ROOM = "lab"
REST_KEY = "the-key-of-a-throwaway-server"


class Admin:
    def __init__(self, server: Server, has_console: bool) -> None:
        self._server = server
        self._http: httpx.Client = server.http
        self._has_console = has_console
        self._http.headers["otree-rest-key"] = REST_KEY
        self._token = csrf_token(self._http.get("/login").text)
        server.log_in(PASSWORD)

    def create_by_rest(
        self, config: str, people: int, changes: Mapping[str, float], room: str | None = None
    ) -> str:
        """Gives the session's code."""
        body = {
            "session_config_name": config,
            "num_participants": people,
            "modified_session_config_fields": changes,
            "room_name": room,
        }
        return str(self._http.post("/api/sessions", json=body).raise_for_status().json()["code"])

    def create_by_socket(self, config: str, people: int, changes: Mapping[str, float]) -> str:
        form = {"session_config": config, "num_participants": str(people)}
        form |= {f"{config}.{key}": str(value) for key, value in changes.items()}
        # As in a browser, each box that is ticked by default is sent.
        [defaults] = (each for each in self._configs() if each["name"] == config)
        form |= {f"{config}.{key}": "on" for key, value in defaults.items() if value is True}
        with closing(Socket(self._server, "/create_session")) as socket:
            socket.send(form)
            while "progress" in (answer := json.loads(socket.receive())):
                pass
        if "session_url" not in answer:
            raise ConnectionError(f"No session was created: {answer}")
        return str(answer["session_url"]).rpartition("/")[2]

    def _configs(self) -> Any:
        return self._http.get("/api/session_configs").raise_for_status().json()

    def entrances(self, session: str) -> tuple[list[str], str]:
        """The participants' codes, and the path of the link that they can share."""
        found = self._http.post(f"/api/get_session/{session}").raise_for_status().json()
        seats = sorted(found["participants"], key=lambda seat: seat["id_in_session"])
        link = httpx.URL(found.get("room_url") or found["session_wide_url"])
        return [seat["code"] for seat in seats], link.path

    def advance_slowest(self, session: str) -> httpx.Response:
        form = {"csrftoken": self._token, "advancemode": "all"}
        return self._http.post(f"/AdvanceSession/{session}", data=form)

    def look_at_the_console(self, session: str, seat: int) -> None:
        """Stock has none, so any code of an app's that this runs shows as a difference."""
        for path in ("", "/state", f"/seat/{seat}/page") if self._has_console else ():
            self._http.get(f"/llm_bots/console/{session}{path}").raise_for_status()

    def export(self, name: str, **query: str) -> list[dict[str, str]]:
        response = self._http.get(f"/api/export_{name}", params=query).raise_for_status()
        return list(rows_of(response.text))
