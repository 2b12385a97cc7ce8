"""Describes each person to their twin, in the words in which a study describes a respondent."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from llm_bots import checks
from llm_bots.errors import LabError, allowed
from llm_bots.prompt.personas import described_rows
from llm_bots.prompt.respondents import Respondents, read_respondents
from llm_bots.results.loading import Results
from llm_bots.results.saving import plain_label
from llm_bots.userfiles import Row
from llm_lab.tools.twin.asking import Faced

#: The key in `twin.json`, under which each participant's code has their `text` and `traits`.
TRAITS = "traits"
_CODES = ("participant_code", "participant.code")


def read_traits(
    named: str, source: Path, faced: Sequence[Faced], allowed_columns: Collection[str]
) -> dict[str, dict[str, Any]]:
    """Reads the table at this path, or else the answers to these fields in the downloads."""
    codes = list(dict.fromkeys(one.seat.participant_code for one in faced))
    if Path(named).suffix or Path(named).is_file():
        table = read_respondents(Path(named), allowed_columns)
    else:
        table = _in_survey(checks.names(named), source, codes)
    if not (key := next((name for name in _CODES if name in table.rows[0].cells), "")):
        raise LabError(f"{named} needs the column participant_code, with oTree's code of each.")
    rows: dict[str, Row] = {}
    for row in table.rows:
        if (code := row.cells.pop(key).lower()) in codes and rows.setdefault(code, row) is not row:
            raise row.error(f"{code} has a row already. Remove one.")
    if lacking := [code for code in codes if code not in rows]:
        raise LabError(f"{named} has no row for the participant {lacking[0]}. Add one.")
    questions = {name: text for name, text in table.questions.items() if name != key}
    table = replace(table, rows=list(rows.values()), questions=questions)
    described = zip(rows, described_rows(table, allowed_columns), strict=True)
    return {code: {"text": str(text), TRAITS: text.traits} for code, text in described}


def _in_survey(fields: Sequence[str], source: Path, codes: Sequence[str]) -> Respondents:
    is_beside = source.is_file() and source.suffix.lower() != ".zip"
    answers = Results([source.parent if is_beside else source]).joined.answers
    known = list(answers["field"].unique())
    for name in (name for name in fields if name not in known):
        raise LabError(f"--traits {name}: No page asked for it. {allowed(known, name)}")
    given = answers[answers["counted"] & answers["field"].isin(fields)]
    if (again := given[given.duplicated(["participant_code", "field"])]).size:
        raise LabError(f"--traits {again['field'].iloc[0]}: It was asked repeatedly. Give a table.")
    values = given["value_label"].map(plain_label).mask(given["value_label"] == "", given["value"])
    cells = values.set_axis(given.set_index(["participant_code", "field"]).index).to_dict()
    rows = [{_CODES[0]: c} | {f.lower(): cells.get((c, f), "") for f in fields} for c in codes]
    return Respondents([Row(Path("The survey"), n, row) for n, row in enumerate(rows, 1)], "")


def with_traits(
    faced: Sequence[Faced], described: dict[str, dict[str, Any]], *, forgets: bool
) -> list[Faced]:
    """Gives each twin its description. It is not asked for what that already tells it."""
    kept = []
    for one in faced:
        about, screens = described[one.seat.participant_code], one.screens
        if any(field.name.lower() in about[TRAITS] for field in one.fields):
            continue
        if forgets:
            # A study's seat forgets its quiz or survey, whose question the export leaves out.
            screens = tuple(
                replace(s, question="?") if s.field_labels and not s.question else s
                for s in screens
            )
        seat = replace(one.seat, persona_text=about["text"], traits=about[TRAITS])
        kept.append(replace(one, seat=seat, screens=screens))
    if not kept:
        raise LabError("--traits names a field of every decision. Name only traits.")
    return kept
