"""`llm-lab personas`: the mix of a study's personas that comes closest to a sample of people."""

from pathlib import Path

import pandas as pd

from llm_bots._base.csv_files import copy_rows
from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError, allowed
from llm_bots.results.loading import load
from llm_bots.results.values import as_texts, numbers_or_text
from llm_lab.analysis.humans import read_humans


def run(study: Path, /, *, people: Path, outcome: str, out: Path, seed: int = 1) -> None:
    """Fit a mix of personas to a sample of people.

    Args:
        study: The folder of a study with several personas.
        people: A CSV file or a workbook with one person in each row.
        outcome: The form's field, which is also the file's column.
        out: The persona file to write.
        seed: The seed for the choice of who is held out (default: 1).
    """
    try:
        from llm_lab.analysis import mixtures
    except ModuleNotFoundError as error:
        raise LabError(f"This command needs {error.name}. {how_to_add('report')}") from None
    if out.exists():
        raise LabError(f"{out} exists, and was left as it is. Name a new file.")
    answers = load(study).answers
    own = answers[(answers["field"] == outcome) & answers["counted"] & (answers["seat"] == "llm")]
    if own.empty:
        known = allowed(answers["field"].unique(), outcome)
        raise LabError(f"No model in {study} answered a field {outcome!r}. {known}")
    if own["model"].nunique() > 1:
        raise LabError(f"{study} has several models, and a mix holds for one. Run a study of one.")
    by_persona = {
        str(text): _comparable(rows["value"])
        for text, rows in own.groupby(own["persona_text"].fillna(""))
    }
    if len(by_persona) < 2:
        raise LabError(
            f"{study} has one persona. List several in llm_persona, with none among them."
        )
    sample = _comparable(read_humans(people, [outcome], [])[outcome])
    weights = mixtures.closest_mix(list(by_persona.values()), sample)
    held_out = mixtures.held_out_distances(
        list(by_persona.values()), sample, seed, by_persona.get("")
    )
    with out.open("x", encoding="utf-8-sig", newline="") as file:
        rows = [
            [text, f"{w:.4f}"] for text, w in zip(by_persona, weights, strict=True) if w >= 5e-5
        ]
        # A guard's apostrophe would reach the prompt, since the lab reads this file again.
        copy_rows(file, [["persona_text", "weight"], *rows])
    print(
        f"The mix of {len(rows)} of {len(by_persona)} personas is in {out}. Use it as llm_persona."
    )
    print(f"Distance to people who were held out from the fitting ({len(sample)} people, 5 folds):")
    print(f"  the fitted mix: {held_out.mix:.3g}")
    plain = (
        "the study has no seat with llm_persona=none"
        if held_out.plain is None
        else f"{held_out.plain:.3g}"
    )
    print(f"  no persona: {plain}")
    print(f"  the other people, for comparison: {held_out.people:.3g}")


def _comparable(values: pd.Series) -> list[float | str]:
    """Return the answers as numbers if all of them are, and else as text in lower case."""
    return list(numbers_or_text(as_texts(values).str.lower()).dropna())
