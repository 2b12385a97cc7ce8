"""Draws each market before anyone plays, and the traders' personas."""

from dataclasses import dataclass
from random import Random

from herding_market.rules import ACTIONS, BAD, GOOD, HIGH, LOW, MIDDLE, Market
from llm_bots import Phrase, gettext, number_text, rng


@dataclass(frozen=True)
class PeriodDraw:
    #: Whose turn it is, from 1.
    trader: int
    #: Exactly one of these two is set.
    signal: str | None
    noise_action: str | None


@dataclass(frozen=True)
class MarketDraw:
    value: int
    periods: tuple[PeriodDraw, ...]


def draw_market(
    seed: int, number: int, market: Market, *, traders: int, periods: int, real_draw: bool = False
) -> MarketDraw:
    """Draw market `number` of this seed.

    Without `real_draw` there is an event and no noise trader.
    Each kind of draw has its own generator, so treatments share their draws, and a longer
    market starts as the shorter one does.
    """
    values, turns, signals, noise = (
        rng(seed, "herding", number, purpose) for purpose in ("value", "turns", "signals", "noise")
    )
    value = values.choice((LOW, HIGH))
    if real_draw and values.random() >= market.rho:
        value = MIDDLE
    order: list[int] = []
    while len(order) < periods:
        order += turns.sample(range(1, traders + 1), traders)
    drawn = []
    for trader in order[:periods]:
        is_right = signals.random() < market.precision
        is_informed, noise_action = noise.random() < market.mu, noise.choice(ACTIONS)
        if real_draw and (value == MIDDLE or not is_informed):
            drawn.append(PeriodDraw(trader, None, noise_action))
        else:
            drawn.append(PeriodDraw(trader, GOOD if is_right == (value == HIGH) else BAD, None))
    return MarketDraw(value, tuple(drawn))


# The 32 professionals of Cipriani and Guarino (IMF WP/08/141, p. 15), in percent. They report each
# trait's distribution on its own. The rules that keep a profile plausible are ours.
GENDERS: dict[str, int] = {Phrase("male"): 84, Phrase("female"): 16}
DEGREES: dict[str, int] = {
    Phrase("bachelor's degree"): 31,
    Phrase("master's degree"): 61,
    Phrase("PhD"): 8,
}
JOBS: dict[str, int] = {
    Phrase("trader"): 28,
    Phrase("market analyst"): 47,
    Phrase("sales or investment management"): 9,
    Phrase("investment banker"): 9,
    Phrase("manager"): 6,
}

# In years.
YOUNGEST, OLDEST, MEAN_AGE, SD_AGE = 21, 40, 28, 4.9
SHORTEST_TENURE, LONGEST_TENURE = 0.25, 16
AGE_AT_GRADUATION = {"bachelor's degree": 21, "master's degree": 22, "PhD": 26}
YEARS_TO_BECOME_MANAGER = 5


@dataclass(frozen=True)
class TraderProfile:
    gender: str
    age: int
    degree: str
    job: str
    tenure: float

    def describe(self) -> str:
        return gettext(
            "Gender: {gender}\nAge: {age}\nEducation: {degree}\n"
            "Job, at a financial institution: {job}\nYears in the job: {tenure}",
            **vars(self) | {"tenure": number_text(f"{self.tenure:g}")},
        )


def draw_profile(draws: Random) -> TraderProfile:
    gender, degree, job = (
        draws.choices(list(shares), list(shares.values()))[0] for shares in (GENDERS, DEGREES, JOBS)
    )
    earliest = AGE_AT_GRADUATION[degree] + (YEARS_TO_BECOME_MANAGER if job == "manager" else 0)
    while (age := _draw_age(draws)) < earliest:
        pass
    # A share of the years in which the job was open to them, skewed so as to average four years.
    years = (age - earliest) * draws.betavariate(0.9, 0.5)
    tenure = min(max(round(years * 4) / 4, SHORTEST_TENURE), LONGEST_TENURE)
    return TraderProfile(gender, age, degree, job, tenure)


def _draw_age(draws: Random) -> int:
    """Draws from the beta distribution with the reported range, mean and standard deviation."""
    span = OLDEST - YOUNGEST
    mean, variance = (MEAN_AGE - YOUNGEST) / span, (SD_AGE / span) ** 2
    size = mean * (1 - mean) / variance - 1
    return round(YOUNGEST + span * draws.betavariate(mean * size, (1 - mean) * size))


def draw_personas(draws: Random, count: int) -> list[str]:
    return [draw_profile(draws).describe() for _ in range(count)]
