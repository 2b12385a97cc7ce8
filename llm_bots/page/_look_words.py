"""Says looks in the session's language. The reader itself compares them in English."""

import re

from llm_bots.language import Phrase, current, gettext, translated

_WORDS = {
    # Translators: Colours stand alone, and in "{ink} on {ground}" and "{colour} border".
    *(Phrase("black"), Phrase("grey"), Phrase("light grey"), Phrase("white")),
    *(Phrase("red"), Phrase("orange"), Phrase("yellow"), Phrase("green"), Phrase("cyan")),
    *(Phrase("blue"), Phrase("purple"), Phrase("pink"), Phrase("brown"), Phrase("olive")),
    *(Phrase("teal"), Phrase("light red"), Phrase("light orange"), Phrase("light yellow")),
    *(Phrase("light green"), Phrase("light cyan"), Phrase("light blue"), Phrase("light purple")),
    *(Phrase("dark red"), Phrase("dark green"), Phrase("dark blue"), Phrase("dark purple")),
    Phrase("dark pink"),
    # Translators: How a text looks.
    *(Phrase("bold"), Phrase("not bold"), Phrase("underlined"), Phrase("struck out")),
    # Translators: How a text looks: partly transparent.
    Phrase("faded"),
}
_BORDER = re.compile("(thick )?(.+) border")
_ON = re.compile("(?:(.+) )?on (.+)")


def said_looks(looks: str) -> str:
    """Translate a list such as "red on light blue, bold"."""
    if not current().catalogue.translations:
        return looks
    return ", ".join(map(_said, looks.split(", ")))


def _said(look: str) -> str:
    if border := _BORDER.fullmatch(look):
        if border[1]:
            # Translators: {colour} is not inflected, so "thick border: {colour}" will do.
            return gettext("thick {colour} border", colour=_said(border[2]))
        # Translators: {colour} is not inflected, so "border: {colour}" will do.
        return gettext("{colour} border", colour=_said(border[2]))
    if on := _ON.fullmatch(look):
        if on[1]:
            # Translators: The colours of a text and of its background. They are not inflected.
            return gettext("{ink} on {ground}", ink=_said(on[1]), ground=_said(on[2]))
        # Translators: The colour of a text's background. It is not inflected.
        return gettext("on {ground}", ground=_said(on[2]))
    name, sign, code = look.partition(" #")
    return f"{translated(name)}{sign}{code}" if name in _WORDS else look
