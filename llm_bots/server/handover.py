"""Changes who plays a seat. Each change starts a new stint, which stops whoever had it."""

from llm_bots import checks
from llm_bots.checks import Config
from llm_bots.errors import LabError
from llm_bots.journal import calls, events, seats, sessions
from llm_bots.journal.seats import Seat
from llm_bots.language import language_of
from llm_bots.language.completeness import require_disclosure
from llm_bots.otree_internals import money, participants
from llm_bots.otree_internals.access.entrances import withhold_from_links
from llm_bots.otree_internals.hooks import timers
from llm_bots.seating import standing
from llm_bots.seating.dealing import model_in_place_of
from llm_bots.server import intercom
from llm_bots.settings.agents import kind_of
from llm_bots.settings.shared import DEFAULTS

_BY_HAND = "Paused by the experimenter."


def to_machine(seat: Seat, model: str) -> None:
    """Give a person's seat to a machine, or a machine's to another model."""
    if seat.is_extra:
        raise LabError(
            f"P{seat.id_in_session} is named to the participants, so it keeps its model."
        )
    changes: dict[str, object] = {
        "kind": kind_of(model),
        "model": model,
        "state": "held" if seat.state == "held" else "ready",
    }
    if seat.kind == "human":
        participant = participants.find(seat.participant_code)
        config, index = DEFAULTS | participant.session.config, participants.page_index(participant)
        if not (config["llm_model"] or config["llm_help_model"]):  # or creation has checked it
            require_disclosure(language_of(config, afresh=True))
        changes |= {
            "replaces": "dropout" if seat.came_at else "absent",
            "bonus_at_handover": str(money.bonus(participant)) if seat.came_at else "",
            "can_hand_back": standing.could_return(seat, index),
            "handed_over_on_page": index,
            "waits_until": timers.now(seat.session_code) + config["llm_return_seconds"],
            "absence": "",
            "partners_a_person": True,
        }
        withhold_from_links(participant)
        participants.reload_browser(seat.participant_code)
    _change(seat, **changes)
    events.add(seat, "held_by", model)
    standing.note_change(seat)
    if seat.kind == "human":
        seats.release(seat.session_code, seat.cohort)


def replace_person(seat: Seat, config: Config) -> None:
    """Give a person's seat to one of the session's models.

    If the experimenter has since given all seats one model, it is that one.
    """
    models = checks.names(sessions.later_model(seat.session_code) or config["llm_model"])
    session = participants.find(seat.participant_code).session
    to_machine(seat, model_in_place_of(seat, session, models))


def to_person(seat: Seat) -> None:
    """Give a seat back. The person's own link then works again."""
    if not seat.replaces:
        raise LabError(
            f"P{seat.id_in_session} has not replaced a person, so cannot be handed back."
        )
    if not seat.can_hand_back:
        raise LabError(
            f"P{seat.id_in_session} was replaced before they had begun or given consent, "
            "or their part has ended, so cannot be handed back."
        )
    theirs = {"kind": "human", "model": "", "state": "present", "replaces": ""}
    _change(seat, **theirs, bonus_at_handover="", waits_until=None, left_on_page=None)
    events.add(seat, "held_by", "person")
    intercom.close_call(seat, "experimenter")
    standing.note_change(seat)


def pause(seat: Seat) -> None:
    if seat.state != "ready":
        raise LabError(f"P{seat.id_in_session} is not a machine at play, so cannot be paused.")
    seats.update(
        seat.participant_code,
        state="paused",
        error=_BY_HAND,
        paused_at=seat.paused_at or timers.now(seat.session_code),
    )


def retry(seat: Seat) -> None:
    """Let a machine go on, with a fresh count of attempts.

    It drops any call that it waits for and asks again, unless the experimenter had paused it.
    """
    if seat.state not in ("ready", "paused"):
        raise LabError(f"P{seat.id_in_session} is not a machine at play, so has nothing to retry.")
    if seat.error != _BY_HAND:
        # A reply that still comes counts, if it is the first.
        calls.store.mark_interrupted(participant_code=seat.participant_code)
    waits_for_its_person = seat.state == "ready" and seat.paused_at
    _change(seat, state="ready", waits_until=None if waits_for_its_person else seat.waits_until)


def after_advance(seat: Seat) -> None:
    """Have a machine that was moved on drop the page that it was working on."""
    paused_at = seat.paused_at and timers.now(seat.session_code)
    seats.update(seat.participant_code, stint=seat.stint + 1, paused_at=paused_at)


def retry_holding_seats() -> None:
    for seat in seats.in_state("paused"):
        if seat.retry_at and seat.retry_at <= timers.now(seat.session_code):
            _change(seat, state="ready", error=seat.error, holding_since=seat.holding_since)


def timer_stands_still(participant_code: str) -> bool:
    seat = seats.find(participant_code)
    return bool(seat and seat.paused_at)


def _change(seat: Seat, **values: object) -> None:
    if seat.state == "done":
        raise LabError(f"P{seat.id_in_session} has finished.")
    if seat.paused_at:
        stood_still = timers.now(seat.session_code) - seat.paused_at
        timers.extend(participants.find(seat.participant_code), stood_still)
    afresh = {"error": "", "paused_at": None, "holding_since": None, "retry_at": None}
    seats.update(seat.participant_code, stint=seat.stint + 1, **afresh | values)
