"""Rehearses the form's session in a process of its own, which has a database of its own."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping
from typing import IO, cast

from llm_bots.server.form.checking import planned

_MOST_SECONDS = 180
# A session may be running meanwhile, and needs the processor more.
_at_a_time = asyncio.Semaphore(2)


async def start(form: Mapping[str, str]) -> AsyncIterator[str]:
    """Start a rehearsal, and return its lines of JSON, each a further part of the preview."""
    entries = await asyncio.to_thread(planned, form)
    size = entries.require_plan().seating.num_participants
    request = {"name": entries.config["name"], "size": size, "changes": entries.changes}
    return _rehearse(json.dumps(request, default=float))


async def _rehearse(request: str) -> AsyncIterator[str]:
    async with _at_a_time:
        command, pipe = [sys.executable, "-m", "llm_lab.rehearsal"], subprocess.PIPE
        # Not asyncio's own processes, which the server's loop lacks on Windows.
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="ascii")
        deadline = asyncio.get_running_loop().call_later(_MOST_SECONDS, process.kill)
        try:
            with cast(IO[str], process.stdin) as stdin:
                await asyncio.to_thread(stdin.write, request)
            while line := await asyncio.to_thread(cast(IO[str], process.stdout).readline):
                yield line
        finally:  # also when the browser has asked for another preview
            deadline.cancel()
            process.kill()
            process.wait()
