"""Names the places where an app stores values, and watches its reads and writes of them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from otree.database import AnyModel, VarsDict
from otree.models import BasePlayer, Participant
from sqlalchemy import select
from sqlalchemy.orm.attributes import instance_state

from llm_bots.otree_internals.database import execute, metadata
from llm_bots.otree_internals.patching import Hook, replace_meanwhile
from llm_bots.otree_internals.scopes import holding

#: Stands before the key of an entry in a participant's or a session's `vars`.
VARS = "vars."
PAYOFF = "_payoff"
#: Written when a player is put into a group, and when a group is made. They hold no data.
GROUP, GROUP_NUMBER = "group_id", "id_in_subsession"


class StoredCell(NamedTuple):
    """One field of one stored row."""

    table: str
    row_id: int
    field: str


class Watcher(Protocol):
    """An object that is told of each field that an app reads or writes."""

    def read(self, row: Any, field: str, value: Any) -> Any:
        """Note a read, and return the value that the reader is to get."""

    def write(self, row: Any, field: str, value: Any) -> None:
        """Note a write. `field` can also be `GROUP` or `GROUP_NUMBER`."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
# Exports are watched in threads of their own, and the last watcher takes the patches away.
_lock, _patches = threading.Lock(), ExitStack()
_watchers: list[Watcher] = []


def cell_of(row: Any, field: str) -> StoredCell | None:
    """Return the cell of a row's field, or `None` if the row has not been stored yet."""
    identity = instance_state(row).identity
    return StoredCell(type(row).__table__.name, identity[0], field) if identity else None


@cache
def fields_of(model: Any) -> frozenset[str]:
    """Return the model's fields that hold an app's data, and not oTree's own bookkeeping."""
    if model is Participant:
        return frozenset({"payoff"})
    own = {c.name for c in model.__table__.columns if hasattr(c, "form_props")}
    return frozenset(own | {PAYOFF} if issubclass(model, BasePlayer) else own)


def owner_of(cell: StoredCell) -> str | None:
    """Return the code of the participant whose own row the cell is in, if there is one."""
    table, people = metadata.tables[cell.table], Participant.__table__
    query = select([people.c.code]).where(table.c.id == cell.row_id)
    if table is not people and PAYOFF not in table.c:
        return None
    query = query if table is people else query.where(people.c.id == table.c.participant_id)
    code: str | None = execute(query).scalar()
    return code


def unwatched() -> AbstractContextManager[None]:
    return holding(_watcher, None)


def is_watched() -> bool:
    return _watcher.get() is not None


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Report the block's reads and writes to the watcher.

    The models are patched only meanwhile, so no other work is slowed.
    """
    with _lock:
        if not _watchers:
            _patch(_patches.enter_context)
        _watchers.append(watcher)
    try:
        with holding(_watcher, watcher):
            yield
    finally:
        with _lock:
            _watchers.pop()
            if not _watchers:
                _patches.close()


def _patch(enter: Callable[[Any], None]) -> None:
    enter(replace_meanwhile(AnyModel, "__getattribute__", _get, Hook("Sees a field being read.")))
    enter(replace_meanwhile(AnyModel, "__setattr__", _set, Hook("Sees a field being written.")))
    for method in ("__getitem__", "__contains__", "get", "pop", "setdefault", *_OF_ALL_ENTRIES):
        reads = _as_method(partial(_read_entries, method))
        enter(replace_meanwhile(VarsDict, method, reads, Hook("Sees an entry being read.")))
    for method in ("__setitem__", "update"):
        writes = _as_method(partial(_write_entries, method))
        enter(replace_meanwhile(VarsDict, method, writes, Hook("Sees an entry being written.")))


def _is_a_field(row: Any, name: str) -> bool:
    model: Any = type(row)
    return name in fields_of(model)


def _get(row: Any, name: str) -> Any:
    value = object.__getattribute__(row, name)
    if _is_a_field(row, name) and (watcher := _watcher.get()):
        return watcher.read(row, name, value)
    return value


def _set(row: Any, name: str, value: Any) -> None:
    watcher = _watcher.get()
    if watcher and name == "payoff" and isinstance(row, BasePlayer):
        # oTree's setter reads the old payoffs, on which the new one does not depend.
        with unwatched():
            object.__setattr__(row, name, value)
        watcher.write(row, PAYOFF, value)
        return
    object.__setattr__(row, name, value)
    if watcher and name == "group" and isinstance(row, BasePlayer):
        watcher.write(row, GROUP, value)
    # A new group must be heard of, since it may get the id of a spoiled one.
    elif watcher and (name == GROUP_NUMBER or _is_a_field(row, name)):
        watcher.write(row, name, value)


_OF_ALL_ENTRIES = ("items", "values", "copy")


def _as_method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: function(*args, **kwargs)


def _read_entries(method: str, entries: Any, /, *args: Any) -> Any:
    watcher, row = _watcher.get(), next(iter(entries._parents), None)
    if watcher is None or row is None:
        return getattr(dict, method)(entries, *args)
    if method in _OF_ALL_ENTRIES:
        seen = {key: watcher.read(row, f"{VARS}{key}", old) for key, old in dict.items(entries)}
        return getattr(seen, method)()
    is_new = method == "setdefault" and not dict.__contains__(entries, args[0])
    found = getattr(dict, method)(entries, *args)
    seen_one = watcher.read(row, f"{VARS}{args[0]}", found)
    if is_new:
        watcher.write(row, f"{VARS}{args[0]}", found)
    return found if method == "__contains__" else seen_one


def _write_entries(method: str, entries: Any, /, *args: Any, **more: Any) -> None:
    new = dict(*args, **more) if method == "update" else {args[0]: args[1]}
    dict.update(entries, new)
    watcher, row = _watcher.get(), next(iter(entries._parents), None)
    if watcher and row is not None:
        for key, value in new.items():
            watcher.write(row, f"{VARS}{key}", value)
