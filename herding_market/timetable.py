"""What each round of a session is, and the pages that it has."""

from dataclasses import dataclass

from llm_bots import checks
from llm_bots.checks import Config

PROBE_PAGES = {"colours": "ProbeColour", "instructions": "ProbeInstructions"}


@dataclass(frozen=True)
class Stage:
    """One market for every group of traders, with a round for each period."""

    treatment: str
    #: The treatment's place in the session, from 1.
    part: int
    #: The market's place in its part, from 1; 0 is the practice.
    repetition: int
    periods: int

    def market_number(self, config: Config, group: int, groups: int) -> int:
        """Paid markets count from 1, across groups first. Practice markets count from -1."""
        if not self.repetition:
            return -group
        earlier = (self.part - 1) * int(config["markets_per_treatment"]) + self.repetition - 1
        return earlier * groups + group


def treatments(config: Config) -> list[str]:
    return checks.names(config["treatment"])


def rounds(config: Config) -> list[tuple[Stage, int]]:
    """The stage and the period of each round."""
    stages = [Stage(treatments(config)[0], 1, 0, config["practice_periods"])]
    stages += [
        Stage(treatment, part, repetition, config["periods"])
        for part, treatment in enumerate(treatments(config), start=1)
        for repetition in range(1, config["markets_per_treatment"] + 1)
    ]
    return [(stage, period) for stage in stages for period in range(1, stage.periods + 1)]


def is_probe(config: Config) -> bool:
    """A probe session asks questions on the side, and plays no market."""
    return "probes" in config


def probe_rounds(config: Config) -> list[tuple[str, str]]:
    """The probe of each round, and the colour or the treatment that it is about.

    Colours come first, as instructions once read stay in a model's system prompt.
    """
    topics = {"colours": checks.names(config["colours"]), "instructions": treatments(config)}
    asked = checks.names(config["probes"])
    return [(probe, topic) for probe in topics if probe in asked for topic in topics[probe]]


def schedule(config: Config) -> list[list[str]]:
    if is_probe(config):
        return [[PROBE_PAGES[probe]] for probe, _ in probe_rounds(config)]
    pages: list[list[str]] = []
    part = 0
    for stage, period in rounds(config):
        before = []
        if not pages:
            before += ["Consent", "WaitForConsent"] if config["consent"] else []
            before += ["Instructions", *(["Quiz", "QuizResults"] if config["quiz"] else [])]
        elif stage.part != part:
            before.append("NewInstructions")
        part = stage.part
        after = ["Results"] if period == stage.periods else []
        pages.append([*before, "Trade", "WaitForTraders", *after])
    pages[-1] += ["Payment", *(["Survey", "Goodbye"] if config["survey"] else [])]
    pages[-1] += ["Declined"] if config["consent"] else []
    return pages
