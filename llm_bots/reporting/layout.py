"""Declares which columns a game's analysis reads from its tidy export, and of which kinds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from llm_bots.results.kinds import COUNT, FLAG, Kind, Number, one_of, text

__all__ = ["COUNT", "FLAG", "Layout", "Number", "one_of", "text"]


@dataclass(frozen=True)
class Layout:
    name: str
    #: The decision's columns. The first marks the export, and overlaps must agree on all.
    decision: Mapping[str, Kind]
    #: Further columns that the file must have.
    required: Mapping[str, Kind] = field(default_factory=dict)
    #: Columns that count as empty if the file lacks them.
    optional: Mapping[str, Kind] = field(default_factory=dict)
    #: Settings that make a condition where they vary, each with the value that goes unsaid.
    settings: Mapping[str, str | None] = field(default_factory=dict)
    #: Settings that make a condition only where they have none of these values.
    usual: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Factors by which the analysis splits its tables itself.
    own_factors: tuple[str, ...] = ()
    #: The `game_rules` that the analysis works with, if it leaves out sessions with others.
    rules: str = ""
    #: The `game_rules` of a session that has recorded none.
    first_rules: str = ""
