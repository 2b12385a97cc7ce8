"""Writes the visible tree as plain text, with Markdown's marks for its structure."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from llm_bots.language import gettext, is_listed
from llm_bots.page._grid import lay_out, row_of, whole_number, with_spans
from llm_bots.page._limits import MAX_TABLE_CHARACTERS, too_large
from llm_bots.page._look_words import said_looks
from llm_bots.page._marks import marked, marked_blocks, unmarked, written
from llm_bots.page._tiles import Tiles, in_tiles
from llm_bots.page._tree import BLOCK_TAGS, CONTROL_TAGS, HEADING_TAGS, Element
from llm_bots.page.view import BACK_WORDS, CLOSE, ONWARD_WORDS, Block, described_image

Nodes = Iterable[Element | str]

_SPACE = re.compile(r"\s+")
_MARK_ALONE = re.compile(r"^(\[[^\[\]\n]*:)\n", re.MULTILINE)
_PLAIN_BUTTONS = {"", "next", "back", "continue", "submit", "close", "ok"}
# Tiles that hold more are parts of the page, and follow each other.
_MAX_TILE_CHARACTERS, _A_PARAGRAPH = 300, 50
_NO_TILES = {"table", "pre", "dl"}
# These would run together without their marks: 10² is not 102, and a struck price is not a price.
_MARKS = {
    "sup": ("^(", ")"),
    "sub": ("_(", ")"),
    "q": ("“", "”"),
    **dict.fromkeys(("s", "del", "strike"), ("~~", "~~")),
}
_PICTURE_TAGS = ("img", "svg", "canvas")
_FORMULAS = {"mfrac": "/", "msup": "^", "msub": "_"}
_LIST_STYLES = {
    **{"lower-alpha": "a", "lower-latin": "a", "lower-roman": "i"},
    **{"upper-alpha": "A", "upper-latin": "A", "upper-roman": "I"},
}
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def one_line(text: str) -> str:
    return " ".join(text.split())


def text_of(*nodes: Element | str, spoken: bool = False, tells_looks: bool = False) -> str:
    """Write nodes as a label: one line, no controls. `spoken` adds screen readers' text."""
    writer = Writer({}, (), for_label=True, spoken=spoken, tells_looks=tells_looks)
    return one_line(" ".join(block.text for block in writer.blocks(nodes)))


def button_text(button: Element) -> str:
    if button.tag == "button":
        return text_of(*button.children)
    if button.number:
        return picture_mark(button)
    words = button.get("alt" if button.type == "image" else "value")
    return one_line(words) if button.look.has_text else ""


def is_plain_button(words: str) -> bool:
    """Say whether a button's words mean only that it leads on or back."""
    return words.strip("<>«»‹›←→×✕ ").lower() in _PLAIN_BUTTONS or any(
        is_listed(words, listed) for listed in (ONWARD_WORDS, BACK_WORDS, CLOSE)
    )


def button_mark(words: str) -> str:
    return gettext("[button: {words}]", words=words)


def is_furniture(element: Element) -> bool:
    """Say whether the element is a button that only leads on or back, or closes something."""
    return element.is_button and (
        "data-bs-dismiss" in element.attributes
        or not {"otree-btn-next", "otree-btn-back"}.isdisjoint(element.classes)
        or is_plain_button(button_text(element))
    )


