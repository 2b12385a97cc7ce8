"""Someone without the password, who writes to the admin's sockets of the storm's own server."""

import asyncio

from tests.support.sockets import send_at_once

_CONFIG = "ultimatum_models"


async def try_sockets(admin, session_code):
    """Gives each socket's path, and what was answered or done. `admin` is a client with the key."""
    form = {"session_config": _CONFIG, "num_participants": "2"}
    messages = {
        "/create_session": form,
        "/create_demo_session": form,
        "/delete_sessions": [session_code],
        f"/session_monitor/{session_code}": {},
        "/export": {},
    }
    tried = []
    for path, message in messages.items():
        _, answer, close = await asyncio.to_thread(send_at_once, admin.base_url, path, message)
        tried.append([path, "" if close and not answer else f"it was let in: {answer}"])
    # This queues behind whatever those have begun.
    listed = (await admin.get("/api/sessions")).raise_for_status().json()
    if any(session["config_name"] == _CONFIG for session in listed):
        tried[0][1] = "a session was created"
    if not any(session["code"] == session_code for session in listed):
        tried[2][1] = "the session was deleted"
    return tried
