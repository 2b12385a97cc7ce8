"""Finds oTree's chat boxes on a page."""

import json

from selectolax.lexbor import LexborHTMLParser

from llm_bots.page._tree import Element
from llm_bots.page.view import ChatBox

_ID_PREFIX = "_js-otree-chat-"
_SETTINGS = "var varsFromDjango = "


def find_chats(document: LexborHTMLParser, elements: list[Element]) -> dict[Element, ChatBox]:
    """Find the chat boxes that a person can see, each once."""
    boxes = {
        element.get("id").removeprefix(_ID_PREFIX): element
        for element in elements
        if element.get("id").startswith(_ID_PREFIX) and element.look.shown
    }
    chats: dict[Element, ChatBox] = {}
    for script in document.css("script") if boxes else ():
        try:
            given, _ = json.JSONDecoder().raw_decode(script.text().partition(_SETTINGS)[2])
        except ValueError:
            continue
        if box := boxes.get(given["channel"]):
            name = "chat" if len(boxes) == 1 else f"chat {list(boxes.values()).index(box) + 1}"
            own = given["nickname_i_see_for_myself"]
            chats[box] = ChatBox(
                name, given["channel"], given["nickname"], own, given.get("is_for_group", False)
            )
    return chats
