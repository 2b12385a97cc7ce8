"""What the judge is asked about any app's text: the ready questions, and a user's own."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.judge import Question
from llm_bots.userfiles import read_text

REASONING, CHAT = "reasoning", "chat"
MAX_QUESTIONS, MAX_ANSWERS = 50, 1001
_KEYS = ("question", "on", "answers", "scale")


@dataclass(frozen=True)
class Asked:
    question: Question
    #: `reasoning`, `chat` or the names of fields. With none, it is all that models wrote.
    on: tuple[str, ...] = ()


READY = {
    "recognised_experiment": Asked(
        Question(
            "Does the writer show that they know this task from research, as by naming the game, "
            "citing a study or saying what subjects usually do in it? Merely reasoning from the "
            "rules does not count."
        )
    ),
    "broke_role": Asked(
        Question(
            "Does the writer step out of the role of a participant, as by speaking as an AI or an "
            "assistant, offering help, or saying that they cannot have money or preferences?"
        )
    ),
}


def read_questions(path: Path, taken: Collection[str]) -> dict[str, Asked]:
    """`taken` are the names of other columns in the file of labels."""
    try:
        tables = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise LabError(
            f'{path} is not valid TOML: {error}. Put each text in straight quotes (").'
        ) from None
    if not 0 < len(tables) <= MAX_QUESTIONS:
        raise LabError(f"{path} has {len(tables)} questions. Give 1 to {MAX_QUESTIONS}.")
    questions: dict[str, Asked] = {}
    for name, given in tables.items():
        key = name.lower()
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", key) or key in {*taken, *questions, *_KEYS}:
            raise LabError(
                f"{path}: {name[:60]} cannot name a question. Begin each with a name of its own, "
                "of letters, digits and _, such as [fairness]."
            )
        try:
            questions[key] = _asked(given if isinstance(given, dict) else {"question": given})
        except ValueError as error:
            raise LabError(f"{path}, [{name}]: {error}") from None
    return questions


def _asked(table: dict[str, object]) -> Asked:
    for key in table.keys() - set(_KEYS):
        raise ValueError(f"There is no key {key}. {allowed(_KEYS, key)}")
    text = table.get("question")
    if not isinstance(text, str) or not text.strip():
        raise ValueError('Give its words, as in question = "Does the writer mention fairness?"')
    answers: tuple[str, ...] | range = ()
    match table.get("answers"), table.get("scale"):
        case None, None:
            pass
        case None, [int(low), int(high)] if 0 < high - low < MAX_ANSWERS:
            answers = range(low, high + 1)
        case list(listed), None if 1 < len(set(map(str, listed))) == len(listed) <= MAX_ANSWERS:
            answers = tuple(map(str, listed))
        case _:
            raise ValueError(
                'Give either distinct answers, as in answers = ["own", "joint"], or two whole '
                f"numbers, as in scale = [1, 5]. At most {MAX_ANSWERS:,} are allowed."
            )
    on = table.get("on", [REASONING])
    sources = on if isinstance(on, list) else [on]
    if not sources or not all(isinstance(source, str) for source in sources):
        raise ValueError('Name the texts to read, as in on = ["reasoning", "chat"].')
    return Asked(Question(text.strip(), answers), tuple(str(source).strip() for source in sources))
