"""Puts a participant back as they were before they began, so that another person can be them."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import otree.api
import sqlalchemy
from otree.common import get_models_module, random_chars_8
from otree.database import DBSession, ExtraModel, db
from otree.lookup import get_page_lookup
from otree.models import BaseGroup, BasePlayer, BaseSubsession
from otree.models_concrete import CompletedGroupWaitPage, CompletedSubsessionWaitPage

from llm_bots.otree_internals.patching import Hook, listen

_ACTOR, _HAS_SHARED = "actor", "has changed shared rows"


def snapshot(participant: Any) -> str:
    """Return the participant's own rows, as JSON."""
    db._db.flush()
    rows = {
        table.name: [dict(row) for row in db._db.execute(table.select().where(is_theirs))]
        for table, is_theirs in _own_tables(participant)
    }
    return json.dumps(rows, default=str)


def restore(participant: Any, stored: str) -> None:
    """Put the participant's rows back from a snapshot, under a new code.

    The last person's open pages then lead nowhere.
    """
    db._db.flush()
    rows = json.loads(stored)
    rows[type(participant).__table__.name][0]["code"] = random_chars_8()
    for table, _ in _own_tables(participant):
        for row in rows[table.name]:
            # Groups may have been redrawn since, and an upgrade may have dropped a column.
            values = {k: v for k, v in row.items() if k in table.c}
            values = {k: v for k, v in values.items() if k not in ("group_id", "id_in_group")}
            db._db.execute(table.update().where(table.c.id == row["id"]).values(values))
    db.expire_all()


def _own_tables(participant: Any) -> Iterator[tuple[Any, Any]]:
    apps = participant.session.config["app_sequence"]
    players = [(get_models_module(app).Player, "participant_id") for app in apps]
    for model, key in [(type(participant), "id"), *players]:
        # Without their types, the columns give and take what is stored, and no objects.
        columns = (sqlalchemy.column(column.name) for column in model.__table__.columns)
        table = sqlalchemy.table(model.__table__.name, *columns)
        yield table, table.c[key] == participant.id


def has_passed_a_wait_page(participant: Any, *, only_if_it_computes: bool) -> bool:
    """Say whether a wait page was released with this participant counted as there."""
    for index in range(1, min(participant._index_in_pages, participant._max_page_index) + 1):
        lookup = get_page_lookup(participant._session_code, index)
        page = lookup.page_class
        if not issubclass(page, otree.api.WaitPage):
            continue
        if page.group_by_arrival_time:
            if index < participant._index_in_pages or participant._gbat_grouped:
                return True
            continue
        computes = page.after_all_players_arrive is not otree.api.WaitPage.after_all_players_arrive
        if (computes or not only_if_it_computes) and _is_released(participant, lookup, index):
            return True
    return False


def _is_released(participant: Any, lookup: Any, index: int) -> bool:
    where = {"page_index": index, "session_id": participant.session_id}
    if lookup.page_class.wait_for_all_groups:
        return bool(CompletedSubsessionWaitPage.objects_exists(**where))
    group = participant.get_player(lookup.app_name, lookup.round_number).group_id
    return bool(CompletedGroupWaitPage.objects_exists(**where, group_id=group))


def watch_shared_rows(
    is_watched: Callable[[str, str], bool], callback: Callable[[str], object]
) -> Callable[[Any], AbstractContextManager[None]]:
    """Return a scope that calls back if a watched participant changes a row not their own.

    `is_watched` takes the session's code and the participant's, and `callback` the latter.
    """

    def note(session: Any, *_: object) -> None:
        if actor := session.info.get(_ACTOR):
            rows = [*session.new, *filter(session.is_modified, session.dirty)]
            session.info[_HAS_SHARED] |= any(_is_shared(row, actor) for row in rows)

    listen(DBSession, "before_flush", note, Hook("Notes what a recruit's form has changed."))

    @contextmanager
    def watch(participant: Any) -> Iterator[None]:
        if not is_watched(participant._session_code, participant.code):
            yield
            return
        db._db.info.update({_ACTOR: participant.id, _HAS_SHARED: False})
        try:
            yield
            db._db.flush()
        finally:
            del db._db.info[_ACTOR]
        if db._db.info[_HAS_SHARED]:
            callback(participant.code)

    return watch


def _is_shared(row: Any, actor: int) -> bool:
    if isinstance(row, BasePlayer):
        return bool(row.participant_id != actor)
    return isinstance(row, BaseGroup | BaseSubsession | ExtraModel)
