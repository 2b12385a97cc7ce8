"""Runs one seat's page in the browser.

Time and chance are the lab's, so a page follows from its start and the events since. A tab can
therefore give up its window, or lose it in a crash, and come back to the same state in another.
"""

import asyncio
import base64
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from llm_bots.browser import hands
from llm_bots.browser.chromium import chromium
from llm_bots.browser.limits import script_seconds
from llm_bots.browser.window import Start, Troubles, Window
from llm_bots.errors import LabError
from llm_bots.page.drawn import Gesture

logger = logging.getLogger("llm_bots")

T = TypeVar("T")
Event = dict[str, Any]


class ScriptFailure(Exception):
    """Raised when the page hung or the browser died, twice in a row."""


@dataclass(frozen=True)
class State:
    """A page's state after it has run for a while. Times are milliseconds since it loaded."""

    now: int = 0
    #: A count that changes whenever the screen may have.
    changes: int = -1
    #: When the page's next timer runs, and its next that was set for over a second.
    next_timer: int | None = None
    next_delay: int | None = None
    #: Since the last state: what went to `liveSend`, as JSON, and what pop-up boxes said.
    sent: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    #: Whether the browser refused to send the form.
    is_refused: bool = False
    reloads: bool = False
    #: Whether the page has tried to keep a connection open to another server.
    calls_out: bool = False
    #: The kinds of gap that its scripts have met, such as `sound`.
    lacks: list[str] = field(default_factory=list)
    #: The form's names and values, once it has been sent.
    posted: list[list[str]] | None = None
    storage: dict[str, Any] = field(default_factory=dict)
    #: What oTree's timer says, if a person sees it.
    timer_words: str = ""
    #: What the hidden inputs hold.
    hidden: list[str] = field(default_factory=list)
    #: Whether a live message could have any effect on the page.
    receives: bool = True

    @property
    def has_ended(self) -> bool:
        return self.posted is not None or self.reloads


class Tab:
    """One seat's page, with the events from which it can be rebuilt in any window."""

    def __init__(self, start: Start) -> None:
        self.events: list[Event] = []
        self.state = State()
        self.troubles = Troubles()
        self._start = start
        #: Marks a window as this tab's. With a new token, the tab gives that window up.
        self._token = object()
        self._window: Window | None = None

    @property
    def causes(self) -> int:
        """How often it has been given gestures or live messages."""
        return sum(bool(event.get("gestures") or event.get("received")) for event in self.events)

    async def run(self, until: int, received: Sequence[Any] = (), seen: int | None = None) -> State:
        """Deliver live messages, and let time pass.

        If `seen` is a state's `changes`, stop as soon as the screen has come to rest in another
        state.
        """
        event = {"until": until, "received": list(received)}
        result = await self._use(lambda window: _play(window, event | {"seen": seen}))
        self.events.append(event | {"until": result["now"], "timers": result.pop("timers")})
        self.state = State(**result)
        return self.state

    async def act(self, gestures: Sequence[Gesture]) -> None:
        event = {"gestures": list(gestures)}
        await self._use(lambda window: _play(window, event))
        self.events.append(event)

    async def would_cancelling_decide(self) -> bool | None:
        """Say whether the last gestures would send something if their `confirm` were cancelled.

        Return `None` if no such box has come. The tab is left as it was.
        """
        if not await self._use(lambda window: window.call("hasConfirmed")):
            return None
        last, before = self.events[-1], self.state
        self.go_back(len(self.events) - 1, before)
        await self._use(lambda window: window.call("cancelBoxes"))
        await self.act(last["gestures"])
        cancelled = await self.run(before.now)
        self.go_back(len(self.events) - 1, before)
        return cancelled.posted is not None or bool(cancelled.sent)

    async def describe(self) -> dict[str, Any]:
        return dict(json.loads(await self._use(lambda window: window.call("describe"))))

    async def picture(self, path: str) -> bytes:
        async def take(window: Window) -> bytes:
            frame = await window.call("frame", path)
            if "png" not in frame:
                asked = {"clip": frame["clip"], "captureBeyondViewport": not frame["fits"]}
                shot = await window.devtools.send(
                    "Page.captureScreenshot", asked | {"optimizeForSpeed": True}
                )
                frame["png"] = shot["data"]
                await window.call("scrollBack")
            return base64.b64decode(frame["png"])

        return await self._use(take)

    def go_back(self, events: int, state: State) -> None:
        """Undo all but the first so many events, after which the page was in this state."""
        self.close()
        del self.events[events:]
        self.state, self._token = state, object()

    def close(self) -> None:
        if self._window and self._window.tab is self._token:
            self._window.is_free = True

    async def _use(self, work: Callable[[Window], Awaitable[T]]) -> T:
        for tries_left in (1, 0):
            try:
                return await chromium().do(self._in_a_window(work))
            except LabError:
                raise
            except Exception as error:  # Playwright's driver dies with a bare Exception
                words = str(error).partition("\n")[0] or f"no answer in {script_seconds()} s"
                if not tries_left:
                    raise ScriptFailure(words) from error
                logger.warning("The browser failed (%s). Trying the page again.", words)
        raise AssertionError

    async def _in_a_window(self, work: Callable[[Window], Awaitable[T]]) -> T:
        is_patient = self._start.is_patient and not self._window
        async with chromium().window(self._token, is_patient=is_patient) as window:
            window.is_free, self._window = False, window
            if window.tab is not self._token:
                window.tab = self._token
                await asyncio.wait_for(window.load(self._start), script_seconds())
                for event in self.events:
                    await asyncio.wait_for(_play(window, event), script_seconds())
            result = await asyncio.wait_for(work(window), script_seconds())
            self.troubles = window.troubles
            return result


async def _play(window: Window, event: Event) -> Any:
    if "gestures" in event:
        return await hands.make(window, event["gestures"])
    return await window.call("run", event)
