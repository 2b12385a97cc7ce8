"""Writes the tidy export: one row for each player's decision in each round.

Its columns are in declarations.toml. One that has the name of a field is filled from that field.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import llm_bots
from ultimatum import rules
from ultimatum.config import DECLARED, has_agents

COLUMNS = DECLARED.header("decisions")


def custom_export(players: Sequence[Any]) -> Iterator[list[object]]:
    table = llm_bots.DecisionTable(players, COLUMNS)
    yield list(table.header)
    groups: dict[int, list[Any]] = {}
    for player in players:
        groups.setdefault(player.group_id, []).append(player)
    quiz_passed = {p.participant_id: p.quiz_passed for p in players if p.round_number == 1}
    for player in players:
        group, config = player.group, player.session.config
        if table.decision(player, player.decision_page()) is None and not group.settled:
            continue  # not reached yet
        partners = [other for other in groups[player.group_id] if other is not player]
        cells = llm_bots.stored_values(player, DECLARED.columns["decisions"])
        cells |= DECLARED.exported(config)
        cells |= {
            "role": "proposer" if player.is_proposer() else "responder",
            "payoff": _payoff(player),
            "group": group.id_in_subsession,
            "quiz_passed": quiz_passed[player.participant_id],
            "coin_value": config["real_world_currency_per_point"],
            "game_rules": player.session.vars.get("ultimatum_rules"),
        }
        if partners:
            cells |= _about(partners[0], table)
        if not llm_bots.takes_part(player):
            cells["missing_reason"] = "no_consent"
        yield table.row(player, player.decision_page(), **cells)


def _payoff(player: Any) -> int | None:
    group = player.group
    if not has_agents(player.session.config):
        return int(player.payoff) if group.settled else None
    # Nobody answers a lone Proposer.
    accepted = group.field_maybe_none("accepted")
    return None if accepted is None else rules.payoffs(group.offer, accepted).responder


def _about(partner: Any, table: llm_bots.DecisionTable) -> dict[str, object]:
    decision, seat = table.decision(partner, partner.decision_page()), table.seat(partner)
    not_asked = "missing" if partner.group.settled else None
    return {
        "partner_decided_by": decision.decided_by if decision else not_asked,
        "partner_code": seat.participant_code,
        "partner_seat": decision.seat if decision else seat.kind,
        "partner_model": decision.model if decision else seat.model,
    }
