"""Joins exports that overlap, so that each row stands once."""

from collections.abc import Iterable, Sequence

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.files import Sheet
from llm_bots.results.frames import stacked
from llm_bots.results.values import spelled_alike


def each_once(
    sheets: Sequence[Sheet], key: list[str], compared: Iterable[str] = ()
) -> pd.DataFrame:
    """Stacks the sheets, and keeps the fullest of the rows with one key, since it is the latest.

    It takes from the others only the columns that its own file lacks. It is an error if two of
    them hold different values in a column that is `compared`.
    """
    if not sheets:
        return stacked([], key)
    rows = pd.concat([sheet.cells for sheet in sheets], keys=[sheet.path for sheet in sheets])
    repeats = rows[rows.duplicated(key, keep=False)]
    if repeats.empty:
        return stacked([rows])
    for name in compared:
        _require_agreement(repeats, key, name)
    rows = rows.reset_index(drop=True)
    ranked = rows.iloc[(rows.fillna("") == "").sum(axis=1).argsort(kind="stable")]
    once = ranked.groupby(key, sort=False).first().copy().reset_index()
    return stacked([once.set_axis(ranked.drop_duplicates(key).index).sort_index()], rows.columns)


def _require_agreement(repeats: pd.DataFrame, key: list[str], name: str) -> None:
    given = repeats.loc[repeats[name] != "", [*key, name]]
    distinct = given.assign(**{name: given[name].map(spelled_alike)}).drop_duplicates()
    clashes = distinct[distinct.duplicated(key, keep=False)].sort_values(key)
    if len(clashes):
        first, second = (f"{path}, row {row}" for path, row in clashes.index[:2])
        raise LabError(
            f"{first} and {second} are one decision, but differ in {name}. Leave out the "
            "file that was edited, or the replay of a study that you have named too."
        )
