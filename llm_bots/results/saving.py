"""Writes a table for other programs: CSV, Stata with its labels, and Parquet."""

import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from pandas.io.stata import StataWriterUTF8

from llm_bots._base.csv_files import save_frame
from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError, allowed
from llm_bots.export.columns import TABLES
from llm_bots.results.apps import declared_columns, declared_settings, plain_name
from llm_bots.results.values import as_texts
from llm_bots.settings.declarations import Column
from llm_bots.settings.shared import SHARED

_YES_OR_NO = {0: "No", 1: "Yes"}
#: Stata's own limits.
_LONGEST_NAME, _LONGEST_LABEL, _LONGEST_FIXED_TEXT = 32, 80, 244
_RESERVED = re.compile(
    r"_all|_b|_coef|_cons|_n|_N|_pi|_pred|_r_(b|ci|cri|crlb|crub|df|lb|p|se|ub|z|z_abs)|_rc|_se"
    r"|_skip|_weight|alias|byte|double|float|if|in|int|long|str\d+|strL|using|with"
)
#: Only an element of HTML with well-formed attributes is a tag, so "x<y and z>1" has none.
_TAG = r"""</?(?:{})(?:\s+(?:[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)|hidden|open))*\s*/?>"""
_WITHIN_A_LINE = re.compile(
    _TAG.format(
        "a|abbr|b|bdi|big|button|cite|code|del|dfn|em|font|i|img|input|ins|kbd|label|mark|nobr|q|s"
        r"|samp|small|span|strike|strong|sub|sup|time|tt|u|var|wbr|[ow]:\w+"
    ),
    re.IGNORECASE,
)
_BETWEEN_LINES = re.compile(
    r"<!--.*?-->|<(script|style|svg)\b.*?</\1>|"
    + _TAG.format(
        "blockquote|br|caption|center|d[dlt]|details|div|figcaption|figure|h[1-6r]|legend|li|[ou]l"
        "|p|pre|section|summary|table|tbody|t[dhr]|tfoot|thead"
    ),
    re.IGNORECASE | re.DOTALL,
)
_SHARED = ("study", "of_a_person", "help", "trailing", "loaded", "answers", "leading")


@dataclass
class Labelled:
    frame: pd.DataFrame
    meanings: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[int, str]] = field(default_factory=dict)

    def declare(self, columns: Mapping[str, Column]) -> None:
        for name, column in columns.items():
            self.meanings[name] = column.meaning
            if column.type == "flag":
                self.value_labels[name] = _YES_OR_NO


def plain_label(text: str) -> str:
    """Gives a label's words on one line, without HTML. A < or & that is no markup stays."""
    text = _WITHIN_A_LINE.sub("", _BETWEEN_LINES.sub(" ", text))
    return " ".join(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text).split())


def _with_shared_labels(frame: pd.DataFrame, apps: Iterable[str]) -> Labelled:
    table = Labelled(frame, {name: setting.help for name, setting in SHARED.settings.items()})
    for app in apps:
        table.meanings |= declared_settings(app)
    for name in _SHARED:
        table.declare(TABLES[name])
    return table


def answers_table(answers: pd.DataFrame, apps: Iterable[str]) -> Labelled:
    """Labels the answers. A column has one type in a file, so `number` stands beside `value`."""
    frame = answers.assign(value=as_texts(answers["value"]).replace("", None).astype("str"))
    numbers = answers["value"].map(lambda value: None if isinstance(value, str) else value)
    frame.insert(list(frame).index("value") + 1, "number", numbers.astype(float))
    table = _with_shared_labels(frame, apps)
    table.meanings["number"] = "The answer, if it is a number."
    return table


