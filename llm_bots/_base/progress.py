"""Shows how far a long command is, in a terminal, a notebook or a log file."""

import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

#: Set for a command whose output `run_study` passes on to a notebook, which can redraw a line.
IN_A_NOTEBOOK = "LLM_LAB_IN_A_NOTEBOOK"

_REDRAW_SECONDS = 0.5
_LEAST_SECONDS, _MOST_SECONDS = 5, 300


class ProgressBar:
    """A line that is redrawn where that is possible, and elsewhere printed ever less often."""

    def __init__(self) -> None:
        self._is_relayed = IN_A_NOTEBOOK in os.environ
        self._redraws = self._is_relayed or sys.stdout.isatty()
        self._started = self._shown = time.monotonic()
        self._bar: tqdm | None = None

    def show(self, state: Callable[[], tuple[float, str]], *, at_once: bool = False) -> None:
        """Show the share that is done and some words, if that is due. Call it often."""
        now = time.monotonic()
        pause = min(max(_LEAST_SECONDS, (now - self._started) / 10), _MOST_SECONDS)
        if self._redraws:
            pause = 0 if at_once else _REDRAW_SECONDS
        if now - self._shown < pause:
            return
        self._shown, (share, words) = now, state()
        try:
            if self._redraws:
                self._draw(share, words)
            else:
                print(words, flush=True)
        except OSError:
            if not self._is_relayed:
                raise
            # The notebook has gone, and nobody could stop the spending.
            sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115 - until the process ends
            self._bar, self._redraws = None, False
            signal.raise_signal(signal.SIGINT)

    def _draw(self, share: float, words: str) -> None:
        if self._bar is None:
            self._bar = tqdm(
                desc=words,
                total=1,
                initial=share,
                file=sys.stdout,
                bar_format="|{bar:10}| {desc}",
                leave=self._is_relayed,
                dynamic_ncols=not self._is_relayed,
            )
        self._bar.n = share
        self._bar.set_description_str(words)

    def close(self) -> None:
        """End the line, so that other text can follow. A later `show` begins a new one."""
        if self._bar is not None:
            self._bar.close()
        self._bar = None
