"""Works out each person's standing: how their part ended, and what they are owed.

Last pages, completion codes, the payment list and the exports all read it from here.
"""

import time
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal, cast, get_args

from llm_bots.errors import LabError, allowed
from llm_bots.journal import decisions, events, seats, spoiled, visitors
from llm_bots.journal.events import Event
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.otree_internals import money, participants
from llm_bots.otree_internals.hooks import timers, watching
from llm_bots.settings.games import game

Ending = Literal[
    "finished", "never_came", "declined", "screened_out", "left", "replaced", "turned_away"
]
EarlyEnding = Literal["declined", "screened_out", "left"]

#: An app can also end a part by setting `participant.status` to one of these.
ENDINGS_BY_STATUS: dict[str, Ending] = {
    "no_consent": "declined",
    **{e: e for e in get_args(EarlyEnding)},
}


@dataclass(frozen=True)
class Standing:
    """How one person's part has ended, and what they are owed."""

    #: Empty for someone who never had a seat.
    participant_code: str
    label: str
    #: `None` until their part has ended.
    ending: Ending | None
    #: The ending in the payment list's words, or the app's own `participant.status`.
    status: str
    #: The fee and the bonus are rounded to the currency's decimals, so `str` suits a file.
    fee: Decimal
    bonus: Decimal
    #: The recruitment platform's ids.
    recruitment_id: str = ""
    study_id: str = ""
    submission_id: str = ""
    #: What they earned or were shown rests on a value that nobody chose.
    is_spoiled: bool = False

    @property
    def total(self) -> Decimal:
        return self.fee + self.bonus

    @property
    def has_come(self) -> bool:
        """Whether they stayed for long enough to be owed the fee."""
        return self.status not in ("never_came", "left_lobby")

    @property
    def is_recruit(self) -> bool:
        return bool(self.recruitment_id)


def end_part(player: Any, ending: EarlyEnding) -> None:
    """Record that a person's part ends early. The app must still skip their remaining pages."""
    if ending not in (endings := get_args(EarlyEnding)):
        raise LabError(f"end_part(player, {ending!r}): {allowed(endings, ending)}")
    seat = seats.find(player.participant.code)
    if seat and seat.kind == "human":
        record_ending(seat, ending if seat.came_at else "never_came")
        note_change(seat)


def note_change(seat: Seat) -> None:
    """Have open pages checked, since this seat has changed hands or its person has gone."""
    seats.mark_told_stale(seat)
    watching.announce(seat.session_code)


def record_coming(seat: Seat) -> Seat:
    """Record that the seat's person has come, and return the seat as it now stands."""
    seat = replace(seat, came_at=time.time())
    seats.update(seat.participant_code, came_at=seat.came_at)
    events.add(seat, "came")
    return seat


def record_ending(seat: Seat, ending: Ending) -> None:
    """Record how a person's part ended, unless an ending is on record already."""
    if not seat.ending:
        seats.update(seat.participant_code, ending=ending)
        events.add(seat, "ended", ending)


def turn_away_if_late(visitor: Visitor) -> None:
    """Record as turned away a recruit who comes after their seat was given up.

    They are then owed a code and the fee.
    """
    seat = seats.find(visitor.participant_code) if visitor.status == "seated" else None
    if visitor.ending == "never_came":
        visitor.ending = "turned_away"
        visitors.save(visitor)
    elif seat and ending_of(seat, participants.find(seat.participant_code)) == "never_came":
        record_ending(replace(record_coming(seat), ending=None), "turned_away")


def finish(seat: Seat, participant: Any) -> Seat:
    """Record that a person has reached their last page."""
    if seat.state != "done":
        seats.finish(seat.participant_code)
        seat = replace(seat, state="done")
        record_ending(seat, ending_of(seat, participant) or "finished")
    return seat


def ending_of(seat: Seat, participant: Any) -> Ending | None:
    """Return how the part of the seat's person has ended, or `None` if it has not.

    Only the participant's `status` is read, so their `PageProgress` can be given instead.
    """
    if seat.ending:
        return cast(Ending, seat.ending)
    said = ENDINGS_BY_STATUS.get(participant.status)
    is_over = seat.state == "done"
    if not seat.came_at:
        return "never_came" if is_over or said or seat.replaces else None
    if said:
        return said
    if seat.replaces:
        return "replaced"
    if seat.has_left:
        return "left"
    return "finished" if is_over else None


def standing_of(participant: Any) -> Standing | None:
    """Return how a person's part has ended and their pay, or `None` for a machine's seat."""
    return of_seat(seats.find(participant.code), participant)


def of_seat(seat: Seat | None, participant: Any) -> Standing | None:
    code, label = participant.code, participant.label or ""
    # A session from before llm_bots was installed has no seats on record.
    seat = seat or Seat(code, "", 0, came_at=float(participants.has_begun(participant)))
    if seat.first_kind != "human":
        return None
    ending, config = ending_of(seat, participant), participant.session.config
    currency, fee = money.currency_of(config), money.fee(config)
    if not seat.came_at or ending == "never_came":
        return Standing(code, label, ending, "never_came", currency.rounded(0), currency.rounded(0))
    # An app's own word may add to the ending, but not name another.
    is_own_word = ending in (None, "finished") and participant.status not in ENDINGS_BY_STATUS
    status = (participant.status if is_own_word else "") or _status(ending)
    is_spoiled = bool(seat.spoiled_by or spoiled.in_pay_of(seat, participant))
    bonus = currency.rounded(after_waiver(own_bonus(seat, participant), participant))
    return Standing(code, label, ending, status, fee, bonus, is_spoiled=is_spoiled)


