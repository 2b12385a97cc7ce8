"""Estimates for `--dry-run`: a range from sessions that a rule plays, or a figure from a pilot."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from llm_bots.errors import SettingError
from llm_bots.offline.preview import ANY_MODEL
from llm_bots.providers.batches import PRICE_SHARE, require_batch_apis
from llm_bots.providers.limits import limits_of
from llm_bots.providers.registry import resolve
from llm_bots.settings.shared import Asking
from llm_lab.study.cost.pilot import Pilot, Projection
from llm_lab.study.cost.prompt_sizes import ENDS, PromptSize, Tokens
from llm_lab.study.cost.samples import Sampler
from llm_lab.study.design.plan import PlannedCell, StudyPlan, plan_one
from llm_lab.study.progress import counted, dollars, duration

_SAMPLE_SIZE = 20
# Each pair is for the low estimate and the high one.
_TOKENS_A_SECOND = (200, 30)
_SECONDS_TO_START = (0.5, 2)


@dataclass
class _Total:
    """Adds up the tokens and the seconds of one model's calls."""

    tokens: Tokens = field(default_factory=Tokens)
    call_seconds: list[float] = field(default_factory=lambda: [0, 0])

    def add_sample(self, prompts: list[PromptSize], cap: int, times: float) -> list[float]:
        """Gives the seconds of the busiest seat's calls."""
        by_seat: dict[int, list[float]] = {}
        for prompt in prompts:
            self.tokens.add(prompt, cap, times)
            for end in ENDS:
                writing = prompt.output_tokens(end, cap) / _TOKENS_A_SECOND[end]
                self.call_seconds[end] += times * (_SECONDS_TO_START[end] + writing)
                by_seat.setdefault(prompt.seat, [0, 0])[end] += _SECONDS_TO_START[end] + writing
        return [max((seat[end] for seat in by_seat.values()), default=0) for end in ENDS]

    def add_projection(self, each: Projection, participants: int) -> list[float]:
        """Gives the seconds of a seat's calls."""
        self.tokens.calls += each.calls * participants
        self.tokens.from_cache += each.from_cache * participants
        self.tokens.to_cache += each.to_cache * participants
        for end in ENDS:
            self.tokens.read[end] += each.read * participants
            self.tokens.written[end] += each.written * participants
            self.call_seconds[end] += each.seconds * participants
        return [each.seconds, each.seconds]


class _CostEstimate:
    def __init__(self, plan: StudyPlan, pilot: Pilot | None) -> None:
        self.totals = {model: _Total() for model in plan.called_models}
        self.cpu_seconds = 0.0
        self.session_seconds = [0.0, 0.0]
        self.ranged_models: set[str] = set()
        self.untried: set[str] = set()
        self._plan, self._pilot, self._sampler = plan, pilot, Sampler(plan.study.config)
        for name, num_sessions in Counter(session.cell for session in plan.sessions).items():
            self._add(plan.cells[name], num_sessions)

    def _add(self, planned: PlannedCell, num_sessions: int) -> None:
        participants = planned.cell.participants * planned.cell.replications
        size = _sample_size(self._plan, planned)
        sample = self._sampler.sample(planned.changes, size, planned.sample.config["seed"])
        self.cpu_seconds += sample.cpu_seconds * participants / size
        cap = Asking.from_config(planned.sample.config).options.max_tokens
        # Participants who meet may see more of one another in a larger session.
        whole = size if self._plan.study.session_size else planned.sample.seating.num_participants
        seconds = [[0.0, 0.0]]
        for model in planned.called_models:
            total = self.totals[model]
            if self._pilot and (each := self._pilot.project(planned, model, self._sampler, whole)):
                seconds.append(total.add_projection(each, participants))
                self.untried.update(each.untried)
            elif prompts := [prompt for prompt in sample.prompts if prompt.model == model]:
                seconds.append(total.add_sample(prompts, cap, participants / size))
                self.ranged_models.add(model)
        for end in ENDS:
            self.session_seconds[end] += num_sessions * max(pair[end] for pair in seconds)

    def seconds(self, workers: int, end: int) -> float:
        queues = (_queue_seconds(model, total, end) for model, total in self.totals.items())
        return max(self.cpu_seconds, self.session_seconds[end]) / workers + max(queues, default=0)


