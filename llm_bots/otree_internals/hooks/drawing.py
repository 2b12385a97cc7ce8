"""Adds to the pages that oTree draws, and sends one again without running the app's code."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from otree.api import Page, WaitPage
from starlette.responses import HTMLResponse

from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.patching import Hook, around
from llm_bots.otree_internals.repairs.transactions import without_a_trace

#: How oTree's template tells its countdown the time that is left.
TIMER_IN_HTML = re.compile(r"(?<=var remainingTimeoutSeconds = )[-+.\deE]+")
_WITHOUT_OLD_ERRORS = "<style>.otree-form-errors, .form-control-errors { display: none }</style>"


@dataclass(frozen=True)
class SentPage:
    """A page as it went to a browser or to a machine's seat."""

    page_index: int
    #: The HTML as the app drew it.
    html: str
    field_names: Sequence[str] = ()
    #: What the lab added above the form, and at its end.
    before: str = ""
    after: str = ""

    @property
    def whole(self) -> str:
        if not (self.before or self.after):
            return self.html
        top, form, rest = self.html.partition('<form class="otree-form"')
        inside, end, bottom = rest.partition("</form>")
        # Above oTree's own footer, where there is one.
        content, footer, tail = inside.partition('<div class="powered-by-otree">')
        return "".join([top, self.before, form, content, self.after, footer, tail, end, bottom])


@dataclass(frozen=True)
class OutgoingPage:
    """A page that is about to be sent, to a browser or to a machine's seat."""

    player: Any
    page_index: int
    html: str
    is_for_a_browser: bool
    is_answer_to_a_form: bool
    #: What was posted, if the page does not hold it and a script must fill it in.
    answers: Sequence[tuple[str, str]]
    #: Whether what has been typed is dropped when the page's timer ends.
    drops_unsent: bool
    read: Callable[[], visits.Shown]


#: Gives HTML to stand before a page's form, and at the form's end.
Addition = Callable[[OutgoingPage], tuple[str, str]]


@dataclass(frozen=True)
class Additions:
    """The functions that add to each page that is sent, and the one that keeps it."""

    to_pages: Sequence[Addition]
    #: Each takes the participant, and gives HTML for the end of a browser's wait page.
    to_wait_pages: Sequence[Callable[[Any], str]] = ()
    #: Takes the participant's code and each page that they are sent.
    keep: Callable[[str, SentPage], None] = lambda *_: None


_additions: list[Additions] = []


def add_to_pages(additions: Additions) -> None:
    _additions[:] = [additions]

    @around(Page, "render_page", Hook("Adds notices to a page, and keeps it."))
    def page(original: Callable[[Any, Any], Any], page: Any, context: Any) -> Any:
        response = original(page, context)
        if getattr(page, "_is_only_peeked_at", False):
            return response
        names = visits.field_names(page)
        return _send(page, SentPage(page._index_in_pages, response.body.decode(), names))

    @around(WaitPage, "render_page", Hook("Adds our script to a wait page, and keeps it."))
    def wait_page(original: Callable[[Any, Any], Any], page: Any, context: Any) -> Any:
        response = original(page, context)
        html = response.body.decode()
        additions.keep(page.participant.code, SentPage(page._index_in_pages, html))
        top, end, bottom = html.rpartition("</body>")
        if page.receive is None or not end:
            return response
        added = "".join(add(page.participant) for add in additions.to_wait_pages)
        return HTMLResponse(top + added + end + bottom)


def _send(page: Any, sent: SentPage, answers: Sequence[tuple[str, str]] = ()) -> Any:
    [additions] = _additions
    for addition in additions.to_pages:
        html = sent.whole
        drawn = OutgoingPage(
            page.player,
            sent.page_index,
            html,
            is_for_a_browser=page.receive is not None,
            is_answer_to_a_form=page.scope.get("method") == "POST",
            answers=answers,
            drops_unsent=hasattr(page, "affected_by_missing") and bool(sent.field_names),
            read=partial(visits.shown, page, html),
        )
        before, after = addition(drawn)
        sent = replace(sent, before=sent.before + before, after=sent.after + after)
    additions.keep(page.participant.code, sent)
    return HTMLResponse(sent.whole)


class Requested:
    """The page that a request is for. Each method but `peek` returns a response."""

    def __init__(self, page: Any) -> None:
        self._page = page
        self.participant: Any = page.participant
        self.page_index: int = page._index_in_pages
        self.app: str = page._lookup.app_name
        self.is_for_a_browser = page.receive is not None
        self.is_live = bool(page.live_method)

    def as_it_was(self, sent: SentPage) -> Any:
        """Return only what the app drew, for the lab's own reading. Nobody is sent it."""
        self._page._field_names = sent.field_names
        return HTMLResponse(sent.html)

    def again(self, sent: SentPage) -> Any:
        """Resend what the app drew, with the timer and the lab's additions up to date."""
        page = self._page
        page._field_names = sent.field_names
        html = TIMER_IN_HTML.sub(json.dumps(page.remaining_timeout_seconds()), sent.html)
        if "otree-form-errors" in html and _WITHOUT_OLD_ERRORS not in html:
            html = html.replace("</head>", f"{_WITHOUT_OLD_ERRORS}</head>", 1)
        posted = page._form_data.multi_items() if page._form_data else ()
        answers = [(name, value) for name, value in posted if isinstance(value, str)]
        return _send(page, SentPage(sent.page_index, html, sent.field_names), answers)

    def afresh(self) -> Any:
        """Have the app draw the page again, as at a reload, with posted answers filled in."""
        return _draw(self._page, self._page._form_data)

    def peek(self) -> str:
        """Return the HTML that the app would draw now, and undo what it stores or draws."""
        code = self.participant.code
        with without_a_trace():
            page = visits.page_of(code)
            page._is_only_peeked_at = True
            return str(_draw(page, None).body.decode())


def _draw(page: Any, posted: Any) -> Any:
    has_answers = posted and page.has_form()
    form = (
        page.get_form(formdata=posted, instance=page.get_object())
        if has_answers
        else page.get_form_or_mockform()
    )
    return page.render_page(page.get_context_data(form=form))


def before_drawing(instead: Callable[[Requested, bool], Any]) -> None:
    """Let `instead(page, is_wanted_again)` answer a GET, or return `None` to have it drawn.

    It is wanted again if the lab asks for it, and not a person or a script that reloads.
    """

    @around(Page, "get", Hook("Sends a page again without running the app's code."))
    def get(original: Callable[[Any], Any], page: Any) -> Any:
        is_wanted_again = (
            "llm_again" in page.request.query_params
            if page.receive is not None
            else not getattr(page, "_is_reloaded", False)
        )
        return instead(Requested(page), is_wanted_again) or original(page)
