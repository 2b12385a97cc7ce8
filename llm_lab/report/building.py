"""Reads the data, puts the chapters together, and writes the report's folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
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
from llm_bots.results.twins import Twins, apart_from_twins, read_twins
from llm_lab.analysis.assisted import assisted
from llm_lab.analysis.distances import ranking
from llm_lab.analysis.distributions import summary
from llm_lab.analysis.effects import differences
from llm_lab.analysis.effects import effects as estimated_effects
from llm_lab.analysis.elsewhere import people_beside
from llm_lab.analysis.equivalence import equivalence
from llm_lab.analysis.matches import matches
from llm_lab.analysis.observations import Observed, observe_all
from llm_lab.analysis.played import AppRounds
from llm_lab.report import (
    any_app,
    appendix,
    cautions,
    checklist,
    effects,
    exact,
    help_given,
    judging,
    methods,
    opening,
    standing_in,
)
from llm_lab.report.chapters import Chapter
from llm_lab.report.facts import Facts
from llm_lab.report.games import find_analyses
from llm_lab.report.registered import Registered, registration_of
from llm_lab.report.writing import write_report


@dataclass(frozen=True)
class _Sources:
    results: Results
    twins: list[Twins]
    registered: Registered | None


def build_report(
    paths: list[Path],
    out: Path,
    benchmarks: Path | None,
    judge: Judge | None,
    seed: int,
    flags: StudyQuestion | None = None,
    judge_questions: Path | None = None,
    judge_coded: Path | None = None,
    registration: Path | None = None,
) -> list[Remark]:
    """Writes the report, and returns what its opening says, with every warning."""
    paths, folders = apart_from_twins(paths)
    results, analyses, twins = Results(paths), find_analyses(), list(map(read_twins, folders))
    exports = {game: own for game in analyses if (own := _exports(results, analyses[game]))}
    other_rules, about_rules = _other_rules(results, analyses)
    if not exports and not results.apps:
        raise LabError(
            " ".join(about_rules)
            or "The exports hold no decision yet. Export them again after some play."
        )
    results.require_answers()
    frozen = registration_of(results, registration)
    planned = StudyQuestion(**frozen["analysis"]) if frozen else None
    question = question_of(results.found.manifests, flags or StudyQuestion(), planned)
    human, people = _own_benchmarks(benchmarks, {*analyses, *results.apps}, results, question)
    observed = observe_all(results, question, people)
    reading = judging.Judging(results, judge, judge_questions, judge_coded) if judge else None
    facts = Facts(results)
    registered = Registered(frozen, facts, question, bool(benchmarks)) if frozen else None
    sources = _Sources(results, twins, registered)
    out.mkdir(parents=True, exist_ok=True)
    general = [
        *cautions.about_studies(facts.manifests),
        *cautions.about_files(results),
        *about_rules,
    ]
    leading = [app for app, each in observed.items() if each.outcomes]
    openings: list[Chapter] = []
    appendices = []
    for app in dict.fromkeys([*leading, *exports, *observed]):
        extras = Extras(seed, judge, human[human["app"] == app.lower()])
        title = analyses[app].TITLE if app in exports else app
        parts, doubts = (
            _of_a_game(analyses[app], exports[app], extras) if app in exports else ([], [])
        )
        if app in analyses:
            frames = exports.get(app, {}).values()
            played = {code for frame in frames for code in frame["session_code"]}
            doubts += _left_out_of_game(results, app, played | other_rules)
        doubts = [*doubts, *([] if openings else general)]
        first, parts = _of_an_app(
            sources, observed.get(app), parts, doubts, extras, analyses.get(app)
        )
        if app in leading or not leading:
            openings.append(Chapter(app, title, first))
        else:
            parts = [*first, *parts]
        title = "Further results" + (f" of {title}" if len(observed | exports) > 1 else "")
        appendices.append(Chapter(app, title, parts, is_appendix=True))
    # A game describes the rules that it has here, and only its export shows that these were played.
    described = {game: analyses[game] for game in exports}
    if registered:
        openings.append(Chapter("registration", "Registration", [*registered.report()]))
    chapters = [
        *openings,
        Chapter("methods", "Methods", [*methods.report(facts, described, seed, observed)]),
        *appendices,
        *_further_appendices(facts, judge, reading, out),
    ]
    about_fonts = write_report(out, chapters)
    remarks = [
        part
        for chapter in chapters
        for part in chapter.parts
        if isinstance(part, Remark) and (part.is_warning or chapter in openings)
    ]
    return [*remarks, *about_fonts]


def _of_a_game(
    analysis: ModuleType, exports: dict[str, pd.DataFrame], extras: Extras
) -> tuple[list[Part], list[str]]:
    """Returns the parts of the game's own analysis, and the warnings on its data."""
    rows, parts = (
        pd.concat(exports.values(), ignore_index=True),
        [*analysis.report(exports, extras)],
    )
    if repeated := sum(frame.attrs["repeated_rows"] for frame in exports.values()):
        parts.insert(0, Remark(f"{repeated:,} repeated rows were counted once."))
    return parts, [*cautions.about_data(rows), *cautions.about_wording(rows)]


