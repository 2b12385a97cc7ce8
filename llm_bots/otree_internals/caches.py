"""Keeps what oTree works out afresh for every page: single-row SQL, URLs and small templates."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import otree.templating.nodes
import otree.templating.template
from otree.database import AnyModel, db
from otree.models import BaseGroup
from sqlalchemy import bindparam
from sqlalchemy.ext import baked
from sqlalchemy.orm.util import identity_key

from llm_bots.otree_internals.patching import around, replace

#: Marks a database session in which an object that is kept would go stale.
OUTLASTS_REQUESTS = "outlasts_requests"
_bakery = baked.bakery(size=500)


def enable() -> None:
    replace(AnyModel, "objects_get", _compiled_once(AnyModel.objects_get, "one"))
    replace(AnyModel, "objects_first", _compiled_once(AnyModel.objects_first, "first"))
    replace(AnyModel, "objects_exists", classmethod(_exists))
    around(db, "get_or_404")(_get_or_404)
    replace(BaseGroup, "get_players", _players_of)
    nodes = otree.templating.nodes
    replace(nodes, "url_of_static_file", cache(nodes.url_of_static_file))
    # Each form field's HTML comes from a template that is parsed again whenever it is shown.
    template = otree.templating.template
    replace(template, "Template", lru_cache(maxsize=32)(template.Template))


def _exists(model: Any, *criteria: Any, **equal: Any) -> bool:
    return model.objects_first(*criteria, **equal) is not None


def _get_or_404(original: Callable[..., Any], model: Any, *args: Any, **equal: Any) -> Any:
    # Codes are unique. The original words the error.
    is_by_code = equal.keys() - {"msg"} == {"code"}
    found = model.objects_first(code=equal["code"]) if is_by_code else None
    return original(model, *args, **equal) if found is None else found


def _players_of(group: Any) -> list[Any]:
    model = type(group).player_set.property.mapper.class_
    query = _bakery(
        lambda session: (
            session.query(model).filter_by(group_id=bindparam("id")).order_by(model.id_in_group)
        ),
        model,
    )
    db._db.flush()  # a new group has no id before this
    return list(query(db._db).params(id=group.id))


def _compiled_once(original: Any, fetch: str) -> Any:
    """Compiling a query takes several times as long as running it."""
    uncompiled: Callable[..., Any] = original.__func__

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
            return uncompiled(model, *criteria, **equal)
        names = tuple(values)
        # A page asks for its session and subsession by id at every mention.
        if names == ("id",) and (loaded := _already_loaded(model, values["id"])) is not None:
            return loaded
        query = _bakery(
            lambda session: session.query(model).filter_by(**{n: bindparam(n) for n in names}),
            model,
            names,
        )
        found = getattr(query(db._db).params(**values), fetch)()
        if names == ("id",) and not db._db.info.get(OUTLASTS_REQUESTS):
            # The identity map holds objects weakly.
            db._db.info[model, values["id"]] = found
        return found

    return classmethod(look_up)


def _already_loaded(model: Any, number: int) -> Any:
    """Only sessions and subsessions, which oTree never deletes or replaces within a request."""
    if model.__name__ not in ("Session", "Subsession"):
        return None
    return db._db.identity_map.get(identity_key(model, number))
