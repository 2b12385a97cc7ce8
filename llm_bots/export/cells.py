"""Text in a CSV cell stays text."""

import re

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def inert(value: object) -> object:
    """Put an apostrophe before what a spreadsheet would run, and replace what UTF-8 cannot hold."""
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "\ufffd").encode(errors="replace").decode()
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
