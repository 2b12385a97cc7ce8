"""Opens and submits a participant's pages in-process, by the code that serves a browser.

Every function here runs inside `database.under_lock`.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from otree import constants
from otree.api import Currency, Page, WaitPage
from otree.channels import utils as channels
from otree.common import ADMIN_SECRET_CODE
from otree.database import BaseCurrencyType, DecimalFieldType
from otree.lookup import get_page_lookup
from otree.models import Participant
from sqlalchemy import types
from starlette.datastructures import FormData
from starlette.requests import Request

from llm_bots.otree_internals import database
from llm_bots.otree_internals.hooks import timers
from llm_bots.otree_internals.hooks.submissions import Recorder, is_decision
from llm_bots.otree_internals.repairs import transactions
from llm_bots.otree_internals.tracing.own_rules import has_rule
from llm_bots.page.view import FormField


@dataclass(frozen=True)
class Finished:
    """The place of a participant who has no pages left, or whose session has been deleted."""


@dataclass(frozen=True)
class OnWaitPage:
    """The place of a participant who is waiting for others."""

    page_index: int
    page: str
    #: The channels on which oTree would tell a browser to reload.
    channels: tuple[str, ...]
    by_arrival: bool
    app: str
    is_live: bool


@dataclass(frozen=True)
class Shown:
    """A page as a participant is shown it, with its form."""

    page_index: int
    app: str
    round_number: int
    page: str
    html: str = field(repr=False)
    form: Mapping[str, FormField]
    explain_each_field: bool = False
    is_decision: bool = True
    is_last: bool = False
    #: When the page times out, in seconds since the epoch, unless the session stops meanwhile.
    deadline: float | None = None
    has_live_method: bool = False
    #: Whether an absent person gets the page's whole time, or `None` if the page does not say.
    waits_for_the_absent: bool | None = None

    @property
    def name(self) -> str:
        return f"{self.app}.{self.page}"


Place = Finished | OnWaitPage | Shown


def open_page(code: str, *, is_reload: bool = False) -> Place:
    """Follow the redirects to the page that this participant is on.

    On a server, the app draws a page that has been sent before only for a reload.
    """
    transactions.reload_as_after_a_commit()  # first, or the participant would be loaded twice
    participant: Any = Participant.objects_first(code=code)
    if participant is None:
        return Finished()
    participant.initialize(None)
    while participant._index_in_pages <= participant._max_page_index:
        page = _new_request(code, "GET")
        page._is_reloaded = is_reload
        response = page.inner_dispatch(page.request)
        if response.status_code == 200:
            return _place(page, response)
    return Finished()


def pass_wait_pages(code: str) -> None:
    """Arrive at any wait pages that come next, and leave the next page for its person to open."""
    participant: Any = Participant.objects_get(code=code)
    while participant._index_in_pages <= participant._max_page_index:
        page = _new_request(code, "GET")
        is_a_wait_page = isinstance(page, WaitPage)
        if not is_a_wait_page or page.inner_dispatch(page.request).status_code == 200:
            return


def submit(
    code: str,
    page_index: int,
    form: Mapping[str, str] | None,
    record: Recorder | None = None,
    unseen: Sequence[str] = (),
    *,
    may_be_late: bool = False,
) -> Shown | None:
    """Post a form, or `None` for no decision. Return the page if oTree rejects the form.

    Nothing is posted if the participant has been moved on, and no form after the page's timer
    unless it `may_be_late`.
    The form is accepted without the fields in `unseen`. `record` is called if it is accepted, in
    place of the recorder of browsers' forms.
    """
    participant: Any = Participant.objects_first(code=code, _index_in_pages=page_index)
    if participant is None:
        return None
    deadline = _deadline(participant)
    is_late = form is not None and deadline is not None and deadline < time.time()
    if is_late and not may_be_late:
        form = record = None
    if form is None:
        form = {constants.timeout_happened: "1", constants.admin_secret_code: ADMIN_SECRET_CODE}
    page = _new_request(code, "POST")
    page._form_data, page._recorder, page._unseen_fields = FormData(form), record, unseen
    response = page.inner_dispatch(page.request)
    if response.status_code == 200:
        if is_late and may_be_late and not field_names(page):
            return submit(code, page_index, None)  # only its timer ends this page
        return shown(page, response.body.decode())
    # As for a browser, the decision stands even if the next page fails.
    database.keep_work_so_far()
    return None


def has_more_pages(code: str, *, may_ask_the_app: bool = True) -> bool:
    """Say whether any later page would be displayed, as things stand.

    Whatever an `is_displayed` stores or draws is undone. Unasked, it is taken to say no.
    """
    participant: Any = Participant.objects_get(code=code)
    later = range(participant._index_in_pages + 1, participant._max_page_index + 1)
    classes = {i: get_page_lookup(participant._session_code, i).page_class for i in later}
    pages = {index: page for index, page in classes.items() if not issubclass(page, WaitPage)}
    if any(page.is_displayed is Page.is_displayed for page in pages.values()):
        return True
    if not (pages and may_ask_the_app):
        return False
    with transactions.without_a_trace():
        try:
            return any(_is_displayed(code, index) for index in pages)
        except Exception:
            return True  # it rests on what is still to be decided


def _is_displayed(code: str, page_index: int) -> bool:
    Participant.objects_get(code=code)._index_in_pages = page_index
    return bool(page_of(code)._is_displayed())


def has_rule_for_missing(code: str, page: Shown) -> bool:
    """Say whether the app has its own rule for when this page's form gets no answer."""
    session_code = Participant.objects_get(code=code)._session_code
    return has_rule(get_page_lookup(session_code, page.page_index).page_class, page.form)


