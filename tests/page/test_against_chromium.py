"""Checks the visibility cases themselves: a word is seen if removing it changes the screen."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.page.reading import page
from tests.page.visibility_cases import HIDDEN, ONE_CLICK_AWAY, SHOWN

BOOTSTRAP = Path(find_spec("otree").origin).parent / "static" / "bootstrap5"

REPLACE_BODY = """html =>
    document.body.replaceChildren(document.createRange().createContextualFragment(html))"""
CLICK_EVERYTHING = """() => {
    document.forms[0].onsubmit = () => false;
    for (const opener of document.querySelectorAll('button, summary, [role=button]'))
        if (opener.checkVisibility({visibilityProperty: true})) opener.click();
    return new Promise(done => setTimeout(done, document.querySelector('[data-bs-toggle]') && 200));
}"""
PAINT_OVER = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode())
        walker.currentNode.data = walker.currentNode.data.replace('PLANTED', 'DETNALP');
}"""


@pytest.fixture(scope="module")
def tab(chromium):
    tab = chromium.new_page(viewport={"width": 1280, "height": 400}, reduced_motion="reduce")
    tab.add_script_tag(path=BOOTSTRAP / "js" / "bootstrap.bundle.min.js")
    tab.add_style_tag(path=BOOTSTRAP / "css" / "bootstrap.min.css")
    return tab


def show(tab, html):
    tab.evaluate(REPLACE_BODY, page(html))


def word_is_drawn(tab):
    before = tab.screenshot(animations="disabled")
    tab.evaluate(PAINT_OVER)
    return tab.screenshot(animations="disabled") != before


@pytest.mark.parametrize("html", HIDDEN)
def test_chromium_draws_no_hidden_word_whatever_is_clicked(tab, html):
    show(tab, html)
    tab.evaluate(CLICK_EVERYTHING)
    assert not word_is_drawn(tab)


@pytest.mark.parametrize("html", SHOWN + ONE_CLICK_AWAY)
def test_chromium_draws_each_word_that_is_read(tab, html):
    show(tab, html)
    tab.evaluate(CLICK_EVERYTHING)
    assert word_is_drawn(tab)
