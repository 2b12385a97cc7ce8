"""Words the console's alerts: what needs attention, and what the session has lost."""

from collections.abc import Container, Iterator, Mapping, Sequence

from llm_bots._base.clock import Clock
from llm_bots.calls.record import HELP
from llm_bots.checks import Config
from llm_bots.journal import losses, spoiled, visitors
from llm_bots.journal.activity import Activity, failing_calls
from llm_bots.journal.losses import Loss
from llm_bots.journal.seats import NO_RULE, Seat
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.seat.talk.pace import OUT_OF_TURNS
from llm_bots.seating import standing
from llm_bots.server.watch import people_in_silence, seconds_away, waiting_people
from llm_bots.settings.shared import Asking

_NAMED_SEATS = 20


def current(
    seated: Sequence[Seat],
    progress: Mapping[str, PageProgress],
    config: Config,
    clock: Clock,
    awaited: Mapping[str, Activity],
) -> list[str]:
    """Return the session's alerts, with what can still be mended first.

    An alert about a loss stays to the end of the session.
    """
    alerts = ["The session is paused."] if clock.is_paused else []
    if seated:
        alerts += _machines(
            seated, config, clock, awaited, failing_calls(seated[0].session_code, progress)
        )
        alerts += _waits(seated, progress, config["llm_alert_seconds"])
        alerts += _away(seated, clock, config["llm_alert_seconds"])
        alerts += _help(seated, awaited) if config["llm_help"] != "none" else []
        alerts += _lost_decisions(seated)
        alerts += _lost_people(seated, progress)
    return alerts


def _machines(
    seated: Sequence[Seat],
    config: Config,
    clock: Clock,
    awaited: Mapping[str, Activity],
    failed: Mapping[str, Activity],
) -> Iterator[str]:
    holding = [seat for seat in seated if seat.holding_since and seat.state != "done"]
    if unanswered := [seat for seat in holding if seat.holds_for_an_answer]:
        left = max(0, min(seat.retry_at or 0 for seat in unanswered) - clock.now())
        yield (
            f"Holding: {_named(unanswered)}. {unanswered[0].error} In {left:.0f} s it tries once "
            "more, and then oTree puts in a value that nobody chose."
        )
    if holding := [seat for seat in holding if not seat.error.endswith(NO_RULE)]:
        asking, since = Asking.from_config(config), min(s.holding_since or 0 for s in holding)
        left = since + (asking.hold_seconds or asking.last_hold_seconds) - clock.now()
        then = f"In {left:.0f} s," if left > 0 else "The wait is over:"
        yield (
            f"Holding, and trying again: {_named(holding)}. {holding[0].error} "
            f"{then} llm_on_failure={config['llm_on_failure']} applies."
        )
    if paused := [seat for seat in seated if seat.state == "paused" and not seat.retry_at]:
        yield f"Paused: {_named(paused)}"
    late = {code: call for code, call in awaited.items() if call.is_overdue}
    if hung := [s for s in _among(seated, late) if s.state == "ready" and not s.holding_since]:
        call = min((late[seat.participant_code] for seat in hung), key=lambda c: c.started_at)
        yield (
            f"No reply: {_named(hung)}. {call.model} has not answered for {call.seconds:.0f} s. "
            "Press Retry, or give the seat to another model."
        )
    if failing := [
        s for s in _among(seated, failed) if s.state == "ready" and s not in hung + holding
    ]:
        call = failed[failing[0].participant_code]
        yield f"Failing, and trying again: {_named(failing)}. {call.model}: {call.error}"
    spent = [seat for seat in seated if seat.error == OUT_OF_TURNS]
    yield from _each([(seat, OUT_OF_TURNS) for seat in spent], "machines are out of turns")


