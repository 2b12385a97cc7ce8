"""Hooks the links by which browsers come in, and can give them our pages for oTree's."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from otree.database import db
from otree.models import Participant, Session
from otree.room import ROOM_DICT, BaseRoom, NoLabelRoom
from otree.templating import render
from otree.views import participant as views
from otree.views.abstract import FormPageOrInGameWaitPage
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse

from llm_bots._base import prolific
from llm_bots.language import Language, current, language_of, speak
from llm_bots.otree_internals.patching import Hook, Repair, around, replace

_MOST_REMEMBERED = 10_000
_last_spoken: OrderedDict[str, Language] = OrderedDict()
_tabs: defaultdict[str, Counter[str]] = defaultdict(Counter)


@dataclass(frozen=True)
class Notice:
    """A page of our own, in place of oTree's."""

    template: str
    context: Mapping[str, Any]
    status: int = 200

    @classmethod
    def saying(cls, title: str, text: str, more: str = "", status: int = 200) -> "Notice":
        """Make a page with a title and a paragraph, followed by `more` as HTML."""
        return cls("Notice", {"title": title, "text": text, "more": more}, status)

    def html(self) -> str:
        return str(render(f"llm_bots/{self.template}.html", dict(self.context)).body.decode())

    def response(self) -> Any:
        return HTMLResponse(self.html(), self.status, {"Cache-Control": "no-store"})


@dataclass(frozen=True)
class Arrival:
    """A browser at a room's link, a session's link or a seat's own."""

    query: Mapping[str, str]
    cookies: dict[str, Any]
    room: str
    #: `None` if the room has no session.
    session: Any
    #: It is set only at a seat's own link.
    participant: Any = None

    @property
    def recruitment_id(self) -> str:
        return _recruitment_id(self.query)


def _recruitment_id(query: Mapping[str, str]) -> str:
    label = prolific.as_issued(query.get("participant_label", ""))
    return query.get("PROLIFIC_PID") or (label if prolific.is_id(label) else "")


def _speak_for(session: Any) -> None:
    speak(language_of(session.config) if session else None)


def speak_to(participant: Any) -> None:
    """Answer this request in the language of the participant's session."""
    _speak_for(participant.session)
    _last_spoken[participant.code] = current()
    _last_spoken.move_to_end(participant.code)
    if len(_last_spoken) > _MOST_REMEMBERED:
        _last_spoken.popitem(last=False)


def speak_from_memory(path: str) -> None:
    """Do as `speak_to` for whoever's code is in the address, while the database is away."""
    speak(next(filter(None, map(_last_spoken.get, path.split("/"))), None))


def withhold_from_links(participant: Any) -> None:
    """Keep room and session-wide links from handing out this participant.

    They hand out the first one who is not `visited`.
    """
    participant.visited = True


def labelled(session: Any, label: str) -> Any:
    """Return the participant to whom oTree's links lead anyone with this label, or `None`."""
    return session.pp_set.filter_by(label=label).first() if label else None


def unclaimed(session: Any) -> list[str]:
    """Return the codes of the participants whom oTree's links have yet to hand out, in order."""
    found = session.pp_set.filter_by(visited=False).order_by(Participant.id)
    return [code for (code,) in found.with_entities(Participant.code)]


def on_first_page(callback: Callable[[Any], None]) -> None:
    """Call back with each participant as they begin."""

    @around(Participant, "initialize", Hook("Notes that a person has begun."))
    def initialize(original: Callable[[Any, Any], None], participant: Any, label: Any) -> None:
        is_new = participant._index_in_pages == 0
        original(participant, label)
        if is_new:
            callback(participant)


def refuse_markup_in_labels() -> None:
    """Refuse labels with markup. Anyone can put one in a link, and the admin sees it as HTML."""

    @around(Participant, "set_label", Repair("A label is shown to the admin as HTML."))
    def set_label(original: Callable[[Any, Any], None], participant: Any, label: Any) -> None:
        if label and (set(label) & set('<>"') or not label.isprintable()):
            db.rollback()  # the seat has been marked as taken already
            raise HTTPException(400, 'participant_label may not hold <, > or ". Check your link.')
        original(participant, label)