def _of_an_app(
    sources: _Sources,
    observed: Observed | None,
    of_game: list[Part],
    warnings: list[str],
    extras: Extras,
    game: ModuleType | None,
) -> tuple[list[Part], list[Part]]:
    """Returns the parts of the app's opening, and those of its appendix."""
    if observed is None:
        return [Remark(text, is_warning=True) for text in warnings], of_game
    results, seed = sources.results, extras.seed
    # A game's own export alone shows that its rules were those of the published figures.
    published = [] if game else any_app.yardsticks(observed, extras.benchmarks)
    if of_game and (of_the_game := getattr(game, "yardsticks", None)):
        published = of_the_game(extras.benchmarks)
    beside, has_margin = matches(observed, list(published)), observed.question.margin
    with_help, refusals = assisted(results, observed, sources.twins)
    tables = {
        "effects": estimated_effects(observed, seed),
        "differences": differences(observed),
        "means": summary(observed),
        "equivalence": equivalence(observed, beside if has_margin else []),
        "ranking": ranking(observed, beside, seed),
        "assisted": with_help,
    }
    if sources.registered:
        tables = {name: sources.registered.marked(observed, each) for name, each in tables.items()}
    parts = [
        *effects.report(results, observed, tables, seed),
        effects.apart(observed, beside, seed),
    ]
    parts += help_given.report(results, observed)
    parts += exact.report(results, observed)
    warnings = [*warnings, *exact.cautions(results, observed), *refusals]
    if not of_game:
        forms = any_app.forms_of(results, observed)
        own = cautions.about_data(forms[forms["page_kind"] != "quiz"])
        place = f"In {observed.app}: " if len(results.apps) > 1 else ""
        warnings = [*(place + text for text in own), *warnings]
        parts += [] if game else [any_app.beside_figures(observed, extras.benchmarks)]
        parts += any_app.report(results, observed, forms)
    elif observed.question.where:
        text = "The paper's own tables below are of all rows, whatever --where keeps."
        of_game = [Remark(text), *of_game]
    taken = {(type(part), getattr(part, "name", None)) for part in of_game}
    parts = [part for part in parts if (type(part), getattr(part, "name", "")) not in taken]
    warnings = [*observed.warnings, *warnings]
    first = [*opening.report(observed, tables["effects"], tables["means"], warnings)]
    first += standing_in.assistance(observed, tables["assisted"])
    ranks = [*standing_in.ranks(observed, tables["ranking"])]
    if has_margin and observed.outcomes:
        first, ranks = [*first, *standing_in.verdicts(observed, tables["equivalence"]), *ranks], []
    return first, [*of_game, *ranks, *parts]


def _further_appendices(
    facts: Facts, judge: Judge | None, reading: judging.Judging | None, out: Path
) -> Iterator[Chapter]:
    yield Chapter("methods", "The settings", [methods.settings(facts)], is_appendix=True)
    (out / judging.LABELS).unlink(missing_ok=True)
    about_judge = ""
    if judge and reading:
        parts = [*reading.report(out)]
        warnings = [Remark(text, is_warning=True) for text in dict.fromkeys(judge.warnings)]
        parts = [Remark(judging.about(judge)), *warnings, *parts]
        yield Chapter("judge", "The judge", parts, is_appendix=True)
        about_judge = judging.about(judge) if judge.calls() else ""
    if facts.models or facts.calls:
        yield Chapter("prompts", "The prompts", [*appendix.report(facts)], is_appendix=True)
    if facts.models or facts.calls or about_judge:
        items = [*checklist.report(facts, about_judge)]
        yield Chapter("checklist", "Reporting checklist", items, is_appendix=True)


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
) -> tuple[pd.DataFrame, AppRounds | None]:
    """Reads the user's file as either summary figures, or people's decisions row by row."""
    no_figures = pd.DataFrame(columns=COLUMNS)
    if path is None:
        return no_figures, None
    if not read_sheets(path, lambda names: len(names & set(COLUMNS)) > 2):
        return no_figures, people_beside(path, results, question)
    figures, known = read_benchmarks(path), sorted(app.lower() for app in apps)
    for figure in figures.itertuples():
        if figure.app not in known:
            raise LabError(f"{figure.place}: no app {figure.app!r}. {allowed(known, figure.app)}")
    return figures, None
