"""`llm-lab personas`: the mix of a study's personas that comes closest to a sample of people."""

from pathlib import Path

import pandas as pd

from llm_bots._base.csv_files import copy_rows
from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError
from llm_bots.results.files import KEY
from llm_bots.results.loading import load
from llm_bots.results.question import StudyQuestion, question_in_flags
from llm_bots.results.who import PEOPLE, is_a_machine, subjects_in
from llm_lab.cli import options


def run(
    study: Path,
    /,
    *,
    people: Path,
    outcome: str,
    out: Path,
    where: options.Where = (),
    seed: int = 1,
) -> None:
    """Fit a mix of personas to a sample of people.

    Args:
        study: The folder of a study with several personas.
        people: A CSV file or a workbook with a row for each of people's decisions.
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
    by_persona, sample = _answers(study, people, question_in_flags(outcomes=outcome, where=where))
    count = len(sample.drop_duplicates(KEY[:2]))
    if count < 2 * mixtures.FOLDS:
        raise LabError(f"A fit needs {2 * mixtures.FOLDS} people or more, and there are {count}.")
    # Those who met are held out together, unless that leaves too few to split.
    has_clusters = sample["cluster"].nunique() >= mixtures.FOLDS
    units = sample["cluster"] if has_clusters else subjects_in(sample)
    types, answers = list(by_persona.values()), list(sample["answer"])
    weights = mixtures.closest_mix(types, answers)
    held_out = mixtures.held_out_distances(types, answers, seed, by_persona.get(""), list(units))
    with out.open("x", encoding="utf-8-sig", newline="") as file:
        rows = [
            [text, f"{w:.4f}"] for text, w in zip(by_persona, weights, strict=True) if w >= 5e-5
        ]
        # A guard's apostrophe would reach the prompt, since the lab reads this file again.
        copy_rows(file, [["persona_text", "weight"], *rows])
    print(
        f"The mix of {len(rows)} of {len(by_persona)} personas is in {out}. Use it as llm_persona."
    )
    print(f"Distance to people who were held out from the fitting ({count} people, 5 folds):")
    print(f"  the fitted mix: {held_out.mix:.3g}")
    plain = (
        "the study has no seat with llm_persona=none"
        if held_out.plain is None
        else f"{held_out.plain:.3g}"
    )
    print(f"  no persona: {plain}")
    print(f"  the other people, for comparison: {held_out.people:.3g}")


def _answers(
    study: Path, people: Path, question: StudyQuestion
) -> tuple[dict[str, list[float | str]], pd.DataFrame]:
    """Return each persona's answers that count, and people's rows with their `answer`."""
    from llm_lab.analysis.elsewhere import people_beside
    from llm_lab.analysis.inference import LEVEL
    from llm_lab.analysis.observations import observe_all

    results, outcome = load(study), ", ".join(question.outcomes)
    apps = observe_all(results, question, people_beside(people, results, question)).values()
    if len(found := [each for each in apps if each.outcomes]) != 1:
        raise LabError(f"{outcome} must be a decision that counts in just one app of {study}.")
    observed, rows = found[0], next(iter(found[0].outcomes.values()))
    shares = pd.DataFrame({name: own["y"] for name, own in observed.outcomes.items()})
    is_a_choice = any(each.option for each in observed.about.values())
    chosen = shares.assign(other=0.5).idxmax(axis=1)
    rows = rows.assign(answer=chosen if is_a_choice else rows["y"])
    is_theirs = rows["who"].str.startswith(f"{PEOPLE} (")
    own = rows[~is_theirs & rows["who"].map(is_a_machine) & ~rows["who"].str.startswith("Rule: ")]
    if own["who"].nunique() != 1:
        raise LabError(f"A mix holds for one model, and {study} has {own['who'].nunique()}.")
    for name in observed.in_conditions:
        levels = rows[LEVEL + name]
        if name not in observed.varied.asking and levels[own.index].nunique() > 1:
            raise LabError(f"{study} varies {name}, and a mix holds for one level. Add --where.")
        if name not in observed.varied.asking and levels[is_theirs].nunique() > 1:
            raise LabError(f"{people} has several levels of {name}. Add --where.")
    texts = own["persona_text"].fillna("")
    if texts.nunique() < 2:
        raise LabError(
            f"{study} has one persona. List several in llm_persona, with none among them."
        )
    return {str(text): list(some["answer"]) for text, some in own.groupby(texts)}, rows[is_theirs]
