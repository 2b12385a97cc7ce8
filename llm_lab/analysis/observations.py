"""Picks out the observations of each outcome that a question asks about, from an app's rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.words import series
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_bots.results.values import as_texts
from llm_bots.results.who import is_a_machine
from llm_lab.analysis import specification
from llm_lab.analysis.inference import CONTROL, LEVEL
from llm_lab.analysis.outcomes import OutcomeVariable, outcomes_of, to_explore
from llm_lab.analysis.played import NOT_ASKED, AppRounds, played_in
from llm_lab.analysis.specification import Specified, column_named, names_asked
from llm_lab.analysis.treatments import (
    DECIDERS,
    Varied,
    levels_as_text,
    ordered_levels,
    varied_in,
)
from llm_lab.analysis.units import units_of

NO_CONTROL = "no value of a control"
#: Their numbers name things, so each value gets a term of its own.
_CATEGORIES = ("round_number", "group", "id_in_group", "id_in_session", "replication", "seed")
_ABOUT = [*KEY, "who", "group", "quiz_passed", "after_missing", "persona_text"]


@dataclass
class Observed:
    source: Specified
    question: StudyQuestion
    varied: Varied
    #: For each outcome, the rows that count: `y`, `who`, `cluster`, `CONTROL`s and `LEVEL`s.
    outcomes: dict[str, pd.DataFrame] = field(default_factory=dict)
    about: dict[str, OutcomeVariable] = field(default_factory=dict)
    #: For each outcome, the rows that were due and do not count, with their `reason`.
    lost: dict[str, pd.DataFrame] = field(default_factory=dict)
    #: Each outcome's number of rows that are not used, by who decided and by the reason.
    left_out: list[dict[str, object]] = field(default_factory=list)
    #: The levels of each column that is compared. The first that a decider has is their base.
    levels: dict[str, list[str]] = field(default_factory=dict)
    #: The rounds that the question is about.
    rounds: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Says what a cluster is.
    clusters: str = ""
    remarks: list[str] = field(default_factory=list)
    #: What casts doubt on every result.
    warnings: list[str] = field(default_factory=list)

    @property
    def app(self) -> str:
        return self.source.played.app

    @cached_property
    def in_conditions(self) -> list[str]:
        """Lists the columns whose levels make up a condition, without mere names for others."""
        names = [name for name in self.varied.compared if name not in DECIDERS]
        for name in (
            name for name in self.varied.held if name not in (*names, *self.varied.asking)
        ):
            by = [self.rounds[each] for each in ("who", *names)]
            if (self.rounds[name].groupby(by, dropna=False).nunique() > 1).any():
                names.append(name)
        return names

    def label_of(self, column: str) -> str:
        return self.source.played.facts(column).label

    def rounds_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Returns the whole round of each of an outcome's rows."""
        keys = rows[KEY].astype(self.rounds.dtypes[KEY])
        return keys.merge(self.rounds, "left").set_axis(rows.index)

    def without_failures(self) -> "Observed":
        """Leaves out the seats that failed a quiz."""
        kept = {name: rows[rows["quiz_passed"] != 0] for name, rows in self.outcomes.items()}
        return replace(self, outcomes={name: rows for name, rows in kept.items() if len(rows)})


def observe_all(
    results: Results, question: StudyQuestion, humans: AppRounds | None = None
) -> dict[str, Observed]:
    apps = [played_in(results, app) for app in results.apps]
    # As an outcome, a name that the rounds have taken stands for the app's own field.
    taken = {name for each in apps for name in each.fields if name.startswith("field_")}
    outcomes = [
        f"field_{n}" if f"field_{n.partition('=')[0]}" in taken else n for n in question.outcomes
    ]
    question = question.model_copy(update={"outcomes": tuple(outcomes)})
    specified = [specification.specified(each, question, apps) for each in apps]
    played = [each.played for each in specified]
    asked = names_asked(question)
    for flag, names in asked.items():
        finds = (lambda n, each: n in each.rounds) if flag == "define" else column_named
        for name in names:
            if not any(finds(name, each) for each in played):
                raise specification.no_column(flag, name, played)
    if absent := [n for n in question.define if not any(n in each.rounds for each in played)]:
        raise LabError(f"--define {absent[0]}: No one app has all of its columns. Check them.")
    # Every app has a payoff, but a specification may fit only one of them.
    needed = [*asked["where"], *asked["control"], *asked["cluster"]]
    having = [each for each in played if _varies_in(each, asked["outcome"])] or played
    fitting = [each for each in having if all(column_named(name, each) for name in needed)]
    about = {each.app for each in fitting or having}
    observed = {
        own.played.app: observe_in(own, question, apps, humans)
        if own.played.app in about
        else _without_outcomes(own)
        for own in specified
    }
    if question.where and not any(each.outcomes for each in observed.values()):
        raise LabError(
            f"--where {' and '.join(question.where)} keeps no decision that counts. Text needs "
            "quotes, and numbers none. An answer is on the row of whoever gave it, and as "
            "group_NAME on the others' rows."
        )
    if names := [name for each in observed.values() for name in each.outcomes]:
        asked_of = (each.varied for each in observed.values())
        effects = [":".join(n) for v in asked_of for n in (*v.treatments, *zip(v.circumstances))]
        question.require_margins_of(names, effects)
    return observed


