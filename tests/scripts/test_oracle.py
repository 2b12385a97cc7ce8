"""On a page without scripts, the plain reader and Chromium must give the same text and fields."""

import asyncio
import json
import re
from pathlib import Path

import otree
import pytest
from selectolax.lexbor import LexborHTMLParser

from llm_bots.browser.tab import Tab
from llm_bots.browser.window import Start
from llm_bots.page import FormField, read_page
from llm_bots.page._cascade import Cascade
from llm_bots.page._openers import open_all
from llm_bots.page.drawn import drawings_in, read_drawn
from tests.page.reading import BOOTSTRAP, page
from tests.page.visibility_cases import HIDDEN, SHOWN
from tests.scripts.playing import add_apps

# Saves the first of each page that a seat opens, and where its files are.
KEEP_PAGES = """
import json, pathlib
from otree.common2 import static_files_app
from llm_bots.seat import seeing

def keep(code, shown, see=seeing.see):
    form = {name: vars(field) for name, field in shown.form.items()}
    folders = [str(pathlib.Path(one).resolve()) for one in static_files_app.all_directories]
    path = pathlib.Path("pages", f"{shown.app}.{shown.page}.json")
    if not path.exists():
        path.write_text(json.dumps([shown.html, form, folders]))
    return see(code, shown)

seeing.see = keep
"""


def both_readings(html, form, folders):
    def load(address):
        paths = (Path(folder, address.removeprefix("/static/")) for folder in folders)
        return next((path.read_bytes() for path in paths if path.is_file()), None)

    def load_text(address):
        return (load(address) or b"").decode()

    document = LexborHTMLParser(html)
    document.strip_tags(["script"])
    # The plain reader opens what is one click away, which a seat with a browser does itself.
    open_all(document, Cascade(document, load_text))
    plain = read_page(document.html, form, load_text)
    described = asyncio.run(describe(Start(document.html, 1, 0, {}, load)))
    for drawing in drawings_in(described):
        drawing["number"] = 0
    drawn = read_drawn(described, form, (), lambda key: key).view
    return plain, drawn


def words(view):
    """A browser also has a drawing's picture, and a button with no words."""
    marks = r"\[drawing 0\]( \(Its words: .*\))?|\[image: A chart.*\]|\[button: unlabelled \(1\)\]"
    texts = ((re.sub(marks, "", block.text), block.is_instructions) for block in view.blocks)
    return [text for text in texts if text[0]]


async def describe(start):
    tab = Tab(start)
    await tab.run(1000)
    described = await tab.describe()
    tab.close()
    return described


def test_our_games_and_plain_apps_read_alike(lab):
    add_apps(lab)
    lab.write("pages/empty", "")
    lab.write("project.py", (lab.folder / "project.py").read_text() + KEEP_PAGES)
    for app in ("plain", "legacy"):
        lab.add_app(app)
    for config in ("ultimatum", "herding_market", "beauty_contest", "plain", "legacy"):
        done = lab.run("llm-lab", "prompts", config)
        assert done.returncode == 0, done.stdout
    kept = sorted((lab.folder / "pages").glob("*.json"))
    assert len(kept) > 15
    for path in kept:
        html, form, folders = json.loads(path.read_text())
        plain, drawn = both_readings(html, {k: FormField(**v) for k, v in form.items()}, folders)
        assert (path.stem, drawn.title, drawn.fields) == (path.stem, plain.title, plain.fields)
        assert (path.stem, plain.needs_layout) == (path.stem, False)
        assert (path.stem, words(drawn)) == (path.stem, words(plain))


@pytest.mark.parametrize("cases", [HIDDEN, SHOWN], ids=["hidden", "shown"])
def test_each_way_to_hide_or_show_a_word_reads_alike(lab, cases):
    add_apps(lab)
    folders = [Path(otree.__file__).parent / "static"]
    differing = []
    for html in cases:
        plain, drawn = both_readings(page(BOOTSTRAP + html), {}, folders)
        if words(plain) != words(drawn):
            differing.append((html, plain.blocks, drawn.blocks))
    assert differing == []
