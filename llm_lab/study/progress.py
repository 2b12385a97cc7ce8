"""Shows how far a run is, what it has spent and how long it may yet take."""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping

from llm_bots._base.progress import ProgressBar
from llm_lab.study.design.cells import Session


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:.0f} days"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class StudyProgress:
    def __init__(
        self,
        sessions: Mapping[str, Session],
        finished: Collection[str],
        spending: Callable[[], str],
    ) -> None:
        self._sessions = sessions
        self._spending = spending
        self._shares = dict.fromkeys(finished, 1.0)
        self._finished = len(finished)
        self._size = sum(session.participants for session in sessions.values())
        self._started, self._share_at_start = time.monotonic(), self._share()
        self._bar = ProgressBar()
        #: Shown in place of the time left, while that depends on someone else.
        self.waiting_for = ""
        #: Gives the rate limits that have been found.
        self.rates: Callable[[], list[str]] = list

    def name_of(self, code: str) -> str:
        session = self._sessions[code]
        return f"{session.cell} (replication {session.replication}, part {session.part})"

    def advance(self, code: str, share: float) -> None:
        self._shares[code] = share

    def finish(self, code: str) -> None:
        self._shares[code] = 1
        self._finished += 1
        self._bar.show(self._state, at_once=True)

    def say(self, text: str) -> None:
        self._bar.close()
        print(text, flush=True)

    async def show(self) -> None:
        """Keeps the progress in sight until it is cancelled."""
        try:
            while True:
                await asyncio.sleep(0.5)
                self._bar.show(self._state)
        finally:
            self._bar.close()

    def _state(self) -> tuple[float, str]:
        share = self._share()
        parts = [f"{share:.0%}", f"{self._finished}/{len(self._sessions)} sessions"]
        parts += [self._spending(), *self.rates()]
        if self.waiting_for:
            parts.append(self.waiting_for)
        elif share < 1 and (gained := share - self._share_at_start) > 0:
            left = (time.monotonic() - self._started) * (1 - share) / gained
            parts.append(f"about {duration(left)} left")
        return share, ", ".join(parts)

    def _share(self) -> float:
        done = sum(self._sessions[code].participants * s for code, s in self._shares.items())
        return done / self._size
