"""Makes fields for one turn, so that it is asked, read and logged as a form is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.page.hooks import Action, Input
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
            onward = "for its form" if has_form else "for good"
            label = f"whether you stay to see what happens, or leave this screen {onward}"
            self.fields += (Field("then", label, "choice", choices=_choices([_STAY, _LEAVE])),)

    def read(self, form: Mapping[str, str]) -> Move:
        """Read a move, or raise `UnreadableAnswer` if its action and inputs do not agree."""
        given = [key for key in self._inputs if form.get(key)]
        sent = []
        if name := form.get("action"):
            keys = self._keys[name]
            if lacking := [key for key in keys.values() if key not in given]:
                raise UnreadableAnswer(f'"{name}" needs a value for "{lacking[0]}".')
            values = {n: self._inputs[key].value_of(form[key]) for n, key in keys.items()}
            sent.append(self._actions[name].message(values))
        elif given:
            raise UnreadableAnswer(f'"{given[0]}" needs an "action". To do nothing, make it null.')
        said = {chat: form[key] for key, chat in self._chats.items() if form.get(key)}
        return Move(said, sent, form.get("then") == _LEAVE)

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
                f"what you send in the {chat.name}, as {chat.nickname}; null says nothing",
                "text",
                required=False,
                max_length=MAX_MESSAGE_CHARACTERS,
            )
            for key, chat in self._chats.items()
        ]

    def _action_fields(self) -> list[Field]:
        if not self._actions:
            return []
        label = "what you do now; null does nothing"
        fields = [Field("action", label, "choice", False, _choices(list(self._actions)))]
        for key, one in self._inputs.items():
            users = " or ".join(f'"{n}"' for n, keys in self._keys.items() if key in keys.values())
            field = one.as_field(key, required=False)
            fields.append(replace(field, label=f"{field.label}; only with {users}"))
        return fields


def _choices(names: Sequence[str]) -> tuple[Choice, ...]:
    return tuple(Choice(name, name) for name in names)
