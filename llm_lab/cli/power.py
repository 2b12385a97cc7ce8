"""`llm-lab power`: the groups needed to find an effect, from a pilot or from human data."""

from pathlib import Path
from typing import Annotated

import pandas as pd

from llm_bots import LabError
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion, names_in, question_of
from llm_bots.results.sheets import read_sheets
from llm_bots.results.treatments import conditions
from llm_bots.results.values import as_texts
from llm_lab.cli import options
from llm_lab.cli.report import require_extra

_MODELS_VARY_LESS = (
    "Warning: models usually vary less than people, so a size that rests on a pilot of models "
    "is likely to be too small for people. Size a study of people on human data."
)


def run(
    paths: list[Path],
    /,
    *,
    effect: Annotated[float, options.number(-1e12, 1e12)],
    outcomes: options.Outcomes = (),
    treatments: options.Treatments = (),
    cluster: options.Cluster = "",
    power: Annotated[float, options.number(0.5, 0.999)] = 0.8,
    alpha: Annotated[float, options.number(0.0001, 0.2)] = 0.05,
) -> None:
    """Give the number of groups needed to find an effect.

    Args:
        paths: A pilot's folder, a session's downloads, or a file of human data.
        effect: The difference to find, in the outcome's units.
        power: The chance of finding it (default: 0.8).
        alpha: The level of the test (default: 0.05).
    """
    require_extra()
    size = abs(effect)
    if not size:
        raise LabError("--effect is 0. Give the least difference that matters, in outcome units.")

    from llm_lab.analysis.distributions import by_who
    from llm_lab.analysis.power import MAX_CLUSTERS, clusters_needed, spread_of

    flags = StudyQuestion(
        outcomes=names_in(outcomes), treatments=names_in(treatments), cluster=cluster
    )
    print(
        f"To find an effect of {size:g} with {power:.0%} power, in a two-sided test at {alpha:g}:"
    )
    for outcome, rows, controls in _samples(paths, flags):
        for who, own in by_who(rows).items():
            spread = spread_of(own["y"], own["cluster"], conditions(own, controls))
            print(f"\n{outcome}, from {who} ({len(own):,} decisions, {spread.clusters:,} groups)")
            if not spread.sd > 1e-9:
                lack = "do not vary" if spread.df else "are too few: it takes two in one treatment"
                print(f"  No size can be given, as the groups {lack}.")
                continue
            needed, cautious = (
                clusters_needed(size, sd, power, alpha) for sd in (spread.sd, spread.cautious_sd)
            )
            seats = len(own.drop_duplicates(KEY[:2])) / spread.clusters
            over = "Over " if needed == MAX_CLUSTERS else ""
            print(
                f"  {over}{needed:,} groups in each treatment, or "
                f"{needed * seats:,.0f} participants who make this decision.\n"
                f"  The groups' means have a standard deviation of {spread.sd:.3g}. At its upper "
                f"80% confidence limit, you would need {cautious:,} groups."
            )
    print("\nA group is everyone who ever meets, or one participant if they meet nobody.")
    print(_MODELS_VARY_LESS)


def _samples(paths: list[Path], flags: StudyQuestion) -> list[tuple[str, pd.DataFrame, list[str]]]:
    """Read each outcome's rows, with the columns that tell their treatments apart."""
    from llm_lab.analysis.humans import read_humans
    from llm_lab.analysis.observations import as_numbers, clustered, observe, require_known

    samples = []
    for path in filter(_is_outside_data, paths):
        if not flags.outcomes:
            raise LabError(f"Name the column of {path} that holds the outcome, with --outcome.")
        names = [name.partition("=")[::2] for name in flags.outcomes]
        others = [*flags.treatments, *filter(None, [flags.cluster])]
        rows = read_humans(path, [name for name, _ in names], others)
        if absent := [n for n in [*dict(names), *flags.treatments] if n not in rows]:
            raise LabError(f"{path} has no column {absent[0]}. Check its header.")
        rows = clustered(rows, "", flags.cluster)
        rows = rows.assign(**{name: as_texts(rows[name]) for name in flags.treatments})
        for column, option in names:
            own = rows.dropna(subset=column)
            for name, values in as_numbers(own[column], column, option).items():
                samples.append((name, own.assign(y=values), list(flags.treatments)))
    if exports := [path for path in paths if not _is_outside_data(path)]:
        results = Results(exports)
        results.require_answers()
        question = question_of(results.found.manifests, flags)
        require_known(results, question)
        for note in results.notes:
            print(f"Warning: {note}")
        for observed in (observe(results, app, question) for app in results.apps):
            samples += [(name, rows, observed.controls) for name, rows in observed.outcomes.items()]
    if not samples:
        raise LabError("No decision is a number or a yes or no. Name one with --outcome.")
    return samples


def _is_outside_data(path: Path) -> bool:
    def says_who_decided(names: set[str]) -> bool:
        return any(name.endswith("decided_by") for name in names)

    is_table = path.is_file() and path.suffix.lower() != ".zip" and not path.name.startswith("llm_")
    return is_table and not read_sheets(path, says_who_decided)
