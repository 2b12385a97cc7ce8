"""Finds oTree's messages about a form that it refused."""

from llm_bots.page._text import text_of
from llm_bots.page._tree import Element

_FORM_ERROR = "otree-form-errors"
_ERROR_CLASSES = frozenset({_FORM_ERROR, "form-control-errors", "errorlist"})


def is_error(element: Element) -> bool:
    return not _ERROR_CLASSES.isdisjoint(element.classes)


def find_errors(elements: list[Element], names: dict[Element, str]) -> dict[Element, str]:
    """Return each error message by its element. `names` has each control's field name."""
    errors = {}
    for element in filter(is_error, elements):
        holds_field = any(inner in names for inner in element.descendants())
        if not holds_field and (text := text_of(element)):
            name = "" if _FORM_ERROR in element.classes else _field_of(element, names)
            errors[element] = f"{name}: {text}" if name else text
    return errors


def _field_of(error: Element, names: dict[Element, str]) -> str:
    """Guess an error's field, which oTree does not name: the nearest, preferably before it."""
    for ancestor in error.ancestors():
        before = ""
        passed = False
        for element in ancestor.descendants():
            passed = passed or element is error
            if element in names:
                if passed:
                    return before or names[element]
                before = names[element]
        if before or "_formfield" in ancestor.classes:
            return before
    return ""
