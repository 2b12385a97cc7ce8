"""Tells a person at the end whom they played with."""

from collections import Counter
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import decisions, messages, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import KINDS, about_help, describe, who_gets_the_earnings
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
            "We did not tell you this earlier, because it could have changed your choices."
        )
    if has_machines:
        is_replaced = any(other.replaces == "dropout" for other in others.values())
        claims = ["A person who was replaced is paid for their own rounds."] if is_replaced else []
        sentences += who_gets_the_earnings(config, seat, claims)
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
        f"Some chat messages were written by {KINDS[sent.decided_by][0]} in a person's place."
        for sent in (messages.chat_of(changed) if changed else ())
        if sent.decided_by != "human" and sent.decided_by in KINDS
    }
    return sorted(sentences - {""})


def _about_decision(made: Any, seat: Seat, took_part: bool) -> str:
    who = KINDS[made.decided_by][0]
    if _counted_as(seat) == "human":
        share = "Some decisions" if took_part else "All decisions"
        return f"{share} in a person's place were made by {who}, which stood in for them."
    if made.fallback:
        return f"Some decisions were made by {who}, because a model gave no usable answer."
    if made.seat != seat.kind:
        return f"Some decisions were made by {who} that held a place for part of the study."
    return ""
