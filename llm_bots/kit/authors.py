"""Says who made a decision or wrote a line on a page, where it was not the seat's holder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots._base.csv_files import encodable
from llm_bots.journal import decisions, messages
from llm_bots.journal.decisions import Decision, decision_of
from llm_bots.journal.seats import Seat, find
from llm_bots.kit.disclosure import disclosure_for, telling
from llm_bots.kit.kinds import KINDS, named
from llm_bots.language import Phrase, gettext, language_of, speak, translated
from llm_bots.otree_internals import groups, participants
from llm_bots.otree_internals.hooks.messaging import Said, channel_name
from llm_bots.seating.assignment import seat_of

# The journal keeps only the start of a long line.
_COMPARED_CHARACTERS = 1000
# By whether it was in this round.
_IN_OWN_PLACE = {
    True: Phrase("In this round, {who} decided in your place."),
    False: Phrase("Earlier, {who} decided in your place."),
}
_IN_ANOTHER_PLACE = {
    True: Phrase("In this round, {who} decided in a place that {now} now holds."),
    False: Phrase("Earlier, {who} decided in a place that {now} now holds."),
}


@dataclass(frozen=True)
class Author:
    #: Such as "an AI language model".
    who: str
    #: Why, if the person handed the decision over. A template must escape it.
    reason: str = ""


def decided_for(player: Any, page: str) -> Author | None:
    """Says who decided on that page in this player's place, or `None` if nobody else did."""
    seat = seat_of(player.participant)
    made = decision_of(player, page) if seat.cohort and (seat.stint or seat.has_help) else None
    if made is None or made.decided_by == "missing":
        return None
    if made.seat != seat.kind:
        return Author(_in_own_place(player, made.seat, made.decided_by))
    return delegate_of(made)


def delegate_of(made: Decision) -> Author | None:
    """Gives the helper to which a person handed this decision."""
    is_delegated = made.seat == "human" and made.help and made.decided_by in ("llm", "baseline")
    return Author(named(made.decided_by), encodable(made.reasoning)) if is_delegated else None


def who_made(player: Any, other: Any, page: str, what: str) -> str:
    """Gives a sentence for `player` on the decision of `other` on that page, such as "This offer".

    It is empty if whoever now holds that seat made it, or if the session does not disclose seats.
    """
    is_told = seat_of(player.participant).cohort and disclosure_for(player) == "seats"
    made = decision_of(other, page) if is_told else None
    if made is None or made.decided_by == "missing":
        return ""
    seat = seat_of(other.participant)
    if made.seat == seat.kind and (seat.kind == "human" or made.decided_by == seat.kind):
        return ""
    who = _named(player, made.seat, made.decided_by)
    # Translators: {what} is a game's name for a decision, such as "This offer".
    return telling(player, gettext("{what} was made by {who}.", what=translated(what), who=who))


def _named(reader: Any, held_by: str, decided_by: str) -> str:
    if held_by != "human":
        return named(decided_by if decided_by in KINDS else held_by)
    # Nobody is told which people have help, so the words must be true either way.
    may_delegate = reader.session.config.get("llm_help") == "delegate"
    return gettext("a person or their helper") if may_delegate else named("human")


def _in_own_place(player: Any, held_by: str, decided_by: str) -> str:
    """Names who decided in the player's own place.

    A returning person knows that the computer stood in, but may not be told what it was.
    """
    if held_by != "human" and disclosure_for(player) != "seats":
        return gettext("the computer")
    return _named(player, held_by, decided_by)


def about_earlier_holders(seat: Seat, player: Any, page_index: int) -> tuple[list[str], list[str]]:
    """Gives sentences on who decided in this seat, and in others, before their present holders.

    The lab cannot know which decisions an app's page shows, so they cover all that it could.
    """
    this_round = (app_of(player), player.round_number)
    found = decisions.of_earlier_holders(seat)
    tells = found and disclosure_for(player) == "seats"
    group = set(groups.codes_in_group(player)) if tells else set()
    own, others = set(), set()
    for row in found:
        is_now = (row.app, row.round_number) == this_round
        if not (is_now or row.page_index < page_index):
            continue
        if row.participant_code == seat.participant_code:
            who = _in_own_place(player, row.seat, row.decided_by)
            own.add(gettext(_IN_OWN_PLACE[is_now], who=who))
        elif row.participant_code in group or (tells and not is_now):
            who, holder = _named(player, row.seat, row.decided_by), named(row.kind)
            others.add(gettext(_IN_ANOTHER_PLACE[is_now], who=who, now=holder))
    return sorted(own), sorted(others)


def has_heard_a_stand_in(seat: Seat, player: Any) -> bool:
    """Tells whether a chat line of another member came from someone who no longer has that seat."""
    members = map(find, set(groups.codes_in_group(player)) - {seat.participant_code})
    kinds = {other.participant_code: other.kind for other in members if other and other.stint}
    lines = messages.chat_of(list(kinds), app_of(player)) if kinds else []
    return any(sent.decided_by in KINDS.keys() - {kinds[sent.participant_code]} for sent in lines)


def nicknames(reader_code: str, said: Sequence[Said]) -> dict[int, str]:
    """Gives a marked name for each chat line that a seat's present holder did not write, by id."""
    reader = find(reader_code)
    senders = map(
        find, {line.participant_code for line in said} if reader and reader.cohort else ()
    )
    changed = {seat.participant_code: seat for seat in senders if seat and seat.stint}
    player = participants.player(participants.find(reader_code)) if changed else None
    if player is None:
        return {}
    # oTree's lines and the journal's share no id, but end alike and are in the same order.
    writers: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for sent in messages.chat_of(list(changed), app_of(player)):
        text = str(sent.content)[:_COMPARED_CHARACTERS]
        writers[sent.participant_code, sent.channel, text].append(sent.decided_by)
    speak(language_of(player.session.config))  # a chat's socket has opened no page
    found, tells = {}, disclosure_for(player) == "seats"
    for line in reversed(said):
        code, text = line.participant_code, str(line.body)[:_COMPARED_CHARACTERS]
        left = writers[code, channel_name(line.channel), text]
        kind = left.pop() if left else None
        if kind in KINDS and kind != changed[code].kind and (tells or code == reader_code):
            who = named(kind) if tells or kind == "human" else gettext("the computer")
            found[line.id] = gettext("{name} (written by {who})", name=line.nickname, who=who)
    return found
