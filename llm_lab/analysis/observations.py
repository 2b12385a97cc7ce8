"""Picks out the observations of each outcome that a question asks about, from an app's rounds."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.export.columns import is_treatment_field
from llm_bots.results.apps import declared_columns, plain_name
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_bots.results.rounds import answers_of
from llm_bots.results.treatments import ASKING
from llm_bots.results.values import as_texts, number_in, spelled_alike

MAX_LEVELS = 20
MAX_EXPLORED = 12
_CONTROL = re.compile(r"control|base(line)?|none|standard|usual|no|off|low", re.IGNORECASE)


@dataclass
class Observed:
    app: str
    #: For each outcome, the rows that count: `y`, `who`, `cluster`, and the treatments as text.
    outcomes: dict[str, pd.DataFrame]
    #: Each treatment's levels. The others are compared with the first.
    levels: dict[str, list[str]]
    #: What is held fixed in a comparison: the treatments, and the studies' other factors.
    controls: list[str]
    #: The ways of asking a model across which an effect should hold.
    variants: list[str]
    remarks: list[str]
    #: About rows that could not be used.
    warnings: list[str]

    def without_failures(self) -> "Observed":
        """Leaves out the seats that failed a quiz."""
        kept = {name: rows[rows["quiz_passed"] != 0] for name, rows in self.outcomes.items()}
        return replace(self, outcomes={name: rows for name, rows in kept.items() if len(rows)})


def column_named(name: str, app: str, rounds: pd.DataFrame) -> str | None:
    """Finds the column for `NAME`, `APP.NAME` or oTree's `player.NAME`, in any letter case."""
    name = {"participant": "participant_code", "session": "session_code"}.get(name, name)
    bare = re.sub(rf"^({app}\.)?((player|group|subsession)\.)?", "", name.partition("=")[0].strip())
    lowered = {column.lower(): column for column in rounds}
    found = [each for each in (plain_name(bare), bare) if each in rounds]
    return found[0] if found else lowered.get(bare.lower())


def require_known(results: Results, question: StudyQuestion) -> None:
    rounds = {app: results.rounds(app) for app in results.apps}
    asked = {"outcome": question.outcomes, "treatment": question.treatments}
    for what, names in (asked | {"cluster": tuple(filter(None, [question.cluster]))}).items():
        for name in names:
            if not any(column_named(name, app, rows) for app, rows in rounds.items()):
                known = [n for app in rounds for n in _fields(results, app)]
                known = known if what == "outcome" else [*results.joined.design.names, *known]
                raise LabError(
                    f"The data have no {what} {name!r}. {allowed(dict.fromkeys(known), name)} "
                    "A field that no form asks for is in oTree's own export of the app, so name "
                    "that file too."
                )


def _fields(results: Results, app: str) -> list[str]:
    table = results.joined.tables.get(app)
    asked = map(plain_name, answers_of(results.joined, app)["field"].unique())
    return list(dict.fromkeys([*asked, *(table.fields if table else ())]))


def decisions_to_explore(results: Results, app: str) -> list[str]:
    """Lists the numeric and yes-or-no decisions. A game may declare which are its main ones."""
    declared = [name for name, column in declared_columns(app).items() if column.decided]
    answers, rounds = results.joined.answers, results.rounds(app)
    own = answers[(answers["app"] == app) & answers["page_kind"].isin(["decision", ""])]
    return [
        name
        for name in declared or map(plain_name, own["field"].unique())
        if name in rounds and rounds[name].notna().any()
        if pd.api.types.is_numeric_dtype(rounds[name]) or _is_one_of_two(rounds[name])
    ]


def _is_one_of_two(values: pd.Series) -> bool:
    """Tells whether the texts are two options, and not two remarks in a tiny session."""
    counts = values.value_counts()
    return len(counts) == 2 and counts.max() > 1 and all(len(text) <= 30 for text in counts.index)


