"""Writes the words for how a text looks around that text."""

import re

from llm_bots.language import gettext
from llm_bots.page._look_words import said_looks
from llm_bots.page.view import Block

# Until a line is whole, each mark stands between characters that no text may hold.
_OPENS, _CLOSES, _END = "\ufdd0", "\ufdd1", "\ufdd2"

_MARKDOWN = {"bold": "**", "struck out": "~~"}
_RESERVED = re.compile(f"[{_OPENS}{_CLOSES}{_END}]")
_MARK = f"[{_OPENS}{_CLOSES}][^{_END}]*{_END}"
_LETTER = "[0-9A-Za-zÀ-ɏ]"
_ANY_MARK = re.compile(_MARK)
_WORD = re.compile(rf"(?:{_MARK}|{_LETTER}|[.,](?=(?:{_MARK})*[0-9]))+")
_SPLITS = re.compile(rf"{_LETTER}[.,]?(?:{_MARK})+[.,]?{_LETTER}")
_ONLY_FIELDS = re.compile(r"(\s|\[field: \w+\])*")
_BEGINS_A_STRUCTURE = re.compile(r"[|#]|- |\w{1,4}\. ")


def marked(text: str, looks: str) -> str:
    """Put marks for its looks around a text. Pass the finished line through `written`."""
    if _ONLY_FIELDS.fullmatch(text):
        return text
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    sign = _MARKDOWN.get(looks)
    if sign and sign[0] in _ANY_MARK.sub("", text):  # or three stars in bold would read as seven
        sign = None
    opening = sign or f"[{said_looks(looks)}: "
    before, after = f"{_OPENS}{opening}{_END}", f"{_CLOSES}{sign or ']'}{_END}"
    return f"{text[:start]}{before}{text[start:end]}{after}{text[end:]}"


def written(line: str) -> str:
    """Finish a line's marks. A word or number that a mark splits is given whole first."""
    if _END not in line:
        return line
    return unmarked(_WORD.sub(_whole_first, line) if _SPLITS.search(line) else line)


def unmarked(text: str) -> str:
    return text if text.isascii() else _RESERVED.sub("", text)


def _whole_first(found: re.Match[str]) -> str:
    word = found[0]
    if not _SPLITS.search(word) or word.count(_OPENS) != word.count(_CLOSES):
        return word
    # Translators: It follows a word whose letters differ in looks. {word} has marks for them.
    return f"{_ANY_MARK.sub('', word)} {gettext('[shown as {word}]', word=word)}"


def marked_blocks(blocks: list[Block], looks: str) -> list[Block]:
    """Mark the looks of some blocks, except instructions, which must match on every page."""
    places = [place for place, block in enumerate(blocks) if not block.is_instructions]
    if not places:
        return blocks
    blocks, first, last = list(blocks), places[0], places[-1]
    if first == last and not _BEGINS_A_STRUCTURE.match(blocks[first].text):
        blocks[first] = Block(written(marked(blocks[first].text, looks)))
        return blocks
    gap = "\n" if _BEGINS_A_STRUCTURE.match(blocks[first].text) else " "
    blocks[first] = Block(f"[{said_looks(looks)}:{gap}{blocks[first].text}")
    blocks[last] = Block(blocks[last].text + ("\n]" if blocks[last].text.endswith("|") else "]"))
    return blocks
