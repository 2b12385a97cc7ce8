"""`llm-lab report`: the papers' tables and figures, from study folders or a session's exports."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from llm_bots import LabError, checks
from llm_bots._base.package import how_to_add
from llm_bots.results.question import Question, names_in

_EXTRA = ("matplotlib", "openpyxl", "scipy", "sklearn", "statsmodels", "wordcloud")


def require_extra() -> None:
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        raise LabError(f"Reports need {', '.join(absent)}. {how_to_add('report')}")


def run(
    paths: list[Path],
    out: Path,
    benchmarks: Path | None,
    judge: str | None,
    judge_budget: str,
    judge_sample: str | None,
    seed: str,
    outcomes: Sequence[str] = (),
    treatments: Sequence[str] = (),
    cluster: str = "",
    judge_questions: Path | None = None,
    judge_coded: Path | None = None,
) -> None:
    require_extra()
    flags = Question(names_in(outcomes), names_in(treatments), cluster)
    given = {"--seed": seed, "--judge-budget": judge_budget, "--judge-sample": judge_sample}
    first_seed = checks.whole_number(given, "--seed", 0, 10**9)
    budget_usd = checks.number(given, "--judge-budget", 0, 1e6)
    sample = checks.whole_number(given, "--judge-sample", 1, 10**7) if judge_sample else None
    if judge and judge.startswith("baseline:"):
        raise LabError(f"--judge {judge}: The judge must be a model, such as openai:NAME.")
    if not judge and (judge_questions or judge_coded):
        raise LabError("--judge-questions and --judge-coded need a judge. Add --judge MODEL.")

    from llm_bots.reporting.judge import LOG, Judge
    from llm_lab.report.building import build_report

    labeller = Judge(judge, out / LOG, budget_usd, sample, first_seed) if judge else None
    if judge and judge.startswith("replay:"):
        labeller = Judge.replaying(Path(judge.removeprefix("replay:")), first_seed)
    try:
        warnings = build_report(
            paths,
            out,
            benchmarks,
            labeller,
            first_seed,
            flags,
            judge_questions,
            judge_coded,
        )
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        raise LabError(f"{error}. Close that file if it is open, or give another --out.") from None
    for warning in warnings:
        print(f"Warning: {warning}")
    print(f"The report is {out / 'report.html'}")
