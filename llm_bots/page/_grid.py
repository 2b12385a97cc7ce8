"""Lays a table's cells out in rows and columns, and writes them so."""

from collections.abc import Mapping
from dataclasses import dataclass

from llm_bots.language import gettext, ngettext
from llm_bots.page._limits import MAX_TABLE_CELLS, too_large
from llm_bots.page._tree import Element


@dataclass(frozen=True)
class Grid:
    """A table's cells, arranged in rows and columns."""

    #: A cell that spans several places stands in each of them.
    rows: list[list[Element | None]]
    #: Each cell's first row and column.
    places: dict[Element, tuple[int, int]]


def whole_number(text: str, default: int) -> int:
    text = text.strip()
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else default


def lay_out(table: Element) -> Grid:
    sections = [child for child in table.elements() if child.tag in ("thead", "tbody", "tfoot")]
    sections.sort(key=lambda section: ("thead", "tbody", "tfoot").index(section.tag))
    filled: list[dict[int, Element]] = []
    places = {}
    count = 0
    for section in sections:
        rows = [row for row in section.elements() if row.tag == "tr"]
        first = len(filled)
        filled += [{} for _ in rows]
        for number, row in enumerate(rows, first):
            column = 0
            for cell in row.elements():
                if cell.tag not in ("td", "th"):
                    continue
                while column in filled[number]:
                    column += 1
                places[cell] = (number, column)
                width = min(max(whole_number(cell.get("colspan"), 1), 1), 1000)
                height = whole_number(cell.get("rowspan"), 1)
                spanned = filled[number : number + max(height, 1) if height else None]
                count += width * len(spanned)
                if count > MAX_TABLE_CELLS:
                    raise too_large("cells in one table", MAX_TABLE_CELLS)
                for cells in spanned:
                    cells.update(dict.fromkeys(range(column, column + width), cell))
                column += width
    # A column in which no cell begins is not drawn, as with the idiom colspan="100".
    columns = sorted({column for _, column in places.values()})
    if len(columns) * len(filled) > MAX_TABLE_CELLS:
        raise too_large("cells in one table", MAX_TABLE_CELLS)
    renumbered = {column: number for number, column in enumerate(columns)}
    return Grid(
        [[cells.get(column) for column in columns] for cells in filled],
        {cell: (row, renumbered[column]) for cell, (row, column) in places.items()},
    )


def with_spans(rows: list[list[Element | None]], texts: Mapping[Element, str]) -> list[list[str]]:
    """Write each cell's text in its first place, and a pointer in the others that it spans."""
    places: dict[Element, list[tuple[int, int]]] = {}
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell and texts[cell]:
                places.setdefault(cell, []).append((number, column))
    written_rows = [[""] * len(row) for row in rows]
    for cell, covered in places.items():
        (top, left), (bottom, right) = covered[0], covered[-1]
        for number, column in covered:
            written_rows[number][column] = "[<]" if number == top else "[^]"
        spans = _spans(bottom - top + 1, right - left + 1)
        written_rows[top][left] = f"{texts[cell]} {spans}" if spans else texts[cell]
    return written_rows


def _spans(rows: int, columns: int) -> str:
    if rows > 1 and columns > 1:
        # Translators: Of a table's cell. Word it so that it fits any numbers from 2 on.
        return gettext("[spans {rows} rows and {columns} columns]", rows=rows, columns=columns)
    if rows > 1:
        # Translators: Of a table's cell.
        return ngettext("[spans {count} row]", "[spans {count} rows]", rows)
    if columns > 1:
        # Translators: Of a table's cell.
        return ngettext("[spans {count} column]", "[spans {count} columns]", columns)
    return ""


def row_of(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"
