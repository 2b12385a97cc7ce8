"""Reads the text that CSS puts before or after an element's own."""

import re
from collections.abc import Mapping

from tinycss2 import parser

from llm_bots.language import pgettext

_QUOTES = {"open-quote": "“", "close-quote": "”"}
# An icon font draws characters of these, which mean nothing in any other.
_PRIVATE = re.compile("[\ue000-\uf8ff]")
_ICON = re.compile(r"\b(?:bi|fa|glyphicon|icon)-(?!solid|regular|lg|fw|\d)([a-z-]+)")


def generated_text(content: str, attributes: Mapping[str, str]) -> str | None:
    """Return the text of a CSS `content`, or `None` if it takes a browser, as a counter does."""
    text = ""
    for token in parser.parse_component_value_list(content):
        if token == "/":  # what follows is for screen readers
            break
        if token.type == "string":
            text += token.value
        elif token.type == "ident":
            text += _QUOTES.get(token.lower_value, "")
        elif token.type == "function" and token.lower_name == "attr":
            names = (one.lower_value for one in token.arguments if one.type == "ident")
            text += attributes.get(next(names, ""), "")
        elif token.type == "function" and token.lower_name != "url":
            return None
    return text.replace("\u200b", "")


def without_icon(text: str, classes: str) -> tuple[str, str]:
    """Return the text without an icon font's characters, and a mark to stand for them."""
    if not _PRIVATE.search(text):
        return text, ""
    return _PRIVATE.sub("", text), f"[{icon_in(classes) or icon_word()}]"


def icon_in(classes: str) -> str:
    """Name the icon that these classes draw, as in "icon: arrow up", if they draw one."""
    name = _ICON.search(classes)
    return f"{icon_word()}: {name[1].replace('-', ' ')}" if name else ""


def icon_word() -> str:
    # Translators: As in "[icon]" and "[icon: arrow up]".
    return pgettext("mark in a page's text", "icon")
