"""`llm-lab run`: plays a study into a replication folder."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from llm_bots import LabError
from llm_bots._setup.installation import load_project_in_memory
from llm_lab.cli import options
from llm_lab.study.design.file import read_study

MAX_WORKERS = 1000
MAX_BATCH_SIZE = 50_000


def run(
    study: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    model: Sequence[str] = (),
    pilot: bool = False,
    dry_run: bool = False,
    from_pilot: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    changes: options.Changes = (),
    budget: options.Budget = None,
    workers: Annotated[int | None, options.whole_number(1, MAX_WORKERS)] = None,
    ray: Annotated[
        list[str] | None, Parameter(consume_multiple=(0, 1), metavar="[ADDRESS]")
    ] = None,
    batch: bool = False,
    batch_size: Annotated[int | None, options.whole_number(1, MAX_BATCH_SIZE)] = None,
    accept_changes: bool = False,
    accept_missing: bool = False,
    ask_again: bool = False,
) -> None:
    """Play a study into a folder.

    Args:
        study: A study file, such as studies/ultimatum.toml.
        out: The folder. Name it again to go on after a stop.
        model: A model in place of the study's. May be repeated. replay:DIR plays a run again.
        pilot: Play the study's small size.
        dry_run: Estimate calls, tokens, cost and time, and make no call.
        from_pilot: Base --dry-run on this run's token counts.
        changes: Change a setting, or keep one level of a factor. May be repeated.
        budget: The most that the whole study may spend.
        workers: The number of sessions at a time (default: one for each core).
        ray: Play on the Ray cluster at this address, or on a new one on this computer.
        batch: Use OpenAI's or Anthropic's batch API, at half price.
        batch_size: Use the batch API, with at most so many calls out for a model.
        accept_changes: Go on although settings, prompts or project.py have changed.
        accept_missing: Call the study complete although decisions are missing or spoiled.
        ask_again: In a complete study, ask again for what is missing or spoiled.
    """
    if from_pilot and not dry_run:
        raise LabError("--from-pilot projects a study's cost, and plays nothing. Add --dry-run.")
    design = read_study(study)
    if not Path("settings.py").is_file() and (design.path.parent / "manifest.json").is_file():
        raise LabError(
            "There is no settings.py here, and a study's folder holds no code. Go to the oTree "
            "project that played it. There, llm-lab package makes a folder that runs by itself."
        )
    load_project_in_memory()
    from llm_lab.study import command  # needs the project loaded

    # Hundreds of calls are alive at once, and by default are searched for garbage many times over.
    gc.set_threshold(50_000)
    if os.environ.get("LLM_LAB_SET", "").strip():
        print("A study does not read LLM_LAB_SET. Use --set, or edit the study file.")
    choices = command.Choices(
        models=list(model),
        pilot=pilot,
        changes=options.settings_in(changes),
        cap_usd=design.budget_usd if budget is None else budget,
        workers=workers,
        ray=None if ray is None else "".join(ray) or "local",
        batch_size=batch_size or (MAX_BATCH_SIZE if batch else None),
        accept_changes=accept_changes,
        accept_missing=accept_missing,
        ask_again=ask_again,
    )
    try:
        if dry_run:
            command.dry_run(design, choices, from_pilot, out)
        elif out:
            command.run(design, out, choices)
        else:
            raise LabError("Name a folder for the results with --out, or add --dry-run.")
    except OSError as error:
        raise LabError(f"{error}. Put that right, and run again to go on.") from None
