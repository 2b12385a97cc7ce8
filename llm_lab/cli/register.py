"""`llm-lab register`: freezes a study before its data exist."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from llm_bots import LabError
from llm_bots._setup.installation import load_project_in_memory
from llm_lab.cli import options
from llm_lab.study.design.file import read_study
from llm_lab.study.design.registration import beside


def run(
    study: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    model: Sequence[str] = (),
    people: Annotated[int, options.whole_number(0, 10**7)] = 0,
    twins: bool = False,
    changes: options.Changes = (),
) -> None:
    """Freeze a study's design, prompts, models, analysis and size in one file, for a registry.

    Args:
        study: A study file with an [analysis] table.
        out: The new file (default: NAME.registration.txt, beside the study file).
        model: A model in place of the study's. May be repeated.
        people: The number of people who will take part.
        twins: Their twins will assist the estimates.
        changes: Change a setting, or keep one level of a factor. May be repeated.
    """
    design = read_study(study).with_changes(options.settings_in(changes))
    load_project_in_memory()
    from llm_lab.tools.register import register  # needs the project loaded

    is_shipped = design.path != study
    out = out or beside(Path(study.name) if is_shipped else study)
    try:
        digest = register(design, out, list(model), people, twins=twins)
    except OSError as error:
        raise LabError(f"{out} cannot be written: {error.strerror}. Give another --out.") from None
    print(f"The registration is {out}, with the digest {digest}.")
    print("Read it, and upload it to a registry before you collect any data.")
    if out != beside(design.path):
        print(f"Give it to the report with --registration {out}")
