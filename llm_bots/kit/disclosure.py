"""Words what a page says about who a participant faces.

Every sentence here is true of the seats.
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from html import unescape
from typing import Any

from llm_bots import checks
from llm_bots._base.apps import app_of
from llm_bots.checks import Config
from llm_bots.journal import decisions, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit import earnings
from llm_bots.kit.kinds import describe, named, one_of
from llm_bots.language import gettext, ngettext
from llm_bots.otree_internals import groups, participants
from llm_bots.seating.assignment import seat_of
from llm_bots.settings import baselines
from llm_bots.settings.agents import kind_of
from llm_bots.settings.games import game
from llm_bots.settings.shared import DEFAULTS

# Pages are drawn one at a time, under oTree's lock.
_said: deque[tuple[str, str]] = deque(maxlen=16)


def disclosure_for(player: Any) -> str:
    """Gives what this seat is told during play: `seats`, `possible` or `nothing`."""
    config = DEFAULTS | player.session.config
    told: str = config["llm_partner_info"]
    if told == "same" or seat_of(player.participant).kind != "llm":
        told = config["llm_disclosure"]
    return "nothing" if told == "end" else told


def who_you_face(player: Any, others: Sequence[Any]) -> str:
    """Gives sentences for `player` about `others`, as far as the session discloses."""
    return who_they_are(player, Counter(seat_of(participants.of(one)).kind for one in others))


def who_they_are(player: Any, counts: Mapping[str, int]) -> str:
    """Does as `who_you_face`, from the number of others by kind of seat, for large groups."""
    told, total = disclosure_for(player), sum(counts.values())
    if told == "nothing" or not total:
        return ""
    config = DEFAULTS | player.session.config
    if told == "possible":
        sentences = [_what_is_possible(config, total)]
    else:
        sentences = [describe(counts), *_what_may_change(config, counts)]
    may_face_a_machine = told == "possible" or counts.get("human", 0) < total or len(sentences) > 1
    if may_face_a_machine:
        sentences += whose_money(player)
    if told == "possible" or counts.get("human"):
        sentences += about_help(config)
    return telling(player, " ".join(sentences))


def _what_is_possible(config: Config, num_others: int) -> str:
    if "agent" in map(kind_of, checks.names(config["llm_model"])):
        return ngettext(
            "The other participant may be a person, an AI language model or a computer program.",
            "Each other participant may be a person, an AI language model or a computer program.",
            num_others,
        )
    return ngettext(
        "The other participant may be a person, an AI language model or a computer rule.",
        "Each other participant may be a person, an AI language model or a computer rule.",
        num_others,
    )


def about_help(config: Config) -> list[str]:
    """Gives what partners are told of `llm_help`. It does not say which of them has it."""
    if config["llm_help"] == "none":
        return []
    who = named(kind_of(config["llm_help_model"]))
    wording = {
        "advice": gettext(
            "Some people in this study see what {who} suggests before they decide.", who=who
        ),
        "chat": gettext(
            "Some people in this study can put questions to {who} before they decide.", who=who
        ),
        "delegate": gettext(
            "Some people in this study can have {who} decide for them, and keep what it earns.",
            who=who,
        ),
    }
    return [wording[config["llm_help"]]]


def telling(player: Any, text: str) -> str:
    """Gives the text back. If the page being drawn shows it, it is on record as told."""
    _said.append((player.participant.code, text))
    return text


def said_in(participant_code: str, html: str) -> list[str]:
    """Gives the texts that have passed through `telling` for this page, and stand on it."""
    texts = dict.fromkeys(text for code, text in _said if code == participant_code and text)
    _said.clear()
    shown = [text for text in texts if text in html or text in unescape(html)]
    return [text for text in shown if not any(text in other != text for other in shown)]


def seats_have_changed(player: Any) -> bool:
    """Says whether a seat that this player may meet has changed its kind, or lost its person."""
    return seats.any_has_changed(seat_of(player.participant))


def whose_money(player: Any) -> list[str]:
    """Says who is paid what machines earn in this player's round."""
    seat, config = seat_of(player.participant), DEFAULTS | player.session.config
    if disclosure_for(player) != "seats":
        # The words must not change when a seat does, so they allow for any stand-in.
        return [earnings.whoever_stands_in(config)] if seat.kind == "human" else []
    replaced = (
        [s for s in seats.replacements(seat) if s.replaces == "dropout"] if seat.cohort else []
    )
    group = groups.codes_in_group(player) if replaced else []
    claims = sorted({_claim(s, player) for s in replaced if s.participant_code in group} - {""})
    return who_gets_the_earnings(config, seat, claims) if seat.kind == "human" else claims


def _claim(replaced: Seat, player: Any) -> str:
    """Says whether this seat's replaced person is paid for the round, as `own_bonus` decides."""
    this_round = (app_of(player), player.round_number)
    since, now = replaced.handed_over_on_page or 1, participants.page_index(player.participant)
    made = [(i, (app, number)) for i, app, number in decisions.made_by(replaced.participant_code)]
    if any(index < since and place == this_round for index, place in made):
        return gettext(
            "A person who was replaced after deciding in this round is still paid for it."
        )
    # Later pages are left out, so that an open page does not change when the machine decides.
    machines = {place for index, place in made if since <= index < now}
    if this_round in participants.rounds_up_to(player.participant, since):
        if this_round in machines:
            return ""
        return gettext(
            "A person who was replaced is paid for this round if the computer makes no decision "
            "in it for them."
        )
    if machines or any(game(app).own_bonus for app in player.session.config["app_sequence"]):
        return ""
    return gettext(
        "A person who was replaced is paid for this round if the computer never decides for them."
    )


def who_gets_the_earnings(config: Config, seat: Seat, claims: Sequence[str]) -> list[str]:
    """Tells the person in `seat` who is paid what machines earn.

    `claims` are sentences on what replaced people are paid.
    """
    may_return = seats.any_can_return(seat)
    return [*claims, earnings.of_machines(config, has_claims=bool(claims), may_return=may_return)]


def _what_may_change(config: Config, counts: Mapping[str, int]) -> list[str]:
    sentences = []
    if counts.get("human") and config["llm_replace_after"]:
        models = checks.names(config["llm_model"])
        kinds = sorted({kind_of(m) for m in models})
        sentences += [
            gettext("If a person stops responding, {who} takes their place.", who=one_of(kinds)),
            gettext("That person is then paid for their own decisions only."),
        ]
    falls_to_a_rule = config["llm_on_failure"] == "baseline" or baselines.is_baseline(
        config["llm_fallback_model"]
    )
    if counts.get("llm") and falls_to_a_rule:
        sentences.append(
            gettext("If a model gives no usable answer, a computer rule decides for it.")
        )
    return sentences
