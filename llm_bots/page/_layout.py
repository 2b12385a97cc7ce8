"""Works out from CSS alone which elements stand side by side, or finds that it cannot."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from llm_bots.page._media import WIDTH, pixels
from llm_bots.page._paint import border_width
from llm_bots.page._properties import PLACING, Style
from llm_bots.page._tree import UNPLACED, Box, Element

# The boxes made here give only an order and a share: a row is this wide and this high.
_ROW, _LINE = 1200, 10
_VAST = 10**6
# Upper bounds, in pixels or in the font's size.
_LETTER, _SPACE, _CONTROL = 0.7, 0.4, 300
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "select", "optgroup")
_MAY_SPACE = {"display", "float", "position", "transform"}
_MAY_SPACE |= {f"{name}-{side}" for name in ("margin", "padding") for side in ("left", "right")}
_MAY_SPACE |= {"border-left-style", "border-right-style"}
_SHARE = re.compile(r"([\d.]{1,20})%|calc\(([\d.]{1,20})% *(?:/ *([1-9]\d?))?(?: ([-+]) (\S+))?\)")
_REPEAT = re.compile(r"repeat\( *([1-9]\d{0,2}) *,([^()]*)\)")
_TRACK_FUNCTION = re.compile(r"(minmax|fit-content|calc|min|max)\([^()]*\)|\[[^\]]*\]")
_SPAN = re.compile(r"(?:auto ?/ ?)?span ([1-9]\d{0,2})(?: ?/ ?(?:auto|span \d+))?")
# Less than this is no wider than the gap between two letters.
_NARROWEST_GAP = 2
_SPREADS = ("space-between", "space-around", "space-evenly")
_SIZES = ("width", "min-width", "flex-basis")


class _Need(NamedTuple):
    """The room that a tile takes: a share of its row, and at most so many pixels more."""

    tile: Element
    share: float
    extra: float
    offset: float
    begins_a_row: bool


def lay_out_page(elements: list[Element]) -> None:
    """Give tiles their boxes, and put spaces in gaps. Parents must precede their children."""
    for parent in elements:
        if parent.tag in _TABLE_PARTS or not (children := parent.elements()):
            continue
        display = parent.style.get("display", "")
        arranges = display.endswith(("flex", "grid"))
        for child in children:
            # As in a browser, it is no block for being among tiles.
            if child.style.get("display") == "block" and (arranges or _is_out_of_flow(child.style)):
                child.style = child.style | {"display": ""}
        if not (arranges or any(not _MAY_SPACE.isdisjoint(child.style) for child in children)):
            continue
        if len(children) > 1:
            _place(parent, [child for child in children if _takes_room(child)], display)
        space_out(parent)


def _takes_room(element: Element) -> bool:
    return not (element.look.gone or element.look.off_screen or element.type == "hidden")


def _place(parent: Element, children: list[Element], display: str) -> None:
    pinned = {one for one in children if one.style.get("position") in ("absolute", "fixed")}
    # What is fixed, such as a dialog, lies over the page and is no part of a pattern.
    placed = [one for one in pinned if one.style["position"] == "absolute"]
    _give_up(placed if len(placed) > 1 else [])
    items = [one for one in children if one not in pinned] if pinned else children
    if not display.endswith(("flex", "grid")):
        for run in _runs_in_flow(parent, set(items)):
            _wrap(parent, run, may_wrap=parent.style.get("white-space") != "nowrap")
        return
    items = sorted(items, key=lambda one: pixels(one.style.get("order", "")) or 0)
    direction = parent.style.get("flex-direction", "row")
    wraps = parent.style.get("flex-wrap", "nowrap")
    if display.endswith("grid"):
        _place_in_grid(parent.style, items)
    elif wraps == "wrap-reverse" or (wraps == "wrap" and direction != "row"):
        _give_up(items)
    elif direction.startswith("column"):
        for row, one in enumerate(items[:: -1 if direction.endswith("reverse") else 1]):
            one.box = Box(0, row * _LINE, _ROW, (row + 1) * _LINE)
    else:
        gap = _length(parent, "column-gap")
        needs = [_need(one, gap, False) for one in items[:: -1 if "reverse" in direction else 1]]
        _wrap(parent, needs, may_wrap=wraps == "wrap", gap=gap)


def _give_up(items: list[Element]) -> None:
    for one in items:
        one.box = UNPLACED


def _place_in_grid(style: Style, items: list[Element]) -> None:
    tracks = style.get("grid-template-columns", "none")
    tracks = _TRACK_FUNCTION.sub(lambda found: " track " if found[1] else " ", tracks)
    tracks = _REPEAT.sub(lambda found: f" {found[2]} " * int(found[1]), tracks)
    count = len(tracks.split())
    spans = [_span(one.style, count) for one in items]
    is_plain = style.get("grid-auto-flow", "row") == "row" and "grid-template-areas" not in style
    if "(" in tracks or "subgrid" in tracks or not (count and is_plain and all(spans)):
        _give_up(items)
        return
    row = column = 0
    for one, span in zip(items, spans, strict=True):
        if column + span > count:
            row, column = row + 1, 0
        left, column = column, column + span
        one.box = Box(left * _ROW / count, row * _LINE, column * _ROW / count, (row + 1) * _LINE)


def _span(style: Style, count: int) -> int:
    """Return how many columns a grid item spans, or 0 if it names a place of its own."""
    given = style.get("grid-column", "auto")
    if not PLACING.isdisjoint(style):
        return 0
    if span := _SPAN.fullmatch(given):
        return int(span[1]) if int(span[1]) <= count else 0
    return {"auto": 1, "1/-1": count}.get(given.replace(" ", ""), 0)


def _runs_in_flow(parent: Element, items: set[Element]) -> Iterator[list[_Need]]:
    """Yield each run of neighbours that float, or that stand in a line as blocks."""
    if sum(map(_is_tile, items)) < 2:
        return
    run: list[_Need] = []
    breaks = False
    for node in (*parent.children, "end"):
        if isinstance(node, Element) and node in items and _is_tile(node):
            floats = node.style.get("float", "none") != "none"
            space = 0 if floats else _SPACE * _font_size(parent)
            run.append(_need(node, space, breaks or node.style.get("clear", "none") != "none"))
            breaks = False
        elif isinstance(node, Element) and node.tag in ("br", "div") and not node.children:
            is_after_a_float = bool(run) and "float" in run[-1].tile.style
            breaks = breaks or not is_after_a_float or "clear" in node.style
        elif node.strip() if isinstance(node, str) else node in items:
            if len(run) > 1:
                yield run
            run = []


def _is_tile(element: Element) -> bool:
    display = element.style.get("display", "")
    is_entry = element.tag in ("input", "select", "textarea")
    is_inline = display.startswith("inline-") and (not is_entry or element.is_button)
    return is_inline or display == "table-cell" or element.style.get("float", "none") != "none"


def _wrap(parent: Element, needs: list[_Need], *, may_wrap: bool, gap: float = 0) -> None:
    """Break tiles into rows and give them boxes, unless the rows depend on the room."""
    styles = [need.tile.style for need in needs]
    may_wrap = may_wrap and all(style.get("display") != "table-cell" for style in styles)
    rows = _rows(needs, _VAST, gap, may_wrap)
    # Two that do not fit side by side are read in the same order as if they did.
    may_wrap = may_wrap and len(needs) > 2
    # A float that wraps catches on a taller one above it.
    has_wrapped = any(not row[0].begins_a_row for row in rows[1:])
    may_catch = has_wrapped and any("float" in s and "height" not in s for s in styles)
    if may_wrap and (may_catch or rows != _rows(needs, _least_room(parent), gap, may_wrap)):
        _give_up([need.tile for need in needs])
        return
    for number, row in enumerate(rows):
        right = [need for need in row if need.tile.style.get("float") == "right"]
        left = [need for need in row if need.tile.style.get("float") != "right"]
        is_flow = not parent.style.get("display", "").endswith("flex")
        row = left + right[::-1] if is_flow else row
        unsized = sum(not need.share for need in row)
        rest = max(1 - sum(need.share + need.offset for need in row), 0.01 * unsized)
        end = 0.0
        for need in row:
            start = end + need.offset
            end = start + (need.share or rest / unsized)
            need.tile.box = Box(start * _ROW, number * _LINE, end * _ROW, (number + 1) * _LINE)


def _rows(needs: list[_Need], room: float, gap: float, may_wrap: bool) -> list[list[_Need]]:
    rows: list[list[_Need]] = []
    used = 0.0
    for need in needs:
        width = (need.share + need.offset) * room + need.extra
        if not rows or need.begins_a_row or (may_wrap and used + width - gap > room + 0.01):
            rows.append([])
            used = 0
        rows[-1].append(need)
        used += width
    return rows


def _need(tile: Element, gap: float, begins_a_row: bool) -> _Need:
    style = tile.style
    basis = style.get("flex-basis", "auto")
    size = style.get("width", "auto") if basis == "auto" else basis
    offset = _SHARE.fullmatch(style.get("margin-left", ""))
    margins = _length(tile, "margin-left") + _length(tile, "margin-right")
    share, extra = 0.0, _pixels(tile, size)
    if (given := _SHARE.fullmatch(size)) and (percent := pixels(given[1] or given[2])):
        share = percent / 100 / int(given[3] or 1)
        extra = (_pixels(tile, given[5] or "0") or 0) * (-1 if given[4] == "-" else 1)
    elif not extra:
        inside = (_length(tile, f"padding-{s}") + border_width(style, s) for s in ("left", "right"))
        extra = sum(inside) + _content_width(tile, shrinks=extra == 0 or bool(given))
        extra = _VAST / 1000 if size.startswith(("calc", "min(", "max(", "clamp")) else extra
    extra = max(extra or 0, least) if (least := _length(tile, "min-width")) else extra or 0
    before = (pixels(offset[1]) or 0) / 100 if offset and offset[1] else 0
    return _Need(tile, share, extra + margins + gap, before, begins_a_row)


def _content_width(tile: Element, *, shrinks: bool) -> float:
    """Estimate the width of a tile's content, or of its longest word if the tile shrinks."""
    widths = [0.0]
    for one in (tile, *tile.descendants()):
        words = " ".join(child for child in one.children if isinstance(child, str)).split()
        widths += [(len(word) + _SPACE) * _LETTER * _font_size(one) for word in words]
        if one is not tile and (fixed := _length(one, "width")):
            widths.append(fixed)
        elif one.tag in ("img", "svg", "input", "select", "textarea") and not shrinks:
            is_small = one.type in ("radio", "checkbox", "hidden")
            widths.append(pixels(one.get("width")) or (30 if is_small else _CONTROL))
    return max(widths) if shrinks else sum(widths)


