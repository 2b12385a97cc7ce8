"""`llm-lab pretest`: models play a session, and say what is unclear on each page."""

from collections.abc import Sequence
from pathlib import Path

from llm_bots import LabError, checks
from llm_bots._setup.installation import load_project_in_memory
from llm_bots.settings.agents import is_language_model
from llm_lab.cli import options


def run(
    config: str,
    /,
    *,
    out: options.Folder = Path("pretest"),
    participants: options.Participants = None,
    model: Sequence[str] = (),
    budget: options.Budget = None,
) -> None:
    """Have models say what is unclear on each page.

    Args:
        config: A session config, which LLM_LAB_SET can change.
        out: The folder for the remarks (default: pretest).
        model: A model in place of LLM_MODEL. May be repeated.
        budget: The most that playing and asking may cost together.
    """
    load_project_in_memory()
    # These need the project loaded.
    from llm_bots.offline import unattended
    from llm_bots.otree_internals.hooks.creation import usual_size
    from llm_lab.tools.pretest import running

    [settings] = unattended.configs_to_play(config)
    settings["llm_model"] = ",".join(model) or settings["llm_model"]
    settings["llm_budget_usd"] = settings["llm_budget_usd"] if budget is None else budget
    if not any(map(is_language_model, checks.names(settings["llm_model"]))):
        raise LabError("A rule cannot read. Name a language model with --model or LLM_MODEL.")
    running.run(settings, participants or usual_size(settings), out)
