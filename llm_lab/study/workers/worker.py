"""Plays the sessions that this worker process is sent, one at a time.

It speaks JSON lines on its standard streams, and ends when they close, however the run ends.
"""

import os
import signal
import sys
import threading
import traceback

from llm_bots._setup.installation import load_project_in_memory
from llm_bots.errors import LabError
from llm_lab.study.workers.link import Link


def main() -> None:
    # Ctrl+C reaches every process in the terminal, and the run decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    link = Link()
    try:
        load_project_in_memory()
        from llm_lab.study.workers.playing import play  # needs the project loaded

        threading.Thread(target=link.listen, daemon=True).start()
        while True:
            link.send(kind="ended", exports=play(link.jobs.get(), link))
    except (LabError, SystemExit) as error:
        link.send(kind="failed", problem=str(error))
    except Exception:
        link.send(kind="failed", problem=traceback.format_exc())
    sys.stdout.flush()
    os._exit(1)


if __name__ == "__main__":
    main()
