"""Tracks what a seat sees in its tab, and what of that it has not been told yet."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from llm_bots.language import gettext
from llm_bots.otree_internals.files import has_static_file
from llm_bots.page.drawn import Drawn, Node, drawings_in, read_drawn
from llm_bots.page.gaps import Gap, file_gap, page_gap
from llm_bots.page.view import View
from llm_bots.providers.base import Image
from llm_bots.seat import images, seeing
from llm_bots.seat.reading import Reader, Reading
from llm_bots.seat.scripted import changes

if TYPE_CHECKING:
    from llm_bots.browser.tab import Tab

_TICK_MS = 1500
_NOTHING = Drawn(View(""), (), {}, takes_keys=False)


@dataclass(frozen=True)
class Frame:
    """One state of the screen."""

    drawn: Drawn = _NOTHING
    images: tuple[Image, ...] = ()
    #: The tab's count of changes.
    changes: int = -1
    at_ms: int = 0
    #: How many gestures and live messages the tab had had.
    causes: int = 0

    @property
    def lines(self) -> tuple[str, ...]:
        view = self.drawn.view
        return (*([f"# {view.title}"] if view.title else ()), *(b.text for b in view.blocks))

    @property
    def controls(self) -> set[str]:
        return {*self.drawn.entries, *(button.label for button in self.drawn.buttons)}

    @property
    def looks(self) -> tuple[object, ...]:
        return self.lines, self.controls, self.images


class Sight:
    """The screens of one seat's tab: the present one, the last told, and those between."""

    def __init__(self, page: Reading, reader: Reader) -> None:
        self._page, self._is_live = page, page.has_turns
        self._takes_pictures = reader.remembers and reader.asking.sends_images
        self._sends_moving = reader.asking.script_rules > 1
        self.frame = Frame()
        #: The frames since the seat was last told, with what pop-up boxes said between them.
        self.untold: list[Frame | str] = []
        self.told = Frame()
        #: The names of the controls that are no fields of oTree's form.
        self.names: dict[str, str] = {}
        self.unseen: dict[str, None] = {}
        self.gaps: dict[Gap, None] = {}
        #: The shapes of the lines that change by themselves, as a countdown does.
        self._ticking: set[str] = set()
        self._pictures: dict[tuple[str, int], tuple[Image, ...]] = {}
        self._last_pictures: dict[str, tuple[Image, ...]] = {}
        self._numbers: dict[str, int] = {}
        #: Whether a live page has looked different at any time since the seat was last told.
        self._has_strayed = False

    async def look(self, tab: "Tab") -> bool:
        """Read the screen, and say whether a person would notice a change since the last look."""
        described = await tab.describe()
        drawings = drawings_in(described)
        taken = [await self._picture(tab, one, place) for place, one in enumerate(drawings)]
        shown, chats = self._page.shown, self._page.view.chats
        drawn = read_drawn(described, shown.form, chats, self._name_for, is_live=self._is_live)
        found, lacking, gaps = seeing.images_of(
            shown, drawn.view, sends=self._takes_pictures, sends_moving=self._sends_moving
        )
        pictured = [
            replace(image, mark=image.mark or drawing["mark"])
            for strips, drawing in zip(taken, drawings, strict=True)
            if "mark" in drawing
            for image in strips
        ]
        if self._takes_pictures:
            if max(len(drawings), len(pictured)) > seeing.MAX_IMAGES:
                gaps.append(page_gap(shown.name, "image"))
            behind = (one for drawing in drawings for one in drawing["backgrounds"])
            gaps += [file_gap(shown.name, one) for one in behind if not has_static_file(one)]
        elif drawings:
            lacking.append("a drawing")
        self.unseen |= dict.fromkeys([*drawn.view.unseen, *lacking])
        self.gaps |= dict.fromkeys(gaps)
        moment = (tab.state.changes, tab.state.now, tab.causes)
        before, self.frame = self.frame, Frame(drawn, (*found, *pictured), *moment)
        self._note_what_ticks(before)
        if self._is_live:
            self._keep_what_has_passed(before)
        return before.looks != self.frame.looks

    def _keep_what_has_passed(self, before: Frame) -> None:
        """Note the lines that flashed up between turns, since a person would have seen them."""
        self._has_strayed |= not self._is_as_told
        known = set(map(changes.shape_of, (*self.told.lines, *self.frame.lines)))
        for line in before.lines:
            if not (
                changes.shape_of(line) in known or changes.has_its_like(line, self.frame.lines)
            ):
                self.untold.append(gettext("[Shown for a while: {line}]", line=line))

    def _note_what_ticks(self, before: Frame) -> None:
        """Note the lines whose number moves at a clock's pace, with no press or message."""
        frame = self.frame
        is_prompt = before.causes == frame.causes and frame.at_ms - before.at_ms <= _TICK_MS
        if is_prompt and len(before.lines) == len(frame.lines):
            for old, new in zip(before.lines, frame.lines, strict=True):
                if (step := changes.step_between(old, new)) and abs(step) <= 1:
                    self._ticking.add(changes.shape_of(new))

    def _still(self, frame: Frame) -> list[str]:
        return [line for line in frame.lines if changes.shape_of(line) not in self._ticking]

    def has_shown_more(self, before: Frame, entered: Iterable[str]) -> bool:
        """Say whether anything has come since `before` but a tick or an echo of `entered`."""
        echoes, still = list(entered), self._still(before)
        return any(
            isinstance(one, str)
            or one.images != before.images
            or changes.shows_more(still, self._still(one), echoes)
            for one in (*self.untold, self.frame)
        )

    def has_replaced(self, before: Frame) -> bool:
        """Say whether the screen has another stimulus than it had, and not just more or less."""
        old, new = set(before.images), set(self.frame.images)
        has_other_picture = bool(old - new and new - old)
        return has_other_picture or changes.replaces(self._still(before), self._still(self.frame))

    def without_clocks(self, frame: Frame) -> tuple[object, ...]:
        """Return a frame's looks without the lines that only tell the time."""
        ticking = (line for line in frame.lines if changes.shape_of(line) in self._ticking)
        clocks = set(filter(changes.tells_time, ticking))
        return (
            tuple(t for t in frame.lines if t not in clocks),
            frozenset(frame.controls),
            frame.images,
        )

    @property
    def has_a_clock(self) -> bool:
        return len(self._still(self.frame)) < len(self.frame.lines)

    @property
    def has_news(self) -> bool:
        return bool(self.untold) or self.told.looks != self.frame.looks

    @property
    def _is_as_told(self) -> bool:
        return self.without_clocks(self.frame) == self.without_clocks(self.told)

    @property
    def has_more_than_the_time(self) -> bool:
        return bool(self.untold) or not self._is_as_told

    def begin_with(self, first: Frame) -> None:
        """Count this frame as told, since the seat gets it as the page's screen."""
        self.told, self._has_strayed = first, False

    def take_news(self) -> tuple[list[str], list[Image]]:
        """Return the lines and images that the seat has yet to be told, and count them as told."""
        lines: list[str] = []
        shown: list[Image] = []
        if self._has_strayed and self._is_as_told:
            self.told = Frame()  # the next trial may look like the last, and is told all the same
        self._has_strayed = False
        items = [*self.untold, self.frame]
        for before, item, after in zip([self.told, *items], items, [*items[1:], ""], strict=False):
            if isinstance(item, str):
                lines.append(item)
            elif not _is_passed_through(before, item, after):
                lines += changes.difference(self.told.lines, item.lines, self._ticking)
                shown += [image for image in item.images if image not in self.told.images]
                self.told = item
        self.untold = []
        return lines, shown[-seeing.MAX_IMAGES :]

    async def _picture(self, tab: "Tab", drawing: Node, place: int) -> tuple[Image, ...]:
        """Take a drawing's picture, and number the drawing. A new look gets a new number."""
        key = (drawing["path"], drawing["version"])
        can_take = self._takes_pictures and place < seeing.MAX_IMAGES and not drawing["isCovered"]
        if can_take and key not in self._pictures:
            self._pictures[key] = images.in_strips(await tab.picture(drawing["path"]))
        strips = self._pictures.get(key, ())
        if drawing["isCovered"]:  # by a dialog, so it is still as it was last seen
            strips = self._last_pictures.get(drawing["path"], ())
        self._last_pictures[drawing["path"]] = strips
        looks = " ".join(strip.name for strip in strips) or f"place {place}"
        drawing["number"] = self._numbers.setdefault(looks, len(self._numbers) + 1)
        return strips

    def _name_for(self, key: str) -> str:
        name = f"input_{len(self.names) + 1}"
        while name in self._page.shown.form:
            name += "_"
        return self.names.setdefault(key, name)


def _is_passed_through(before: Frame | str, frame: Frame, after: Frame | str) -> bool:
    """Say whether a frame only shows a clock or a price in passing, between equal steps."""
    if isinstance(before, str) or isinstance(after, str):
        return False
    step = changes.only_step(before.lines, frame.lines)
    is_even = step is not None and step == changes.only_step(frame.lines, after.lines)
    return is_even and before.images == frame.images == after.images
