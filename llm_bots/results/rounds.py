"""Makes a table of text with a row for each player and round of an app."""

import re

import pandas as pd

from llm_bots.export.columns import ASSIGNED, is_treatment_field
from llm_bots.results.answers import FORM, Joined
from llm_bots.results.apps import ABOUT_A_ROUND, AppTable, plain_name
from llm_bots.results.circumstances import partners_in
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.frames import filled, has_key, looked_up, stacked
from llm_bots.results.treatments import ASKING
from llm_bots.results.values import as_texts, number_in
from llm_bots.results.who import PEOPLE, subjects_in
from llm_bots.settings.shared import SHARED

NO_FORM = "Seats with no form"
_OF_A_SEAT = ("who", "id_in_session", "seat", "persona", "persona_text", "ending")
_OF_A_SESSION = (
    *("company", "config", "cell", "replication", "prompt_hash", "seed", *ASKING),
    *("llm_disclosure", "llm_help"),
)
_SEAT = KEY[:2]


def answers_of(joined: Joined, app: str) -> pd.DataFrame:
    """Returns the app's answers whose seat is known, in the order of the pages."""
    own = joined.answers[
        (joined.answers["app"] == app) & (joined.answers["participant_code"] != "")
    ]
    return own.iloc[own["page_index"].map(number_in).astype(float).argsort(kind="stable")]


def rounds_of(joined: Joined, app: str) -> pd.DataFrame:
    answers, names = answers_of(joined, app), joined.design.names
    table = joined.tables.get(app, AppTable(stacked([], KEY)))
    forms = joined.forms[joined.forms["app"] == app]
    rows = stacked([answers[KEY], forms[KEY], _played(table, forms)[KEY]]).drop_duplicates()
    without_fields = forms[~has_key(forms, answers, KEY)]
    for known in (answers, without_fields):
        rows = filled(rows, _deciders(known), KEY, ABOUT_A_ROUND) if len(known) else rows
    rows = filled(rows, answers, KEY, [*ABOUT_A_ROUND[:7], "after_missing", "is_practice", *names])
    rows = filled(rows, table.cells, KEY, [*ABOUT_A_ROUND, *filter(is_treatment_field, names)])
    for known in (answers, joined.answers, joined.forms):
        rows = filled(rows, known, _SEAT, [*_OF_A_SEAT, "help_offered", *joined.design.traits])
    rows = filled(rows, joined.answers, _SEAT, filter(is_treatment_field, names))
    of_a_session = [*_OF_A_SESSION, *_varying_settings(joined)]
    of_a_session += [
        n for n in names if not is_treatment_field(n) and n not in joined.design.traits
    ]
    for known in (joined.answers, joined.forms):
        rows = filled(rows, known, KEY[:1], of_a_session)
    rows = stacked([rows], ABOUT_A_ROUND)
    if "owed" in table.cells:  # only a person is owed anything
        people = table.cells[table.cells["owed"] != ""].assign(who=PEOPLE, seat="human")
        rows = filled(rows, people, _SEAT, ["who", "seat"])
    rows["who"] = rows["who"].replace("", NO_FORM)
    clusters = joined.clusters[joined.clusters["app"] == app]
    rows = filled(rows.assign(cluster=""), clusters, _SEAT, ["cluster"])
    rows["cluster"] = rows["cluster"].replace("", None).fillna(subjects_in(rows))
    rows["partners"] = partners_in(rows)
    rows["help_offered"] = rows["help_offered"].replace("", "none")
    fields = _fields(rows, answers, table)
    rows = pd.concat([rows.drop(columns=list(fields), errors="ignore"), fields], axis=1)
    rows = filled(rows, joined.seats, _SEAT, [name for name in joined.seats if name not in rows])
    rows = filled(rows, passes(joined), _SEAT, ["quiz_passed", "quiz_attempts"])
    first = [*ABOUT_A_ROUND[:11], *(name for name in names if name in rows), *fields]
    return _sorted(rows)[list(dict.fromkeys([*first, *rows]))]


def _varying_settings(joined: Joined) -> list[str]:
    """Lists those of the lab's own settings in which the sessions differ."""
    sessions = joined.answers.drop_duplicates("session_code")
    return [name for name in SHARED.settings if name in sessions and sessions[name].nunique() > 1]


def assigned_in(answers: pd.DataFrame) -> dict[str, str]:
    """Returns the answers' column for each field that the app has assigned, by its plain name."""
    columns = (n for n in answers if n.startswith(ASSIGNED) and (answers[n] != "").any())
    return {plain_name(column.removeprefix(ASSIGNED)): column for column in columns}


def _sorted(rows: pd.DataFrame) -> pd.DataFrame:
    numbers = {name: rows[name].map(number_in) for name in ("round_number", "id_in_session")}
    order = pd.DataFrame({"session": pd.factorize(rows["session_code"])[0], **numbers})
    return rows.loc[order.sort_values(list(order), kind="stable").index].reset_index(drop=True)


