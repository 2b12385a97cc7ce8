"""The report's folder: one page that needs no other file, and each table and figure by itself."""

import base64
import re
import warnings as python_warnings
from dataclasses import dataclass
from html import escape
from pathlib import Path

from matplotlib import rc_context

from llm_bots._base.csv_files import save_frame
from llm_bots.reporting.parts import Listing, Part, Picture, Table
from llm_lab.report import paper, tables

_ABOUT_THE_STUDY = ("methods", "judge", "prompts", "checklist")
_OWN_FILE = re.compile(r'<a href="((?:tables|figures)/\w+\.(?:csv|tex|pdf|png))">')


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    parts: list[Part]


def write_report(out: Path, chapters: list[Chapter], warnings: list[str]) -> None:
    page = out / "report.html"
    # An earlier report's table must not pass for one of this report's.
    for name in _OWN_FILE.findall(page.read_text("utf-8", "replace")) if page.exists() else ():
        (out / name).unlink(missing_ok=True)
    for folder in ("tables", "figures"):
        (out / folder).mkdir(exist_ok=True)
    title = escape(", ".join(c.title for c in chapters if c.name not in _ABOUT_THE_STUDY))
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    html = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Report: {title}</title><style>{style}</style><h1>Report</h1>",
        *(f'<p class="warning"><b>Warning.</b> {escape(text)}</p>' for text in warnings),
    ]
    shown = [(c, [part for part in c.parts if not _is_empty(part)]) for c in chapters]
    for chapter, parts in shown:
        links = [
            f'<a href="#{chapter.name}_{part.name}">{escape(part.title)}</a>'
            for part in parts
            if isinstance(part, Table | Picture)
        ]
        html.append(f"<h2>{escape(chapter.title)}</h2><nav>{' · '.join(links)}</nav>")
        html += [_written(out, chapter.name, part) for part in parts]
    page.write_text("\n".join([*html, "</html>\n"]), "utf-8")
    latex = paper.document([(chapter.name, chapter.title, parts) for chapter, parts in shown])
    (out / "paper.tex").write_text(latex, "utf-8")


def _is_empty(part: Part) -> bool:
    if isinstance(part, Table):
        return bool(part.frame.empty)
    return isinstance(part, Picture) and not part.figures


def _written(out: Path, chapter: str, part: Part) -> str:
    if isinstance(part, Listing):
        title, text = escape(part.title), escape(part.text)
        return f"<details><summary>{title}</summary><pre>{text}</pre></details>"
    if not isinstance(part, Table | Picture):
        return f"<p>{escape(part.text)}</p>"
    stem = f"{chapter}_{part.name}"
    body = _table(out, stem, part) if isinstance(part, Table) else _picture(out, stem, part)
    return f'<h3 id="{stem}">{escape(part.title)}</h3><p class="note">{escape(part.note)}</p>{body}'


def _links(stem: str, *suffixes: str) -> str:
    links = " ".join(f'<a href="{stem}.{suffix}">{suffix}</a>' for suffix in suffixes)
    return f'<p class="files">{links}</p>'


def _table(out: Path, stem: str, table: Table) -> str:
    save_frame(out / "tables" / f"{stem}.csv", table.frame)
    (out / "tables" / f"{stem}.tex").write_text(tables.as_latex(table), "utf-8")
    links = _links(f"tables/{stem}", "csv", "tex")
    return f'<div class="table">{tables.as_html(table)}</div>{links}'


def _picture(out: Path, stem: str, picture: Picture) -> str:
    html = []
    for number, figure in enumerate(picture.figures, 1):
        name = paper.figure_name(stem, number)
        # Journals refuse the default Type 3 fonts.
        with rc_context({"pdf.fonttype": 42}), python_warnings.catch_warnings():
            python_warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(out / f"{name}.png", dpi=200)
            figure.set_layout_engine("none")  # laying it out is the slow part, and is done
            figure.savefig(out / f"{name}.pdf", metadata={"CreationDate": None})
        data = base64.b64encode((out / f"{name}.png").read_bytes()).decode()
        html.append(
            f'<img alt="{escape(picture.title)}" width="{figure.get_figwidth() * 96:.0f}" '
            f'src="data:image/png;base64,{data}">{_links(name, "pdf", "png")}'
        )
    return "".join(html)