@dataclass(eq=False)
class Writer:
    """Writes elements as blocks of text."""

    #: What to write in place of each of these elements.
    replaced: Mapping[Element, str]
    instructions: Container[Element]
    for_label: bool = False
    spoken: bool = False
    tells_looks: bool = True
    #: Whether it has met tiles whose rows only a browser can work out.
    has_met_unplaced: bool = False
    #: The elements with a tile somewhere within them.
    _holders: set[Element] = field(default_factory=set)
    _parts: dict[Element, list[Element | str | Tiles]] = field(default_factory=dict)
    _sizes: dict[Element, int] = field(default_factory=dict)

    def page(self, root: Element) -> tuple[Block, ...]:
        """Write a whole page. Unlike `blocks`, this also puts tiles in their rows."""
        self._holders = {a for one in root.descendants() if one.box for a in one.ancestors()}
        return tuple(self.blocks([root]))

    def blocks(self, nodes: Nodes) -> list[Block]:
        blocks: list[Block] = []
        line: list[str] = []
        for node in nodes:
            self._write(node, blocks, line)
        _end_paragraph(blocks, line)
        return blocks

    def _write(self, node: Element | str, blocks: list[Block], line: list[str]) -> None:
        if isinstance(node, str):
            line.append(" " if node.isspace() else unmarked(_SPACE.sub(" ", node)))
        elif node in self.replaced and "otree-chat" in node.classes:
            _end_paragraph(blocks, line)
            blocks.append(Block(self.replaced[node]))
        elif node in self.replaced:
            line.append(f" {self.replaced[node]} ")
        elif node.look.off_screen and not self.spoken:
            return
        elif node in self.instructions:
            _end_paragraph(blocks, line)
            # A summary belongs to the wrapper, and would make the text differ from page to page.
            summaries = [child for child in node.elements() if child.tag == "summary"]
            blocks += self.blocks(summaries)
            inner = self.blocks(child for child in node.children if child not in summaries)
            if inner:
                blocks.append(Block("\n\n".join(b.text for b in inner), is_instructions=True))
        elif node.told and self.tells_looks and (self.for_label or node.tag not in HEADING_TAGS):
            self._write_with_looks(node, blocks, line)
        else:
            self._write_element(node, blocks, line)

    def _write_with_looks(self, node: Element, blocks: list[Block], line: list[str]) -> None:
        inner: list[Block] = []
        words: list[str] = []
        self._write_element(node, inner, words)
        if inner:
            _end_paragraph(blocks, line)
            _end_paragraph(inner, words)
            blocks += marked_blocks(inner, node.told)
        else:
            line.append(marked("".join(words), node.told))

    def _write_element(self, node: Element, blocks: list[Block], line: list[str]) -> None:
        if (text := self._whole_block(node)) is not None:
            _end_paragraph(blocks, line)
            if text.strip():
                blocks.append(Block(text))
        elif (text := self._inline(node)) is not None:
            line.append(text)
        else:
            if is_block := node.is_block:
                _end_paragraph(blocks, line)
            if node.get("role") == "img":
                line.append(_spaced(picture_mark(node)))
            if node.aside and not self.for_label:
                line.append(_spaced(node.aside))
            for part in self._parts_of(node):
                if isinstance(part, Tiles):
                    self._write_tiles(part, blocks, line)
                elif isinstance(part, str) and node.look.keeps_lines:
                    line.append(unmarked(part))
                else:
                    self._write(part, blocks, line)
            if is_block:
                _end_paragraph(blocks, line)
            elif node.tag == "label":
                line.append(" ")

    def _parts_of(self, element: Element) -> Sequence[Element | str | Tiles]:
        if element not in self._holders:
            return element.children
        if element not in self._parts:
            self._parts[element] = list(in_tiles(element.children))
        return self._parts[element]

    def _write_tiles(self, tiles: Tiles, blocks: list[Block], line: list[str]) -> None:
        in_html = [node for node in tiles.nodes if isinstance(node, Element) and node.box]
        in_sight = [tile for row in tiles.rows for tile in row]
        has_one_order = len(tiles.rows) in (1, len(in_sight)) and set(in_html) == set(in_sight)
        nodes = tiles.nodes
        if self._is_grid(tiles):
            for node in tiles.roomless:
                self._write(node, blocks, line)
            _end_paragraph(blocks, line)
            grid = tiles.grid()
            outermost = set(tiles.nodes)
            texts = {tile: self._tile(tile, outermost) for tile in in_sight}
            blocks.append(Block("\n".join(map(row_of, with_spans(grid, texts)))))
            return
        if has_one_order and (len(tiles.rows) > 1 or in_html != in_sight):
            between = "\n" if len(tiles.rows) > 1 else " "
            touching = set(pairwise(nodes)) if len(tiles.rows) == 1 else set()
            for node in tiles.roomless:
                self._write(node, blocks, line)
            for before, tile in zip([None, *in_sight], in_sight, strict=False):
                line.append(between if before and (before, tile) not in touching else "")
                self._write(tile, blocks, line)
            return
        self.has_met_unplaced |= not tiles.is_placed and self._are_small(tiles)
        for part in nodes:
            self._write(part, blocks, line)

    def _is_grid(self, tiles: Tiles) -> bool:
        """Say whether to write the tiles as a grid. One row of words is only a line of text."""
        is_a_line = len(tiles.rows) == 1 and not any(t.tag in BLOCK_TAGS for t in tiles.rows[0])
        return tiles.is_placed and not is_a_line and self._are_small(tiles)

    def _are_small(self, tiles: Tiles) -> bool:
        """Say whether each tile fits in a cell, and two with content stand side by side."""
        sizes = [[self._size(tile) for tile in row] for row in tiles.rows]
        is_wide = any(sum(map(bool, row)) > 1 for row in sizes)
        # A board may have one piece in each row.
        is_board = min(len(sizes), *map(len, sizes)) > 1 and any(map(any, sizes))
        is_board = is_board and not any(self._holds_a_field(t) for row in tiles.rows for t in row)
        return (is_wide or is_board) and max(map(max, sizes)) <= _MAX_TILE_CHARACTERS

    def _holds_a_field(self, element: Element) -> bool:
        inner = (element, *element.descendants())
        return any(one in self.replaced or one.tag in CONTROL_TAGS for one in inner)

    def _size(self, node: Element | str | Tiles) -> int:
        """Estimate a node's length in characters.

        What needs lines of its own counts as too large for a tile.
        """
        if isinstance(node, str):
            return len(one_line(node))
        if isinstance(node, Tiles):
            is_grid = self._is_grid(node)
            return _MAX_TILE_CHARACTERS + 1 if is_grid else sum(map(self._size, node.nodes))
        if node not in self._sizes:
            if node.tag in _NO_TILES or node in self.instructions or "otree-chat" in node.classes:
                size = _MAX_TILE_CHARACTERS + 1
            elif node in self.replaced or node.look.off_screen:
                size = len(self.replaced.get(node, ""))
            elif node.tag in CONTROL_TAGS or node.tag in _PICTURE_TAGS:
                size = self._size(self._inline(node) or "")
            else:
                size = len(node.aside) + sum(map(self._size, self._parts_of(node)))
                size += _A_PARAGRAPH if size and node.is_block and node.has_words else 0
            self._sizes[node] = size
        return self._sizes[node]

    def _tile(self, tile: Element, outermost: Container[Element | str]) -> str:
        text = self._cell(tile)
        # A row that is an element of its own is not written, so its looks go to its tiles.
        row = tile
        while row.parent and row not in outermost:
            row = row.parent
            text = written(marked(text, row.told)) if row.told else text
        return text

    def _cell(self, cell: Element) -> str:
        return _MARK_ALONE.sub(r"\1 ", self._lines([cell])).replace("|", "\\|").replace("\n", " / ")

    def _lines(self, nodes: Nodes) -> str:
        return "\n".join([block.text for block in self.blocks(nodes)])

    def _whole_block(self, element: Element) -> str | None:
        tag = element.tag
        if tag in HEADING_TAGS and not self.for_label:
            text = one_line(self._lines(element.children))
            text = written(marked(text, element.told)) if element.told else text
            return text and f"{'#' * int(tag[1])} {text}"
        if tag in ("ul", "ol", "menu") and not self._is_a_board(element):
            return self._list(element)
        if tag == "dl":
            return self._definitions(element)
        if tag == "table":
            return self._table(element)
        if tag == "pre":
            return written(self._preformatted(element)).strip("\n").rstrip()
        return None

    def _is_a_board(self, items: Element) -> bool:
        """Say whether a list's items are tiles, or rows of tiles."""
        found = (part for part in self._parts_of(items) if isinstance(part, Tiles))
        return items.tag != "ol" and any(not t.is_placed or self._is_grid(t) for t in found)

    def _inline(self, element: Element) -> str | None:
        tag = element.tag
        if tag == "br":
            return "\n"
        if tag in CONTROL_TAGS:
            return f" {self._other_control(element)} "
        if tag in _PICTURE_TAGS:
            return _spaced(picture_mark(element))
        if tag in _MARKS:
            text = one_line(self._lines(element.children))
            if not text or (tag == "sup" and text in ("st", "nd", "rd", "th")):
                return text
            return text.join(_MARKS[tag])
        if tag in _FORMULAS:
            return _FORMULAS[tag].join([f"({self._lines([part])})" for part in element.elements()])
        return None

    def _other_control(self, control: Element) -> str:
        """Write a control that is not a field: a button by its words, and any other as nothing."""
        is_shown = control.is_button and control.look.shown
        if self.for_label or not is_shown or is_furniture(control):
            return ""
        text = button_text(control)
        if any(inner.told for inner in control.descendants()):
            text = text_of(*control.children, tells_looks=True)
        # The words on a tab or an accordion are the heading of what it opens.
        return text if "data-bs-toggle" in control.attributes else button_mark(text)

    def _preformatted(self, element: Element) -> str:
        parts = []
        for child in element.children:
            if isinstance(child, str):
                parts.append(unmarked(child))
            elif child in self.replaced:
                parts.append(self.replaced[child])
            elif not child.look.off_screen:
                text = self._inline(child)
                text = self._preformatted(child) if text is None else text
                parts.append(marked(text, child.told) if child.told and self.tells_looks else text)
        return "".join(parts)

    def _list(self, element: Element) -> str:
        step = -1 if "reversed" in element.attributes else 1
        count = sum(child.tag == "li" for child in element.elements())
        number = whole_number(element.get("start"), count if step < 0 else 1)
        items = []
        for child in element.children:
            text = self._lines([child])
            if isinstance(child, Element) and child.tag == "li":
                number = whole_number(child.get("value"), number)
                marker = _list_marker(element, number)
                number += step
            else:
                marker = " "  # a list placed directly in a list
            if text:
                items.append(f"{marker} " + text.replace("\n", "\n " + " " * len(marker)))
        return "\n".join(items)

    def _definitions(self, element: Element) -> str:
        lines: list[str] = []
        after_term = False
        for group in element.children:
            parts = [group]
            if isinstance(group, Element) and group.tag == "div" and not group.look.off_screen:
                parts = group.children
            for part in parts:
                if not (text := self._lines([part])):
                    continue
                tag = part.tag if isinstance(part, Element) else ""
                if tag == "dd" and after_term:
                    lines[-1] = f"{lines[-1].removesuffix(':')}: {text}"
                else:
                    lines.append(f"  {text}" if tag == "dd" else text)
                after_term = tag == "dt"
        return "\n".join(lines)

    def _table(self, table: Element) -> str:
        grid = lay_out(table)
        texts = {cell: self._cell(cell) for cell in grid.places}
        if sum(map(len, texts.values())) > MAX_TABLE_CHARACTERS:
            raise too_large("characters in one table", MAX_TABLE_CHARACTERS)
        caption = self._lines(child for child in table.elements() if child.tag == "caption")
        rows = [row for row in grid.rows if self._is_worth_a_line(row, texts)]
        lines, firsts = [], set(grid.places)
        in_head = None
        for row, cells in zip(rows, with_spans(rows, texts), strict=True):
            worded = [cell for cell in row if cell and texts[cell]]
            is_head = bool(worded) and all(map(_is_head, worded))
            if in_head and not is_head:
                lines.append("|" + " --- |" * len(row))
            in_head = is_head and in_head is not False
            own = next((cell.parent for cell in row[::-1] if cell in firsts), None)
            firsts -= set(row)
            lines.append(row_of(cells) + (_row_mark(own.told) if own and own.told else ""))
        lines = lines if any(texts.values()) else []
        return "\n".join([caption, *lines] if caption else lines)

    def _is_worth_a_line(self, row: list[Element | None], texts: Mapping[Element, str]) -> bool:
        """Say whether to write a row. A board's empty row keeps the others in their places."""
        cells = {cell for cell in row if cell}
        if any(texts[cell] for cell in cells):
            return True
        return len(cells) > 1 and not any(map(self._holds_a_field, cells))


