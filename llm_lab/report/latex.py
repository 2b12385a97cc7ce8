"""Turns any text into LaTeX that prints it."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_SPELLED = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    # pdfLaTeX knows these only in formulas.
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "≈": r"$\approx$",
    **{chr(0x3B1 + n): f"$\\{name}$" for n, name in enumerate(_GREEK.split()) if name != "o"},
}
#: Greek letters that stand together are a word, and no symbols.
_PIECE = re.compile(r"[\u0386-\u03ce]{2,}|.")
_BEYOND_LATIN = re.compile(r"(?![Șș-ț])(?=[^\W\d_])[^\x00-\u017f]")


def beyond_latin(latex: str) -> str:
    """Returns the letters that pdfLaTeX cannot print."""
    return "" if latex.isascii() else "".join(dict.fromkeys(_BEYOND_LATIN.findall(latex)))


def as_text(text: str) -> str:
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", unicodedata.normalize("NFC", text))
    return "".join(_SPELLED.get(mark, mark) for mark in _PIECE.findall(line)).replace("--", "-{}-")


def as_lines(text: str) -> str:
    """Keeps the line breaks, as a prompt's matter."""
    lines = (as_text(line) for line in text.splitlines())
    return "\n".join(rf"\mbox{{}}{line}\par" for line in lines)
