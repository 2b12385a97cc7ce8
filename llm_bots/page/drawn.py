"""Reads a page as a browser has drawn it, by the same rules for text and labels as its HTML."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from llm_bots.language import Phrase, gettext, translated
from llm_bots.page._appearance import Appearance
from llm_bots.page._fields import find_fields
from llm_bots.page._generated import generated_text, icon_in, icon_word
from llm_bots.page._hidden_inputs import POSTS
from llm_bots.page._instructions import find_instructions
from llm_bots.page._layout import space_out
from llm_bots.page._limits import MAX_DEPTH, MAX_TAGS, too_deep, too_large
from llm_bots.page._look_words import said_looks
from llm_bots.page._pictures import find_pictures, find_unreadable
from llm_bots.page._reader import take_title
from llm_bots.page._standing_out import mark_what_stands_out
from llm_bots.page._text import Writer, button_mark, button_text, is_furniture, one_line, text_of
from llm_bots.page._tree import CONTROL_TAGS, Box, Element
from llm_bots.page.view import ChatBox, Field, FormField, View

#: A node of the tree that `browser/js/4-drawn.js` makes.
Node = dict[str, Any]

_LONGEST_LABEL = 80
_CELLS_OF_A_GRID = 9
_BOXES = ("radio", "checkbox")
_SELECTED = {"active", "selected", "checked", "chosen"}


class Gesture(TypedDict):
    """One use of the mouse or the keyboard. `path` is an element's place in the page."""

    kind: Literal["enter", "slide", "move", "tick", "press", "drag", "drop", "key"]
    path: str
    value: Any


@dataclass(frozen=True)
class Button:
    """Anything that a person can press."""

    label: str
    path: str
    #: Its label without the number that tells it from others with the same words.
    words: str
    submits: bool
    #: It sends the form, and has neither a value nor a handler.
    only_submits: bool
    is_otrees_next: bool
    #: Its width and height, if it matters where it is pressed, as on a canvas.
    size: tuple[int, int] | None = None
    #: An "item" can be dragged onto another item, or onto a "place".
    drag: Literal["", "item", "place"] = ""


@dataclass(frozen=True)
class FieldControls:
    """The control or controls by which a field is filled in, and what they hold."""

    kind: Literal["enter", "slide", "move", "tick", "press"]
    #: Each control's path by the value that it picks, or under "" if it takes any value.
    paths: dict[str, str]
    #: What it holds, if a person or a script has put that there.
    now: str = ""
    is_empty: bool = False

    def gesture(self, posted: str | None) -> Gesture | None:
        if "" not in self.paths:
            path = self.paths.get(posted or "")
            return Gesture(kind="press", path=path, value=None) if path else None
        value = posted is not None if self.kind == "tick" else posted or None
        return None if value is None else Gesture(kind=self.kind, path=self.paths[""], value=value)


@dataclass(frozen=True)
class Drawn:
    """A page as a browser has drawn it: its view, and all that a person can operate."""

    view: View
    buttons: tuple[Button, ...]
    entries: dict[str, FieldControls]
    takes_keys: bool


def drawings_in(described: Node) -> list[Node]:
    """List a page's drawings.

    Each has a `path` and a `version`, and the caller gives it a `number`.
    """
    found, stack = [], [described["root"]]
    while stack:
        if isinstance(node := stack.pop(), dict):
            found += [node["drawing"]] if "drawing" in node else []
            stack += node["children"][::-1]
    return found


