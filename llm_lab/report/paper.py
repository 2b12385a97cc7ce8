"""Writes `paper.tex`: a short body, and the rest of the report as its appendix."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from llm_bots.reporting.parts import Listing, Part, Picture, Table
from llm_lab.report.chapters import Chapter
from llm_lab.report.latex import as_lines, as_text
from llm_lab.report.tables import tabulars

_LINES_A_PAGE = 46


def document(chapters: Sequence[Chapter]) -> str:
    blocks = [Path(__file__).with_name("paper.tex").read_text("utf-8")]
    for before, chapter in zip([None, *chapters], chapters, strict=False):
        if chapter.is_appendix:
            blocks.append(r"\clearpage" + ("" if before and before.is_appendix else "\n\\appendix"))
        blocks.append(rf"\section*{{{as_text(chapter.heading)}}}")
        blocks += [block for part in chapter.parts for block in _blocks(chapter, part)]
    return "\n\n".join([*blocks, "\\end{document}\n"])


def _blocks(chapter: Chapter, part: Part) -> Iterator[str]:
    if isinstance(part, Table) and part.is_for_reference:
        yield as_text(f"The table “{part.title}” is in tables/{chapter.stem_of(part)}.csv.")
    elif isinstance(part, Table):
        stem, pages = chapter.stem_of(part), tabulars(part, _LINES_A_PAGE)
        if len(pages) == 1:
            pages = [rf"\input{{tables/{stem}.tex}}\unskip"]
        yield from _floats("table", stem, part, [rf"\small\fit{{{page}}}" for page in pages])
    elif isinstance(part, Picture):
        stem, pages = chapter.stem_of(part), []
        for name, figure in chapter.figures_of(part).items():
            width = min(figure.get_figwidth() / 6.5, 1)
            size = rf"width={width:.2f}\linewidth,height=0.8\textheight,keepaspectratio"
            pages.append(rf"\includegraphics[{size}]{{{name}.pdf}}")
        yield from _floats("figure", stem, part, pages)
    elif isinstance(part, Listing):
        yield rf"\subsubsection*{{{as_text(part.title)}}}"
        yield f"\\begin{{prompt}}\n{as_lines(part.text)}\n\\end{{prompt}}"
    else:
        yield (r"\noindent\textbf{Warning.} " if part.is_warning else "") + as_text(part.text)


def _floats(kind: str, stem: str, part: Table | Picture, pages: list[str]) -> Iterator[str]:
    for number, page in enumerate(pages, 1):
        caption = rf"\caption{{{as_text(part.title)}}}\label{{{kind}:{stem}}}"
        if number > 1:
            caption = rf"\addtocounter{{{kind}}}{{-1}}\caption{{{as_text(part.title)} (continued)}}"
        lines = [caption + r"\medskip", page] if kind == "table" else [page, caption]
        if part.note and number == len(pages):
            lines.append(rf"\notes{{{as_text(part.note)}}}")
        yield "\n".join([rf"\begin{{{kind}}}[!htbp]\centering", *lines, rf"\end{{{kind}}}"])
        if number % 10 == 0:
            yield r"\clearpage"  # LaTeX holds only so many floats
