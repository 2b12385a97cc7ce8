"""Goes on without a person or a machine that has kept someone waiting for too long."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from llm_bots.checks import Config
from llm_bots.journal import calls, events, helps, seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants, sessions
from llm_bots.otree_internals.hooks import arrivals, timers, visits, wait_pages, watching
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.seating import standing
from llm_bots.server import absence, handover, lobby
from llm_bots.server.watch import GIVE_UP_SECONDS, holding_up, waiting_people
from llm_bots.settings.shared import DEFAULTS, Asking, recruits_online, wait_limit

logger = logging.getLogger("llm_bots")

_WARNING_SECONDS = 60

#: The waits that have been logged, each by its participant's code and page.
_reported: set[tuple[str, int]] = set()


def look() -> None:
    """Warn of people's long waits, and end those that are past the limit."""
    absence.note_silent_recruits()
    waiting = participants.waiting_since(time.time() - GIVE_UP_SECONDS)
    longest: dict[str, float] = {}
    for seat in seats.in_state("present") if waiting else ():
        if since := waiting.get(seat.participant_code):
            code = seat.session_code
            longest[code] = max(time.time() - since, longest.get(code, 0))
    for code, seconds in longest.items():
        config = DEFAULTS | sessions.config_of(code)
        if seconds >= min(
            config["llm_alert_seconds"],
            _warned_after(persons_limit(config) or inf),
            machines_limit(config) or inf,
        ):
            _look_at(code, config)


def _look_at(session_code: str, config: Config) -> None:
    seated, progress = seats.of_session(session_code), participants.progress(session_code)
    waiting = list(waiting_people(seated, progress))
    for seat, seconds in waiting:
        wait = (seat.participant_code, progress[seat.participant_code].page_index)
        if seconds >= config["llm_alert_seconds"] and wait not in _reported:
            _reported.add(wait)
            words = "P%s has waited for %.0f s: see /llm_bots/console/%s"
            logger.warning(words, seat.id_in_session, seconds, session_code)
    if not persons_limit(config) or timers.is_paused(session_code):
        return
    recruits = {visitor.participant_code for visitor in visitors.of_session(session_code)}
    online = [each for each in waiting if each[0].participant_code in recruits]
    if limit := machines_limit(config):
        kept = [each for each in online if each[1] >= limit]
        _move_on_stuck_machines(holding_up(kept, progress, on_arrival=False), progress, limit)
    if not config["llm_replace_after"]:
        waiting = online
        _turn_away_the_ungrouped(waiting, progress, persons_limit(config))
    waits = holding_up(waiting, progress, on_arrival=bool(config["llm_replace_after"]))
    if due := _overdue(seated, progress, waits, config):
        _go_on_without(due, config)


def persons_limit(config: Config) -> int:
    """Return the seconds for which a person may keep another waiting, or 0 for no limit."""
    return config["llm_replace_after"] or wait_limit(config)


def machines_limit(config: Config) -> int:
    """Return the seconds for which a machine may keep a recruit waiting, or 0 for no limit.

    They include the hold of a model that does not answer.
    """
    seconds: int = config["llm_wait_seconds"]
    if not (seconds and recruits_online(config)) or config["llm_on_failure"] == "pause":
        return 0
    return seconds + Asking.from_config(config).last_hold_seconds


def _move_on_stuck_machines(
    awaited: Iterable[str], progress: Mapping[str, PageProgress], limit: int
) -> None:
    for seat in filter(None, map(seats.find, awaited)):
        code, place = seat.participant_code, progress[seat.participant_code]
        is_at_work = seat.state == "ready" or (seat.state == "paused" and seat.retry_at)
        seconds = timers.clock(seat.session_code).seconds_since(place.since or 0)
        if place.is_waiting or not is_at_work or seconds < limit:
            continue
        is_timed = timers.deadline(participants.find(code)) is not None
        if not is_timed and (seat.holding_since or calls.of_page(code, place.page_index)):
            absence.turn_without_a_decision(seat, place.page_index, "timeout")
            visits.open_page(code)
            handover.after_advance(seats.find(code) or seat)


def _warned_after(limit: float) -> float:
    return max(limit - _WARNING_SECONDS, limit / 2)


def _overdue(
    seated: Sequence[Seat],
    progress: Mapping[str, PageProgress],
    waits: Mapping[str, float],
    config: Config,
) -> list[Seat]:
    """Return the people who have kept others waiting too long, and warn those near that."""
    limit, clock, due = persons_limit(config), timers.clock(seated[0].session_code), []
    last_arrival = max(seat.came_at or 0 for seat in seated)
    # With a lobby, an open seat is the lobby's to fill.
    states = ("present",) if config["llm_online"] else ("open", "present")
    for seat in seated:
        code, place = seat.participant_code, progress[seat.participant_code]
        if seat.state not in states or place.is_waiting or code not in waits:
            continue
        # Someone who has just got their seat back has kept nobody waiting yet.
        since = max(place.since or 0, events.handed_back_at(seat), seat.came_at or 0)
        if not config["llm_replace_after"]:
            if timers.deadline(participants.find(code)) is not None:
                continue
            if not (seat.came_at or config["llm_online"]):
                since = max(since, last_arrival)  # recruits are still coming
        used = min(clock.seconds_since(since), waits[code]) - events.seconds_added(seat, since)
        if used >= limit and not helps.is_delegating(code, place.page_index):
            due.append(seat)
        hurried_on_page = place.page_index if used >= _warned_after(limit) else None
        if seat.hurried_on_page != hurried_on_page:
            seats.update(code, hurried_on_page=hurried_on_page)
            watching.announce(seat.session_code)
    return due


def _go_on_without(due: Sequence[Seat], config: Config) -> None:
    """Replace these people, or turn their pages.

    A recruit in the lobby has the first claim to a seat on which nothing depends yet.
    """
    session = sessions.find(due[0].session_code)
    codes = [seat.participant_code for seat in due]
    reusable = [code for code in codes if visitors.has_snapshot(session.code, code)]
    for code in sorted(codes, key=reusable.__contains__):
        if code in reusable and lobby.settle(session, reusable).is_pending:
            return
        if (seat := seats.find(code)) is None:
            continue  # the lobby has given it away
        if config["llm_replace_after"]:
            handover.replace_person(seat, config)
            logger.warning("P%s of %s has been replaced", seat.id_in_session, session.code)
        else:
            absence.give_up_on(seat)


def _turn_away_the_ungrouped(
    waiting: Sequence[tuple[Seat, float]], progress: Mapping[str, PageProgress], limit: int
) -> None:
    for seat, seconds in waiting:
        code, place = seat.participant_code, progress[seat.participant_code]
        is_over = seconds >= limit + events.seconds_added(seat, place.since or 0)
        if is_over and is_ours_to_end(seat, place) and not arrivals.is_grouped(code):
            standing.record_ending(seat, "turned_away")
            seats.finish(code)
            standing.note_change(seat)


def is_ours_to_end(seat: Seat, place: PageProgress) -> bool:
    """Say whether the seat waits for a group to form, and the lab may end that wait.

    An app with a grouping method of its own may end it itself.
    """
    forms_groups = wait_pages.forms_groups(seat.session_code, place.page_index)
    return forms_groups and not arrivals.has_own_method(place.app)
