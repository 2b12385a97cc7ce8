"""Has each reader read a page, and judges what it gives."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.as_drawn.pages import Page, Part, page
from benchmarks.as_drawn.screen import STATIC, Screen, Word
from benchmarks.as_drawn.verdicts import Fault, faults
from llm_bots.browser.tab import Tab
from llm_bots.browser.window import Start
from llm_bots.page import FormField, View, read_page
from llm_bots.page.drawn import drawings_in, read_drawn


@dataclass(frozen=True)
class Judged:
    seed: int
    reader: str
    view: View
    screen: dict[str, Word]
    parts: list[Part]

    @property
    def is_passed_on(self) -> bool:
        """The plain reader has left the page to the browser. That of 0.2.0 never does."""
        return getattr(self.view, "needs_layout", False)

    def faults(self) -> list[tuple[Part, Fault]]:
        blocks = [block.text for block in self.view.blocks]
        options = [choice.label for field in self.view.fields for choice in field.choices]
        parts = [] if self.is_passed_on else self.parts
        return [(p, fault) for p in parts for fault in faults(p, self.screen, blocks, options)]


def judge(screen: Screen, seeds: range) -> Iterator[Judged]:
    pages = [page(seed) for seed in seeds]
    for seed, one, in_browser in zip(seeds, pages, in_the_browser(pages), strict=True):
        words = screen.words_on(one.html)
        plain = read_page(one.html, _form(one), lambda href: (_load(href) or b"").decode())
        yield Judged(seed, "plain", plain, words, one.parts)
        yield Judged(seed, "browser", in_browser, words, one.parts)


def in_the_browser(pages: list[Page]) -> list[View]:
    # The screen's own Playwright holds this thread's event loop.
    with ThreadPoolExecutor(1) as apart:
        return apart.submit(asyncio.run, _described(pages)).result()


async def _described(pages: list[Page]) -> list[View]:
    views = []
    for one in pages:
        tab = Tab(Start(one.html, 1, 0, {}, _load))
        await tab.run(100)
        described = await tab.describe()
        tab.close()
        for drawing in drawings_in(described):
            drawing["number"] = 0
        views.append(read_drawn(described, _form(one), (), str).view)
    return views


def _form(one: Page) -> dict[str, FormField]:
    return dict.fromkeys(one.fields, FormField("integer"))


def _load(address: str) -> bytes | None:
    path = STATIC / address.removeprefix("/static/")
    return path.read_bytes() if path.is_file() else None
