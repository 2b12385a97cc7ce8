"""Uses the mouse and the keyboard as a person would, so that the page's own handlers run."""

import math
from typing import Any

from playwright.async_api import Error

from llm_bots.browser.window import Window
from llm_bots.page import HEIGHT
from llm_bots.page.drawn import Gesture

_PAUSE_MS = 50
# Enough halvings to reach any pixel of a track.
_MOST_NUDGES = 12
_MOST_ARROWS = 50
# A handle that is further from the mouse has snapped to a step.
_SLIP_PIXELS = 3


async def make(window: Window, gestures: list[Gesture]) -> None:
    await window.call("aim", [gesture["path"] for gesture in gestures])
    for place, gesture in enumerate(gestures):
        kind, value = gesture["kind"], gesture["value"]
        if kind == "key":
            await window.call("focusAgain")
            await _key(window, value)
        elif kind == "enter":
            await _enter(window, place, value)
        elif kind == "slide":
            await _slide(window, place, value)
        elif kind == "move":
            await _move_handle(window, place, float(value))
        elif kind == "drag":
            await _drag(window, place, place + 1)
        elif kind == "drop":
            continue
        elif kind == "press":
            await _click(window, place, value)
        elif await window.call("isTicked", place) != value:
            await _click(window, place, None)
    if not window.mouse_is_wanted:
        await window.park_mouse()


async def _click(window: Window, place: int, points: Any) -> None:
    """Click an element. `points` are within it: one to click, or two to drag between."""
    mouse = window.page.mouse
    if not (box := await window.call("point", place)):
        await window.call("click", place)
        return
    window.mouse_is_parked, window.mouse_is_wanted = False, box.get("watchesMouse", False)
    if points and not 0 <= box["y"] + points[0][1] < HEIGHT:
        box["y"] -= await window.call("scrollDown", box["y"] + points[0][1] - HEIGHT / 2)
    spots = [
        (box["x"] + x, box["y"] + y) for x, y in points or [(box["width"] / 2, box["height"] / 2)]
    ]
    if len(spots) == 1:
        if window.mouse_is_wanted or points:
            await mouse.move(*spots[0])
        # A move waits for a frame to be painted, which few handlers need.
        for count in range(1, box.get("clicks", 1) + 1):
            for kind in ("mousePressed", "mouseReleased"):
                await _use_button(window, kind, *spots[0], count=count)
        return
    await mouse.move(*spots[0])
    await mouse.down()
    await mouse.move(*spots[1], steps=4)
    await mouse.up()


async def _use_button(window: Window, kind: str, x: float, y: float, *, count: int = 1) -> None:
    event = {"type": kind, "button": "left", "clickCount": count, "x": x, "y": y}
    await window.devtools.send("Input.dispatchMouseEvent", event)


async def _slide(window: Window, place: int, value: str) -> None:
    """Click a slider and set it, so that the page gets no value but this one.

    The click is needed because some sliders show their handle only then.
    """
    if not (box := await window.call("point", place)):
        await window.call("set", [place, value])
        await window.call("click", place)
        return
    window.mouse_is_parked = False
    middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    await window.call("holdStill", True)
    await _use_button(window, "mousePressed", *middle)
    await window.call("holdStill", False)
    await window.call("set", [place, value])
    await _use_button(window, "mouseReleased", *middle)


async def _drag(window: Window, place: int, onto: int) -> None:
    """Drag an element just past another's middle, so that a sorted list gives it that place."""
    mouse = window.page.mouse
    start, end = await window.call("point", place), await window.call("box", onto)
    if not (start and end):
        return
    window.mouse_is_parked = window.mouse_is_wanted = False
    origin, target = [], []
    for axis, size in (("x", "width"), ("y", "height")):
        origin.append(start[axis] + start[size] / 2)
        middle = end[axis] + end[size] / 2
        direction = (middle > origin[-1] + 1) - (middle < origin[-1] - 1)
        target.append(middle + direction * end[size] / 4)
    await mouse.move(*origin)
    await mouse.down()
    for x, y in ((origin[0] + 3, origin[1] + 3), target, (target[0] + 1, target[1])):
        await window.call("pause", _PAUSE_MS)
        await mouse.move(x, y)
    await window.call("pause", _PAUSE_MS)
    await mouse.up()


async def _enter(window: Window, place: int, text: str) -> None:
    keyboard = window.page.keyboard
    if not await window.call("focus", place):
        await window.call("set", [place, text])
    elif text:
        # One real keystroke is enough for a handler, and a thousand would take seconds.
        if text[:-1]:
            await keyboard.insert_text(text[:-1].replace("\r\n", "\n"))
        await keyboard.type(text[-1])
    else:
        await keyboard.press("Delete")
    await window.call("leave", place)


async def _key(window: Window, key: str) -> None:
    try:
        await window.page.keyboard.press(key)
    except Error as error:
        if "Unknown key" not in error.message:
            raise