def _least_room(parent: Element) -> float:
    room = float(WIDTH)
    for one in reversed([parent, *parent.ancestors()]):
        if one.tag in ("td", "th") and one.parent:
            room /= len(one.parent.elements())
        elif one.box:
            room *= 0.25 if one.box is UNPLACED else 0.9 * (one.box.right - one.box.left) / _ROW
        for name in ("max-width",) if one.box else ("width", "max-width"):
            room = min(room, pixels(one.style.get(name, ""), whole=room) or room)
        room = min(room, _length(one, "width") or room)
        room -= _length(one, "padding-left") + _length(one, "padding-right")
    return max(room, 1)


def _length(element: Element, name: str) -> float:
    return _pixels(element, element.style.get(name, "0")) or 0


def _pixels(element: Element, length: str) -> float | None:
    """Convert an element's length to pixels, or to `None` if it is a share or not plain."""
    size = None if length.endswith("%") else pixels(length)
    is_by_font = size and length.endswith(("em", "ch", "ex")) and not length.endswith("rem")
    return size * _font_size(element) / 16 if size and is_by_font else size


def _font_size(element: Element) -> float:
    scale = 1.0
    for one in (element, *element.ancestors()):
        given = one.style.get("font-size", "")
        if size := pixels(given, whole=16):
            if given.endswith("rem") or not given.endswith(("em", "%")):
                return scale * size
            scale *= size / 16
    return scale * 16