def _played(table: AppTable, forms: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the rounds that nobody has reached, which oTree exports with initial values."""
    rows = table.cells
    if table.is_tidy or rows.empty:
        return rows
    has_form = has_key(rows, forms, KEY) | (rows["decided_by"] != "")
    return rows[has_key(rows, rows[has_form], IN_A_GROUP)]


def _deciders(answers: pd.DataFrame) -> pd.DataFrame:
    """Says who decided each round. A quiz or a consent form counts only if it has no decision."""
    is_decision = answers["page_kind"].isin(["decision", ""])
    rows = answers[is_decision | ~has_key(answers, answers[is_decision], KEY)]
    table = rows.groupby(KEY, sort=False)["counted"].all().astype(int).astype(str).reset_index()
    reasons = rows[rows["reasoning"] != ""].drop_duplicates([*KEY, "reasoning"])
    has_several = reasons.duplicated(KEY, keep=False)
    on_one_page = reasons.duplicated(FORM, keep=False)
    named = reasons["page"].mask(on_one_page, reasons["field"]) + ": " + reasons["reasoning"]
    reasons = reasons.assign(reasoning=reasons["reasoning"].mask(has_several, named))
    table["spoiled"] = rows.groupby(KEY, sort=False)["spoiled"].max().to_numpy()
    for name, source, mark in (
        ("decided_by", rows, ";"),
        ("model", rows, ";"),
        ("reasoning", reasons, "\n"),
    ):
        cells: dict[tuple[str, ...], dict[str, None]] = {}
        for *key, cell in source.loc[source[name] != "", [*KEY, name]].itertuples(index=False):
            cells.setdefault(tuple(key), {})[cell] = None
        table[name] = [mark.join(cells.get(key, ())) for key in map(tuple, table[KEY].to_numpy())]
    return filled(table.astype(object), rows, KEY, ["who", "seat", "partners", "help_offered"])


def _fields(rows: pd.DataFrame, answers: pd.DataFrame, table: AppTable) -> pd.DataFrame:
    """Puts each answer on the row of whoever gave it, and as `group_NAME` on all of a group's."""
    names = [name for name in [*table.fields, "participant_payoff"] if name in table.cells]
    stored = looked_up(rows, table.cells[[*KEY, *names]], KEY)
    assigned = {name: n for name, n in assigned_in(answers).items() if name not in stored}
    values = looked_up(rows, answers[[*KEY, *assigned.values()]], KEY) if assigned else {}
    fields = {name: values[column] for name, column in assigned.items()}
    for field, given in answers[[*KEY, "field", "value"]].groupby("field", sort=False):
        name, last = plain_name(field), given.drop_duplicates(KEY, keep="last")
        fields[name] = looked_up(rows, last[[*KEY, "value"]], KEY)["value"]
        if name in stored and (table.is_tidy or table.is_of_group(name)):
            is_anothers = (stored[name] != "") & ~has_key(rows, last, KEY)
            if is_anothers.any():
                fields[f"group_{name}"] = stored[name]
    others = stored.drop(columns=list(fields), errors="ignore")
    others = others.drop(columns=[n for n in others if n in rows or n == "quiz_passed"])
    return pd.concat([pd.DataFrame(fields, rows.index), others], axis=1)


def quizzes(joined: Joined) -> pd.DataFrame:
    """Says, for each seat and quiz, whether it `passed`, and its `attempts` until then."""
    asked = joined.answers[joined.answers["page_kind"] == "quiz"].drop_duplicates(FORM)
    frames = [asked.assign(quiz=asked["app"] + "." + asked["page"])]
    for app, table in joined.tables.items():
        rows = table.cells[~has_key(table.cells, asked[asked["app"] == app], KEY[:1])]
        for name in rows:
            if found := re.fullmatch(r"(quiz\w*)_passed", name):
                own = rows.assign(passed=rows[name], attempts=rows.get(f"{found[1]}_attempts", ""))
                own = own[own["passed"] != ""].drop_duplicates(_SEAT)
                frames.append(own.assign(quiz=f"{app}.{found[1]}", page_index=""))
    columns = [*_SEAT, "quiz", "passed", "attempts", "page_index"]
    rows = stacked(frame[columns] for frame in frames)
    rows = rows.assign(**{name: rows[name].map(number_in).astype(float) for name in columns[3:]})
    rows = rows.sort_values("page_index", kind="stable")
    seat_and_quiz = [rows[name] for name in columns[:3]]
    is_pass = rows["passed"] == 1
    rows = rows[is_pass.groupby(seat_and_quiz).cumsum() - is_pass == 0]
    by_quiz = rows.groupby(columns[:3], sort=False)
    totals = {"passed": by_quiz["passed"].max(), "attempts": by_quiz["attempts"].sum(min_count=1)}
    return pd.DataFrame(totals).reset_index()


def passes(joined: Joined) -> pd.DataFrame:
    by_seat = quizzes(joined).groupby(_SEAT)
    if not by_seat.ngroups:
        return stacked([], _SEAT)
    columns = {"quiz_passed": by_seat["passed"].min(), "quiz_attempts": by_seat["attempts"].max()}
    return stacked([pd.DataFrame({n: as_texts(c) for n, c in columns.items()}).reset_index()])