def observe(
    results: Results, app: str, question: StudyQuestion, humans: pd.DataFrame | None = None
) -> Observed:
    rounds, remarks = results.rounds(app), []
    named = [(column_named(name, app, rounds), name) for name in question.outcomes]
    wanted = [(column, name.partition("=")[2].strip()) for column, name in named if column]
    if not question.outcomes:
        explored = decisions_to_explore(results, app)
        wanted = [(name, "") for name in explored[:MAX_EXPLORED]]
        remarks.append(_exploring(explored))
    treatments = [c for name in question.treatments if (c := column_named(name, app, rounds))]
    treatments = treatments if question.treatments else default_treatments(results, rounds)
    factors = [name for name in results.joined.design.factors if name in rounds]
    controls = list(dict.fromkeys([*treatments, *factors]))
    variants = [*results.joined.design.asking, "persona", *ASKING, "company"]
    variants = [n for n in dict.fromkeys(variants) if n in rounds and n != "llm_persona"]
    outcomes = {}
    for column, level in wanted:
        rows = clustered(usable(results, app, column), app, question.cluster)
        if humans is not None and column in humans:
            own = clustered(humans, app, question.cluster).dropna(subset=column)
            rows = pd.concat([rows, own], ignore_index=True)
        texts = {n: as_texts(rows[n]).map(spelled_alike) for n in [*controls, *variants]}
        for name, values in as_numbers(rows[column], column, level).items():
            outcomes[name] = rows.assign(**texts | {"y": values})
        if rows.empty:
            remarks.append(f"No decision on {column} counts, so it has no result.")
    outcomes = {name: rows for name, rows in outcomes.items() if len(rows)}
    levels = {name: _levels(results, name, outcomes.values()) for name in treatments}
    if not question.treatments:
        levels = {name: own for name, own in levels.items() if len(own) <= MAX_LEVELS}
    for name, own in levels.items():
        if len(own) > MAX_LEVELS:
            raise LabError(f"{name} has {len(own):,} values. A treatment may have {MAX_LEVELS}.")
        if len(own) == 1:
            remarks.append(f"{name} has only one level here, so it has no effect.")
    # People have no level of a factor that only changes how a model is asked.
    for_all = [name for name in levels if name not in variants]
    warnings = [text for name in for_all if (text := _lacking_a_level(name, outcomes.values()))]
    return Observed(app, outcomes, levels, controls, variants, remarks, warnings)


def _exploring(names: list[str]) -> str:
    fix = "Name outcomes with --outcome, or under [analysis] in the study file."
    if not names:
        return f"No outcome was named, and no decision is a number or a yes or no. {fix}"
    taken = ", ".join(names[:MAX_EXPLORED])
    left = f" It leaves out {', '.join(names[MAX_EXPLORED:])}." if names[MAX_EXPLORED:] else ""
    return (
        "No outcome was named, so this report is exploring: it takes the numeric and yes-or-no "
        f"decisions ({taken}).{left} Treat what it finds as exploratory. {fix}"
    )


def _lacking_a_level(name: str, outcomes: Iterable[pd.DataFrame]) -> str:
    lacking = ", ".join(sorted({w for rows in outcomes for w in rows.loc[rows[name] == "", "who"]}))
    return lacking and (
        f"Some rows of {lacking} have no level of {name}, and enter none of its effects. "
        "A live session's settings are in llm_answers.csv and all_apps_wide.csv."
    )


