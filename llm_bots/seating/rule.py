"""Reads the `llm_seats` setting, which says which participants are machines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor

from llm_bots._base.draws import rng
from llm_bots.errors import SettingError, allowed
from llm_bots.otree_internals.position import Position

_FORMS = (
    "Allowed: none, all, participants (2 or 2-8,11), role:NAME, per-group:N, share:0.5, spread:N."
)


@dataclass(frozen=True)
class SeatRule:
    """A checked `llm_seats`. With `role` or `per_group`, its choice waits for the groups."""

    setting: str
    participants: frozenset[int] = frozenset()
    role: str = ""
    per_group: int = 0

    @classmethod
    def parse(cls, setting: object, num_participants: int, seed: int) -> "SeatRule":
        text = str(setting).strip()
        form, _, argument = (part.strip() for part in text.partition(":"))
        everyone = range(1, num_participants + 1)
        match form.lower(), argument:
            case ("none" | "", ""):
                return cls("none")
            case ("all", ""):
                return cls("all", frozenset(everyone))
            case ("role", role) if role:
                return cls(text, role=role)
            case ("per-group", count) if re.fullmatch("[1-9][0-9]{0,5}", count):
                return cls(text, per_group=int(count))
            case ("share", share) if re.fullmatch(r"0?\.[0-9]{1,15}|0|1(\.0*)?", share):
                size = floor(Fraction(share) * num_participants + Fraction(1, 2))
                return cls(text, frozenset(rng(seed, "seats").sample(everyone, size)))
            case ("spread", count) if re.fullmatch("[0-9]{1,6}", count):
                return cls(text, _spread(text, int(count), num_participants))
            case (listed, "") if re.fullmatch(r"[0-9][0-9,\s-]*", listed):
                return cls(text, _listed(listed, num_participants))
        raise SettingError.about("llm_seats", setting, _FORMS)

    @property
    def seats_a_machine(self) -> bool:
        return bool(self.participants or self.role or self.per_group)

    def choose(self, positions: Sequence[Position], seed: int) -> frozenset[int]:
        """Return the numbers of the participants whom the rule picks."""
        if self.role:
            return self._by_role(positions)
        if self.per_group:
            return self._by_group(positions, seed)
        return self.participants

    def _by_role(self, positions: Sequence[Position]) -> frozenset[int]:
        chosen = frozenset(p.participant for p in positions if p.role.lower() == self.role.lower())
        if not chosen:
            roles = sorted({position.role for position in positions} - {""})
            problem = allowed(roles, self.role) if roles else f"The apps have no roles. {_FORMS}"
            raise SettingError.about("llm_seats", self.setting, f"Nobody has that role. {problem}")
        return chosen

    def _by_group(self, positions: Sequence[Position], seed: int) -> frozenset[int]:
        groups: dict[int, list[Position]] = {}
        for position in positions:
            groups.setdefault(position.group, []).append(position)
        smallest = min(map(len, groups.values()))
        if self.per_group > smallest:
            problem = f"The smallest group has {smallest} seats. Allowed: 1 to {smallest}."
            raise SettingError.about("llm_seats", self.setting, problem)
        # The places rotate from group to group, so machines take each role equally often.
        start = rng(seed, "seats").randrange(smallest)
        chosen = set()
        for members in groups.values():
            members.sort(key=lambda position: (position.role, position.participant))
            for place in range(start, start + self.per_group):
                chosen.add(members[place % len(members)].participant)
            start += self.per_group
        return frozenset(chosen)


def _spread(text: str, count: int, num_participants: int) -> frozenset[int]:
    """Pick seats at even distances, so that groups of neighbours differ by one at most."""
    if count > num_participants:
        problem = f"Allowed: spread:0 to spread:{num_participants}, the number of participants."
        raise SettingError.about("llm_seats", text, problem)
    return frozenset(-(-n * num_participants // count) for n in range(1, count + 1))


def _listed(text: str, num_participants: int) -> frozenset[int]:
    chosen: set[int] = set()
    for item in text.split(","):
        ends = re.fullmatch(r"([0-9]{1,9})(?:\s*-\s*([0-9]{1,9}))?", item.strip())
        if not ends:
            raise SettingError.about("llm_seats", text, _FORMS)
        first, last = int(ends[1]), int(ends[2] or ends[1])
        if not 1 <= first <= last <= num_participants:
            problem = (
                f"Allowed: participants 1 to {num_participants}, with ranges from low to high."
            )
            raise SettingError.about("llm_seats", text, problem)
        chosen.update(range(first, last + 1))
    return frozenset(chosen)