async def _move_handle(window: Window, place: int, value: float) -> None:
    """Drag a slider's handle to a value on the scale that js/4-sliders.js gives."""
    await window.call("point", place)
    if not (slider := await window.call("slider", place)):
        return
    window.mouse_is_parked = window.mouse_is_wanted = False
    drag = _Drag(window, place, slider)
    share = (value - slider["least"]) / (slider["most"] - slider["least"])
    await window.page.mouse.move(*(slider["handle"] or drag.point(share)))
    await window.page.mouse.down()
    if slider["along"] is None or drag.is_near(slider["along"], share):
        await drag.stir(share)
    await (drag.to_place(share) if slider["now"] is None else drag.to_value(value))
    await window.page.mouse.up()
    if slider["now"] is not None:
        await drag.finish_by_keys(value)


class _Drag:
    """One drag of a slider's handle. A share is a place on the track, from 0 to 1."""

    def __init__(self, window: Window, place: int, slider: dict[str, Any]) -> None:
        self._window, self._place, self._first = window, place, slider
        self._length = math.dist(*slider["ends"])

    def point(self, share: float) -> list[float]:
        """Return the point on the track at which to press for this share."""
        share = min(max(share, 0), 1 - 0.5 / self._length)
        return [a + share * (b - a) for a, b in zip(*self._first["ends"], strict=True)]

    def is_near(self, one: float, other: float) -> bool:
        return abs(one - other) * self._length < _SLIP_PIXELS

    async def _look(self) -> dict[str, Any]:
        await self._window.call("pause", _PAUSE_MS)
        return await self._window.call("slider", self._place) or self._first

    async def _to(self, share: float) -> dict[str, Any]:
        # Past an end, as a person drags, since a handle may stop a pixel short of the mouse.
        beyond = _SLIP_PIXELS / self._length * ((share >= 1) - (share <= 0))
        ends = zip(*self._first["ends"], strict=True)
        await self._window.page.mouse.move(*(a + (share + beyond) * (b - a) for a, b in ends))
        return await self._look()

    async def stir(self, share: float) -> None:
        """Move the handle away first, or a script hears nothing of one that is to stay put."""
        await self._to(share + math.copysign(0.25, 0.5 - share))

    async def to_place(self, share: float) -> None:
        """Drag to a share, and try the next pixels too, as each script rounds in its own way."""
        along = (await self._to(share))["along"]
        if along is None or along == share or not self.is_near(along, share):
            return
        pixel, misses = math.copysign(1 / self._length, share - along), {share: abs(share - along)}
        for spot in (share + pixel * count for count in range(1, _SLIP_PIXELS + 1)):
            if (share - along) * pixel > 0:
                along = (await self._to(spot))["along"] or 0
                misses[spot] = abs(share - along)
        await self._to(min(misses, key=misses.__getitem__))

    async def to_value(self, value: float) -> None:
        """Drag until the slider holds the value. Its scale may run backwards, or unevenly."""
        first = self._first
        span = first["most"] - first["least"]
        share, low, high = (value - first["least"]) / span, 0.0, 1.0
        held = (first["now"] - first["least"]) / span
        along = held if first["along"] is None else first["along"]
        is_backwards = abs(along - held) > 0.9
        misses: dict[float, float] = {}
        for _ in range(_MOST_NUDGES):
            spot = 1 - share if is_backwards else share
            now = (await self._to(spot))["now"]
            if now is None or now == value:
                return
            misses[spot] = abs(now - value)
            turn = (now - first["now"]) * (spot - along) * (-1 if is_backwards else 1)
            if turn < 0 and not self.is_near(spot, along):
                is_backwards, low, high = not is_backwards, 0.0, 1.0
                share = (value - first["least"]) / span
                continue
            low, high = (share, high) if now < value else (low, share)
            share += (value - now) / span
            share = share if low < share < high else (low + high) / 2
        await self._to(min(misses, key=misses.__getitem__))

    async def finish_by_keys(self, value: float) -> None:
        """Close the last gap with arrow keys, if the track has fewer pixels than values."""
        first, now = self._first, (await self._look())["now"]
        per_pixel = (first["most"] - first["least"]) / self._length
        if now is None or not 0 < abs(now - value) <= _SLIP_PIXELS * per_pixel:
            return
        await self._window.call("focusHandle", self._place)
        keys = ["ArrowUp", "ArrowDown"] if first["isUpright"] else ["ArrowRight", "ArrowLeft"]
        for key, back in (keys, keys[::-1])[:: 1 if now < value else -1]:
            for _ in range(_MOST_ARROWS):
                await self._window.page.keyboard.press(key)
                before, now = now, (await self._look())["now"]
                if now in (value, None):
                    return
                if abs(now - value) > abs(before - value):
                    await self._window.page.keyboard.press(back)
                    now = before
                if now == before:
                    break
