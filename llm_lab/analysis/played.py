"""Holds one app's rounds with all that is known of its design, and says which rows count."""

import json
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from llm_bots.results.apps import declarations_of, declares_decisions, plain_name
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.frames import stacked
from llm_bots.results.loading import Results
from llm_bots.results.rounds import answers_of
from llm_bots.results.treatments import Design
from llm_lab.analysis.dropouts import UNFINISHED, unreached_answers, with_unfinished
from llm_lab.analysis.fields import FieldFacts, facts_by_name, fields_of
from llm_lab.analysis.inference import LEVEL

#: Why a row has no value that counts. With `NOT_ASKED` none was due, so nothing is lost.
NOT_ASKED, PRACTICE, UNTAKEN = "not asked", "practice", "seat that nobody took"
MISSING, SPOILED, STAND_IN = "missing", "after a value that nobody chose", "a stand-in's"
NO_SUBJECT = "no subject"
BLANK, IN_GROUP = "left blank", "from a group with a decision that does not count"
#: What a form's own row says better than its round's.
_OF_AN_ANSWER = ["who", "partners", "help_offered"]


@dataclass
class AppRounds:
    app: str
    rounds: pd.DataFrame
    fields: dict[str, FieldFacts] = field(default_factory=dict)
    design: Design = field(default_factory=Design)
    #: Each field's answers, with the index of their rounds.
    answers: dict[str, pd.DataFrame] = field(default_factory=dict)
    #: Whether the game's own export has emptied whatever follows from a missing decision.
    is_tidy: bool = False
    #: The file, for a table of people's data from elsewhere.
    source: str = ""

    def facts(self, name: str) -> FieldFacts:
        return self.fields.get(name) or facts_by_name(name)

    def values(self, name: str) -> pd.Series:
        """Returns a column, or its labels if the codes meant other options to different seats."""
        if self.facts(name).goes_by_label and name in self.answers:
            return self.answers[name]["value_label"].replace("", None).reindex(self.rounds.index)
        return self.rounds[name]

    def reasons(self, name: str) -> pd.Series:
        """Says for each round why its value of this column does not count, or "" if it does."""
        rounds, is_empty = self.rounds, self.rounds[name].isna()
        if self.source:
            return _marked(is_empty, NOT_ASKED)
        # Where a round's deciders are all that is known, they stand for each of its fields.
        of_rounds = _reasons(rounds)
        if (own := self.answers.get(name)) is not None:
            has_no_answer = ~rounds.index.isin(self._answered) & (of_rounds == MISSING)
            reasons = _reasons(own).mask(is_empty[own.index] & own["counted"], BLANK)
            others = _marked(has_no_answer & self._is_due(is_empty), MISSING).replace("", NOT_ASKED)
            return reasons.reindex(rounds.index).fillna(others)
        of_rounds = of_rounds.mask(rounds[UNFINISHED] & (of_rounds == ""), MISSING)
        if not self.is_tidy or name == "payoff":
            of_rounds = of_rounds.mask(of_rounds == "", self.reasons_of_groups())
        # oTree exports the initial values of a round that a lone player never came to.
        is_unplayed = rounds["decided_by"].isna() & (rounds["partners"] == "none")
        is_unplayed &= ~rounds[UNFINISHED] & rounds["decided_by"].notna().any()
        is_absent = is_empty & ((of_rounds == "") | ~self._is_due(is_empty))
        return of_rounds.mask(is_absent | is_unplayed, NOT_ASKED)

    def reasons_of_groups(self) -> pd.Series:
        rounds = self.rounds
        if self.source:
            return pd.Series("", rounds.index)
        places = [rounds[name] for name in [*IN_A_GROUP, "cluster"]]
        is_lost = (_reasons(rounds) != "") | rounds[UNFINISHED]
        return _marked(is_lost.groupby(places, dropna=False).transform("any"), IN_GROUP)

    def reasons_to_set_aside(self) -> pd.Series:
        """Marks the rounds that are no part of the experiment."""
        rounds = self.rounds.reindex(columns=["is_practice", "practice", "ending", "role"])
        is_practice = rounds["is_practice"] == 1
        if "practice" in self.fields and not self.fields["practice"].asked_as:
            is_practice |= rounds["practice"] == 1
        reasons = _marked(is_practice, PRACTICE).mask(rounds["ending"] == "never_came", UNTAKEN)
        game = declarations_of(self.app)
        return reasons.mask(rounds["role"].isin(game.no_subjects if game else ()), NO_SUBJECT)

    def as_answered(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Gives the rows the circumstances of this field's own form, where they are recorded."""
        if (own := self.answers.get(name)) is None:
            return rows
        own = own[[*_OF_AN_ANSWER, "option_order"]].reindex(rows.index, fill_value="")
        own = own.rename(columns=lambda name: name if name == "who" else LEVEL + name)
        own = own.filter([*rows, f"{LEVEL}option_order"])
        return rows.assign(**{n: own[n].mask(own[n] == "", rows.get(n, "")) for n in own})

    def _is_due(self, is_empty: pd.Series) -> pd.Series:
        """Marks the rounds of the roles that ever have a value."""
        roles = self.rounds["role"].fillna("")
        return roles.isin(roles[~is_empty].unique())

    @cached_property
    def _answered(self) -> set[int]:
        return {row for own in self.answers.values() for row in own.index}


def _marked(holds: pd.Series, reason: str) -> pd.Series:
    return holds.map({True: reason, False: ""}).astype(object)


def _reasons(rows: pd.DataFrame) -> pd.Series:
    reasons = _marked(~rows["counted"] & rows["decided_by"].notna(), STAND_IN)
    if (reasons == "").all():
        return reasons
    is_spoiled = rows["spoiled"].isin([1, "1"])
    reasons = reasons.mask(rows["decided_by"].str.contains("missing", na=False), MISSING)
    return reasons.mask(is_spoiled, SPOILED)


def played_in(results: Results, app: str) -> AppRounds:
    rounds, answers = results.rounds(app), answers_of(results.joined, app)
    # A game records each decision that a person misses.
    unreached = unreached_answers(
        results, rounds, answers[:0] if declares_decisions(app) else answers
    )
    rounds = with_unfinished(results, app, rounds, unreached)
    answers = stacked([answers, unreached.assign(decided_by="missing", counted=False)])
    places = rounds[KEY].astype(str).astype(object).reset_index(names="row")
    names = [*KEY, "field", "counted", "decided_by", "spoiled", "option_order", "value_label"]
    names += _OF_AN_ANSWER
    own = answers[names].drop_duplicates([*KEY, "field"], keep="last").merge(places, on=KEY)
    own = own.astype({"counted": bool}).set_index("row").drop(columns=KEY)
    table = results.joined.tables.get(app)
    return AppRounds(
        app,
        rounds,
        fields_of(results, app),
        results.joined.design,
        {plain_name(name): _with_first_option(name, each) for name, each in own.groupby("field")},
        bool(table and table.is_tidy),
    )


def _with_first_option(name: str, answers: pd.DataFrame) -> pd.DataFrame:
    orders = {cell: json.loads(cell).get(name) for cell in answers["option_order"].unique() if cell}
    firsts = {cell: f"{order[0]} first" for cell, order in orders.items() if order}
    return answers.assign(option_order=[firsts.get(cell, "") for cell in answers["option_order"]])
