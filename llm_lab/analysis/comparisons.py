"""Sets up each comparison of two levels: its rows, what it holds fixed, and what it cannot."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from llm_bots.results.who import FOR_PEOPLE, PEOPLE, people_first
from llm_lab.analysis.inference import CONTROL, LEVEL
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import ABOUT_HELP, CIRCUMSTANCES, DECIDERS

_OF_WHO_PLAYS = (*CIRCUMSTANCES, *DECIDERS)


@dataclass
class Comparison:
    outcome: str
    #: One column, or the two of an interaction, each with its base and its level.
    columns: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]
    who: str
    #: Whether sessions have one level each, so that their configs may be named after it.
    config_is_a_name: bool = True
    #: The rows that are compared, with `treated` and `stratum`, and those that were lost there.
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    lost: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: What differs between the arms too, and cannot be held fixed.
    confounded: list[str] = field(default_factory=list)
    #: The number of rows that no row of the other arm matches in each of these columns.
    unmatched: dict[str, int] = field(default_factory=dict)

    @property
    def keys(self) -> dict[str, str]:
        level = ":".join(level for _, level in self.pairs)
        names = {"outcome": self.outcome, "treatment": ":".join(self.columns)}
        return names | {"level": level, "who": self.who}

    @property
    def base(self) -> str:
        return ":".join(base for base, _ in self.pairs)

    def in_arms(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Keeps the rows of the levels. `sign` says whether a row adds to the effect."""
        rows = rows.assign(arm=0, sign=1, treated=True, stratum="")
        for name, (base, level) in zip(self.columns, self.pairs, strict=True):
            rows = rows[rows[LEVEL + name].isin([base, level])]
            is_level = rows[LEVEL + name] == level
            rows = rows.assign(
                arm=2 * rows["arm"] + is_level,
                sign=rows["sign"] * (2 * is_level - 1),
                treated=rows["treated"] & is_level,
                **({f"{CONTROL} {name}": is_level} if len(self.columns) > 1 else {}),
            )
        return rows

    def has_every_arm(self, rows: pd.DataFrame) -> pd.Series:
        return rows.groupby("stratum")["arm"].transform("nunique") == 2 ** len(self.columns)

    def hold_fixed(self, name: str) -> None:
        if self.rows[LEVEL + name].nunique() < 2 and self.lost.empty:
            return
        rows, lost = (
            each.assign(stratum=each["stratum"].astype(str) + "\1" + each[LEVEL + name].astype(str))
            for each in (self.rows, self.lost)
        )
        is_matched = self.has_every_arm(rows)
        if name == "config" and self.config_is_a_name and not is_matched.all():
            return
        if not is_matched.any():
            self.confounded.append(name)
            return
        if not is_matched.all():
            self.unmatched[name] = int((~is_matched).sum())
        self.rows = rows[is_matched]
        # A stratum in which one arm was lost whole is loss too.
        both = pd.concat([rows[["stratum", "arm"]], lost[["stratum", "arm"]]], ignore_index=True)
        self.lost = lost[self.has_every_arm(both).to_numpy()[len(rows) :]]


def comparisons(observed: Observed) -> Iterator[Comparison]:
    varied = observed.varied
    asked = [*varied.treatments, *((name,) for name in varied.circumstances)]
    for (outcome, rows), columns in product(observed.outcomes.items(), asked):
        lost = observed.lost[outcome]
        # Those who hand a decision over choose to, so they are missing among those who do not.
        handed_over = rows[rows["who"].str.endswith(FOR_PEOPLE)].assign(who=PEOPLE)
        lost = pd.concat([lost, handed_over], ignore_index=True) if len(handed_over) else lost
        if together := next((DECIDERS[name] for name in columns if name in DECIDERS), ""):
            rows, lost = (each.assign(who=together) for each in (rows, lost))
        held = _held_fixed(observed, columns)
        by_session = rows.groupby("session_code")[[LEVEL + name for name in columns]]
        is_of_sessions = by_session.nunique().max(axis=None) == 1 or columns[0] in _OF_WHO_PLAYS
        for who in people_first(rows["who"].unique()):
            own, own_lost = rows[rows["who"] == who], lost[lost["who"] == who]
            for pairs in product(*(_pairs(observed, name, own) for name in columns)):
                each = Comparison(outcome, columns, pairs, who, is_of_sessions)
                each.rows, each.lost = each.in_arms(own), each.in_arms(own_lost)
                if each.has_every_arm(each.rows).any():
                    for name in held:
                        each.hold_fixed(name)
                    yield each


def _pairs(observed: Observed, name: str, rows: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs each level with the first that these rows have."""
    found = set(rows[LEVEL + name].unique())
    levels = [level for level in observed.levels[name] if level in found]
    return [(levels[0], level) for level in levels[1:]]


def _held_fixed(observed: Observed, columns: tuple[str, ...]) -> list[str]:
    """Leaves out what is a part of the treatment, and what the user controls for in their way."""
    varied = observed.varied
    free = {*columns, *observed.source.made_from(columns)}
    rows = next(iter(observed.outcomes.values()))
    free |= {name.removeprefix(CONTROL) for name in rows if name.startswith(CONTROL)}
    free |= {name for name in varied.held if free & set(observed.source.inputs.get(name, ()))}
    if "company" in free:
        free |= {"partners", "llm_disclosure"}
    if "help_offered" in free:
        free |= set(ABOUT_HELP)
    further = varied.between_deciders if DECIDERS.keys() & columns else []
    if "who" in free:
        free |= set(varied.asking)
        further = [
            n for n in further if n in (*CIRCUMSTANCES, *observed.source.played.design.settings)
        ]
    return [name for name in (*varied.held, *further) if name not in free]
