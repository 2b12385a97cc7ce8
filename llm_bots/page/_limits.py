"""Limits a page's size. Reading runs in the server's loop, so it must always end soon."""

import re

from llm_bots.errors import LabError

MAX_CHARACTERS = 10_000_000  # images may be embedded
MAX_TAGS = 200_000
MAX_DEPTH = 150
MAX_UNCLOSED = 10_000
MAX_TABLE_CELLS = 200_000
MAX_TABLE_CHARACTERS = 10_000_000

_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*+)")
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")


def too_large(what: str, limit: int) -> LabError:
    return LabError(
        f"This page has more than {limit:,} {what}, which is more than a model's seat reads. "
        "Look for a tag that is not closed, or split the page."
    )


def too_deep() -> LabError:
    return too_large("levels of nesting", MAX_DEPTH)


def check_size(html: str) -> None:
    if len(html) > MAX_CHARACTERS:
        raise too_large("characters", MAX_CHARACTERS)
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise too_large("tags", MAX_TAGS)
    if tags <= MAX_UNCLOSED:
        return
    # Parsing takes time in the square of the depth, so absurd depth is refused beforehand.
    unclosed: dict[str, int] = {}
    total = 0
    for closes, name in _TAG.findall(html.lower()):
        if not _VOID.fullmatch(name) and (not closes or unclosed.get(name)):
            change = -1 if closes else 1
            unclosed[name] = unclosed.get(name, 0) + change
            total += change
            if total > MAX_UNCLOSED:
                raise too_large("tags without an end tag", MAX_UNCLOSED)