def usable(results: Results, app: str, column: str) -> pd.DataFrame:
    """Returns the rounds in which this column is a decision that counts, or follows from such."""
    rounds, table = results.rounds(app), results.joined.tables.get(app)
    rounds = rounds[rounds["practice"] != 1] if "practice" in rounds else rounds
    answers = answers_of(results.joined, app)
    own = answers[answers["field"].map(plain_name) == column].drop_duplicates(KEY, keep="last")
    if len(own):
        known = own[[*KEY[:2], "counted"]].assign(
            round_number=own["round_number"].astype(int), option_order=_first_option(own)
        )
        rows = rounds.drop(columns=["counted", "option_order"], errors="ignore").merge(
            known, on=KEY
        )
        return rows[rows["counted"]].dropna(subset=column)
    is_spoilt = ~rounds["counted"] & rounds["decided_by"].notna()
    by_group = [rounds[name] for name in IN_A_GROUP]
    if not (table and table.is_tidy) or column == "payoff":
        is_spoilt |= is_spoilt.groupby(by_group, dropna=False).transform("any") & _meet(rounds)
    rows = rounds[~is_spoilt].dropna(subset=column)
    if table and table.is_of_group(column):
        members = rows.groupby(IN_A_GROUP)["who"]
        rows = rows.assign(who=members.transform(lambda who: " with ".join(sorted(set(who)))))
        rows = rows.drop_duplicates(IN_A_GROUP)
    return rows


def _meet(rounds: pd.DataFrame) -> pd.Series:
    return rounds.groupby("cluster")["participant_code"].transform("nunique") > 1


def _first_option(answers: pd.DataFrame) -> list[str]:
    pairs = zip(answers["field"], answers["option_order"], strict=True)
    orders = (json.loads(cell).get(field) if cell else None for field, cell in pairs)
    return [f"{order[0]} first" if order else "" for order in orders]


def clustered(rows: pd.DataFrame, app: str, cluster: str) -> pd.DataFrame:
    if not cluster or not (column := column_named(cluster, app, rows)):
        return rows
    if rows[column].isna().any():
        raise LabError(f"The cluster {cluster} is empty in some rows. Name a column that all have.")
    # Group 1 of one session is not group 1 of another.
    is_across = column in ("cell", "replication", "cluster")
    return rows.assign(cluster=as_texts(rows[column]) + ("" if is_across else rows["session_code"]))


def as_numbers(values: pd.Series, column: str, level: str) -> dict[str, pd.Series]:
    """Turns an outcome into numbers. A choice gives a yes or no for the named option, or each."""
    texts = as_texts(values)
    numbers = texts.map(number_in)
    if not level and numbers.notna().all():
        return {column: numbers.astype(float)}
    options = sorted(texts.unique())
    if len(options) > MAX_LEVELS and not level:
        raise LabError(f"The outcome {column} is text with {len(options):,} values, not a number.")
    if level:
        level = next((o for o in options if o.lower() == spelled_alike(level).lower()), level)
        if level not in options:
            raise LabError(f"{column} is never {level!r}. {allowed(options[:MAX_LEVELS], level)}")
    chosen = [level] if level else options[:1] if len(options) == 2 else options
    return {f"{column}={option}": (texts == option).astype(float) for option in chosen}


def default_treatments(results: Results, rounds: pd.DataFrame) -> list[str]:
    """Takes the studies' factors and the fields that hold a treatment, or else whatever varies."""
    design = results.joined.design
    factors = [name for name in design.factors if name not in design.asking]
    drawn = list(filter(is_treatment_field, design.settings))
    for names in ([*factors, *drawn], design.settings, design.asking, ["config"]):
        chosen: list[str] = []
        for name in (name for name in dict.fromkeys(names) if name in rounds):
            varies = (rounds.groupby("who")[name].nunique() > 1).any()
            if (varies or (name in factors and rounds[name].nunique() > 1)) and not any(
                (rounds.groupby(other)[name].nunique() <= 1).all() for other in chosen
            ):
                chosen.append(name)
        if chosen:
            return chosen
    return []


def _levels(results: Results, name: str, outcomes: Iterable[pd.DataFrame]) -> list[str]:
    """Lists a treatment's levels in the study's order, or else a control first, then rising."""
    found = {level for rows in outcomes for level in rows[name].unique()} - {""}
    listed = [level for level in results.joined.design.factors.get(name, ()) if level in found]
    others = sorted(
        found - set(listed), key=lambda v: (not _CONTROL.fullmatch(v), number_in(v) or 0, v)
    )
    return [*listed, *others]
