"""Scripted answers for the loopback server."""

import itertools
import re
import threading


def asks(call, field):
    return field in (call.schema or {}).get("properties", {})


def by_field(**answers):
    """Answer a form that has one of these fields as given, and any other form validly."""

    def answer(call):
        return next((reply for field, reply in answers.items() if asks(call, field)), None)

    return answer


def in_turn(field, *replies):
    """Give these replies to the form with this field, and then the last one for ever."""
    queue = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda call: next(queue) if asks(call, field) else None


def own_number(call):
    """For the fragile app: the seat's own number."""
    return {"number": int(re.search(r"You are P(\d+)", call.text)[1])}


class Gate:
    """Holds every call until it is opened."""

    def __init__(self, answer=lambda call: None):
        self._answer = answer
        self._opened = threading.Event()

    def __call__(self, call):
        self._opened.wait(120)
        return self._answer(call)

    def open(self):
        self._opened.set()


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]
