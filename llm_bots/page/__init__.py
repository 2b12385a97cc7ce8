"""Reads a page as a person gets it: HTML in, a `View` out."""

from llm_bots.page._generated import icon_word as icon_word
from llm_bots.page._media import HEIGHT as HEIGHT
from llm_bots.page._media import WIDTH as WIDTH
from llm_bots.page._openers import is_selector as is_selector
from llm_bots.page._reader import needs_a_browser as needs_a_browser
from llm_bots.page._reader import read_familiar_page as read_familiar_page
from llm_bots.page._reader import read_page as read_page
from llm_bots.page._scripts import TEXT_EFFECTS as TEXT_EFFECTS
from llm_bots.page._submitting import html_can_submit as html_can_submit
from llm_bots.page.view import Block as Block
from llm_bots.page.view import Choice as Choice
from llm_bots.page.view import Field as Field
from llm_bots.page.view import FormField as FormField
from llm_bots.page.view import View as View