def _row_mark(looks: str) -> str:
    # Translators: It ends a table's row. {looks} is a list such as "on yellow, bold".
    return " " + gettext("[this row: {looks}]", looks=said_looks(looks))


def _is_head(cell: Element) -> bool:
    section = cell.closest("thead", "tbody", "tfoot")
    return cell.tag == "th" or (section is not None and section.tag == "thead")


def picture_mark(picture: Element) -> str:
    if picture.number:
        return gettext("[image {number}]", number=picture.number)
    decorative = picture.tag in ("svg", "canvas") and any(
        element.get("aria-hidden") == "true" for element in (picture, *picture.ancestors())
    )
    described = picture.get("aria-label") if picture.get("role") == "img" else ""
    text = one_line(described or picture.get("alt"))
    return described_image(text) if text and not decorative and not picture.look.invisible else ""


def _spaced(mark: str) -> str:
    return mark and f" {mark} "


def _end_paragraph(blocks: list[Block], line: list[str]) -> None:
    if line:
        text = written("".join(line))
        line.clear()
        if not text.isspace() and text:
            rows = (one_line(row) for row in text.split("\n"))
            blocks.append(Block("\n".join(row for row in rows if row)))


def _list_marker(list_element: Element, number: int) -> str:
    """Write a list item's bullet, number or letter, by which other text may refer to it."""
    if list_element.tag != "ol":
        return "-"
    kind = _LIST_STYLES.get(list_element.style.get("list-style-type", ""), list_element.get("type"))
    if kind in ("a", "A") and 1 <= number <= 26:
        return f"{chr(ord(kind) + number - 1)}."
    if kind in ("i", "I") and 1 <= number < 40:
        numeral = "x" * (number // 10) + _ROMAN_ONES[number % 10]
        return f"{numeral.upper() if kind == 'I' else numeral}."
    return f"{number}."
