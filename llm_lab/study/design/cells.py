"""Crosses a study's factors into cells, and splits those into sessions."""

from dataclasses import dataclass
from itertools import product
from math import prod

from llm_bots._base.draws import rng
from llm_bots.errors import LabError, allowed
from llm_lab.study.design.file import LEVEL_KEYS, Study, Value, as_text

MAX_CELLS = 10_000
MAX_SESSIONS = 100_000


@dataclass(frozen=True)
class StudyCell:
    #: The level of each factor, and the `model`.
    levels: dict[str, Value]
    settings: dict[str, Value]
    participants: int
    replications: int

    @property
    def model(self) -> str:
        return str(self.levels["model"])

    @property
    def name(self) -> str:
        return ", ".join(f"{factor}={as_text(value)}" for factor, value in self.levels.items())


@dataclass(frozen=True)
class Session:
    cell: str
    replication: int
    #: Which of a replication's sessions this is, where `session_size` splits it.
    part: int
    participants: int
    seed: int


def cells_of(study: Study, models: list[str], default_size: int) -> list[StudyCell]:
    if prod(map(len, study.factors.values())) * len(models) > MAX_CELLS:
        raise LabError(f"{study.path} has over {MAX_CELLS:,} cells. Split it into several studies.")
    for excluded in (name for rule in study.exclude for name in rule.get("model", ())):
        if excluded not in (known := list(dict.fromkeys([*study.models, *models]))):
            problem = f"No such model in the study. {allowed(known, excluded)}"
            raise LabError(f"{study.path}: exclude.model={excluded!r}: {problem}")
    cells = []
    for chosen in product(*study.factors.values()):
        levels = {name: level.value for name, level in zip(study.factors, chosen, strict=True)}
        changes = {key: value for level in chosen for key, value in level.changes.items()}
        settings = study.settings | {k: v for k, v in changes.items() if k not in LEVEL_KEYS}
        participants = int(changes.get("participants", study.participants or default_size))
        replications = int(changes.get("replications", study.replications))
        shares = {"first": models[:1], "rest": models[1:] or models}
        for model in shares.get(str(changes.get("models")), models):
            cell = StudyCell(levels | {"model": model}, settings, participants, replications)
            if not any(_matches(cell, rule) for rule in study.exclude):
                cells.append(cell)
    if not cells:
        raise LabError(f"{study.path}: exclude leaves no cell. Remove one of its entries.")
    return cells


def _matches(cell: StudyCell, rule: dict[str, list[Value]]) -> bool:
    return all(cell.levels[factor] in values for factor, values in rule.items())


def sessions_of(study: Study, cells: list[StudyCell]) -> list[Session]:
    """Lists the sessions. Each cell has one before any has two, so a stopped run is balanced."""
    sessions: list[Session] = []
    for cell in cells:
        size = study.session_size or cell.participants
        starts = range(0, cell.participants, size)
        if len(sessions) + cell.replications * len(starts) > MAX_SESSIONS:
            raise LabError(
                f"{study.path} has over {MAX_SESSIONS:,} sessions. "
                "Raise session_size, or split it into several studies."
            )
        for replication in range(1, cell.replications + 1):
            for part, start in enumerate(starts, start=1):
                # Not by the cell, so that all cells meet the same markets, offers and personas.
                seed = rng(study.seed, "session", replication, part).randrange(10**11)
                participants = min(size, cell.participants - start)
                sessions.append(Session(cell.name, replication, part, participants, seed))
    return sorted(sessions, key=lambda session: (session.replication, session.part))
