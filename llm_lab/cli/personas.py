"""`llm-lab personas`: shows how a table of respondents is read, or fits a mix of personas."""

from pathlib import Path
from random import Random

import pandas as pd

from llm_bots._base.csv_files import copy_rows
from llm_bots._base.package import how_to_add
from llm_bots._base.workbooks import ZIPPED
from llm_bots.errors import LabError
from llm_bots.locales import project_language
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import load_personas
from llm_bots.prompt.respondents import read_respondents
from llm_bots.results.files import KEY
from llm_bots.results.loading import load
from llm_bots.results.question import StudyQuestion, question_in_flags
from llm_bots.results.who import PEOPLE, RULE, is_a_machine, subjects_in
from llm_bots.userfiles import encoding_of, read_bytes
from llm_lab.cli import options
from llm_lab.study.progress import counted


def run(
    study: Path,
    /,
    *,
    people: Path | None = None,
    outcome: str = "",
    out: Path | None = None,
    where: options.Where = (),
    seed: int = 1,
) -> None:
    """Show how a table of respondents is read, or fit a mix of personas to people.

    Args:
        study: The table of respondents, or for a fit the folder of a study with several personas.
        people: A CSV file or a workbook with a row for each of people's decisions.
        outcome: The form's field, which is also the file's column.
        out: The persona file to write.
        seed: The seed for the choice of who is held out (default: 1).
    """
    if study.is_file() and not (people or outcome or out):
        _show(study)
    elif people and outcome and out:
        _fit(study, people, question_in_flags(outcomes=outcome, where=where), out, seed)
    else:
        raise LabError(
            "Name a table of respondents alone, or a study with --people, --outcome and --out."
        )


def _show(path: Path) -> None:
    table, data = read_respondents(path), read_bytes(path)
    source = f", from {table.tool}" if table.tool else ""
    print(f"{path}: {counted(len(table.rows), 'row')}{source}.")
    if table.columns_left_out:
        print(f"Left out, unless llm_allow_columns names them: {', '.join(table.columns_left_out)}")
    encoding = "" if data.startswith(ZIPPED) else encoding_of(data) or ""
    if encoding and not encoding.startswith("utf"):
        print(
            f"It was read as {encoding}, since LANGUAGE_CODE is {project_language()}. If the "
            "letters below are wrong, save it as CSV UTF-8 or as .xlsx."
        )
    [persona] = load_personas(Library("", []), str(path))
    # Letters beyond ASCII are what a wrong code page spoils.
    texts = persona.draw(Random(1), max(len(table.rows), 100))
    shown = next((text for text in texts if not text.isascii()), texts[0])
    print(f"A model is told, for one of them:\n{shown}")


def _fit(study: Path, people: Path, question: StudyQuestion, out: Path, seed: int) -> None:
    try:
        from llm_lab.analysis import mixtures
    except ModuleNotFoundError as error:
        raise LabError(f"This command needs {error.name}. {how_to_add('report')}") from None
    if out.exists():
        raise LabError(f"{out} exists, and was left as it is. Name a new file.")
    by_persona, sample = _answers(study, people, question)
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
    own = rows[~is_theirs & rows["who"].map(is_a_machine) & ~rows["who"].str.startswith(RULE)]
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
