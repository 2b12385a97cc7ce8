"""Holds the uses and repairs of oTree's internals. Other code imports `otree.api` at most."""

import otree

from llm_bots.errors import LabError

SUPPORTED_VERSION = "6.0.15"


def require_supported_version() -> None:
    if otree.__version__ != SUPPORTED_VERSION:
        raise LabError(
            f"llm_bots works with oTree {SUPPORTED_VERSION}, and {otree.__version__} is "
            f"installed. Run: pip install otree=={SUPPORTED_VERSION}"
        )
