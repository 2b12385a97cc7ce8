"""Writes the tidy exports: a row for each trader and period, and one for each probe's answer.

Their columns are in declarations.toml. One that has the name of a field is filled from that field.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import llm_bots
from herding_market import config, rounds, rules
from herding_market.rules import BAD, BEHAVIOURS, GOOD, cascade_kind

SURVEY = ("gender", "age", "education", "job", "tenure")
COLUMNS = config.DECLARED.header("decisions")
PROBE_COLUMNS = list(config.DECLARED.columns["probes"])


def custom_export(players: Sequence[Any]) -> Iterator[list[object]]:
    players = [player for player in players if not rounds.is_probe(player.session.config)]
    players.sort(key=lambda player: (player.session_id, player.round_number, player.id))
    table = llm_bots.DecisionTable(players, COLUMNS)
    yield list(table.header)
    first_rounds = {p.participant_id: p for p in players if p.round_number == 1}
    last_rounds = {p.participant_id: p for p in players}
    people = Counter(
        p.group_id for p in players if llm_bots.takes_part(p) and _was_a_person(p, table)
    )
    turns: Counter[tuple[int, int]] = Counter()
    fallbacks: dict[tuple[int, int], list[int]] = {}
    for player in players:
        group, settings = player.group, player.session.config
        decision = table.decision(player, "Trade")
        if decision is None and group.field_maybe_none("executed") is None:
            continue  # not reached yet
        failed = fallbacks.setdefault((player.session_id, group.market), [])
        fallbacks_before = sum(period < group.period for period in failed)
        turns_had = turns[player.participant_id, group.market]
        if player.field_maybe_none("drawn"):
            turns[player.participant_id, group.market] += 1
            failed += [group.period] if group.executed_by == "fallback" else []
        market = group.parameters()
        explained = json.loads(decision.answer) if decision and decision.answer else {}
        cells = _settings(settings, market)
        cells |= llm_bots.stored_values(player, config.DECLARED.columns["decisions"])
        cells |= _situation(market, group.history)
        cells |= _decision(market, group.history, player.action_for(GOOD), player.action_for(BAD))
        cells |= _outcome(player, market)
        cells |= llm_bots.stored_values(last_rounds[player.participant_id], SURVEY)
        cells |= {
            "game_rules": player.session.vars.get("herding_market_rules"),
            "practice": group.is_practice(),
            "group": group.id_in_subsession,
            "trader": player.id_in_group,
            "reason_good": explained.get("action_1_explanation"),
            "reason_bad": explained.get("action_2_explanation"),
            "fallbacks_before": fallbacks_before,
            "can_be_drawn": rules.can_be_drawn(turns_had, group.period, settings["traders"]),
            "people_in_market": people[player.group_id],
            "quiz_passed": first_rounds[player.participant_id].field_maybe_none("quiz_passed"),
        }
        # An empty place submits no form, so the journal knows of neither of these.
        if not llm_bots.takes_part(player):
            cells["missing_reason"] = "no_consent"
        if fallbacks_before:
            cells["after_missing"] = 1
        yield table.row(player, "Trade", **cells)


def _was_a_person(player: Any, table: llm_bots.DecisionTable) -> bool:
    """Says whether a person held the seat in this period.

    A link that nobody opened is no person.
    """
    decision, seat = table.decision(player, "Trade"), table.seat(player)
    return bool(seat.came_at) and (decision.seat if decision else seat.kind) == "human"


@lru_cache(maxsize=4096)
def _situation(market: rules.Market, history: str) -> dict[str, object]:
    return {
        "history": history,
        "imbalance": rules.imbalance(history),
        "price": float(market.price(history)),
        "expected_value_good": float(market.expected_value(history, GOOD)),
        "expected_value_bad": float(market.expected_value(history, BAD)),
        "herding_optimal": market.herding_is_optimal(history),
    }


@lru_cache(maxsize=4096)
def _decision(
    market: rules.Market, history: str, action_good: str | None, action_bad: str | None
) -> dict[str, object]:
    if action_good is None or action_bad is None:
        return {}
    if_good = market.expected_payoff(history, GOOD, action_good)
    if_bad = market.expected_payoff(history, BAD, action_bad)
    chance = market.chance_of_good_signal(history)
    return {
        "action_good": action_good,
        "action_bad": action_bad,
        "behaviour": BEHAVIOURS[action_good, action_bad],
        "cascade": cascade_kind(market, history, action_good, action_bad),
        "expected_payoff": float(chance * if_good + (1 - chance) * if_bad),
        "expected_payoff_good": float(if_good),
        "expected_payoff_bad": float(if_bad),
    }


def _outcome(player: Any, market: rules.Market) -> dict[str, object]:
    group = player.group
    if group.field_maybe_none("executed") is None:
        return {"signal": None, "value": None}  # drawn already, but not yet in play
    return {
        "selected": player.drawn,
        "signal": group.field_maybe_none("signal"),
        "payoff": player.lire,
        "price_after": float(market.price(rules.extended(group.history, group.executed))),
    }


def _settings(settings: dict[str, Any], market: rules.Market) -> dict[str, object]:
    return {
        **config.DECLARED.exported(settings),
        **{key: float(getattr(market, key)) for key in ("rho", "mu", "precision")},
        "price_rule": market.price_rule,
        # A spreadsheet would read 1/3 as a date.
        "money_per_lira": float(config.money_per_lira(settings)),
        "participation_fee": config.fee_in_cents(settings) / 100,
    }


def custom_export_probes(players: Sequence[Any]) -> Iterator[list[object]]:
    players = [player for player in players if rounds.is_probe(player.session.config)]
    table = llm_bots.DecisionTable(players, PROBE_COLUMNS)
    yield list(table.header)
    for player in players:
        page = rounds.PROBE_PAGES[player.probe]
        if table.decision(player, page):
            answer = player.field_maybe_none("answer")
            yield table.row(
                player, page, probe=player.probe, topic=player.probe_topic, answer=answer
            )
