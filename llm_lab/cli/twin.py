"""`llm-lab twin`: has a model answer the decisions that people faced."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from llm_bots._setup.installation import load_project_in_memory
from llm_lab.cli import options


def run(
    source: Path,
    /,
    *,
    out: options.Folder,
    model: str = "",
    traits: Annotated[str, Parameter(metavar="SOURCE")] = "",
    changes: options.Changes = (),
    budget: options.Budget = None,
    yes: bool = False,
) -> None:
    """Have a model answer the decisions that people faced.

    Args:
        source: A session's archive, or a folder of its downloads.
        out: The folder. Name it again to go on after a stop.
        model: A model in place of LLM_MODEL. replay:DIR takes an earlier run's replies.
        traits: Describe each person to their twin, by a table or by these fields of a survey.
        changes: Change a setting. May be repeated.
        budget: The most that it may spend, over all its starts.
        yes: Send people's screens without asking first.
    """
    load_project_in_memory()
    settings = options.settings_in(changes) | {"llm_budget_usd": "" if budget is None else budget}
    twins = import_module("llm_lab.tools.twin.running")
    twins.run(source, out, model, settings, traits, asks=not yes)
