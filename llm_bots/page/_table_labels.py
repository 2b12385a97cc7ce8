"""Labels bare controls in a table by the text in their row and at the head of their column."""

from llm_bots.page._grid import lay_out
from llm_bots.page._text import text_of
from llm_bots.page._tree import Element


class TableLabels:
    """Finds labels for the controls in one table."""

    def __init__(self, table: Element, names_by_cell: dict[Element, set[str]]) -> None:
        """Lay the table out. `names_by_cell` names the fields with a control in each cell."""
        self._grid = lay_out(table)
        self._names = names_by_cell
        self._texts = {cell: text_of(cell) for cell in self._grid.places if cell not in self._names}
        self._heads = self._column_heads()

    def has(self, cell: Element) -> bool:
        return cell in self._grid.places

    def field_label(self, cells: list[Element], is_choice: bool) -> str:
        """Return the label of a field whose controls stand in these cells."""
        rows = {self._grid.places[cell][0] for cell in cells}
        columns = {self._grid.places[cell][1] for cell in cells}
        head = self._head(cells[0]) if len(columns) == 1 else ""
        if len(rows) > 1 or (is_choice and len(cells) == 1):
            return head
        row_label = self._row_label(cells[0], self._option_cells(cells))
        row = self._grid.rows[rows.pop()]
        shares_row = len({name for cell in row if cell for name in self._names.get(cell, ())}) > 1
        if shares_row and len(columns) > 1:
            head = self._joined(self._shared_heads(cells))
        return ", ".join(filter(None, [row_label, head])) if shares_row else row_label or head

    def option_labels(self, cells: list[Element]) -> list[str]:
        """Return a label for each of the radio buttons that stand in these cells."""
        if not self.share_a_row(cells) or len(cells) == 1:
            return [self._row_label(cell, []) for cell in cells]
        if beside := self._option_cells(cells):
            heads = [self._head(cell) for cell in beside]
            return [
                f"{head}: {self._texts[cell]}" if _distinct(heads) else self._texts[cell]
                for head, cell in zip(heads, beside, strict=True)
            ]
        heads = self.own_heads(cells)
        return heads if any(heads) else self._texts_below(cells)

    def own_heads(self, cells: list[Element]) -> list[str]:
        """Return each cell's column heads, without those that all the cells share."""
        shared = self._shared_heads(cells)
        return [self._joined([h for h in self._heads[cell] if h not in shared]) for cell in cells]

    def share_a_row(self, cells: list[Element]) -> bool:
        return len({self._grid.places[cell][0] for cell in cells}) == 1

    def _texts_below(self, cells: list[Element]) -> list[str]:
        """Return the text below each cell, as a scale may have its words under its buttons."""
        places = [self._grid.places[cell] for cell in cells]
        next_row = [*self._grid.rows, []][places[0][0] + 1]
        below = [next_row[column] if column < len(next_row) else None for _, column in places]
        if len(set(below)) < len(cells) or any(cell in self._names for cell in next_row):
            return [""] * len(cells)
        return [self._texts.get(cell, "") if cell else "" for cell in below]

    def _column_heads(self) -> dict[Element, list[Element]]:
        """Find each cell's heads: the cells above it in the nearest run of heading rows."""
        heads: dict[Element, list[Element]] = {}
        head_rows: list[list[Element | None]] = []
        run_ended = False
        for row in self._grid.rows:
            cells = [cell for cell in row if cell]
            has_controls = any(cell in self._names for cell in cells)
            worded = {cell for cell in cells if self._texts.get(cell)}
            all_heads = len(worded) > 1 and all(cell.tag == "th" for cell in worded)
            if not has_controls and len(set(cells)) > 1 and (all_heads or not run_ended):
                head_rows = [row] if run_ended else [*head_rows[-3:], row]
                run_ended = False
                continue
            run_ended = run_ended or has_controls
            for column, cell in enumerate(row):
                if cell and cell not in heads:
                    above = dict.fromkeys(head_row[column] for head_row in head_rows)
                    heads[cell] = [head for head in above if head and self._texts.get(head)]
        return heads

    def _joined(self, cells: list[Element]) -> str:
        return " ".join(self._texts[cell] for cell in cells)

    def _head(self, cell: Element) -> str:
        return self._joined(self._heads.get(cell, []))

    def _shared_heads(self, cells: list[Element]) -> list[Element]:
        first, *others = (self._heads.get(cell, []) for cell in cells)
        return [head for head in first if all(head in heads for heads in others)]

    def _option_cells(self, cells: list[Element]) -> list[Element]:
        """Find the cell beside each radio button that holds its text, as in a price list."""
        if len(cells) < 2:
            return []
        row = list(dict.fromkeys(self._grid.rows[self._grid.places[cells[0]][0]]))
        own_heads = _distinct([self._head(cell) for cell in cells])
        count = len(cells)
        layouts = [[1] * count, [-1] * count]
        if count == 2 and row.index(cells[1]) - row.index(cells[0]) <= 1:
            layouts.insert(0, [-1, 1])  # the two buttons stand between their options
        for sides in layouts:
            beside = []
            for cell, side in zip(cells, sides, strict=True):
                index = row.index(cell) + side
                neighbour = row[index] if 0 <= index < len(row) else None
                if (
                    neighbour
                    and self._texts.get(neighbour)
                    # Under a head of its own, a button is named by that head.
                    and (not own_heads or self._shared_heads([cell, neighbour]))
                ):
                    beside.append(neighbour)
            if len(set(beside)) == count:
                return beside
        return []

    def _row_label(self, cell: Element, except_for: list[Element]) -> str:
        row = dict.fromkeys(self._grid.rows[self._grid.places[cell][0]])
        cells = [c for c in row if c and self._texts.get(c) and c not in except_for]
        parts = []
        for other in cells:
            text, head = self._texts[other], self._head(other)
            # A statement speaks for itself; a bare number needs the head of its column.
            needs_head = head and (len(cells) > 1 or not any(map(str.isalpha, text)))
            parts.append(f"{head.removesuffix(':')}: {text}" if needs_head else text)
        return "; ".join(parts)


def _distinct(texts: list[str]) -> bool:
    return all(texts) and len(set(texts)) == len(texts)
