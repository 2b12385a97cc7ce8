"""oTree's websockets, as its admin pages use them."""

import asyncio
import json

from websockets.legacy.client import connect


def exchange(server, path, message, until):
    """Send a message, and give the first answer that has the key `until`, or an error."""

    async def talk():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await socket.send(json.dumps(message))
            while not {until, "error"} & (answer := json.loads(await socket.recv())).keys():
                pass
            return answer

    return asyncio.run(talk())
