"""Puts oTree's small scripts and styles into a page, as each request costs more than its file."""

import re
from collections.abc import Callable
from functools import lru_cache

# Chromium parses a large file faster by itself.
_LARGEST_BYTES = 20_000
_FILE = r"(?P<path>/static/(?:otree|bootstrap5)/[\w./-]+)"
_SCRIPT = re.compile(rf'<script(?P<before>(?: id="[\w-]+")?) src="{_FILE}"(?P<after>[^>]*)>\s*')
_SHEET = re.compile(rf'<link(?=[^>]* rel="stylesheet")[^>]* href="{_FILE}"\s*/?>')


def inline(html: str, origin: str, load_file: Callable[[str], bytes | None]) -> str:
    def text_of(tag: re.Match[str]) -> str:
        return _as_inline_text(load_file(tag["path"]) or b"")

    def script(tag: re.Match[str]) -> str:
        if not (text := text_of(tag)) or re.search(r"\b(defer|async)\b", tag["after"]):
            return tag[0]
        # Its name tells its timers and listeners from the app's.
        return f"<script{tag['before']}{tag['after']}>{text}\n//# sourceURL={origin}{tag['path']}\n"

    def sheet(tag: re.Match[str]) -> str:
        return f"<style>{text}</style>" if (text := text_of(tag)) else tag[0]

    return _SHEET.sub(sheet, _SCRIPT.sub(script, html))


@lru_cache(maxsize=32)
def _as_inline_text(content: bytes) -> str:
    """Return a file's text, or "" if it is large, would end its element, or loads others."""
    text = content.decode(errors="replace") if len(content) < _LARGEST_BYTES else ""
    return "" if re.search(r"""</s(cript|tyle)|<!--|@import|url\((?!["']?data:)""", text) else text
