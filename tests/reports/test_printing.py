"""Tables and figures as a journal prints them, and LaTeX that compiles."""

import shutil
import subprocess

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from herding_market import analysis as herding
from llm_bots.reporting import exports
from llm_bots.reporting.parts import INDENT, Extras, Listing, Picture, Remark, Table
from llm_lab.report.chapters import Chapter
from llm_lab.report.latex import as_text
from llm_lab.report.tables import printed
from llm_lab.report.writing import write_report
from tests.reports.planted import responder, trade, write
from tests.support.needs import lacking
from ultimatum import analysis as ultimatum

RUDE = '[a] *b \\input{x} $5 & 10% #1 a_b ~^ <|> "ü’–€£" ≥ −3 β 中文 😀\n\n\\end{document}'


def compiled(folder, engine="pdflatex"):
    """The log of a run of LaTeX that had no error."""
    if not shutil.which(engine):
        lacking(engine, "install texlive-latex-recommended, texlive-luatex and lmodern")
    command = [engine, "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    assert (folder / "paper.pdf").read_bytes().startswith(b"%PDF")
    return done.stdout


def herding_parts(tmp_path):
    trades = [
        trade("buy", bad, treatment=treatment, market=market, model=model, executed="buy")
        for treatment in ("I", "III")
        for market, bad in enumerate(("sell", "buy", "sell"), 1)
        for model in ("planted:a", "planted:b")
    ]
    rows = exports.load([write(tmp_path / "h.csv", trades)], herding.LAYOUTS[0])
    return [*herding.report({"herding_market": rows}, Extras())]


def test_the_latex_compiles_and_fits_the_page_whatever_the_text(tmp_path):
    figure = Figure()
    figure.add_subplot()
    long = pd.DataFrame({"who": [RUDE, *map(str, range(99))], RUDE: 1.5, "answer": RUDE * 2})
    parts = [Remark(RUDE), Listing(RUDE, RUDE), Table("long", RUDE, long, RUDE)]
    parts += [Table("short", RUDE, long[:2], RUDE), Picture("a", RUDE, [figure], RUDE)]
    tables = [part for part in herding_parts(tmp_path) if isinstance(part, Table)]
    write_report(tmp_path, [Chapter("rude", RUDE, parts), Chapter("h", "Herding", tables)])
    log = compiled(tmp_path)
    assert "Float too large" not in log
    assert "Overfull" not in log


@given(st.text())
def test_no_text_becomes_a_comment_or_opens_a_group(text):
    latex = as_text(text)
    for escaped in (r"\%", r"\{", r"\}"):
        latex = latex.replace(escaped, "")
    assert "%" not in latex
    assert "\n" not in latex
    assert latex.count("{") == latex.count("}")


def test_herding_behaviour_is_printed_as_in_the_paper(tmp_path):
    parts = {part.name: part for part in herding_parts(tmp_path) if hasattr(part, "name")}
    table = printed(parts["behaviour"])
    assert list(table.panels) == ["(a) Treatment I", "(b) Treatment III"]
    assert table.headings[2:] == ["Model average", "planted:a", "planted:b"]
    first = table.panels["(a) Treatment I"]
    assert first[0] == ["Rational", "45.70", "66.67", "66.67", "66.67"]
    assert [row[0] for row in first[2:4]] == ["Cascade trading", f"{INDENT}Optimal herding"]
    assert "Treatment III has no price panel" in parts["prices"].note


def test_an_interval_is_one_column_and_is_left_out_if_there_is_none():
    frame = pd.DataFrame({"who": "a", "n": [1200, 1], "low": [-1, None], "high": [2, None]})
    table = printed(Table("t", "T", frame))
    assert table.headings == ["Decided by", "N", "95% interval"]
    assert table.rows == [["a", "1,200", "[−1.00, 2.00]"], ["a", "1", ""]]
    assert printed(Table("t", "T", frame[1:])).headings == ["Decided by", "N"]


def test_acceptance_is_drawn_from_0_to_1_in_every_panel(tmp_path):
    few = [responder(*each) for each in [(10, 0), (20, 1), (30, 0), (50, 1), (60, 0), (70, 1)]]
    rows = ultimatum.load(write(tmp_path / "u.csv", [*few, responder(50, 1, model="planted:b")]))
    [figure] = ultimatum.acceptance_lines(rows)
    assert [axes.get_ylim() for axes in figure.axes] == [(-0.02, 1.02)] * 2
