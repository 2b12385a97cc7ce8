"""Plays a batch of sessions on a server of their own."""

import asyncio
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.storm.browser import client
from benchmarks.storm.experimenter import REST_KEY, Experimenter
from benchmarks.storm.outages import Outages
from benchmarks.storm.provider import Provider
from tests.support.lab import PRODUCTION, Lab, Server
from tests.support.loopback import Loopback
from tests.support.postgres import postgres_server


@dataclass
class BatchRecord:
    sessions: list
    outages: list
    provider_failures: dict
    server_log: str


def play_batch(plan):
    provider = Provider(plan.provider_faults, plan.timer)
    with ExitStack() as stack:
        lab = Lab(stack.enter_context(tempfile.TemporaryDirectory()))
        lab.add_app("plain")
        rooms = [{"name": s.room, "display_name": s.room} for s in plan.sessions if s.room]
        with (lab.folder / "settings.py").open("a", encoding="utf-8") as settings:
            settings.write(f"ROOMS += {rooms!r}\n")
        env = lab.env | PRODUCTION | stack.enter_context(Loopback(provider.answer)).env
        postgres = stack.enter_context(postgres_server()) if plan.database == "postgres" else None
        if postgres:
            env["DATABASE_URL"] = postgres.url
        server = Server(lab, "prodserver", env)
        stack.callback(server.kill)
        server.start()
        outages = Outages(server, postgres)
        sessions = asyncio.run(_play(plan, server.port, outages))
        for session in sessions:
            session.replies = provider.replies[session.name]
            session.failed_calls = provider.failed_calls[session.name]
        return BatchRecord(sessions, outages.past, provider.failures, server.log())


async def _play(plan, port, outages):
    async with client(port, REST_KEY) as http:
        # The first session that names a model makes the server import its SDK, which takes seconds.
        for api in ("openai", "anthropic"):
            settings = {"llm_model": f"{api}:warm-up", "llm_seats": "2"}
            body = {"session_config_name": "plain", "num_participants": 2}
            await http.post(
                "/api/sessions", json=body | {"modified_session_config_fields": settings}
            )
    experimenters = [Experimenter(each, port, outages, plan.timer) for each in plan.sessions]
    await asyncio.gather(
        outages.cause(plan.outages), *(experimenter.run() for experimenter in experimenters)
    )
    return [experimenter.record for experimenter in experimenters]
