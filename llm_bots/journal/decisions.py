"""Records who decided each form. It is the one path of a missing decision in every game."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from sqlalchemy import Text, and_, bindparam, func, literal, select

from llm_bots._base.apps import app_of
from llm_bots.calls.record import Call
from llm_bots.journal import calls, helps, messages, partners, seats, spoiled, tabs
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import decisions, rejections, screens
from llm_bots.journal.tables import seats as seat_rows
from llm_bots.otree_internals.database import execute, fetch
from llm_bots.otree_internals.hooks.submissions import Submission
from llm_bots.otree_internals.hooks.visits import Shown, player_on
from llm_bots.page.hooks import hooks_of

DecidedBy = Literal["human", "llm", "baseline", "agent", "replay", "missing"]


@dataclass(frozen=True)
class Decision:
    participant_code: str
    session_code: str
    page_index: int
    app: str
    round_number: int
    page: str
    is_decision: bool
    form_model: str
    decided_by: DecidedBy
    #: The kind of seat at the time, and whom a machine in it had replaced.
    seat: str
    replaces: str
    #: Why the seat's own model did not decide, if the session's fallback was asked.
    fallback: str
    model: str
    model_version: str
    reasoning: str
    #: The answer as JSON, by the options' labels, with a model's explanations.
    answer: str
    missing_reason: str
    missing_fields: list[str]
    #: The labels as they were listed, for each field whose options were shuffled.
    option_order: dict[str, list[str]]
    changes: list[str]
    #: What the seat's pages had last said about the other participants.
    told_about_others: str | None = None
    #: Each field's stored value, and its option's label. Earlier releases kept neither.
    fields: dict[str, list[Any]] | None = None
    #: How often the page sent the form back with an error.
    rejections: int | None = None
    is_quiz: bool | None = None
    passed: bool | None = None
    #: The help that a person had, and the counts of `llm_record_typing`, by the export's columns.
    help: dict[str, Any] | None = None
    typing: dict[str, int] | None = None
    #: The seat had been shown something that rests on a value which nobody chose.
    spoiled: bool | None = None
    #: It is missing, and has either spoiled something or is a loss in itself: see `_is_lost`.
    lost: bool | None = None
    #: Whom it was made among, and the help on offer. Earlier releases kept neither.
    partners: str | None = None
    help_offered: str | None = None
    #: Under `llm_probabilities`: each posted value's probability, and the share that was valid.
    probabilities: dict[str, float] | None = None
    valid_share: float | None = None


@dataclass(frozen=True)
class Note:
    """Holds what a machine's seat sends along with its form, or in place of one."""

    decided_by: DecidedBy
    model: str
    reasoning: str = ""
    answer: str = ""
    missing_reason: str = ""
    fallback: str = ""
    option_order: dict[str, list[str]] = field(default_factory=dict)
    call: Call | None = None
    #: The answer was to let the time run out, so what oTree stores for that stands.
    waited: bool = False
    #: By the name of the one field that the model was asked for.
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)
    valid_share: float | None = None


