"""`llm-lab package`: a replication package for a journal's data editor."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from llm_bots import LabError
from llm_lab.cli.own_wheel import make_wheel
from llm_lab.cli.report import require_extra


def run(
    paths: list[Path],
    out: Path,
    include: list[Path],
    benchmarks: Path | None,
    judge: str | None,
    judge_questions: Path | None,
    judge_coded: Path | None,
    seed: str,
    outcomes: Sequence[str],
    treatments: Sequence[str],
    cluster: str,
) -> None:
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
    options = [f"--seed={seed}", *[f"--cluster={cluster}"] * bool(cluster)]
    options += [f"--outcome={name}" for name in outcomes]
    options += [f"--treatment={name}" for name in treatments]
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
            order = Order(paths, make_wheel(Path(scratch)), include, options, files, judged)
            notes = make_package(order, out)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        raise LabError(f"{error}. Put that right, and run again.") from None
    for note in notes:
        print(note)
    print(f"The package is in {out}. Check it with: python {out / 'replicate.py'}")
