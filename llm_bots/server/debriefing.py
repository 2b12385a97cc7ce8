"""Tells a person at the end whom they played with."""

from collections import Counter
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import decisions, messages, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import about_help, who_gets_the_earnings
from llm_bots.kit.kinds import KINDS, describe, named
from llm_bots.language import gettext
from llm_bots.otree_internals.access.entrances import Notice

_TOOK_NO_PART = ("declined", "never_came", "turned_away")


def debriefing_for(seat: Seat, config: Config) -> str:
    """Return HTML on who the others were, or "" if all were people and were said to be."""
    others = {
        other.participant_code: other
        for other in seats.of_cohort(seat)
        if other.participant_code != seat.participant_code
        and not other.is_extra
        and not (other.kind == "human" and other.ending in _TOOK_NO_PART)
    }
    counts = Counter(map(_counted_as, others.values()))
    stand_ins = _about_stand_ins(others, seat.session_code)
    has_machines = counts["human"] < len(others) or stand_ins
    help_given = about_help(config) if counts["human"] else []
    if not others or (not (has_machines or help_given) and config["llm_disclosure"] == "seats"):
        return ""
    sentences = [describe(counts), *help_given, *stand_ins]
    if config["llm_disclosure"] == "end" and has_machines:
        sentences.append(
            gettext("We did not tell you this earlier, because it could have changed your choices.")
        )
    if has_machines:
        is_replaced = any(other.replaces == "dropout" for other in others.values())
        claim = gettext("A person who was replaced is paid for their own rounds.")
        sentences += who_gets_the_earnings(config, seat, [claim] if is_replaced else [])
    return Notice("debriefing", {"sentences": sentences}).html()


def _counted_as(seat: Seat) -> str:
    """Return the kind as which the debriefing counts a seat.

    A dropout's is a person's, but one that was filled as nobody came was a machine's all along.
    """
    return "human" if seat.replaces == "dropout" else seat.kind


def _about_stand_ins(others: dict[str, Seat], session_code: str) -> list[str]:
    """Return a sentence for each way in which a stand-in decided or wrote for the others."""
    made = [row for row in decisions.makers(session_code) if row.participant_code in others]
    took_part = {row.participant_code for row in made if row.seat == "human"}
    sentences = {
        _about_decision(row, others[row.participant_code], row.participant_code in took_part)
        for row in made
        if row.seat != "human" and row.decided_by in KINDS
    }
    changed = [code for code, one in others.items() if one.stint and _counted_as(one) == "human"]
    sentences |= {
        gettext(
            "Some chat messages were written by {who} in a person's place.",
            who=named(sent.decided_by),
        )
        for sent in (messages.chat_of(changed) if changed else ())
        if sent.decided_by != "human" and sent.decided_by in KINDS
    }
    return sorted(sentences - {""})


def _about_decision(made: Any, seat: Seat, took_part: bool) -> str:
    who = named(made.decided_by)
    if _counted_as(seat) == "human" and took_part:
        return gettext(
            "Some decisions in a person's place were made by {who}, which stood in for them.",
            who=who,
        )
    if _counted_as(seat) == "human":
        return gettext(
            "All decisions in a person's place were made by {who}, which stood in for them.",
            who=who,
        )
    if made.fallback:
        return gettext(
            "Some decisions were made by {who}, because a model gave no usable answer.", who=who
        )
    if made.seat != seat.kind:
        return gettext(
            "Some decisions were made by {who} that held a place for part of the study.", who=who
        )
    return ""
