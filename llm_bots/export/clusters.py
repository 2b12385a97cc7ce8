"""Finds who ever meets whom. An analysis takes their decisions as dependent."""

from collections.abc import Iterable


def clusters_of(groups: Iterable[Iterable[str]]) -> dict[str, str]:
    """Maps each member to the alphabetically first of all who are linked to them by any groups."""
    leaders: dict[str, str] = {}

    def leader_of(member: str) -> str:
        while (leader := leaders.setdefault(member, member)) != member:
            leaders[member] = member = leaders[leader]
        return member

    for group in groups:
        linked = {leader_of(member) for member in group}
        leaders |= dict.fromkeys(linked, min(linked, default=""))
    return {member: leader_of(member) for member in list(leaders)}
