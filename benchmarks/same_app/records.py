"""What is played, and what is compared afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Case:
    """One session of one config. Its seed decides what its people do."""

    seed: int
    config: str
    apps: list[str]
    people: int
    #: The file under `calls/` in which its apps note their calls.
    log: str
    #: The page on which the first person closes their browser, so that timers really run out.
    leaves_on: str = ""
    #: The features that playing it exercises, and those that answering each field does.
    features: list[str] = field(default_factory=list)
    features_of_fields: dict[str, list[str]] = field(default_factory=dict)
    #: The `initial` values of the fields that have one.
    initials: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """The files of an oTree project, and the cases that share its server."""

    name: str
    files: Mapping[str, str | bytes]
    cases: list[Case]
    in_production: bool = False


class Place(NamedTuple):
    #: Such as `table otree_participant`, `export wide` or `pages`.
    source: str
    row: str
    column: str = ""


@dataclass
class Outcome:
    """All that one case left behind on one side."""

    cells: dict[Place, str] = field(default_factory=dict)
    #: The exported cells of fields that a timeout left unanswered.
    unanswered: set[Place] = field(default_factory=set)
    #: What its people did, as features.
    events: list[str] = field(default_factory=list)
    #: By the computer's clock.
    began: float = 0
    ended: float = 0
    #: Why it could not be played to its end.
    failure: str = ""
