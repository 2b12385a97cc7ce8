"""Task 3: contests against named models."""

import llm_bots
from beauty_contest import (
    opponents,
    wording,
)
from beauty_contest.attendance import takes_part
from beauty_contest.models import Player
from beauty_contest.pages.base import (
    ChoosingANumber,
    Deciding,
    Reading,
    choose_a_number_vars,
)
from beauty_contest.records import (
    choice_of,
    is_subject,
    plain,
    step_of,
)
from beauty_contest.wording import Vars, shared_vars


class ModelInstructions(Reading):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        count = step_of(player).count
        return shared_vars(player) | {"num_contests": wording.counted(count, "contest")}


class OpponentContest(ChoosingANumber):
    """The only page that the extra seats see."""

    @staticmethod
    def is_displayed(player: Player) -> bool:
        if is_subject(player):
            return False
        place = (player.id_in_group - 1) % opponents.seats_per_subject(player.session.config)
        return bool(place < step_of(player).contest.fixed_size - 1)


class ModelContest(ChoosingANumber):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        config = player.session.config
        return choose_a_number_vars(player) | {
            "are_recorded": opponents.are_recorded(config),
            "are_live": config["opponent_answers"] == opponents.LIVE,
        }


class Motive(Deciding):
    form_fields = ["motive"]
    is_decision = False

    @staticmethod
    def is_displayed(player: Player) -> bool:
        has_motives = llm_bots.seat_of(player.participant).kind != "baseline"
        has_chosen = takes_part(player) and choice_of(player) is not None
        return has_chosen and has_motives and not llm_bots.decided_for(player, "ModelContest")

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return shared_vars(player) | {"choice": plain(player.choice)}
