"""Compares a reader's text with the screen. It knows the text's notation, and none of the rules."""

import colorsys
import re
from collections.abc import Iterator
from itertools import combinations, pairwise

import PIL.ImageColor

from benchmarks.as_drawn.pages import Part
from benchmarks.as_drawn.screen import WORD, Rgb, Word

KINDS = ("lost", "extra", "fused", "split", "shape", "span", "untold", "needless", "colour")
#: Its kind, and the words that it is about.
Fault = tuple[str, str]

_NO_LOOKS = ("field", "button", "option")
_SIGN = re.compile(r"\[([a-z][a-z0-9#, ]*):\s|\[|\]|\*\*|Q\d{3}")
_SHOWN_AS = re.compile(r"(?:Q\d{3})+ \[shown as ")
_HUES = "red|orange|yellow|green|cyan|teal|blue|purple|pink|brown|olive"


def faults(
    part: Part, screen: dict[str, Word], blocks: list[str], options: list[str]
) -> list[Fault]:
    if hidden := [word for word in part.words if word not in screen]:
        return [("extra", word) for word in hidden if word in "".join(blocks + options)]
    if any(_overlap(screen[a], screen[b]) for a, b in combinations(part.words, 2)):
        return []  # not all of it can be read
    if any(screen[word].ink == screen[word].ground for word in part.words):
        return []  # not all of it can be read
    # In the browser, buttons among others are pressed, and stand in the text.
    are_options = part.kind == "options" and any(part.words[0] in label for label in options)
    texts = options if are_options else blocks
    texts = [text for text in texts if any(word in text for word in part.words + part.heads)]
    if lost := [word for word in part.words + part.heads if word not in "".join(texts)]:
        return [("lost", word) for word in lost]
    looks = _looks_in_options(texts) if are_options else _looks_in("\n\n".join(blocks))
    found = [*_gaps(part, screen, "\n".join(texts)), *_paint(part, screen, looks)]
    return found + list(_shape(part, screen, texts) if part.kind in ("board", "table") else ())


def _overlap(one: Word, other: Word) -> bool:
    a, b = one.letters, other.letters
    across, down = (
        min(a.right, b.right) - max(a.left, b.left),
        min(a.bottom, b.bottom) - max(a.top, b.top),
    )
    return min(across, down) > 8


def _gaps(part: Part, screen: dict[str, Word], text: str) -> Iterator[Fault]:
    bare = re.sub(r"\[[a-z][a-z0-9#, ]*: |\]|\*\*", "", text)
    for first, second in pairwise(part.heads if part.kind == "options" else part.words):
        one, other = screen[first].letters, screen[second].letters
        is_level = one.top < other.bottom - 3 and other.top < one.bottom - 3
        gap = max(other.left - one.right, one.left - other.right)
        if (gap >= 3 or not is_level) and first + second in bare:
            yield "fused", f"{first} {second}"
        touch = is_level and abs(other.left - one.right) < 0.5
        is_one_text = part.kind == "line" or (part.kind == "options" and first in part.words)
        is_parted = part.has_spaces or screen[first].is_a_box or screen[second].is_a_box
        if touch and is_one_text and not is_parted and first + second not in bare:
            yield "split", f"{first} {second}"


def _shape(part: Part, screen: dict[str, Word], blocks: list[str]) -> Iterator[Fault]:
    cells = {word: screen[word].cell for word in part.heads + part.words}
    tops, lefts = (_edges([getattr(c, edge) for c in cells.values()]) for edge in ("top", "left"))
    drawn = [
        sorted(
            (w for w, c in cells.items() if top <= c.top <= top + 8), key=lambda w: cells[w].left
        )
        for top in tops
    ]
    lines = [line for line in "\n".join(blocks).split("\n") if WORD.search(line)]
    if len(blocks) > 1 or [WORD.findall(line) for line in lines] != drawn:
        yield "shape", f"drawn as {drawn}"
        return
    for line in lines if part.kind == "table" else ():
        for column, text in enumerate(line.split("|")[1:-1]):
            for word in WORD.findall(text):
                cell = cells[word]
                across = [n for n, x in enumerate(lefts) if cell.left - 3 <= x < cell.right - 3]
                down = [y for y in tops if cell.top - 3 <= y < cell.bottom - 3]
                told = {what: int(n) for n, what in re.findall(r"(\d+) (rows|columns)", text)}
                if (column, told.get("columns", 1), told.get("rows", 1)) != (
                    across[0],
                    len(across),
                    len(down),
                ):
                    yield "span", word


