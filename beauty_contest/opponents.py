"""Says whom a subject plays against.

In Task 3 that is extra seats that play in the session, or answers recorded before it.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import llm_bots
from beauty_contest import rounds, rules
from beauty_contest.rounds import SessionStep, Task
from llm_bots import ExtraSeat, SettingError, checks, rng
from llm_bots.checks import Config
from llm_bots.userfiles import Row, read_table

ONCE, LIVE, PAPER = "once", "live", "paper"
#: Each kind of seat, with its word in the export.
KINDS = {"human": "people", "llm": "models", "baseline": "rules", "agent": "agents"}
PAPER_FILE = Path(__file__).parent / "data" / "barak_costa_gomes.csv"


@dataclass(frozen=True)
class OpponentAnswer:
    model: str
    choice: float | None
    reasoning: str = ""


def label(counts: Mapping[str, int]) -> str:
    """Gives the `opponents` column, from the number of others in each kind of seat."""
    present = [word for kind, word in KINDS.items() if counts.get(kind)]
    return "mixed" if len(present) > 1 else "".join(present) or "none"


def are_recorded(config: Config) -> bool:
    return config["opponent_answers"] not in (ONCE, LIVE)


def seats_per_subject(config: Config) -> int:
    """Says how many seats one subject faces in the largest contest."""
    if are_recorded(config):
        return 0
    sizes = [step.contest.fixed_size for step in rounds.steps_of(config, Task.MODELS)]
    return max(sizes, default=1) - 1


def extra_seats(config: Config, num_participants: int) -> list[ExtraSeat]:
    """Gives the seats of Task 3's opponents.

    A small contest has only the first of a set, so the models take turns at being first.
    """
    models = checks.names(config["opponent_models"] or config["llm_model"])
    num_sets = num_participants if config["opponent_answers"] == LIVE else 1
    starts = [0] * num_sets
    if config["llm_dealing"] == "balanced":
        first = rng(config["seed"], "first opponent").randrange(len(models))
        starts = [(first + number) % len(models) for number in range(num_sets)]
    size = seats_per_subject(config)
    return [ExtraSeat(m) for start in starts for m in islice(cycle(models), start, start + size)]


def count_subjects(config: Config, num_seats: int) -> int:
    each = seats_per_subject(config)
    return num_seats // (each + 1) if config["opponent_answers"] == LIVE else num_seats - each


def seats_faced(config: Config, subject: int, size: int) -> slice:
    """Says which of the extra seats a subject, counted from 0, meets in a group of this size."""
    start = subject * seats_per_subject(config) if config["opponent_answers"] == LIVE else 0
    return slice(start, start + size - 1)


def place_in_set(extra: Any) -> int:
    """Says which of a subject's opponents this extra seat is, from 0."""
    return int(extra.id_in_group - 1) % seats_per_subject(extra.session.config)


def subjects_facing(extra: Any) -> list[Any]:
    config = extra.session.config
    subjects = [player for player in extra.subsession.get_players() if player.is_subject()]
    own_set = (extra.id_in_group - 1) // seats_per_subject(config)
    return [subjects[own_set]] if config["opponent_answers"] == LIVE else subjects


def assign(config: Config, step: SessionStep, subjects: list[Any], extras: list[Any]) -> None:
    """Store whom each subject faces. Recorded answers are copied in, so their file may go."""
    recorded = load_recorded(config) if are_recorded(config) else {}
    seats = [OpponentAnswer(llm_bots.seat_of(extra.participant).model, None) for extra in extras]
    for number, subject in enumerate(subjects):
        faced = seats[seats_faced(config, number, step.contest.fixed_size)]
        subject.opponent_answers = to_json(recorded.get(step.contest.name, faced))


def load_recorded(config: Config) -> dict[str, list[OpponentAnswer]]:
    """Reads each contest's first answers from a file. An earlier session's tidy export will do."""
    setting = config["opponent_answers"]
    path = PAPER_FILE if setting == PAPER else Path(setting)
    if not path.is_file():
        problem = (
            f"No such file. Allowed: {ONCE}, {LIVE}, {PAPER}, "
            "or the path of a CSV file with scenario, model and choice."
        )
        raise SettingError.about("opponent_answers", setting, problem)
    rows = read_table(path, ["scenario", "model", "choice"])
    rows = [r for r in rows if r.cells.get("role", "opponent") == "opponent" and r.cells["choice"]]
    # A file of one's own making names no rules, and is taken to be for these.
    unnamed = rules.PUBLISHED if setting == PAPER else rules.IN_SHORT
    if others := {row.cells.get("game_rules") or unnamed for row in rows} - {rules.IN_SHORT}:
        problem = (
            f"These answers were given under other rules ({min(others)}) than "
            f"beauty_contest/rules.py has now. Allowed: {ONCE}, {LIVE}, or answers to this game."
        )
        raise SettingError.about("opponent_answers", setting, problem)
    recorded = {}
    for step in rounds.steps_of(config, Task.MODELS):
        name, needed = step.contest.name, step.contest.fixed_size - 1
        found = [row for row in rows if row.cells["scenario"].lower() == name.lower()]
        if len(found) < needed:
            problem = (
                f"{name} needs {needed} recorded answers, and there are {len(found)}. "
                f"Allowed: a file with enough, {ONCE} or {LIVE}."
            )
            raise SettingError.about("opponent_answers", setting, problem)
        recorded[name] = [_answer(row, config["decimals"]) for row in found[:needed]]
    return recorded


def _answer(row: Row, decimals: int) -> OpponentAnswer:
    choice = row.number("choice")
    if choice > rules.HIGHEST or choice != round(choice, decimals):
        limits = f"0 to {rules.HIGHEST}, with at most {decimals} decimals"
        raise row.error(f"choice {row.cells['choice']!r} must be a number from {limits}.")
    if not row.cells["model"]:
        raise row.error("model is empty. Name the model that gave this answer.")
    return OpponentAnswer(row.cells["model"], float(choice), row.cells.get("reasoning", ""))


def to_json(answers: list[OpponentAnswer]) -> str:
    return json.dumps([asdict(answer) for answer in answers])


def from_json(text: str) -> list[OpponentAnswer]:
    return [OpponentAnswer(**fields) for fields in json.loads(text)]
