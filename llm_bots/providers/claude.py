"""Says what each generation of Claude takes, at Anthropic and on Bedrock alike."""

import re
from typing import Any

from llm_bots.errors import SettingError
from llm_bots.providers import settings
from llm_bots.providers.base import Options

EFFORTS = ("none", "low", "medium", "high", "xhigh", "max")
SMALLEST_BUDGET = 1024


def generation(name: str) -> tuple[int, int]:
    """Gives (4, 5) for `claude-haiku-4-5-20251001`, and (0, 0) where the name does not tell."""
    match = re.search(r"claude-[a-z]+-(\d)(?:[-.](\d{1,2}))?(?!\d)", name)
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)


def check_options(options: Options, spec: str) -> None:
    settings.check_temperature(options, spec, highest=1)
    settings.check_effort(options, spec, EFFORTS)
    budget, temperature = options.thinking_budget, options.temperature
    # Later generations are left to the trial call.
    adaptive_only = (4, 7) <= generation(spec) < (6, 0)
    if temperature is not None and adaptive_only:
        problem = f"{spec} takes no temperature. Leave it unset, or use Claude 4.6 or older."
        raise SettingError.about("llm_temperature", temperature, problem)
    if budget is None:
        return
    if temperature is not None:
        problem = f"{spec} takes no temperature while it thinks. Unset it or llm_thinking_budget."
        raise SettingError.about("llm_temperature", temperature, problem)
    if adaptive_only:
        problem = f"{spec} takes no thinking budget. Set llm_effort instead."
    elif options.effort == "none":
        problem = "llm_effort=none turns thinking off. Unset one of the two."
    elif not SMALLEST_BUDGET <= budget < options.max_tokens:
        problem = (
            f"must be at least {SMALLEST_BUDGET}, and below llm_max_tokens ({options.max_tokens})."
        )
    else:
        return
    raise SettingError.about("llm_thinking_budget", budget, problem)


def thinking_fields(options: Options, name: str) -> dict[str, Any]:
    """Gives the request's `thinking` and `output_config`. A summary never turns thinking on."""
    fields: dict[str, Any] = {}
    if options.effort == "none":
        return {"thinking": {"type": "disabled"}}
    if options.effort is not None:
        fields["output_config"] = {"effort": options.effort}
    thinks_unasked = generation(name) >= (5, 5)
    asked_to_think = options.effort is not None and generation(name) >= (4, 6)
    if options.thinking_budget is not None:
        fields["thinking"] = {"type": "enabled", "budget_tokens": options.thinking_budget}
    elif (thinks_unasked or asked_to_think) and options.temperature is None:
        fields["thinking"] = {"type": "adaptive", "display": "summarized"}
    return fields
