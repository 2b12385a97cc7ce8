"""What a person is shown when their session is over: the debriefing and the completion code."""

from collections import Counter
from decimal import Decimal
from typing import Any

from llm_bots.checks import Config
from llm_bots.config import DEFAULTS
from llm_bots.disclosure import KINDS, describe, who_gets_the_earnings
from llm_bots.journal import decisions, seats
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.money import format_money
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.entrances import Notice
from llm_bots.otree_internals.startup import settings

#: A game sets `participant.status` to this for someone who did not consent.
NO_CONSENT = "no_consent"


def money(amount: Decimal, config: Config) -> str:
    currency = str(config.get("currency", ""))
    is_code = len(currency) == 3 and currency.isalpha()
    return format_money(amount, currency if is_code else settings().REAL_WORLD_CURRENCY_CODE)


def closing(seat: Seat, participant: Any) -> str:
    """HTML for the end of a person's last page; empty if there is nothing to add."""
    config = DEFAULTS | participant.session.config
    if participant.status == NO_CONSENT:
        return _closing([], config["llm_code_no_consent"])
    return _closing(_debriefing(seat, config), config["llm_code_finished"])


def after_the_last_page(participant: Any) -> Notice | None:
    seat = seats.find(participant.code)
    if seat is None or seat.kind != "human":
        return None
    seats.update(seat.participant_code, state="done")
    more = closing(seat, participant)
    return Notice.saying("Thank you", "The study is over.", more) if more else None


def in_a_machines_seat(participant_code: str) -> Notice | None:
    seat = seats.find(participant_code)
    if seat is None or seat.kind == "human":
        return None
    if seat.replaces != "dropout":
        text = (
            "The computer plays this seat by itself. Please ask the experimenter for another link."
        )
        return Notice.saying("This seat is taken", text, status=403)
    config = participants.find(participant_code).session.config
    owed = money(Decimal(config["participation_fee"]) + Decimal(seat.bonus_at_handover), config)
    text = f"The computer has taken your place. You will be paid at least {owed}."
    more = _closing(_debriefing(seat, config), config["llm_code_unmatched"])
    return Notice.saying("Your part has ended", text, more)


def without_a_seat(visitor: Visitor, config: Config) -> Notice:
    why = (
        "All places have been taken."
        if visitor.status == "surplus"
        else "Too few others came in time."
    )
    fee = money(config["participation_fee"], config)
    text = f"{why} Thank you for coming: you will be paid {fee}."
    more = _closing([], config["llm_code_unmatched"])
    return Notice.saying("There is no group for you", text, more)


def _closing(debriefing: list[str], code: str) -> str:
    return (
        Notice("closing", {"debriefing": debriefing, "code": code}).html()
        if debriefing or code
        else ""
    )


def _debriefing(seat: Seat, config: Config) -> list[str]:
    """Who the others were, unless they were all people and were said to be."""
    others = [
        other
        for other in seats.of_cohort(seat)
        if other.participant_code != seat.participant_code and not other.is_extra
    ]
    counts: Counter[str] = Counter(
        other.first_kind if other.replaces == "dropout" else other.kind for other in others
    )
    codes = {other.participant_code for other in others}
    stand_ins = {kind for code, kind in decisions.stand_ins(seat.session_code) if code in codes}
    has_machines = counts["human"] < len(others) or stand_ins
    if not others or (not has_machines and config["llm_disclosure"] == "seats"):
        return []
    sentences = [describe(counts)]
    if any(other.kind != other.first_kind and not other.replaces for other in others):
        sentences.append("Some seats changed between a model and a rule during the study.")
    sentences += [
        f"Some decisions were made by {KINDS[kind][0]} for a participant who did not answer."
        for kind in sorted(stand_ins)
    ]
    if config["llm_disclosure"] == "end" and has_machines:
        sentences.append(
            "We did not tell you this earlier, because it could have changed your choices."
        )
    return [*sentences, who_gets_the_earnings(config)] if has_machines else sentences
