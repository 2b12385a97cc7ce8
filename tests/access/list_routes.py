"""Prints the server's table of routes, with the audience of each. Runs in a lab."""

import json
import sys

sys.argv = ["otree", "prodserver"]

from otree.main import setup  # noqa: E402

setup()

from otree.asgi import app  # noqa: E402

from llm_bots.otree_internals.access import audiences  # noqa: E402

routes = [
    {
        "name": route.name,
        "path": route.path_format,
        "is_socket": type(route).__name__ == "WebSocketRoute",
        "audience": audiences.stated(route),
    }
    for route in app.router.routes
]
print(json.dumps(routes))
