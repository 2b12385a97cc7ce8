"""What the experimenter's console shows and does."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from llm_bots import baselines, checks
from llm_bots.config import DEFAULTS, Asking, clean
from llm_bots.environment import named_model
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.journal import calls, seats, sessions, visitors
from llm_bots.journal.calls import Call
from llm_bots.journal.seats import Seat
from llm_bots.live import handover
from llm_bots.live.charts import charts
from llm_bots.live.supervisor import Supervisor
from llm_bots.live.watch import people_in_silence, waiting_people
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.database import FOR_A_PERSON, turn
from llm_bots.otree_internals.participants import Progress
from llm_bots.otree_internals.sessions import change_config, config_of
from llm_bots.seating import preflight
from llm_bots.seating.plan import check_baselines
from llm_bots.talk.pace import OUT_OF_TURNS

_SIMPLE_ACTIONS = {
    "pause": handover.pause,
    "retry": handover.retry,
    "hand_back": handover.to_person,
}
_ACTIONS = (*_SIMPLE_ACTIONS, "model", "caps")
_CAPS = ("llm_budget_usd", "llm_max_calls")


def state(session: Any) -> dict[str, Any]:
    config = DEFAULTS | session.config
    seated, progress = seats.of_session(session.code), participants.progress(session.code)
    usage, errors = calls.by_seat(session.code), calls.last_errors(session.code)
    alerts = [
        f"P{seat.id_in_session} has waited for {seconds:.0f} s."
        for seat, seconds in waiting_people(seated, progress)
        if seconds >= config["llm_alert_seconds"]
    ]
    alerts += [
        f"P{seat.id_in_session} has been on a live page for {seconds:.0f} s with no message."
        for seat, seconds in people_in_silence(seated, progress)
        if seconds >= config["llm_alert_seconds"]
    ]
    alerts += [
        f"P{seat.id_in_session} {seat.error}" for seat in seated if seat.error == OUT_OF_TURNS
    ]
    if paused := [f"P{seat.id_in_session}" for seat in seated if seat.state == "paused"]:
        alerts.append(f"Paused: {', '.join(paused[:20])}{'…' if len(paused) > 20 else ''}")
    default_model = named_model() or baselines.default_for(config["app_sequence"])
    return {
        "alerts": alerts,
        "seats": [
            _row(seat, progress[code], usage.get(code), seat.error or errors.get(code, ""))
            for seat in seated
            if (code := seat.participant_code)
        ],
        "totals": calls.totals(session.code),
        "caps": {key: config[key] for key in _CAPS},
        "in_lobby": sum(
            visitor.status == "waiting" and time.time() - visitor.last_seen < 10
            for visitor in visitors.of_session(session.code)
        ),
        "default_model": checks.names(config["llm_model"] or default_model)[0],
        "charts": charts(session.code),
    }


def _row(
    seat: Seat, place: Progress, usage: Mapping[str, Any] | None, error: str
) -> dict[str, Any]:
    words = {
        "open": "not arrived",
        "held": "waits for a person",
        "paused": "paused",
        "done": "finished",
    }
    is_priced = usage and usage["priced"]
    return {
        "number": seat.id_in_session,
        "label": place.label,
        "kind": seat.kind,
        "model": seat.model,
        "replaces": seat.replaces,
        "can_hand_back": bool(seat.replaces and seat.can_hand_back),
        "state": words.get(seat.state, "waiting" if place.is_waiting else "deciding"),
        "page": f"{place.page} ({min(place.page_index, place.last_index)}/{place.last_index})",
        "seconds": None
        if seat.state == "done" or not place.since
        else int(time.time() - place.since),
        "error": error,
        "tokens": usage["input_tokens"] + usage["output_tokens"] if usage else None,
        "cost_usd": usage["cost_usd"] if usage and is_priced else None,
    }


def transcript(session: Any, number: int) -> list[Call]:
    seat = next((s for s in seats.of_session(session.code) if s.id_in_session == number), None)
    return calls.of_seat(seat.participant_code) if seat else []


async def act(supervisor: Supervisor, session_code: str, form: Mapping[str, str]) -> None:
    """Runs without oTree's lock, as checking a model waits on the network."""
    action, model = form.get("action", ""), form.get("model", "").strip()
    if action not in _ACTIONS:
        raise SettingError.about("action", action, allowed(_ACTIONS))
    config = await turn(partial(config_of, session_code), FOR_A_PERSON)
    if action in ("retry", "model"):
        supervisor.reload_keys()
    trials: list[Call] = []
    if action == "caps":
        config |= {key: form.get(key, "") for key in _CAPS}
        clean(config)
        in_use = {seat.model for seat in await turn(partial(seats.of_session, session_code))}
        names = [name for name in in_use if name and not baselines.is_baseline(name)]
        await asyncio.to_thread(
            preflight.check_prices, names, Asking.from_config(config).budget_usd
        )
    elif action == "model" and baselines.is_baseline(model):
        check_baselines([model], config["app_sequence"])
    elif action == "model":
        trials = await asyncio.to_thread(
            preflight.check_models, [model], Asking.from_config(config)
        )

    def work() -> None:
        sessions.add_trial_calls(session_code, trials)
        if action == "caps":
            change_config(session_code, {key: config[key] for key in _CAPS})
            return
        which = form.get("seat", "")
        if (action, which) == ("model", "all"):
            sessions.set_later_model(session_code, model)
        for seat in _chosen(session_code, which, action):
            if action == "model":
                handover.to_machine(seat, model)
            else:
                _SIMPLE_ACTIONS[action](seat)

    await turn(work, FOR_A_PERSON)
    supervisor.wake()


def _chosen(session_code: str, which: str, action: str) -> list[Seat]:
    """One seat by its number, or `all` the machines to which the action applies."""
    seated = seats.of_session(session_code)
    if which == "all":
        states = {"pause": ["ready"], "retry": ["paused"]}.get(action, ["held", "ready", "paused"])
        return [s for s in seated if s.state in states and not (s.is_extra and action == "model")]
    chosen = [seat for seat in seated if str(seat.id_in_session) == which]
    if not chosen:
        raise LabError(f"There is no seat {which!r}. Allowed: 1 to {len(seated)}, or all.")
    return chosen
