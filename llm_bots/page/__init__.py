"""Reads a page as a person gets it: HTML in, a `View` out."""

from llm_bots.page._familiar import read_familiar_page
from llm_bots.page._generated import icon_word
from llm_bots.page._media import HEIGHT, WIDTH
from llm_bots.page._openers import is_selector
from llm_bots.page._reader import needs_a_browser, read_page
from llm_bots.page._scripts import TEXT_EFFECTS
from llm_bots.page._submitting import html_can_submit
from llm_bots.page.view import Block, Choice, Field, FormField, View

__all__ = [
    "HEIGHT",
    "TEXT_EFFECTS",
    "WIDTH",
    "Block",
    "Choice",
    "Field",
    "FormField",
    "View",
    "html_can_submit",
    "icon_word",
    "is_selector",
    "needs_a_browser",
    "read_familiar_page",
    "read_page",
]
