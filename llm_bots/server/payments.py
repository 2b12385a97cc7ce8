"""The payment list, the file for Prolific's bulk bonuses, and what machines have earned."""

from collections.abc import AsyncIterator
from decimal import Decimal
from functools import partial
from typing import Any

from llm_bots.export.columns import TABLES
from llm_bots.export.logs import by_session
from llm_bots.journal import seats
from llm_bots.kit.payment import currency_of, money
from llm_bots.otree_internals import participants, sessions
from llm_bots.seating import standing


def page(session: Any) -> dict[str, Any]:
    """What the admin's Payments tab shows."""
    config, owed = session.config, standing.of_session(session)
    show = partial(money, config=config)
    receiver = config.get("llm_earnings_to", "nobody")
    earned = machines_earnings(session) if receiver != "nobody" else {}
    recruits = [person for person in owed if person.recruitment_id]
    return {
        "rows": [
            [
                *(p.participant_code, p.label, p.status + ", spoiled" * p.is_spoiled),
                *map(show, (p.fee, p.bonus, p.total)),
            ]
            for p in owed
        ],
        "has_spoiled": any(person.is_spoiled for person in owed),
        "total": show(sum((person.total for person in owed), Decimal(0))),
        "has_recruits": bool(recruits),
        "currency": currency_of(config),
        "num_unfinished": sum(person.ending is None for person in recruits),
        "num_losses": sum(person.bonus < 0 for person in recruits),
        "receiver": config.get("llm_charity") or "passive participants",
        "earned": [f"P{number}: {show(amount)}" for number, amount in earned.items()],
        "earned_total": show(sum(earned.values(), Decimal(0))),
    }


def machines_earnings(session: Any) -> dict[int, Decimal]:
    """By `id_in_session`, for `llm_earnings_to`. What a replaced person keeps is left out."""
    seated = {seat.participant_code: seat for seat in seats.of_session(session.code) if seat.model}
    return {
        seat.id_in_session: max(
            Decimal(0), participants.bonus(participant) - standing.own_bonus(seat, participant)
        )
        for participant in session.get_participants()
        if (seat := seated.get(participant.code)) and not seat.is_extra
    }


def payments_csv(session_code: str | None) -> AsyncIterator[str]:
    return by_session(tuple(TABLES["payments"]), _payment_rows, session_code)


def bonuses_csv(session_code: str | None) -> AsyncIterator[str]:
    """Lines of `id,amount`, with no header and without the fee, as Prolific's form takes them."""
    return by_session((), _bonus_rows, session_code)


def _payment_rows(session_code: str) -> list[list[object]]:
    session = sessions.find(session_code)
    return [
        [
            *(session.code, p.participant_code, p.label, p.status),
            *(f"{amount:.2f}" for amount in (p.fee, p.bonus, p.total)),
            *(p.study_id, p.submission_id, p.ending, currency_of(session.config)),
            p.is_spoiled,
        ]
        for p in standing.of_session(session)
    ]


def _bonus_rows(session_code: str) -> list[list[object]]:
    owed = standing.of_session(sessions.find(session_code))
    return [[p.recruitment_id, f"{p.bonus:.2f}"] for p in owed if p.recruitment_id and p.bonus > 0]
