"""Changes who plays a seat. Each change starts a new stint, which stops whoever had it."""

from llm_bots import baselines
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.entrances import withhold_from_links


def to_machine(seat: Seat, model: str) -> None:
    """Give a person's seat to a machine, or a machine's to another model."""
    if seat.is_extra:
        raise LabError(
            f"P{seat.id_in_session} is named to the participants, so it keeps its model."
        )
    changes: dict[str, object] = {
        "kind": "baseline" if baselines.is_baseline(model) else "llm",
        "model": model,
        "state": "held" if seat.state == "held" else "ready",
    }
    if seat.kind == "human":
        participant = participants.find(seat.participant_code)
        has_begun = participants.has_begun(participant)
        changes |= {
            "replaces": "dropout" if has_begun else "absent",
            "bonus_at_handover": str(participants.bonus(participant)) if has_begun else "",
            "partners_a_person": True,
        }
        withhold_from_links(participant)
        participants.reload_browser(seat.participant_code)
    _change(seat, **changes)
    if seat.kind == "human":
        seats.release(seat.session_code, seat.cohort)


def to_person(seat: Seat) -> None:
    """Give a seat back. The person's own link then works again."""
    if not seat.replaces:
        raise LabError(
            f"P{seat.id_in_session} has not replaced a person, so cannot be handed back."
        )
    _change(seat, kind="human", model="", state="present", replaces="", bonus_at_handover="")


def pause(seat: Seat) -> None:
    if seat.state != "ready":
        raise LabError(f"P{seat.id_in_session} is not a machine at play, so cannot be paused.")
    seats.update(seat.participant_code, state="paused", error="Paused by the experimenter.")


def retry(seat: Seat) -> None:
    """Go on after a pause, with a fresh count of attempts."""
    if seat.state not in ("ready", "paused"):
        raise LabError(f"P{seat.id_in_session} is not a machine at play, so has nothing to retry.")
    _change(seat, state="ready")


def _change(seat: Seat, **values: object) -> None:
    if seat.state == "done":
        raise LabError(f"P{seat.id_in_session} has finished.")
    seats.update(seat.participant_code, stint=seat.stint + 1, error="", **values)
