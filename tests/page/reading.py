"""Reads a fragment of HTML as the content of an oTree page."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from llm_bots.page import FormField, read_page

_ADDRESS = "/static/bootstrap5/css/bootstrap.min.css"
BOOTSTRAP = f'<link rel="stylesheet" href="{_ADDRESS}">'


def page(content):
    return f"<!DOCTYPE html><html><body><form id=form>{content}</form></body></html>"


def read(content, sheets=None, **form):
    """Each keyword names a field of the form: a `FormField`, or just what it stores."""
    form = {k: v if isinstance(v, FormField) else FormField(v) for k, v in form.items()}
    return read_page(page(content), form, (sheets or {}).get)


def read_styled(content, **form):
    """With the Bootstrap that oTree ships."""
    return read(BOOTSTRAP + content, _bootstrap(), **form)


@cache
def _bootstrap():
    return {_ADDRESS: (Path(find_spec("otree").origin).parent / _ADDRESS[1:]).read_text("utf-8")}


def texts(view):
    return [block.text for block in view.blocks]


def options(field):
    return [(choice.label, choice.value) for choice in field.choices]
