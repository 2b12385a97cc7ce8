"""`llm-lab view`: read a study or a session's downloads in the browser."""

import gc
import threading
import webbrowser
from contextlib import suppress

from llm_bots import LabError
from llm_lab.cli import options
from llm_lab.tools.view.index import Index
from llm_lab.tools.view.server import make_server


def run(paths: options.Sources, /, *, port: int = 0, no_browser: bool = False) -> None:
    """Read the screens, replies and reasons in a browser.

    Args:
        port: The port to listen on (default: a free one).
        no_browser: Only print the address.
    """
    gc.disable()  # all that the index makes is kept, so looking for garbage only slows it
    try:
        index = Index(paths)
    except OSError as error:
        raise LabError(f"{error.filename} cannot be read: {error.strerror}.") from None
    finally:
        gc.freeze()
        gc.enable()
    title = ", ".join(path.resolve().name for path in paths)
    with make_server(index, title, port) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/"
        print(f"Open {address} to read it. Stop with Ctrl+C.", flush=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
