"""Works out what a last page shows: amounts in the session's currency, and the completion code."""

from decimal import Decimal
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots.checks import Config
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.money import bonus, currency_of, earned_in, fee, in_money
from llm_bots.otree_internals.pages import Page
from llm_bots.seating import standing
from llm_bots.seating.standing import Ending
from llm_bots.settings.games import game

#: The settings that hold each ending's completion code. The first that is set is shown.
_CODES: dict[Ending | None, tuple[str, ...]] = {
    "finished": ("llm_code_finished",),
    "declined": ("llm_code_no_consent",),
    "screened_out": ("llm_code_screened_out", "llm_code_unmatched"),
    "left": ("llm_code_left", "llm_code_unmatched"),
    "replaced": ("llm_code_replaced", "llm_code_unmatched"),
    "turned_away": ("llm_code_unmatched",),
}


def money(amount: Decimal, config: Config) -> str:
    return currency_of(config).show(amount)


def keeps_fee(player: Any) -> bool:
    """Says whether a loss leaves this person's fee whole, as Prolific cannot pay less than that."""
    return standing.keeps_fee(player.participant)


def completion_code(player: Any) -> str:
    """Gives the code that this person's last page will show, if the session has one for them."""
    record = standing.standing_of(player.participant)
    return code_for(record.ending or "finished", player.session.config) if record else ""


def code_for(ending: Ending | None, config: Config) -> str:
    return next(filter(None, map(config.get, _CODES.get(ending, ()))), "")


def payment_of(player: Any) -> dict[str, Any]:
    """Gives a payment page its `fee`, `earned` and `total`, in the session's currency."""
    participant, config = player.participant, player.session.config
    earned = standing.after_waiver(bonus(participant), participant)
    return {
        "fee": money(fee(config), config),
        "earned": money(earned, config),
        "total": money(fee(config) + earned, config),
        "has_completion_code": bool(completion_code(player)),
    }


class PaymentPage(Page):
    """Shows the payment and ends the session, unless another page or app comes after it.

    Its template has the variables of `payment_of`, and these:

    more_follows        the player has more pages to see, so this one needs a button
    apps_follow         some of them are in a later app, so the total may still change
    earned_here         what of `earned` comes from `points_listed`
    earned_elsewhere    what of it comes from earlier apps, or nothing
    earned_besides      the rest of it, such as a bonus that an added page pays, or nothing
    """

    is_last = True

    @staticmethod
    def points_listed(player: Any) -> Any:
        """Gives the points that the page itself accounts for.

        Unless it says otherwise, all the app's.
        """
        return sum(each.payoff for each in player.in_all_rounds())

    @classmethod
    def shared_vars(cls, player: Any) -> dict[str, Any]:
        participant, config = player.participant, player.session.config
        app, shown = app_of(player), payment_of(player)
        takes_part = game(app).takes_part or (lambda _: True)
        more_follows = takes_part(player) and visits.has_more_pages(participant.code)
        total, listed = bonus(participant), in_money(cls.points_listed(player), player.session)
        is_first = app == config["app_sequence"][0]
        in_app = total if is_first else earned_in(participant, player.in_all_rounds())
        return shown | {
            "more_follows": more_follows,
            "apps_follow": more_follows and app != config["app_sequence"][-1],
            "earned_here": shown["earned"] if listed == total else money(listed, config),
            "earned_elsewhere": money(total - in_app, config) if total != in_app else "",
            "earned_besides": money(in_app - listed, config) if in_app != listed else "",
        }
