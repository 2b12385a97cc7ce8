"""Makes the fields of one step in a browser: what to fill in, what to press, how long to wait."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.language import Phrase, fill, gettext, is_listed, translated
from llm_bots.page.drawn import Button, Drawn, Gesture, unlabelled
from llm_bots.page.view import BACK_WORDS, ONWARD_WORDS, ChatBox, Choice, Field, FieldKind
from llm_bots.seat.talk.turn_fields import Move, TurnFields, any_of

MAX_WAIT_SECONDS = 60
_MOST_TIMES = 100
_FEWEST_CELLS = 9
_SPAN = re.compile(r"\s*([0-9]{1,4})\s*(?:[-–~〜～]\s*([0-9]{1,4})\s*)?")

_BACK = re.compile(
    r"\W*(back|go back|previous|prev|zurück|retour|précédent|atrás|anterior)\W*", re.I
)
_ONWARD = re.compile(
    r"\W*(next|next page|continue|submit|ok|weiter|suivant|continuer|siguiente|continuar)\W*", re.I
)
_KEY_NAMES = "Enter, Space, Escape, Backspace, Tab, ArrowLeft, ArrowRight, ArrowUp, ArrowDown"
_KEYS = tuple(_KEY_NAMES.split(", "))
_RANDOM_KEYS = (*_KEYS, *"abcdefghijklmnopqrstuvwxyz0123456789")
_POINTS = {
    # Translators: {names} is a drawing's name in quotes, or several with "or" between them.
    "x": Phrase("where you press on {names}, in pixels from its left edge"),
    "y": Phrase("where you press on {names}, in pixels from its top edge"),
    "to_x": Phrase("where you drag to, if you drag, on {names}, in pixels from its left edge"),
    "to_y": Phrase("where you drag to, if you drag, on {names}, in pixels from its top edge"),
}


@dataclass(frozen=True)
class BrowserStep(Move):
    """What a seat does in one step on a scripted page."""

    #: What to post for each field that the answer has changed; `None` unticks a box.
    entered: dict[str, str | None]
    #: A button's label, and the points on it.
    pressed: str = ""
    points: tuple[tuple[int, int], ...] = ()
    key: str = ""
    wait_ms: int = 0
    times: int = 1
    #: The label of what the pressed item is dragged onto.
    onto: str = ""
    #: The labels of the cells of a grid that are pressed after it.
    more: tuple[str, ...] = ()

    @property
    def wait(self) -> int:
        """The wait in whole seconds, which is all that a live page offers."""
        return self.wait_ms // 1000

    @property
    def does_something(self) -> bool:
        return bool(self.entered or self.pressed or self.key)

    def gestures(self, drawn: Drawn) -> list[Gesture] | None:
        """Turn the step into gestures, or into `None` if one of its controls has gone.

        Controls are found by name and label, as the page may have been drawn anew.
        """
        button = next((one for one in drawn.buttons if one.label == self.pressed), None)
        if (self.pressed and not button) or not self.entered.keys() <= drawn.entries.keys():
            return None
        # Buttons that are a field's options send the form, so they come last.
        are_buttons = {field.name: field.is_only_way_on for field in drawn.view.fields}
        names = sorted(self.entered, key=are_buttons.__getitem__)
        made = [one for name in names if (one := drawn.entries[name].gesture(self.entered[name]))]
        if button and self.onto:
            if not (target := next((one for one in drawn.buttons if one.label == self.onto), None)):
                return None
            made.append(Gesture(kind="drag", path=button.path, value=None))
            made.append(Gesture(kind="drop", path=target.path, value=None))
        elif button:
            made += [
                Gesture(kind="press", path=button.path, value=self.points or None)
            ] * self.times
        paths = {one.label: one.path for one in drawn.buttons}
        if not paths.keys() >= set(self.more):
            return None
        made += [Gesture(kind="press", path=paths[label], value=None) for label in self.more]
        if self.key:
            made.append(Gesture(kind="key", path="0", value=self.key))
        return made


def says_next(button: Button) -> bool:
    """Say whether a button is oTree's own Next, or has such words."""
    words = button.words
    return bool(button.is_otrees_next or _ONWARD.fullmatch(words) or is_listed(words, ONWARD_WORDS))


def _says_back(words: str) -> bool:
    return bool(_BACK.fullmatch(words)) or is_listed(words, BACK_WORDS)


