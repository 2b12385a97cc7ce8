"""Reads the data, puts the chapters together, and writes the report's folder."""

from collections.abc import Collection
from pathlib import Path
from types import ModuleType

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.benchmarks import COLUMNS, read_benchmarks
from llm_bots.reporting.exports import about_other_rules, frame_of, under_other_rules
from llm_bots.reporting.judge import Judge
from llm_bots.reporting.parts import Extras, Part, Remark
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion, question_of
from llm_bots.results.sheets import read_sheets
from llm_lab.analysis.humans import read_humans
from llm_lab.analysis.observations import column_named, decisions_to_explore, observe, require_known
from llm_lab.report import (
    any_app,
    appendix,
    cautions,
    checklist,
    effects,
    help_given,
    judging,
    methods,
)
from llm_lab.report.chapters import Chapter
from llm_lab.report.facts import Facts
from llm_lab.report.games import find_analyses
from llm_lab.report.writing import write_report


def build_report(
    paths: list[Path],
    out: Path,
    benchmarks: Path | None,
    judge: Judge | None,
    seed: int,
    flags: StudyQuestion | None = None,
    judge_questions: Path | None = None,
    judge_coded: Path | None = None,
) -> list[str]:
    """Writes the report, and returns its warnings."""
    results, analyses = Results(paths), find_analyses()
    exports = {game: _exports(results, analysis) for game, analysis in analyses.items()}
    other_rules, about_rules = _other_rules(results, analyses)
    if not any(exports.values()) and not results.apps:
        raise LabError(
            " ".join(about_rules)
            or "The exports hold no decision yet. Export them again after some play."
        )
    results.require_answers()
    question = question_of(results.found.manifests, flags or StudyQuestion())
    require_known(results, question)
    human, people = _own_benchmarks(benchmarks, {*analyses, *results.apps}, results, question)
    observed = {app: observe(results, app, question, people) for app in results.apps}
    reading = judging.Judging(results, judge, judge_questions, judge_coded) if judge else None
    facts = Facts(results)
    out.mkdir(parents=True, exist_ok=True)
    # A game describes the rules that it has here, and only its export shows that these were played.
    described = {game: analysis for game, analysis in analyses.items() if exports[game]}
    chapters = [Chapter("methods", "Methods", [*methods.report(facts, described, seed)])]
    warnings = [*cautions.about_studies(facts.manifests), *results.notes]
    warnings += [f"{text} The general tables pool all rules." for text in about_rules]
    warnings += [f"{app}: {text}" for app, own in observed.items() for text in own.warnings]
    for game, analysis in analyses.items():
        if not (own := exports[game]):
            continue
        rows = pd.concat(own.values(), ignore_index=True)
        repeated = sum(frame.attrs["repeated_rows"] for frame in own.values())
        parts: list[Part] = []
        if repeated:
            parts.append(Remark(f"{repeated:,} repeated rows were counted once."))
        parts += analysis.report(own, Extras(seed, judge, human[human["app"] == game]))
        if game in observed:
            warnings += _left_out_of_game(results, game, {*rows["session_code"], *other_rules})
            general = effects.report(results, observed.pop(game), question.cluster, seed)
            taken = {(type(part), getattr(part, "name", None)) for part in parts}
            parts += [p for p in general if (type(p), getattr(p, "name", "")) not in taken]
        chapters.append(Chapter(game, analysis.TITLE, [*parts, *help_given.report(results, game)]))
        warnings += [f"{analysis.TITLE}: {text}" for text in cautions.about_data(rows)]
    for app, own_rows in observed.items():
        forms = any_app.forms_of(results, own_rows)
        parts = [*effects.report(results, own_rows, question.cluster, seed)]
        parts += help_given.report(results, app)
        if app in analyses:
            warnings += _left_out_of_game(results, app, other_rules)
        else:
            parts.append(any_app.beside_figures(own_rows, human[human["app"] == app.lower()]))
        chapters.append(Chapter(app, app, [*parts, *any_app.report(results, own_rows, forms)]))
        decisions = any_app.decisions_by_cell(forms, own_rows)
        warnings += [f"{app}: {text}" for text in cautions.about_data(decisions)]
    if names := sorted({file.name for file in results.found.not_analysed}):
        chapters[-1].parts.append(Remark(f"These files hold no decisions: {', '.join(names)}."))
    (out / judging.LABELS).unlink(missing_ok=True)
    about_judge = ""
    if judge and reading:
        parts = [*reading.report(out)]
        chapters.append(Chapter("judge", "The judge", [Remark(judging.about(judge)), *parts]))
        about_judge = judging.about(judge) if judge.calls() else ""
        warnings += dict.fromkeys(judge.warnings)
    if facts.models or facts.calls:
        chapters.append(Chapter("prompts", "Appendix: the prompts", [*appendix.report(facts)]))
    if facts.models or facts.calls or about_judge:
        items = [*checklist.report(facts, about_judge)]
        chapters.append(Chapter("checklist", "Appendix: reporting checklist", items))
    write_report(out, chapters, warnings)
    return warnings


def _exports(results: Results, analysis: ModuleType) -> dict[str, pd.DataFrame]:
    frames = {layout.name: frame_of(results.found, layout) for layout in analysis.LAYOUTS}
    return {name: frame for name, frame in frames.items() if frame is not None}


def _other_rules(results: Results, analyses: dict[str, ModuleType]) -> tuple[set[str], list[str]]:
    """Returns the sessions whose rules a game's analysis is not for, and sentences that say so."""
    codes: set[str] = set()
    sentences = []
    for layout in (layout for analysis in analyses.values() for layout in analysis.LAYOUTS):
        if sessions := under_other_rules(results.found, layout):
            codes.update(sessions)
            sentences.append(about_other_rules(sessions, layout))
    return codes, sentences


def _left_out_of_game(results: Results, game: str, sessions: set[str]) -> list[str]:
    forms = results.joined.forms
    is_own = (forms["app"] == game) & ~forms["page_kind"].isin(["quiz", "other"])
    if lacking := sorted(set(forms.loc[is_own, "session_code"]) - sessions):
        return [
            f"The paper's tables for {game} lack session {', '.join(lacking[:5])}. "
            "Add the game's custom export from the admin's Data page."
        ]
    return []


def _own_benchmarks(
    path: Path | None, apps: Collection[str], results: Results, question: StudyQuestion
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Reads the user's file as either summary figures, or people's decisions row by row."""
    no_figures = pd.DataFrame(columns=COLUMNS)
    if path is None:
        return no_figures, None
    if not read_sheets(path, lambda names: len(names & set(COLUMNS)) > 2):
        rounds = {app: results.rounds(app) for app in results.apps}
        named = [column_named(n, app, rounds[app]) for n in question.outcomes for app in rounds]
        explored = [name for app in rounds for name in decisions_to_explore(results, app)]
        outcomes = list(filter(None, named)) or explored
        others = [*results.joined.design.names, *question.treatments, question.cluster]
        return no_figures, read_humans(path, outcomes, others)
    figures, known = read_benchmarks(path), sorted(app.lower() for app in apps)
    for figure in figures.itertuples():
        if figure.app not in known:
            raise LabError(f"{figure.place}: no app {figure.app!r}. {allowed(known, figure.app)}")
    return figures, None
