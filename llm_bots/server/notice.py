"""Tells people who they face, above each page of an app that does not do so itself."""

from collections import Counter
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import disclosure_for, telling, who_they_are
from llm_bots.kit.kinds import KINDS, describe
from llm_bots.language import current, gettext
from llm_bots.locales import is_english
from llm_bots.otree_internals import groups
from llm_bots.otree_internals.access.entrances import Notice
from llm_bots.otree_internals.hooks.drawing import OutgoingPage
from llm_bots.server import sources
from llm_bots.settings.shared import DEFAULTS


def additions(page: OutgoingPage) -> tuple[str, str]:
    """Return the HTML for above a page's form, and for its end."""
    player = page.player
    if sources.tells_who_plays(app_of(player)):
        return "", ""
    seat = seats.find(player.participant.code)
    context = _context(seat, player) if seat else None
    return Notice("who_you_face", context).html() if context else "", ""


def _context(seat: Seat, player: Any) -> dict[str, Any] | None:
    config, told = DEFAULTS | player.session.config, disclosure_for(player)
    # Where no person plays, there is nothing for a model to be told the same as.
    is_for_people = seat.cohort or config["llm_seats"] != "all"
    if told == "nothing" or not (is_for_people or config["llm_partner_info"] != "same"):
        return None
    # Anyone in a cohort may be met later. Seats that meet no person are in none.
    everyone = seats.count_kinds(seat) if seat.cohort else _kinds(groups.codes_in_group(player))
    others = everyone - Counter([seat.kind])
    has_machines = everyone["human"] < everyone.total()
    may_have_machines = config["llm_replace_after"] or config["llm_help"] != "none"
    if not others or not (has_machines or told == "possible" or may_have_machines):
        return None
    context: dict[str, Any] = {"text": who_they_are(player, others), "told": told}
    if told == "seats":
        members = groups.codes_in_group(player)
        is_everyone = len(members) == everyone.total()
        in_group = others if is_everyone else _kinds(members) - Counter([seat.kind])
        if in_group and len(others) > 1 and not is_everyone:
            # An app may regroup at any wait page.
            now = describe(in_group)
            now = now[0].lower() + now[1:] if is_english(current().code) else now
            # Translators: {sentence} is a whole one, with its capital, so put a colon before it.
            context["text"] += " " + gettext(
                "In your group at the moment, {sentence}", sentence=now
            )
            telling(player, context["text"])
        # For a project's own wording.
        context |= {f"group_{kind}": in_group[kind] for kind in KINDS}
        context |= {f"others_{kind}": others[kind] for kind in KINDS}
    return context


def _kinds(codes: list[str]) -> Counter[str]:
    return Counter(seat.kind for seat in map(seats.find, codes) if seat)
