"""Reads the list of `--strike`, and refuses a text that cannot go without harm to the results."""

import io
import re
import tokenize
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import get_args

from llm_bots.calls.record import FIELDS, Outcome
from llm_bots.errors import LabError
from llm_bots.results.loading import Results
from llm_bots.userfiles import read_text
from llm_lab.tools.package.project import text_of
from llm_lab.tools.package.spelling import Sought, places
from llm_lab.tools.package.striking import REMOVED, Striker

LONGER = "List it with the words round it, or take it off the list."
_FEWEST_LETTERS, _FEWEST_DIGITS = 3, 7
_CODES = (
    *("session_code", "participant_code", "app", "page", "field", "role", "decided_by", "model"),
    *("seat", "config", "value_label", "field_choices", "partners", "help_offered"),
)
_OF_THE_LOGS = ("role", "content", "system", "user", "assistant", "true", "false", "null")
_PROGRAM = re.compile(r"\.(py|html|js|css)$|prompts/[^/]+\.(json|txt)$")


def read_list(file: Path) -> list[Sought]:
    """Reads a text from each line, with or without the quotes that a spreadsheet adds."""
    texts = {}
    for number, line in enumerate(read_text(file).split("\n"), start=1):
        if line.strip(' \t\ufeff\u00a0,;"'):
            one = Sought.of(line.strip())
            if problem := _problem_with(one):
                raise LabError(f"{file}, line {number}: {one.text!r} {problem} {LONGER}")
            texts[one.pattern] = one
    if not texts:
        raise LabError(f"{file} is empty. Write one text to strike on each line.")
    return list(texts.values())


def _problem_with(one: Sought) -> str:
    signs = [sign for sign in one.text if sign.isalnum()]
    # One sign of Chinese, Japanese or Korean says as much as two letters.
    if sum(1 + (unicodedata.east_asian_width(sign) == "W") for sign in signs) < _FEWEST_LETTERS:
        return "is too short to strike."
    if all(map(str.isdigit, signs)) and len(signs) < _FEWEST_DIGITS:
        return "is a short number, which would go from the results too."
    return "is the word that marks a struck text." if any(places(REMOVED, [one])) else ""


def protect_data(striker: Striker, results: Results) -> None:
    """Refuses a listed text that the analysis rests on. A supposed contact is spared instead."""
    if not striker.texts:
        return
    for what, values in _vocabulary(results):
        if striker.found_in("\0".join(values := sorted(set(map(str, values))))):
            for value, one in ((v, one) for v in values for one in striker.found_in(v)):
                if one in striker.listed:
                    raise LabError(
                        f"--strike: {one.text!r} cannot be struck, as it stands in {what} "
                        f"{value[:80]!r}, which the results need. {LONGER}"
                    )
                striker.spare(one)


def _vocabulary(results: Results) -> Iterator[tuple[str, Iterable[object]]]:
    answers = results.joined.answers
    yield "the column", [*FIELDS, *(name for sheet in results.found.sheets for name in sheet.cells)]
    yield "the call log's word", [*_OF_THE_LOGS, *get_args(Outcome)]
    for name in (name for name in (*_CODES, *results.joined.design.factors) if name in answers):
        yield f"the {name}", answers[name].unique()
    is_a_number = answers["field_type"].isin(["whole", "number"])
    yield "the numeric answer", answers.loc[is_a_number, "value"].unique()


def protect_code(striker: Striker, code: Mapping[str, Path]) -> Iterator[str]:
    """Refuses a listed text that is a word of the program, and tells of the contacts in it."""
    for name in (name for name in code if striker.texts and _PROGRAM.search(name)):
        text = text_of(code[name]) or ""
        for start, end, one in places(text, striker.listed):
            if re.fullmatch("[a-z]+", text[start:end]):
                raise _a_word_of(name, one)
        if name.endswith(".py") and (named := next(places(_names(text), striker.listed), None)):
            raise _a_word_of(name, named[2])
        for one in striker.found_in(text):
            if one not in striker.listed and not any(places(one.text, striker.listed)):
                striker.spare(one)
                yield (
                    f"Someone typed {one.text}, which was kept, as it stands in your own {name} "
                    "too. To strike it, list it in a file for --strike."
                )


def _a_word_of(name: str, one: Sought) -> LabError:
    return LabError(
        f"--strike: {one.text!r} cannot be struck, as it is also an ordinary word or a name in "
        f"your {name}. {LONGER}"
    )


def _names(python: str) -> str:
    """Gives a program's names and numbers, without its strings and comments."""
    names = set()
    with suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.generate_tokens(io.StringIO(python).readline):
            if token.type in (tokenize.NAME, tokenize.NUMBER):
                names.add(token.string)
    return "\0".join(sorted(names))
