"""Makes `llm_answers.csv`, with a row for each field of each form, whoever answered."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

from llm_bots.checks import Config
from llm_bots.export import tidy
from llm_bots.export.clusters import clusters_of
from llm_bots.export.columns import ASSIGNED, TABLES, is_treatment_field, is_treatment_setting
from llm_bots.journal import decisions, screens, seats, spoiled
from llm_bots.journal.decisions import Decision
from llm_bots.language import language_of, speaking
from llm_bots.language.completeness import english_of
from llm_bots.otree_internals import design, fields
from llm_bots.otree_internals.hooks.words import otrees_words
from llm_bots.otree_internals.sessions import config_of
from llm_bots.otree_internals.sessions import find as find_session
from llm_bots.otree_internals.tracing.hiding import emptied
from llm_bots.page.hooks import hooks_of
from llm_bots.settings.games import game
from llm_bots.settings.shared import SHARED

COLUMNS = (*tidy.LEADING, *TABLES["answers"], *tidy.TRAILING)
Cells = dict[str, object]
#: An app's players, by participant code and round.
_Players = dict[tuple[str, int], Any]
#: More or longer ones are a task's material, which oTree's own export has.
_MOST_ASSIGNED, _LONGEST_ASSIGNED = 30, 80


def treatment_names(session_code: str) -> list[str]:
    """Lists the session's own settings, and the fields in which its apps keep a treatment."""
    config = config_of(session_code)
    names = [*_own_settings(config), *filter(is_treatment_field, fields.participant_fields())]
    for app in filter(fields.is_installed, config["app_sequence"]):
        names += [name for _, name in fields.declared_fields(app) if is_treatment_field(name)]
        names += [ASSIGNED + name for name in _assigned(app)]
    return names + tidy.trait_columns(seats.of_session(session_code))


def _own_settings(config: Config) -> Cells:
    return {
        f"config_{key}" if key in COLUMNS else key: _plain(value)
        for key, value in config.items()
        if is_treatment_setting(key) and isinstance(value, str | int | float | Decimal)
    }


def _assigned(app: str) -> list[str]:
    """Lists what the app assigns under other names than a treatment's. A game declares its own."""
    declared = game(app).declarations
    names = () if declared and declared.columns else sorted(design.assigned_fields(app))
    others = [n for n in names if is_treatment_setting(n) and not is_treatment_field(n)]
    return others[:_MOST_ASSIGNED]


def _treatments_of(app: str, player: Any) -> Cells:
    cells = _values_of(app, player, is_treatment_field)
    for name, value in _values_of(app, player, _assigned(app).__contains__).items():
        if isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_ASSIGNED:
            cells[ASSIGNED + name] = value
    return cells


def _values_of(app: str, player: Any, is_wanted: Callable[[str], bool]) -> Cells:
    names = filter(is_wanted, fields.participant_fields())
    found = {name: player.participant.vars.get(name) for name in names}
    for model, name in reversed(fields.declared_fields(app)):
        if is_wanted(name):
            holder = player if model == "player" else getattr(player, model)
            if (value := holder.field_maybe_none(name)) is not None:
                found[name] = value
    return {name: _plain(value) for name, value in found.items() if value is not None}


def _plain(value: Any) -> Any:
    is_whole = isinstance(value, float | Decimal) and re.fullmatch(r"-?\d+\.0", str(float(value)))
    return int(value) if is_whole else float(value) if isinstance(value, Decimal) else value


def rows_of(session_code: str, prompt_hash: str) -> list[Cells]:
    session, made = find_session(session_code), decisions.of_session(session_code)
    config = session.config
    players = {
        app: {(p.participant.code, p.round_number): p for p in fields.players_in(app, session)}
        for app in filter(fields.is_installed, config["app_sequence"])
    }
    clusters = _clusters(players, made)
    seated = {seat.participant_code: seat for seat in seats.of_session(session_code)}
    shared = SHARED.exported(config) | _own_settings(config)
    shared |= {"config": config["name"], "prompt_hash": prompt_hash, "is_demo": session.is_demo}
    labels = screens.labels_in(session_code)
    english = {app: english_labels(app, config) for app in players}
    rows, standings = [], tidy.standings_in(session_code)
    spoiled_cells = spoiled.hidden_cells(session_code)
    for form in made:
        code = form.participant_code
        cells = shared | vars(form) | tidy.who_decided(seated[code], form) | standings.get(code, {})
        cells |= _about_page(form)
        if player := players.get(form.app, {}).get((code, form.round_number)):
            with emptied(spoiled_cells):
                cells |= _treatments_of(form.app, player)
            cells |= {
                "group": _group_of(form.app, player),
                "is_practice": design.is_practice(form.app, player),
                "is_awaited": form.page in design.awaited_pages(form.app),
                "id_in_group": player.id_in_group,
                "role": player.role if isinstance(player.role, str) else player.role(),
                "cluster": f"{session_code}/{clusters[form.app].get(code, code)}",
            }
        on_page = labels.get((form.app, form.page), {})
        own = [cells | answer for answer in _answers(form, player, on_page)]
        rows += [_untranslated(row, form, english.get(form.app, {})) for row in own]
    return rows


