"""Where browsers come in, and what they are sent."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import otree.api
from otree.database import db
from otree.models import Participant, Session
from otree.room import ROOM_DICT
from otree.templating import render
from otree.views import participant as views
from otree.views.abstract import FormPageOrInGameWaitPage
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse

from llm_bots.otree_internals import visits
from llm_bots.otree_internals.patching import around


@dataclass(frozen=True)
class Notice:
    """A page of our own, in place of oTree's."""

    template: str
    context: Mapping[str, Any]
    status: int = 200

    @classmethod
    def saying(cls, title: str, text: str, more: str = "", status: int = 200) -> "Notice":
        """A title and a paragraph, then `more` as HTML."""
        return cls("Notice", {"title": title, "text": text, "more": more}, status)

    def html(self) -> str:
        return str(render(f"llm_bots/{self.template}.html", dict(self.context)).body.decode())

    def response(self) -> Any:
        return HTMLResponse(self.html(), self.status, {"Cache-Control": "no-store"})


def withhold_from_links(participant: Any) -> None:
    """Room and session-wide links hand out the first participant who is not `visited`."""
    participant.visited = True


def on_first_page(callback: Callable[[Any], None]) -> None:
    """Call back with each participant as they begin."""

    @around(Participant, "initialize")
    def initialize(original: Callable[[Any, Any], None], participant: Any, label: Any) -> None:
        is_new = participant._index_in_pages == 0
        original(participant, label)
        if is_new:
            callback(participant)


def refuse_markup_in_labels() -> None:
    """Anyone can put a label in their link, and the admin's pages show it as HTML."""

    @around(Participant, "set_label")
    def set_label(original: Callable[[Any, Any], None], participant: Any, label: Any) -> None:
        if label and (set(label) & set('<>"') or not label.isprintable()):
            db.rollback()  # the seat has been marked as taken already
            raise HTTPException(400, 'participant_label may not hold <, > or ". Check your link.')
        original(participant, label)


def keep_browsers_out(notice_for: Callable[[str], Notice | None]) -> None:
    """The admin lists a link for every seat. A machine's shows a notice and changes nothing."""

    @around(views.InitializeParticipant, "get")
    def start(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        notice = notice_for(request.path_params["code"])
        return notice.response() if notice else original(view, request)

    @around(FormPageOrInGameWaitPage, "dispatch")
    async def dispatch(original: Callable[[Any], Awaitable[None]], page: Any) -> None:
        if notice := notice_for(page.scope["path_params"]["participant_code"]):
            await notice.response()(page.scope, page.receive, page.send)
        else:
            await original(page)


def after_the_last_page(notice_for: Callable[[Any], Notice | None]) -> None:
    @around(views.OutOfRangeNotification, "get")
    def end(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        response = original(view, request)
        participant: Any = Participant.objects_get(code=request.path_params["code"])
        # Anyone can type this address early, to fish for the completion code.
        has_ended = participant._index_in_pages > participant._max_page_index
        notice = notice_for(participant) if has_ended else None
        return notice.response() if notice else response


def add_to_pages(additions: Callable[[Any, Callable[[], visits.Shown]], tuple[str, str]]) -> None:
    """`additions(player, get_page)` gives HTML to stand before and after a page's form."""

    @around(otree.api.Page, "render_page")
    def render_page(original: Callable[[Any, Any], Any], page: Any, context: Any) -> Any:
        response = original(page, context)
        before, after = additions(page.player, lambda: visits.shown(page, response))
        if not (before or after):
            return response
        top, form, rest = response.body.decode().partition('<form class="otree-form"')
        inside, end, bottom = rest.partition("</form>")
        # Above oTree's own footer, where there is one.
        content, footer, tail = inside.partition('<div class="powered-by-otree">')
        return HTMLResponse("".join([top, before, form, content, after, footer, tail, end, bottom]))


def route_arrivals(admit: Callable[[Any, Any], Notice | str | None]) -> None:
    """`admit(session, request)` gives a page, a participant's code, or `None` for oTree's way."""

    def respond(session: Any, request: Any) -> Any:
        outcome = admit(session, request) if session else None
        if isinstance(outcome, str):
            return RedirectResponse(f"/InitializeParticipant/{outcome}", status_code=302)
        return outcome and outcome.response()

    @around(views.SessionWideLink, "get")
    def join(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        session = Session.objects_first(_anonymous_code=request.path_params["anonymous_code"])
        return respond(session, request) or original(view, request)

    @around(views.AssignVisitorToRoom, "get")
    def enter(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        room, query = ROOM_DICT.get(request.path_params["room_name"]), request.query_params
        may_pass = (
            room
            and (query.get("welcome_page_ok") or not room.welcome_page)
            and not views.validate_room_visitor(room, query)
        )
        session = room.get_session() if room and may_pass else None
        return respond(session, request) or original(view, request)
