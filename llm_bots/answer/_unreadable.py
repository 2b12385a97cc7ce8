"""Defines the error for a reply that cannot be read, and quotes text for its message."""

import json
import re

from llm_bots.errors import LabError

#: NUL and lone surrogates, which PostgreSQL and UTF-8 refuse.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class UnreadableAnswer(LabError):
    """Raised for a reply that cannot be read without guessing. Its text goes to the model."""


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def quoted(text: str) -> str:
    return json.dumps(storable(text), ensure_ascii=False)


def excerpt(text: str) -> str:
    """Quote a model's own words, cut short enough for an error's message."""
    return quoted(text if len(text) <= 40 else text[:40] + "…")
