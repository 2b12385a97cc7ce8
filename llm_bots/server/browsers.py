"""Tells a person's open page how things stand. Its script is `static/llm_bots/watch.js`."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import urlencode

from llm_bots.journal import events, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import disclosure_for
from llm_bots.language import gettext, ngettext
from llm_bots.otree_internals import groups, participants
from llm_bots.otree_internals.access.entrances import Notice, speak_to
from llm_bots.otree_internals.hooks import timers, watching
from llm_bots.seat.talk import typists
from llm_bots.server import absence, intercom
from llm_bots.server.watch import seconds_away

# A page that is loading again has no socket for a moment.
_DISCONNECTED_SECONDS = 10
_TYPING_SECONDS = 4


def script(seat: Seat, participant: Any, *, has_chat: bool = False, **data: object) -> str:
    """Return the HTML that keeps a page in touch with the lab. `data` is for the script."""
    query = {"participant_code": seat.participant_code}
    query |= {"chat": "1"} if has_chat else {}
    data["socket"] = f"{watching.PATH}?{urlencode(query)}"
    data["state"] = json.dumps(_state(seat, participant, has_chat=False))
    data["words"] = json.dumps(_words(), ensure_ascii=False)
    attributes = " ".join(f'data-{name}="{escape(str(value))}"' for name, value in data.items())
    return Notice("watch", {"attributes": attributes}).html()


def look(query: Mapping[str, str], notes: Sequence[str]) -> dict[str, Any]:
    """Act on the notes that a page has sent over its socket, and return its state."""
    seat = seats.find(query.get("participant_code", "")[:16].replace("\0", ""))
    participant = participants.find(seat.participant_code) if seat else None
    if seat is None or seat.kind != "human" or seat.ending == "turned_away":
        return {"reload": True}
    speak_to(participant)
    if notes or seat.absence == "silent":  # whatever the page sends, the person has touched it
        absence.note_return(seat)
    for note in map(_read, notes):
        intercom.take_note(seat, note)
        if note.get("typing") and query.get("chat"):
            typists.note(seat.participant_code, _TYPING_SECONDS)
    state = _state(seat, participant, has_chat=bool(query.get("chat")))
    return state | {"is_idle": False} if notes else state


def _read(note: str) -> dict[str, Any]:
    try:
        return dict(json.loads(note))
    except (ValueError, TypeError, RecursionError):
        return {}


def _state(seat: Seat, participant: Any, *, has_chat: bool) -> dict[str, Any]:
    left = timers.seconds_left(participant)
    since = participants.progress_of(seat.participant_code).since or 0 if left is not None else 0
    added = events.seconds_added(seat, since) if since else 0
    typing = typists.others_in_group(participant) if has_chat else 0
    return {
        "page_index": participants.page_index(participant),
        "paused": timers.is_paused(seat.session_code) and seat.state != "done",
        "seconds_left": left,
        "seconds_added": added,
        "about_time": _about_time(added) if added else "",
        "may_be_untrue": bool(seat.told_is_stale),
        "told": str(seat.told_version or 0),
        "is_idle": bool(seat.absence) and seat.state != "done",
        "is_hurried": seat.hurried_on_page == participants.page_index(participant),
        "chat": about_the_chat(participant) if has_chat else "",
        "typists": typing,
        "about_typists": _about_typists(typing) if typing else "",
        **intercom.for_page(seat),
    }


def _about_time(seconds: int) -> str:
    return ngettext(
        "The experimenter has given you {count} second more.",
        "The experimenter has given you {count} seconds more.",
        seconds,
    )


def _about_typists(count: int) -> str:
    return ngettext("Another participant is typing…", "{count} others are typing…", count)


def _words() -> dict[str, str]:
    """Return what the script may have to say, also while it cannot reach the lab."""
    return {
        "cutOff": gettext("The connection to the lab is lost. Please keep this page open."),
        "away": gettext("The lab has a technical problem. Your time stands still."),
        "paused": gettext("The experimenter has paused the session. Your time stands still."),
        "kept": gettext("Your answer is kept, and will be sent."),
        "idle": gettext(
            "Are you still there? Press a key or touch the page, or the others go on without you."
        ),
        "hurried": gettext(
            "Others are waiting for you. Please go on now, or the study will soon go on "
            "without you."
        ),
        "help": gettext("Help"),
        "summary": gettext("Call the experimenter"),
        "about": gettext("What is it about? You can leave this empty."),
        # Translators: the button that calls the experimenter, by a note and not by telephone.
        "call": gettext("Call"),
        "called": gettext("The experimenter has been called."),
        "cancel": gettext("I no longer need help"),
        "unreached": gettext("The lab cannot be reached. Please try again in a moment."),
        "from": gettext("From the experimenter:"),
        "close": gettext("Close the message"),
    }


def about_the_chat(participant: Any) -> str:
    """Return a sentence if others in the group are not there to read the chat, or else ""."""
    player, index = participants.player(participant), participants.page_index(participant)
    codes = groups.codes_in_group(player) if player else []
    others = [seat for code in codes if code != participant.code and (seat := seats.find(code))]
    gone = [other for other in others if not _may_read(other, index)]
    if len(gone) < len(others) or not others:
        # A rule never was in the chat, and people may not have been told that it is one.
        count = sum(other.kind != "baseline" for other in gone)
        if not count:
            return ""
        return ngettext(
            "{count} of the other participants has left the chat.",
            "{count} of the other participants have left the chat.",
            count,
        )
    if disclosure_for(player) == "seats" and all(other.kind == "baseline" for other in others):
        return ngettext(
            "The other participant is a computer rule, and will neither read this chat nor write "
            "in it. You can go on.",
            "The other participants are rules, and will neither read this chat nor write in it. "
            "You can go on.",
            len(others),
        )
    return ngettext(
        "The other participant has left the chat. You can go on.",
        "The other participants have left the chat. You can go on.",
        len(others),
    )


def _may_read(seat: Seat, page_index: int) -> bool:
    place = participants.progress_of(seat.participant_code)
    if seat.kind == "baseline" or place.page_index > page_index:
        return False
    if seat.kind != "human" or not seat.came_at:
        return True
    return seconds_away(seat, timers.clock(seat.session_code)) < _DISCONNECTED_SECONDS
