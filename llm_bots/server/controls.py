"""Carries out what the experimenter asks for with the console's buttons."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from llm_bots import checks
from llm_bots.calls.record import Call
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.journal import activity, calls, events, seats, sessions, stops, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import timeouts, timers, visits, watching
from llm_bots.otree_internals.jobs import URGENT
from llm_bots.otree_internals.sessions import change_config, config_of
from llm_bots.seating import preflight
from llm_bots.seating.plan import check_baselines
from llm_bots.server import absence, handover, intercom, lobby
from llm_bots.server.supervisor import Supervisor
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.shared import Asking, clean

CAPS = ("llm_budget_usd", "llm_max_calls")
_MOST_ADDED_SECONDS = 3600

_ON_A_SEAT = {"pause": handover.pause, "retry": handover.retry, "hand_back": handover.to_person}
_ON_THE_SESSION: dict[str, Callable[[str], None]] = {
    "pause_session": stops.pause,
    "resume_session": stops.resume,
}
_OTHERS = ("model", "caps", "add_time", "advance", "message", "close_call")
_ACTIONS = (*_ON_A_SEAT, *_ON_THE_SESSION, *_OTHERS)
_NONE_STUCK = f"is paused, holds, or has had no reply for {activity.SLOW_SECONDS} s"
_NO_SEAT = {
    "pause": "No machine is at play, so none was paused.",
    "retry": f"No seat {_NONE_STUCK}, so none was retried.",
    "hand_back": "No machine is at play, so no seat was handed back.",
    "model": (
        f"No seat was changed, as none that could take this model has another, {_NONE_STUCK}. "
        "Later replacements will get it."
    ),
}


async def act(supervisor: Supervisor, form: Mapping[str, str], session_code: str) -> None:
    """Carry out one button's action. It holds no lock while a model is checked over the network."""
    action, model = form.get("action", ""), form.get("model", "").strip()
    if action not in _ACTIONS:
        raise SettingError.about("action", action, allowed(_ACTIONS))
    config = await under_lock(partial(config_of, session_code), URGENT)
    if action in ("retry", "model"):
        supervisor.reload_keys()
    trials: list[Call] = []
    if action == "caps":
        config |= {key: form.get(key, "") for key in CAPS}
        clean(config)
        in_use = {seat.model for seat in await under_lock(partial(seats.of_session, session_code))}
        names = [name for name in in_use if name and is_language_model(name)]
        await asyncio.to_thread(
            preflight.check_prices, names, Asking.from_config(config).budget_usd
        )
    elif action == "model" and not is_language_model(model):
        check_baselines([model], config["app_sequence"])
    elif action == "model":
        trials = await asyncio.to_thread(
            preflight.check_models, [model], Asking.from_config(config)
        )

    def work() -> str:
        """Apply the action, and return what to say if it applied to no seat."""
        applied = True
        calls.add_trials(session_code, trials)
        which = form.get("seat", "")
        if action == "caps":
            change_config(session_code, {key: config[key] for key in CAPS})
            for seat in seats.of_session(session_code):
                if seat.retry_at:
                    handover.retry(seat)
        elif action in _ON_THE_SESSION:
            _ON_THE_SESSION[action](session_code)
        elif action == "add_time":
            given = {"seconds": form.get("seconds", "")}
            seconds = checks.whole_number(given, "seconds", 1, _MOST_ADDED_SECONDS)
            _add_time(session_code, which or "all", seconds)
        elif action == "message":
            chosen = _one_or_all(session_code, which)
            intercom.send(chosen, form.get("text", ""), is_reply=which != "all")
        elif action == "close_call":
            intercom.close_call(_one(session_code, which), "experimenter")
        elif action == "advance":
            _advance(_one(session_code, which), form.get("page_index"))
        elif action == "model":
            if which == "all":
                sessions.set_later_model(session_code, model)
            applied = _give_model(session_code, which, model)
        else:
            applied = bool(chosen := _chosen(session_code, which, action))
            for seat in chosen:
                _ON_A_SEAT[action](seat)
        watching.announce(session_code)
        return "" if applied else _NO_SEAT[action]

    remark = await under_lock(work, URGENT)
    supervisor.wake()
    if remark:
        raise LabError(remark)


