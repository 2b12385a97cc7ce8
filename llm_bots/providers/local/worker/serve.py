"""Runs in the local environment: answers JSON lines on stdin, a batch at a time."""

import json
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

# Seats that were woken together arrive within this of each other.
GATHER_SECONDS = 0.1


def private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes off stdin and stdout.

    Libraries print, and on Windows loading a DLL can block on a stdin that a thread is reading.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


class Inbox:
    def __init__(self, pipe: BinaryIO) -> None:
        self.cancelled: set[int] = set()
        self._requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(pipe,), daemon=True).start()

    def next_batch(self, size: int) -> list[dict[str, Any]]:
        batch = [self._requests.get()]
        with suppress(queue.Empty):
            while len(batch) < size:
                batch.append(self._requests.get(timeout=GATHER_SECONDS))
        return [request for request in batch if request["id"] not in self.cancelled]

    def _listen(self, pipe: BinaryIO) -> None:
        try:
            for line in pipe:
                message = json.loads(line)
                if "cancel" in message:
                    self.cancelled.add(message["cancel"])
                else:
                    self._requests.put(message)
        finally:
            # The system closes the pipe when the lab ends, even by a kill.
            os._exit(0)


def main(folder: str, batch_size: int, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the lab, which then stops us
    requests, replies = private_pipes()
    inbox = Inbox(requests)

    def say(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    try:
        if TYPE_CHECKING:
            from llm_bots.providers.local.worker.decoding import Decoder
        else:
            from decoding import Decoder
        decoder = Decoder(folder, threads)
    except Exception as error:
        print(" ".join(f"{type(error).__name__}: {error}".split()), file=sys.stderr, flush=True)
        os._exit(1)
    while True:
        say({"state": "idle"})
        batch = inbox.next_batch(batch_size)
        say({"state": "busy"})
        for reply in decoder.answer(batch, inbox.cancelled):
            say(reply)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