def english_labels(app: str, config: Config) -> dict[str, str]:
    """Map a translated app's labels, as the session showed them, to their English."""
    language = language_of(config)
    own = english_of(app, language)
    with speaking(language):
        return own and {otrees_words(word): word for word in ("Yes", "No")} | own


def _untranslated(row: Cells, form: Decision, english: dict[str, str]) -> Cells:
    """Gives labels as the app has them, so that sessions in several languages can be pooled."""
    for name in ("field_label", "value_label"):
        row[name] = english.get(str(row.get(name)), row.get(name))
    if english and form.option_order:
        orders = {k: [english.get(x, x) for x in each] for k, each in form.option_order.items()}
        row["option_order"] = json.dumps(orders)
    return row


def _about_page(form: Decision) -> Cells:
    was_accepted = form.decided_by != "missing"
    return {
        "page_kind": "quiz" if form.is_quiz else "decision" if form.is_decision else "other",
        "attempts": None if form.rejections is None else form.rejections + was_accepted,
    }


def _answers(form: Decision, player: Any, on_page: dict[str, str]) -> Iterator[Cells]:
    answer = json.loads(form.answer or "{}")
    declared = fields.declared_fields(form.app) if player else {}
    stored = form.fields
    if stored is None:
        names = [n for n in [*answer, *form.missing_fields] if (form.form_model, n) in declared]
        holder = player.group if player and form.form_model == "group" else player
        stored = {name: [holder.field_maybe_none(name), ""] for name in names}
    for name, (value, label) in stored.items():
        field = declared.get((form.form_model, name), fields.Declared())
        cells: Cells = {
            "field": name,
            "field_type": field.type,
            "field_label": field.asked or _own_words(name, on_page.get(name, "")) or field.label,
            "field_of": form.form_model,
            "field_min": _plain(field.limits[0]),
            "field_max": _plain(field.limits[1]),
            "field_is_scale": name in hooks_of(form.app, form.page).scales,
            "field_choices": {_as_key(option): text for option, text in field.choices},
        }
        for column in ("advice", "first_choice"):
            cells[column] = tidy.as_exported((form.help or {}).get(column, {}).get(name))
        if name in form.missing_fields:
            reason = form.missing_reason or "unseen"
            yield cells | {"decided_by": "missing", "missing_reason": reason, "reasoning": ""}
            continue
        if form.decided_by == "missing" and form.seat == "human":
            # They had typed it when the time ran out, and the app has kept it.
            cells |= {"decided_by": "human", "missing_reason": ""}
        yield cells | {
            "value": _plain(value),
            "value_label": label or dict(field.choices).get(value),
            "reasoning": answer.get(f"{name}_explanation", form.reasoning),
        }


def _own_words(name: str, label: str) -> str:
    """Returns a page's label for the field, unless oTree has made it from the field's name."""
    return "" if label.lower().rstrip(":") == name.lower().replace("_", " ") else label


def _as_key(option: Any) -> str:
    return str(int(option) if isinstance(option, bool) else _plain(option))


def _group_of(app: str, player: Any) -> int | None:
    own = game(app).group_of
    return own(player) if own else int(player.group.id_in_subsession)


def _clusters(players: dict[str, _Players], made: list[Decision]) -> dict[str, dict[str, str]]:
    """Finds each participant's cluster, for each app."""
    groups = {app: _groups(app, players[app], made) for app in players}
    # Another app's one group of everyone, as for a wait before the start, is no meeting.
    everyone = {code for own in players.values() for code, _ in own}
    smaller = [group for own in groups.values() for group in own if len(group) < len(everyone)]
    return {app: clusters_of([*own, *smaller]) for app, own in groups.items()}


def _groups(app: str, players: _Players, made: list[Decision]) -> list[Collection[str]]:
    """Lists the groups in which something was decided. Later rounds may yet be regrouped."""
    if not fields.has_meetings(app):
        return []
    groups: dict[tuple[int, int], set[str]] = {}
    for (code, round_number), player in players.items():
        if (number := _group_of(app, player)) is not None:
            groups.setdefault((round_number, number), set()).add(code)
    deciders: dict[int, set[str]] = {}
    for form in made:
        if form.app == app and form.is_decision:
            deciders.setdefault(form.round_number, set()).add(form.participant_code)
    return [group for (number, _), group in groups.items() if group & deciders.get(number, set())]