def _edges(positions: list[float]) -> list[float]:
    edges: list[float] = []
    for position in sorted(positions):
        edges += [position] * (not edges or position - edges[-1] > 8)
    return edges


def _looks_in(text: str) -> dict[str, set[str]]:
    """For each word, what the marks around it say."""
    text = re.sub(r"^(\|.*\|) \[this row: (.*)\]$", r"[\2: \1]", text, flags=re.MULTILINE)
    looks, around, is_bold = {}, list[str](), False
    for sign in _SIGN.finditer(_SHOWN_AS.sub("[", text)):
        if sign[0] == "**":
            is_bold = not is_bold
        elif sign[0] == "]":
            del around[-1:]
        elif sign[0][0] == "[":
            around.append("" if sign[1] in _NO_LOOKS else sign[1] or "")
        else:
            said = [one for mark in around for one in mark.split(", ") if one]
            looks[sign[0]] = {*said, *["bold"] * is_bold}
    return looks


def _looks_in_options(labels: list[str]) -> dict[str, set[str]]:
    looks = {}
    for label in labels:
        words, _, mark = label.removesuffix("]").partition(" [")
        for word in WORD.findall(words):
            parts = [part for part in mark.split("; ") if word in part or "“" not in part]
            looks[word] = {one for p in parts for one in p.rpartition("” ")[2].split(", ") if one}
    return looks


def _paint(part: Part, screen: dict[str, Word], looks: dict[str, set[str]]) -> Iterator[Fault]:
    if part.is_plain:
        yield from (("needless", word) for word in part.words if looks[word])
        return
    for first, second in combinations(part.words, 2):
        if _differ(screen[first], screen[second]) and looks[first] == looks[second]:
            yield "untold", f"{first} {second}"
    for word in part.words:
        drawn = screen[word]
        # An inner mark overrules an outer one, so one of each kind must be right.
        said = " , ".join(looks[word])
        grounds = re.findall(rf"on (?:light |dark )?({_HUES})", said)
        inks = re.findall(rf"(?:^|, )(?:light |dark )?({_HUES})(?!(?: #\w+)? border)", said)
        is_reset = re.search("white|black|grey", said)
        for names, colour in ((grounds, drawn.ground), (inks, drawn.ink)):
            if names and not is_reset and not any(_is_called(colour, name) for name in names):
                yield "colour", f"{word} is {colour}, and not {names}"


def _differ(one: Word, other: Word) -> bool:
    """Plainly, to anyone who looks. Grey beside white may be a stripe."""
    is_grey = all(max(word.ground) - min(word.ground) < 12 for word in (one, other))
    return (
        _distance(one.ink, other.ink) > 80
        or _distance(one.ground, other.ground) > (40 if is_grey else 25)
        or (one.is_bold, one.is_underlined) != (other.is_bold, other.is_underlined)
        or bool(one.border) != bool(other.border)
        or _distance(one.border or (), other.border or ()) > 80
    )


def _distance(one: Rgb, other: Rgb) -> int:
    return max((abs(a - b) for a, b in zip(one, other, strict=False)), default=0)


def _is_called(colour: Rgb, name: str) -> bool:
    """Whether its hue is near that of the CSS colour of this name."""
    own, named = (colorsys.rgb_to_hsv(*c[:3])[0] for c in (colour, PIL.ImageColor.getrgb(name)))
    return min(abs(own - named), 1 - abs(own - named)) * 360 <= 50
