"""Marks each result as registered or exploratory, and lists the departures from a registration."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_bots.results.values import as_text, spelled_alike
from llm_bots.results.who import PEOPLE, is_a_machine, name_of
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.specification import column_named
from llm_lab.analysis.treatments import DECIDERS, varied_in
from llm_lab.report.facts import Facts
from llm_lab.study.design.registration import (
    IN_A_STUDY,
    Departure,
    changed,
    departures,
    read_registration,
)
from llm_lab.study.messages import Json

STATUS = "status"
#: A change in one of these changes every estimate.
_SPECIFICATION = ("where", "control", "cluster", "base")
_MOST_SAID = 3
_STARTED = "participant.time_started_utc"


def registration_of(results: Results, named: Path | None) -> Json | None:
    """Reads the named file, or else the copy in the studies' folders."""
    copies = filter(Path.is_file, (folder / IN_A_STUDY for folder in results.found.manifests))
    found = {each["digest"]: each for each in map(read_registration, [named] if named else copies)}
    if len(found) > 1:
        raise LabError("The studies have different registrations. Name one with --registration.")
    return next(iter(found.values()), None)


class Registered:
    def __init__(
        self, registration: Json, facts: Facts, asked: StudyQuestion, has_benchmarks: bool
    ) -> None:
        self._registration, self._has_benchmarks = registration, has_benchmarks
        self._planned, self._asked = StudyQuestion(**registration["analysis"]), asked
        self._deciders = set(map(name_of, registration["models"]))
        self._deciders |= {PEOPLE} if registration["size"]["people"] else set()
        self._departures = [
            *self._of_the_analysis(),
            *departures(registration, facts.manifests),
            *self._of_the_seats(facts),
            *self._of_people(facts.results),
        ]
        spoilt = {name_of(who) for each in self._departures for who in each.of}
        self._deciders -= spoilt
        if not (spoilt or has_benchmarks):
            self._deciders |= set(DECIDERS.values())

    def _of_the_analysis(self) -> Iterator[Departure]:
        planned, asked = (each.model_dump(mode="json") for each in (self._planned, self._asked))
        # A new column changes nothing until another key uses it.
        is_still_defined = planned["define"].items() <= asked["define"].items()
        for key in planned:
            was, now = (sorted(v) if isinstance(v, list) else v for v in (planned[key], asked[key]))
            matters = key in _SPECIFICATION or (key == "define" and not is_still_defined)
            for text in changed(f"The analysis's {key}", was or None, now or None):
                yield Departure(text, tuple(self._deciders) if matters else ())
        if self._has_benchmarks:
            yield Departure("The human data of --benchmarks were not registered.")

    def _of_the_seats(self, facts: Facts) -> Iterator[Departure]:
        for study in (each for each in facts.manifests if not each["complete"]):
            yield Departure(f"The study “{study['title']}” is not complete.", (*study["models"],))
        in_studies = {s["session_code"] for each in facts.manifests for s in each["sessions"]}
        others = facts.forms[~facts.forms["session_code"].isin(in_studies)]
        for who in filter(is_a_machine, sorted(set(others["who"]))):
            yield Departure(f"{who} played in sessions outside the registered study.", (who,))
        for model, calls in facts.calls.items():
            if calls.first < self._registration["registered_at"]:
                yield Departure(f"Some calls to {model} precede the registration.", (model,))

    def _of_people(self, results: Results) -> Iterator[Departure]:
        registration, answers = self._registration, results.joined.answers
        forms = results.joined.forms
        people = forms[(forms["who"] == PEOPLE) & (forms["decided_by"] != "missing")]
        count = len(people.drop_duplicates(KEY[:2]))
        planned_count = registration["size"]["people"]
        for text in changed("The number of people", planned_count, count):
            yield Departure(text, () if planned_count else (PEOPLE,))
        started = {
            code: time
            for cells in (sheet.cells for sheet in results.found.sheets if _STARTED in sheet.cells)
            for code, time in zip(cells["participant.code"], cells[_STARTED], strict=True)
        }
        cells = [started.get(code) for code in people["participant_code"].unique()]
        times = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
        if (times < pd.Timestamp(registration["registered_at"])).any():
            yield Departure("Some people played before the study was registered.", (PEOPLE,))
        elif pd.isna(times).any():
            text = "No file says when some people played. Add all_apps_wide.csv, as exported."
            yield Departure(text, (PEOPLE,))
        settings = [registration["settings"] | cell["settings"] for cell in registration["cells"]]
        for name in (name for name in results.joined.design.settings if name in settings[0]):
            planned = {spelled_alike(as_text(cell[name])) for cell in settings}
            used = set(answers.loc[answers["who"] == PEOPLE, name].map(spelled_alike))
            for value in sorted(used - planned - {""}):
                text = f"People played with {name} = {value}, which was not registered."
                yield Departure(text, (PEOPLE,))

    def marked(self, observed: Observed, table: pd.DataFrame) -> pd.DataFrame:
        """Adds `STATUS` to a table of means or effects."""
        if table.empty:
            return table
        played, planned = observed.source.played, self._planned
        outcomes = {
            f"{column_named(name, played)}={name.partition('=')[2].strip()}".lower().rstrip("=")
            for name in planned.outcomes
        }
        is_as_planned = set(planned.treatments) == set(self._asked.treatments)
        # A further treatment is held fixed too, which can change the registered one's effect.
        varied = varied_in(observed.source, observed.rounds, planned)
        treatments = varied.treatments if set(varied.held) == set(observed.varied.held) else []
        # Of several folders of one model's twins, none is the registered one.
        folders = table.groupby("model")["twins"].nunique() if "twins" in table else {}
        assisting = {model for model, count in folders.items() if count == 1} & self._deciders
        assisting = assisting if self._registration["size"]["twins"] else set()

        def is_registered(row: pd.Series) -> bool:
            outcome, treatment, against = row["outcome"], row.get("treatment"), row.get("against")
            is_published = against and against != PEOPLE
            return bool(
                outcomes & {outcome.lower(), outcome.partition("=")[0].lower()}
                and row["who"] in self._deciders
                and (PEOPLE in self._deciders or against != PEOPLE)
                and not (is_published and self._has_benchmarks)
                and (
                    tuple(treatment.split(":")) in treatments
                    if treatment and not is_published
                    else is_as_planned
                )
                and ("way" not in row or is_as_planned)
                and ("margin" not in row or row["margin"] == planned.margin_of(outcome, treatment))
                and ("twins" not in row or row["model"] in assisting)
            )

        marks = ["registered" if is_registered(r) else "exploratory" for _, r in table.iterrows()]
        # The floor and the rule of a ranking are no results.
        is_result = table["rank"].notna() if "rank" in table else table["who"].notna()
        return table.assign(**{STATUS: pd.Series(marks, table.index).where(is_result, "")})

    def report(self) -> Iterator[Part]:
        registration, affected = self._registration, dict[str, set[str]]()
        for each in self._departures:
            affected.setdefault(each.text, set()).update(map(name_of, each.of))
        summary = " ".join([f"Departures from it: {len(affected)}.", *list(affected)[:_MOST_SAID]])
        yield Remark(
            f"The study was registered on {registration['registered_at'][:10]}, by its file with "
            f"the digest {registration['digest']}. A result is registered only where its status "
            "says so, and all else is exploratory. "
            + (summary if affected else "It departs in nothing."),
            is_warning=bool(affected),
        )
        rows = [(text, ", ".join(sorted(names))) for text, names in affected.items()]
        table = pd.DataFrame(rows, columns=["departure", "makes_exploratory"])
        yield Table("departures", "Departures from the registration", table)