def rounds_table(rounds: pd.DataFrame, answers: pd.DataFrame, app: str) -> Labelled:
    table = _with_shared_labels(rounds, [app])
    table.meanings["payoff"] = TABLES["otree"]["player.payoff"].meaning
    table.meanings["participant_payoff"] = TABLES["otree"]["participant.payoff"].meaning
    table.declare(declared_columns(app))
    for name, own in answers[answers["app"] == app].groupby("field"):
        options = _YES_OR_NO.copy() if (own["field_type"] == "flag").any() else {}
        listed = [json.loads(cell).items() for cell in own["field_choices"].dropna().unique()]
        chosen = own.dropna(subset="value_label").drop_duplicates(["value", "value_label"])
        # A code whose label differs between seats or rounds has none.
        chosen = chosen[~chosen["value"].duplicated(keep=False)]
        pairs = zip(as_texts(chosen["value"]), chosen["value_label"], strict=True)
        for value, label in [*pairs, *(pair for each in listed for pair in each)]:
            if re.fullmatch(r"-?\d{1,9}", value):
                options[int(value)] = label
        labels = own["field_label"].dropna()
        for column in (plain_name(name), f"group_{name}"):
            table.value_labels[column] = options
            if len(labels):
                table.meanings[column] = labels.iloc[0]
    return table


def _csv(table: Labelled, path: Path) -> None:
    frame = table.frame.astype(dict.fromkeys(table.frame.select_dtypes(bool), int))
    save_frame(path, frame, digits=15)


def _parquet(table: Labelled, path: Path) -> None:
    if find_spec("pyarrow") is None:
        raise LabError(f"Parquet files need pyarrow. {how_to_add('report')}")
    table.frame.to_parquet(path, index=False)


class _StataWriter(StataWriterUTF8):  # type: ignore[misc]
    """Keeps names such as `default`. pandas renames Mata's keywords too, which Stata allows."""

    RESERVED_WORDS = property(lambda _: frozenset(), lambda _, words: None)


def _stata(table: Labelled, path: Path) -> None:
    names, frame = _stata_names(table.frame.columns), table.frame.copy()
    texts = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dtype)]
    for name in texts:
        frame[name] = as_texts(frame[name].astype(object).fillna(""))
    _StataWriter(
        path,
        frame.rename(columns=names),
        write_index=False,
        version=118,
        variable_labels={new: _short(table.meanings.get(old, old)) for old, new in names.items()},
        value_labels={
            names[name]: {code: plain_label(labels[code]) for code in sorted(labels)}
            for name, labels in table.value_labels.items()
            if labels and name in names and name not in texts
        },
        convert_strl=[names[n] for n in texts if frame[n].map(len).max() > _LONGEST_FIXED_TEXT],
    ).write_file()


def _stata_names(columns: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for column in columns:
        name = re.sub(r"[\W\x80-\xbf]", "_", column)  # pandas refuses letters such as µ
        name = f"_{name}" if name[0].isdigit() or _RESERVED.fullmatch(name) else name
        short, number = name[:_LONGEST_NAME], 1
        while short in names.values():
            number += 1
            short = f"{name[: _LONGEST_NAME - 4]}_{number}"
        names[column] = short
    return names


def _short(meaning: str) -> str:
    text = plain_label(meaning).replace("`", "")
    if len(text) > _LONGEST_LABEL:
        text = re.split(r"\. |。", text)[0]
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."


WRITERS: dict[str, Callable[[Labelled, Path], None]] = {
    "csv": _csv,
    "dta": _stata,
    "parquet": _parquet,
}


def write(folder: Path, tables: Mapping[str, Labelled], formats: Iterable[str]) -> list[Path]:
    suffixes = [name.lower().lstrip(".").replace("stata", "dta") for name in formats]
    for suffix in suffixes:
        if suffix not in WRITERS:
            raise LabError(f"There is no format {suffix!r}. {allowed(WRITERS, suffix)}")
    paths = {folder / f"{name}.{s}": table for name, table in tables.items() for s in suffixes}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, table in paths.items():
            WRITERS[path.suffix[1:]](table, path)
    except OSError as error:
        raise LabError(f"{error}. Close that file if it is open, or name another folder.") from None
    return list(paths)