def read_drawn(
    described: Node,
    form: Mapping[str, FormField],
    chats: tuple[ChatBox, ...],
    name_for: Callable[[str], str],
    *,
    is_live: bool = False,
) -> Drawn:
    """Read the browser's description of a page.

    `name_for(key)` names a control that is no field of oTree's form, the same each time.
    """
    nodes: dict[Element, Node] = {}
    root = Element("div", {}, Appearance(), None)
    if described["root"]:
        _add(described["root"], root, nodes, 1)
    mark_what_stands_out([root, *root.descendants()])
    title = take_title(root)
    elements = list(root.descendants())
    pictures = find_pictures([e for e in elements if "drawing" not in nodes.get(e, ())])
    unseen = find_unreadable([e for e in elements if e.tag not in ("canvas", "svg")])
    for element in elements:
        _mark_drawing(element, nodes.get(element, {}))
    pressed = [e for e in elements if nodes.get(e, {}).get("isButton")]
    options = [] if is_live else _buttons_that_are_options(pressed, form)
    buttons = _buttons([one for one in pressed if one not in options], nodes)
    controls = [e for e in elements if e.tag in CONTROL_TAGS]
    for one in controls if is_live else ():  # where a seat may only watch, it must be told so
        if one.tag == "button" and "disabled" in one.attributes:
            # Translators: Of a button that cannot be pressed.
            one.children.append(" " + gettext("(disabled)"))
    controls = [e for e in controls if not e.is_button or e in options]
    names = _name_controls(controls, nodes, form, name_for)
    found = find_fields(elements, names)
    shown_chats = {
        element: chat
        for element in elements
        for chat in chats
        if element.get("id") == f"_js-otree-chat-{chat.channel}" and element.look.shown
    }
    replaced = {box: f"[{chat.words}]" for box, chat in shown_chats.items()}
    replaced |= {one: _shown_value(one, nodes[one]) for one in controls} | found.replaced
    replaced |= {
        one: button_mark(button.label)
        for one, button in buttons.items()
        if (one.tag == "input" and button.label != button_text(one))
        # Among other buttons, a script's Submit or OK belongs to what it stands beside.
        or (is_furniture(one) and not button.submits and len(buttons) > 1)
    }
    for one in controls:
        if (verdict := _VERDICTS.keys() & one.classes) and one.look.shown and one in replaced:
            replaced[one] += f" {translated(_VERDICTS[min(verdict)])}"
    instructions = find_instructions(elements, [*found.names, *shown_chats])
    view = View(
        title,
        Writer(replaced, instructions).page(root),
        tuple(_with_its_scale(field, found.names, nodes) for field in found.fields),
        pictures=pictures,
        chats=tuple(shown_chats.values()),
        unseen=tuple(dict.fromkeys(one for one in unseen if one not in _PICTURED)),
    )
    entries = {
        field.name: _entry(field, [e for e, n in found.names.items() if n == field.name], nodes)
        for field in found.fields
    }
    return Drawn(view, tuple(buttons.values()), entries, described["takesKeys"])


_SCALES = {
    "across": Phrase("the slider's place, from 0 at its left end to 100 at its right end"),
    "up": Phrase("the slider's place, from 0 at its lower end to 100 at its upper end"),
}


def _with_its_scale(
    field: Field, names: Mapping[Element, str], nodes: dict[Element, Node]
) -> Field:
    """Add the scale to the label of a script's slider, which may show no numbers itself."""
    kinds = (nodes[one].get("slider") for one, name in names.items() if name == field.name)
    scale = _SCALES.get(next(kinds, None) or "")
    return replace(field, label=f"{field.label} ({translated(scale)})".strip()) if scale else field


_PICTURED = ("the colour of a shape", "a background image")


