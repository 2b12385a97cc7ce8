"""Declares the columns that the analysis reads, and picks out the rows that it uses."""

import pandas as pd

from beauty_contest.rules import HIGHEST, IN_SHORT, PUBLISHED
from llm_bots.reporting import exports
from llm_bots.reporting.groups import counted
from llm_bots.reporting.layout import COUNT, FLAG, Layout, Number, one_of, text
from llm_bots.reporting.respondents import by_respondent

CONDITIONS = ["condition_a", "condition_b", "condition_c"]
AGAINST_PARTICIPANTS, PREDICTIONS, AGAINST_MODELS, KNOWN, REFLECTION = 1, 2, 3, 4, 5

# `p` is not read: a spreadsheet takes 2/3 for a date, and `scenario` holds it too.
LAYOUT = Layout(
    "beauty_contest",
    decision={"scenario": text, "choice": Number(0, HIGHEST)},
    required={"task": Number(1, 5, whole=True)},
    optional={
        **dict.fromkeys(("group", "group_size", "position", "repetition", "age"), COUNT),
        **dict.fromkeys(("correct", "quiz_1_passed", "quiz_2_passed", "feedback"), FLAG),
        **dict.fromkeys((*CONDITIONS, "high_ability"), FLAG),
        **dict.fromkeys(("motive", "status", "gender", "matching", "contests", "currency"), text),
        "role": one_of("subject", "opponent"),
        "total_payment": Number(),
    },
    settings={
        "tasks": "1,2,3,4,5",
        "rounds": "1",
        "feedback": "0",
        "matching": "partners",
        "decimals": "0",
        "opponent_models": "",
        "opponent_answers": "once",
        "opponents_told": "anonymous",
        "prize": "3",
        "currency": "GBP",
    },
    own_factors=("contests", "partners"),
    rules=IN_SHORT,
    first_rules=PUBLISHED,
)


def load(*paths: exports.PathLike) -> pd.DataFrame:
    """Reads every decision of a subject in these study folders and exports, once."""
    return subjects_only(exports.load(paths, LAYOUT))


def subjects_only(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds each row's `cluster`, and empties the conditions that a stand-in had a part in."""
    rows = rows[rows["role"] != "opponent"].fillna({"repetition": 1})
    stays_together = (rows["matching"] == "partners") & ~rows["contests"].str.contains(",")
    group = rows["session_code"] + "/" + rows["group"].map(str).astype(str)
    informed = group.where(stays_together, rows["session_code"])
    seats = informed.where(rows["feedback"] == 1, rows["subject"])
    rows["cluster"] = by_respondent(seats, rows["respondent"])
    counts = rows["task"].isin([AGAINST_PARTICIPANTS, PREDICTIONS, KNOWN])
    helped = rows["subject"].isin(rows.loc[rows["stand_in"] & counts, "subject"])
    rows.loc[helped, [*CONDITIONS, "high_ability"]] = float("nan")
    return rows


def numbers(rows: pd.DataFrame) -> pd.DataFrame:
    return counted(rows).dropna(subset="choice")


def first_choices(rows: pd.DataFrame) -> pd.DataFrame:
    return numbers(rows[rows["repetition"] == 1])


def one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Keeps each subject's last row, for the columns that are the same on all of them."""
    return rows.sort_values("round_number", kind="stable").drop_duplicates("subject", keep="last")
