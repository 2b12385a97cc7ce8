"""Plays sessions with a rule in the models' place, as few as it takes to size every cell."""

import time
from dataclasses import dataclass, replace
from itertools import permutations

from llm_bots import checks
from llm_bots._base.draws import rng
from llm_bots.checks import Config
from llm_bots.otree_internals.hooks import scratch
from llm_bots.seating.plan import SessionPlan
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.shared import SENT_BESIDE_PROMPTS
from llm_lab.study.cost.prompt_sizes import PromptSize, measure
from llm_lab.study.design.plan import called_models, plain_settings, plan_one

_PERSONAS_TO_DRAW = 20

#: Each setting's name, with its value in one session and in another.
_Difference = frozenset[tuple[str, object, object]]


@dataclass(frozen=True)
class Sample:
    participants: int
    prompts: list[PromptSize]
    cpu_seconds: float


@dataclass(frozen=True)
class _Played:
    settings: Config
    models: list[str]
    sample: Sample

    @property
    def characters(self) -> int:
        return sum(prompt.characters for prompt in self.sample.prompts)

    @property
    def questions(self) -> list[tuple[str, int, int, int]]:
        prompts = self.sample.prompts
        return sorted((p.page, p.images, p.explanations, p.past_explanations) for p in prompts)


class Sampler:
    """Plays samples. A change that only reworded one is taken to reword another by as much."""

    def __init__(self, config: str) -> None:
        self._config = config
        self._played: list[_Played] = []
        self._rewordings: dict[_Difference, float] = {}

    def sample(self, changes: Config, participants: int, seed: int) -> Sample:
        session = plan_one(self._config, changes, participants, seed)
        plain = plan_one(self._config, changes | {"llm_persona": "none"}, participants, seed)
        played, share = self._recall(_settings(plain)) or (self._play(plain), 1)
        models = dict(zip(played.models, called_models(session), strict=True))
        persona = _persona_characters(session)
        prompts = [
            replace(p, model=models[p.model], characters=round(p.characters * share) + persona)
            for p in played.sample.prompts
        ]
        return replace(played.sample, prompts=prompts)

    def _recall(self, settings: Config) -> tuple[_Played, float] | None:
        for played in sorted(self._played, key=lambda p: len(_difference(p.settings, settings))):
            left, share = _difference(played.settings, settings), 1.0
            for rewording, its_share in self._rewordings.items():
                if rewording <= left:
                    left, share = left - rewording, share * its_share
            if not left:
                return played, share
        return None

    def _play(self, session: SessionPlan) -> _Played:
        scratch.use_database(None)
        started = time.process_time()
        prompts = measure(session)
        sample = Sample(session.seating.num_participants, prompts, time.process_time() - started)
        played = _Played(_settings(session), called_models(session), sample)
        for earlier in self._played:
            if prompts and earlier.questions == played.questions:
                for one, other in permutations([earlier, played]):
                    difference = _difference(one.settings, other.settings)
                    self._rewordings[difference] = other.characters / one.characters
        self._played.append(played)
        return played


def _settings(session: SessionPlan) -> Config:
    """Gives the settings that may show in a prompt. Which model is asked does not."""
    settings = plain_settings(session.config)
    kinds = ["" if is_language_model(m) else m for m in checks.names(settings["llm_model"])]
    return {key: value for key, value in settings.items() if key not in SENT_BESIDE_PROMPTS} | {
        "llm_model": (*kinds, len(called_models(session))),
        "participants": session.seating.num_participants,
    }


def _difference(one: Config, other: Config) -> _Difference:
    pairs = ((key, one.get(key), other.get(key)) for key in one | other)
    return frozenset(pair for pair in pairs if pair[1] != pair[2])


def _persona_characters(session: SessionPlan) -> int:
    texts = [
        session.texts.say("persona", persona=text) if text else ""
        for persona in session.seating.personas
        for text in persona.draw(rng(0, "size"), _PERSONAS_TO_DRAW)
    ]
    return sum(map(len, texts)) // len(texts)