def leads_on(button: Button) -> bool:
    """Say whether pressing a button does nothing but go on."""
    return says_next(button) or (button.only_submits and not _says_back(button.words))


def only_way_on(drawn: Drawn) -> Button | None:
    """Return a button such as Next, if there is nothing else to press but a way back."""
    ways = [one for one in drawn.buttons if not _says_back(one.words)]
    return (
        ways[0] if ways and all(map(leads_on, ways)) and len({w.words for w in ways}) == 1 else None
    )


class StepFields(TurnFields):
    """The fields that one step asks for, given what the screen offers."""

    def __init__(
        self,
        drawn: Drawn,
        *,
        required: Collection[str],
        buttons: Sequence[Button],
        may_wait: bool = False,
        waits_finely: bool = False,
        may_pass: bool = False,
        may_repeat: bool = False,
        may_press_many: bool = False,
        chats: Sequence[ChatBox] = (),
        pressed_before: Counter[str] | None = None,
    ) -> None:
        """Make the fields. `may_pass` allows pressing nothing, and `may_wait` naming a time."""
        super().__init__(chats, (), can_leave=False, has_form=False)
        self._drawn, self._buttons = drawn, {button.label: button for button in buttons}
        self._pressed_before = pressed_before or Counter()
        self.may_wait = may_wait
        self.page_fields = tuple(self._asked(one, required) for one in drawn.view.fields)
        takes_keys = drawn.takes_keys and (bool(buttons) or not only_way_on(drawn))
        own = [*self._press_fields(may_pass or takes_keys)]
        if may_repeat:
            # Translators: What a key of the reply is to hold. "It" is a button. Keep null.
            label = gettext("how many times in a row you press it; null is once")
            own.append(
                Field("times", label, "integer", False, (), Decimal(1), Decimal(_MOST_TIMES))
            )
        if may_press_many and unlabelled(_FEWEST_CELLS) in self._buttons:
            # Translators: What a key of the reply is to hold, for a grid of buttons.
            label = gettext(
                'if you press an unlabelled one, any others that you then press, as "2-12, 20"'
            )
            own.append(Field("also_press", label, "text", required=False, max_length=500))
        if takes_keys:
            # Translators: {names} lists keys of a keyboard: "Enter, Space, Escape".
            label = gettext("a key that you press: one character, or {names}", names=_KEY_NAMES)
            own.append(Field("key", label, "text", required=False, max_length=10))
        if may_wait and (own or self.page_fields or self.fields):
            label = gettext(
                "seconds until you look again; with null, you look when something changes"
            )
            kind: FieldKind = "decimal" if waits_finely else "integer"
            own.append(Field("wait", label, kind, False, (), Decimal(1), Decimal(MAX_WAIT_SECONDS)))
        taken = {one.name for one in (*self.page_fields, *self.fields)}
        self._own = {one.name: f"{one.name}_" if one.name in taken else one.name for one in own}
        own = [replace(one, name=self._own[one.name]) for one in own]
        self.fields = (*self.page_fields, *self.fields, *own)

    @property
    def is_a_plain_form(self) -> bool:
        return self.fields == self.page_fields

    def read(self, form: Mapping[str, str]) -> BrowserStep:
        own = {name: form[key] for name, key in self._own.items() if form.get(key)}
        entered: dict[str, str | None] = {}
        for field in self.page_fields:
            if field.kind != "checkbox":
                entered |= {field.name: form[field.name]} if form.get(field.name) else {}
            elif (field.name in form) != bool(self._drawn.entries[field.name].now):
                entered[field.name] = form.get(field.name)
        key = own.get("key", "")
        if len(key) > 1 and not (key := next((k for k in _KEYS if k.lower() == key.lower()), "")):
            raise UnreadableAnswer(
                gettext(
                    "{key} must be one character, or one of {names}.", key='"key"', names=_KEY_NAMES
                )
            )
        said = {chat: form[name] for name, chat in self._chats.items() if form.get(name)}
        pressed, wait_ms = own.get("press", ""), int(1000 * Decimal(own.get("wait", 0)))
        points, times = self._points(pressed, own), int(own.get("times", 1))
        onto = own.get("drag_onto", "") if pressed and self._buttons[pressed].drag == "item" else ""
        more = self._more_cells(pressed, own.get("also_press", ""))
        return BrowserStep(
            said, [], False, entered, pressed, points, key, wait_ms, times, onto, more
        )

    def _more_cells(self, pressed: str, listed: str) -> tuple[str, ...]:
        """Read the further cells to press, each once, as a second press may undo the first."""
        if not listed:
            return ()
        spans = [_SPAN.fullmatch(part) for part in re.split("[,，、]", listed)]
        ranges = [range(int(one[1]), int(one[2] or one[1]) + 1) if one else () for one in spans]
        cells = dict.fromkeys(unlabelled(number) for each in ranges for number in each)
        is_a_cell = bool(pressed) and not self._buttons[pressed].words
        if not (is_a_cell and all(ranges) and cells.keys() <= self._buttons.keys()):
            raise UnreadableAnswer(
                # Translators: {key} and {other} are keys of the reply. "One" is a button.
                gettext(
                    "{key} must be null, unless {other} is an unlabelled one. "
                    'It then takes the numbers of others, such as "2-12, 20".',
                    key='"also_press"',
                    other='"press"',
                )
            )
        return tuple(cell for cell in cells if cell != pressed)

    def at_random(self, rng: Random, *, speaks: bool) -> dict[str, object]:
        """Draw a step, favouring the buttons pressed least so as to get through a page's stages."""
        form = AnswerFormat(self.fields, "none").random(rng).form
        values: dict[str, object] = {
            k: v for k, v in form.items() if speaks or k not in self._chats
        }
        values |= {f.name: f.name in form for f in self.page_fields if f.kind == "checkbox"}
        for name in ("times", "also_press"):
            values.pop(self._own.get(name, ""), None)
        if "key" in self._own:
            values[self._own["key"]] = rng.choice(_RANDOM_KEYS)
        if "wait" in self._own:
            values[self._own["wait"]] = rng.randint(1, 5)
        if self._buttons:
            weights = [self._appeal(button) for button in self._buttons.values()]
            [values[self._own["press"]]] = rng.choices(list(self._buttons), weights)
            if "wait" in self._own and rng.random() < 0.5:
                del values[self._own["press"]]
        return values

    def _appeal(self, button: Button) -> float:
        if leads_on(button):
            return 2.0 * len(self._buttons)
        return (0.1 if _says_back(button.label) else 1) / (
            1 + self._pressed_before[button.label]
        ) ** 2

    def _asked(self, field: Field, required: Collection[str]) -> Field:
        now = self._drawn.entries[field.name].now
        # Translators: What a field holds at present.
        holds = gettext("[now: {value}]", value=now[:200])
        label = f"{field.label} {holds}".strip() if now else field.label
        return replace(field, label=label, required=field.name in required)

    def _press_fields(self, is_optional: bool) -> list[Field]:
        if not self._buttons:
            return []
        # Translators: What a key of the reply is to hold: a button.
        label = gettext("what you press")
        if self.page_fields:
            label = gettext(
                "what you press, after filling in the rest; "
                "with null, you first see what your entries do"
            )
        choices = tuple(Choice(label, label) for label in self._buttons)
        fields = [Field("press", label, "choice", not is_optional, choices)]
        if targets := [one.label for one in self._buttons.values() if one.drag]:
            label = gettext(
                "if what you press is one of these and you drag it, the one whose place it takes"
            )
            fields.append(
                Field("drag_onto", label, "choice", False, tuple(Choice(t, t) for t in targets))
            )
        if surfaces := [one for one in self._buttons.values() if one.size]:
            names = {"names": any_of(one.label for one in surfaces)}
            sizes = [max(one.size[axis] for one in surfaces if one.size) for axis in (0, 1)]
            for (name, words), size in zip(_POINTS.items(), sizes * 2, strict=True):
                label = fill(translated(words), names)
                fields.append(Field(name, label, "integer", False, (), Decimal(0), Decimal(size)))
        return fields

    def _points(self, pressed: str, own: Mapping[str, str]) -> tuple[tuple[int, int], ...]:
        if not (pressed and (size := self._buttons[pressed].size)):
            return ()
        pairs = [(own.get("x"), own.get("y")), (own.get("to_x"), own.get("to_y"))]
        if None in pairs[0]:
            raise UnreadableAnswer(
                gettext('{name} needs values for "x" and "y".', name=f'"{pressed}"')
            )
        return tuple(
            (min(int(x), size[0] - 1), min(int(y), size[1] - 1)) for x, y in pairs if x and y
        )
