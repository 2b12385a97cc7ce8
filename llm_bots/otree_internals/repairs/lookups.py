"""Makes the look-ups of every request cheap: rows by baked queries, and URLs and templates once."""

import gc
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from otree.database import AnyModel, db
from otree.models import BaseGroup, BasePlayer, BaseSubsession, Participant, Session
from otree.templating import nodes, template
from sqlalchemy import bindparam, inspect
from sqlalchemy.ext import baked

from llm_bots.otree_internals.patching import SpeedUp, around, label, replace
from llm_bots.otree_internals.repairs.transactions import OUTLASTS_REQUESTS

#: Compiling a query takes several times as long as running it.
bake = baked.bakery(size=1000)

# In a database session's `info`: the rows that were looked up, and the one whose request it is.
_KEPT, _REQUESTER = "kept_rows", "requester"


def enable() -> None:
    get, first = _baked(AnyModel.objects_get, "one"), _baked(AnyModel.objects_first, "first")
    replace(AnyModel, "objects_get", get, SpeedUp("A baked query."))
    replace(AnyModel, "objects_first", first, SpeedUp("A baked query."))
    replace(AnyModel, "objects_exists", classmethod(_exists), SpeedUp("A baked query."))
    around(db, "get_or_404", SpeedUp("A baked query."))(_get_or_404)
    replace(BaseGroup, "get_players", _players_of, SpeedUp("A baked query."))
    around(BasePlayer, "in_round", SpeedUp("A baked query."))(_in_round)
    around(BasePlayer, "in_rounds", SpeedUp("A baked query."))(_in_rounds)
    static_url = cache(nodes.url_of_static_file)
    replace(nodes, "url_of_static_file", static_url, SpeedUp("Remembers static URLs."))
    # Each form field's HTML comes from a template that is parsed again whenever it is shown.
    parse = lru_cache(maxsize=32)(template.Template)
    replace(template, "Template", parse, SpeedUp("Parses a field's template once."))


def run(query: Any, method: str = "all", **params: object) -> Any:
    """Run a baked query that rests on none of the requesting participant's unsaved values."""
    _flush()
    with db._db.no_autoflush:
        return getattr(query(db._db).params(params), method)()


def flush_all_but(participant: Any) -> None:
    """Write pending changes, unless only this participant has changed.

    A request changes its own participant at each step, and no other row depends on that.
    Its `vars` are written when oTree would write them, as that decides which changes it sees.
    """
    session = db._db
    changed = (
        session.new
        or session.deleted
        or any(
            row is not participant or not inspect(row).unmodified_intersection(["_vars"])
            for row in session.dirty
        )
    )
    if changed and session.autoflush:
        session.flush()


def _flush() -> None:
    flush_all_but(db._db.info.get(_REQUESTER))


def _exists(model: Any, *criteria: Any, **equal: Any) -> bool:
    return model.objects_first(*criteria, **equal) is not None


def _get_or_404(original: Callable[..., Any], model: Any, *args: Any, **equal: Any) -> Any:
    # Codes are unique. The original words the error.
    is_by_code = equal.keys() - {"msg"} == {"code"}
    found = model.objects_first(code=equal["code"]) if is_by_code else None
    return original(model, *args, **equal) if found is None else found


def _players_of(group: Any) -> list[Any]:
    _flush()  # a new group has no id before this
    model = type(group).player_set.property.mapper.class_
    return list(run(_matching(model, ("group_id",), "id_in_group"), group_id=group.id))


def _in_round(original: Callable[[Any, Any], Any], player: Any, round_number: Any) -> Any:
    found = _rounds_of(player, round_number, round_number)
    return found[0] if found else original(player, round_number)


def _in_rounds(original: Callable[..., Any], player: Any, first: Any, last: Any) -> Any:
    found = _rounds_of(player, first, last)
    return original(player, first, last) if found is None else found


def _rounds_of(player: Any, first: object, last: object) -> list[Any] | None:
    """Return the player in these rounds, or `None` if any is missing, so oTree words the error."""
    if not (type(first) is int and type(last) is int and first >= 1):
        return None
    model: Any = type(player)
    found = run(_between(model), id=player.participant_id, first=first, last=last)
    return found if len(found) == last - first + 1 else None


@cache
def _between(model: Any) -> Any:
    is_theirs = model.participant_id == bindparam("id")
    is_between = model.round_number.between(bindparam("first"), bindparam("last"))
    return bake(
        lambda session: session.query(model).filter(is_theirs, is_between).order_by("round_number"),
        model,
    )


@cache
def _matching(model: Any, names: tuple[str, ...], *order: str) -> Any:
    """Return the query for the rows whose columns equal the parameters of the same names."""
    equal = {name: bindparam(name) for name in names}
    return bake(
        lambda session: session.query(model).filter_by(**equal).order_by(*order),
        *(model, names, order),
    )


def _baked(original: Any, method: str) -> Any:
    unbaked: Callable[..., Any] = original.__func__

    def look_up(model: Any, *criteria: Any, **equal: Any) -> Any:
        values = dict(
            (f"{name}_id", value.id) if isinstance(value, AnyModel) else (name, value)
            for name, value in equal.items()
        )
        is_plain = all(
            name in model.__table__.columns and type(value) in (int, str)
            for name, value in values.items()
        )
        if criteria or not is_plain:
            return unbaked(model, *criteria, **equal)
        query = _matching(model, tuple(values))
        if _names_a_fixed_row(model, tuple(values)) and not db._db.info.get(OUTLASTS_REQUESTS):
            return _fixed_row(model, query, method, values)
        if model is Participant:
            flush_all_but(None)
        return run(query, method, **values)

    return classmethod(look_up)


def _names_a_fixed_row(model: Any, names: tuple[str, ...]) -> bool:
    """Say whether these columns always name the same row, which can then be kept.

    A request asks for such rows at every mention, and for each page that it skips.
    """
    if issubclass(model, BasePlayer):
        return names == ("participant_id", "round_number")
    if model is Participant:
        return names in (("code",), ("id",))
    return issubclass(model, Session | BaseSubsession | BaseGroup) and names == ("id",)


def _fixed_row(model: Any, query: Any, method: str, values: dict[str, Any]) -> Any:
    session = db._db
    _flush()
    # Weakly, since oTree reads a row that nobody holds again, as the database has rounded it.
    kept, key = session.info.setdefault(_KEPT, WeakValueDictionary()), (model, *values.values())
    row = kept.get(key)
    if row is None or not (state := inspect(row)).persistent or state.expired:
        if (row := run(query, method, **values)) is None:
            return None
        kept[key] = row
    if "code" in values:
        session.info[_REQUESTER] = row
    return row


def collect_garbage_less_often() -> None:
    """Collect garbage less often, for a process in which machines alone play.

    It is not for people, since oTree reads a row again only once its object has been collected.
    """
    label(gc, "threshold", SpeedUp("Collects garbage less often, where machines alone play."))
    gc.set_threshold(10_000)
