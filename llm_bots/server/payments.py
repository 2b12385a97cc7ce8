"""Makes the payment list and Prolific's bonus files, and adds up machines' earnings."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from llm_bots.errors import LabError
from llm_bots.export.columns import TABLES
from llm_bots.export.logs import by_session
from llm_bots.journal import seats
from llm_bots.otree_internals import money, sessions
from llm_bots.seating import standing
from llm_bots.seating.standing import Standing
from llm_bots.server import desks, prolific


def page(session: Any) -> dict[str, Any]:
    """Return what the admin's Payments tab shows."""
    config, owed = session.config, _by_desk(session)
    currency = money.currency_of(config)
    receiver = config.get("llm_earnings_to", "nobody")
    earned = machines_earnings(session) if receiver != "nobody" else {}
    recruits = list(filter(prolific.is_payable, owed))
    return {
        "rows": [[*_who(p), *map(currency.show, (p.fee, p.bonus, p.total))] for p in owed],
        "has_spoiled": any(person.is_spoiled for person in owed),
        "total": currency.show(sum((person.total for person in owed), Decimal(0))),
        "studies": [
            {"id": study.id, "approved": "\n".join(study.approved), "lines": len(study.bonuses)}
            for study in prolific.studies(owed)
        ],
        "previews": ", ".join(p.label for p in owed if p.is_recruit and not prolific.is_payable(p)),
        "fee": currency.show(money.fee(config)),
        "currency": currency.code,
        "num_unfinished": sum(person.ending is None for person in recruits),
        "num_losses": sum(person.bonus < 0 for person in recruits),
        "receiver": config.get("llm_charity") or "passive participants",
        "earned": [f"P{number}: {currency.show(amount)}" for number, amount in earned.items()],
        "earned_total": currency.show(sum(earned.values(), Decimal(0))),
    }


def _by_desk(session: Any) -> list[Standing]:
    """Return the standings by desk.

    Those who came online or have no label come first, in the order of their seats.
    """
    owed = standing.of_session(session)
    return sorted(owed, key=lambda p: desks.in_order("" if p.recruitment_id else p.label))


def _who(person: Standing) -> tuple[str, str, str]:
    """Return their label, their code and their ending in words."""
    words = ", ".join(dict.fromkeys([person.ending or "playing", person.status]))
    return person.label, person.participant_code, words + (", spoiled" if person.is_spoiled else "")


def machines_earnings(session: Any) -> dict[int, Decimal]:
    """Return each machine's earnings by `id_in_session`, for `llm_earnings_to`.

    What a replaced person keeps is left out.
    """
    seated = {seat.participant_code: seat for seat in seats.of_session(session.code) if seat.model}
    return {
        seat.id_in_session: max(
            Decimal(0), money.bonus(participant) - standing.own_bonus(seat, participant)
        )
        for participant in session.get_participants()
        if (seat := seated.get(participant.code)) and not seat.is_extra
    }


def _payment_rows(session_code: str) -> list[list[object]]:
    session = sessions.find(session_code)
    currency = money.currency_of(session.config)
    return [
        [
            *(session.code, p.participant_code, p.label, p.status, p.fee, p.bonus, p.total),
            *(p.study_id, p.submission_id, p.ending, currency.code, p.is_spoiled),
        ]
        for p in _by_desk(session)
    ]


payments_csv = partial(by_session, tuple(TABLES["payments"]), _payment_rows)


def bonus_file(query: Mapping[str, str]) -> tuple[str, str]:
    """Return the name and the text of one Prolific study's bonus file."""
    if (session := sessions.find(query.get("session_code", ""))) is None:
        raise LabError("Bonuses are paid session by session. Take the file from a Payments tab.")
    study = prolific.one_study(standing.of_session(session), query.get("study_id"))
    return study.file_name.replace("_bonuses", f"_bonuses_{session.code}", 1), study.csv()


def bonus_files(session_code: str) -> dict[str, str]:
    """Return the text of each of the session's bonus files by its name, for the archive."""
    found = prolific.studies(standing.of_session(sessions.find(session_code)))
    if len(found) > 1:
        return {study.file_name: study.csv() for study in found}
    return {"llm_bonuses.csv": "".join(study.csv() for study in found)}
