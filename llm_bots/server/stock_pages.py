"""Adds our tabs to oTree's own admin pages, and marks the machines' seats there."""

import re
import socket
from html import escape

from llm_bots.journal import seats
from llm_bots.otree_internals.access.entrances import Notice
from llm_bots.otree_internals.hooks.admin import AdminPage

_TABS = {"SessionData": ("Console", "console"), "SessionDescription": ("Results", "results")}
_LINK = re.compile(r'<a href="[^"]*?/InitializeParticipant/(\w+)" class="participant-link".*?</a>')


def amend(page: AdminPage) -> str:
    html = page.html.replace("<html>", '<html lang="en">', 1)
    code = page.session.code if page.session else ""
    context = {"page": page.name, "session_code": code, "host": socket.gethostname()}
    html = html.replace("</head>", Notice("admin_head", context).html() + "</head>", 1)
    if not page.session:
        return html
    for stock, (title, path) in _TABS.items():
        following = f'<a class="nav-link {stock}"'
        link = f'<a class="nav-link {title}" href="/llm_bots/{path}/{code}">{title}</a>'
        html = html.replace(following, f'{link}</li><li class="nav-item">{following}', 1)
    if page.name == "RoomWithSession":
        monitor = f'<a href="/SessionMonitor/{code}">'
        console = (
            f'<a class="btn btn-primary me-3" href="/llm_bots/console/{code}">Open the console</a>'
        )
        html = html.replace(monitor, console + monitor, 1)
    return _without_machines_links(html, code) if "participant-link" in html else html


def _without_machines_links(html: str, session_code: str) -> str:
    # Someone who has been replaced still needs their link, to be paid or to come back.
    words = {
        seat.participant_code: f"A machine plays here: {escape(seat.model)}"
        for seat in seats.of_session(session_code)
        if seat.first_kind != "human"
    }
    return _LINK.sub(lambda link: words.get(link[1], link[0]), html)
