"""Finds the colours, weights and lines that set something off from its neighbours."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from llm_bots.page._colours import NEUTRALS, hue_in
from llm_bots.page._looks import BORDER, GROUND, INK, WEIGHT, give_looks, in_words
from llm_bots.page._shapes import mark_shapes
from llm_bots.page._text import is_furniture
from llm_bots.page._tree import HEADING_TAGS, Element, Looks

_ALL = range(len(Looks._fields))
# Nothing can be written around these.
_UNMARKED = {"thead", "tbody", "tfoot", "select", "optgroup", "option", "html", "body", "form"}
# Their weight only says what they are.
_TITLES = HEADING_TAGS | {"th", "dt", "legend", "summary", "caption", "label"}
# One of these alone has the look of its kind.
_KINDS = {"a", "code", "kbd", "caption", "abbr", "summary"}
_TRIMMINGS = {"form-text", "figure-caption", "blockquote-footer", "input-group-text"}
_TRIMMINGS |= {"card-header", "card-footer"}


def mark_what_stands_out(elements: list[Element]) -> None:
    """Give each element its `looks`, and put in `told` how they differ from those around.

    `elements` are the page's root and all within it, in reading order.
    """
    give_looks(elements)
    mark_shapes(elements)
    page = _Contrasts(elements)
    if len({one.looks for one in page.held}) > 1:
        for members, aspects in list(page.alike()):
            page.level(members, aspects)
        page.tell(elements[0], elements[0].looks)


class _Contrasts:
    """Compares the looks of a page's elements, to find those that stand out."""

    def __init__(self, elements: list[Element]) -> None:
        #: For each element with anything to read: its children that have some too, and whether it
        #: has words of its own.
        self.held: dict[Element, tuple[list[Element], bool]] = {}
        self._common: dict[Element, Sequence[str | None]] = {}
        radios = [one for one in elements if one.tag == "input" and one.type == "radio"]
        wrappers = {one.closest("label") for one in radios}
        radio_ids = {one.get("id") for one in radios} - {""}
        for one in reversed(elements):
            # An option's looks are told with the option.
            if one in wrappers or (one.tag == "label" and one.get("for") in radio_ids):
                continue
            if one.look.off_screen or one.tag == "select" or (one.is_button and is_furniture(one)):
                continue
            inner = [c for c in one.children if not isinstance(c, str) and c in self.held]
            has_own = one.has_words or (one.is_button and not inner)
            if inner or has_own:
                self.held[one] = (inner, has_own)
        #: The elements that hold only tiles and blocks, and no line of text.
        self._all_tiles = {
            one
            for one, (inner, has_own) in self.held.items()
            if not has_own and all(child.box or child.is_block for child in inner)
        }
        form = next((one for one in elements if one.get("id") == "form"), elements[0])
        self._frame = {form, *form.ancestors()}

    def alike(self) -> Iterator[tuple[list[Element], Sequence[int]]]:
        """Yield each set of like elements, with the aspects that mean nothing if all agree."""
        kinds: dict[Hashable, list[Element]] = defaultdict(list)
        boxes: dict[Hashable, list[Element]] = defaultdict(list)
        for one in reversed(self.held):
            if kind := self._kind_of(one):
                kinds[kind].append(one)
            if one.is_block:
                boxes[one.parent, one.tag, *one.classes[:1]].append(one)
            if one.tag == "tbody":
                yield from self._stripes(one)
                cells = [cell for row in self.held[one][0] for cell in self.held[row][0]]
                yield cells, [GROUND] if len(cells) > 1 else []
        for members in boxes.values():
            if members[0].paint.is_border_plain:
                yield members, [BORDER]
        for members in kinds.values():
            yield members, _unremarkable(members)

    def _kind_of(self, one: Element) -> Hashable:
        if _is_button(one):
            return "button"
        if one.tag in ("td", "th"):
            is_in_a_row = one.tag == "th" and one.parent and one.parent.elements()[-1].tag == "th"
            return one.tag, one.parent if is_in_a_row else one.closest("table")
        if one.tag in _TITLES or (one.tag in _KINDS and (one.tag != "a" or one.get("href"))):
            return one.tag, one.get("id") == "_otree-title"
        if trimming := _TRIMMINGS.intersection(one.classes):
            return min(trimming)
        if one.box and (row := one.parent) and row in self._all_tiles:
            return "tile", row.parent, row.tag, *row.classes[:1]
        return None

    def _stripes(self, body: Element) -> Iterator[tuple[list[Element], Sequence[int]]]:
        rows = self.held[body][0]
        grounds = [Counter(cell.looks.ground for cell in self.held[row][0]) for row in rows]
        usual = [count.most_common(1)[0][0] if count else "" for count in grounds]
        # Coloured rows that the HTML picks out one by one may alternate by chance.
        are_alike = len({(row.get("class"), row.get("style")) for row in rows}) == 1
        for first in (0, 1) if len(rows) > 2 else ():
            [(ground, count)] = Counter(usual[first::2]).most_common(1)
            is_faint = ground == "on light grey" or (are_alike and "light" in ground)
            is_unbroken = count > 1 and body.looks.ground not in usual[first::2]
            if is_faint and is_unbroken and ground not in usual[1 - first :: 2]:
                cells = (cell for row in rows[first::2] for cell in self.held[row][0])
                yield [cell for cell in cells if cell.looks.ground == ground], [GROUND]

    def level(self, members: list[Element], aspects: Sequence[int]) -> None:
        """Give the members the looks of their surroundings, in the aspects where all agree."""
        innermost = [self._innermost(one).looks for one in members]
        agreed = [a for a in aspects if len({looks[a] for looks in innermost}) == 1]
        for one, own in zip(members, innermost, strict=True):
            around = one.closest("table") if one.tag in ("td", "th") else None
            usual = ((around or one).parent or one).looks
            if differing := [a for a in agreed if own[a] != usual[a]]:
                for inner in (one, *one.descendants()):
                    looks = list(inner.looks)
                    for aspect in differing:
                        if looks[aspect] == own[aspect]:
                            looks[aspect] = usual[aspect]
                    inner.looks = Looks(*looks)

    def _innermost(self, one: Element) -> Element:
        inner, has_own = self.held[one]
        return one if has_own or len(inner) > 1 else self._innermost(inner[0])

    def tell(self, one: Element, usual: Looks) -> None:
        inner, has_own = self.held[one]
        is_term_group = one.tag == "div" and one.parent and one.parent.tag == "dl"
        if one in self._frame or "otree-content" in one.classes:
            usual = one.looks
        elif one.tag not in _UNMARKED and not is_term_group and (has_own or len(inner) > 1):
            pairs = zip(self._shared(one), usual if one.tag == "table" else one.looks, strict=True)
            looks = Looks(*(own if shared is None else shared for shared, own in pairs))
            one.told, usual = in_words(looks, usual), looks
        for child in inner:
            self.tell(child, usual)

    def _shared(self, one: Element) -> Sequence[str | None]:
        """Return the looks that all the element's text shares, with `None` where it differs."""
        if one not in self._common:
            inner, has_own = self.held[one]
            parts = set(map(self._shared, inner))
            if has_own:
                parts.add(one.looks)
            columns = zip(*parts, strict=True)
            self._common[one] = tuple(c[0] if len(set(c)) == 1 else None for c in columns)
        return self._common[one]


def _is_button(one: Element) -> bool:
    return one.is_button or ("btn" in one.classes and one.tag in ("a", "label", "summary"))


def _unremarkable(members: list[Element]) -> Sequence[int]:
    """Return the aspects that mean nothing if all these elements of one kind agree in them."""
    first = members[0]
    ink, ground = (hue_in(first.looks[aspect]) for aspect in (INK, GROUND))
    if _is_button(first) or first.tag == "a":
        only_sends = first.type == "submit" and not first.get("name")
        is_usual = len(members) > 1 or only_sends or {ink, ground} <= {"blue", *NEUTRALS}
    elif first.tag in _TITLES:
        is_usual = len(members) > 1 or first.get("id") == "_otree-title"
    elif not _TRIMMINGS.isdisjoint(first.classes):
        is_usual = len(members) > 1 or {ink, ground} <= set(NEUTRALS)
    elif first.tag not in _KINDS and len(members) > 1:
        # The letters on a board may all be red in one trial, and all green in the next.
        return [aspect for aspect in _ALL if aspect != INK or ink in NEUTRALS]
    else:
        is_usual = first.tag in _KINDS
    if is_usual:
        return _ALL
    return [WEIGHT] if first.tag in _TITLES else []
