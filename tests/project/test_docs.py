"""The manual names every setting, column and public name, and its links lead somewhere."""

import re

import pytest

import llm_bots
from llm_bots.config import DEFAULTS
from tests.support.needs import ROOT


def named_in(*pages):
    text = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    return set(re.findall(r"`([\w.]+)`", text))


def test_every_shared_setting_is_documented_and_no_other():
    table = (ROOT / "docs" / "settings.md").read_text("utf-8")
    keys = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"\w+", keys)) == set(DEFAULTS)


def test_every_public_name_is_documented():
    assert set(llm_bots.__all__) - named_in("your-own-app") == set()


@pytest.mark.parametrize("game", sorted(path.parent.name for path in ROOT.glob("*/rules.py")))
def test_every_exported_column_and_setting_is_documented(lab, game):
    run = lab.test(game)
    files = [path.stem for path in run.folder.glob(f"{game}_custom*")]
    headers = [run.text(name).splitlines()[0] for name in [*files, "llm_calls", "llm_decisions"]]
    settings = re.findall(r"session\.config\.(\w+)", run.text("all_apps_wide"))
    names = {*",".join(headers).split(","), *settings}
    stock = {"name", "participation_fee", "real_world_currency_per_point"}
    assert names - stock - named_in("data", "settings", game.replace("_", "-")) == set()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
