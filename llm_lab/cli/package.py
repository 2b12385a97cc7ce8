"""`llm-lab package`: a replication package for a journal's data editor."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from llm_bots import LabError
from llm_lab.cli import options
from llm_lab.cli.report import require_extra
from llm_lab.tools.own_wheel import make_wheel


def run(
    paths: options.Sources,
    /,
    *,
    out: options.Folder,
    include: Sequence[Path] = (),
    outcomes: options.Outcomes = (),
    treatments: options.Treatments = (),
    cluster: options.Cluster = "",
    benchmarks: options.Benchmarks = None,
    judge: Annotated[str | None, Parameter(metavar="replay:REPORT")] = None,
    judge_questions: options.JudgeQuestions = None,
    judge_coded: options.JudgeCoded = None,
    seed: options.Seed = 1,
) -> None:
    """Make a replication package for a journal.

    Args:
        out: A new or empty folder.
        include: A further file or folder of the project. May be repeated.
        judge: Use the labels that this report's judge gave.
    """
    require_extra()
    if not Path("settings.py").is_file():
        raise LabError(
            "A package holds your project's code, and there is no settings.py here. Go to the "
            "oTree project in which the sessions were played."
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LabError(f"--out {out} is not empty, and was left as it is. Name a new folder.")
    if judge and not judge.startswith("replay:"):
        raise LabError(
            f"A package calls no model. Run llm-lab report with --judge {judge} first, and then "
            "name its folder here: --judge replay:REPORT"
        )
    flags = [f"--seed={seed}", f"--cluster={cluster}"] if cluster else [f"--seed={seed}"]
    flags += [f"--outcome={name}" for name in outcomes]
    flags += [f"--treatment={name}" for name in treatments]
    named = {
        "benchmarks": benchmarks,
        "judge-questions": judge_questions,
        "judge-coded": judge_coded,
    }
    files = {option: file for option, file in named.items() if file}
    judged = Path(judge.removeprefix("replay:")) if judge else None

    from llm_lab.tools.package.making import Order, make_package

    try:
        with tempfile.TemporaryDirectory() as scratch:
            order = Order(paths, make_wheel(Path(scratch)), list(include), flags, files, judged)
            notes = make_package(order, out)
    except OSError as error:
        raise LabError(f"{error}. Put that right, and run again.") from None
    for note in notes:
        print(note)
    print(f"The package is in {out}. Check it with: python {out / 'replicate.py'}")
