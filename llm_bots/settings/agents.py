"""Registers users' own agents, and tells which kind of player a name in `llm_model` is."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Literal

from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.page.view import View
from llm_bots.settings import baselines

PREFIX = "agent:"


@dataclass(frozen=True)
class PastPage:
    """A page that the seat has seen."""

    page: str
    round_number: int
    text: str
    #: The answer by field, with options by their labels. It is empty if none was given.
    answer: Mapping[str, object]


@dataclass(frozen=True)
class AgentForm:
    """One form, as put to an agent. It holds what the seat's person would know, and no more."""

    page: str
    round_number: int
    #: The page's text, and in `view.fields` and `view.errors` its fields and any complaints.
    text: str
    view: View
    history: tuple[PastPage, ...]
    #: A generator that is seeded for this seat, page and attempt.
    rng: Random
    #: `await ask_model(model, prompt)` gives a model's reply, on the session's budget and log.
    ask_model: Callable[[str, str], Awaitable[str]]


#: Gives a value for each field. An option is given by the value that its form posts.
Agent = Callable[[AgentForm], Awaitable[Mapping[str, object]]]

_AGENTS: dict[str, Agent] = {}


def register_agent(name: str, agent: Agent) -> None:
    """Make `agent:<name>` a player of any app. Call it in `project.py`."""
    if not any(map(inspect.iscoroutinefunction, (agent, type(agent).__call__))):
        raise LabError(
            f"register_agent({name!r}, …) needs a function that starts with `async def`."
        )
    _AGENTS[PREFIX + name] = agent


def agent_named(model: str) -> Agent:
    if model not in _AGENTS:
        known = allowed(_AGENTS, model) if _AGENTS else "Call register_agent in project.py."
        raise SettingError.about("llm_model", model, f"No such agent. {known}")
    return _AGENTS[model]


def kind_of(model: str) -> Literal["llm", "baseline", "agent"]:
    """Return the kind of a seat that this model, rule or agent holds."""
    if baselines.is_baseline(model):
        return "baseline"
    return "agent" if model.startswith(PREFIX) else "llm"


def is_language_model(model: str) -> bool:
    return kind_of(model) == "llm"
