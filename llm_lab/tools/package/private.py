"""Takes out what must not be published: keys, labels, recruitment ids and completion codes."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from llm_bots._base.environment import load_env
from llm_bots.userfiles import decode
from llm_lab.tools.package.striking import REMOVED, Striker

_VARIABLE = re.compile(r"KEY|SECRET|TOKEN|PASSWORD|DSN|DATABASE_URL|COMPLETION", re.IGNORECASE)
_NAME = (
    r"(?:api_?key|(?:secret|rest|access|private)_key|_secret|password|(?:api|auth|access|hf)_token"
    r"|completion_?code|llm_code_[a-z_]+)"
)
#: In each, the second group is the secret.
_IN_CODE = [
    re.compile(rf"""({_NAME}["']?\]?\s*[=:]\s*["'])([^"'\n]+)(?=["'])""", re.IGNORECASE),
    re.compile(
        rf"""((?:get|getenv)\(["']\w*{_NAME}["'],\s*["'])([^"'\n]+)(?=["'])""", re.IGNORECASE
    ),
    re.compile(r"([?&]cc=)([A-Za-z0-9_-]+)"),
    re.compile(r"(\w://[^\s:/@\"']+:)([^\s@/\"']+)(?=@)"),
    re.compile(r"(\b)(sk-[\w-]{20,}|AKIA[A-Z0-9]{16}|hf_[A-Za-z0-9]{30,}|AIza[\w-]{35})"),
]
_COLUMN = re.compile(
    r"^(participant[._])?label$|mturk|prolific|llm_code_|completion_?(code|url|link)"
    r"|(^|[._])((worker|assignment|study|submission|student)_?id|e_?mail(_?address)?|iban|paypal"
    rf"|ip_address|participant_label)$|{_NAME}$",
    re.IGNORECASE,
)


def is_private_field(name: str) -> bool:
    return name != "label" and bool(_COLUMN.search(name))


class Private:
    """Notes what is private in all the files that it is shown, and then takes that out of each."""

    def __init__(self, striker: Striker | None = None) -> None:
        self.striker = striker or Striker()
        self._values: set[str] = set()
        #: The columns and fields that were emptied.
        self.columns: set[str] = set()
        load_env()
        self.note(value for name, value in os.environ.items() if _VARIABLE.search(name))

    def note(self, values: Iterable[str]) -> None:
        """Notes values to remove from every text, but none like `A1` that may occur by chance."""
        for value in map(str.strip, values):
            is_unusual = re.search(r"\d|@", value) or value.isupper() or len(value) >= 20
            if (
                is_unusual
                and len(value) >= 6 + value.isdigit()
                and not re.fullmatch(r"\d+\.\d+", value)
            ):
                self._values.add(value)

    def note_code(self, text: str) -> None:
        self.note(found[2] for pattern in _IN_CODE for found in pattern.finditer(text))

    def note_table(self, cells: pd.DataFrame) -> None:
        for name in filter(_COLUMN.search, cells):
            self.note(cells[name].unique())
        if {"field", "value"} <= set(cells):
            self.note(cells.loc[self._is_private_answer(cells), "value"].unique())

    def note_list(self, file: Path) -> None:
        """Notes the label or id that comes first in each line of a file."""
        lines = decode(file.read_bytes(), file).splitlines()
        self.note(line.partition(",")[0] for line in lines)

    def out_of_text(self, text: str, to: Path = Path()) -> str:
        """Gives the text as it may stand in the file `to`."""
        struck = self.striker.strike(text, to)
        clean = self._without_values(struck)
        # A listed text may have been copied from a package, where it held REMOVED already.
        return clean if clean == text else self.striker.strike(clean, to)

    def _without_values(self, text: str) -> str:
        for value in sorted((v for v in self._values if v in text), key=len, reverse=True):
            edge = r"(?<![\d.]){}(?!\d)" if value.isdigit() else "{}"
            text = re.sub(edge.format(re.escape(value)), REMOVED, text)
        return text

    def out_of_code(self, text: str, to: Path = Path()) -> str:
        for pattern in _IN_CODE:
            text = pattern.sub(rf"\g<1>{REMOVED}", text)
        return self.out_of_text(text, to)

    def out_of_table(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Empties the private columns. Its text must still go through `out_of_text`."""
        names = [name for name in cells if _COLUMN.search(name) and (cells[name] != "").any()]
        cells = cells.assign(**dict.fromkeys(names, ""))
        self.columns.update(names)
        if {"field", "value"} <= set(cells):
            is_private = self._is_private_answer(cells)
            self.columns.update(cells.loc[is_private, "field"])
            cells.loc[is_private, "value"] = ""
        return cells

    @staticmethod
    def _is_private_answer(cells: pd.DataFrame) -> pd.Series:
        return cells["field"].isin(list(filter(is_private_field, cells["field"].unique())))
