"""Describes where oTree has put a participant. It can be imported without oTree."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Position:
    """A participant's place in the first round."""

    participant: int
    group: int = 0
    role: str = ""
    id_in_group: int = 0

    @property
    def part(self) -> str | int:
        """The participant's role, or in an app that names none their number in the group."""
        return self.role or self.id_in_group
