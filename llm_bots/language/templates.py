"""Reads the sentence that a template marks with oTree's `trans` or `blocktrans`."""

import ast
import re
from collections.abc import Iterable, Iterator

#: Parts the forms for one and for many, in `{{ blocktrans count n }}`.
PLURAL = "plural"

_TAG = re.compile(r"\{#.*?#\}|\{[{%]\s*(.*?)\s*[}%]\}", re.DOTALL)
_VALUE = re.compile(r"[A-Za-z_][\w.]*(\(\))?(\|\w+)*")


def counted(tag: str) -> str | None:
    """Return the expression that a `blocktrans` tag counts by, if it has one."""
    found = re.fullmatch(r"blocktrans\s+count\s+([^\s=]+)", tag)
    return found[1] if found else None


def placeholder(expression: str, count: str | None, printed: dict[str, str]) -> str | None:
    """Name a printed value as a translator sees it, or give `None` if it is no plain value.

    `printed` collects the sentence's expressions by name, so that `x|to0` and `x|to2` get two.
    """
    if not _VALUE.fullmatch(expression) or expression in ("else", "endif", "endfor"):
        return None
    name = "count" if expression == count else re.sub(r"\(\)|\|.*", "", expression)
    while printed.setdefault(name, expression) != expression:
        name += "_"
    return name


def as_sentence(parts: Iterable[str]) -> str:
    """Join text and placeholders, whatever the lines and indents of the template."""
    return re.sub(r"[ \t\r\n]+", " ", "".join(parts)).strip(" ")


def tag_left_in(sentence: str) -> str | None:
    """Return a tag that keeps a template's sentence from being translated, such as an `if`."""
    return tag[0] if (tag := _TAG.search(sentence)) else None


def sentences_in(template: str) -> Iterator[str | tuple[str, ...]]:
    """Yield each marked sentence, or its forms for one and for many. Other tags stay in it."""
    forms: list[list[str]] = []
    printed: dict[str, str] = {}
    count, end = None, 0
    for tag in _TAG.finditer(template):
        if forms:
            forms[-1].append(template[end : tag.start()])
        text, end = tag[1] or "", tag.end()
        keyword = text.partition(" ")[0]
        if keyword == "blocktrans":
            forms, printed, count = [[]], {}, counted(text)
        elif keyword == "endblocktrans" and forms:
            first, last = as_sentence(forms[0]), as_sentence(forms[-1])
            yield (first, last) if count else first
            forms = []
        elif forms and count and text == PLURAL:
            forms.append([])
        elif forms and text:
            name = placeholder(text, count, printed)
            forms[-1].append(f"{{{name}}}" if name else tag[0])
        elif keyword == "trans" and re.fullmatch(r"""trans\s+(".*"|'.*')""", text):
            yield ast.literal_eval(text.removeprefix("trans").strip())
