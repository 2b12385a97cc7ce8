"""Turns the controls that a person can use into the fields of oTree's form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from llm_bots.page._grid import whole_number
from llm_bots.page._labels import Labels, distinct
from llm_bots.page._number_limits import with_number_limits
from llm_bots.page._text import one_line, text_of
from llm_bots.page._tree import CONTROL_TAGS, Element
from llm_bots.page.view import Choice, Field, FormField

_BOXES = ("radio", "checkbox")
_OPTION_TYPES = (*_BOXES, "submit")
_POST_NO_DECISION = ("hidden", "button", "reset", "image", "file")


@dataclass(frozen=True)
class FoundFields:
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
        is_group = field.kind == "choice" and not field.is_dropdown
        label, stands_in_text = labels.field_label(deciding, is_group)
        fields.append(replace(field, label=label))
        names.update(dict.fromkeys(controls, name))
        replaced.update(dict.fromkeys(controls, ""))
        replaced[deciding[0]] = f"{'' if stands_in_text else label} [field: {name}]".strip()
    return FoundFields(tuple(fields), names, dict.fromkeys(labels.taken, "") | replaced)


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
    """The field, and those of its controls that decide it."""
    first = controls[0]
    required = stored.required or any("required" in control.attributes for control in controls)
    field = Field(name, "", "text", required)
    if first.type == "checkbox" and len(controls) == 1:
        ticked = first.attributes.get("value", "on")
        return replace(field, kind="checkbox", ticked_value=ticked), controls
    if first.type in _OPTION_TYPES:
        options = [control for control in controls if control.type in _OPTION_TYPES]
        values = [c.attributes.get("value", "" if c.type == "submit" else "on") for c in options]
        choices = _choices(list(zip(labels.option_labels(options), values, strict=True)))
        return replace(field, kind="choice", choices=choices), options
    # oTree reads the first value posted under a name, so later inputs decide nothing.
    if first.tag == "select":
        return replace(field, kind="choice", choices=_listed(first), is_dropdown=True), [first]
    if first.type in ("number", "range") or stored.stores in ("integer", "decimal"):
        return with_number_limits(replace(field, unit=labels.unit(first)), first, stored), [first]
    max_length = max(whole_number(first.get("maxlength"), 0), 0) or None
    return replace(field, max_length=max_length, is_multiline=first.tag == "textarea"), [first]


def _listed(select: Element) -> tuple[Choice, ...]:
    options = []
    for option in select.descendants():
        if option.tag == "option" and not _is_disabled(option):
            text = text_of(*option.children)
            label = one_line(option.get("label")) or text
            if group := option.closest("optgroup"):
                label = f"{one_line(group.get('label'))}: {label}".removeprefix(": ")
            options.append((label, option.attributes.get("value", text)))
    return _choices(options)


def _choices(options: list[tuple[str, str]]) -> tuple[Choice, ...]:
    # An empty value is no answer. The same button above and below a long page is one option.
    options = list(dict.fromkeys(option for option in options if option[1]))
    labels = distinct(label for label, _ in options)
    return tuple(Choice(label, value) for label, (_, value) in zip(labels, options, strict=True))