def dry_run(
    plan: StudyPlan, workers: int, pilot: Pilot | None, *, batch: bool, cap_usd: float | None
) -> str:
    if batch:
        require_batch_apis([model for model in plan.called_models if model != ANY_MODEL])
    estimate = _CostEstimate(plan, pilot)
    lines, costs = _model_lines(estimate.totals, pilot, PRICE_SHARE if batch else 1)
    lines.append(f"Calls: {round(sum(each.tokens.calls for each in estimate.totals.values())):,}")
    if costs:
        lines.append(f"Cost: {_span(costs, dollars)}")
        if cap_usd is not None and cap_usd < costs[1]:
            lines[-1] += f"; the run would stop at its budget of {dollars(cap_usd)}"
    else:
        lines.append("Cost: unknown. Name a model, or give its prices in llm_profiles.toml.")
    workers = min(workers, len(plan.sessions))
    times = _span([estimate.seconds(workers, end) for end in ENDS], duration)
    span = f"{times} on {counted(workers, 'worker')}"
    lines.append(f"Time: {'up to 24 h for each round of batches' if batch else span}")
    return "\n".join([*lines, *_notes(estimate, pilot)])


def _notes(estimate: _CostEstimate, pilot: Pilot | None) -> list[str]:
    if not pilot:
        return [
            "No call was made. The high figures have every reply fill llm_max_tokens, and asking",
            "again after an unusable reply adds calls. For one figure, run a --pilot and name its",
            "folder with --from-pilot.",
        ]
    calls = counted(pilot.num_calls, "call")
    notes = [f"No call was made. The figures are projected from the {calls} in {pilot.path}."]
    if models := ", ".join(sorted(estimate.ranged_models)):
        notes.append(f"The pilot did not ask {models}, so its figures are a range.")
    if keys := ", ".join(sorted(estimate.untried)):
        notes.append(f"Warning: the pilot had another {keys}, so replies may differ in length.")
    return notes


def _sample_size(plan: StudyPlan, planned: PlannedCell) -> int:
    """Gives the pilot's size, or about twenty where the participants do not all meet."""
    size = planned.sample.seating.num_participants
    smaller = plan.study.pilot_sizes.get("participants", size)
    if plan.study.session_size:
        smaller *= -(-_SAMPLE_SIZE // smaller)
    try:
        plan_one(plan.study.config, planned.changes, min(size, smaller), 0)
    except SettingError:  # the pilot may leave out a cell that needs more
        return size
    return min(size, smaller)


def _queue_seconds(model: str, total: _Total, end: int) -> float:
    provider, profile = resolve(model)
    slots, rate = limits_of(profile, provider.max_concurrent)
    by_rate = 60 * total.tokens.calls / rate if rate else 0
    return max(total.call_seconds[end] / slots, by_rate)


def _model_lines(
    totals: dict[str, _Total], pilot: Pilot | None, price_share: float
) -> tuple[list[str], list[float] | None]:
    """Gives a line for each model, and the range of the whole cost if every price is known."""
    lines = []
    whole: list[float] | None = [0, 0]
    for model, total in totals.items():
        tokens = total.tokens
        read, written = (_span(pair, "{:,.0f}".format) for pair in (tokens.read, tokens.written))
        line = (
            f"  {'any model' if model == ANY_MODEL else model}: {round(tokens.calls):,} calls, "
            f"{read} input and {written} output tokens"
        )
        if listed := tokens.cost_usd(model, pilot.versions.get(model, "") if pilot else ""):
            costs = [cost * price_share for cost in listed]
            line += f", {_span(costs, dollars)}"
            whole = whole and [whole[end] + costs[end] for end in ENDS]
        else:
            whole = None
        lines.append(line)
    return lines, whole


def _span(ends: Sequence[float], word: Callable[[float], str]) -> str:
    low, high = map(word, ends)
    return low if low == high else f"{low} to {high}"
