"""Drags the handle of a slider that a script has built, and watches where it comes to rest."""

import math
from typing import Any

from llm_bots.browser.window import Window

_PAUSE_MS = 50
# Enough halvings to reach any pixel of a track.
_MOST_NUDGES = 12
_MOST_ARROWS = 50
# A handle that is further from the mouse has snapped to a step.
_SLIP_PIXELS = 3


async def move_handle(window: Window, place: int, value: float) -> None:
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
