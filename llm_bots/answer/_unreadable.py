"""The error for a reply that cannot be read without guessing."""

import json
import re

from llm_bots.errors import LabError

#: NUL and lone surrogates, which PostgreSQL and UTF-8 refuse.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class UnreadableAnswer(LabError):
    """Its text is the reason, worded to be sent back to the model."""


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def quoted(text: str) -> str:
    return json.dumps(storable(text), ensure_ascii=False)


def excerpt(text: str) -> str:
    """A model's own words, short enough to quote in a reason."""
    return quoted(text if len(text) <= 40 else text[:40] + "…")