_is_this_seat = decisions.c.participant_code == bindparam("code")
_is_this_page = and_(_is_this_seat, decisions.c.page_index == bindparam("index"))
_INSERT = decisions.insert()
_DELETE = decisions.delete().where(_is_this_page)
_ANSWERS = select([decisions.c.page_index, decisions.c.answer]).where(_is_this_seat)
_LABELS = select([screens.c.labels]).where(
    and_(
        screens.c.participant_code == bindparam("code"), screens.c.page_index == bindparam("index")
    )
)
_NOTED = (
    "decided_by",
    "model",
    "reasoning",
    "answer",
    "missing_reason",
    "fallback",
    "option_order",
)
_NO_FAILURES = (spoiled.NOT_BOUGHT, "no_turn")
_LONGEST_CHARTED = 350
_REJECTIONS = select([func.count()]).where(
    and_(
        rejections.c.participant_code == bindparam("code"),
        rejections.c.page_index == bindparam("index"),
    )
)
_BY_NAME = decisions.select().where(
    and_(_is_this_seat, *(decisions.c[n] == bindparam(n) for n in ("app", "round_number", "page")))
)
_EARLIER_HOLDERS = select(
    [
        *(decisions.c[n] for n in ("participant_code", "page_index", "app", "round_number")),
        *(decisions.c.seat, decisions.c.decided_by, seat_rows.c.kind),
    ]
).where(
    and_(
        seat_rows.c.session_code == bindparam("session"),
        seat_rows.c.cohort == bindparam("number"),
        seat_rows.c.stint > 0,
        decisions.c.participant_code == seat_rows.c.participant_code,
        decisions.c.seat != seat_rows.c.kind,
        decisions.c.is_decision,
        decisions.c.decided_by != "missing",
    )
)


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
        execute(_DELETE, code=code, index=index)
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
    rejected: int = execute(_REJECTIONS, code=code, index=index).scalar()
    stored = submission.stored()
    # On a page with scripts, what a model is asked for need not be what the form stores.
    chances = note.probabilities.get(next(iter(stored))) if len(stored) == 1 else None
    decision = Decision(
        participant_code=code,
        session_code=seat.session_code,
        page_index=index,
        app=submission.app,
        round_number=submission.round_number,
        page=submission.page,
        is_decision=submission.is_decision,
        form_model=submission.form_model,
        decided_by=note.decided_by,
        seat=seat.kind,
        replaces=seat.replaces,
        fallback=note.fallback,
        model=note.model,
        model_version=note.call.model_version if note.call else "",
        reasoning=note.reasoning,
        answer=note.answer,
        missing_reason=note.missing_reason,
        missing_fields=[] if note.waited else list(submission.missing_fields),
        option_order=note.option_order,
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
        **_circumstances(seat, submission.app, submission.player),
    )
    execute(_INSERT, vars(decision))


def _circumstances(seat: Seat, app: str, player: Any) -> dict[str, Any]:
    is_helped = seat.kind == "human" and seat.has_help
    return {
        "partners": partners.of(seat, app, player),
        "help_offered": player.session.config["llm_help"] if is_helped else "none",
    }


def record_unstored(seat: Seat, page: Shown, note: Note) -> None:
    """Records a missing decision whose form was undone, since the app failed on oTree's value."""
    if on_page(seat.participant_code, page.page_index) is None:
        place = {
            name: getattr(page, name) for name in ("page_index", "app", "round_number", "page")
        }
        decision = Decision(
            seat.participant_code,
            seat.session_code,
            **place,
            **{name: getattr(note, name) for name in _NOTED},
            is_decision=page.is_decision,
            form_model="player",
            seat=seat.kind,
            replaces=seat.replaces,
            model_version="",
            missing_fields=list(page.form),
            changes=[],
            fields={name: [None, ""] for name in page.form},
            spoiled=note.missing_reason == spoiled.NOT_BOUGHT,
            **_circumstances(seat, page.app, player_on(seat.participant_code, page)),
        )
        execute(_INSERT, vars(decision))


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
    execute(rejections.insert(), participant_code=participant_code, page_index=page_index)


def _passed(submission: Submission, note: Note, rejected: int) -> bool | None:
    """Tells whether a quiz was passed. One that was never answered is neither passed nor failed."""
    if note.decided_by == "missing":
        return False if rejected else None
    return submission.is_right()


