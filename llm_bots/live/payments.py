"""Who is owed what. A machine is owed nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from llm_bots.journal import decisions, seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants


@dataclass(frozen=True)
class Payment:
    participant_code: str
    label: str
    status: str
    fee: Decimal
    bonus: Decimal

    @property
    def total(self) -> Decimal:
        return self.fee + self.bonus


def to_people(session: Any) -> list[Payment]:
    """Everyone who began, and everyone whom the lobby turned away."""
    fee = Decimal(session.config["participation_fee"])
    seated = {seat.participant_code: seat for seat in seats.of_session(session.code)}
    stood_in = dict(decisions.stand_ins(session.code))
    payments = []
    for participant in session.get_participants():
        seat, label = seated.get(participant.code), participant.label or ""
        if seat and seat.replaces == "dropout":
            bonus = _persons_part(seat, participant, stood_in)
            payments.append(Payment(participant.code, label, "replaced", fee, bonus))
        elif (seat is None or seat.kind == "human") and participants.has_begun(participant):
            status = participant.status or (
                "finished" if seat and seat.state == "done" else "playing"
            )
            bonus = participants.bonus(participant)
            payments.append(Payment(participant.code, label, status, fee, bonus))
    return payments + [
        Payment("", visitor.label or visitor.visitor_id, visitor.status, fee, Decimal(0))
        for visitor in visitors.of_session(session.code)
        if visitor.status in ("unmatched", "surplus")
    ]


def machines_earnings(session: Any) -> dict[int, Decimal]:
    """By `id_in_session`, for `llm_earnings_to`. What a replaced person keeps is left out."""
    seated = {seat.participant_code: seat for seat in seats.of_session(session.code) if seat.model}
    stood_in = dict(decisions.stand_ins(session.code))
    return {
        seat.id_in_session: max(
            Decimal(0), participants.bonus(participant) - _persons_part(seat, participant, stood_in)
        )
        for participant in session.get_participants()
        if (seat := seated.get(participant.code)) and not seat.is_extra
    }


def _persons_part(seat: Seat, participant: Any, stood_in: Collection[str]) -> Decimal:
    """All of the bonus if the person had made every decision before they were replaced."""
    if seat.replaces == "dropout" and seat.participant_code not in stood_in:
        return participants.bonus(participant)
    return Decimal(seat.bonus_at_handover or 0)
