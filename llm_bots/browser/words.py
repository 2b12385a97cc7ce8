"""Holds the words that the program in `js/` adds to what a page shows."""

from llm_bots.language import gettext, in_english, translated
from llm_bots.page import icon_word
from llm_bots.page.view import CLOSE


def words_for_scripts() -> dict[str, str]:
    """Give them in the session's language, by name. The program fills their `{places}`."""
    words = {
        # Translators: A pop-up box.
        "alert": gettext("[A box says: {text}]"),
        "confirm": gettext("[A box asks, and you press OK: {text}]"),
        "prompt": gettext("[A box asks, and cannot be answered: {text}]"),
        # Translators: {label} is a field's label, or "a field". It is not inflected.
        "invalid": gettext("[The browser objects to {label}: {reason}]"),
        # Translators: A form's field that has no label.
        "field": gettext("a field"),
        "tooltip": gettext("[tooltip: {text}]"),
        # Translators: A bar that is filled so far.
        "bar": gettext("[a bar of {percent}%]"),
        "icon": f"[{icon_word()}]",
        "close": translated(CLOSE),
    }
    if in_english():
        return words
    # Chromium gives its own reasons in English. These have the names of a `ValidityState`.
    return words | {
        "valueMissing": gettext("Please fill in this field."),
        "rangeUnderflow": gettext("The value must be at least {min}."),
        "rangeOverflow": gettext("The value must be at most {max}."),
        "tooShort": gettext(
            "The text is too short. The least number of characters is {minLength}."
        ),
        "notValid": gettext("Please enter a valid value."),
    }
