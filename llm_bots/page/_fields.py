"""Turns the controls that a person can use into the fields of oTree's form."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from llm_bots.language import gettext
from llm_bots.page._grid import whole_number
from llm_bots.page._hidden_inputs import POSTS, UNTICKED
from llm_bots.page._labels import Labels, distinct
from llm_bots.page._looks import differences
from llm_bots.page._text import one_line, text_of
from llm_bots.page._tiles import rows_of
from llm_bots.page._tree import CONTROL_TAGS, Element
from llm_bots.page.view import Choice, Field, FormField

_BOXES = ("radio", "checkbox")
_OPTION_TYPES = (*_BOXES, "submit")
_POST_NO_DECISION = ("hidden", "button", "reset", "image", "file")
_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,2})?")


@dataclass(frozen=True)
class FoundFields:
    """A page's fields, and how they are to appear in its text."""

    fields: tuple[Field, ...]
    #: The field's name, for each of its controls.
    names: dict[Element, str]
    #: What to write in place of each control and label.
    replaced: dict[Element, str]


def find_fields(elements: list[Element], form: Mapping[str, FormField]) -> FoundFields:
    named = [e for e in elements if e.tag in CONTROL_TAGS and e.get("name") in form]
    if not named:
        return FoundFields((), {}, {})
    labels = Labels(elements, [control for control in named if control.type != "hidden"])
    by_name: dict[str, list[Element]] = {}
    for control in named:
        if _is_usable(control, labels):
            by_name.setdefault(control.get("name"), []).append(control)

    fields = []
    names: dict[Element, str] = {}
    replaced: dict[Element, str] = {}
    for name, controls in by_name.items():
        field, deciding = _unlabelled_field(name, controls, form[name], labels)
        if field.kind == "choice" and not field.choices:
            continue
        is_group = field.kind == "choice" and not field.is_dropdown and not _is_one_box(deciding)
        if all(c.type == "submit" for c in deciding) and not _has_other_button(elements, name):
            field = replace(field, required=True, is_only_way_on=True)
        label, stands_in_text = labels.field_label(deciding, is_group)
        fields.append(replace(field, label=label))
        names.update(dict.fromkeys(controls, name))
        replaced.update(dict.fromkeys(controls, ""))
        replaced.update(_options_in_place(field, deciding, labels))
        # Code finds fields by this mark, so it is translated only as a prompt is built.
        words = ["" if stands_in_text else labels.last_taken or label, f"[field: {name}]"]
        words.append(replaced[deciding[0]])
        replaced[deciding[0]] = " ".join(filter(None, words))
    return FoundFields(tuple(fields), names, dict.fromkeys(labels.taken, "") | replaced)


def with_hidden_options(elements: list[Element], fields: tuple[Field, ...]) -> tuple[str, ...]:
    """Name the fields that also have a radio button which only a script could pick."""
    offered = {field.name: {choice.value for choice in field.choices} for field in fields}
    return tuple(
        dict.fromkeys(
            element.get("name")
            for element in elements
            if element.type == "radio"
            and not _is_disabled(element)
            and (values := offered.get(element.get("name")))
            and _posted_by(element) not in {"", *values}
        )
    )


def fixed_values(elements: list[Element]) -> dict[Element, str]:
    """Return the text in each box that a person can read and cannot change."""
    return {
        one: f" {one_line(one.get('value'))} "
        for one in elements
        if one.tag == "input" and one.type in ("text", "number") and is_fixed(one)
        if one.look.has_text and one.get("value")
    }


def is_fixed(control: Element) -> bool:
    return control.look.shown and ("readonly" in control.attributes or _is_disabled(control))


def _is_one_box(controls: list[Element]) -> bool:
    return len(controls) == 1 and controls[0].type == "checkbox"


def _has_other_button(elements: list[Element], name: str) -> bool:
    """Say whether the page has a button besides this field's, other than to open or close."""
    return any(
        element.type in ("submit", "image", "button")
        and element.get("name") != name
        and {"data-bs-toggle", "data-bs-dismiss"}.isdisjoint(element.attributes)
        for element in elements
    )


def _options_in_place(field: Field, controls: list[Element], labels: Labels) -> dict[Element, str]:
    """Return marks for the options that must stay in the page's text.

    They must where the text around an option says what it means.
    """
    if len(controls) < 2 or len(controls) != len(field.choices):
        return {}
    are_buttons = all(control.type == "submit" for control in controls)
    rows = {control.closest("tr") for control in controls}
    are_apart = are_buttons and len({control.parent for control in controls}) > 1
    head_rows = len(rows) > 1 and None not in rows and labels.worded >= set(controls)
    # A hidden radio button takes no room, and its label stands for it.
    places = [one if one.look.shown else [*labels.of(one), one][0] for one in controls]
    if _fill_a_grid(places):
        controls = places
    elif not (are_apart or head_rows):
        return {}
    pairs = zip(controls, field.choices, strict=True)
    # Translators: It stands in a page's text where an option can be picked.
    return {control: gettext("[option: {label}]", label=choice.label) for control, choice in pairs}


