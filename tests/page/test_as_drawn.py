"""Both readers, judged by what Chromium has laid out. `benchmarks/as_drawn` runs more seeds."""

import re
from dataclasses import replace

import pytest

from benchmarks.as_drawn.pages import Page
from benchmarks.as_drawn.reading import in_the_browser, judge
from benchmarks.as_drawn.screen import Screen
from llm_bots.page import Block
from tests.page.reading import BOOTSTRAP, page, texts


@pytest.fixture(scope="module")
def judged(chromium):
    return list(judge(Screen(chromium), range(16)))


def test_both_readers_give_what_is_drawn(judged):
    assert [(one.seed, one.reader, fault) for one in judged for _, fault in one.faults()] == []
    assert sum(not one.is_passed_on for one in judged if one.reader == "plain") >= 10


@pytest.mark.parametrize(
    ("kind", "pattern", "instead"),
    [
        ("lost", r"Q1\d\d", ""),
        ("fused", r"(?<=\d) (?=Q)", ""),
        ("split", r"(?<=\d)(?=Q)", " "),
        ("shape", r" \| ", "\n"),
        ("span", r" \[spans .*?\]", ""),
        ("untold", r"\[[a-z0-9#, ]+: (Q\d+)\]", r"\1"),
        ("needless", r"\| (Q\d+)", r"| **\1**"),
        ("colour", "red", "green"),
    ],
)
def test_each_kind_of_fault_is_found(judged, kind, pattern, instead):
    def spoiled(one):
        blocks = (Block(re.sub(pattern, instead, block.text)) for block in one.view.blocks)
        return replace(one, view=replace(one.view, blocks=tuple(blocks)))

    assert kind in {fault[0] for one in judged for _, fault in spoiled(one).faults()}


_BALL = "<i style='display: inline-block; width: 2em; height: 2em; border: 1px solid; {}'></i>"
ONLY_A_BROWSER_KNOWS = {
    "<style>p { counter-increment: lot } p::before { content: 'Lot ' counter(lot) ': ' }</style>"
    "<p>5</p><p>7</p>": ["Lot 1: 5", "Lot 2: 7"],
    "<p>a <i style='color: color-mix(in oklab, red 90%, black)'>b</i></p>": ["a [red: b]"],
    "<div style='display: grid; grid-template-columns: 4em 4em'><p style='grid-row: span 2'>a"
    "<p>b<p>c</div>": ["| a [spans 2 rows] | b |\n| [^] | c |"],
    "<div class=position-relative><p class='position-absolute end-0'>a"
    "<p class='position-absolute start-0'>b</div>": ["| b | a |"],
    f"<p>Urn</p><p>{_BALL.format('background: black')}{_BALL.format('')}</p>": [
        "Urn",
        "[drawing 0] [black shape] [white shape]",
    ],
    "<p>Urn</p><svg aria-hidden=true width=48 height=48></svg>": ["Urn"],
}


def test_the_browser_works_out_what_the_plain_reader_leaves_to_it(chromium):
    pages = [Page(page(BOOTSTRAP + html), [], []) for html in ONLY_A_BROWSER_KNOWS]
    assert list(map(texts, in_the_browser(pages))) == list(ONLY_A_BROWSER_KNOWS.values())
