"""Finds what stands side by side without being in a table, and puts it in rows and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from llm_bots.page._limits import MAX_TABLE_CELLS
from llm_bots.page._tree import UNPLACED, Box, Element

Node = Element | str

_TOLERANCE = 2


@dataclass(frozen=True)
class Tiles:
    """Neighbouring elements that each have a box, arranged in rows.

    The rows may also come from neighbours that each hold one row of tiles.
    """

    #: The nodes in the HTML's order, with any blanks between them.
    nodes: list[Node]
    rows: list[list[Element]]
    #: The elements among them that take no room, such as a hidden radio button.
    roomless: list[Element]

    @property
    def is_placed(self) -> bool:
        return all(tile.box is not UNPLACED for row in self.rows for tile in row)

    def grid(self) -> list[list[Element | None]]:
        """Arrange the tiles in columns. One that spans several places stands in each."""
        width = max(map(len, self.rows))
        starts: list[float] = []
        for left in sorted(_box(tile).left for row in self.rows for tile in row):
            if not starts or left - starts[-1] > _TOLERANCE:
                starts.append(left)
        ragged = [[*row, *[None] * (width - len(row))] for row in self.rows]
        if len(starts) > width + 1 or len(starts) * len(self.rows) > MAX_TABLE_CELLS:
            return ragged
        grid: list[list[Element | None]] = []
        for row in self.rows:
            above = [tile for tile in grid[-1] if tile and _reaches(tile, row[0])] if grid else []
            grid.append([_at(start, [*row, *above]) for start in starts])
        is_whole = all(set(row) <= set(line) for row, line in zip(self.rows, grid, strict=True))
        # Full rows that do not line up are no more than rows, unless their columns are all alike.
        ends = {round(_box(row[-1]).right) for row in self.rows}
        steps = [after - before for before, after in pairwise([*starts, max(ends)])]
        is_even = len(ends) == 1 and max(steps) - min(steps) <= _TOLERANCE
        is_aligned = is_even or len(starts) == width or any(len(r) < width for r in self.rows)
        return grid if is_whole and is_aligned else ragged


def _box(tile: Element) -> Box:
    return tile.box or UNPLACED


def _reaches(tile: Element, lower: Element) -> bool:
    return tile.parent is lower.parent and _box(tile).bottom > _box(lower).top + _TOLERANCE


def _at(start: float, tiles: list[Element]) -> Element | None:
    point = start + _TOLERANCE
    return next((one for one in tiles if _box(one).left <= point < _box(one).right), None)


def in_tiles(nodes: Sequence[Node]) -> Iterator[Node | Tiles]:
    """Yield the nodes, with each run of tiles, or of rows of tiles, as one `Tiles`."""
    place = 0
    while place < len(nodes):
        first = nodes[place]
        may_begin = isinstance(first, Element) and (first.box or _row_in(first))
        tiles = (_run_of_rows(nodes, place) or _run_of_tiles(nodes, place)) if may_begin else None
        yield tiles or first
        place += len(tiles.nodes) if tiles else 1


def _run_of_tiles(nodes: Sequence[Node], start: int) -> Tiles | None:
    end, tiles = start, []
    for place in range(start, len(nodes)):
        if isinstance(node := nodes[place], Element) and node.box:
            end = place + 1
            tiles.append(node)
        elif not _is_blank(node):
            break
    if len(tiles) < 2:
        return None
    run = list(nodes[start:end])
    roomless = [one for one in run if isinstance(one, Element) and not one.box and one.tag != "br"]
    return Tiles(run, rows_of(tiles), roomless)


def _run_of_rows(nodes: Sequence[Node], start: int) -> Tiles | None:
    end, found, above = start, list[Tiles](), None
    for place in range(start, len(nodes)):
        node = nodes[place]
        if isinstance(node, Element) and (row := _row_in(node)):
            if above and node.box and len(rows_of([above, node])) == 1:
                return None  # they are side by side, and so are tiles themselves
            end, above = place + 1, node if node.box else None
            found.append(row)
        elif not _is_blank(node):
            break
    if len(found) < 2:
        return None
    roomless = [one for row in found for one in row.roomless]
    return Tiles(list(nodes[start:end]), [row.rows[0] for row in found], roomless)


def _row_in(element: Element) -> Tiles | None:
    """Return the element's tiles, if it holds nothing else and they make one row."""
    if not element.is_block or element.tag not in ("div", "p", "section", "span", "ul", "li"):
        return None
    held = [place for place, node in enumerate(element.children) if not _is_blank(node)]
    first = element.children[held[0]] if held else ""
    if isinstance(first, str) or not element.look.shown:
        return None
    if len(held) == 1:
        return _row_in(first)
    tiles = _run_of_tiles(element.children, held[0]) if first.box else None
    if not (tiles and tiles.is_placed and len(tiles.rows[0]) == len(held)):
        return None
    roomless = [one for one in element.elements() if not one.box and one.tag != "br"]
    return Tiles(tiles.nodes, tiles.rows, roomless)


def _is_blank(node: Node) -> bool:
    if isinstance(node, str):
        return not node.strip()
    if node.box:
        return False
    is_spacer = node.tag in ("br", "div", "span") and not (node.children or node.aside)
    is_input = node.type == "hidden" or (node.tag == "input" and not node.look.shown)
    return is_input or node.look.off_screen or (is_spacer and not node.get("role"))


def rows_of(tiles: Sequence[Element]) -> list[list[Element]]:
    """Sort tiles into rows from the top, and each row from the left."""
    if any(tile.box is UNPLACED for tile in tiles):
        return [list(tiles)]
    rows: list[list[Element]] = []
    floor = 0.0
    for tile in sorted(tiles, key=lambda tile: _box(tile).top):
        if not rows or _box(tile).top >= floor - _TOLERANCE:
            rows.append([])
            floor = _box(tile).bottom
        rows[-1].append(tile)
        floor = min(floor, max(_box(tile).bottom, _box(tile).top + 2 * _TOLERANCE))
    return [sorted(row, key=lambda tile: _box(tile).left) for row in rows]
