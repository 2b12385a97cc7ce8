"""Loads the results of studies and live sessions as pandas frames.

results = llm_lab.load("study", "downloads")
results.rounds("public_goods").groupby(["who", "punishment"])["contribution"].mean()
"""

import os
import warnings
from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.export.columns import TABLES
from llm_bots.results import saving
from llm_bots.results.answers import join, logged_answers, logged_messages
from llm_bots.results.apps import declared_columns, plain_name
from llm_bots.results.calls import calls_frame
from llm_bots.results.files import KEY, REQUIRED, Found, files_under, find
from llm_bots.results.frames import filled, stacked
from llm_bots.results.rounds import passes, rounds_of
from llm_bots.results.unplayed import set_demos_aside
from llm_bots.results.values import is_text, numbers_or_text
from llm_bots.results.who import ABOUT_WHO, with_who

PathLike = str | os.PathLike[str]
_TEXT = {
    name
    for table in ("leading", "answers", "loaded", "trailing", "of_a_person", "help", "messages")
    for name, column in TABLES[table].items()
    if column.type in ("text", "choice")
}
_NUMBERS = {"flag", "whole", "number"}


class Results:
    """Holds what `load` has read. An empty cell is a missing value in every frame."""

    def __init__(self, paths: Iterable[PathLike]) -> None:
        self.found = find(map(Path, paths))
        set_demos_aside(self.found)
        self.joined = join(self.found)
        self._rounds: dict[str, pd.DataFrame] = {}

    def __repr__(self) -> str:
        return f"<Results: {len(self.joined.answers):,} answers in {', '.join(self.apps)}>"

    @property
    def apps(self) -> list[str]:
        played = [*self.joined.answers["app"].unique(), *self.joined.forms["app"].unique()]
        # An app's name becomes part of a file's.
        return [app for app in dict.fromkeys([*played, *self.joined.tables]) if app.isidentifier()]

    @property
    def notes(self) -> list[str]:
        """Says what you should know about the files, such as one that could not be used."""
        counts = {"Demo sessions": self.found.demos, "Seats that nobody took": self.found.untaken}
        left_out = [f"{name} are left out: {len(own):,}." for name, own in counts.items() if own]
        return list(dict.fromkeys([*self.found.notes, *left_out]))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Has a row for each field of each form. `value` holds numbers or text, by field."""
        cells = self.joined.answers.drop(columns=["kind", "subject", "stand_in"])
        cells = filled(cells, passes(self.joined), KEY[:2], ["quiz_passed", "quiz_attempts"])
        first = [*KEY, "app", "page", "field", "value", "value_label", "who", "decided_by", "model"]
        first += ["reasoning", "counted", "group", "cluster", *self.joined.design.names]
        frame = self._typed(cells[list(dict.fromkeys([*first, *cells]))], _TEXT)
        values = frame["value"].astype(object)
        for _, own in cells[["app", "field", "field_type", "value"]].groupby(["app", "field"]):
            types = set(own["field_type"])
            texts, numbers = ({"value"} if types & kind else set() for kind in ({"text"}, _NUMBERS))
            values[own.index] = self._typed(own[["value"]], texts, numbers)["value"].astype(object)
        return frame.assign(value=values.infer_objects())

    def rounds(self, app: str | None = None) -> pd.DataFrame:
        """Returns a row for each player and round. Without `app`, the data must have just one."""
        app = self.app_named(app)
        if app not in self._rounds:
            cells, answers = rounds_of(self.joined, app), self.joined.answers
            asked = answers.loc[answers["app"] == app, ["field", "field_type"]].drop_duplicates()
            types = [(plain_name(name), kind) for name, kind in asked.itertuples(index=False)]
            types += [(f"group_{name}", kind) for name, kind in types]
            types += [(name, each.type) for name, each in declared_columns(app).items()]
            texts = _TEXT - dict(types).keys() | {"role"}
            texts |= {name for name, kind in types if kind in ("text", "choice")}
            frame = self._typed(cells, texts, {name for name, kind in types if kind in _NUMBERS})
            self._rounds[app] = frame.assign(counted=frame["counted"] == 1)
        return self._rounds[app].copy()

    def require_answers(self) -> None:
        has_own_export = any(len(table.fields) for table in self.joined.tables.values())
        if self.joined.answers.empty and not has_own_export:
            fixes = self.notes or ["Add llm_answers.csv, or export again after some play."]
            raise LabError(" ".join(["These files hold no answer.", *fixes]))

    def app_named(self, app: str | None) -> str:
        if app is None and len(self.apps) == 1:
            return self.apps[0]
        if app is None or app not in self.apps:
            problem = "Name one app." if app is None else f"The data have no app {app!r}."
            raise LabError(f"{problem} {allowed(self.apps, app or '')}")
        return app

    @cached_property
    def calls(self) -> pd.DataFrame:
        """Has a row for each attempt to call a model."""
        if not self.found.call_logs and (self.joined.forms["kind"] == "llm").any():
            raise LabError(
                "There is no llm_calls.jsonl among these files, though models decided. "
                "Download it from the admin's Data page, and name it too."
            )
        return calls_frame(self.found.call_logs)

    @cached_property
    def messages(self) -> pd.DataFrame:
        """Has a row for each message in a chat or on a live page."""
        rows = logged_messages(self.found)
        rows = filled(rows, self.joined.answers, KEY[:1], self.joined.design.factors)
        return self._typed(rows, _TEXT)

    def _typed(
        self, cells: pd.DataFrame, texts: Container[str], numbers: Container[str] = ()
    ) -> pd.DataFrame:
        """Types each column. One that is neither of `texts` nor of `numbers` goes by its cells."""

        def typed(name: str, column: pd.Series) -> pd.Series:
            commas = self.found.has_decimal_commas and not name.startswith("trait_")
            is_unfit = name not in numbers and is_text(column, has_decimal_commas=commas)
            return numbers_or_text(column, is_text=name in texts or is_unfit)

        return pd.DataFrame({n: c if c.dtype == bool else typed(n, c) for n, c in cells.items()})

    def labelled_tables(self) -> dict[str, saving.Labelled]:
        """Returns the tables that `save` writes, by name, with the meanings of their columns."""
        tables = {"answers": saving.answers_table(self.answers, self.apps)}
        for app in self.apps:
            tables[f"{app}_rounds"] = saving.rounds_table(self.rounds(app), self.answers, app)
        return tables

    def save(self, folder: PathLike, formats: Iterable[str] = tuple(saving.WRITERS)) -> list[Path]:
        """Writes the answers and each app's rounds as `csv`, `dta` for Stata, and `parquet`."""
        wanted = [formats] if isinstance(formats, str) else formats
        return saving.write(Path(folder), self.labelled_tables(), wanted)


def load(*paths: PathLike) -> Results:
    """Reads study folders, folders of the admin's downloads, and single files, in any mix."""
    if not paths:
        raise LabError('Name a study\'s folder or a download, as in load("pilot").')
    results = Results(paths)
    results.require_answers()
    for note in results.notes:
        warnings.warn(note, stacklevel=2)
    return results


def skim(paths: list[Path], columns: Iterable[str]) -> tuple[Found, pd.DataFrame]:
    """Reads just these columns of the answers, as text and with who decided, which is quick.

    A folder's `llm_answers.csv` then stands for its other tables. If one has none, all is read.
    """
    files = files_under(paths)

    def named(*starts: str) -> list[Path]:
        return [file for file in files if file.name.lower().startswith(starts)]

    covered = {file.parent / inside for file in named("llm_answers") for inside in ("", "data")}
    others = set(files) - set(named("llm_calls"))
    if not files or any(file.parent not in covered for file in others):
        results = Results(paths)
        return results.found, results.joined.answers
    needed = {*columns, *ABOUT_WHO, *REQUIRED["answers"], *TABLES["messages"]}
    found = find(named("llm_answers", "llm_messages", "llm_calls"), needed)
    return found, with_who(stacked([logged_answers(found)], sorted(needed)))
