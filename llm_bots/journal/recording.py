"""Records who decided each form. It is the one path of a missing decision in every game."""

import json
import re
from typing import Any, cast

from llm_bots.journal import (
    calls,
    decisions,
    helps,
    messages,
    partners,
    screens,
    seats,
    spoiled,
    tables,
    tabs,
)
from llm_bots.journal.decisions import DecidedBy, Decision, Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.hooks.submissions import Submission
from llm_bots.otree_internals.hooks.visits import Shown, player_on
from llm_bots.page.hooks import hooks_of

# One row each time that a page sent a form back with an error.
_rejections = tables.table("rejection", *tables.many_a_page("rejection"))
_NO_FAILURES = (spoiled.NOT_BOUGHT, "no_turn")


def record(submission: Submission, note: Note | None = None) -> None:
    """Records an accepted form in that form's transaction, so the two cannot disagree."""
    participant = submission.player.participant
    code, index = participant.code, submission.page_index
    seat = seats.find(code) or Seat(code, submission.session_code, participant.id_in_session)
    may_have_gone_back = note is None
    if submission.has_form:
        note = note or _note_without_a_seat(submission, seat)
    elif (hooks := hooks_of(submission.app, submission.page)).live or hooks.text is None:
        is_played = bool(hooks.live) or tabs.is_open(code, index)
        note = _note_of_a_live_page(submission, seat, note, is_played=is_played)
    else:
        return  # its author says that its text is all there is to it
    if may_have_gone_back:
        decisions.rows.delete(participant_code=code, page_index=index)
    if note.call:
        note.call.outcome = "accepted"
        calls.save(note.call, "outcome")
    if note.decided_by != "missing" and not note.fallback:
        seats.end_hold(seat)
    if note.decided_by == "missing" or note.fallback or seat.stint:
        calls.mark_late(code, index)
    put_in = _put_in(submission, note)
    if put_in or seat.is_traced:
        is_cause = note.missing_reason != spoiled.NOT_BOUGHT
        spoiled.note_form(seat, submission, put_in, is_cause=is_cause)
    # Where oTree's value stands, it is followed to those whom it really reaches.
    is_followed = put_in and not submission.has_rule()
    if note.decided_by == "missing" and submission.is_decision and not is_followed:
        affected = {code, *(player.participant.code for player in submission.affected())}
        seats.flag_missing(affected, index)
    rejected = _rejections.count(participant_code=code, page_index=index)
    stored = submission.stored()
    # On a page with scripts, what a model is asked for need not be what the form stores.
    chances = note.probabilities.get(next(iter(stored))) if len(stored) == 1 else None
    decision = Decision(
        form_model=submission.form_model,
        model_version=note.call.model_version if note.call else "",
        missing_fields=[] if note.waited else list(submission.missing_fields),
        changes=note.call.changes if note.call else [],
        told_about_others=seat.told,
        fields=stored,
        rejections=rejected,
        is_quiz=submission.is_quiz,
        passed=_passed(submission, note, rejected) if submission.is_quiz else None,
        help=helps.summary(code, index) if seat.has_help else None,
        typing=_typing(submission),
        spoiled=bool(seat.spoiled_by),
        lost=_is_lost(submission, seat, note),
        probabilities=chances,
        valid_share=note.valid_share if chances else None,
        **_common(seat, note, submission, submission.player),
    )
    decisions.rows.add(decision)


def _common(seat: Seat, note: Note, place: Submission | Shown, player: Any) -> dict[str, Any]:
    """Gives the fields of a `Decision` that do not depend on what its form has stored."""
    of_the_page = ("page_index", "app", "round_number", "page", "is_decision")
    noted = ("decided_by", "model", "reasoning", "answer", "missing_reason", "fallback")
    is_helped = seat.kind == "human" and seat.has_help
    return {
        **{name: getattr(place, name) for name in of_the_page},
        **{name: getattr(note, name) for name in (*noted, "option_order")},
        "participant_code": seat.participant_code,
        "session_code": seat.session_code,
        "seat": seat.kind,
        "replaces": seat.replaces,
        "partners": partners.of(seat, place.app, player),
        "help_offered": player.session.config["llm_help"] if is_helped else "none",
    }