def _varies_in(played: AppRounds, outcomes: list[str]) -> bool:
    """Tells whether the app has one of these, other than a payoff that it never sets."""
    columns = filter(None, (column_named(name, played) for name in outcomes))
    return any(name != "payoff" or played.rounds[name].any() for name in columns)


def _without_outcomes(own: Specified) -> Observed:
    rounds = own.played.rounds[own.played.reasons_to_set_aside() == ""]
    return Observed(own, StudyQuestion(), varied_in(own, rounds, StudyQuestion()), rounds=rounds)


def observe(results: Results, app: str, question: StudyQuestion) -> Observed:
    return observe_all(results, question)[app]


def observe_in(
    own: Specified,
    question: StudyQuestion,
    apps: Sequence[AppRounds] = (),
    humans: AppRounds | None = None,
) -> Observed:
    played, names, remarks = own.played, list(question.outcomes), list[str]()
    if not names:
        names, remarks = to_explore(played, apps)
    wanted = [(c, n.partition("=")[2].strip()) for n in names if (c := column_named(n, played))]
    if not wanted:
        return replace(_without_outcomes(own), remarks=remarks)
    set_aside = own.reasons_to_set_aside(question.where)
    rounds = played.rounds[set_aside == ""]
    varied = varied_in(own, rounds, question)
    observed = Observed(own, question, varied, rounds=rounds, remarks=remarks)
    sources = [(own, _about_rounds(observed, own), set_aside)]
    if humans and any(column_named(n, humans) or n in own.inputs for n, _ in wanted):
        theirs = specification.specified(humans, question)
        about = _about_rounds(observed, theirs)
        sources.append((theirs, about, theirs.reasons_to_set_aside(question.where)))
    for column, level in wanted:
        parts = [_rows_of(column, *each) for each in sources if column in each[0].played.rounds]
        _add(observed, column, level, pd.concat(parts, ignore_index=True))
    _add_levels(observed)
    observed.warnings += [*varied.remarks, *_about_specification(observed, dict(wanted))]
    return observed


def _about_rounds(observed: Observed, own: Specified) -> pd.DataFrame:
    """Describes each round by its cluster, its levels and its controls."""
    played, question, varied = own.played, observed.question, observed.varied
    rounds, is_ours = played.rounds, own is observed.source
    asked = names_asked(question)
    specification.require_columns(played, "control", asked["control"])
    specification.require_columns(played, "cluster", asked["cluster"] if is_ours else ())
    units = units_of(played, column_named(question.cluster, played), varied.held)
    observed.clusters = observed.clusters or units.sentence
    columns = {"cluster": units.clusters}
    columns |= {} if units.crossed is None else {"crossed": units.crossed}
    for name in dict.fromkeys(
        [*varied.held, *varied.between_deciders, *varied.compared, "company"]
    ):
        levels = levels_as_text(rounds, name, varied.asking)
        if not is_ours and name in observed.rounds:
            known = {v.lower(): v for v in as_texts(observed.rounds[name]).unique()}
            levels = levels.str.lower().map(known).fillna(levels)
        columns[LEVEL + name] = levels.astype(object)
    for name, is_category in map(specification.control_named, question.control):
        column = column_named(name, played) or name
        values = rounds[column]
        if is_category or column in _CATEGORIES or not pd.api.types.is_numeric_dtype(values):
            texts = as_texts(values)
            within = "/" + rounds["session_code"] if column == "group" else ""
            values = (texts + within).mask(texts == "")
        columns[CONTROL + column] = values
    return rounds.reindex(columns=_ABOUT).assign(**columns)


