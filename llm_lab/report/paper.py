"""`paper.tex`: every part of the report with its caption and notes, ready to copy into a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from llm_bots.reporting.parts import Listing, Part, Picture, Table
from llm_lab.report.latex import as_lines, as_text
from llm_lab.report.tables import tabulars

_LINES_A_PAGE = 38


def figure_name(stem: str, number: int) -> str:
    return f"figures/{stem}" if number == 1 else f"figures/{stem}_{number}"


def document(chapters: Sequence[tuple[str, str, list[Part]]]) -> str:
    """Each chapter is a name, a title and parts."""
    blocks = [Path(__file__).with_name("paper.tex").read_text("utf-8")]
    for name, title, parts in chapters:
        blocks.append(rf"\section*{{{as_text(title)}}}")
        blocks += [block for part in parts for block in _blocks(name, part)]
        blocks.append(r"\clearpage")
    return "\n\n".join([*blocks, "\\end{document}\n"])


def _blocks(chapter: str, part: Part) -> Iterator[str]:
    if isinstance(part, Table):
        stem, pages = f"{chapter}_{part.name}", tabulars(part, _LINES_A_PAGE)
        if len(pages) == 1:
            pages = [rf"\input{{tables/{stem}.tex}}\unskip"]
        yield from _floats("table", stem, part, [rf"\small\fit{{{page}}}" for page in pages])
    elif isinstance(part, Picture):
        stem, pages = f"{chapter}_{part.name}", []
        for number, figure in enumerate(part.figures, 1):
            width = min(figure.get_figwidth() / 6.5, 1)
            size = rf"width={width:.2f}\linewidth,height=0.8\textheight,keepaspectratio"
            pages.append(rf"\includegraphics[{size}]{{{figure_name(stem, number)}.pdf}}")
        yield from _floats("figure", stem, part, pages)
    elif isinstance(part, Listing):
        yield rf"\subsubsection*{{{as_text(part.title)}}}"
        yield f"\\begin{{prompt}}\n{as_lines(part.text)}\n\\end{{prompt}}"
    else:
        yield as_text(part.text)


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