def space_out(parent: Element) -> None:
    """Put a space between those of an element's children that CSS sets apart."""
    display = parent.style.get("display", "")
    is_flexible = display.endswith("flex")
    spreads = display.endswith("grid") or (
        is_flexible
        and (
            parent.style.get("justify-content") in _SPREADS
            or parent.style.get("flex-direction", "").startswith("column")
            or _width_of(parent.style.get("column-gap", "0")) >= _NARROWEST_GAP
        )
    )
    spaced: list[Element | str] = []
    for child in parent.children:
        if isinstance(child, str) or not (child.style or spreads) or child.is_block:
            spaced.append(child)
            continue
        is_apart = spreads or _has_room_of_its_own(child, is_flexible)
        if is_apart or _has_gap(child.style, "left"):
            spaced.append(" ")
        spaced.append(child)
        if is_apart or _has_gap(child.style, "right"):
            spaced.append(" ")
    parent.children = spaced


def _is_out_of_flow(style: Style) -> bool:
    return style.get("float", "none") != "none" or style.get("position") in ("absolute", "fixed")


def _has_room_of_its_own(element: Element, is_flexible: bool) -> bool:
    style = element.style
    display = style.get("display", "")
    shifts = (abs(pixels(style.get(side, "0")) or 0) for side in ("left", "right"))
    is_moved = style.get("position") == "relative" and max(shifts) >= _NARROWEST_GAP
    is_moved = is_moved or "translate" in style.get("transform", "")
    if is_moved or _is_out_of_flow(style) or display == "table-cell":
        return True
    is_sized = any(style.get(name, "auto") != "auto" for name in _SIZES)
    grows = style.get("flex-grow", "0") != "0"
    return (is_flexible and grows) or (is_sized and (is_flexible or display.startswith("inline-")))


def _has_gap(style: Style, side: str) -> bool:
    room = (_width_of(style.get(f"{name}-{side}", "0")) for name in ("margin", "padding"))
    return sum(room) + border_width(style, side) >= _NARROWEST_GAP


def _width_of(length: str) -> float:
    """Return a length in pixels. One that is unknown, such as `auto`, counts as a gap."""
    known = 0 if length in ("normal", "initial", "unset") else pixels(length)
    return _NARROWEST_GAP if known is None else known
