"""Brings people's data from outside the lab into an analysis."""

from pathlib import Path

from llm_bots.errors import LabError
from llm_bots.results.files import is_export
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_bots.results.sheets import read_sheets
from llm_bots.results.who import PEOPLE
from llm_lab.analysis import specification
from llm_lab.analysis.humans import read_humans
from llm_lab.analysis.observations import Observed, observe_in
from llm_lab.analysis.outcomes import to_explore
from llm_lab.analysis.played import AppRounds, played_in
from llm_lab.analysis.specification import column_named, names_asked


def is_an_export(path: Path) -> bool:
    """Tells a folder or a file of the lab's or of oTree's from a table of people's data."""
    is_table = path.is_file() and path.suffix.lower() != ".zip" and not path.name.startswith("llm_")
    return not is_table or bool(read_sheets(path, is_export, only=()))


def people_in(path: Path, outcomes: list[str], others: list[str]) -> AppRounds:
    """Reads people's data from elsewhere: oTree's export, or a table with these columns."""
    who = f"{PEOPLE} ({path.stem})"
    if not is_an_export(path):
        return AppRounds("", read_humans(path, outcomes, others), source=str(path))
    results = Results([path])
    apps = [app for app in results.apps if set(outcomes) & set(results.rounds(app))]
    if not apps:
        raise LabError(f"{path} has no field {' or '.join(outcomes)}. Name it with --outcome.")
    played = played_in(results, apps[0])
    for rows in (played.rounds, *played.answers.values()):
        rows["who"] = rows["who"].replace(PEOPLE, who)
    return played


def people_beside(path: Path, results: Results, question: StudyQuestion) -> AppRounds:
    """Reads people's data from elsewhere, with the columns that these results' analysis needs."""
    outcomes, others = [], list(results.joined.design.names)
    apps = [played_in(results, app) for app in results.apps]
    for played in apps:
        own = specification.specified(played, question, apps)
        names = question.outcomes or to_explore(played, apps)[0]
        outcomes += own.made_from(filter(None, (column_named(n, own.played) for n in names)))
        others += [name for name, facts in played.fields.items() if facts.is_assigned]
    others += [name for names in names_asked(question).values() for name in names]
    if not outcomes:
        raise LabError(f"Name the column of {path} that holds the outcome, with --outcome.")
    return people_in(path, outcomes, [n for n in dict.fromkeys(others) if n not in outcomes])


def observe_table(path: Path, question: StudyQuestion) -> Observed:
    """Observes a table of people's data by itself."""
    asked = names_asked(question)
    if not question.outcomes:
        raise LabError(f"Name the column of {path} that holds the outcome, with --outcome.")
    read = [name for name in asked["outcome"] if name not in question.define] or asked["define"]
    others = [name for names in asked.values() for name in names if name not in read]
    own = specification.specified(people_in(path, read, others), question)
    for flag, names in asked.items():
        specification.require_columns(own.played, flag, names)
    return observe_in(own, question)