def record_unstored(seat: Seat, page: Shown, note: Note) -> None:
    """Records a missing decision whose form was undone, since the app failed on oTree's value."""
    if decisions.on_page(seat.participant_code, page.page_index) is None:
        decision = Decision(
            form_model="player",
            model_version="",
            missing_fields=list(page.form),
            changes=[],
            fields={name: [None, ""] for name in page.form},
            spoiled=note.missing_reason == spoiled.NOT_BOUGHT,
            **_common(seat, note, page, player_on(seat.participant_code, page)),
        )
        decisions.rows.add(decision)


def _is_lost(submission: Submission, seat: Seat, note: Note) -> bool:
    """Tells whether, among machines alone, the app takes no care of a model's missing decision."""
    is_a_models = seat.kind in ("llm", "agent") and not seat.cohort
    has_failed = note.decided_by == "missing" and note.missing_reason not in _NO_FAILURES
    if not (is_a_models and has_failed and submission.is_decision):
        return False
    return not (
        spoiled.accepts_zeros(submission.player.session.config) or submission.may_have_rule()
    )


def _put_in(submission: Submission, note: Note) -> list[str]:
    """Gives the fields that now hold a value which nobody chose. A quiz is no decision."""
    if submission.has_form:
        is_missing = bool(submission.missing_fields) and not note.waited
    else:
        is_missing = note.decided_by == "missing" and note.missing_reason != "no_turn"
    if not (is_missing and submission.is_decision):
        return []
    return [] if spoiled.accepts_zeros(submission.player.session.config) else submission.put_in()


def _typing(submission: Submission) -> dict[str, int] | None:
    """Gives the four counts that `static/llm_bots/keystrokes.js` sends, if they were asked for."""
    counts = re.fullmatch(",".join([r"([0-9]{1,7})"] * 4), str(submission.posted.get("llm_typing")))
    if not (counts and submission.player.session.config.get("llm_record_typing")):
        return None
    names = ("pastes", "keystrokes", "text_length", "tab_leaves")
    return dict(zip(names, map(int, counts.groups()), strict=True))


def record_rejection(participant_code: str, page_index: int) -> None:
    _rejections.insert(participant_code=participant_code, page_index=page_index)


def _passed(submission: Submission, note: Note, rejected: int) -> bool | None:
    """Tells whether a quiz was passed. One that was never answered is neither passed nor failed."""
    if note.decided_by == "missing":
        return False if rejected else None
    return submission.is_right()


def _note_without_a_seat(submission: Submission, seat: Seat) -> Note:
    """Describes a form from a browser, a scripted bot, a timeout or the experimenter."""
    if submission.missing_fields:
        return Note("missing", seat.model, missing_reason=submission.forced_by)
    labels = screens.option_labels(seat, submission.page_index)
    shown = {
        name: labels.get(name, {}).get(posted, value)
        for name, (posted, value) in submission.values().items()
    }
    answer = json.dumps(shown, default=float, ensure_ascii=False)
    if submission.is_scripted:
        return Note("baseline", "baseline:script", answer=answer)
    return Note("human", "", answer=answer)


def _note_of_a_live_page(
    submission: Submission, seat: Seat, note: Note | None, *, is_played: bool
) -> Note:
    """Credits a live page to whoever took its last turn. Each message has its own sender too."""
    if submission.is_scripted:
        return Note("baseline", "baseline:script")
    if seat.kind == "human":
        return Note("human", "")
    if note and note.missing_reason not in ("", "timeout", "turn_limit", "rejected"):
        return note
    if not is_played:
        return Note("missing", seat.model, missing_reason="unseen_live_page")
    sent = [
        each
        for each in messages.of_page(seat.participant_code, submission.page_index)
        if each.turn and each.missing_reason != "turn_limit"
    ]
    if last := next((each for each in reversed(sent) if each.decided_by != "missing"), None):
        decided_by = cast(DecidedBy, last.decided_by)
        return Note(decided_by, last.model, last.reasoning, fallback=last.fallback)
    return Note(
        "missing", seat.model, missing_reason=sent[-1].missing_reason if sent else "no_turn"
    )


def mark_replayed() -> None:
    """Labels what a recording decided. Call it after play, so pages read as in the recorded run."""
    for rows in (decisions.rows, messages.rows):
        rows.change({"decided_by": "replay"}, decided_by="llm")
