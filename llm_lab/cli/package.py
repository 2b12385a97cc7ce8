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
    paths: Annotated[list[Path], Parameter(help="Study folders, downloads, and folders of twins.")],
    /,
    *,
    out: options.Folder,
    include: Sequence[Path] = (),
    strike: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    analysis: options.Analysis = options.NO_FLAGS,
    benchmarks: options.Benchmarks = None,
    registration: options.Registration = None,
    judge: Annotated[str | None, Parameter(metavar="replay:REPORT")] = None,
    judge_questions: options.JudgeQuestions = None,
    judge_coded: options.JudgeCoded = None,
    seed: options.Seed = 1,
) -> None:
    """Make a replication package for a journal.

    Args:
        out: A new or empty folder.
        include: A further file or folder of the project. May be repeated.
        strike: A file with one text on each line, to be struck from every file.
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
    repeated = vars(analysis) | {"cluster": filter(None, [analysis.cluster]), "seed": [seed]}
    flags = [f"--{key.removesuffix('s')}={v}" for key, values in repeated.items() for v in values]
    named = {
        "benchmarks": benchmarks,
        "registration": registration,
        "judge-questions": judge_questions,
        "judge-coded": judge_coded,
    }
    files = {option: file for option, file in named.items() if file}
    judged = Path(judge.removeprefix("replay:")) if judge else None

    from llm_lab.tools.package.making import Order, make_package

    try:
        with tempfile.TemporaryDirectory() as scratch:
            wheel = make_wheel(Path(scratch))
            order = Order(paths, wheel, list(include), flags, files, judged, strike)
            notes = make_package(order, out)
    except OSError as error:
        raise LabError(f"{error}. Put that right, and run again.") from None
    for note in notes:
        print(note)
    print(f"The package is in {out}. Check it with: python {out / 'replicate.py'}")
