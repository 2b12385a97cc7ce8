"""From paths to a report folder."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.benchmarks import COLUMNS, read_benchmarks
from llm_bots.reporting.exports import join_forms, load_all
from llm_bots.reporting.judge import Judge
from llm_bots.reporting.parts import Extras, Part, Remark
from llm_lab.reports import any_app, methods
from llm_lab.reports.games import find_analyses
from llm_lab.reports.writing import Chapter, write_report


def build_report(
    paths: list[Path], out: Path, benchmarks: Path | None, judge: Judge | None, seed: int
) -> list[str]:
    """Writes the report, and returns its warnings."""
    analyses = find_analyses()
    human = _own_benchmarks(benchmarks, analyses)
    plain = any_app.plain_forms(paths, analyses)
    layouts = [each for game in analyses.values() for each in game.LAYOUTS]
    exports = load_all([path for path in paths if path not in plain], layouts)
    if not exports and not plain:
        raise LabError("The exports hold no decision yet. Export them again after some play.")
    out.mkdir(parents=True, exist_ok=True)
    chapters, warnings = [], methods.study_warnings(paths)
    for game, analysis in analyses.items():
        own = {each.name: exports[each.name] for each in analysis.LAYOUTS if each.name in exports}
        if not own:
            continue
        rows = pd.concat(own.values(), ignore_index=True)
        calls = methods.read_calls(paths, set(rows["session_code"]))
        repeated = sum(frame.attrs["repeated_rows"] for frame in own.values())
        parts: list[Part] = [Remark(methods.paragraph(rows, calls, seed))]
        if repeated:
            parts.append(Remark(f"{repeated:,} repeated rows were counted once."))
        parts += analysis.report(own, Extras(seed, judge, human[human["app"] == game]))
        chapters.append(Chapter(game, analysis.TITLE, parts))
        warnings += [f"{analysis.TITLE}: {text}" for text in methods.data_warnings(rows)]
    for app, forms in join_forms(plain.values()).groupby("app", sort=False) if plain else ():
        calls = methods.read_calls(list(plain), set(forms["session_code"]), app)
        parts = [Remark(methods.paragraph(forms, calls, seed)), *any_app.report(app, forms, plain)]
        chapters.append(Chapter(app, app, parts))
        warnings += [f"{app}: {text}" for text in methods.data_warnings(forms)]
    if judge:
        chapters.append(Chapter("judge", "The judge", [Remark(methods.about_judge(judge))]))
        warnings += judge.warnings
    write_report(out, chapters, warnings)
    return warnings


def _own_benchmarks(path: Path | None, games: Collection[str]) -> pd.DataFrame:
    if path is None:
        return pd.DataFrame(columns=COLUMNS)
    figures = read_benchmarks(path)
    for figure in figures.itertuples():
        if figure.app not in games:
            raise LabError(f"{figure.place}: no app {figure.app!r}. {allowed(games, figure.app)}")
    return figures
