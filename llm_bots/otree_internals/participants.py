"""Tells where participants are, mostly without loading their objects."""

from typing import Any, NamedTuple

from otree.channels import utils as channels
from otree.lookup import get_page_lookup
from otree.models import Participant
from sqlalchemy import and_, bindparam, select

from llm_bots.otree_internals.database import execute, fetch


class PageProgress(NamedTuple):
    """How far a participant has come through their pages."""

    label: str
    page_index: int
    last_index: int
    page: str
    is_waiting: bool
    #: When they finished their last page, in seconds since the epoch; `None` before they begin.
    since: int | None
    app: str
    round_number: int
    #: The app's own word in `participant.status`.
    status: str


_columns = Participant.__table__.c
_of_session = _columns._session_code == bindparam("session")
_LABELS = select([_columns.label]).where(and_(_of_session, _columns.label.isnot(None)))
_WAITING = select([_columns.code, _columns._last_page_timestamp]).where(
    and_(_columns.is_on_wait_page, _columns._last_page_timestamp > bindparam("earliest"))
)
_PROGRESS = select(
    [
        *(_columns.code, _columns.label, _columns._index_in_pages, _columns._max_page_index),
        *(_columns._current_page_name, _columns.is_on_wait_page, _columns._last_page_timestamp),
        *(_columns._current_app_name, _columns._round_number, _columns.status),
    ]
)
_PROGRESS_IN_SESSION = _PROGRESS.where(_of_session)
_PROGRESS_OF_ONE = _PROGRESS.where(_columns.code == bindparam("wanted"))


def labels(session_code: str) -> list[str]:
    return [label for (label,) in fetch(_LABELS, session=session_code)]


def progress(session_code: str) -> dict[str, PageProgress]:
    rows = fetch(_PROGRESS_IN_SESSION, session=session_code)
    return {row[0]: _progress(row) for row in rows}


def progress_of(code: str) -> PageProgress:
    return _progress(execute(_PROGRESS_OF_ONE, wanted=code).first())


def is_on_page(code: str, page_index: int) -> bool:
    return any(_progress(r).page_index == page_index for r in fetch(_PROGRESS_OF_ONE, wanted=code))


def _progress(row: Any) -> PageProgress:
    _, label, index, last, page, waiting, since, app, number, status = row
    place = (index, last, page or "", bool(waiting), since, app or "", number or 1)
    return PageProgress(label or "", *place, status)


def find(code: str) -> Any:
    return Participant.objects_first(code=code)


def of(player: Any) -> Any:
    """Return `player.participant`, but more quickly if it is not loaded yet."""
    return Participant.objects_get(id=player.participant_id)


def rounds_up_to(participant: Any, page_index: int) -> list[tuple[str, int]]:
    """Return the app and the number of each round that has begun by that page."""
    indexes = range(1, min(page_index, participant._max_page_index) + 1)
    pages = (get_page_lookup(participant._session_code, index) for index in indexes)
    return list(dict.fromkeys((page.app_name, page.round_number) for page in pages))


def player(participant: Any) -> Any:
    """Return their player in the current round, or `None` if they are on no page."""
    is_on_a_page = 0 < participant._index_in_pages <= participant._max_page_index
    return participant._get_current_player() if is_on_a_page else None


def has_later_pages(participant: Any) -> bool:
    return bool(participant._index_in_pages < participant._max_page_index)


def begin(participant: Any, label: str) -> None:
    if not participant.label:
        participant.set_label(label)  # the lab may have opened the seat before they came
    participant.initialize(label)


def page_index(participant: Any) -> int:
    return int(participant._index_in_pages)


def has_begun(participant: Any) -> bool:
    return bool(participant._index_in_pages)


def reload_browser(code: str) -> None:
    channels.sync_group_send(group=channels.auto_advance_group(code), data={"auto_advanced": True})


def waiting_since(earliest: float) -> dict[str, int]:
    """Return when each came, of those who came to a wait page after that time and still wait."""
    return dict(fetch(_WAITING, earliest=int(earliest)))
