"""Finds the sentences that a folder's code, templates and prompt files mark for translation."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract

from llm_bots.errors import SettingError
from llm_bots.language.catalogues import OURS, read
from llm_bots.language.templates import sentences_in
from llm_bots.userfiles import read_text

#: Our own sentences, which `python -m llm_lab.catalogues` keeps up to date.
TEMPLATE = OURS / "llm_lab.pot"

_KEYWORDS = {
    "_": None,
    "gettext": None,
    "Phrase": None,
    "ngettext": (1, 2),
    "pgettext": ((1, "c"), 2),
}
_NOTE = "Translators:"
_PROMPT_FOLDERS = {"prompts", "_prompts", "wording"}
#: The columns of prompt files that hold words, and not a page's name or a stored value.
_WORDED_COLUMNS = ("situation", "reason", "trait", "value")

#: A sentence, or its two forms; its context; and the notes for its translator.
_Found = tuple[str | tuple[str, ...], str | None, list[str]]


def our_sentences() -> Catalog:
    return read(TEMPLATE)


def sentences_of(folders: Iterable[Path]) -> Catalog:
    """Collect the marked sentences, each with the files that it stands in."""
    catalog = Catalog()
    for folder in folders:
        for path in sorted(folder.rglob("*"), key=Path.as_posix):
            place = path.relative_to(folder.parent)
            for sentence, context, notes in _in_file(path, place):
                places = [(place.as_posix(), None)]
                catalog.add(sentence, locations=places, auto_comments=notes, context=context)
    return catalog


def _in_file(path: Path, place: Path) -> Iterator[_Found]:
    is_a_prompt = bool(_PROMPT_FOLDERS & set(place.parts[:-1]))
    if path.suffix == ".py":
        yield from _in_code(path)
    elif path.suffix == ".html":
        yield from ((sentence, None, []) for sentence in sentences_in(read_text(path), path))
    elif is_a_prompt and path.suffix == ".txt" and (text := read_text(path).strip()):
        yield text, None, []
    elif is_a_prompt and path.suffix == ".csv":
        for row in csv.DictReader(io.StringIO(read_text(path))):
            if "page" in row or "trait" in row:  # and so no table of real people
                cells = (row.get(column) or "" for column in _WORDED_COLUMNS)
                yield from ((cell.strip(), None, []) for cell in cells if re.search("[a-z]", cell))


def _in_code(path: Path) -> Iterator[_Found]:
    code = path.read_bytes()
    if b"llm_bots" not in code:
        return
    try:
        found = list(extract("python", io.BytesIO(code), _KEYWORDS, [_NOTE], None, True))
    except SyntaxError as error:
        raise SettingError(f"{path} cannot be read: {error}") from None
    yield from ((sentence, context, notes) for _, sentence, notes, context in found)