def route_arrivals(
    admit: Callable[[Arrival], Notice | str | None],
    when_full: Callable[[Any], Any],
    visit: Callable[[str, Mapping[str, str]], Notice | None],
    after_the_last_page: Callable[[Any], Notice | None],
) -> None:
    """Let the callbacks answer at oTree's links, with a page or with `None` for oTree's way.

    `admit(arrival)` can also give a participant's code. If oTree then has no seat,
    `when_full(session)` gives a page or a participant to hand out.
    `visit(participant_code, query)` comes first at each of a seat's addresses.
    """

    def respond(arrival: Arrival, as_in_otree: Callable[[], Any]) -> Any:
        _speak_for(arrival.session)
        outcome = admit(arrival)
        if isinstance(outcome, str):
            return RedirectResponse(f"/InitializeParticipant/{outcome}", status_code=302)
        response = outcome.response() if outcome else as_in_otree()
        full = views.no_participants_left_http_response()
        if (response.status_code, response.body) != (full.status_code, full.body):
            return response
        if isinstance(spare := when_full(arrival.session), Notice):
            return spare.response()
        spare.visited = False
        return as_in_otree()

    @around(views.InitializeParticipant, "get", Hook("Notes a visit to a seat's link."))
    def start(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        code, query = request.path_params["code"], _with_label(request)

        def begin() -> Any:
            notice = visit(code, query)
            return notice.response() if notice else original(view, request)

        participant: Any = Participant.objects_first(code=code)
        if participant is None or not _recruitment_id(query):
            return begin()
        session = participant.session
        arrival = Arrival(query, request.session, room_of(session), session, participant)
        return respond(arrival, begin)

    @around(FormPageOrInGameWaitPage, "dispatch", Hook("Notes a visit to a page."))
    async def dispatch(original: Callable[[Any], Awaitable[None]], page: Any) -> None:
        query = QueryParams(page.scope["query_string"])
        if notice := visit(page.scope["path_params"]["participant_code"], query):
            await notice.response()(page.scope, page.receive, page.send)
        else:
            await original(page)

    @around(views.OutOfRangeNotification, "get", Hook("Shows the completion code."))
    def end(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        code = request.path_params["code"]
        if notice := visit(code, request.query_params):
            return notice.response()
        response = original(view, request)
        participant: Any = Participant.objects_get(code=code)
        # Anyone can type this address early, to fish for the completion code.
        has_ended = participant._index_in_pages > participant._max_page_index
        notice = after_the_last_page(participant) if has_ended else None
        return notice.response() if notice else response

    @around(views.SessionWideLink, "get", Hook("Leads a session's link to the lobby."))
    def join(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        session = Session.objects_first(_anonymous_code=request.path_params["anonymous_code"])
        if session is None:
            return original(view, request)
        arrival = Arrival(_with_label(request), request.session, room_of(session), session)
        return respond(arrival, lambda: original(view, request))

    @around(views.AssignVisitorToRoom, "get", Hook("Leads a room's link to the lobby."))
    def enter(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        room, query = ROOM_DICT.get(request.path_params["room_name"]), _with_label(request)
        _speak_for(room and room.get_session())
        if room is None or views.validate_room_visitor(room, dict(query)):
            return original(view, request)
        if not room.welcome_page and _recruitment_id(query):
            query = _add_to_query(request, welcome_page_ok="1")  # they have just pressed Start
        if room.welcome_page and not query.get("welcome_page_ok"):
            return original(view, request)
        arrival = Arrival(query, request.session, room.name, room.get_session())
        return respond(arrival, lambda: original(view, request))


def _with_label(request: Any) -> Mapping[str, str]:
    """Tidy Prolific's ids in the query, and give a recruit a `participant_label`.

    That label is all that oTree knows of, and a retyped id must lead to the same person.
    """
    query: Mapping[str, str] = request.query_params
    names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
    ids = {name: prolific.as_issued(query[name]) for name in names if name in query}
    label = query.get("participant_label", "")
    if recruit := _recruitment_id({**query, **ids}):
        # A label is stored as it was given, as in oTree, unless the lobby would refuse it.
        is_usable = label and label.isascii() and label.split() == [label]
        ids["participant_label"] = label if is_usable else prolific.as_issued(label) or recruit
    return _add_to_query(request, **ids) if ids else query


def _add_to_query(request: Any, **more: str) -> Mapping[str, str]:
    request._query_params = query = QueryParams(urlencode(dict(request.query_params) | more))
    return query


def room_of(session: Any) -> str:
    room = session.get_room()
    return room.name if room else ""


def on_room_left(callback: Callable[[Any, str, bool], None]) -> None:
    """Call back with the session that leaves a room, the room's name, and whether it is closed."""

    @around(BaseRoom, "set_session", Hook("Closes the lobby with the room."))
    def set_session(original: Callable[[Any, Any], None], room: Any, session: Any) -> None:
        earlier = room.get_session()
        original(room, session)
        if earlier and earlier is not session:
            callback(earlier, room.name, session is None)


def give_rooms_the_games_look() -> None:
    """Restyle oTree's welcome page and its wait for a session, but not a room's own page."""
    ours = {
        "otree/RoomWelcomePage.html": "llm_bots/RoomWelcome.html",
        "otree/WaitPageGeneric.html": "llm_bots/RoomWait.html",
    }
    replace(
        views,
        "render",
        lambda name, context: render(ours.get(name, name), context),
        Hook("Gives rooms the games' look."),
    )


def note_labels() -> None:
    """Note who is waiting in a room. Without a file of labels, oTree only counts them."""

    @around(NoLabelRoom, "presence_add", Hook("Notes which desk waits in a room."))
    def add(original: Callable[[Any, str], None], room: Any, label: str) -> None:
        original(room, label)
        _tabs[room.name] += Counter([label])

    @around(NoLabelRoom, "presence_remove", Hook("Notes which desk has left a room."))
    def remove(original: Callable[[Any, str], None], room: Any, label: str) -> None:
        original(room, label)
        _tabs[room.name] -= Counter([label])


def waiting_labels(name: str) -> list[str]:
    room: Any = ROOM_DICT.get(name)
    return list(room.present_list if room and room.has_participant_labels else _tabs.get(name, ()))
