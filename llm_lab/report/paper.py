"""Writes `paper.tex`: a short body, and the rest of the report as its appendix."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from llm_bots.reporting import fonts
from llm_bots.reporting.parts import Listing, Part, Picture, Table
from llm_lab.report.chapters import Chapter
from llm_lab.report.latex import as_lines, as_text
from llm_lab.report.tables import tabulars

_LINES_A_PAGE = 46
#: For Cyrillic, Greek and Vietnamese. Every system has one of them.
_SERIFS = ("CMU Serif", "Times New Roman", "Liberation Serif", "DejaVu Sans")


def needs(letters: str) -> str:
    """Says what it takes to compile a paper with these letters."""
    wide = "".join(filter(fonts.is_wide, letters))
    found = fonts.fallbacks(letters)[0]
    names = found or (["Noto Sans CJK"] if wide else [_SERIFS[1]])
    return f"lualatex and a font such as {' and '.join(names)}"


def preamble(letters: str) -> str:
    """Adds fonts for any letters that pdfLaTeX lacks, by names that other computers know too."""
    plain = Path(__file__).with_name("paper.tex").read_text("utf-8")
    if not letters:
        return plain
    # LuaLaTeX loads each font at each size, and one Noto font has the letters of all the others.
    usual = fonts.usual_fonts(letters) if any(map(fonts.is_wide, letters)) else []
    spare = [name for name in usual if name.startswith("Noto")][1:]
    names = dict.fromkeys([*_SERIFS, *usual, *fonts.fallbacks(letters)[0]])
    scripts = Path(__file__).with_name("scripts.tex").read_text("utf-8")
    top = f"% !TeX program = lualatex\n% Its letters beyond Latin need {needs(letters)}.\n"
    scripts = scripts.replace("FONTS", ",".join(name for name in names if name not in spare))
    return top + plain.partition("\n")[2].replace("\\sloppy", f"{scripts}\\sloppy")


def body(chapters: Sequence[Chapter]) -> str:
    blocks = []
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
