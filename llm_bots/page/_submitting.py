"""Tells whether a page offers any way to leave it."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from llm_bots.page._cascade import LoadStylesheet
from llm_bots.page._limits import check_size
from llm_bots.page._scripts import Scripts, find_scripts
from llm_bots.page._tree import Element

_BUTTONS = (
    "button:not([type=button i]):not([type=reset i]), input[type=submit i], input[type=image i]"
)
_SUBMITS = re.compile(r"""\b(submit|requestSubmit)\s*\(\s*[\w$]*\s*\)|trigger\(\s*['"]submit""")


def can_submit(document: LexborHTMLParser, scripts: Scripts) -> bool:
    """Say whether the form can be sent.

    A hidden or disabled button counts, as a script may bring it to life.
    """
    return document.css_first(_BUTTONS) is not None or any(map(submits, scripts.inline))


def html_can_submit(html: str, load: LoadStylesheet) -> bool:
    """Work out a view's `can_submit` without reading the rest of the page."""
    check_size(html)
    document = LexborHTMLParser(html)
    return can_submit(document, find_scripts(document, load))


@lru_cache(maxsize=256)
def submits(code: str) -> bool:
    """Say whether a script can send a form. A linked one proves little: any page may load it."""
    return bool(_SUBMITS.search(code))


def has_button(elements: list[Element]) -> bool:
    """Say whether a person can press a submit button as the page stands."""
    return any(
        element.type in ("submit", "image")
        and element.look.shown
        and "disabled" not in element.attributes
        and element.attributes.get("form", "form") == "form"
        and "liveSend" not in element.get("onclick")
        for element in elements
    )
