"""Finds the sentences that a folder's code, templates and prompt files mark for translation."""

import ast
import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from llm_bots.errors import SettingError
from llm_bots.language.catalogues import Key, entries_for, key_of
from llm_bots.language.templates import sentences_in
from llm_bots.userfiles import read_text

if TYPE_CHECKING:
    from babel.messages import Catalog

#: The places of the context and of the sentences among each marking function's arguments.
_MARKS: dict[str, tuple[int | None, slice]] = {
    **dict.fromkeys(("gettext", "_", "Phrase"), (None, slice(1))),
    "ngettext": (None, slice(2)),
    "pgettext": (0, slice(1, 2)),
}
_NOTE = "# Translators:"
_PROMPT_FOLDERS = {"prompts", "_prompts", "wording"}
#: The columns of prompt files that hold words, and not a page's name or a stored value.
_WORDED_COLUMNS = ("situation", "reason", "trait", "value")
_NUMBERS = re.compile(r"[\W\d]*|-?\d+ to -?\d+")

#: A sentence, or its two forms; its context; and the notes for its translator.
_Found = tuple[str | tuple[str, ...], str | None, list[str]]


@cache
def marked_in(folder: Path) -> dict[Key, set[str]]:
    """Give the sentences that a folder marks, each with the files that it stands in."""
    messages = (message for message in sentences_of([folder]) if message.id)
    return {key_of(one): {file for file, _ in one.locations} for one in messages}


def sentences_of(folders: Iterable[Path]) -> "Catalog":
    """Collect the marked sentences in a catalogue with no translations."""
    from babel.messages import Catalog  # a session in English does without Babel

    catalog = Catalog()
    for folder in folders:
        for path in sorted(folder.rglob("*"), key=Path.as_posix):
            place = path.relative_to(folder.parent)
            for sentence, context, notes in _in_file(path, place):
                places = [(place.as_posix(), 0)]
                for entry in [sentence] if isinstance(sentence, str) else entries_for(*sentence):
                    catalog.add(entry, locations=places, auto_comments=notes, context=context)
    return catalog


def _in_file(path: Path, place: Path) -> Iterator[_Found]:
    is_a_prompt = bool(_PROMPT_FOLDERS & set(place.parts[:-1]))
    if path.suffix == ".py":
        yield from _in_code(path)
    elif path.suffix == ".html":
        yield from ((sentence, None, []) for sentence in sentences_in(read_text(path)))
    elif is_a_prompt and path.suffix == ".txt" and (text := read_text(path).strip()):
        yield text, None, []
    elif is_a_prompt and path.suffix == ".csv":
        for row in csv.DictReader(io.StringIO(read_text(path))):
            if "page" in row or "trait" in row:  # and so no table of real people
                cells = (row.get(column) or "" for column in _WORDED_COLUMNS)
                worded = (cell for cell in map(str.strip, cells) if not _NUMBERS.fullmatch(cell))
                yield from ((cell, None, []) for cell in worded)


def _in_code(path: Path) -> Iterator[_Found]:
    code = path.read_text("utf-8-sig", errors="replace")
    if not ("llm_bots" in code and re.search("gettext|Phrase", code)):
        return
    try:
        calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    except SyntaxError as error:
        raise SettingError(f"{path}, line {error.lineno}: {error.msg}.") from None
    lines = code.split("\n")
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        context, where = _MARKS.get(name, (None, slice(0)))
        given: list[Any] = [getattr(one, "value", None) for one in call.args]
        texts = [text for text in given[where] if isinstance(text, str)]
        if texts and len(texts) == len(given[where]):
            above = lines[call.lineno - 2].partition(_NOTE)[2].strip()
            sentence = texts[0] if len(texts) == 1 else tuple(texts)
            yield sentence, None if context is None else given[context], [above] if above else []
