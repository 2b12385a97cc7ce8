"""Lets the lab steer the groups that form on a wait page with `group_by_arrival_time`."""

from collections.abc import Callable, Iterator
from functools import partial, update_wrapper
from typing import Any

from otree import settings
from otree.common import get_constants, get_models_module
from otree.constants import get_role, get_roles
from otree.models import BaseSubsession, Participant

from llm_bots.otree_internals.patching import Hook, around, label

_METHOD = "group_by_arrival_time_method"

#: Gives the group that the app would form from these players, if any.
Method = Callable[[list[Any]], list[Any] | None]


def groups_by_arrival(app: str) -> bool:
    return bool(get_models_module(app).Subsession._has_group_by_arrival_time())


def has_own_method(app: str) -> bool:
    method = _method_of(app)
    return getattr(method, "__wrapped__", method) is not getattr(BaseSubsession, _METHOD)


def places(app: str) -> list[str]:
    """Return the role of each place in a group, or "". With no set size, there are no places."""
    constants = get_constants(app)
    size = constants.get_normalized("players_per_group") or 0
    return [get_role(get_roles(constants), number) for number in range(1, size + 1)]


def form_groups_with(form: Callable[[str, list[Any], Method], list[Any] | None]) -> None:
    """Put `form(app, waiting_players, method)` in front of every app's own method."""

    def in_front(app: str, original: Any, subsession: Any, waiting: list[Any]) -> Any:
        own = partial(original, subsession)
        return form(app, waiting, own) if waiting else own(waiting)

    for app in filter(groups_by_arrival, settings.OTREE_APPS):
        original, target = _method_of(app), _target(app)
        label(target, "group_by_arrival_time_method", Hook("Keeps the mix of people and machines."))
        setattr(target, _METHOD, update_wrapper(partial(in_front, app, original), original))


def hold_back_while(must_wait: Callable[[str, Iterator[str]], bool]) -> None:
    """Form no group while `must_wait(session_code, codes of those who are still to come)`."""

    @around(
        BaseSubsession,
        "_gbat_try_to_make_new_group",
        Hook("Waits for machines that are still to come."),
    )
    def try_to_group(original: Callable[[Any, int], Any], subsession: Any, page_index: int) -> Any:
        code = subsession.session.code
        is_held = must_wait(code, _on_their_way(code, page_index))
        return None if is_held else original(subsession, page_index)


def _on_their_way(session_code: str, page_index: int) -> Iterator[str]:
    """Yield the codes of those before this page, but not any left over at an earlier grouping."""
    behind = Participant.objects_filter(
        Participant._index_in_pages < page_index, _session_code=session_code
    )
    names = ("code", "_index_in_pages", "_gbat_page_index", "_gbat_grouped")
    columns = (getattr(Participant, name) for name in names)
    for code, index, waits_on, is_grouped in behind.with_entities(*columns):
        if is_grouped or waits_on != index:
            yield code


def behind(participant: Any) -> Iterator[str]:
    """Yield the codes of those who have yet to come to this participant's page."""
    return _on_their_way(participant._session_code, participant._index_in_pages)


def waiting_since(player: Any) -> tuple[int, int]:
    return player.participant._last_page_timestamp or 0, player.participant_id


def is_grouped(participant_code: str) -> bool:
    return bool(Participant.objects_get(code=participant_code)._gbat_grouped)


def current_app(participant_code: str) -> str:
    return str(Participant.objects_get(code=participant_code)._current_app_name)


def _target(app: str) -> Any:
    return get_models_module(app).Subsession.get_user_defined_target()


def _method_of(app: str) -> Any:
    return getattr(_target(app), _METHOD, getattr(BaseSubsession, _METHOD))
