"""`llm-lab export`: the answers and each app's rounds, for Stata, R or a spreadsheet."""

from pathlib import Path

from llm_bots.results.loading import Results
from llm_bots.results.question import names_in
from llm_bots.results.saving import WRITERS


def run(paths: list[Path], out: Path, formats: list[str]) -> None:
    results = Results(paths)
    results.require_answers()
    for note in results.notes:
        print(f"Warning: {note}")
    for path in results.save(out, names_in(formats) or WRITERS):
        print(f"Wrote {path}")
