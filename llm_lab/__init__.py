"""The `llm-lab` command, and the same from Python. It finds games by name and imports none.

Names load on first use, so that the command starts without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llm_bots.results.loading import Results as Results
    from llm_bots.results.loading import load as load
    from llm_lab.notebooks import run_study as run_study

_HOMES = {"Results": "results.loading", "load": "results.loading", "run_study": "notebooks"}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'llm_lab' has no attribute {name!r}")
        return getattr(import_module(f"llm_lab.{_HOMES[name]}"), name)
