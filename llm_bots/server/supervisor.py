"""Runs the seats in a server, for as long as that server holds the lease."""

import asyncio
import logging
from contextlib import suppress

from llm_bots._base.environment import load_env
from llm_bots.journal import calls, helps
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import timers
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.repairs.releases import Alarm
from llm_bots.otree_internals.sharing import Lease, Relay, is_postgres
from llm_bots.seat.engine import Engine
from llm_bots.server import absence, handover, helping, patience

logger = logging.getLogger("llm_bots")

_SWEEP_SECONDS = 2
# Heroku kills a dyno 30 s after asking it to stop.
_GRACE_SECONDS = 20


class Supervisor:
    """The server's loop that starts seats and helpers, and checks on people's waits."""

    def __init__(self) -> None:
        self._engine = Engine(attended=True)
        self._lease = Lease()
        self._relay = Relay()
        self._holds_lease = False
        self._wanted: list[helps.Help] = []
        self._alarm: Alarm | None = None

    def wake(self) -> None:
        """Have the seats looked at now. It is safe from any thread."""
        if self._alarm:
            self._alarm.ring()

    def reload_keys(self) -> None:
        load_env()
        self._engine.reconnect()

    async def serve(self) -> None:
        self._alarm = Alarm()
        try:
            while True:
                try:
                    await self._sweep()
                except Exception:
                    logger.exception("The seats could not be checked; trying again")
                await self._alarm.sleep(_SWEEP_SECONDS)
        finally:
            await self._engine.stop_seats(_GRACE_SECONDS)
            await self._engine.close()
            with suppress(Exception):  # it ends with the process in any case
                await asyncio.wait_for(under_lock(self._lease.give_up), _SWEEP_SECONDS)

    async def _sweep(self) -> None:
        # Only once the work is stored: a database that goes away has it done again.
        self._holds_lease = await under_lock(self._look_around, FOR_A_PERSON)
        if self._holds_lease:
            await self._engine.start_ready_seats()
            self._engine.start_helpers(self._wanted)
            await absence.skip_those_who_are_away()
        elif self._engine.tasks:
            # Another server took over while this one's connection was down.
            await self._engine.stop_seats(_GRACE_SECONDS)

    def _look_around(self) -> bool:
        if is_postgres():
            self._relay.pass_on()
        if holds_lease := self._lease.take():
            if not self._holds_lease:
                calls.store.mark_interrupted()
            handover.retry_holding_seats()
            patience.look()
            wanted = helps.rows.all(state="wanted")
            self._wanted = [row for row in wanted if not timers.is_paused(row.session_code)]
            helping.keep_time_for_delegates(self._wanted)
        return holds_lease
