"""What a game can ask about rule-based players."""

from llm_bots.settings.agents import kind_of
from llm_bots.settings.baselines import available, is_baseline

__all__ = ["available", "is_baseline", "kind_of"]
