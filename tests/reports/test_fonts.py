"""Figures and LaTeX keep Chinese, Japanese and Cyrillic text, or name the font to install."""

import io

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from llm_bots.reporting import fonts
from llm_bots.reporting.figures import literal, panels
from llm_bots.reporting.parts import Listing, Picture, Remark, Table
from llm_lab.report.chapters import Chapter
from llm_lab.report.writing import write_report
from tests.reports.test_printing import compiled
from tests.support.needs import lacking

JAPANESE = "あなたは提案者です。百ポイントのうち、相手に何ポイントを渡しますか。"
LEVELS = ["公平な分け方", "这是对照组", "Контроль", "대조군"]


@pytest.fixture
def with_a_font():
    if fonts.fallbacks(JAPANESE)[1]:
        lacking("A font with Japanese", "install fonts-wqy-microhei")


def chapters():
    figures = panels([(JAPANESE, LEVELS)], lambda axes, x: axes.bar(x, range(4), label=x[0]))
    frame = pd.DataFrame({"condition": LEVELS, JAPANESE: 1.5, "answer": JAPANESE * 2})
    parts = [Remark(f"Ελληνικά, β, Việt. {JAPANESE * 3}"), Listing("Промпт", JAPANESE * 3)]
    parts += [Table("a", "Таблица", frame), Picture("b", "図", figures)]
    return [Chapter("c", "Results", parts)]


@pytest.mark.filterwarnings("error")
def test_a_font_is_found_that_is_newer_than_matplotlibs_list(with_a_font, monkeypatch):
    own = [font for font in fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(fontManager, "ttflist", own)
    fonts._installed.__wrapped__()
    for kind in ("png", "pdf", "svg"):
        chapters()[0].parts[-1].figures[0].savefig(io.BytesIO(), format=kind)


def test_lualatex_prints_every_letter_within_the_page(with_a_font, tmp_path):
    [remark] = write_report(tmp_path, chapters())
    assert "needs lualatex and a font such as" in remark.text
    latex = (tmp_path / "paper.tex").read_text("utf-8")
    assert latex.startswith("% !TeX program = lualatex\n")
    assert f"Ελληνικά, $\\beta$, Việt. {JAPANESE}" in latex
    assert "LuaLaTeX" in (tmp_path / "tables/c_a.tex").read_text("utf-8")
    compiled(tmp_path, "lualatex")
    log = (tmp_path / "paper.log").read_text("utf-8", "replace")
    assert "Missing character" not in log
    assert "Overfull" not in log


def test_without_a_font_one_warning_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", dict)
    figure = Figure()
    figure.suptitle(JAPANESE)
    [remark] = write_report(tmp_path, [Chapter("c", "C", [Picture("a", "A", [figure] * 2)])])
    assert remark.is_warning
    assert "Install Noto Sans CJK" in remark.text


def test_a_latin_report_needs_nothing(tmp_path):
    assert not write_report(tmp_path, [Chapter("c", "C", [Remark("Łódź, Iași: β ≥ 1 € 😀")])])
    assert "fontspec" not in (tmp_path / "paper.tex").read_text("utf-8")


def test_a_label_without_spaces_wraps_by_its_width():
    assert literal(JAPANESE, 18).splitlines()[:2] == ["あなたは提案者です。", "百ポイントのうち、"]
