"""What a game can ask about rule-based players."""

from llm_bots.settings.agents import kind_of
from llm_bots.settings.baselines import (
    PREFIX,
    RANDOM,
    Occasion,
    Rule,
    available,
    default_for,
    is_baseline,
    play,
    register_baseline,
)

__all__ = [
    "PREFIX",
    "RANDOM",
    "Occasion",
    "Rule",
    "available",
    "default_for",
    "is_baseline",
    "kind_of",
    "play",
    "register_baseline",
]
