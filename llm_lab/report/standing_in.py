"""Reports whether a model can stand in for people: its verdicts, its rank, and what it is worth."""

from collections.abc import Iterator, Sequence

import pandas as pd

from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_bots.reporting.words import figure_in_words, series
from llm_lab.analysis import figures
from llm_lab.analysis.distances import FLOOR
from llm_lab.analysis.equivalence import VERDICTS, described
from llm_lab.analysis.observations import Observed
from llm_lab.report.opening import interval_in_words
from llm_lab.report.printed_effects import letters_of, marks_of
from llm_lab.report.registered import STATUS

_MOST_PRINTED, _MOST_SAID = 60, 6
_SAMPLES = (
    "Errors are clustered, and take any wordings and personas as a sample of all that could have "
    "been tried. In a published sample each person counts as one decision, which errs wide if they "
    "made several."
)


def _table(
    observed: Observed, name: str, title: str, rows: pd.DataFrame, shown: Sequence[str], note: str
) -> Table:
    """Prints a panel for each outcome and figure, with a letter for each doubt."""
    marks = marks_of(rows)
    labels = [observed.about[outcome].label for outcome in rows["outcome"]]
    panels = [
        f"{label} – {described(row)}"
        for label, (_, row) in zip(labels, rows.iterrows(), strict=True)
    ]
    printed = rows.filter([*shown, STATUS]).assign(
        panel=panels, notes=[letters_of(doubts, marks) for doubts in rows["doubts"]]
    )
    note = " ".join([note, *(f"({letter}) {text}" for text, letter in marks.items())])
    return Table(name, title, rows, note, printed, len(rows) > _MOST_PRINTED)


def verdicts(observed: Observed, tests: pd.DataFrame) -> Iterator[Part]:
    if tests.empty:
        yield Remark(
            f"There is no equivalence test for {observed.app}: it takes a model and people in the "
            "same condition, and a margin for that outcome. Name people's downloads, or give "
            "--benchmarks.",
            is_warning=True,
        )
        return
    sentences = []
    for (who, against), own in list(tests.groupby(["who", "against"], sort=False))[:_MOST_SAID]:
        counts = own["verdict"].value_counts()
        found = series(f"“{each}” in {counts[each]}" for each in VERDICTS if each in counts)
        sentences.append(f"For {who} beside {against}, the verdict is {found} of {len(own)} tests.")
    yield Remark(" ".join(["Is a model within your margin of people?", *sentences]))
    note = (
        "The estimate is the model's mean or effect less people's. It is equivalent if its 90% "
        "interval lies within the margin on both sides of 0, and different if the interval lies "
        f"wholly beyond the margin. Each is a test at 5%, not adjusted for the others. {_SAMPLES}"
    )
    shown = ["who", "way", "against", "model", "people", "estimate", "ci90_low", "ci90_high"]
    if tests["against"].nunique() == 1:
        note += f" Beside: {tests['against'].iloc[0]}."
        shown.remove("against")
    title = "Equivalence with people"
    yield _table(observed, "equivalence", title, tests, [*shown, "margin", "verdict"], note)


def ranks(observed: Observed, table: pd.DataFrame) -> Iterator[Part]:
    if table.empty:
        return
    note = (
        "The distance is how far a decision must move, on average, to give people's distribution "
        "in its condition, over the conditions that all these models played. Where a source has "
        "only a mean, it is the gap in means. Chance alone "
        f"leaves the floor between {FLOOR.lower()}, one as large as people's and one as large as "
        "the model's. The first line has it for the largest model's size, with 95% of its values. "
        f"{_SAMPLES}"
    )
    labels = table["outcome"].map(lambda name: observed.about[name].label)
    titles = labels + " – " + table["against"]
    is_one_of_several = table.groupby(titles)["conditions"].transform("nunique") > 1
    titles = titles.mask(is_one_of_several, titles + ", " + table["conditions"].str[:80])
    shown = ["rank", "who", "way", "distance", "low", "high", "floor", "n", STATUS]
    printed = table.filter(shown).assign(panel=titles)
    title = "Models by their distance from people"
    yield Table("ranking", title, table, note, printed, len(table) > _MOST_PRINTED)
    note = "The table's distances. The band holds 95% of those between two samples of people."
    yield Picture("ranking", title, figures.ranking_plots(table.assign(title=titles)), note)


def assistance(observed: Observed, table: pd.DataFrame) -> Iterator[Part]:
    if table.empty:
        return
    effects = table[table["treatment"] != ""]
    first = (effects if len(effects) else table).iloc[0]
    figure, worth = figure_in_words(first["estimate"]), round(first["worth"])
    yield Remark(
        f"{described(first)}. Among people and with the help of {first['model']}, that is {figure} "
        f"for {first['outcome']} ({interval_in_words(first)}). The model "
        + (f"is worth {worth:,} more" if worth else "adds nothing")
        + f" beside the {first['people']:,} people who decided."
    )
    note = (
        "Each estimate is of people. It adds to their own figure a weight times the model's figure "
        "for the further respondents less that for the twins, which is 0 but for chance "
        "(prediction-powered inference; Angelopoulos et al., 2023). The worth is the number of "
        "further people who would narrow the interval as much. It holds if both samples were "
        f"drawn from one population. {observed.clusters}"
    )
    shown = ["model", "estimate", "low", "high", "people_estimate", "people_low", "people_high"]
    shown += ["model_estimate", "weight", "people", "worth"]
    if table["twins"].nunique() > 1:
        shown.insert(1, "twins")
        note += " To pick the narrowest of several models afterwards overstates its precision."
    yield _table(
        observed, "assisted", "Estimates for people, with a model's help", table, shown, note
    )
