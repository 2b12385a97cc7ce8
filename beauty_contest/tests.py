"""Checks a session for `otree test`, after the seats have played."""

from otree.api import expect

import llm_bots
from beauty_contest.config import num_paid_contests
from beauty_contest.models import C, Player
from beauty_contest.rounds import Task


class PlayerBot(llm_bots.SeatBot):
    def check_round(self, player: Player) -> None:
        if not player.is_subject() or player.field_maybe_none("paid") is None:
            expect(player.payoff, 0)
            return
        winnings = player.field_maybe_none("winnings") or 0
        expect(player.payoff, winnings if player.paid else 0)
        if tokens := player.tokens():
            expect(sum(tokens), player.num_tokens)
            expect(sum(map(int, player.actual_counts.split())), player.num_tokens)
        elif player.chosen() is None and player.field_maybe_none("answer") is None:
            expect(winnings, 0)
        if player.round_number == 1:
            self._check_payment(player)

    def _check_payment(self, player: Player) -> None:
        rounds: list[Player] = player.in_rounds(1, C.NUM_ROUNDS)
        paid = {task: [p.scenario for p in rounds if p.task == task and p.paid] for task in Task}
        expect(len(paid[Task.CONTESTS]), num_paid_contests(player.session.config))
        expect(set(paid[Task.CONTESTS]) & set(paid[Task.PREDICTIONS]), set())