def _add(node: Node, parent: Element, nodes: dict[Element, Node], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise too_deep()
    if len(nodes) > MAX_TAGS:
        raise too_large("tags", MAX_TAGS)
    if node["tag"] == "tr" and parent.tag == "table":  # only a script can put it there
        if not (parent.elements() and parent.elements()[-1].tag == "tbody"):
            parent.children.append(Element("tbody", {}, parent.look, parent))
        parent = parent.elements()[-1]
    look = Appearance(**{name: node["look"][name] for name in Appearance._fields[:-1]})
    element = Element(node["tag"], node["attributes"], look, parent)
    element.set_style(node["style"] | {"display": node["look"]["display"]})
    element.box = Box(*node["box"]) if "box" in node else None
    if "content" in node:
        element.generate(generated_text(node["content"], {}) or "")
    parent.children.append(element)
    nodes[element] = node
    for child in node["children"]:
        if isinstance(child, str):
            element.children.append(child)
        else:
            _add(child, element, nodes, depth + 1)
    # The browser has put a space in each gap that it can measure, which is not around CSS's text.
    if any("margin-left" in child.style for child in element.elements()):
        space_out(element)


def _mark_drawing(element: Element, node: Node) -> None:
    if not (drawing := node.get("drawing")):
        return
    label = element.get("aria-label").removeprefix("Interactive chart") or element.get("alt")
    words = "; ".join(filter(None, map(one_line, [label, *drawing["words"]])))
    # Translators: It stands for a chart or anything else that a page draws.
    drawing["mark"] = gettext("[drawing {number}]", number=drawing["number"])
    if element.tag in ("canvas", "svg", "img"):
        element.tag, element.attributes["role"] = "span", ""
    # Translators: The words that stand in a drawing.
    its_words = gettext("(Its words: {words})", words=words) + " " if words else ""
    mark = f" {drawing['mark']} {its_words}"
    _first_cell(element).children.insert(0, mark)


def _first_cell(element: Element) -> Element:
    """Return a table's or a row's first cell, since text outside a cell is not written."""
    if element.tag not in ("table", "thead", "tbody", "tr"):
        return element
    return next((one for one in element.descendants() if one.tag in ("td", "th")), element)


def _buttons_that_are_options(
    pressed: list[Element], form: Mapping[str, FormField]
) -> list[Element]:
    """Return the buttons if all give one field its values, which makes the page a plain form."""
    names = {one.get("name") if one.type == "submit" else "" for one in pressed}
    return pressed if len(pressed) > 1 and len(names) == 1 and names <= form.keys() else []


def _buttons(pressed: list[Element], nodes: dict[Element, Node]) -> dict[Element, Button]:
    words = [_words_on(one, nodes[one]) for one in pressed]
    # The cells of a grid keep their numbers when one of them gets a tick.
    is_grid = words.count("") >= _CELLS_OF_A_GRID
    words = ["" if is_grid and each.startswith(f"{icon_word()}: ") else each for each in words]
    buttons = {}
    for element, own, label in zip(pressed, words, _numbered(words), strict=True):
        node = nodes[element]
        is_button = element.tag in ("button", "input")
        submits = element.type in ("submit", "image") and element.get("form") in ("", "form")
        is_bare = submits and not (element.get("name") or node.get("hasHandler"))
        is_next = submits and "otree-btn-next" in element.classes and not element.get("name")
        is_next &= not element.get("onclick")
        size = (node["size"][0], node["size"][1]) if "size" in node else None
        buttons[element] = Button(
            label, node["path"], own, submits, is_bare, is_next, size, node.get("drag", "")
        )
        states = (element.get("aria-pressed"), element.get("aria-selected"))
        is_selected = "true" in states or not _SELECTED.isdisjoint(element.classes)
        colours = said_looks(element.looks.ground) if element.is_shape else ""
        # Translators: Of a button, as in "(selected)".
        looks = ", ".join(filter(None, [gettext("selected") if is_selected else "", colours]))
        element.aside = ""
        if is_button and label != button_text(element):
            element.children = [label]
        elif not is_button and (label != own or not text_of(*element.children)):
            is_worth_a_line = own or looks or not is_grid
            _first_cell(element).children.insert(
                0, f" {button_mark(label)} " if is_worth_a_line else ""
            )
        if looks:
            _first_cell(element).children.append(f" ({looks}) ")
        if not is_next and "otree-btn-next" in element.classes:
            element.classes.remove("otree-btn-next")  # many apps use it for its looks
        element.attributes.pop("name", None)
    return buttons


def _numbered(words: list[str]) -> list[str]:
    """Number the labels that are empty or repeated.

    Each is counted among its like alone, so that a new row leaves the other labels as they were.
    """
    labels, counts, so_far = [], Counter(words), Counter[str]()
    for label in words:
        if not label or counts[label] > 1:
            own = label
            while not label or label in counts:
                so_far[own] += 1
                label = f"{own} ({so_far[own]})" if own else unlabelled(so_far[own])
        labels.append(label)
    return labels


def unlabelled(number: int) -> str:
    # Translators: It names a button that has no words, such as a cell of a grid.
    return gettext("unlabelled ({number})", number=number)


def _words_on(element: Element, node: Node) -> str:
    if "size" in node and "drawing" in node:
        # Translators: It names a canvas among the things that can be pressed.
        return gettext("the drawing")  # its number changes with its looks
    if element.tag in ("button", "input"):
        words = button_text(element)
    elif element.tag == "tr":
        words = " ".join(filter(None, map(text_of, element.elements())))
    else:
        words = text_of(element)
    icons = (icon_in(one.get("class")) for one in (element, *element.descendants()))
    icon = next(filter(None, icons), "")
    words = words or one_line(element.get("aria-label") or element.get("title")) or icon
    return words if len(words) <= _LONGEST_LABEL else f"{words[:_LONGEST_LABEL]}…"


def _name_controls(
    controls: list[Element],
    nodes: dict[Element, Node],
    form: Mapping[str, FormField],
    name_for: Callable[[str], str],
) -> dict[str, FormField]:
    """Name each usable control as a field.

    A script's own names are replaced, as no person sees them.
    """
    names = dict(form)
    for control in controls:
        node, name = nodes[control], control.get("name")
        control.attributes.pop("form", None)
        if control.type == "range":
            _round_scale(control)
        if "path" not in node:
            control.attributes["disabled"] = ""
        elif name not in form:
            key = name if control.type == "radio" and name else control.get("id") or node["path"]
            control.attributes["name"] = name_for(key)
            is_numeric = control.get("inputmode") in ("numeric", "decimal")
            names[name_for(key)] = FormField("decimal" if is_numeric else "text", required=False)
            if control.type == "number":
                control.attributes.setdefault("step", "any")  # a script gets whatever is typed
            if control.type == "radio":
                control.attributes[POSTS] = node["path"]
    return names


def _round_scale(slider: Element) -> None:
    """Round a slider's odd limits and step. It takes any number, and goes to its nearest step."""
    for name in ("step", "min", "max"):
        if re.fullmatch(
            r"-?\d{0,15}\.\d{4}\d*[1-9]\d*|[\d.]+e-\d+", text := slider.get(name).strip()
        ):
            slider.attributes[name] = f"{float(text):.4f}".rstrip("0").rstrip(".")
            slider.attributes["step"] = "any"


def _shown_value(control: Element, node: Node) -> str:
    """Return the value in a control that cannot be changed, such as a script's result."""
    if not (control.look.shown and control.look.has_text and (value := node.get("value"))):
        return ""
    return f"[{_ticked()}]" if value is True else "" if control.type in _HIDES_VALUE else value


def _ticked() -> str:
    # Translators: The state of a checkbox, as in "[ticked]" and "[now: ticked]".
    return gettext("ticked")


# Bootstrap draws these as a green tick and a red exclamation mark in the box.
_VERDICTS = {
    # Translators: Of an answer that the page shows to be correct.
    "is-valid": Phrase("[marked as right]"),
    "is-invalid": Phrase("[marked as wrong]"),
}
_HIDES_VALUE = ("password", "range", "color", "file")


def _entry(field: Field, controls: list[Element], nodes: dict[Element, Node]) -> FieldControls:
    first = controls[0]
    path, value = nodes[first]["path"], nodes[first].get("value", "")
    if field.kind == "checkbox":
        return FieldControls("tick", {"": path}, _ticked() if value else "")
    if first.type in (*_BOXES, "submit"):
        by_value = {one.get(POSTS) or one.attributes.get("value", "on"): one for one in controls}
        ticked = (c.label for c in field.choices if nodes[by_value[c.value]].get("value") is True)
        paths = {posted: nodes[one]["path"] for posted, one in by_value.items() if posted}
        now = next(ticked, "")
        return FieldControls("press", paths, now, is_empty=not now)
    if "slider" in nodes[first]:
        return FieldControls("move", {"": path}, value)
    is_untouched = value == first.get("value") or first.tag == "select" or first.type == "range"
    kind: Literal["slide", "enter"] = "slide" if first.type == "range" else "enter"
    return FieldControls(kind, {"": path}, "" if is_untouched else value, is_empty=not value)
