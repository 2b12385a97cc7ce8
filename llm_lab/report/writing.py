"""Writes the report's folder: one page that needs no other file, and each table and figure."""

import base64
import re
import warnings as python_warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from llm_bots._base.csv_files import save_frame
from llm_bots.reporting import fonts
from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_lab.report import paper, tables
from llm_lab.report.chapters import Chapter
from llm_lab.report.latex import beyond_latin
from llm_lab.templating import render

_OWN_FILE = re.compile(r'<a href="((?:tables|figures)/\w+\.(?:csv|tex|pdf|png))">')


def write_report(out: Path, chapters: list[Chapter]) -> list[Remark]:
    """Returns what the user must do to see all its letters."""
    page = out / "report.html"
    # An earlier report's table must not pass for one of this report's.
    for name in _OWN_FILE.findall(page.read_text("utf-8", "replace")) if page.exists() else ():
        (out / name).unlink(missing_ok=True)
    for folder in ("tables", "figures"):
        (out / folder).mkdir(exist_ok=True)
    shown = [replace(c, parts=[part for part in c.parts if not _is_empty(part)]) for c in chapters]
    shown, images = [chapter for chapter in shown if chapter.parts], {}
    printed = drawn = ""
    for chapter in shown:
        for part in chapter.parts:
            if isinstance(part, Table):
                latex = _save_table(out / "tables" / chapter.stem_of(part), part)
                printed += "" if part.is_for_reference else latex
            elif isinstance(part, Picture):
                for name, figure in chapter.figures_of(part).items():
                    images[name] = _save_figure(out / name, figure)
                    drawn += fonts.text_in(figure)
    title = "Report: " + ", ".join(
        c.title for c in shown if not c.is_appendix and c.name not in ("methods", "registration")
    )
    html = render("report.html", title=title, chapters=shown, images=images)
    page.write_text(html, "utf-8")
    body = paper.body(shown)
    letters = beyond_latin(body + printed)
    (out / "paper.tex").write_text(f"{paper.preamble(letters)}\n\n{body}", "utf-8")
    return list(_about_fonts(letters, drawn))


def _about_fonts(printed: str, drawn: str) -> Iterator[Remark]:
    if printed:
        yield Remark(f"paper.tex has letters beyond Latin, and needs {paper.needs(printed)}.")
    if lacking := fonts.fallbacks(printed + drawn)[1]:
        yield Remark(
            f"No font on this computer has {len(lacking):,} of the report's letters, so figures "
            f"and LaTeX show boxes for them. Install {fonts.to_install(lacking)}, and make the "
            "report again.",
            is_warning=True,
        )


def _is_empty(part: Part) -> bool:
    if isinstance(part, Table):
        return bool(part.frame.empty)
    return isinstance(part, Picture) and not part.figures


def _save_table(stem: Path, table: Table) -> str:
    save_frame(Path(f"{stem}.csv"), table.frame)
    Path(f"{stem}.tex").write_text(latex := tables.as_latex(table), "utf-8")
    return latex


def _save_figure(stem: Path, figure: Figure) -> str:
    """Saves the figure as PNG and as PDF, and returns the former in base 64."""
    # Journals refuse the default Type 3 fonts, but matplotlib embeds only TrueType rightly without.
    kind = 42 if all(map(fonts.is_truetype, fonts.fit(figure))) else 3
    with rc_context({"pdf.fonttype": kind}), python_warnings.catch_warnings():
        python_warnings.filterwarnings("ignore", "Glyph .* missing")  # said once, by `_about_fonts`
        # Laid out here, since saving would draw it once more for that, in each format.
        if engine := FigureCanvasAgg(figure).figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(f"{stem}.png", dpi=200)
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    return base64.b64encode(Path(f"{stem}.png").read_bytes()).decode()
