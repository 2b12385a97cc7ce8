"""What a person is told at the end about whom they played with."""

from collections import Counter

from llm_bots.checks import Config
from llm_bots.journal import decisions, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import KINDS, about_help, describe, who_gets_the_earnings
from llm_bots.otree_internals.entrances import Notice


def debriefing_for(seat: Seat, config: Config) -> str:
    """Who the others were, unless they were all people and were said to be."""
    others = [
        other
        for other in seats.of_cohort(seat)
        if other.participant_code != seat.participant_code and not other.is_extra
    ]
    counts: Counter[str] = Counter(
        other.first_kind if other.replaces == "dropout" else other.kind for other in others
    )
    codes = {other.participant_code for other in others}
    stand_ins = {kind for code, kind in decisions.stand_ins(seat.session_code) if code in codes}
    has_machines = counts["human"] < len(others) or stand_ins
    help_given = about_help(config) if counts["human"] else []
    if not others or (not (has_machines or help_given) and config["llm_disclosure"] == "seats"):
        return ""
    sentences = [describe(counts), *help_given]
    if any(other.kind != other.first_kind and not other.replaces for other in others):
        sentences.append("Some seats changed between a model and a rule during the study.")
    sentences += [
        f"Some decisions were made by {KINDS[kind][0]} for a participant who did not answer."
        for kind in sorted(stand_ins)
    ]
    if config["llm_disclosure"] == "end" and has_machines:
        sentences.append(
            "We did not tell you this earlier, because it could have changed your choices."
        )
    if has_machines:
        sentences.append(who_gets_the_earnings(config, seat))
    return Notice("debriefing", {"sentences": sentences}).html()
