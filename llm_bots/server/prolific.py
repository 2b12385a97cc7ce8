"""Sorts the pay of a session's recruits by Prolific study, as Prolific takes it that way."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from llm_bots._base import prolific
from llm_bots._base.csv_files import as_csv
from llm_bots._base.money import round_up
from llm_bots.errors import LabError
from llm_bots.seating.standing import Standing


@dataclass(frozen=True)
class ProlificStudy:
    """What is to be paid in one study on Prolific."""

    #: It is empty for the recruits whose link named no study.
    id: str
    #: The ids of those whose submission is to be approved, which pays them the fee.
    approved: list[str]
    #: What each recruit is owed beyond what approving pays, by their id.
    bonuses: dict[str, Decimal]

    @property
    def file_name(self) -> str:
        return f"llm_bonuses_{self.id or 'no_study'}.csv"

    def csv(self) -> str:
        """Return lines of `id,amount` with no header, as Prolific's form takes them."""
        return as_csv(self.bonuses.items())


def is_payable(person: Standing) -> bool:
    ids = (person.recruitment_id, person.study_id, person.submission_id)
    return person.is_recruit and prolific.took_part(*map(prolific.as_issued, ids))


def studies(owed: Sequence[Standing]) -> list[ProlificStudy]:
    found: dict[str, ProlificStudy] = {}
    for person in filter(is_payable, owed):
        id_, study_id = map(prolific.as_issued, (person.recruitment_id, person.study_id))
        study = found.setdefault(study_id, ProlificStudy(study_id, [], {}))
        # A decliner returns their submission, and a returned one earns no reward.
        is_approved = person.ending != "declined" and person.has_come
        if is_approved:
            study.approved.append(id_)
        if (rest := person.bonus if is_approved else person.total) > 0:
            study.bonuses[id_] = study.bonuses.get(id_, 0) + round_up(rest, 2)
    return list(found.values())


def one_study(owed: Sequence[Standing], study_id: str | None) -> ProlificStudy:
    """Return the study with this id, or without an id the session's only one."""
    found = studies(owed)
    chosen = [study for study in found if study_id in (None, study.id)]
    if len(chosen) > 1 or (study_id and not chosen):
        raise LabError("Each Prolific study has a file of its own. Take it from the Payments tab.")
    return chosen[0] if chosen else ProlificStudy("", [], {})
