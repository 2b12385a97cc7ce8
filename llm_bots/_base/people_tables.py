"""Finds what a spreadsheet's user has left in a table of people that is nobody's data.

Such a table is refused with the line, and never put right by a guess. Each rule asks for more
than one sign, since a person may well answer "average", or give what the others gave in all.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean, median, stdev

_words = partial(re.compile, flags=re.IGNORECASE)
_SUM = (
    r"(sub|sous-)?tota(l[ei]?s?|al|ux|lt)|sum(s|a|m[ae]|mary)?|som(m?[ae])?|overall|all|n|count"
    r"|(ins)?gesamt\w*|\w+summe|ergebnis|ensemble|razem|ogółem|celkem|összesen|toplam|yhteensä"
    r"|i alt|jumlah|tổng|σύνολο|σ|итого?|всего|сумма|разом|[合总總小][计計]|합계|총계|المجموع|कुल"
)
_MEAN = (
    r"means?|averages?|avg|mittel(wert)?|durchschnitt|ø|moyenne|m[eé]di(a|e|an[ae]?)|promedio"
    r"|gemiddelde?|medel\w*|genn?(em|om)snitt?|keskiarvo|średnia|průměr|átlag|ortalama|среднее"
    r"|平均[值値]?|평균|المتوسط|sd|std\.? ?(dev)?|stdev|standard deviation"
)
#: A label may have one more word, and a remark in brackets: "Grand total (n = 20):".
_LABEL = _words(rf"\W*(\w+ )??((?P<sum>{_SUM})|{_MEAN})( \w+)?\W*(\(.*\)\W*)?")
_ALSO_AN_ANSWER = _words(
    r"(\w+ )?(all|n|average|m[eé]di[ae]|moyenne|mittel|gemiddeld|medel)( \w+)?"
)
_NOTE = _words(
    r"[*†#]+ ?[^\W\d]\w* \w|(not[ae]s?|sources?|quelle|anmerkung|hinweis|fuente|fonte|bron) ?:"
)
_UNIT = (
    r"[$€£¥₹%*]|us\$|r\$|eur(os?)?|usd|gbp|chf|[acn][auz]d|jpy|cny|rmb|inr|[dns][eko]k|pln|kr|zł"
    r"|ecus?|dollars?|pounds?|cents?|points?|pts|punkte|tokens?|percent|years?( old)?|yrs?|jahre"
    r"|ans|años|months|days|hours|h|min|sec|s|ms|kg|cm|km|k"
)
_ROUGHLY = r"about|approx\.?|ca?\.|ca|circa|~"
_AMOUNT = _words(rf"[-+]?(({_UNIT}|{_ROUGHLY}) ?[-+]?\d[\d.,' ]*|\d[\d.,' ]*({_UNIT})\.?)")
_NO_VALUE = _words(r"[-–—.?]+|n[./]? ?a\.?|nan|null|<na>|missing|\.[a-z]|k\. ?a\.")
_FAILED_FORMULA = re.compile(r"#(?:[^\W\d][\w/¡]*[!?]|[¡¿].+[!?]|N/?[ADV])|#{3,}|Err:\d+")
#: What a survey offers beside numbers, such as "5+", "under 18" and "prefer not to say".
_OPTION = _words(
    r"\W?\d.*|(\w+ ){1,2}\W?\d[\d.,]*|.*\b(not?|none|never|don.?t|other|unsure|unknown|refused?"
    r"|declined?|keine?|nicht|pas|geen|não|non)\b[^?]*"
)
_OF_IDS_OR_FREE_TEXT = _words(
    r"(.*[_.])?(p?id|code|key|token|participant|subject|respondent|comments?|feedback|text)"
)
#: A row that stands for many people may well count as many as all the other rows.
_WEIGHTS = ("weight", "count")
#: So many rows at each end may be units, totals or notes.
_EDGE = 3
_FEWEST_TO_ADD, _BEYOND_CHANCE, _MANY_WORDS, _MANY_ANSWERS = 3, 6, 5, 10


@dataclass(frozen=True)
class Doubt:
    """A cell that shows a fault, with the cause and the fix."""

    #: The row's place in the table, from 0.
    row: int
    column: str
    problem: str


def number(cell: str) -> float | None:
    """Read a number with any marks for thousands and decimals, of which the last is decimal."""
    digits = re.sub(r"(?<=\d)[\s'’.,](?=\d{3}[\s'’.,]\d)|(?<=\d)[\s'’](?=\d{3}$)", "", cell)
    digits = digits.replace("\u2212", "-").replace(",", ".")
    is_number = re.fullmatch(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", digits)
    return float(digits) if is_number else None


def is_an_amount(cell: str) -> bool:
    """Say whether the cell is a number with its unit, such as `12 EUR`."""
    return bool(_AMOUNT.fullmatch(cell))


class _Cells:
    """Holds a column's cells, and what is usual among them."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name, self.cells = name, cells
        self.counts = Counter(filter(None, cells))

    @cached_property
    def numbers(self) -> dict[str, float]:
        return {cell: value for cell in self.counts if (value := number(cell)) is not None}

    @cached_property
    def is_numeric(self) -> bool:
        filled = sum(n for cell, n in self.counts.items() if not _NO_VALUE.fullmatch(cell))
        return 2 * sum(map(self.counts.__getitem__, self.numbers)) >= max(filled, 1)

    @cached_property
    def is_coded(self) -> bool:
        """Say whether it holds numbers or ids such as `P07`, apart from any labels."""
        others = [cell for cell in self.counts if not _LABEL.fullmatch(cell)]
        return bool(others) and all(re.fullmatch(r"\S*\d\S*", cell) for cell in others)

    def is_left_out(self, row: int) -> bool:
        """Say whether the cell is empty, in a column that all but a few rows fill."""
        num_empty = len(self.cells) - self.counts.total()
        return not self.cells[row] and num_empty <= min(_EDGE, (len(self.cells) + 3) // 6)


def rows_of_nobody(table: Mapping[str, Sequence[str]]) -> Iterator[Doubt]:
    """Find the rows of totals, means, units, questions and notes. The table is by column."""
    columns = [_Cells(name, cells) for name, cells in table.items()]
    size = len(columns[0].cells)
    # A summary is of the rows further in, which leaves out any other summary beside it.
    edges = [(row, slice(row + 1, size)) for row in range(size)[:_EDGE]]
    edges += [(row, slice(row)) for row in range(size)[-_EDGE:]]
    fix = "Delete the row if it is nobody's."
    for row, body in edges:
        if column := _summary_at(columns, row, body):
            yield Doubt(row, column.name, f"this looks like a row of totals or means. {fix}")
    for column in columns:
        labels = set(filter(_LABEL.fullmatch, column.counts))
        for row, cell in enumerate(column.cells if labels else ()):
            if cell in labels and _is_labelled(columns, column, row):
                yield Doubt(row, column.name, f"{cell!r} looks like a row of summaries. {fix}")
    for row in sorted(dict(edges)):
        if column := _remark_at(columns, row):
            yield Doubt(row, column.name, f"this looks like units, questions or a note. {fix}")


def _is_labelled(columns: Sequence[_Cells], labelled: _Cells, row: int) -> bool:
    """Say whether a word such as "Total" stands where no answer could, or has no answer by it."""
    cell, is_first = labelled.cells[row], labelled is columns[0]
    texts = [each for each in columns if each is not labelled and not each.is_numeric]
    has_gaps = any(each.is_left_out(row) for each in (*texts, columns[0]))
    is_rare = labelled.counts[cell] == 1
    if labelled.is_coded:
        return has_gaps or (is_rare and is_first)
    if not is_rare or _ALSO_AN_ANSWER.fullmatch(cell) or any(each.cells[row] for each in texts):
        return False
    # Free text is neither a few levels that recur, nor filled in by everybody.
    has_levels = list(labelled.counts.values()).count(1) == 1 < len(labelled.counts)
    is_full = labelled.counts.total() == len(labelled.cells)
    is_outermost = row in (0, len(labelled.cells) - 1)
    return is_full and (has_gaps or (has_levels and is_first and is_outermost))


def _summary_at(columns: Sequence[_Cells], row: int, body: slice) -> _Cells | None:
    """Find a column that shows this row's numbers to be sums or means of the body's."""
    filled = [each for each in columns if each.cells[row]]
    figures = [each for each in filled if each.cells[row] in each.numbers]
    texts = [each for each in filled if each not in figures and re.search(r"\w", each.cells[row])]
    if len(texts) > 1 or any(each.counts[each.cells[row]] > 1 for each in texts):
        return None
    text = texts[0].cells[row] if texts else ""
    label = _LABEL.fullmatch(text)
    is_bare = any(c.is_left_out(row) for c in columns if not c.is_numeric or c is columns[0])
    # With a second sign, a few rows are enough to rule out chance.
    has_more_signs = is_bare or (len(figures) > 1 and row in (0, len(columns[0].cells) - 1))
    found = None
    for column in figures:
        cell = column.cells[row]
        others = [column.numbers[each] for each in column.cells[body] if each in column.numbers]
        if len(others) < _FEWEST_TO_ADD - bool(label):
            continue
        is_sum, is_mean = _is_rounded(cell, math.fsum(others)), _is_rounded(cell, fmean(others))
        is_new = column.numbers[cell] not in others
        is_finer = _decimals(cell) > max(map(_decimals, set(column.cells[body])))
        is_larger = abs(column.numbers[cell]) > max(map(abs, others))
        if label and not label["sum"]:
            fits = is_mean or any(_is_rounded(cell, of(others)) for of in (median, stdev))
            is_telling = is_finer or is_bare or not _ALSO_AN_ANSWER.fullmatch(text)
        elif label:
            fits = is_sum or is_mean or column.numbers[cell] == len(others)
            is_telling = is_larger
        elif is_sum and is_larger:
            fewest = _FEWEST_TO_ADD if has_more_signs else _BEYOND_CHANCE
            fits, is_telling = True, sum(map(bool, others)) >= fewest
        else:
            fits = is_sum or is_mean
            is_long = len(others) >= _BEYOND_CHANCE or _decimals(cell) > 1
            is_telling = is_new and ((is_bare and not text) or (is_finer and is_long))
        if not fits:
            return None
        if is_telling and (label or is_bare or column.name not in _WEIGHTS):
            found = column
    return found


def _decimals(cell: str) -> int:
    return len(found[1]) if (found := re.search(r"[.,](\d+)$", cell)) else 0


def _is_rounded(cell: str, value: float) -> bool:
    """Say whether the cell shows the value, to its own decimals or with a mark for thousands."""
    written, decimals = number(cell) or 0, _decimals(cell)
    readings = [written, written * 1000] if decimals == 3 else [written]
    return any(math.isclose(value, each, abs_tol=0.5001 * 10.0**-decimals) for each in readings)


def _remark_at(columns: Sequence[_Cells], row: int) -> _Cells | None:
    """Find a column that shows this row to hold units, questions or a note."""
    filled = [each for each in columns if each.cells[row]]
    if not filled or len(filled[0].cells) == 1:
        return None
    first, numeric = filled[0], [each for each in filled if each.is_numeric]
    cell = first.cells[row]
    if first is columns[0] and _NOTE.match(cell):
        return first
    is_shared = any(each.counts[each.cells[row]] > 1 for each in filled)
    if is_shared or any(each.cells[row] in each.numbers for each in numeric):
        return None
    has_gaps = any(each.is_left_out(row) for each in columns)
    for column in numeric:
        text = column.cells[row]
        is_an_answer = _OPTION.fullmatch(text) or _NO_VALUE.fullmatch(text)
        if not is_an_answer or (has_gaps and len(text.split()) >= _MANY_WORDS):
            return column
    if has_gaps and not numeric:
        longest = max((len(each.split()) for each in first.counts if each != cell), default=0)
        # A note's commas may have spread it over cells, as a person's answers are.
        if len(cell.split()) > longest + (len(filled) > 1) or re.search(r"\w: |= ?\d|^\W+$", cell):
            return first
    headings = [each for each in filled if _is_a_heading(each.cells[row], each.name)]
    return headings[0] if row < _EDGE and 2 * len(headings) > max(len(filled), 1) else None


def _is_a_heading(cell: str, name: str) -> bool:
    is_a_question = re.search(r"[?？:]$|^[(\[].*[)\]]$|^please\b", cell, re.IGNORECASE)
    is_short = len(cell.split()) <= 3 * _MANY_WORDS and name != "persona_text"
    return is_short and bool(is_a_question or _folded(cell) == name.replace("_", " "))


def stray_cells(name: str, cells: Sequence[str]) -> Iterator[Doubt]:
    """Find failed formulas, marks and units among numbers, and second spellings of a level."""
    column = _Cells(name, cells)
    for cell in column.counts:
        is_stray = column.is_numeric and (_NO_VALUE.fullmatch(cell) or is_an_amount(cell))
        if is_stray or _FAILED_FORMULA.fullmatch(cell):
            fix = "Write a plain number" if column.is_numeric else "Write the value"
            problem = f"{name} is {cell!r}. {fix}, or leave the cell empty."
            yield Doubt(cells.index(cell), name, problem)
    levels: Counter[str] = Counter()
    for cell, count in column.counts.items():
        levels[_folded(cell)] += count
    if len(levels) < len(column.counts) and not _is_open(column, levels):
        usual: dict[str, str] = {}
        # Of two spellings that are as common, the slip is the one unlike the other levels'.
        styles = Counter(map(_style, column.counts))
        for cell in sorted(column.counts, key=lambda c: (-column.counts[c], -styles[_style(c)])):
            if (first := usual.setdefault(_folded(cell), cell)) != cell:
                problem = f"{name} is {cell!r} here and {first!r} elsewhere. Spell them alike."
                yield Doubt(cells.index(cell), name, problem)


def _style(cell: str) -> tuple[bool, ...]:
    return cell.isupper(), cell.islower(), cell.isascii(), cell.endswith(".")


def _folded(cell: str) -> str:
    visible = re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", cell))
    return " ".join(visible.lower().split()).rstrip(".")


def _is_open(column: _Cells, levels: Counter[str]) -> bool:
    """Say whether the column holds ids or free text, in which letter case makes no levels."""
    once = [level for level, count in levels.items() if count == 1]
    is_varied = len(once) > _MANY_ANSWERS or any(len(each.split()) >= _MANY_WORDS for each in once)
    are_ids = column.is_coded and len(column.counts) == column.counts.total()
    is_named = _OF_IDS_OR_FREE_TEXT.fullmatch(column.name)
    return bool(is_named) or are_ids or (is_varied and 2 * len(once) >= len(levels))
