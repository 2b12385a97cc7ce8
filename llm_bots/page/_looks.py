"""Puts the colours, weight and lines of an element into words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from llm_bots.page._colours import Colour, hue_in, name_of, spread
from llm_bots.page._look_words import said_looks
from llm_bots.page._paint import Paint
from llm_bots.page._text import is_furniture
from llm_bots.page._tree import Element, Looks

INK, GROUND, BORDER, WEIGHT = range(4)

# Two shades of one name that are further apart than this are told apart by their codes.
_SAME_SHADE, _SAME_PALE_SHADE = 48, 24

#: A stretch of text, and its looks.
Run = tuple[str, Looks]


def give_looks(elements: list[Element]) -> None:
    read = (one for one in elements if not (one.is_button and is_furniture(one)))
    shown = {one.paint for one in read if one.has_words or not one.children}
    inks, grounds = _names(p.ink for p in shown), _names(p.ground for p in shown)

    borders = _names(p.border for p in shown if p.border and p.is_border_thick)

    def looks_of(paint: Paint) -> Looks:
        border = paint.border and (borders.get(paint.border) or name_of(paint.border))
        if border and paint.is_border_thick:
            border = f"thick {border}"
        return Looks(
            inks.get(paint.ink) or name_of(paint.ink),
            f"on {grounds.get(paint.ground) or name_of(paint.ground)}",
            f"{border} border" if border else "",
            "bold" if paint.is_bold else "not bold",
            "underlined" if paint.is_underlined else "",
            "struck out" if paint.is_struck else "",
            "faded" if paint.is_faded else "",
        )

    known = {paint: looks_of(paint) for paint in {one.paint for one in elements}}
    for one in elements:
        one.looks = known[one.paint]


def _names(colours: Iterable[Colour]) -> dict[Colour, str]:
    """Name the colours that need their code too, as the page has other shades of that name."""
    shades = defaultdict(set)
    for colour in colours:
        if name_of(colour) not in ("black", "white"):
            shades[name_of(colour)].add(colour)
    return {
        colour: f"{name} #{bytes(colour).hex()}"
        for name, alike in shades.items()
        if spread(alike) > (_SAME_PALE_SHADE if "light" in name else _SAME_SHADE)
        for colour in alike
    }


def in_words(looks: Looks, usual: Looks) -> str:
    """Describe how looks differ from the usual, less the obvious, such as white on blue."""
    if looks == usual:
        return ""
    pairs = zip(looks, usual, strict=True)
    ink, ground, border, *rest = ("" if new == old else new for new, old in pairs)
    if hue_in(border) in (hue_in(ink), hue_in(ground)) and not border.startswith("thick"):
        border = ""
    if ground and ink in ("black", "white"):
        ink = ""
    return ", ".join(filter(None, [f"{ink} {ground}".strip(), border, *rest]))


def runs_in(nodes: Iterable[Element | str], parent: Element) -> Iterator[Run]:
    """Yield each stretch of text in the nodes with its looks. A shape has an empty text."""
    for node in nodes:
        if isinstance(node, str):
            if node.strip():
                yield node, parent.looks
        elif node.is_shape:
            yield "", node.looks
        elif not node.look.off_screen:
            yield from runs_in(node.children, node)


def differences(options: Sequence[Sequence[Run]], usual: Looks) -> list[str]:
    """Describe how each option's looks differ from the others', as in " [on blue]"."""
    if len({looks for runs in options for _, looks in runs}) < 2:
        return [""] * len(options)
    differs = [
        len({frozenset(looks[aspect] for _, looks in runs) for runs in options}) > 1
        for aspect in range(len(usual))
    ]

    def words(run: Run) -> str:
        kept = zip(run[1], usual, differs, strict=True)
        return in_words(Looks(*(own if matters else other for own, other, matters in kept)), usual)

    marks = []
    for runs in options:
        parts = [
            (said_looks(told), " ".join(t for t, _ in alike).split())
            for told, alike in groupby(runs, words)
        ]
        said = [
            f"“{' '.join(text)}” {told}" if text and len(parts) > 1 else told
            for told, text in parts
            if told
        ]
        marks.append(f" [{'; '.join(said)}]" if said else "")
    return marks
