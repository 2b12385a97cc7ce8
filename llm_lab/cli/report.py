"""`llm-lab report`: the papers' tables and figures, from study folders or a session's exports."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from llm_bots import LabError
from llm_bots._base.package import how_to_add
from llm_bots.results.question import question_in_flags
from llm_lab.cli import options

_EXTRA = ("matplotlib", "openpyxl", "scipy", "sklearn", "statsmodels", "wordcloud")


def require_extra() -> None:
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        raise LabError(f"Reports need {', '.join(absent)}. {how_to_add('report')}")


def run(
    paths: Annotated[list[Path], Parameter(help="Study folders, downloads, and folders of twins.")],
    /,
    *,
    out: options.Folder,
    analysis: options.Analysis = options.NO_FLAGS,
    benchmarks: options.Benchmarks = None,
    registration: options.Registration = None,
    judge: str | None = None,
    judge_budget: Annotated[float, options.number(0, 1e6), Parameter(metavar="USD")] = 1,
    judge_sample: Annotated[int | None, options.whole_number(1, 10**7)] = None,
    judge_questions: options.JudgeQuestions = None,
    judge_coded: options.JudgeCoded = None,
    seed: options.Seed = 1,
) -> None:
    """Make a report's tables and figures.

    Args:
        out: The report's folder.
        judge: The model that labels reasons, free text and chat.
        judge_budget: The most that the judge may spend on this folder (default: 1).
        judge_sample: Label at most so many passages of each kind.
    """
    require_extra()
    flags = question_in_flags(**vars(analysis))
    if judge and judge.startswith("baseline:"):
        raise LabError(f"--judge {judge}: The judge must be a model, such as openai:NAME.")
    if not judge and (judge_questions or judge_coded):
        raise LabError("--judge-questions and --judge-coded need a judge. Add --judge MODEL.")

    from llm_bots.reporting.judge import LOG, Judge
    from llm_lab.report.building import build_report

    labeller = Judge(judge, out / LOG, judge_budget, judge_sample, seed) if judge else None
    if judge and judge.startswith("replay:"):
        labeller = Judge.replaying(Path(judge.removeprefix("replay:")), seed)
    try:
        remarks = build_report(
            paths,
            out,
            benchmarks,
            labeller,
            seed,
            flags,
            judge_questions,
            judge_coded,
            registration,
        )
    except OSError as error:
        raise LabError(f"{error}. Close that file if it is open, or give another --out.") from None
    for remark in remarks:
        print(f"Warning: {remark.text}" if remark.is_warning else remark.text)
    print(f"The report is {out / 'report.html'}")
