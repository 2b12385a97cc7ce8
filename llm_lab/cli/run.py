"""`llm-lab run`: plays a study into a replication folder."""

import gc
import os
import sys
from pathlib import Path

from llm_bots import LabError, checks
from llm_bots._setup.installation import load_project_in_memory
from llm_lab.study.design.file import read_study

MAX_WORKERS = 1000
MAX_BATCH_SIZE = 50_000


def run(
    study: Path,
    out: Path | None,
    model: list[str],
    pilot: bool,
    dry_run: bool,
    changes: list[str],
    budget: str | None,
    workers: str | None,
    ray: str | None,
    batch: bool,
    batch_size: str | None,
    accept_changes: bool = False,
    accept_missing: bool = False,
    ask_again: bool = False,
    from_pilot: Path | None = None,
) -> None:
    if from_pilot and not dry_run:
        raise LabError("--from-pilot projects a study's cost, and plays nothing. Add --dry-run.")
    design = read_study(study)
    cap_usd = design.budget_usd
    if budget is not None:
        cap_usd = checks.number({"--budget": budget}, "--budget", 0, 1e6)
    num_workers = _count("--workers", workers, MAX_WORKERS)
    most_calls = _count("--batch-size", batch_size, MAX_BATCH_SIZE)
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
        models=model,
        pilot=pilot,
        changes=dict(map(_pair, changes)),
        cap_usd=cap_usd,
        workers=num_workers,
        ray=ray,
        batch_size=most_calls or (MAX_BATCH_SIZE if batch else None),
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
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        raise LabError(f"{error}. Put that right, and run again to go on.") from None


def _count(option: str, text: str | None, most: int) -> int | None:
    return None if text is None else checks.whole_number({option: text}, option, 1, most)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise LabError(f"--set {text}: Write KEY=VALUE, such as llm_temperature=1")
    return key.strip(), value.strip()
