"""Answers the lab's requests, which come as JSON lines on stdin."""

import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from . import sizes


def private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes off stdin and stdout.

    Libraries print, and on Windows loading a DLL can block on a stdin that a thread is reading.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def listen(pipe: BinaryIO, inbox: queue.SimpleQueue[dict[str, Any]]) -> None:
    try:
        for line in pipe:
            inbox.put(json.loads(line))
    finally:
        # The system closes the pipe when the lab ends, even by a kill.
        os._exit(0)


def give_way() -> None:
    """Lets the lab go first whenever it has a page to serve."""
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or max(5, process.nice()))


def main(folder: Path, bits: int, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the lab, which then stops us
    give_way()
    requests, replies = private_pipes()
    inbox: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(requests, inbox), daemon=True).start()

    def say(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    try:
        config = json.loads((folder / "config.json").read_bytes())
        sizes.require_memory(config, sizes.stored_bytes(folder), bits)
        from .jobs import Jobs  # after the check, as PyTorch takes seconds to import

        jobs = Jobs(folder, bits, threads, scratch=Path(sys.prefix))
    except Exception as error:
        print(" ".join(f"{type(error).__name__}: {error}".split()), file=sys.stderr, flush=True)
        os._exit(1)
    while True:
        say({"tokens_done": jobs.tokens_done})
        while True:
            for result in jobs.finished():
                say(result)
            try:
                # A seat whose call has just ended is often followed at once by another.
                message = inbox.get(timeout=0.002 if jobs.open else None)
            except queue.Empty:
                break
            if "cancel" in message:
                jobs.open.pop(message["cancel"], None)
            else:
                jobs.add(message)
        jobs.step()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
