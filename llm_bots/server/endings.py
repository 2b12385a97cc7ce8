"""Makes what a person sees when their part is over: their code, pay and debriefing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.kit.payment import code_for, money
from llm_bots.language import Phrase, current, gettext, language_of, speak, translated
from llm_bots.locales import is_english
from llm_bots.otree_internals.access.entrances import Notice
from llm_bots.otree_internals.sessions import config_of
from llm_bots.seating import standing
from llm_bots.seating.standing import Ending, Standing
from llm_bots.server import intercom
from llm_bots.server.debriefing import debriefing_for
from llm_bots.settings.games import game
from llm_bots.settings.shared import DEFAULTS, has_completion_code

_THANKS = Phrase("Thank you for coming: you will be paid {total}.")
_WITHOUT_A_SEAT = {
    "surplus": Phrase("All places have been taken."),
    "unmatched": Phrase("Too few others came in time."),
    "closed": Phrase("The study has closed."),
    "turned_away": Phrase("No group could be formed with you in time."),
    "declined": Phrase("You did not agree to take part."),
    "screened_out": Phrase(
        "Because of your answers, you cannot take part in the rest of the study."
    ),
    "left": Phrase("You did not go on, so you no longer have a place."),
}


def _completion(ending: Ending | None, config: Config) -> str:
    code = code_for(ending, config)
    return Notice("completion", {"code": code}).html() if code else ""


def closing(seat: Seat, participant: Any) -> tuple[str, str]:
    """Return the HTML for the top and for the end of a person's last page."""
    config, ending = DEFAULTS | participant.session.config, standing.ending_of(seat, participant)
    return _completion(ending, config), "" if ending == "declined" else debriefing_for(seat, config)


def has_closing_words(seat: Seat, config: Config) -> bool:
    """Say whether the person's last page would show a completion code or a debriefing."""
    return has_completion_code(config) or bool(debriefing_for(seat, config))


def after_the_last_page(participant: Any) -> Notice | None:
    seat = seats.find(participant.code)
    if seat is None or seat.kind != "human" or not seat.came_at:
        return None
    code, debriefing = closing(standing.finish(seat, participant), participant)
    context = {"title": gettext("Thank you"), "text": gettext("The study is over."), "first": code}
    # oTree's own last words are in English only.
    is_ours = code or debriefing or not is_english(current().code)
    return Notice("Notice", context | {"more": debriefing}) if is_ours else None


def too_late() -> Notice:
    text = gettext(
        "The session has gone on without you, because your place was still empty when it had to "
        "start. Please tell the experimenter that you are here."
    )
    return Notice.saying(gettext("The session has begun"), text)


def no_place_left() -> Notice:
    text = gettext(
        "Every place in this session has been taken. If you were asked to come, please tell the "
        "experimenter."
    )
    return Notice.saying(gettext("There is no place left"), text)


def in_a_machines_seat(seat: Seat, participant: Any, query: Mapping[str, str]) -> Notice:
    """Return the page for someone who opens the link of a seat that a machine holds."""
    record = standing.of_seat(seat, participant)
    if record is None:
        text = gettext(
            "The computer plays this seat by itself. Please ask the experimenter for another link."
        )
        return Notice.saying(gettext("This seat is taken"), text, status=403)
    if record.ending == "never_came":
        return too_late()
    config = DEFAULTS | participant.session.config
    if seat.can_hand_back and seat.state != "done" and query.get("for_good"):
        seats.update(seat.participant_code, can_hand_back=False, waits_until=None)
        standing.record_ending(seat, "replaced")
        standing.note_change(seat)
        seat = replace(seat, can_hand_back=False)
    may_return = seat.can_hand_back and seat.state != "done"
    if may_return and query.get("call"):
        intercom.take_note(seat, {"call": "I am back, and would like my place again."})
    # It would tell them what the others have not been told.
    is_withheld = may_return and config["llm_disclosure"] != "seats"
    # Where a game settles a person's own rounds itself, a late loss can lower the amount.
    may_fall = any(game(app).own_bonus for app in config["app_sequence"])
    owed = Phrase("You will be paid at least {total}.")
    if may_fall:
        owed = (
            Phrase("You will be paid {total}.")
            if seat.state == "done"
            else Phrase("So far, you are owed {total}.")
        )
    context = _ending(record, config, Phrase("The computer has taken your place."), owed)
    context |= {"may_return": may_return, "is_withheld": is_withheld}
    context |= {"is_unsettled": seat.state != "done", "code": seat.participant_code}
    context |= {"has_called": intercom.for_page(seat)["has_called"]}
    return Notice("Ending", context | {"more": "" if is_withheld else debriefing_for(seat, config)})


def without_a_group(seat: Seat, participant: Any) -> Notice:
    record, config = standing.of_seat(seat, participant), DEFAULTS | participant.session.config
    assert record is not None
    return Notice("Ending", _ending(record, config, _WITHOUT_A_SEAT["turned_away"], _THANKS))


def after_losing_a_seat(participant_code: str) -> Notice | None:
    if (visitor := visitors.find_by_participant(participant_code)) is None:
        return None
    standing.turn_away_if_late(visitor)
    return without_a_seat(visitor)


def without_a_seat(visitor: Visitor) -> Notice:
    config = DEFAULTS | config_of(visitor.session_code)
    speak(language_of(config))  # the room may have another session by now
    record = standing.of_visitor(visitor, config)
    assert record is not None
    why = _WITHOUT_A_SEAT[str(record.ending) if visitor.status == "vacated" else visitor.status]
    context = _ending(record, config, why, _THANKS)
    if not visitor.label:
        context["reference"] = visitor.visitor_id
    return Notice("Ending", context)


def _ending(record: Standing, config: Config, why: str, owed: str) -> dict[str, Any]:
    has_no_group = record.ending == "turned_away"
    return {
        "title": gettext("There is no group for you")
        if has_no_group
        else gettext("Your part has ended"),
        "first": _completion(record.ending, config),
        "text": translated(why),
        "owed": gettext(owed, total=f'<strong id="total">{money(record.total, config)}</strong>'),
        **dict.fromkeys(("more", "reference", "code"), ""),
        **dict.fromkeys(("may_return", "is_withheld", "is_unsettled"), False),
    }
