"""Checks of a session's options that several providers share."""

from collections.abc import Sequence

from llm_bots.errors import SettingError, allowed
from llm_bots.providers.base import Options
from llm_bots.providers.vendors import fact_about


def check_temperature(options: Options, model: str, highest: float) -> None:
    if options.temperature is not None and not 0 <= options.temperature <= highest:
        problem = f"{model} takes a temperature from 0 to {highest:g}."
        raise SettingError.about("llm_temperature", options.temperature, problem)


def refuse_ignored_temperature(options: Options, model: str, *, thinks: bool) -> None:
    """Refuses a temperature that the model ignores, as it would label equal conditions apart."""
    if options.temperature is None:
        return
    if fact_about("ignores_temperature", model):
        problem = f"{model} accepts a temperature, but ignores it. Leave it unset."
    elif thinks and fact_about("ignores_temperature_while_thinking", model):
        problem = f"{model} ignores a temperature while it thinks. Set llm_effort=none as well."
    else:
        return
    raise SettingError.about("llm_temperature", options.temperature, problem)


def check_max_tokens(options: Options, model: str) -> None:
    if (most := fact_about("most_output_tokens", model)) and options.max_tokens > most.limit:
        problem = f"{model} writes at most {most.limit} tokens. Set it to that, or less."
        raise SettingError.about("llm_max_tokens", options.max_tokens, problem)


def check_effort(options: Options, model: str, efforts: Sequence[str]) -> None:
    if options.effort is not None and options.effort not in efforts:
        fix = allowed(efforts, options.effort) if efforts else "Leave it unset."
        problem = f"{model} does not take this effort. {fix}"
        raise SettingError.about("llm_effort", options.effort, problem)


def refuse_merged_effort(options: Options, model: str, efforts: Sequence[str], kind: str) -> None:
    """Refuses an effort that this `kind` of model runs as another: two cells would be one."""
    distinct = [e for e in efforts if not fact_about("effort_runs_as_another", f"{kind} {e}")]
    if options.effort in set(efforts) - set(distinct):
        problem = f"{model} runs this effort as another one. {allowed(distinct)}"
        raise SettingError.about("llm_effort", options.effort, problem)


def refuse_thinking_budget(options: Options, model: str) -> None:
    if options.thinking_budget is not None:
        problem = f"{model} takes no thinking budget. Leave it unset; some models take llm_effort."
        raise SettingError.about("llm_thinking_budget", options.thinking_budget, problem)
