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
from llm_bots.otree_internals import groups, participants
from llm_bots.seating.assignment import seat_of
from llm_bots.settings import baselines
from llm_bots.settings.agents import kind_of
from llm_bots.settings.games import game
from llm_bots.settings.shared import DEFAULTS

KINDS = {
    "human": ("a person", "people"),
    "llm": ("an AI language model", "AI language models"),
    "baseline": ("a computer rule", "computer rules"),
    "agent": ("a computer program that may use AI", "computer programs that may use AI"),
}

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
        subject = "The other participant" if total == 1 else "Each other participant"
        named = checks.names(config["llm_model"])
        last = "a computer program" if "agent" in map(kind_of, named) else "a computer rule"
        sentences = [f"{subject} may be a person, an AI language model or {last}."]
    else:
        sentences = [describe(counts), *_what_may_change(config, counts)]
    may_face_a_machine = told == "possible" or counts.get("human", 0) < total or len(sentences) > 1
    if may_face_a_machine:
        sentences += whose_money(player)
    if told == "possible" or counts.get("human"):
        sentences += about_help(config)
    return telling(player, " ".join(sentences))


def about_help(config: Config) -> list[str]:
    """Gives what partners are told of `llm_help`. It does not say which of them has it."""
    if config["llm_help"] == "none":
        return []
    helper = KINDS[kind_of(config["llm_help_model"])][0]
    wording = {
        "advice": f"Some people in this study see what {helper} suggests before they decide.",
        "chat": f"Some people in this study can put questions to {helper} before they decide.",
        "delegate": f"Some people in this study can have {helper} decide for them, and keep "
        "what it earns.",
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


def describe(counts: Mapping[str, int]) -> str:
    present = [(counts[kind], *words) for kind, words in KINDS.items() if counts.get(kind)]
    if len(present) == 1:
        count, one, many = present[0]
        if count == 1:
            return f"The other participant is {one}."
        return f"The other {count} participants are {many}."
    parts = [f"1 is {one}" if n == 1 else f"{n} are {many}" for n, one, many in present]
    total = sum(counts.values())
    return f"Of the other {total} participants, {', '.join(parts[:-1])} and {parts[-1]}."


def whose_money(player: Any) -> list[str]:
    """Says who is paid what machines earn in this player's round."""
    seat, config = seat_of(player.participant), DEFAULTS | player.session.config
    if disclosure_for(player) != "seats":
        # The words must not change when a seat does, so they allow for any stand-in.
        rule = f"What {_receiver(config)}, unless it stands in for a person, who may be paid it."
        return [rule] if seat.kind == "human" else []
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
        return "A person who was replaced after deciding in this round is still paid for it."
    # Later pages are left out, so that an open page does not change when the machine decides.
    machines = {place for index, place in made if since <= index < now}
    paid = "A person who was replaced is paid for this round if the computer"
    if this_round in participants.rounds_up_to(player.participant, since):
        return "" if this_round in machines else f"{paid} makes no decision in it for them."
    has_own_rule = any(game(app).own_bonus for app in player.session.config["app_sequence"])
    return "" if machines or has_own_rule else f"{paid} never decides for them."


def who_gets_the_earnings(config: Config, seat: Seat, claims: Sequence[str]) -> list[str]:
    """Tells the person in `seat` who is paid what machines earn.

    `claims` are sentences on what replaced people are paid.
    """
    sentence = f"{'Apart from that, what' if claims else 'What'} {_receiver(config)}"
    if seats.any_can_return(seat):
        sentence += ", unless it stands in for a person who then returns: they are paid it"
    return [*claims, f"{sentence}."]


def _receiver(config: Config) -> str:
    receiver = {
        "nobody": "is not paid to anyone",
        "participant": "is paid to another participant, who makes no decisions",
        "charity": f"is given to {config['llm_charity']}",
    }
    return f"a computer player earns {receiver[config['llm_earnings_to']]}"


def _what_may_change(config: Config, counts: Mapping[str, int]) -> list[str]:
    sentences = []
    if counts.get("human") and config["llm_replace_after"]:
        models = checks.names(config["llm_model"])
        kinds = sorted({kind_of(m) for m in models})
        successor = " or ".join(KINDS[kind][0] for kind in kinds)
        sentences.append(f"If a person stops responding, {successor} takes their place.")
        sentences.append("That person is then paid for their own decisions only.")
    falls_to_a_rule = config["llm_on_failure"] == "baseline" or baselines.is_baseline(
        config["llm_fallback_model"]
    )
    if counts.get("llm") and falls_to_a_rule:
        sentences.append("If a model gives no usable answer, a computer rule decides for it.")
    return sentences