def player_on(code: str, page: Shown) -> Any:
    return Participant.objects_get(code=code).get_player(page.app, page.round_number)


def _new_request(code: str, method: str) -> Any:
    """Return the participant's page, with values reloaded as a browser's request finds them."""
    transactions.reload_as_after_a_commit()
    return page_of(code, method)


def page_of(code: str, method: str = "GET") -> Any:
    """Return oTree's object for the page that this participant is on, ready for a request."""
    participant: Any = Participant.objects_get(code=code)
    lookup = get_page_lookup(participant._session_code, participant._index_in_pages)
    scope = {
        "type": "http",
        "method": method,
        "path": participant._url_i_should_be_on(),
        "query_string": b"",
        "headers": [],
    }
    page = lookup.page_class(scope, None, None)
    page.request = Request(scope)
    # No view has oTree's debug panel, which would make each seat's page unlike the others.
    page.is_debug, page._get_debug_tables = False, lambda _: []
    page.set_attributes(participant)
    return page


def _place(page: Any, response: Any) -> OnWaitPage | Shown:
    if constants.wait_page_http_header not in response.headers:
        return shown(page, response.body.decode())
    session, index = page._session_pk, page._index_in_pages
    if page.wait_for_all_groups:
        release = channels.subsession_wait_page_name(session, index)
    elif page.group_by_arrival_time:
        release = channels.gbat_group_name(session, index)
    else:
        release = channels.group_wait_page_name(session, index, page.player.group_id)
    advance = channels.auto_advance_group(page.participant.code)
    return OnWaitPage(
        index,
        type(page).__name__,
        (release, advance),
        page.group_by_arrival_time,
        page._lookup.app_name,
        is_live=bool(page.live_method) or b"_js-otree-chat-" in response.body,
    )


def field_names(page: Any) -> Sequence[str]:
    """Return the names in the form that oTree has made for this page.

    To ask the page itself would run `get_form_fields` again.
    """
    return getattr(page, "_field_names", ())


def shown(page: Any, html: str) -> Shown:
    page.remaining_timeout_seconds()  # starts the clock, if the template has not
    names = field_names(page)
    model = type(page.get_object()) if names else None
    return Shown(
        page_index=page._index_in_pages,
        app=page._lookup.app_name,
        round_number=page.round_number,
        page=type(page).__name__,
        html=html,
        form={name: _form_field(getattr(model, name)) for name in names},
        explain_each_field=getattr(page, "explain_each_field", False),
        is_decision=is_decision(page),
        is_last=getattr(page, "is_last", False)
        or page._index_in_pages == page.participant._max_page_index,
        deadline=_deadline(page.participant),
        has_live_method=bool(page.live_method),
        waits_for_the_absent=getattr(page, "waits_for_the_absent", None),
    )


def _deadline(participant: Any) -> float | None:
    left = timers.seconds_left(participant)
    return None if left is None else time.time() + left


def _form_field(column: Any) -> FormField:
    required = not column.form_props.get("blank")
    if isinstance(column.type, types.Boolean):
        return FormField("boolean", required)
    if isinstance(column.type, types.Integer):
        return FormField("integer", required)
    if isinstance(column.type, BaseCurrencyType):
        return FormField("decimal", required, Currency.get_num_decimal_places())
    if isinstance(column.type, DecimalFieldType):
        return FormField("decimal", required, column.type.unit.input_places)
    return FormField("decimal" if isinstance(column.type, types.Float) else "text", required)
