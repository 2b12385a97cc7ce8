"""`llm-lab export`: the answers and each app's rounds, for Stata, R or a spreadsheet."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

from llm_bots.results.loading import Results
from llm_bots.results.question import names_in
from llm_bots.results.saving import WRITERS
from llm_lab.cli import options


def run(
    paths: options.Sources,
    /,
    *,
    out: options.Folder,
    formats: Annotated[Sequence[str], Parameter(name="--format")] = (),
) -> None:
    """Write the data as CSV, Stata and Parquet files.

    Args:
        out: The folder for the files.
        formats: csv, dta or parquet (default: all three). May be repeated.
    """
    results = Results(paths)
    results.require_answers()
    for note in results.notes:
        print(f"Warning: {note}")
    for path in results.save(out, names_in(formats) or WRITERS):
        print(f"Wrote {path}")
