"""Measures what a pilot's calls used, and projects that to a cell of the full study."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from llm_bots.checks import Config
from llm_bots.errors import LabError, SettingError
from llm_bots.otree_internals.hooks import creation
from llm_bots.providers.base import TOKENS_AN_IMAGE
from llm_lab.study.cost.prompt_sizes import PromptSize
from llm_lab.study.cost.samples import Sampler
from llm_lab.study.design.file import as_text
from llm_lab.study.design.plan import PlannedCell
from llm_lab.study.messages import Json
from llm_lab.study.output.folder import CALL_LOG, read_manifest

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
#: No sample shows what these do to a model's replies.
_OF_THE_REPLY = ("llm_method", "llm_effort", "llm_thinking_budget", "llm_max_tokens")


@dataclass
class _Used:
    """Sums up one model's calls in one cell of the pilot."""

    cell: Json
    #: By their codes.
    sessions: dict[str, Json] = field(default_factory=dict)
    sums: Counter[str] = field(default_factory=Counter)
    #: By page. A question counts once, however many attempts it took.
    questions: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)

    def add(self, call: Json, session: Json) -> None:
        self.sessions[session["session_code"]] = session
        self.sums.update({name: call[name] or 0 for name in (*_COUNTS, "latency_seconds")})
        self.sums["calls"] += 1
        page = f"{call['app']}.{call['page']}"
        self.written[page] += call["output_tokens"]
        if call["outcome"] == "accepted":
            self.questions[page] += 1
            self.sums["reply_characters"] += len(call["reply"])

    @property
    def participants(self) -> int:
        return sum(session["participants"] for session in self.sessions.values())

    def written_on(self, page: str) -> float:
        if self.questions[page]:
            return self.written[page] / self.questions[page]
        return self.written.total() / max(1, self.questions.total())


@dataclass(frozen=True)
class Projection:
    """Says what one participant of a cell is expected to use of one model."""

    calls: float
    read: float
    written: float
    from_cache: float
    to_cache: float
    seconds: float
    #: The settings that may change the length of a reply, and that the pilot had otherwise.
    untried: list[str]


class Pilot:
    def __init__(self, path: Path, manifest: Json) -> None:
        self.path = path
        self.models: list[str] = manifest["models"]
        #: By model, the version that answered, which may have a price of its own.
        self.versions: dict[str, str] = {}
        self.num_calls = 0
        self._config: str = manifest["config"]
        self._cells = {cell["cell"]: cell for cell in manifest["cells"]}
        self._sessions = {session["session_code"]: session for session in manifest["sessions"]}
        self._used: dict[str, dict[str, _Used]] = {}

    @classmethod
    def read(cls, path: Path, config: str) -> "Pilot":
        path, manifest = path.expanduser(), read_manifest(path.expanduser())
        if manifest is None:
            raise LabError(f"{path} has no manifest.json. Name the --out folder of a pilot.")
        if manifest["config"] != config:
            raise LabError(f"{path} is a run of {manifest['config']}. Name a pilot of {config}.")
        pilot = cls(path, manifest)
        try:
            with (path / CALL_LOG).open("rb") as log:
                for line in filter(bytes.strip, log):
                    pilot._add(json.loads(line))
        except (OSError, ValueError, KeyError, TypeError):
            raise LabError(
                f"{path / CALL_LOG} is gone, or is not as the run wrote it. Restore it from a copy."
            ) from None
        if not pilot.num_calls:
            raise LabError(
                f"{path} has no finished session with token counts. Run the pilot to its end, "
                "with a model."
            )
        return pilot

    def _add(self, call: Json) -> None:
        if call["reached_seat"] and None not in (call["input_tokens"], call["output_tokens"]):
            session = self._sessions[call["session_code"]]
            cell = self._cells[session["cell"]]
            by_cell = self._used.setdefault(call["model"], {})
            by_cell.setdefault(cell["cell"], _Used(cell)).add(call, session)
            self.versions[call["model"]] = call["model_version"] or ""
            self.num_calls += 1

    def project(
        self, planned: PlannedCell, model: str, sampler: Sampler, size: int
    ) -> Projection | None:
        """Projects from the pilot's most similar cell. A session of `size` stands for all."""
        if model not in self._used:
            return None
        settings = planned.settings

        def differences(used: _Used) -> Config:
            was = used.cell["settings"]
            return {
                key: was[key] for key in settings if was.get(key, settings[key]) != settings[key]
            }

        def distance(used: _Used) -> tuple[int, int]:
            keys = differences(used).keys()
            return len(keys & _OF_THE_REPLY), len(keys)

        used = min(self._used[model].values(), key=distance)
        other = differences(used)
        shares = self._shares(used, other, planned, model, sampler, size)
        calls, read, written = (share / used.participants for share in shares)
        return Projection(
            calls=used.sums["calls"] * calls,
            read=used.sums["input_tokens"] * read,
            written=used.sums["output_tokens"] * written,
            from_cache=used.sums["cache_read_tokens"] * read,
            to_cache=used.sums["cache_write_tokens"] * read,
            seconds=used.sums["latency_seconds"] * calls,
            untried=[key for key in _OF_THE_REPLY if key in other],
        )

    def _shares(
        self,
        used: _Used,
        other: Config,
        planned: PlannedCell,
        model: str,
        sampler: Sampler,
        size: int,
    ) -> list[float]:
        """Gives a participant's calls, input and output in the planned cell, over the pilot's."""
        session = next(iter(used.sessions.values()))
        if not other and size == session["participants"]:
            return [1, 1, 1]
        config = creation.config_named(self._config)
        try:
            then = {
                key: creation.cast(config, key, as_text(value))
                for key, value in other.items()
                if key in config
            }
            small = sampler.sample(planned.changes | then, session["participants"], session["seed"])
        except SettingError as error:
            raise LabError(
                f"The pilot in {self.path} no longer fits the project: {error}"
            ) from None
        full = sampler.sample(planned.changes, size, session["seed"])
        before, after = ([p for p in s.prompts if p.model == model] for s in (small, full))
        if not before:  # as for a fallback, which no sample asks
            return [1, 1, 1]
        explanation = _explanation_characters(used, before)

        def weights(prompts: list[PromptSize]) -> tuple[float, float, float]:
            read = sum(
                p.characters + p.past_explanations * explanation + p.images * TOKENS_AN_IMAGE
                for p in prompts
            )
            return len(prompts), read, sum(used.written_on(p.page) for p in prompts)

        return [
            (new / size) / (old / small.participants) if old else 1
            for old, new in zip(weights(before), weights(after), strict=True)
        ]


def _explanation_characters(used: _Used, prompts: list[PromptSize]) -> float:
    """Estimates a model's explanation, which returns in later prompts. The rule writes none."""
    reply = used.sums["reply_characters"] / max(1, used.questions.total())
    count = fmean(prompt.explanations for prompt in prompts)
    return max(0, reply - fmean(p.answer_characters for p in prompts)) / count if count else 0
