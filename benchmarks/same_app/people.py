"""Plays one case: its people take turns, in an order and in ways that its seed decides."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from random import Random

import httpx

from benchmarks.same_app.admin import ROOM, Admin
from benchmarks.same_app.page import END, Page
from benchmarks.same_app.records import Case, Outcome, Place
from benchmarks.same_app.sockets import Socket
from tests.support.lab import Server

_MOST_MOVES = 300
_MOST_TRIES = 5
_LONGEST_ABSENCE_SECONDS = 90
_FORMS = ("an empty", "a partial", "an invalid", "a full")

FEATURES = [
    *("created by REST", "created in a room", "created by the admin's socket"),
    *("a participant label", "a shared link"),
    *("an accepted form", "a rejected form", "a reload", "the back button", "an old address"),
    *(f"a timeout with {form} form" for form in _FORMS),
    *("a timeout claimed too early", "advance slowest", "a live message", "a chat message"),
    *("a wait", "a release by socket", "ending on a page without a button"),
    *("ending after the last page", "a real expiry", "a look at the console"),
]


class PlayError(Exception):
    pass


@dataclass(eq=False)
class Person:
    name: str
    code: str
    #: Their latest, once they have come.
    page: Page = field(init=False)
    has_come: bool = False
    tries: int = 0
    is_gone: bool = False
    may_be_released: bool = False
    #: Those of their present page, by purpose.
    sockets: dict[str, Socket] = field(default_factory=dict)

    @property
    def index(self) -> int:
        return self.page.index if self.has_come else 0

    @property
    def is_waiting(self) -> bool:
        return self.has_come and self.page.is_wait_page

    @property
    def can_move(self) -> bool:
        if self.is_gone or self.index == END:
            return False
        if self.is_waiting:
            return self.may_be_released
        if not self.has_come or self.page.may_time_out:
            return True
        return self.page.has_button and self.tries < _MOST_TRIES


class Play:
    def __init__(self, case: Case, server: Server, admin: Admin, http: httpx.Client) -> None:
        self.case, self.outcome, self.session = case, Outcome(), ""
        self.people: list[Person] = []
        self._server, self._admin, self._http = server, admin, http
        self._draws = Random(f"people {case.seed}")
        self._log = server.lab.folder / "calls" / case.log
        self._log_read = self._log.stat().st_size if self._log.exists() else 0
        self._steps, self._step, self._shared_link = 0, "", ""
        # Closing one marks its person as absent, which could reach the server after a later page.
        self._old_wait_sockets: list[Socket] = []

    def moves(self) -> Iterator[None]:
        """Plays the case. Yields whenever the server may be used for another case."""
        self.outcome.began = time.time()
        try:
            yield from self._moves()
        finally:
            self.outcome.ended = time.time()
            self._close_sockets()

    def _moves(self) -> Iterator[None]:
        self._create()
        for _ in range(_MOST_MOVES):
            if ready := [person for person in self.people if person.can_move]:
                # The server would turn a page with a short timer itself, 7 s after it was opened.
                hurried = [p for p in ready if p.has_come and p.page.may_time_out]
                first = ready[:1] if self.case.leaves_on else hurried
                self._move(self._draws.choice(first or ready))
            elif any(person.is_gone for person in self.people):
                yield from self._wait_for_the_leaver()
            elif self._is_over():
                return
            else:
                self._advance_slowest()
            if not self.case.leaves_on:
                yield
        raise PlayError(f"It had not ended after {_MOST_MOVES} moves")

    def _is_over(self) -> bool:
        pages = [person.page for person in self.people]
        if any(page.is_wait_page or page.has_button for page in pages):
            return False
        if any(page.index != END for page in pages) and self._draws.random() < 0.7:
            return False
        for person in self.people:
            self._begin(f"{person.name} stays")
            self._hear_live_replies(person)
            ending = "after the last page" if person.index == END else "on a page without a button"
            self.outcome.events.append(f"ending {ending}")
        return True

    def _begin(self, what: str) -> None:
        self._steps += 1
        self._step = f"step {self._steps}: {what}"

    def _note(self, source: str, text: str, column: str = "") -> None:
        place, cells = Place(source, self._step, column), self.outcome.cells
        cells[place] = f"{cells[place]}\n{text}" if place in cells else text

    def _note_calls(self) -> None:
        if new := self._log.read_bytes()[self._log_read :] if self._log.exists() else b"":
            self._log_read += len(new)
            self._note("calls", new.decode().rstrip())

    def _note_response(self, response: httpx.Response) -> None:
        for hop in (*response.history, response):
            marks = [name for name in hop.headers if name.startswith("otree-")]
            words = [hop.request.method, hop.url.path, str(hop.status_code), *marks]
            self._note("responses", " ".join(words))
        self._note_calls()
        if response.status_code != 200:
            raise PlayError(f"{self._step}: {response.url.path} answered {response.status_code}")

    def _create(self) -> None:
        ways: dict[str, Callable[..., str]] = {
            "created by REST": self._admin.create_by_rest,
            "created in a room": partial(self._admin.create_by_rest, room=ROOM),
            "created by the admin's socket": self._admin.create_by_socket,
        }
        event, create = self._draws.choice(list(ways.items()))
        self._begin(event)
        changes = self._draws.choice([{}, {"stake": 12, "rate": 0.25, "participation_fee": 1.25}])
        self.session = create(self.case.config, self.case.people, changes)
        self._note_calls()
        codes, self._shared_link = self._admin.entrances(self.session)
        self.people = [Person(f"P{number}", code) for number, code in enumerate(codes, 1)]
        self.outcome.events += [event, *self.case.features]

    def _request(
        self, person: Person, what: str, path: str = "", form: dict[str, str] | None = None
    ) -> None:
        """Ask for a page or send a form, and follow the redirects."""
        was_at = person.index
        self._begin(f"{person.name} {what}" + (f" on {person.page.name}" if was_at else ""))
        self._hear_live_replies(person)
        method = "GET" if form is None else "POST"
        response = self._http.request(method, path or person.page.path, data=form)
        self._note_response(response)
        person.page = page = Page(response)
        person.has_come = True
        self._note("pages", page.html, "html")
        self._note("pages", page.minutes_left, "timer")
        person.may_be_released = False
        if page.index != was_at:
            self._enter_page(person)
        if page.takes_bids and "live" not in person.sockets:
            person.sockets["live"] = Socket(self._server, page.live_socket)
        for other in self.people:
            if other.is_waiting and other is not person and was_at <= other.index < page.index:
                other.may_be_released = True

    def _enter_page(self, person: Person) -> None:
        page, person.tries = person.page, 0
        if waited_on := person.sockets.pop("wait", None):
            self._old_wait_sockets.append(waited_on)
            if waited_on.received_so_far():
                self._note("sockets", "released", "wait page")
                self.outcome.events.append("a release by socket")
        while person.sockets:
            person.sockets.popitem()[1].close()
        if page.is_wait_page:
            self.outcome.events.append("a wait")
            person.sockets["wait"] = Socket(self._server, page.wait_socket)
            person.may_be_released = self._draws.random() < 0.15  # an impatient reload
        # A browser always opens it. Doing so in a third of the cases saves time.
        if page.labs_socket and self.case.seed % 3 == 1:
            person.sockets["lab"] = Socket(self._server, page.labs_socket)
            person.sockets["lab"].receive()
        if person is self.people[0] and page.name == self.case.leaves_on != "":
            person.is_gone = True

    def _move(self, person: Person) -> None:
        chance, events = self._draws.random(), self.outcome.events
        if not person.has_come:
            self._arrive(person)
        elif chance > 0.96:
            self._look_at_the_console(person)
        elif (page := person.page).is_wait_page:
            self._request(person, "looks again")
        elif page.takes_bids and self._draws.random() < 0.55:
            self._send_a_bid(person)
        elif page.chat and self._draws.random() < 0.5:
            self._chat(person)
        elif chance < 0.06:
            events.append("a reload")
            self._request(person, "reloads")
        elif chance < 0.09:
            events.append("an old address")
            self._request(person, "opens their link again", f"/InitializeParticipant/{person.code}")
        elif chance < 0.12 and not self.case.leaves_on:
            self._advance_slowest()
        elif chance < 0.35 and page.has_back_button:
            events.append("the back button")
            self._request(person, "goes back", form={"back_button": "{}"})
        elif page.minutes_left and (not page.has_button or self._draws.random() < 0.55):
            self._time_out(person)
        else:
            kind = self._draws.choices(_FORMS, [1, 1, 1, 15])[0]
            self._send_form(person, f"sends {kind} form", self._form(page, kind))

    def _arrive(self, person: Person) -> None:
        path, label = f"/InitializeParticipant/{person.code}", ""
        if self._draws.random() < 0.5:
            label = f"?participant_label=desk_{person.name}"
            self.outcome.events.append("a participant label")
            # A shared link gives the first free seat.
            if person is next(each for each in self.people if not each.has_come):
                path, label = self._shared_link, f"{label}&welcome_page_ok=1"
                self.outcome.events.append("a shared link")
        self._request(person, "arrives", path + label)

    def _form(self, page: Page, kind: str) -> dict[str, str]:
        answers = page.answers(self._draws)
        names = list(answers)
        # Stock oTree fails on a choice of money that is no number, which no browser sends.
        typed = [name for name in names if not page.is_a_choice(name)]
        if kind == "an empty":
            return self._draws.choice([{}, dict.fromkeys(typed, "")])
        if kind == "a partial":
            return {name: answers[name] for name in names[1:]}
        if kind == "an invalid" and names:
            name = self._draws.choice(names)
            return answers | {name: self._draws.choice(["many", "-99"]) if name in typed else "-99"}
        return answers

    def _send_form(self, person: Person, what: str, form: dict[str, str]) -> None:
        page = person.page
        person.tries += 1
        self._request(person, what, form=form)
        if person.page.has_errors:
            self.outcome.events.append("a rejected form")
        elif page.controls and "timeout_happened" not in form:
            self.outcome.events.append("an accepted form")
            for name in form:
                self.outcome.events += self.case.features_of_fields.get(name, [])

    def _time_out(self, person: Person) -> None:
        page, kind = person.page, self._draws.choice(_FORMS)
        if not page.may_time_out:
            self.outcome.events.append("a timeout claimed too early")
        elif page.controls:
            self.outcome.events.append(f"a timeout with {kind} form")
        form = self._form(page, kind) | {"timeout_happened": "1"}
        self._send_form(person, f"times out with {kind} form", form)

    def _advance_slowest(self) -> None:
        lowest = min(person.index for person in self.people)
        slowest = [person for person in self.people if person.index == lowest]
        self._begin("the admin advances the slowest")
        for person in slowest:
            self._hear_live_replies(person)
            # oTree would not answer on it once they have been moved.
            if socket := person.sockets.pop("live", None):
                socket.close()
        self._note_response(self._admin.advance_slowest(self.session))
        self.outcome.events.append("advance slowest")
        for person in slowest:
            self._request(person, "is moved", f"/InitializeParticipant/{person.code}")

    def _look_at_the_console(self, person: Person) -> None:
        self._begin(f"the admin looks at the console, and at {person.name}'s page")
        self._admin.look_at_the_console(self.session, self.people.index(person) + 1)
        self._note_calls()
        self.outcome.events.append("a look at the console")

    def _send_a_bid(self, person: Person) -> None:
        self._begin(f"{person.name} sends a live message on {person.page.name}")
        person.sockets["live"].send({"bid": self._draws.choice([10.33, 4, 7.5])})
        self._hear_live_replies(person)
        self.outcome.events.append("a live message")

    def _hear_live_replies(self, person: Person) -> None:
        """All that their socket has been sent, since the answer to "over" comes after it."""
        if socket := person.sockets.get("live"):
            socket.send("over")
            while json.loads(reply := socket.receive())["live_method_payload"] != "over":
                self._note("sockets", reply, f"live, to {person.name}")
                if not json.loads(reply)["otree_success"]:
                    raise PlayError(f"{self._step}: the live method failed")
            self._note_calls()

    def _chat(self, person: Person) -> None:
        self._begin(f"{person.name} chats on {person.page.name}")
        chat, body = person.page.chat, self._draws.choice(["Hello <there>", "=2+2", "größer?"])
        with closing(Socket(self._server, chat["socket_path"])) as socket:
            self._note("sockets", socket.receive(), "chat")
            socket.send({"body": body, "nickname_signed": chat["nickname_signed"]})
            self._note("sockets", socket.receive(), "chat")
        self.outcome.events.append("a chat message")

    def _wait_for_the_leaver(self) -> Iterator[None]:
        leaver, partner = self.people
        self._begin(f"{leaver.name} is gone, and {partner.name} waits")
        began = time.monotonic()
        self._close_sockets()
        socket = Socket(self._server, partner.page.wait_socket)
        while not socket.received_so_far():
            if time.monotonic() - began > _LONGEST_ABSENCE_SECONDS:
                raise PlayError(f"{self._step}: nobody moved the leaver on")
            yield
        socket.close()
        self._note_calls()
        self.outcome.events.append("a real expiry")
        leaver.is_gone = False
        self._request(leaver, "comes back")
        self._request(partner, "looks again")

    def _close_sockets(self) -> None:
        for person in self.people:
            self._old_wait_sockets += person.sockets.values()
            person.sockets.clear()
        while self._old_wait_sockets:
            self._old_wait_sockets.pop().close()
