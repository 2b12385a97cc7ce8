"""Passes calls and messages between people and the experimenter. Machines get none."""

from collections.abc import Mapping, Sequence
from typing import Any

from llm_bots.errors import LabError
from llm_bots.journal import events
from llm_bots.journal.events import Event
from llm_bots.journal.seats import Seat

LONGEST_TEXT = 1000
_MOST_CALLS = 100


def send(chosen: Sequence[Seat], text: str, *, is_reply: bool) -> None:
    """Send a message to the people among these seats, also to those still to come.

    A reply closes their call.
    """
    people = [seat for seat in chosen if seat.kind == "human"]
    if not 1 <= len(text := text.strip()) <= LONGEST_TEXT:
        raise LabError(f"A message has 1 to {LONGEST_TEXT:,} characters, and this has {len(text)}.")
    if not people:
        raise LabError("Only people get messages, and no person has that seat.")
    events.add_to_each(people, "message", text)
    for seat in people if is_reply else ():
        close_call(seat, "experimenter")


def close_call(seat: Seat, by: str) -> None:
    if for_page(seat)["has_called"]:
        events.add(seat, "call_closed", by)


def take_note(seat: Seat, note: Mapping[str, Any]) -> None:
    """Act on what a person's page has sent."""
    if isinstance(words := note.get("call"), str):
        is_allowed = len(events.of_seat(seat, "called")) < _MOST_CALLS
        if is_allowed and not for_page(seat)["has_called"]:
            events.add(seat, "called", words.strip()[:LONGEST_TEXT])
    elif note.get("cancel"):
        close_call(seat, "person")
    elif "read" in note and note["read"] in for_page(seat)["messages"]:
        events.add(seat, "message_read", note["read"])


def for_page(seat: Seat) -> dict[str, Any]:
    """Return whether the person's call is open, and the messages that they have not closed."""
    has_called, unread = False, []
    for each in events.of_seat(seat, "called", "call_closed", "message", "message_read"):
        if each.event == "message":
            unread.append(each.detail)
        elif each.event == "message_read":
            unread.remove(each.detail)
        else:
            has_called = each.event == "called"
    return {"has_called": has_called, "messages": unread}


def open_calls(session_code: str) -> dict[str, Event]:
    """Return the calls that are still open, by participant code and the oldest first."""
    calls: dict[str, Event] = {}
    for each in events.of_kinds(session_code, "called", "call_closed"):
        if each.event == "called":
            calls[each.participant_code] = each
        else:
            del calls[each.participant_code]
    return calls
