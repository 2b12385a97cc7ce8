"""Reports on an app with no analysis of its own: who decided, means, and people's figures."""

from collections.abc import Iterator

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.groups import BY, decision_counts, each
from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.results.loading import Results
from llm_bots.results.treatments import STANDARD, conditions
from llm_bots.results.values import as_texts, number_in, spelled_alike
from llm_lab.analysis.observations import Observed, usable

_STATISTICS = {"mean": "mean", "sd": "std", "median": "median", "n": "size"}


def forms_of(results: Results, observed: Observed) -> pd.DataFrame:
    """Returns a row for each of the app's forms, with the columns that a game's rows have."""
    forms = results.joined.forms
    forms = forms[forms["app"] == observed.app].reset_index(drop=True)
    named = [name for name in observed.controls if name in forms]
    return forms.assign(
        condition=_conditions(results, forms, named),
        **{name: forms[name].map(number_in) for name in ("after_missing", "spoiled")},
    )


def decisions_by_cell(forms: pd.DataFrame, observed: Observed) -> pd.DataFrame:
    """Returns the forms to warn about: no quiz, and each wording in a condition of its own."""
    own = forms[forms["page_kind"] != "quiz"]
    return own.assign(condition=conditions(own, [n for n in observed.controls if n in own]))


def _conditions(results: Results, rows: pd.DataFrame, controls: list[str]) -> pd.Series:
    """Names the conditions without how a model is asked, so that people share their cell's."""
    design = results.joined.design
    texts = pd.DataFrame({name: as_texts(rows[name]) for name in controls}, rows.index)
    varying = [name for name in controls if name in design.factors or texts[name].nunique() > 1]
    return conditions(texts, [n for n in varying if n not in design.asking] or varying)


def report(results: Results, observed: Observed, forms: pd.DataFrame) -> Iterator[Part]:
    app = observed.app
    if len(forms):
        yield Table("decisions", "Forms used and left out", decision_counts(forms))
    if app not in results.joined.tables:
        yield Remark(f"Only answers are summarised, since oTree's own export {app}.csv is absent.")
    yield Table(
        "fields",
        "Numeric fields",
        _fields(results, observed),
        "Over all rounds; a group's field counts once. An answer is left out if it is missing, "
        "spoiled or a stand-in's, and a computed field if any decision in that group's round is.",
    )


def _fields(results: Results, observed: Observed) -> pd.DataFrame:
    app, table = observed.app, []
    rounds, own_table = results.rounds(app), results.joined.tables.get(app)
    asked = results.joined.answers.loc[results.joined.answers["app"] == app, "field"].unique()
    names = {name: name for name in asked} | (own_table.fields if own_table else {})
    for name in (n for n in names if n in rounds and pd.api.types.is_numeric_dtype(rounds[n])):
        rows = usable(results, app, name)
        rows = rows.assign(condition=_conditions(results, rows, observed.controls))
        for keys, own in each(rows, BY):
            values = own[name].astype(float)
            figures = {"n": len(values), "mean": values.mean(), "sd": values.std()}
            ends = {"min": values.min(), "max": values.max()}
            table.append({"field": names[name], **keys, **figures, **ends})
    return pd.DataFrame(table)


def beside_figures(observed: Observed, figures: pd.DataFrame) -> Table:
    """Sets each published figure beside the same statistic for everyone in the data."""
    outcomes, table = {name.lower(): rows for name, rows in observed.outcomes.items()}, []
    for figure in figures.itertuples():
        name, _, statistic = figure.measure.replace(" ", "_").rpartition("_")
        if figure.measure in _STATISTICS and len(outcomes) == 1:
            name = next(iter(outcomes))
        elif figure.measure in outcomes or statistic not in _STATISTICS:
            name, statistic = figure.measure, "mean"
        if name not in outcomes:
            raise LabError(f"{figure.place}: no outcome {name!r}. {allowed(outcomes, name)}")
        rows = _in_condition(observed, outcomes[name], figure.condition, figure.place)
        keys: dict[str, object] = {"outcome": name, "statistic": statistic}
        keys["condition"] = figure.condition
        table.append(keys | {"who": f"People ({figure.source})", "value": figure.value})
        for who, value in rows.groupby("who")["y"].agg(_STATISTICS[statistic]).items():
            table.append(keys | {"who": who, "value": float(value), "gap": value - figure.value})
    return Table("benchmarks", "Beside your human figures", pd.DataFrame(table))


def _in_condition(
    observed: Observed, rows: pd.DataFrame, condition: str, place: str
) -> pd.DataFrame:
    for part in () if condition.lower() in ("all", STANDARD) else condition.split(","):
        name, _, level = (text.strip() for text in part.partition("="))
        if name not in observed.controls:
            known = [f"{name}={level}" for name, own in observed.levels.items() for level in own]
            raise LabError(f"{place}: no condition {part!r}. {allowed(['all', *known], part)}")
        rows = rows[rows[name] == spelled_alike(level)]
    return rows
