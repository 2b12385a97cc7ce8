"""Makes fields for one turn, so that it is asked, read and logged as a form is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from random import Random
from typing import Any

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.language import gettext, pgettext
from llm_bots.page.hooks import Action, Input, said
from llm_bots.page.view import ChatBox, Choice, Field

MAX_MESSAGE_CHARACTERS = 2000

_STAY, _LEAVE = "stay", "leave"


@dataclass(frozen=True)
class Move:
    """What a seat does in one turn: what it says, what it sends, and whether it leaves."""

    said: dict[ChatBox, str]
    #: What goes to the live method: one message, or none.
    sent: list[Any]
    leaves: bool


class TurnFields:
    """The fields that one turn asks for: its messages, its action, and whether to leave."""

    def __init__(
        self,
        chats: Sequence[ChatBox],
        actions: Sequence[Action],
        *,
        can_leave: bool,
        has_form: bool,
    ) -> None:
        self._actions = {action.name: action for action in actions}
        if len(self._actions) < len(actions):
            raise LabError("Two actions of one live page have the same name. Rename one.")
        self._chats = {
            chat.name.replace("chat", "message").replace(" ", "_"): chat for chat in chats
        }
        #: The inputs by key. Actions share a key if they have the same input under the same name.
        self._inputs: dict[str, Input] = {}
        self._keys = {a.name: {n: self._key(n, i) for n, i in a.inputs.items()} for a in actions}
        self.fields = (*self._message_fields(), *self._action_fields())
        if can_leave:
            self.fields += (_stay_or_leave(has_form=has_form),)

    def read(self, form: Mapping[str, str]) -> Move:
        """Read a move, or raise `UnreadableAnswer` if its action and inputs do not agree."""
        given = [key for key in self._inputs if form.get(key)]
        sent = []
        if name := form.get("action"):
            keys = self._keys[name]
            if lacking := [key for key in keys.values() if key not in given]:
                names = {"action": f'"{said(self._actions[name].name)}"', "key": f'"{lacking[0]}"'}
                raise UnreadableAnswer(gettext("{action} needs a value for {key}.", **names))
            values = {n: self._inputs[key].value_of(form[key]) for n, key in keys.items()}
            sent.append(self._actions[name].message(values))
        elif given:
            names = {"key": f'"{given[0]}"', "action": '"action"'}
            # Translators: {key} and {action} are keys of the reply. "It" is {key}. Keep null.
            problem = gettext("{key} needs an {action}. To do nothing, make it null.", **names)
            raise UnreadableAnswer(problem)
        written = {chat: form[key] for key, chat in self._chats.items() if form.get(key)}
        return Move(written, sent, form.get("then") == _LEAVE)

    def at_random(self, rng: Random, *, speaks: bool) -> dict[str, object]:
        """Draw an action, or none, as form values. It also chats only if `speaks` is true."""
        form = AnswerFormat(self.fields, "none").random(rng).form
        name = rng.choice([None, *self._actions])
        keys = [*(self._keys[name].values() if name else ()), *(self._chats if speaks else ())]
        values: dict[str, object] = {key: form[key] for key in keys}
        return (
            values
            | ({"action": name} if name else {})
            | ({"then": _STAY} if "then" in form else {})
        )

    def _key(self, name: str, one: Input) -> str:
        while name in ("action", "then", *self._chats) or self._inputs.get(name, one) != one:
            name += "_"
        self._inputs[name] = one
        return name

    def _message_fields(self) -> list[Field]:
        return [
            Field(
                key,
                # Translators: {chat} is "chat" or "chat 2", and {name} a nickname. Keep null.
                gettext(
                    "what you send in the {chat}, as {name}; null says nothing",
                    chat=chat.words,
                    name=chat.nickname,
                ),
                "text",
                required=False,
                max_length=MAX_MESSAGE_CHARACTERS,
            )
            for key, chat in self._chats.items()
        ]

    def _action_fields(self) -> list[Field]:
        if not self._actions:
            return []
        # Translators: What a key of the reply is to hold. Keep null, which is JSON.
        label = gettext("what you do now; null does nothing")
        choices = tuple(Choice(said(name), str(name)) for name in self._actions)
        fields = [Field("action", label, "choice", False, choices)]
        for key, one in self._inputs.items():
            users = any_of(said(n) for n, keys in self._keys.items() if key in keys.values())
            field = one.as_field(key, required=False)
            # Translators: A field that goes only with some actions, whose names are in quotes.
            label = gettext("{label}; only with {actions}", label=field.label, actions=users)
            fields.append(replace(field, label=label))
        return fields


def _stay_or_leave(*, has_form: bool) -> Field:
    if has_form:
        label = gettext("whether you stay to see what happens, or leave this screen for its form")
    else:
        label = gettext("whether you stay to see what happens, or leave this screen for good")
    stay = Choice(pgettext("option on a live screen", "stay"), _STAY)
    leave = Choice(pgettext("option on a live screen", "leave"), _LEAVE)
    return Field("then", label, "choice", choices=(stay, leave))


def any_of(names: Iterable[str]) -> str:
    quoted = (f'"{name}"' for name in names)
    # Translators: It joins names in quotes.
    return reduce(lambda one, other: gettext("{one} or {other}", one=one, other=other), quoted)