def _note_without_a_seat(submission: Submission, seat: Seat) -> Note:
    """Describes a form from a browser, a scripted bot, a timeout or the experimenter."""
    if submission.missing_fields:
        return Note("missing", seat.model, missing_reason=submission.forced_by)
    labels = execute(_LABELS, code=seat.participant_code, index=submission.page_index).scalar()
    shown = {
        name: (labels or {}).get(name, {}).get(posted, value)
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


def was_asked(participant_code: str) -> bool:
    """Tells whether the seat has left any page with a decision on it."""
    query = select([decisions.c.page_index]).where(and_(_is_this_seat, decisions.c.is_decision))
    return execute(query, code=participant_code).first() is not None


def any_in_cohort_before(seat: Seat, page_index: int) -> bool:
    """Tells whether a seat of this one's cohort has left an earlier page with a decision on it."""
    is_earlier = and_(decisions.c.is_decision, decisions.c.page_index < page_index)
    theirs = decisions.c.participant_code.in_(seats.codes_in_cohort(seat))
    query = select([decisions.c.page_index]).where(and_(theirs, is_earlier)).limit(1)
    return execute(query).first() is not None


def made_by(participant_code: str) -> list[tuple[int, str, int]]:
    """Gives the page index, app and round of each decision of this seat that is not missing."""
    query = select([decisions.c.page_index, decisions.c.app, decisions.c.round_number])
    is_made = and_(_is_this_seat, decisions.c.is_decision, decisions.c.decided_by != "missing")
    return [tuple(row) for row in execute(query.where(is_made), code=participant_code)]


def answers_of(participant_code: str) -> dict[int, str]:
    return dict(fetch(_ANSWERS, code=participant_code))


def decision_of(player: Any, page: str) -> Decision | None:
    """Gives the record of this player's form on the page of that name, once it is submitted."""
    row = execute(
        _BY_NAME,
        code=player.participant.code,
        app=app_of(player),
        round_number=player.round_number,
        page=page,
    ).first()
    return Decision(**row) if row else None


def on_page(participant_code: str, page_index: int) -> Decision | None:
    query = decisions.select().where(_is_this_page)
    row = execute(query, code=participant_code, index=page_index).first()
    return Decision(**row) if row else None


def of_session(session_code: str) -> list[Decision]:
    query = decisions.select().where(decisions.c.session_code == session_code)
    return [Decision(**row) for row in execute(query.order_by(decisions.c.page_index))]


def of_seat(participant_code: str) -> list[Decision]:
    rows = execute(decisions.select().where(_is_this_seat), code=participant_code)
    return [Decision(**row) for row in rows]


def latest(participant_code: str) -> Decision | None:
    query = decisions.select().where(and_(_is_this_seat, decisions.c.is_decision))
    last = query.order_by(decisions.c.page_index.desc()).limit(1)
    row = execute(last, code=participant_code).first()
    return Decision(**row) if row else None


def of_earlier_holders(seat: Seat) -> list[Any]:
    """Gives this cohort's decisions whose `seat` is not the `kind` that now holds it."""
    return fetch(_EARLIER_HOLDERS, session=seat.session_code, number=seat.cohort)


def count(session_code: str) -> int:
    query = select([func.count()]).where(decisions.c.session_code == session_code)
    return int(execute(query).scalar())


def count_answers(session_code: str, app: str, *, by_seat: bool) -> list[Any]:
    """Rows of page, round, who decided, the fields as JSON, the seat's code or "", and a count.

    Long forms and long texts are left out, as no chart could show them.
    """
    # Earlier releases kept only the answer.
    given = func.coalesce(decisions.c.fields, decisions.c.answer, type_=Text)
    alike = [decisions.c.page, decisions.c.round_number, decisions.c.decided_by, given]
    code = decisions.c.participant_code if by_seat else literal("")
    counted = and_(
        decisions.c.session_code == session_code,
        decisions.c.app == app,
        decisions.c.is_decision,
        decisions.c.decided_by != "missing",
        decisions.c.spoiled.isnot(True),
        func.length(given) <= _LONGEST_CHARTED,
    )
    groups = [*alike, code] if by_seat else alike
    query = select([*alike, code, func.count()]).where(counted).group_by(*groups)
    return list(execute(query.order_by(func.min(decisions.c.page_index))))


def makers(session_code: str) -> list[Any]:
    """Gives each distinct way in which a seat of the session has had a decision made."""
    names = ("participant_code", "seat", "decided_by", "replaces", "fallback")
    made = and_(decisions.c.session_code == session_code, decisions.c.decided_by != "missing")
    query = select([decisions.c[name] for name in names]).distinct()
    return fetch(query.where(and_(made, decisions.c.is_decision)))
