"""Contests by their names in the paper: G3P2/3 is a group of 3 with p = 2/3."""

import re
from dataclasses import dataclass
from fractions import Fraction

from llm_bots import SettingError, checks

MAX_SIZE = 1000
MAX_P = 10
MAX_CONTESTS = 50

_NAME = re.compile(
    r"G(all|[0-9]{1,4})P([0-9]{1,3}/[1-9][0-9]{0,2}|[0-9]{1,2}(?:\.[0-9]{1,4})?)", re.IGNORECASE
)


@dataclass(frozen=True)
class Contest:
    #: `None` is everyone in the session.
    size: int | None
    p: Fraction
    #: As it is shown: 2/3, or 0.7.
    p_text: str

    @property
    def name(self) -> str:
        return f"G{self.size or 'all'}P{self.p_text}"

    @property
    def fixed_size(self) -> int:
        """For a contest whose opponents are not the session's participants."""
        if self.size is None:
            raise ValueError(f"The size of {self.name} depends on who is present.")
        return self.size

    def size_among(self, present: int) -> int:
        return min(self.size or present, present)


def parse(key: str, setting: object) -> tuple[Contest, ...]:
    """The contests that a setting lists."""
    contests: list[Contest] = []
    names = checks.names(setting)
    if not 1 <= len(names) <= MAX_CONTESTS:
        problem = f"Allowed: 1 to {MAX_CONTESTS} contests with commas, such as G2P1/2,G3P2/3."
        raise SettingError.about(key, setting, problem)
    for name in names:
        contest = _read(name)
        if contest is None:
            problem = (
                f"{name[:40]!r} is no contest. Allowed: G, a group size (2 to {MAX_SIZE}, or all), "
                f"P, and p (over 0, up to {MAX_P}), as in G3P2/3, G9P1.3 or GallP1/2."
            )
            raise SettingError.about(key, setting, problem)
        if any((other.size, other.p) == (contest.size, contest.p) for other in contests):
            problem = f"{name} is there twice. Allowed: each contest once; rounds repeats them."
            raise SettingError.about(key, setting, problem)
        contests.append(contest)
    return tuple(contests)


def _read(name: str) -> Contest | None:
    parts = _NAME.fullmatch(name)
    if not parts:
        return None
    size, p = None if parts[1].lower() == "all" else int(parts[1]), Fraction(parts[2])
    if not 0 < p <= MAX_P or (size is not None and not 2 <= size <= MAX_SIZE):
        return None
    return Contest(size, p, f"{float(p):g}" if "." in parts[2] else str(p))
