"""Says what each round of a session is: a period of a market, or a probe."""

from dataclasses import dataclass
from functools import lru_cache

from llm_bots import checks
from llm_bots.checks import Config

PROBE_PAGES = {"colours": "ProbeColour", "instructions": "ProbeInstructions"}


@dataclass(frozen=True)
class Stage:
    """Holds one market for every group of traders, with a round for each period."""

    treatment: str
    #: The treatment's place in the session, from 1.
    part: int
    #: The market's place in its part, from 1; 0 is the practice.
    repetition: int
    periods: int

    def market_number(self, config: Config, group: int, groups: int) -> int:
        """Numbers a group's market: paid ones from 1, across groups first; practice from -1."""
        if not self.repetition:
            return -group
        earlier = (self.part - 1) * int(config["markets_per_treatment"]) + self.repetition - 1
        return earlier * groups + group


def treatments(config: Config) -> list[str]:
    return checks.names(config["treatment"])


def periods(config: Config) -> tuple[tuple[Stage, int], ...]:
    """Gives the stage and the period of each round."""
    keys = ("treatment", "practice_periods", "periods", "markets_per_treatment")
    return _periods(*(config[key] for key in keys))


@lru_cache(maxsize=256)
def _periods(
    listed: str, practice_periods: int, paid_periods: int, markets: int
) -> tuple[tuple[Stage, int], ...]:
    names = checks.names(listed)
    stages = [Stage(names[0], 1, 0, practice_periods)]
    stages += [
        Stage(treatment, part, repetition, paid_periods)
        for part, treatment in enumerate(names, start=1)
        for repetition in range(1, markets + 1)
    ]
    return tuple((stage, period) for stage in stages for period in range(1, stage.periods + 1))


def is_probe(config: Config) -> bool:
    """Says whether the session only asks models questions on the side, and plays no market."""
    return "probes" in config


def probes(config: Config) -> list[tuple[str, str]]:
    """Gives the probe of each round, and the colour or the treatment that it is about.

    Colours come first, as instructions once read stay in a model's system prompt.
    """
    topics = {"colours": checks.names(config["colours"]), "instructions": treatments(config)}
    asked = checks.names(config["probes"])
    return [(probe, topic) for probe in topics if probe in asked for topic in topics[probe]]


def count(config: Config) -> int:
    return len(probes(config) if is_probe(config) else periods(config))