def _rows_of(column: str, own: Specified, about: pd.DataFrame, aside: pd.Series) -> pd.DataFrame:
    """Returns each round in which the column was due, with its `value` or a `reason` against it."""
    played, reasons = own.played, own.reasons(column)
    is_due = reasons != NOT_ASKED
    lacks_a_control = about.filter(like=CONTROL).isna().any(axis=1)
    reasons = reasons.mask((reasons == "") & lacks_a_control, NO_CONTROL).mask(aside != "", aside)
    rows = about.assign(value=played.values(column), reason=reasons, is_aside=aside != "")[is_due]
    answered = (name for name in own.made_from([column]) if name in played.answers)
    rows = played.as_answered(next(answered, column), rows)
    if played.facts(column).is_of_group and column not in played.answers:
        rows = rows.sort_values("is_aside", kind="stable")
        members = rows[~rows["is_aside"]].groupby(IN_A_GROUP)["who"]
        together = members.transform(lambda who: " with ".join(sorted(set(who))))
        rows = rows.assign(who=together.reindex(rows.index).fillna(rows["who"]))
        rows = rows.drop_duplicates(IN_A_GROUP)
    return rows


def _add(observed: Observed, column: str, level: str, rows: pd.DataFrame) -> None:
    if "crossed" in rows:
        rows["crossed"] = rows["crossed"].fillna(rows["cluster"])
    machines = list(filter(is_a_machine, rows["who"].unique()))
    rows[LEVEL + "who"] = rows["who"]
    rows[LEVEL + "model"] = rows["who"].where(rows["who"].isin(machines), "")
    used, unused = rows[rows["reason"] == ""], rows[rows["reason"] != ""]
    for (who, reason), count in unused.groupby(["who", "reason"]).size().items():
        counted = {"outcome": column, "who": who, "reason": reason, "n": count}
        observed.left_out += [] if counted in observed.left_out else [counted]
    for who, count in unused.loc[unused["reason"] == NO_CONTROL, "who"].value_counts().items():
        observed.warnings.append(
            f"{count:,} decisions of {who} on {column} are left out, as they lack a control."
        )
    if used.empty:
        observed.remarks.append(f"No decision on {column} counts, so it has no result.")
        return
    played = observed.source.played
    for outcome in outcomes_of(column, level, played.values(column), played.facts(column)):
        observed.about[outcome.name] = outcome
        observed.outcomes[outcome.name] = used.assign(y=outcome.numbers(used["value"]))
        observed.lost[outcome.name] = unused[~unused["is_aside"]]


def _add_levels(observed: Observed) -> None:
    played, varied, outcomes = observed.source.played, observed.varied, observed.outcomes.values()
    bases = {column_named(name, played): base for name, base in observed.question.base.items()}
    if outcomes and (unused := [name for name in bases if name and name not in varied.compared]):
        raise LabError(f"--base {unused[0]}: It is no treatment here. Name it with --treatment.")
    for name in varied.compared if outcomes else ():
        found = {level for rows in outcomes for level in rows[LEVEL + name].unique()} - {""}
        observed.levels[name] = ordered_levels(played, name, found, bases.get(name, ""))
        if name in varied.circumstances:
            if len(found) < 2:  # it varies only among rows that do not count
                varied.circumstances.remove(name)
                del observed.levels[name]
            continue
        if len(found) < 2:
            observed.remarks.append(f"{name} has only one level here, so it has no effect.")
        lacking = {who for rows in outcomes for who in rows["who"][rows[LEVEL + name] == ""]}
        if lacking and name not in (*varied.asking, *DECIDERS, *played.design.traits):
            observed.warnings.append(
                f"Some rows of {series(sorted(lacking))} have no level of {name}, and enter none "
                "of its effects. A live session's settings are in llm_answers.csv and "
                "all_apps_wide.csv."
            )


def _about_specification(observed: Observed, outcomes: dict[str, str]) -> Iterator[str]:
    """Warns where the user's own choices keep a difference from being an effect."""
    own, played = observed.source, observed.source.played
    asked = names_asked(observed.question)

    def behind(flag: str) -> list[str]:
        return own.made_from(filter(None, (column_named(name, played) for name in asked[flag])))

    if both := [name for name in outcomes if name in asked["control"]]:
        raise LabError(f"--control {both[0]}: An outcome cannot be its own control. Remove one.")
    for name in asked["treatment"]:
        if not (column := column_named(name, played)):
            yield f"{name} is no column of {played.app}, so its effect is not estimated there."
        elif f"field_{column}" in played.fields:
            yield f"{column} is the lab's own column. The app's field is called field_{column}."
    for name in behind("treatment"):
        if (
            played.facts(name).asked_as
            or played.facts(name).is_decision
            or name in played.design.traits
        ):
            yield f"The design did not assign {name}, so differences by it need not be its effects."
    for flag, doing in {"where": "Rows were chosen by", "control": "The controls rest on"}.items():
        names = [n for n in behind(flag) if played.facts(n).is_decision or n in outcomes]
        if names:
            yield f"{doing} {series(names)}, which a treatment may itself have changed."
