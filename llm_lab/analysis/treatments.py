"""Works out what varies in a design: the treatments to compare, and what to hold fixed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.export.columns import TABLES, is_treatment_field
from llm_bots.reporting.words import series
from llm_bots.results.apps import declared_columns
from llm_bots.results.question import StudyQuestion
from llm_bots.results.treatments import ASKING
from llm_bots.results.values import as_texts, number_in, spelled_alike
from llm_bots.results.who import is_a_machine, is_people, name_of, people_first
from llm_bots.settings.shared import SHARED
from llm_lab.analysis.played import AppRounds
from llm_lab.analysis.specification import Specified, column_named, factors_of
from llm_lab.analysis.units import is_numbering

MAX_LEVELS = 20
#: Each is compared wherever it varies, whether or not the question names it.
CIRCUMSTANCES = ("partners", "help_offered", "llm_disclosure", "game_rules")
#: They apply to those who were offered help, and to nobody else.
ABOUT_HELP = ("llm_help_model", "llm_help_first_choice", "llm_help_questions")
#: These two compare the deciders themselves, whom any other treatment keeps apart.
DECIDERS = {"model": "Models", "who": "All"}
_MOST_ASSIGNED_LEVELS = 4
_CONTROL = re.compile(r"control|base(line)?|none|standard|usual|no|off|low|en", re.IGNORECASE)
_OF_PROMPTS = [name for name, each in SHARED.settings.items() if each.group == "Prompts"]


@dataclass
class Varied:
    #: What the question is about. An interaction has two columns, and any other one.
    treatments: list[tuple[str, ...]] = field(default_factory=list)
    #: The circumstances that vary besides.
    circumstances: list[str] = field(default_factory=list)
    #: All that a comparison holds fixed, in the order of its claim to that.
    held: list[str] = field(default_factory=list)
    #: Those among them that say how a model is asked, and do not apply to people.
    asking: list[str] = field(default_factory=list)
    #: What is the same for all rows of a decider, and differs between deciders.
    between_deciders: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def compared(self) -> list[str]:
        names = (name for each in self.treatments for name in each)
        return list(dict.fromkeys([*names, *self.circumstances]))


def levels_as_text(rounds: pd.DataFrame, name: str, asking: Iterable[str] = ()) -> pd.Series:
    """Spells each row's level. It is empty where the column does not apply to that row."""
    if name not in rounds:
        return pd.Series("", rounds.index, dtype=object)
    texts = as_texts(rounds[name])
    if pd.api.types.is_numeric_dtype(rounds[name]):
        texts = texts.map({text: spelled_alike(text) for text in texts.unique()})
    if name in ABOUT_HELP:
        return texts.mask(rounds["help_offered"] == "none", "")
    if name in asking:
        return texts.mask(rounds["who"].isin(list(filter(is_people, rounds["who"].unique()))), "")
    return texts


def varied_in(own: Specified, rounds: pd.DataFrame, question: StudyQuestion) -> Varied:
    """`rounds` are those that the question is about."""
    played, design = own.played, own.played.design
    ways = [*design.asking, "persona", *ASKING, *_OF_PROMPTS, "prompt_hash"]
    ways = [name for name in dict.fromkeys(ways) if name != "llm_persona" or name in design.asking]

    def varying(names: Iterable[str]) -> list[str]:
        # A decision is never a treatment, whatever its name.
        known = (n for n in dict.fromkeys(names) if n in rounds and not played.facts(n).asked_as)
        texts = {name: levels_as_text(rounds, name, ways) for name in known}
        return [name for name, levels in texts.items() if _varies(levels, rounds, name in ways)]

    named = [name for name in design.factors if name not in design.asking]
    named += filter(is_treatment_field, [*design.settings, *played.fields])
    named += [name for name, each in declared_columns(played.app).items() if each.assigned]
    named, settings, asking = varying(named), varying(design.settings), varying(ways)
    circumstances, configs = varying(CIRCUMSTANCES), varying(["config"])
    varied = Varied(asking=asking)
    if question.treatments:
        varied.treatments = _named(played, question)
    else:
        assigned = varying(name for name, each in played.fields.items() if each.is_assigned)
        assigned = [n for n in assigned if rounds[n].nunique() <= _MOST_ASSIGNED_LEVELS]
        assigned = [n for n in assigned if not is_numbering(rounds, n) and not _is_role(rounds, n)]
        # Configs whose names only say who played, or with what help, are no further treatment.
        known = [*circumstances, "company", *settings, *asking]
        by_name = [name for name in configs if not follows_from(rounds, name, known)]
        tiers = (named, [*by_name, *settings], varying(design.asking), assigned)
        found = next(filter(None, (distinct(rounds, each) for each in tiers)), [])
        found += filter(None, (column_named(name, played) for name in question.base))
        varied.treatments = [(name,) for name in dict.fromkeys(found)]
        varied.remarks += _asking_for_a_treatment(played, rounds, found)
        machines = [who for who in rounds["who"].unique() if is_a_machine(who)]
        varied.treatments += [("model",)] if len(machines) > 1 and "model" not in found else []
    varied.circumstances = [name for name in circumstances if name not in varied.compared]
    compared = [name for name in varied.compared if name not in DECIDERS]
    held = [*circumstances, *compared, *named, *asking, *settings, *varying(ABOUT_HELP), *configs]
    varied.held = list(dict.fromkeys(held))
    # These matter only where deciders are set beside each other.
    rest = (n for n in (*CIRCUMSTANCES, *design.names, *ways) if n not in (*held, *design.traits))
    for name in (n for n in dict.fromkeys(rest) if n in rounds and not played.facts(n).asked_as):
        if len(set(levels_as_text(rounds, name, ways)) - {""}) > 1:
            varied.between_deciders.append(name)
    if settings := [n for n in varied.between_deciders if n in design.settings and n not in ways]:
        varied.remarks.append(
            f"Not all deciders played with the same {series(settings)}, so allow for that where "
            "they stand side by side."
        )
    return varied


