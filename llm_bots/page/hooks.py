"""Lets an author declare what a page's scripts do, with `register_page`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

from llm_bots.errors import LabError
from llm_bots.language import Phrase, gettext, translated
from llm_bots.page import is_selector
from llm_bots.page.view import Choice, Field, FieldKind

T = TypeVar("T")
#: A value, or a function that gives it for a player.
ForPlayer: TypeAlias = T | Callable[[Any], T]

_KINDS: dict[type, FieldKind] = {int: "integer", float: "decimal", str: "text", bool: "choice"}


@dataclass(frozen=True)
class Input:
    """Something that a person enters or picks in a script's widget."""

    label: str
    #: `int`, `float`, `str`, or `bool` for yes or no.
    kind: type = int
    _: KW_ONLY
    min: float | None = None
    max: float | None = None
    step: float | None = None
    #: The values to pick from, or each option's label with its value.
    choices: Sequence[Any] | Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise LabError(f"Input({self.label!r}): its kind must be int, float, str or bool.")
        if isinstance(self.choices, str) or (self.choices is not None and not self.choices):
            raise LabError(f"Input({self.label!r}): choices must be a list or a dict, not empty.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise LabError(f"Input({self.label!r}): min is above max, so no answer could fit.")

    @property
    def options(self) -> dict[str, Any]:
        if isinstance(self.choices, Mapping):
            return {said(label): value for label, value in self.choices.items()}
        if self.choices is None and self.kind is bool:
            return {gettext("Yes"): True, gettext("No"): False}
        return {said(value): value for value in self.choices or ()}

    def as_field(self, name: str, *, required: bool) -> Field:
        if options := self.options:
            choices = tuple(Choice(label, str(value)) for label, value in options.items())
            return Field(name, said(self.label), "choice", required, choices)
        # By way of float, since a limit may be one of oTree's amounts.
        low, high, step = (
            None if limit is None else Decimal(repr(float(limit)))
            for limit in (self.min, self.max, self.step)
        )
        return Field(name, said(self.label), _KINDS[self.kind], required, (), low, high, step)

    def value_of(self, posted: str) -> Any:
        by_text = {str(value): value for value in self.options.values()}
        return by_text[posted] if by_text else self.kind(posted)


@dataclass(frozen=True)
class Action:
    """One thing that a person can do on a live page. A model is shown its name."""

    name: str
    inputs: Mapping[str, Input] = field(default_factory=dict)
    #: The rest of the message to `live_method`, or a function that makes it all from the inputs.
    send: Mapping[str, Any] | Callable[[dict[str, Any]], Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_inputs(self.inputs, f"Action({self.name!r}): inputs")
        if not isinstance(self.send, Mapping):
            _require_function(self.send, f"Action({self.name!r}): send, if no dict,", "inputs")

    def message(self, values: dict[str, Any]) -> Any:
        return self.send(values) if callable(self.send) else {**self.send, **values}


@dataclass(frozen=True)
class Live:
    """What a live page's script sends and shows."""

    actions: ForPlayer[Sequence[Action]]
    #: `show(player, data)`: the words for what `liveRecv` draws. Nothing else of `data` is seen.
    show: Callable[[Any, Any], str | None]
    _: KW_ONLY
    #: The messages that the script sends as the page loads.
    on_load: ForPlayer[Sequence[Any]] = ()
    #: `is_over(player)`: whether the script would now submit the page.
    is_over: Callable[[Any], bool] | None = None
    #: Whether a person can leave at will. By default, if the page shows a submit button.
    can_leave: bool | None = None
    #: True for a task that each does alone, so that seats need not wait for one another.
    solo: bool = False

    def __post_init__(self) -> None:
        _require_function(self.show, "Live: show", "player", "data")
        if self.is_over is not None:
            _require_function(self.is_over, "Live: is_over", "player")
        for name, given in (("actions", self.actions), ("on_load", self.on_load)):
            if callable(given):
                _require_function(given, f"Live: {name}", "player")
            else:
                self._listed(name, given)

    def actions_of(self, player: Any) -> Sequence[Action]:
        return self._listed("actions", for_player(self.actions, player))

    def first_messages(self, player: Any) -> Sequence[Any]:
        return self._listed("on_load", for_player(self.on_load, player))

    @staticmethod
    def _listed(name: str, given: Any) -> Sequence[Any]:
        kind, words = (Action, "Actions") if name == "actions" else (object, "messages")
        if not (isinstance(given, list | tuple) and all(isinstance(one, kind) for one in given)):
            raise LabError(f"Live: {name} must be a list of {words}, even if there is only one.")
        return given


@dataclass(frozen=True)
class PageHooks:
    """All that `register_page` has been told about one page."""

    text: ForPlayer[str] | None = None
    fields: ForPlayer[Mapping[str, Input]] | None = None
    live: Live | None = None
    reveals: str = ""
    quiz: ForPlayer[bool] = False
    scales: Sequence[str] = ()

    @property
    def is_declared(self) -> bool:
        """Whether the author has said what the page's scripts do."""
        return bool(self.text is not None or self.fields or self.live or self.reveals)


_NONE = PageHooks()
REGISTERED: dict[tuple[str, str], PageHooks] = {}


def register_page(
    name: str,
    *,
    text: ForPlayer[str] | None = None,
    fields: ForPlayer[Mapping[str, Input]] | None = None,
    live: Live | None = None,
    reveals: str = "",
    quiz: ForPlayer[bool] = False,
    scales: Sequence[str] = (),
) -> None:
    """Tell the lab what the HTML of the page `"app.PageClass"` does not. Call it in `project.py`.

    text
        What a person sees and the HTML lacks. An empty text says that nothing is missing.
    fields
        The form's fields that a person sets through a script, by name.
    live
        How to take part in its `live_method`.
    reveals
        A CSS selector for the hidden parts that a script shows to every person, step by step.
    quiz
        `True` for a quiz that accepts only right answers. For one that accepts any, a function
        of the player that says whether theirs are right.
    scales
        The fields whose options have an order, which `llm_shuffle_options` may only reverse.
    """
    app, _, page = name.partition(".")
    if not (app.isidentifier() and page.isidentifier()):
        raise LabError(f'register_page({name!r}): name it as "app.Page", such as "auction.Bid".')
    if not (text is None or isinstance(text, str)):
        _require_function(text, f"register_page({name!r}): text, if no text,", "player")
    if callable(fields):
        _require_function(fields, f"register_page({name!r}): fields", "player")
    elif fields is not None:
        require_inputs(fields, f"register_page({name!r}): fields")
    if not (live is None or isinstance(live, Live)):
        raise LabError(f"register_page({name!r}): live must be an llm_bots.Live.")
    if reveals and not is_selector(reveals):
        raise LabError(f'register_page({name!r}): reveals must be a CSS selector, such as ".step".')
    if not isinstance(quiz, bool):
        _require_function(quiz, f"register_page({name!r}): quiz, if not True,", "player")
    if not (isinstance(scales, list | tuple) and all(isinstance(one, str) for one in scales)):
        raise LabError(f'register_page({name!r}): scales must be a list, such as ["mood"].')
    given: dict[str, Any] = {"text": text, "fields": fields, "live": live}
    given |= {"reveals": reveals or None, "quiz": quiz or None, "scales": scales or None}
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    REGISTERED[app, page] = replace(hooks_of(app, page), **changes)


def require_inputs(given: object, what: str) -> None:
    if not (isinstance(given, Mapping) and all(isinstance(one, Input) for one in given.values())):
        raise LabError(f'{what} must be a dict such as {{"amount": Input("Your bid", int)}}.')


def _require_function(given: Any, what: str, *arguments: str) -> None:
    try:
        inspect.signature(given).bind(*arguments)
    except TypeError:
        raise LabError(f"{what} must be a function of ({', '.join(arguments)}).") from None
    except ValueError:  # a built-in, whose arguments are unknown
        return


def hooks_of(app: str, page: str) -> PageHooks:
    return REGISTERED.get((app, page), _NONE)


def said(given: object) -> str:
    """Give an author's words as a model gets them, which is translated if they are a `Phrase`."""
    return translated(given) if isinstance(given, Phrase) else str(given)


def for_player(given: ForPlayer[T], player: Any) -> T:
    return given(player) if callable(given) else given
