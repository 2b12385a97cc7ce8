"""Defines the `View`: what a person can see and do on one page."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, Literal

from llm_bots.language import Phrase, gettext, pgettext

FieldKind = Literal["integer", "decimal", "text", "choice", "checkbox"]


@dataclass(frozen=True)
class Choice:
    """One option. A model is shown the label alone; the value is what the form posts."""

    label: str
    value: str


#: The other answer on a timed page with one button, such as "Volunteer". No form posts it.
WAITING = Choice(Phrase("Press nothing until the time is up"), "llm_bots:wait")

# Translators: No translation, but all usual words on such a button, with commas between them.
ONWARD_WORDS = Phrase("next, next page, continue, submit, ok")
# Translators: No translation, but all usual words on such a button, with commas between them.
BACK_WORDS = Phrase("back, go back, previous")
# Translators: On the button that closes a dialog.
CLOSE = Phrase("Close")


def numbered_option(number: int) -> str:
    # Translators: It names an option that has no words of its own.
    return gettext("option {number}", number=number)


def described_image(words: str) -> str:
    # Translators: As in "[image: a red urn]".
    kind = pgettext("mark in a page's text", "image")
    return f"[{kind}: {words}]"


@dataclass(frozen=True)
class Field:
    """One thing to decide. Radio buttons, drop-downs and buttons with a value are choices."""

    name: str
    label: str
    kind: FieldKind
    required: bool = True
    choices: tuple[Choice, ...] = ()
    minimum: Decimal | None = None
    maximum: Decimal | None = None
    step: Decimal | None = None
    max_length: int | None = None
    unit: str = ""
    #: What a ticked checkbox posts. A required checkbox must be ticked.
    ticked_value: str = "y"
    #: Left blank, a drop-down posts "", while radio buttons post nothing.
    is_dropdown: bool = False
    #: A text area keeps line breaks, which a one-line input cannot hold.
    is_multiline: bool = False
    #: Its options are buttons, and the page has no others.
    is_only_way_on: bool = False

    def as_json(self) -> dict[str, Any]:
        return {k: str(v) if isinstance(v, Decimal) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Field":
        values: dict[str, Any] = dict(
            stored, choices=tuple(Choice(**choice) for choice in stored["choices"])
        )
        values.update({k: Decimal(stored[k]) for k in ("minimum", "maximum", "step") if stored[k]})
        return cls(**values)


def labels_of(fields: Iterable[Field]) -> dict[str, str]:
    return {field.name: field.label for field in fields}


@dataclass(frozen=True)
class Block:
    """A paragraph, heading, list or table, or a whole section marked as instructions."""

    text: str
    is_instructions: bool = False


@dataclass(frozen=True)
class PageImage:
    """An image. A model is never told its address, which could give a treatment away."""

    source: str
    #: The mark that stands for it in the page's text.
    mark: str
    is_described: bool


@dataclass(frozen=True)
class ChatBox:
    """One of oTree's chat boxes. It stands in the page's text as its `words` in brackets."""

    #: "chat", or "chat 2" among several.
    name: str
    channel: str
    nickname: str
    #: How the box names the participant to themselves.
    own_nickname: str
    #: Whether only the group is in it. If the page names the channel, anyone may be.
    is_for_group: bool = False

    @property
    def words(self) -> str:
        # Translators: A page's chat box, as in "[chat]" and "[chat 2]".
        return self.name.replace("chat", pgettext("mark in a page's text", "chat"))


@dataclass(frozen=True)
class View:
    """What a person can see and do on one page."""

    title: str
    blocks: tuple[Block, ...] = ()
    fields: tuple[Field, ...] = ()
    errors: tuple[str, ...] = ()
    can_submit: bool = True
    #: Fields of oTree's form that have no control which a person can see.
    unseen_fields: tuple[str, ...] = ()
    #: Choices that have a further option which a person cannot click.
    hidden_options: tuple[str, ...] = ()
    #: Whether a person can leave by a button that is there from the start.
    has_button: bool = True
    #: Whether a linked script holds code that submits a form.
    file_may_submit: bool = False
    #: Whether it sends no live message, or only such as say what a person looked at.
    only_reports: bool = False
    #: Whether a person could send no live message from it at all.
    sends_nothing: bool = False
    #: Whether it has any script of its app's own.
    has_scripts: bool = False
    pictures: tuple[PageImage, ...] = ()
    chats: tuple[ChatBox, ...] = ()
    #: What a person may see and the blocks lack, each in a few words.
    unseen: tuple[str, ...] = ()
    #: Whether only a browser can tell how the page is laid out or painted.
    needs_layout: bool = False
    #: The names, if any, of the boxes that must be ticked and are no fields of oTree's form.
    own_boxes: tuple[str, ...] = ()

    @property
    def may_decide_live(self) -> bool:
        """Whether a `live_method` could be sent a decision from here."""
        return not (self.only_reports or self.sends_nothing)


@dataclass(frozen=True)
class FormField:
    """What oTree's form stores in a field, which hand-written HTML does not say."""

    stores: Literal["integer", "decimal", "text", "boolean"]
    required: bool = True
    #: oTree rounds a currency field to this many places, so a seat must not exceed them.
    places: int | None = None