def _varies(levels: pd.Series, rounds: pd.DataFrame, counts_empty: bool) -> bool:
    known = levels if counts_empty else levels.mask(levels == "")
    return bool((known.groupby(rounds["who"]).nunique() > 1).any())


def _is_role(rounds: pd.DataFrame, name: str) -> bool:
    is_in_groups = (rounds["partners"] != "none").any()
    return bool(is_in_groups and (rounds.groupby("id_in_group")[name].nunique() <= 1).all())


def distinct(rounds: pd.DataFrame, names: list[str], most: float = MAX_LEVELS) -> list[str]:
    """Leaves out each column with too many levels, or that follows from an earlier one."""
    chosen: list[str] = []
    for name in (name for name in names if rounds[name].nunique() <= most):
        if not any(follows_from(rounds, name, [other]) for other in chosen):
            chosen.append(name)
    return chosen


def follows_from(rounds: pd.DataFrame, name: str, others: list[str]) -> bool:
    by = [other for other in dict.fromkeys(others) if other in rounds]
    return bool((rounds.groupby(by, dropna=False)[name].nunique() <= 1).all())


def _named(played: AppRounds, question: StudyQuestion) -> list[tuple[str, ...]]:
    treatments: list[tuple[str, ...]] = []
    outcomes = {column_named(name, played) for name in question.outcomes}
    for text in question.treatments:
        found = [column_named(name, played) for name in factors_of(text)]
        for name in filter(None, found):
            if played.facts(name).is_decision or name in outcomes:
                raise LabError(
                    f"--treatment {text}: {name} is a decision or an outcome, and the design did "
                    "not assign it. To relate an outcome to it, give it as --control."
                )
        if len(columns := tuple(filter(None, found))) == len(found):
            treatments += [*((name,) for name in columns), columns] if "*" in text else [columns]
    return list(dict.fromkeys(treatments))


def _asking_for_a_treatment(played: AppRounds, rounds: pd.DataFrame, found: list[str]) -> list[str]:
    """Asks about the fields that could hold a treatment, and that no comparison holds fixed."""
    names = [
        name
        for name, facts in played.fields.items()
        if name in rounds and name not in found and name != "payoff"
        if facts.is_assigned or not (found or facts.asked_as or played.is_tidy)
        if 1 < rounds[name].nunique() <= _MOST_ASSIGNED_LEVELS and not is_numbering(rounds, name)
        if facts.is_assigned or (rounds.groupby("participant_code")[name].nunique() <= 1).all()
        if name not in ("practice", "is_practice") and not name.startswith("group_")
    ]
    if not names:
        return []
    return [
        f"Is {series(names[:8], 'or')} a treatment? The data do not tell, so rows are pooled over "
        "it. If it is, name it with --treatment."
    ]


def ordered_levels(played: AppRounds, name: str, found: set[str], base: str) -> list[str]:
    """Lists a treatment's levels: the base, those of the study, a control, and the rest rising."""
    if len(found) > MAX_LEVELS:
        raise LabError(f"{name} has {len(found):,} values. A treatment may have {MAX_LEVELS}.")
    declared = TABLES["trailing"] | TABLES["help"] | TABLES["loaded"]
    listed = played.design.factors.get(name) or (declared[name].choices if name in declared else ())
    if name in DECIDERS:
        listed = [*filter(is_people, people_first(found)), *map(name_of, played.design.models)]
    rest = sorted(found, key=lambda v: (not _CONTROL.fullmatch(v), number_in(v) or 0, v))
    first = []
    if base:
        spellings = {level.lower(): level for level in rest}
        labels = played.facts(name).options.items()
        spellings |= {label.lower(): value for value, label in labels if value in found}
        wanted = (base.lower(), spelled_alike(base), name_of(base).lower())
        if not (first := [spellings[each] for each in wanted if each in spellings]):
            raise LabError(f"--base {name}={base}: No row has that level. {allowed(rest, base)}")
    return list(dict.fromkeys(level for level in [*first[:1], *listed, *rest] if level in found))