def _waits(
    seated: Sequence[Seat], progress: Mapping[str, PageProgress], limit: int
) -> Iterator[str]:
    kept = [
        (seat, f"has waited for {seconds:.0f} s.")
        for seat, seconds in waiting_people(seated, progress)
        if seconds >= limit
    ]
    yield from _each(kept, f"people have waited for over {limit} s")
    silent = [
        (seat, f"has been on a live page for {seconds:.0f} s with no message.")
        for seat, seconds in people_in_silence(seated, progress)
        if seconds >= limit
    ]
    yield from _each(silent, f"people have had no message on a live page for over {limit} s")


def _away(seated: Sequence[Seat], clock: Clock, limit: int) -> Iterator[str]:
    present = [seat for seat in seated if seat.state == "present" and seat.came_at]
    if away := [seat for seat in present if seconds_away(seat, clock) >= limit]:
        yield f"No page open for over {limit} s: {_named(away)}."


def _help(seated: Sequence[Seat], awaited: Mapping[str, Activity]) -> Iterator[str]:
    session_code = seated[0].session_code
    errors, failed = losses.help_errors(session_code), losses.failed_help(session_code)
    cause = f" The latest error is from {errors[0][2]}" if errors else ""
    codes = {code for code, call in awaited.items() if call.purpose == HELP and call.is_slow}
    codes |= {code for code, is_wanted, _ in errors if is_wanted}
    if kept := _among(seated, codes):
        yield (
            f"The treatment is not being given: the adviser is not answering {_named(kept)}.{cause}"
        )
    if failed.codes:
        yield (
            f"The treatment was not given: no help came for {_told(failed, 'request', seated)}"
            + ("" if kept else cause)
        )


def _lost_decisions(seated: Sequence[Seat]) -> Iterator[str]:
    session_code = seated[0].session_code
    if seated[0].is_traced and (loss := spoiled.loss_in(session_code)):
        shown = [seat for seat in seated if seat.spoiled_by]
        yield loss + (f" It has been shown to {_named(shown)}." if shown else "")
    if (missing := losses.missing_decisions(session_code)).codes:
        yield f"Missing: {_told(missing, 'decision', seated)}"
    if (missing := losses.missing_turns(session_code)).codes:
        yield f"Missing: {_told(missing, 'turn', seated)}"


def _lost_people(seated: Sequence[Seat], progress: Mapping[str, PageProgress]) -> Iterator[str]:
    people = [seat for seat in seated if seat.first_kind == "human"]
    present = [seat for seat in people if not seat.replaces]
    lost = {
        "Left": [
            s for s in present if standing.ending_of(s, progress[s.participant_code]) == "left"
        ],
        "Replaced by a machine": [seat for seat in people if seat.replaces == "dropout"],
        "Never came, and played by a machine": [s for s in people if s.replaces == "absent"],
    }
    yield from (f"{how}: {_named(some)}." for how, some in lost.items() if some)
    came = visitors.of_session(seated[0].session_code)
    if count := sum(visitor.ending == "left" for visitor in came):
        yield f"Left, and lost their seat: {count} {'recruit' if count == 1 else 'recruits'}."


def _told(loss: Loss, thing: str, seated: Sequence[Seat]) -> str:
    total = loss.reasons.total()
    why = ", ".join(f"{count:,} {reason}" for reason, count in loss.reasons.most_common())
    things = thing if total == 1 else f"{thing}s"
    return f"{total:,} {things} of {_named(_among(seated, loss.codes))} ({why})."


def _each(some: Sequence[tuple[Seat, str]], if_many: str) -> list[str]:
    if len(some) > _NAMED_SEATS:
        return [f"{len(some)} {if_many}: {_named([seat for seat, _ in some])}"]
    return [f"P{seat.id_in_session} {words}" for seat, words in some]


def _among(seated: Sequence[Seat], codes: Container[str]) -> list[Seat]:
    return [seat for seat in seated if seat.participant_code in codes]


def _named(some: Sequence[Seat]) -> str:
    names = ", ".join(f"P{seat.id_in_session}" for seat in some[:_NAMED_SEATS])
    return names + (f" and {len(some) - _NAMED_SEATS:,} more" if len(some) > _NAMED_SEATS else "")
