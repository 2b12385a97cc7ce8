"""Checks of a session's options that several providers share."""

from collections.abc import Sequence

from llm_bots.errors import SettingError, allowed
from llm_bots.providers.base import Options


def check_temperature(options: Options, model: str, highest: float) -> None:
    if options.temperature is not None and not 0 <= options.temperature <= highest:
        problem = f"{model} takes a temperature from 0 to {highest:g}."
        raise SettingError.about("llm_temperature", options.temperature, problem)


def check_effort(options: Options, model: str, efforts: Sequence[str]) -> None:
    if options.effort is not None and options.effort not in efforts:
        fix = allowed(efforts, options.effort) if efforts else "Leave it unset."
        problem = f"{model} does not take this effort. {fix}"
        raise SettingError.about("llm_effort", options.effort, problem)


def refuse_thinking_budget(options: Options, model: str) -> None:
    if options.thinking_budget is not None:
        problem = f"{model} takes no thinking budget. Leave it unset; some models take llm_effort."
        raise SettingError.about("llm_thinking_budget", options.thinking_budget, problem)
