"""Reads a fragment of HTML as the content of an oTree page."""

from llm_bots.page import FormField, read_page


def page(content):
    return f"<!DOCTYPE html><html><body><form id=form>{content}</form></body></html>"


def read(content, sheets=None, **form):
    """Each keyword names a field of the form: a `FormField`, or just what it stores."""
    form = {k: v if isinstance(v, FormField) else FormField(v) for k, v in form.items()}
    return read_page(page(content), form, (sheets or {}).get)


def texts(view):
    return [block.text for block in view.blocks]


def options(field):
    return [(choice.label, choice.value) for choice in field.choices]