def _give_model(session_code: str, which: str, model: str) -> bool:
    """Give the seats this model, and say whether there were any.

    For a stuck seat that has the model already, it is a retry.
    """
    stuck = {seat.participant_code for seat in _stuck(session_code)}
    chosen = _chosen(session_code, which, "model")
    if which == "all":
        chosen = [
            seat
            for seat in chosen
            if (seat.participant_code in stuck if seat.model == model else not seat.is_extra)
        ]
    for seat in chosen:
        if seat.model == model and seat.participant_code in stuck:
            handover.retry(seat)
        else:
            handover.to_machine(lobby.count_as_come(seat), model)
    return bool(chosen)


def _add_time(session_code: str, which: str, seconds: int) -> None:
    """Add time to people's pages, to the wait before they are replaced, and to the lobby."""
    for seat in _one_or_all(session_code, which):
        has_timer = timers.extend(participants.find(seat.participant_code), seconds)
        if has_timer or seat.state in ("open", "present"):
            events.add(seat, "time_added", str(seconds))
    for visitor in visitors.of_session(session_code) if which == "all" else ():
        if visitor.status == "waiting":
            visitor.seconds_added = (visitor.seconds_added or 0) + seconds
            visitors.save(visitor)


def _advance(seat: Seat, shown_index: str | None) -> None:
    """Move this one seat past its page, with no decision. A paused seat stays paused."""
    name, code = f"P{seat.id_in_session}", seat.participant_code
    if seat.state == "held":
        raise LabError(f"{name} has not begun: it waits for a person to arrive.")
    if seat.state == "open" and config_of(seat.session_code).get("llm_online"):
        raise LabError(f"{name} is empty, and the lobby will fill it. You can hand it to a model.")
    if shown_index and shown_index != str(participants.progress_of(code).page_index):
        raise LabError(f"{name} has gone on by itself meanwhile, and was not moved.")
    page = visits.open_page(code)
    if isinstance(page, visits.OnWaitPage):
        raise LabError(f"{name} is waiting for others. Move on the seat that it waits for.")
    seat = seats.find(code) or seat  # opening its last page has ended it
    if not isinstance(page, visits.Shown) or (seat.state == "done" and page.is_last):
        raise LabError(f"{name} has finished.")
    absence.turn_without_a_decision(seat, page.page_index, "advanced")
    if (now := seats.find(code)) and now.kind != "human":
        visits.open_page(code)
        handover.after_advance(now)
    else:
        visits.pass_wait_pages(code)
        timeouts.open_page_later(participants.find(code))
    participants.reload_browser(code)


def _one(session_code: str, which: str) -> Seat:
    seated = seats.of_session(session_code)
    for seat in seated:
        if str(seat.id_in_session) == which:
            return seat
    raise LabError(f"There is no seat {which!r}. Allowed: 1 to {len(seated)}.")


def _one_or_all(session_code: str, which: str) -> list[Seat]:
    return seats.of_session(session_code) if which == "all" else [_one(session_code, which)]


def _chosen(session_code: str, which: str, action: str) -> list[Seat]:
    """Return one seat by its number, or for `all` the machines to which the action applies."""
    if which != "all":
        return [_one(session_code, which)]
    if action == "retry":
        return _stuck(session_code)
    states = ["ready"] if action == "pause" else ["held", "ready", "paused"]
    return [seat for seat in seats.of_session(session_code) if seat.state in states]


def _stuck(session_code: str) -> list[Seat]:
    """Return the machines that are paused, that hold, or whose call hangs."""
    awaited = activity.awaited_calls(session_code, participants.progress(session_code))
    hung = {code for code, call in awaited.items() if call.is_slow}
    return [
        seat
        for seat in seats.of_session(session_code)
        if seat.state == "paused"
        or (seat.state == "ready" and (seat.holding_since or seat.participant_code in hung))
    ]
