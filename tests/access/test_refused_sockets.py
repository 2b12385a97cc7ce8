"""No message of a refused socket is ever handled."""

from tests.support.lab import PRODUCTION
from tests.support.sockets import send_at_once


def test_a_stranger_neither_creates_nor_deletes_a_session_nor_takes_the_room(lab):
    with lab.server(env=PRODUCTION) as server:
        server.http.headers["otree-rest-key"] = "the-key"
        own = server.create("ultimatum", 2, room="lab")
        form = {"session_config": "ultimatum_models", "num_participants": "2", "room_name": "lab"}
        messages = {
            "/create_session": form,
            "/create_demo_session": form,
            "/delete_sessions": [own.code],
            "/export": {},
        }
        for path, message in [*messages.items()] * 3:
            assert send_at_once(server, path, message) == (101, None, 1008)
        later = server.create("ultimatum", 2)  # it queues behind whatever those have begun
        exported = server.http.get("/api/export_wide").text
        assert len(exported.splitlines()) == 1 + 2 + 2
        assert [s["code"] for s in server.http.get("/api/sessions").json()] == [
            own.code,
            later.code,
        ]
        assert server.http.get("/api/rooms").json()[0]["session_code"] == own.code
