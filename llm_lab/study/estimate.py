"""`--dry-run`: plays a sample of each cell with a rule in the models' place, and scales it up."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field

from llm_bots import baselines, checks
from llm_bots.config import Asking
from llm_bots.otree_internals import scratch
from llm_bots.preview import ANY_MODEL
from llm_bots.providers import Models, Usage
from llm_bots.providers.limits import limits_of
from llm_bots.providers.registry import resolve
from llm_lab.prompt_sizes import ENDS, PromptSize, measure
from llm_lab.study.plan import Plan, PlannedCell, plan_one
from llm_lab.study.progress import counted, dollars, duration

_SAMPLE_SIZE = 20
# Each pair is for the low estimate and the high one.
_TOKENS_A_SECOND = (200, 30)
_SECONDS_TO_START = (0.5, 2)
_NOT_IN_PROMPTS = ("llm_temperature", "llm_effort", "llm_thinking_budget", "llm_max_tokens")


#: A prompt's size, and which of its cell's `called_models` is asked.
_Prompt = tuple[PromptSize, int]


@dataclass
class _Range:
    calls: float = 0
    input_tokens: list[float] = field(default_factory=lambda: [0, 0])
    output_tokens: list[float] = field(default_factory=lambda: [0, 0])
    call_seconds: list[float] = field(default_factory=lambda: [0, 0])


def dry_run(plan: Plan, workers: int, *, batch: bool, cap_usd: float | None) -> str:
    totals = {model: _Range() for model in plan.called_models}
    samples: dict[str, tuple[list[_Prompt], float]] = {}
    cpu_seconds, session_seconds = 0.0, [0.0, 0.0]
    num_sessions = Counter(session.cell for session in plan.sessions)
    for name, planned in plan.cells.items():
        size = _sample_size(plan, planned)
        kinds = [m if baselines.is_baseline(m) else "" for m in checks.names(planned.cell.model)]
        same = {k: v for k, v in planned.changes.items() if k not in _NOT_IN_PROMPTS}
        key = json.dumps([same | {"llm_model": kinds}, size, len(planned.called_models)])
        if key not in samples:
            samples[key] = _play_sample(plan, planned, size)
        prompts, seconds = samples[key]
        scale = planned.cell.participants * planned.cell.replications / size
        cpu_seconds += seconds * scale
        for end in ENDS:
            longest = _add(totals, planned, prompts, scale, end)
            session_seconds[end] += longest * num_sessions[name]
    workers = min(workers, len(plan.sessions))
    lines, costs = _model_lines(totals, 0.5 if batch else 1)
    times = [
        max(cpu_seconds, session_seconds[end]) / workers
        + max((_queue_seconds(model, total, end) for model, total in totals.items()), default=0)
        for end in ENDS
    ]
    lines.append(f"Calls: {round(sum(total.calls for total in totals.values())):,}")
    if costs:
        lines.append(f"Cost: {dollars(costs[0])} to {dollars(costs[1])}")
        if cap_usd is not None and cap_usd < costs[1]:
            lines[-1] += f"; the run would stop at its budget of {dollars(cap_usd)}"
    else:
        lines.append("Cost: unknown. Name a model, or give its prices in llm_profiles.toml.")
    span = f"{duration(times[0])} to {duration(times[1])} on {counted(workers, 'worker')}"
    lines.append(f"Time: {'up to 24 h for each round of batches' if batch else span}")
    lines.append(
        "No call was made. The high figures have every reply fill llm_max_tokens.\n"
        "Asking again after an unusable reply adds calls. A --pilot shows what a model uses."
    )
    return "\n".join(lines)


def _sample_size(plan: Plan, planned: PlannedCell) -> int:
    """A whole session, unless the study says that its participants can be split up."""
    size = planned.sample.seating.num_participants
    if not plan.study.session_size:
        return size
    smaller = plan.study.pilot_sizes.get("participants")
    return min(size, smaller * -(-_SAMPLE_SIZE // smaller)) if smaller else size


def _play_sample(plan: Plan, planned: PlannedCell, size: int) -> tuple[list[_Prompt], float]:
    session = plan_one(plan.study.config, planned.changes, size, planned.sample.config["seed"])
    scratch.use_database(None)
    started = time.process_time()
    prompts = [(each, planned.called_models.index(each.model)) for each in measure(session)]
    return prompts, time.process_time() - started


def _add(
    totals: dict[str, _Range], planned: PlannedCell, prompts: list[_Prompt], scale: float, end: int
) -> float:
    """Add a cell to one end of the range. Gives the seconds of its busiest seat's calls."""
    cap = Asking.from_config(planned.sample.config).options.max_tokens
    models = planned.called_models
    by_seat: dict[int, float] = {}
    for prompt, model in prompts:
        total = totals[models[model]]
        read, written = prompt.input_tokens(end), prompt.output_tokens(end, cap)
        seconds = _SECONDS_TO_START[end] + written / _TOKENS_A_SECOND[end]
        total.calls += scale * end
        total.input_tokens[end] += scale * read
        total.output_tokens[end] += scale * written
        total.call_seconds[end] += scale * seconds
        by_seat[prompt.seat] = by_seat.get(prompt.seat, 0) + seconds
    return max(by_seat.values(), default=0)


def _queue_seconds(model: str, total: _Range, end: int) -> float:
    provider, profile = resolve(model)
    slots, rate = limits_of(profile, provider.max_concurrent)
    by_rate = 60 * total.calls / rate if rate else 0
    return max(total.call_seconds[end] / slots, by_rate)


def _model_lines(totals: dict[str, _Range], rate: float) -> tuple[list[str], list[float] | None]:
    """A line for each model, and the range of the whole cost if every price is known."""
    models, lines = Models(), []
    whole: list[float] | None = [0, 0]
    for model, total in totals.items():
        read, written = total.input_tokens, total.output_tokens
        line = (
            f"  {'any model' if model == ANY_MODEL else model}: {round(total.calls):,} calls, "
            f"{read[0]:,.0f} to {read[1]:,.0f} input and "
            f"{written[0]:,.0f} to {written[1]:,.0f} output tokens"
        )
        # By the average call, since some models cost more for a long prompt.
        calls = total.calls or 1
        usages = [Usage(round(read[end] / calls), round(written[end] / calls)) for end in ENDS]
        low, high = (models.cost_usd(model, usage) for usage in usages)
        if low is None or high is None:
            whole = None
        else:
            low, high = low * calls * rate, high * calls * rate
            line += f", {dollars(low)} to {dollars(high)}"
            whole = whole and [whole[0] + low, whole[1] + high]
        lines.append(line)
    return lines, whole
