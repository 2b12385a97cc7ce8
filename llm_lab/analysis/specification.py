"""Applies the user's own specification to an app's rounds: its new columns, and its rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.results.apps import plain_name
from llm_bots.results.expressions import evaluated, names_used
from llm_bots.results.files import KEY
from llm_bots.results.question import StudyQuestion
from llm_lab.analysis.played import NOT_ASKED, AppRounds

OUTSIDE = "outside --where"
_OTHER_NAMES = {
    "participant": "participant_code",
    "session": "session_code",
    "round": "round_number",
    "session.config.name": "config",
    # The setting is the session's, but only some of its people may have had the help.
    "llm_help": "help_offered",
}
_AS_CATEGORIES = re.compile(r"C\((.+)\)")


def column_named(name: str, played: AppRounds) -> str | None:
    """Finds the column for `NAME`, `APP.NAME` or oTree's `player.NAME`, in any letter case."""
    name, rounds = name.partition("=")[0].strip(), played.rounds
    name = name if name in rounds and name != "llm_help" else _OTHER_NAMES.get(name, name)
    owner = r"(player|group|subsession|participant|session\.config|session)"
    bare = re.sub(rf"^({played.app}\.)?({owner}\.)?", "", name)
    spellings = [plain_name(bare), bare] if bare != name else [bare]
    spellings = [name.replace(".", "_"), *spellings] if name.startswith("partic") else spellings
    lowered = {column.lower(): column for column in rounds}
    return next((each for each in spellings if each in rounds), lowered.get(bare.lower()))


def factors_of(treatment: str) -> list[str]:
    """Splits an interaction, such as `arm:role` or `arm*role`, into its columns."""
    parts = [part.strip() for part in re.split("[:*]", treatment)]
    if len(parts) > 2:
        raise LabError(f"--treatment {treatment}: An interaction has two columns. Name two.")
    return parts


def control_named(control: str) -> tuple[str, bool]:
    """Reads a control's column, and whether `C(NAME)` asks for its values as categories."""
    found = _AS_CATEGORIES.fullmatch(control)
    return (found[1].strip(), True) if found else (control, False)


def names_asked(question: StudyQuestion) -> dict[str, list[str]]:
    """Lists the columns that the question names, under the flag that names them."""
    return {
        "define": [name for text in question.define.values() for name in names_used(text)],
        "outcome": [name.partition("=")[0].strip() for name in question.outcomes],
        "treatment": [name for each in question.treatments for name in factors_of(each)],
        "base": list(question.base),
        "control": [control_named(each)[0] for each in question.control],
        "cluster": list(filter(None, [question.cluster])),
        "where": [name for text in question.where for name in names_used(text)],
    }


@dataclass
class Specified:
    """Holds an app's rounds with the user's columns."""

    played: AppRounds
    #: The original columns that each defined one is made from.
    inputs: dict[str, list[str]] = field(default_factory=dict)
    #: The defined columns that take values from other rows.
    across_rows: set[str] = field(default_factory=set)

    def made_from(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(own for name in names for own in self.inputs.get(name, [name])))

    def reasons(self, name: str) -> pd.Series:
        """Says for each round why its value of this column does not count, or "" if it does."""
        played = self.played
        if name not in self.inputs:
            return played.reasons(name)
        is_empty, reasons = played.rounds[name].isna(), pd.Series("", played.rounds.index)
        parts = [played.reasons(each) for each in self.inputs[name] if each in played.fields]
        is_not_due = pd.Series(False, reasons.index)
        for own in [*parts, played.reasons_of_groups()] if name in self.across_rows else parts:
            reasons = reasons.mask((reasons == "") & (own != NOT_ASKED), own)
            is_not_due |= own == NOT_ASKED
        return reasons.mask(is_empty & (is_not_due | (reasons == "")), NOT_ASKED)

    def reasons_to_set_aside(self, where: Sequence[str]) -> pd.Series:
        reasons = self.played.reasons_to_set_aside()
        for text in where:
            require_columns(self.played, "where", names_used(text), exactly=True)
            holds = evaluated(text, self.played.rounds, "--where")
            if not holds.dropna().isin([0, 1]).all():
                raise LabError(f"--where {text} is neither true nor false. Compare it, as by > 0.")
            reasons = reasons.mask((reasons == "") & (holds != 1), OUTSIDE)
        return reasons


def specified(
    played: AppRounds, question: StudyQuestion, others: Iterable[AppRounds] = ()
) -> Specified:
    """Adds the columns that the question defines, where the app has what they are made from."""
    asked = names_asked(question)
    about_seats = [name for flag, names in asked.items() if flag != "outcome" for name in names]
    own = Specified(_with_values_of_seats(played, about_seats, list(others)))
    for name, text in question.define.items():
        rounds, used = own.played.rounds, names_used(text)
        if name in rounds and not played.source:
            raise LabError(f"--define {name}: The data have a column of that name. Choose another.")
        if set(used) <= set(rounds):
            values = evaluated(text, rounds, f"--define {name}=")
            own.played = replace(own.played, rounds=rounds.assign(**{name: values}))
            own.inputs[name] = own.made_from(used)
            if re.search(r"\.(groupby|shift|diff|cum)", text) or own.across_rows & set(used):
                own.across_rows.add(name)
    return own


def _with_values_of_seats(
    played: AppRounds, names: list[str], others: list[AppRounds]
) -> AppRounds:
    """Puts a survey's answer, or another app's one value for a seat, on each of its rounds here."""
    for name in dict.fromkeys(names):
        for source in [played] if column_named(name, played) else others:
            if (column := column_named(name, source)) and _is_of_a_seat(source, column, played):
                given = source.rounds[[*KEY[:2], column]].dropna().drop_duplicates()
                values = played.rounds[KEY[:2]].merge(given, "left")[column]
                rounds = played.rounds.assign(**{column: values.set_axis(played.rounds.index)})
                fields = {column: source.facts(column)} | played.fields
                played = replace(played, rounds=rounds, fields=fields)
                break
    return played


def _is_of_a_seat(source: AppRounds, column: str, played: AppRounds) -> bool:
    given = source.rounds.dropna(subset=column)
    if source is played:
        is_an_answer = column in played.answers and not played.facts(column).is_decision
        return is_an_answer and given["round_number"].nunique() == 1
    return bool((given.groupby(KEY[:2])[column].nunique() == 1).all())


def require_columns(
    played: AppRounds, flag: str, names: Iterable[str], exactly: bool = False
) -> None:
    for name in names:
        if name not in played.rounds and (exactly or not column_named(name, played)):
            raise no_column(flag, name, [played])


def no_column(flag: str, name: str, apps: Sequence[AppRounds]) -> LabError:
    if apps[0].source:
        return LabError(f"{apps[0].source} has no column {name}, which --{flag} names. Add it.")
    known = [n for each in apps for n in (each.fields if flag == "outcome" else each.rounds)]
    known = [n for n in dict.fromkeys(known) if any(n in each.rounds for each in apps)]
    return LabError(
        f"The data have no {flag if flag in ('outcome', 'treatment') else 'column'} {name!r}"
        f"{f' in {apps[0].app}' if len(apps) == 1 else ''}, which --{flag} names. "
        f"{allowed(known, name)} A field that no form asks for is in oTree's own export of the "
        "app, and a session's config in all_apps_wide.csv, so name those files too."
    )
