"""Keeps what oTree works out afresh for every page: single-row SQL, URLs and small templates."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import otree.templating.nodes
import otree.templating.template
from otree.database import AnyModel, db
from sqlalchemy import bindparam
from sqlalchemy.ext import baked

from llm_bots.otree_internals.patching import replace

_bakery = baked.bakery(size=500)


def enable() -> None:
    replace(AnyModel, "objects_get", _compiled_once(AnyModel.objects_get, "one"))
    replace(AnyModel, "objects_first", _compiled_once(AnyModel.objects_first, "first"))
    nodes = otree.templating.nodes
    replace(nodes, "url_of_static_file", cache(nodes.url_of_static_file))
    # Each form field's HTML comes from a template that is parsed again whenever it is shown.
    template = otree.templating.template
    replace(template, "Template", lru_cache(maxsize=32)(template.Template))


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
        query = _bakery(
            lambda session: session.query(model).filter_by(**{n: bindparam(n) for n in names}),
            model,
            names,
        )
        return getattr(query(db._db).params(**values), fetch)()

    return classmethod(look_up)