def of_visitor(visitor: Visitor, config: dict[str, Any]) -> Standing | None:
    """Return the standing of someone who has no seat, or `None` while they are in the lobby."""
    fee, code = money.fee(config), visitor.participant_code
    zero = money.currency_of(config).rounded(0)
    label = visitor.label or visitor.visitor_id
    if visitor.status == "vacated":
        ending = cast(Ending, visitor.ending)
        owed = zero if ending == "never_came" else fee
        return Standing(code, label, ending, _status(ending), owed, zero)
    if visitor.status in ("unmatched", "surplus", "closed"):
        # Without an id there is nobody to pay, and any number of visits could claim the fee.
        is_owed = visitor.label or visitor.status != "surplus"
        return Standing("", label, "turned_away", visitor.status, fee if is_owed else zero, zero)
    if visitor.status == "waiting" and not visitor.is_in_lobby(timers.clock(visitor.session_code)):
        return Standing("", label, "left", "left_lobby", zero, zero)
    return None


def of_session(session: Any) -> list[Standing]:
    """List the standings of those whose seat was opened, then of those without a seat."""
    seated = {seat.participant_code: seat for seat in seats.of_session(session.code)}
    came = visitors.of_session(session.code)
    by_code = {visitor.participant_code: visitor for visitor in came}
    found: list[tuple[Standing | None, Visitor | None]] = []
    for participant in session.get_participants():
        seat, visitor = seated.get(participant.code), by_code.get(participant.code)
        is_filled = seat and seat.replaces == "absent" and not visitor
        if participants.has_begun(participant) and not is_filled:
            found.append((of_seat(seat, participant), visitor))
    found += [(of_visitor(visitor, session.config), visitor) for visitor in came]
    return [_with_ids(standing, visitor) for standing, visitor in found if standing]


def history_of(session: Any) -> list[Event]:
    """Return the session's events, with one `ended` for each person whose part has ended."""
    happened = events.rows.all(session_code=session.code)
    latest = {e.participant_code: e for e in happened if e.event in ("came", "away", "held_by")}
    latest |= {e.participant_code: e for e in happened if e.event == "ended"}
    # An ending that follows from a handover or an absence is dated by it.
    ended = [
        replace(latest[person.participant_code], event="ended", detail=person.ending)
        for person in of_session(session)
        if person.ending and person.participant_code in latest
    ]
    return [*(event for event in happened if event.event != "ended"), *ended]


def _with_ids(standing: Standing, visitor: Visitor | None) -> Standing:
    if visitor is None or not visitor.is_from_a_platform:
        return standing
    return replace(
        standing,
        recruitment_id=visitor.visitor_id,
        study_id=visitor.study_id,
        submission_id=visitor.submission_id,
    )


def keeps_fee(participant: Any) -> bool:
    """Say whether the person came from a platform, where a loss cannot lower the fee."""
    visitor = visitors.find_by_participant(participant.code)
    return bool(visitor and visitor.is_from_a_platform)


def after_waiver(bonus: Decimal, participant: Any) -> Decimal:
    """Return the bonus with a recruit's loss waived, unless an app's own page has stated it."""
    is_waived = bonus < 0 and money.lab_states_pay(participant.session.config)
    return Decimal(0) if is_waived and keeps_fee(participant) else bonus


def could_return(seat: Seat, page_index: int) -> bool:
    """Say whether the person could have their seat back, if a machine took it on this page."""
    # Machines skip consent, so someone who never got past the first page has given none.
    return bool(seat.came_at) and page_index > 1 and not seat.ending


def _status(ending: Ending | None) -> str:
    return "no_consent" if ending == "declined" else ending or "playing"


def own_bonus(seat: Seat, participant: Any) -> Decimal:
    """Return the person's share of a seat's earnings: that of the rounds that they played."""
    if not seat.replaces:
        return money.bonus(participant) if seat.kind == "human" else Decimal(0)
    if seat.replaces == "absent":
        return Decimal(0)
    rounds, has_stand_in = _own_rounds(seat, participant)
    apps = participant.session.config["app_sequence"]
    whole = money.bonus(participant)
    if any(game(app).own_bonus for app in apps):
        return sum((_earned(app, rounds, participant) for app in apps), Decimal(0))
    if not has_stand_in:
        return whole  # wherever the app has credited it
    earned = money.earned_in(participant, [player for _, player in rounds])
    return max(earned, Decimal(seat.bonus_at_handover or 0))


def _earned(app: str, rounds: list[tuple[str, Any]], participant: Any) -> Decimal:
    players, hook = [player for name, player in rounds if name == app], game(app).own_bonus
    return hook(players) if hook and players else money.earned_in(participant, players)


def _own_rounds(seat: Seat, participant: Any) -> tuple[list[tuple[str, Any]], bool]:
    """Return the rounds that the person played, and whether a machine has decided since.

    Each round is given as its app and its player.
    """
    made = decisions.made_by(seat.participant_code)
    since = seat.handed_over_on_page or 1
    theirs = {(app, number) for index, app, number in made if index < since}
    machines = {(app, number) for index, app, number in made if index >= since}
    begun = participants.rounds_up_to(participant, since)
    own = [place for place in begun if place in theirs or place not in machines]
    return [(app, participant.get_player(app, number)) for app, number in own], bool(machines)
