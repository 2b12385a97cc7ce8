"""Reports on an app with no analysis of its own: who decided, means, and people's figures."""

import math
from collections.abc import Iterator

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.benchmarks import HumanFigure, counts_of_share
from llm_bots.reporting.groups import BY, decision_counts, each
from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.loading import Results
from llm_bots.results.treatments import STANDARD, conditions
from llm_bots.results.values import number_in, spelled_alike
from llm_lab.analysis.inference import LEVEL
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import levels_as_text
from llm_lab.analysis.units import is_numbering

_STATISTICS = {"mean": "mean", "sd": "std", "median": "median", "n": "size"}


def forms_of(results: Results, observed: Observed) -> pd.DataFrame:
    """Returns a row for each form of the question's rounds, with the columns of a game's rows."""
    forms = within(results.joined.forms, observed)
    return forms.assign(
        **{name: forms[name].map(number_in) for name in ("after_missing", "spoiled")},
    )


def within(rows: pd.DataFrame, observed: Observed, *, by_asking: bool = False) -> pd.DataFrame:
    """Keeps the app's forms or answers of the question's rounds, each with its `condition`.

    With `by_asking`, each way of asking that the report otherwise pools is a condition too.
    """
    rounds = observed.rounds[KEY].astype(str).astype(object)
    rounds["condition"] = _conditions(observed, by_asking)
    return (
        rows[rows["app"] == observed.app].drop(columns="condition", errors="ignore").merge(rounds)
    )


def _conditions(observed: Observed, by_asking: bool = False) -> pd.Series:
    rounds, asking = observed.rounds, observed.varied.asking if by_asking else ()
    names = list(dict.fromkeys([*observed.in_conditions, *asking]))
    levels = {name: levels_as_text(rounds, name, observed.varied.asking) for name in names}
    return conditions(pd.DataFrame(levels, rounds.index), names)


def report(results: Results, observed: Observed, forms: pd.DataFrame) -> Iterator[Part]:
    app = observed.app
    if len(forms):
        counts = decision_counts(forms)
        yield Table("decisions", "Forms used and left out", counts, "Without practice rounds.")
    if app not in results.joined.tables:
        yield Remark(f"Only answers are summarised, since oTree's own export {app}.csv is absent.")
    yield Table(
        "fields",
        "Numeric fields",
        _fields(results, observed),
        "Over all rounds; a group's field counts once. An answer is left out if it is missing, "
        "spoiled or a stand-in's, and a computed field if any decision in that group's round is.",
        is_for_reference=True,
    )


def _fields(results: Results, observed: Observed) -> pd.DataFrame:
    """Describes each amount. Codes, quiz answers and what the design has assigned are none."""
    played, rounds, table = observed.source.played, observed.rounds, []
    stored = results.joined.tables[played.app].fields if played.app in results.joined.tables else {}
    about = rounds[[*IN_A_GROUP, "who"]].assign(condition=_conditions(observed))
    for name, facts in played.fields.items():
        if name not in stored and not facts.asked_as:
            continue
        is_amount = facts.is_scale and not facts.is_assigned and facts.asked_as != "quiz"
        if not (is_amount and name in rounds and pd.api.types.is_numeric_dtype(rounds[name])):
            continue
        if name in observed.varied.held or (not facts.asked_as and is_numbering(rounds, name)):
            continue
        rows = about.assign(value=rounds[name])[played.reasons(name)[rounds.index] == ""]
        is_shared = facts.is_of_group and name not in played.answers
        for keys, own in each(rows.drop_duplicates(IN_A_GROUP) if is_shared else rows, BY):
            values = own["value"].astype(float)
            figures = {"n": len(values), "mean": values.mean(), "sd": values.std()}
            ends = {"min": values.min(), "max": values.max()}
            table.append({"field": stored.get(name, name), **keys, **figures, **ends})
    return pd.DataFrame(table)


def _read(observed: Observed, figures: pd.DataFrame) -> pd.DataFrame:
    """Adds to each published figure its `outcome`, its `statistic` and its condition's `levels`."""
    outcomes, found = {name.lower(): name for name in observed.outcomes}, []
    for figure in figures.itertuples():
        name, _, statistic = figure.measure.replace(" ", "_").rpartition("_")
        if figure.measure in _STATISTICS and len(outcomes) == 1:
            name = next(iter(outcomes))
        elif figure.measure in outcomes or statistic not in _STATISTICS:
            name, statistic = figure.measure, "mean"
        if name not in outcomes:
            raise LabError(f"{figure.place}: no outcome {name!r}. {allowed(outcomes, name)}")
        found.append((outcomes[name], statistic, _levels(observed, figure.condition, figure.place)))
    return figures.join(pd.DataFrame(found, figures.index, ["outcome", "statistic", "levels"]))


def _levels(observed: Observed, condition: str, place: str) -> dict[str, list[str]]:
    levels = {}
    for part in () if condition.lower() in ("all", STANDARD) else condition.split(","):
        name, _, level = (text.strip() for text in part.partition("="))
        if name not in (*observed.varied.held, *observed.levels):
            known = [f"{name}={level}" for name, own in observed.levels.items() for level in own]
            raise LabError(f"{place}: no condition {part!r}. {allowed(['all', *known], part)}")
        levels[name] = [spelled_alike(level)]
    return levels


def beside_figures(observed: Observed, figures: pd.DataFrame) -> Table:
    """Sets each published figure beside the same statistic for everyone in the data."""
    table: list[dict[str, object]] = []
    for figure in _read(observed, figures).itertuples():
        rows = observed.outcomes[figure.outcome]
        for name, values in figure.levels.items():
            rows = rows[rows[LEVEL + name].isin(values)]
        keys: dict[str, object] = {"outcome": figure.outcome.lower(), "statistic": figure.statistic}
        keys["condition"] = figure.condition
        table.append(keys | {"who": f"People ({figure.source})", "value": figure.value})
        for who, value in rows.groupby("who")["y"].agg(_STATISTICS[figure.statistic]).items():
            table.append(keys | {"who": who, "value": float(value), "gap": value - figure.value})
    return Table("benchmarks", "Beside your human figures", pd.DataFrame(table))


def yardsticks(observed: Observed, figures: pd.DataFrame) -> Iterator[HumanFigure]:
    """Gathers each source's mean, deviation and number of people, by outcome and condition."""
    by = ["outcome", "source", "condition"]
    for (outcome, source, condition), own in _read(observed, figures).groupby(by, sort=False):
        known = own.set_index("statistic")["value"].to_dict()
        n, mean, sd = (known.get(name, math.nan) for name in ("n", "mean", "sd"))
        about = observed.about[outcome]
        is_share = about.limits == (0, 1) and observed.outcomes[outcome]["y"].isin((0, 1)).all()
        if is_share and mean > 1:
            raise LabError(f"{own['place'].iloc[0]}: {outcome} is a share. Give it from 0 to 1.")
        if not math.isnan(mean):
            counts, levels = counts_of_share(mean) if is_share else None, own["levels"].iloc[0]
            yield HumanFigure(outcome, source, condition, levels, n, counts, mean, sd)
