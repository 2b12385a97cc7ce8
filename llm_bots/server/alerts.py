"""What the console says needs the experimenter's attention."""

from collections.abc import Mapping, Sequence

from llm_bots._base.clock import Clock
from llm_bots.checks import Config
from llm_bots.journal import spoiled
from llm_bots.journal.seats import NO_RULE, Seat
from llm_bots.otree_internals.participants import Progress
from llm_bots.seat.talk.pace import OUT_OF_TURNS
from llm_bots.server.watch import people_in_silence, waiting_people
from llm_bots.settings.shared import Asking

_NAMED_SEATS = 20


def current(
    seated: Sequence[Seat], progress: Mapping[str, Progress], config: Config, clock: Clock
) -> list[str]:
    alerts = ["The session is paused."] if clock.is_paused else []
    holding = [seat for seat in seated if seat.holding_since and seat.state != "done"]
    if unanswered := [seat for seat in holding if seat.holds_for_an_answer]:
        left = max(0, min(seat.retry_at or 0 for seat in unanswered) - clock.now())
        alerts.append(
            f"Holding: {_named(unanswered)}. {unanswered[0].error} In {left:.0f} s it tries once "
            "more, and then oTree puts in a value that nobody chose."
        )
    if seated and seated[0].is_traced and (loss := spoiled.loss_in(seated[0].session_code)):
        shown = [seat for seat in seated if seat.spoiled_by]
        alerts.append(loss + (f" It has been shown to {_named(shown)}." if shown else ""))
    if holding := [seat for seat in holding if not seat.error.endswith(NO_RULE)]:
        since = min(seat.holding_since or 0 for seat in holding)
        left = since + Asking.from_config(config).hold_seconds - clock.now()
        then = (
            f"In {left:.0f} s, llm_on_failure" if left > 0 else "The wait is over: llm_on_failure"
        )
        alerts.append(
            f"Holding, and trying again: {_named(holding)}. {holding[0].error} "
            f"{then}={config['llm_on_failure']} applies."
        )
    limit = config["llm_alert_seconds"]
    kept = [each for each in waiting_people(seated, progress) if each[1] >= limit]
    if len(kept) > _NAMED_SEATS:
        names = _named([seat for seat, _ in kept])
        alerts.append(f"{len(kept)} people have waited for over {limit} s: {names}")
    else:
        alerts += [
            f"P{seat.id_in_session} has waited for {seconds:.0f} s." for seat, seconds in kept
        ]
    alerts += [
        f"P{seat.id_in_session} has been on a live page for {seconds:.0f} s with no message."
        for seat, seconds in people_in_silence(seated, progress)
        if seconds >= config["llm_alert_seconds"]
    ]
    alerts += [
        f"P{seat.id_in_session} {seat.error}" for seat in seated if seat.error == OUT_OF_TURNS
    ]
    if paused := [seat for seat in seated if seat.state == "paused" and not seat.retry_at]:
        alerts.append(f"Paused: {_named(paused)}")
    return alerts


def _named(some: Sequence[Seat]) -> str:
    names = ", ".join(f"P{seat.id_in_session}" for seat in some[:_NAMED_SEATS])
    return names + "…" * (len(some) > _NAMED_SEATS)