def _fill_a_grid(places: list[Element]) -> bool:
    """Say whether the elements lie in tiles that form several rows and several columns."""
    chains = [[one for one in (place, *place.ancestors()) if one.box] for place in places]
    counts = Counter(tile for chain in chains for tile in chain)
    by_parent: dict[Element | None, list[Element]] = {}
    for chain in chains:
        if own := [tile for tile in chain if counts[tile] == 1]:
            by_parent.setdefault(own[-1].parent, []).append(own[-1])
    rows = [row for tiles in by_parent.values() for row in rows_of(tiles)]
    return sum(len(row) > 1 for row in rows) > 1


def _posted_by(control: Element) -> str:
    default = "" if control.type == "submit" else "on"
    return control.attributes.get(POSTS, control.attributes.get("value", default))


def _is_usable(control: Element, labels: Labels) -> bool:
    if control.type in _POST_NO_DECISION or _is_disabled(control):
        return False
    if control.attributes.get("form", "form") != "form":  # it is sent with another form
        return False
    if control.closest("button", "select"):  # a click goes to the outer control
        return False
    if control.type in _BOXES:
        # Styled boxes hide the input itself, and are ticked through their label.
        return control.look.shown or any(label.look.shown for label in labels.of(control))
    takes_typing = control.tag != "select" and control.type not in ("range", "submit")
    return control.look.shown and not (takes_typing and "readonly" in control.attributes)


def _is_disabled(control: Element) -> bool:
    return "disabled" in control.attributes or any(
        ancestor.tag in ("fieldset", "optgroup") and "disabled" in ancestor.attributes
        for ancestor in control.ancestors()
    )


def _unlabelled_field(
    name: str, controls: list[Element], stored: FormField, labels: Labels
) -> tuple[Field, list[Element]]:
    """Make a field with no label yet, and return it with the controls that decide its value."""
    first = controls[0]
    required = stored.required or any("required" in control.attributes for control in controls)
    field = Field(name, "", "text", required)
    if _is_one_box(controls):
        ticked = _posted_by(first)
        if (unticked := first.get(UNTICKED)) and "required" not in first.attributes:
            # Translators: The state of a checkbox.
            states = (Choice(gettext("Ticked"), ticked), Choice(gettext("Not ticked"), unticked))
            return replace(field, kind="choice", choices=states, required=True), controls
        return replace(field, kind="checkbox", ticked_value=ticked), controls
    if first.type in _OPTION_TYPES:
        options = [control for control in controls if control.type in _OPTION_TYPES]
        values = map(_posted_by, options)
        choices = _choices(list(zip(labels.option_labels(options), values, strict=True)))
        return replace(field, kind="choice", choices=choices), options
    # oTree reads the first value posted under a name, so later inputs decide nothing.
    if first.tag == "select":
        return replace(field, kind="choice", choices=_listed(first), is_dropdown=True), [first]
    if first.type in ("number", "range") or stored.stores in ("integer", "decimal"):
        return _with_number_limits(replace(field, unit=labels.unit(first)), first, stored), [first]
    max_length = max(whole_number(first.get("maxlength"), 0), 0) or None
    return replace(field, max_length=max_length, is_multiline=first.tag == "textarea"), [first]


def _listed(select: Element) -> tuple[Choice, ...]:
    options, runs = [], []
    for option in select.descendants():
        if option.tag == "option" and not _is_disabled(option):
            text = text_of(*option.children)
            label = one_line(option.get("label")) or text
            if group := option.closest("optgroup"):
                label = f"{one_line(group.get('label'))}: {label}".removeprefix(": ")
            options.append((label, option.attributes.get("value", text)))
            runs.append([(text, option.looks)])
    marks = differences(runs, select.looks)
    return _choices([(o[0] + mark, o[1]) for o, mark in zip(options, marks, strict=True)])


def _choices(options: list[tuple[str, str]]) -> tuple[Choice, ...]:
    # An empty value is no answer. The same button above and below a long page is one option.
    options = list(dict.fromkeys(option for option in options if option[1]))
    labels = distinct(label for label, _ in options)
    return tuple(Choice(label, value) for label, (_, value) in zip(labels, options, strict=True))


def _with_number_limits(field: Field, control: Element, stored: FormField) -> Field:
    """Work out which numbers both the browser and oTree accept in one input."""
    minimum, maximum, step = (_number(control.get(name)) for name in ("min", "max", "step"))
    if control.type == "range":
        minimum = Decimal(0) if minimum is None else minimum
        maximum = Decimal(100) if maximum is None else maximum
    if control.type not in ("number", "range") or control.get("step").lower() == "any":
        step = None  # a browser applies no step to a text input
    elif step is None or step <= 0:
        step = Decimal(1)

    places = 0 if stored.stores in ("integer", "boolean") else stored.places
    if places is not None:
        finest = Decimal(1).scaleb(-places)
        step = finest * (Fraction(step) / Fraction(finest)).numerator if step else finest
        if minimum is not None and Fraction(minimum) % Fraction(finest):
            minimum = finest * math.ceil(Fraction(minimum) / Fraction(finest))
    if step and _is_whole(step) and _is_whole(minimum or Decimal(0)):
        step = None if step == 1 else step
        return replace(field, kind="integer", minimum=minimum, maximum=maximum, step=step)
    return replace(field, kind="decimal", minimum=minimum, maximum=maximum, step=step)


def _number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None


def _is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()
