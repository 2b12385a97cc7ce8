"""Declares what the judge is asked about any text: the ready questions, and a user's own."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from llm_bots.errors import LabError, SettingError
from llm_bots.reporting.judge import Question
from llm_bots.toml_files import Several, Text, TomlTable, checked, read_toml, saying

REASONING, CHAT = "reasoning", "chat"
MAX_QUESTIONS, MAX_ANSWERS = 50, 1001
_ANSWERS_OR_SCALE = (
    'Give either distinct answers, as in answers = ["own", "joint"], or two whole numbers, as in '
    f"scale = [1, 5]. At most {MAX_ANSWERS:,} are allowed."
)
_Answers = Annotated[list[Annotated[object, AfterValidator(str)]], saying(_ANSWERS_OR_SCALE)]
_Scale = Annotated[tuple[StrictInt, StrictInt], saying(_ANSWERS_OR_SCALE)]
_Sources = Annotated[
    Several[Text],
    Field(min_length=1),
    saying('Name the texts to read, as in on = ["reasoning", "chat"].'),
]


class _QuestionTable(TomlTable):
    question: Text = Field(
        description='Give its words, as in question = "Does the writer mention fairness?"'
    )
    on: _Sources = [REASONING]
    answers: _Answers | None = None
    scale: _Scale | None = None


@dataclass(frozen=True)
class QuestionOnTexts:
    question: Question
    #: `reasoning`, `chat` or the names of fields. With none, it is all that models wrote.
    on: tuple[str, ...] = ()


READY = {
    "recognised_experiment": QuestionOnTexts(
        Question(
            "Does the writer show that they know this task from research, as by naming the game, "
            "citing a study or saying what subjects usually do in it? Merely reasoning from the "
            "rules does not count."
        )
    ),
    "broke_role": QuestionOnTexts(
        Question(
            "Does the writer step out of the role of a participant, as by speaking as an AI or an "
            "assistant, offering help, or saying that they cannot have money or preferences?"
        )
    ),
}


def read_questions(path: Path, taken: Collection[str]) -> dict[str, QuestionOnTexts]:
    """Read a user's file of questions. None may have a name in `taken`."""
    tables = read_toml(path)
    if not 0 < len(tables) <= MAX_QUESTIONS:
        raise LabError(f"{path} has {len(tables)} questions. Give 1 to {MAX_QUESTIONS}.")
    questions: dict[str, QuestionOnTexts] = {}
    own_keys = _QuestionTable.model_fields
    for name, given in tables.items():
        key = name.lower()
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", key) or key in {*taken, *questions, *own_keys}:
            raise LabError(
                f"{path}: {name[:60]} cannot name a question. Begin each with a name of its own, "
                "of letters, digits and _, such as [fairness]."
            )
        try:
            table = given if isinstance(given, dict) else {"question": given}
            questions[key] = _asked(checked(_QuestionTable, table))
        except SettingError as error:
            raise LabError(f"{path}, [{name}]: {error}") from None
    return questions


def _asked(table: _QuestionTable) -> QuestionOnTexts:
    answers: tuple[str, ...] | range
    match table.answers, table.scale:
        case None, None:
            answers = ()
        case None, (low, high) if 0 < high - low < MAX_ANSWERS:
            answers = range(low, high + 1)
        case list(listed), None if 1 < len(set(listed)) == len(listed) <= MAX_ANSWERS:
            answers = tuple(map(str, listed))
        case _:
            raise SettingError(_ANSWERS_OR_SCALE)
    return QuestionOnTexts(Question(table.question, answers), tuple(table.on))
