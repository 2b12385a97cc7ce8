"""Uses the mouse and the keyboard as a person would, so that the page's own handlers run."""

from typing import Any

from playwright.async_api import Error

from llm_bots.browser import sliding
from llm_bots.browser.window import Window
from llm_bots.page import HEIGHT
from llm_bots.page.drawn import Gesture

_DRAG_PAUSE_MS = 50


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
            await sliding.move_handle(window, place, float(value))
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
        await window.call("pause", _DRAG_PAUSE_MS)
        await mouse.move(x, y)
    await window.call("pause", _DRAG_PAUSE_MS)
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
