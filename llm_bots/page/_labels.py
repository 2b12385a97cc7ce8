"""Finds the words that a person takes to belong to a control."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from llm_bots.page._errors import is_error
from llm_bots.page._looks import Run, differences, runs_in
from llm_bots.page._table_labels import TableLabels
from llm_bots.page._text import button_text, one_line, text_of
from llm_bots.page._tree import BLOCK_TAGS, CONTROL_TAGS, Element
from llm_bots.page.view import numbered_option

_MAX_BORROWED_CHARACTERS = 300
_SIGN = re.compile(r"[A-Z]{0,2}[$€£¥₹₩%=#]|USD|EUR|GBP|CHF|ECU")


class Labels:
    """Finds the labels of one page's fields and options.

    Text that becomes a label is taken out of the page, to be written with its field. Text that a
    label only borrows, from a table or the sentence around it, stays in place.
    """

    def __init__(self, elements: list[Element], controls: list[Element]) -> None:
        self.taken: set[Element] = set()
        #: The text that was last taken as a label, with marks for any part that stands out.
        self.last_taken = ""
        #: The options that have words of their own, and not only those of a table's heads.
        self.worded: set[Element] = set()
        self._runs: dict[Element, list[Run]] = {}
        self._by_id: dict[str, Element] = {}
        self._labels_for: dict[str, list[Element]] = defaultdict(list)
        self._tables: dict[Element, TableLabels] = {}
        #: For each element, the names of the fields with a control within it.
        self._names_within: dict[Element, set[str]] = {}
        #: For each element, how many controls it holds, itself included.
        self._holds_control: Counter[Element] = Counter()
        for element in elements:
            if "id" in element.attributes:
                self._by_id.setdefault(element.get("id"), element)
            if element.tag == "label" and element.get("for"):
                self._labels_for[element.get("for")].append(element)
            if element.tag in CONTROL_TAGS and element.type != "hidden":
                self._holds_control.update((element, *element.ancestors()))
        #: For each field, its first radio button, which may be one that cannot be picked.
        self._first_radio: dict[str, Element] = {}
        for control in controls:
            if control.type == "radio" and control.look.shown:
                self._first_radio.setdefault(control.get("name"), control)
            for ancestor in control.ancestors():
                self._names_within.setdefault(ancestor, set()).add(control.get("name"))

    def of(self, control: Element) -> list[Element]:
        """Return the control's `label` elements."""
        wrapper = control.closest("label")
        own_id = control.get("id")
        if wrapper and self._holds_control[wrapper] == 1 and wrapper.get("for") in ("", own_id):
            return [wrapper]
        # Where an id is used twice, a browser gives all its labels to the first element.
        labels = self._labels_for.get(own_id, [])
        return [label for label in labels if label.parent is control.parent] or labels

    def field_label(self, controls: list[Element], is_group: bool) -> tuple[str, bool]:
        """Return a field's label, and whether that still stands in the page's text."""
        first = controls[0]
        name, self.last_taken = first.get("name"), ""
        groups = [a for a in first.ancestors() if self._names_within.get(a) == {name}]
        if is_group:
            ids = {f"id_{name}", name, *(group.get("id") for group in groups)}
            ids -= {control.get("id") for control in controls}
            labels = [label for key in sorted(ids) for label in self._labels_for.get(key, ())]
        else:
            labels = [label for control in controls for label in self.of(control)]
        labels = labels[:1] if is_group else labels
        if len(labels) == 1 and (text := text_of(*labels)):
            if between := self._text_between(labels[0], first):
                is_question = "?" in between or between.endswith((":", "."))
                question = _short(between) if is_question else ""
                return f"{text} {question}".strip(), True
            if _is_sign(text) and not is_group and (question := self._text_before(labels[0], None)):
                return f"{question} {text}", True
        if text := self._take(labels):
            return text, False
        fieldsets = [group for group in groups if group.tag == "fieldset"]
        legends = [one for group in fieldsets for one in group.elements() if one.tag == "legend"]
        if text := self._take(legends[:1]):
            return text, False
        named = [
            g for g in groups if g.get("role") in ("group", "radiogroup") or g.tag == "fieldset"
        ]
        for element in named if is_group else [first, *named]:
            if text := text_of(*self._referred_to(element)):
                return text, True
            if text := text_of(*self._referred_to(element), spoken=True):
                return text, False
            if text := one_line(element.get("aria-label")):
                return text, False
        if not is_group and first.type == "checkbox" and (text := self._take_beside([first])[0]):
            return text, False
        # A button among radio buttons, such as "None of these", stands apart from them.
        boxes = [control for control in controls if control.type != "submit"] or controls
        table, cells = self._table_of(boxes)
        start = boxes[0] if table else self._first_radio.get(name, boxes[0])
        text = self._text_before(start, cells[0] if table else None)
        text = text or (table.field_label(cells, is_group) if table else "")
        whole = cells[0].closest("table") if table else None
        if not text and whole and self._names_within[whole] == {name}:
            text = self._text_before(whole, None)
        return text, True

    def option_labels(self, controls: list[Element]) -> list[str]:
        buttons = [control for control in controls if control.type == "submit"]
        boxes = [control for control in controls if control.type != "submit"]
        labels: dict[Element, str] = {}
        for alike in filter(None, (buttons, boxes)):
            for control in alike:
                own = [control] if control.type == "submit" else self.of(control)
                blank = [("", (own[0] if own else control).looks)]
                self._runs[control] = list(runs_in(own, control)) or blank
            words = self._labels_of_alike(alike)
            looks = differences([self._runs[control] for control in alike], _around(alike).looks)
            for control, label, mark in zip(alike, words, looks, strict=True):
                labels[control] = f"{label or self._spoken_label(control)}{mark}".strip()
        return [labels[control] for control in controls]

    def _labels_of_alike(self, controls: list[Element]) -> list[str]:
        labels = [
            button_text(control)
            if control.type == "submit"
            else self._take(self.of(control), False)
            for control in controls
        ]
        if not any(labels):
            labels = self._take_beside(controls)
        self.worded.update(c for c, label in zip(controls, labels, strict=True) if label)
        table, cells = self._table_of(controls)
        if table and table.share_a_row(cells):
            labels = list(map(_under_head, labels, table.own_heads(cells)))
        if table and not all(labels):
            labels = [a or b for a, b in zip(labels, table.option_labels(cells), strict=True)]
        return labels

    def unit(self, control: Element) -> str:
        """Take a control's unit from its Bootstrap input group, where oTree puts the currency."""
        if not control.parent or "input-group" not in control.parent.classes:
            return ""
        siblings = control.parent.elements()
        index = siblings.index(control)
        for addon in siblings[index + 1 : index + 2] + siblings[max(index - 1, 0) : index]:
            if "input-group-text" in addon.classes and addon.tag != "label":
                text = text_of(addon)
                if siblings.index(addon) > index or len(text) <= 3:  # or else it is a label
                    self.taken.add(addon)
                    return text
        return ""

    def _spoken_label(self, control: Element) -> str:
        return (
            text_of(*self.of(control), *control.children, spoken=True)
            or text_of(*self._referred_to(control), spoken=True)
            or one_line(control.get("aria-label"))
        )

    def _referred_to(self, element: Element) -> list[Element | str]:
        targets = [self._by_id.get(key) for key in element.get("aria-labelledby").split()]
        return [part for target in targets if target for part in (target, " ")]

    def _take(self, labels: list[Element], spoken: bool = True) -> str:
        if not labels:
            return ""
        text = text_of(*labels) or (text_of(*labels, spoken=True) if spoken else "")
        is_marked = any(one.told for label in labels for one in (label, *label.descendants()))
        self.last_taken = text_of(*labels, tells_looks=True) if is_marked else text
        for label in labels:
            label.told = ""
            self._remove(label)
        return text

    def _remove(self, element: Element) -> None:
        """Take a label out of the page's text, but keep any control that it wraps."""
        if element not in self._holds_control:
            self.taken.add(element)
        elif element.tag not in CONTROL_TAGS:
            for child in element.elements():
                self._remove(child)
            element.children = [*element.elements()]

    def _take_beside(self, controls: list[Element]) -> list[str]:
        """Take the bare words next to each box as its label, as in `<input> Yes <input> No`."""
        for direction in (1, -1):
            runs = [self._run_beside(control, direction) for control in controls]
            texts = [text_of(*(parent.children[i] for i in run)) for parent, run in runs]
            if all(texts):
                for control, (parent, run) in zip(controls, runs, strict=True):
                    nodes = [parent.children[index] for index in run]
                    self._runs[control] = list(runs_in(nodes, parent))
                    self.last_taken = text_of(*nodes, tells_looks=True)
                    for index in run:
                        parent.children[index] = ""
                    if control.type == "radio" and not text_of(parent):
                        parent.told = ""
                return texts
        return [""] * len(controls)

    def _run_beside(self, control: Element, direction: int) -> tuple[Element, list[int]]:
        parent = control.parent or control
        run = []
        index = parent.children.index(control) + direction
        while 0 <= index < len(parent.children):
            node = parent.children[index]
            ends_the_line = isinstance(node, Element) and node.tag in (*BLOCK_TAGS, "br")
            if ends_the_line or node in self._holds_control or node in self.taken:
                break
            run.append(index)
            index += direction
        return parent, sorted(run)

    def _text_between(self, label: Element, control: Element) -> str:
        """Return the text between a label and its control, unless other controls lie there."""
        above = [control, *control.ancestors()]
        if label in above:
            return ""
        nodes: list[Element | str] = []
        last = label
        while last.parent and last.parent not in above:
            nodes += last.parent.children[last.parent.children.index(last) + 1 :]
            last = last.parent
        if not (common := last.parent) or not (path := above[: above.index(common)][::-1]):
            return ""
        start, end = common.children.index(last), common.children.index(path[0])
        nodes += common.children[start + 1 : end]
        for outer, inner in pairwise(path):
            nodes += outer.children[: outer.children.index(inner)]
        if end < start or any(node in self._holds_control for node in nodes):
            return ""
        text = text_of(*(n for n in nodes if isinstance(n, str) or not self._is_aside(n)))
        return text if any(map(str.isalnum, text)) and not _is_sign(text) else ""

    def _is_aside(self, element: Element) -> bool:
        return element in self.taken or is_error(element)

    def _text_before(self, first: Element, cell: Element | None) -> str:
        """Return the nearest line before a control. A lone sign such as $ gets its question."""
        lines = self._lines_before(first, cell)
        text = next(lines, "")
        return f"{next(lines, '')} {text}".strip() if _is_sign(text) else text

    def _lines_before(self, first: Element, cell: Element | None) -> Iterator[str]:
        """Yield the lines before a control, the nearest first, as far as another control."""
        node = first
        while node.parent and node is not cell:
            run: list[Element | str] = []
            index = node.parent.children.index(node)
            for sibling in reversed(node.parent.children[:index]):
                if isinstance(sibling, Element):
                    if sibling in self._holds_control:
                        yield _short(text_of(*run))
                        return
                    if self._is_aside(sibling):
                        continue
                    if sibling.tag in BLOCK_TAGS or sibling.tag == "br":
                        if text := text_of(*run):
                            yield _short(text)
                        run = []
                        if text := text_of(sibling):
                            has_parts = any(one.tag in BLOCK_TAGS for one in sibling.descendants())
                            yield "" if has_parts else _short(text)
                        continue
                run.insert(0, sibling)
            if text := text_of(*run):
                yield _short(text)
            node = node.parent

    def _table_of(self, controls: list[Element]) -> tuple[TableLabels | None, list[Element]]:
        cells = [cell for control in controls if (cell := control.closest("td", "th"))]
        table = cells[0].closest("table") if len(cells) == len(controls) else None
        if not table:
            return None, []
        if table not in self._tables:
            self._tables[table] = TableLabels(table, self._names_within)
        labels = self._tables[table]
        return (labels, cells) if all(map(labels.has, cells)) else (None, [])


def _around(controls: list[Element]) -> Element:
    """Return the nearest element that holds all these controls."""
    last = set(controls[-1].ancestors())
    return next((one for one in controls[0].ancestors() if one in last), controls[0])


def _is_sign(text: str) -> bool:
    return bool(_SIGN.fullmatch(text))


def _under_head(label: str, head: str) -> str:
    """Put a column's head before a label: "$20" means little without the "Today" above it."""
    is_new = label and head and head.casefold() != label.casefold()
    return f"{head.removesuffix(':')}: {label}" if is_new else label


def _short(text: str) -> str:
    return text if len(text) <= _MAX_BORROWED_CHARACTERS else ""


def distinct(labels: Iterable[str]) -> list[str]:
    """Make labels unique by their place on the page, which gives no hidden value away."""
    labels = list(labels)
    counts = Counter(labels)
    result: list[str] = []
    used = set(labels)
    for place, label in enumerate(labels, 1):
        if not label or counts[label] > 1:
            option = numbered_option(place)
            while label in used:
                label = f"{label} ({option})" if label else option
            used.add(label)
        result.append(label)
    return result
