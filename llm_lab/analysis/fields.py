"""Gathers what the exports tell of each field: its words, its options, and who gave its value."""

import json
import math
from dataclasses import dataclass, field, replace

import pandas as pd

from llm_bots.page.scales import are_graded
from llm_bots.reporting.words import name_in_words
from llm_bots.results.apps import declared_columns, plain_name
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.rounds import answers_of, assigned_in
from llm_bots.results.saving import plain_label
from llm_bots.results.treatments import LANGUAGE
from llm_bots.results.values import number_in, spelled_alike

Limits = tuple[float, float]
NO_LIMITS = (-math.inf, math.inf)
_ABOUT = (
    *("field", "field_type", "field_label", "field_choices", "field_of", "field_min", "field_max"),
    *("field_is_scale", "page_kind", "page", "is_awaited"),
)


@dataclass(frozen=True)
class FieldFacts:
    label: str
    #: Each option's label by its value, in the page's order.
    options: dict[str, str] = field(default_factory=dict)
    #: Whether the options' values are amounts or grades, so that they have a mean.
    is_scale: bool = True
    limits: Limits = NO_LIMITS
    is_of_group: bool = False
    #: The `page_kind` of the form that asked for it. It is empty if no export names such a form.
    asked_as: str = ""
    page: str = ""
    #: Whether the design shows it to be a move in the game, and no quiz's or survey's answer.
    is_decision: bool = False
    is_assigned: bool = False
    #: Whether seats had the same options under different codes.
    goes_by_label: bool = False


def facts_by_name(name: str) -> FieldFacts:
    words = name_in_words(name)
    return FieldFacts(words[:1].upper() + words[1:])


def fields_of(results: Results, app: str) -> dict[str, FieldFacts]:
    answers, table = answers_of(results.joined, app), results.joined.tables.get(app)
    stored = table.fields if table else {}
    asked = _asked(answers)
    fields = asked | {
        name: replace(
            asked.get(name) or facts_by_name(name), is_of_group=column.startswith("group.")
        )
        for name, column in stored.items()
    }
    for name in assigned_in(answers):
        fields[name] = replace(fields.get(name) or facts_by_name(name), is_assigned=True)
    declared = declared_columns(app)
    for name, known in fields.items():
        if column := declared.get(name):
            options = {choice: name_in_words(choice) for choice in column.choices}
            known = replace(known, options=options, is_scale=False) if options else known
            fields[name] = replace(known, is_decision=bool(column.decided))
    for name, known in asked.items():
        fields.setdefault(f"group_{name}", replace(known, is_of_group=True, asked_as=""))
    return fields


def _asked(answers: pd.DataFrame) -> dict[str, FieldFacts]:
    about = answers[list(_ABOUT)].drop_duplicates().groupby("field", sort=False)
    chosen = _in_one_language(answers[answers["value_label"] != ""])
    labels = {
        name: list(zip(own["value"], own["value_label"], strict=True))
        for name, own in chosen.drop_duplicates().sort_values("value").groupby("field")
    }
    fields = {name: _described(own, labels.get(name, [])) for name, own in about}
    moves = _moves(answers, [name for name, each in fields.items() if each.asked_as == "decision"])
    return {
        plain_name(name): replace(each, is_decision=name in moves) for name, each in fields.items()
    }


def _in_one_language(answers: pd.DataFrame) -> pd.DataFrame:
    """Gives each code's labels in English, or else in the first language that has the code."""
    names = ["field", "value", "value_label"]
    chosen = answers.reindex(columns=[*names, LANGUAGE], fill_value="").drop_duplicates()
    order = chosen[LANGUAGE].replace("en", "")
    return chosen.loc[
        order == order.groupby([chosen["field"], chosen["value"]]).transform("min"), names
    ]


def _described(about: pd.DataFrame, chosen: list[tuple[str, str]]) -> FieldFacts:
    first, name = about.iloc[0], about["field"].iloc[0]
    listed = [json.loads(cell).items() for cell in about["field_choices"].unique() if cell]
    pairs = [*(pair for each in listed for pair in each), *chosen]
    spelled = str if first["field_type"] == "text" else spelled_alike
    options = {spelled(value): plain_label(label) for value, label in pairs}
    codes, labels = ({pair[side] for pair in chosen} for side in (0, 1))
    goes_by_label = len(chosen) > max(len(codes), len(labels))
    if goes_by_label:
        options = {label: plain_label(label) for label in sorted(labels)}
    elif len(chosen) > len(codes):  # as where each round's options state other amounts
        options = {spelled(code): f"option {code}" for code in sorted(codes)}
    is_scale = _is_scale(options) or (about["field_is_scale"].map(number_in) == 1).any()
    low, high = (about[end].map(number_in).astype(float) for end in ("field_min", "field_max"))
    limits = (
        low.min() if low.notna().all() else -math.inf,
        high.max() if high.notna().all() else math.inf,
    )
    if first["field_type"] == "flag":
        limits = (0, 1)
    elif listed and (values := pd.Series(map(number_in, options), dtype=float)).notna().all():
        limits = (values.min(), values.max())
    kinds = {kind or "decision" for kind in about.loc[about["page"] != "", "page_kind"]}
    kinds |= set(about["page_kind"])
    return FieldFacts(
        plain_label(max(about["field_label"], key=bool)).rstrip(" :") or facts_by_name(name).label,
        options,
        is_scale,
        limits,
        first["field_of"] == "group",
        next((kind for kind in ("decision", "other", "quiz") if kind in kinds), ""),
        first["page"],
        goes_by_label=goes_by_label,
    )


def _is_scale(options: dict[str, str]) -> bool:
    """Tells a scale, an amount or a yes or no from options whose numbers are mere codes."""
    if set(options) <= {"0", "1"} or all(spelled_alike(v) == k for k, v in options.items()):
        return True
    if all(label == f"option {code}" for code, label in options.items()):
        return False
    return len(options) > 2 and are_graded(options.values())


def _moves(answers: pd.DataFrame, names: list[str]) -> set[str]:
    """Finds the fields that only a game would ask as they were asked.

    These are asked again and again, or of a group. If none is repeated, they are those that others
    wait for, or that only some roles are asked.
    """
    own = answers.loc[answers["field"].isin(names), [*KEY, "field", "role"]]
    rounds = own.drop_duplicates().groupby(["field", *KEY[:2]]).size().groupby("field").max()
    about = answers.loc[own.index, ["field", "field_of", "is_awaited"]].drop_duplicates()
    shared = set(about.loc[about["field_of"] == "group", "field"])
    if repeated := set(rounds.index[rounds > 1]):
        return repeated | shared
    roles = own.groupby("field")["role"].nunique()
    awaited = set(about.loc[about["is_awaited"].map(number_in) == 1, "field"])
    return shared | awaited | set(roles.index[roles < own["role"].nunique()])
