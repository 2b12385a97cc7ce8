"""Makes arrivals at wait pages cheap, finds who waits for whom, and hooks their release."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from types import SimpleNamespace
from typing import Any

from otree.api import WaitPage
from otree.common import get_models_module
from otree.lookup import get_page_lookup
from otree.models import Participant
from sqlalchemy import and_, bindparam, func, select

from llm_bots.checks import Config
from llm_bots.otree_internals.database import execute, fetch
from llm_bots.otree_internals.hooks.schedules import pages_of
from llm_bots.otree_internals.patching import Hook, SpeedUp, around, replace
from llm_bots.otree_internals.repairs import lookups

# With this many left or fewer, oTree names them in its Monitor tab.
_NAMED_IN_MONITOR = 3

#: Takes the wait page, and its group or subsession.
Surrounding = Callable[[Any, Any], AbstractContextManager[None]]


def count_arrivals_in_sql() -> None:
    """Count the arrivals at a wait page in SQL.

    By itself, oTree loads every member at each arrival, so a round costs the group's size squared.
    """

    @around(WaitPage, "_tally_unvisited", SpeedUp("Counts arrivals in SQL."))
    def tally(original: Callable[[Any], tuple[bool, bool]], page: Any) -> tuple[bool, bool]:
        # Whoever arrives is not still to come, whatever their stored row says.
        lookups.flush_all_but(page.participant)
        query = _still_to_come(page.PlayerClass, _column(page))
        members, arriving = getattr(page.player, _column(page)), page.participant.id
        behind = fetch(query, id=members, index=page._index_in_pages, arriving=arriving)
        if len(behind) > _NAMED_IN_MONITOR:
            return False, False  # who is waiting matters only to the last to arrive
        return original(page)

    @around(WaitPage, "_get_default_body_text", SpeedUp("Counts by a compiled query."))
    def body_text(original: Callable[[Any], str], page: Any) -> str:
        def count() -> int:
            lookups.flush_all_but(page.participant)
            query = _size(page.PlayerClass, _column(page))
            return int(execute(query, id=getattr(page.player, _column(page))).scalar())

        # oTree still chooses the words.
        members = SimpleNamespace(player_set=SimpleNamespace(count=count))
        by_arrival = page.group_by_arrival_time
        return original(
            SimpleNamespace(group_by_arrival_time=by_arrival, _group_or_subsession=members)
        )

    def participants(page: Any, those: Any) -> Any:
        return lookups.run(_members(page.PlayerClass, _column(page)), id=those.id)

    replace(
        WaitPage,
        "_get_participants_for_this_waitpage",
        participants,
        SpeedUp("A baked query, run once where oTree runs it twice."),
    )


def surround_all_arrived(*surroundings: Surrounding) -> None:
    """Run `after_all_players_arrive` inside these scopes.

    It runs for a whole group, in the request of whoever came last.
    """

    @around(WaitPage, "_run_aapa_and_notify", Hook("Gives a group its own draws and virtual time."))
    def all_arrived(original: Callable[[Any, Any], None], page: Any, those: Any) -> None:
        with ExitStack() as stack:
            for surrounding in surroundings:
                stack.enter_context(surrounding(page, those))
            original(page, those)


def gathered_at(session_code: str, page_index: int, *, on_arrival: bool) -> dict[str, int]:
    """Return a number for each participant code, shared by those who wait for each other.

    It is empty for a page that is no wait page, or that forms groups unless `on_arrival`.
    """
    lookup = get_page_lookup(session_code, page_index)
    page = lookup.page_class
    if not issubclass(page, WaitPage) or (page.group_by_arrival_time and not on_arrival):
        return {}
    model = get_models_module(lookup.app_name).Player
    column = "subsession_id" if page.group_by_arrival_time else _column(page)
    players = model.objects_filter(subsession_id=lookup.subsession_id).join(Participant)
    return dict(players.with_entities(Participant.code, getattr(model, column)))


def forms_groups(session_code: str, page_index: int) -> bool:
    """Say whether this wait page groups people as they arrive."""
    return bool(get_page_lookup(session_code, page_index).page_class.group_by_arrival_time)


def has_fixed_groups(config: Config) -> bool:
    """Say whether people wait for others, in groups that do not form on arrival."""
    waits = [page for page in pages_of(config) if issubclass(page, WaitPage)]
    return bool(waits) and not any(page.group_by_arrival_time for page in waits)


def _column(page: Any) -> str:
    return "subsession_id" if page.wait_for_all_groups else "group_id"


@cache
def _members(model: Any, column: str) -> Any:
    is_member = getattr(model, column) == bindparam("id")
    return lookups.bake(
        lambda session: (
            session.query(model).join(Participant).filter(is_member).with_entities(Participant)
        ),
        *(model, column),
    )


@cache
def _size(player_model: Any, column: str) -> Any:
    return select([func.count()]).where(player_model.__table__.c[column] == bindparam("id"))


@cache
def _still_to_come(player_model: Any, column: str) -> Any:
    players, participants = player_model.__table__.c, Participant.__table__.c
    is_behind = and_(
        players[column] == bindparam("id"),
        participants.id == players.participant_id,
        participants._index_in_pages < bindparam("index"),
        participants.id != bindparam("arriving"),
    )
    # Machines arrive in order, so the search ends soonest from the back.
    behind = select([participants.id]).where(is_behind).order_by(players.id.desc())
    return behind.limit(_NAMED_IN_MONITOR + 1)
