"""What a session stores."""

from typing import TYPE_CHECKING, Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, cu, models, widgets

import llm_bots
from ultimatum import baselines, config, console, offers, quiz, rules
from ultimatum.export import custom_export as custom_export

doc = "A Proposer offers part of 100 coins. If the Responder rejects it, neither gets any."

llm_bots.register_game(
    "ultimatum",
    prepare=config.prepare,
    schedule=config.schedule,
    check_example=config.check_example,
    declarations=config.DECLARED,
    charts=lambda session, tallies: console.charts(Group, session, tallies),
)
baselines.register()


class C(BaseConstants):
    NAME_IN_URL = "division"
    PLAYERS_PER_GROUP = None  # pairs, or agents alone: see creating_session
    NUM_ROUNDS = 1  # each session has its own: see config.schedule
    PROPOSER_ROLE = "Proposer"
    RESPONDER_ROLE = "Responder"
    PIE = rules.PIE


class Subsession(BaseSubsession):
    def creating_session(self) -> None:
        settings = self.session.config
        players: list[Player] = self.get_players()
        if config.has_agents(settings):
            self._seat_agents(players)
            return
        proposers, responders = players[0::2], players[1::2]
        if settings["matching"] == "strangers" and self.round_number > 1:
            draws = llm_bots.rng(settings["seed"], "ultimatum pairs", self.round_number)
            pairs = rules.strangers(proposers, responders, draws)
        else:
            pairs = [list(pair) for pair in zip(proposers, responders, strict=True)]
        llm_bots.set_groups(self, pairs)

    def _seat_agents(self, players: list["Player"]) -> None:
        settings = self.session.config
        # Halves, not turns, so that models in the listed order each get both roles.
        num_proposers = {"proposers": len(players), "responders": 0}.get(
            settings["agents"], (len(players) + 1) // 2
        )
        roles = [
            [C.PROPOSER_ROLE if number < num_proposers else C.RESPONDER_ROLE]
            for number in range(len(players))
        ]
        llm_bots.set_groups(self, [[player] for player in players], roles)
        weights = offers.load_weights(settings["offer_distribution"])
        groups: list[Group] = self.get_groups()
        for number, group in enumerate(groups[num_proposers:]):
            draws = llm_bots.rng(settings["seed"], "ultimatum offer", number)
            group.offer = offers.draw_offer(weights, draws)


class Group(BaseGroup):
    offer = models.IntegerField(
        min=0, max=C.PIE, label="How many coins do you offer the Responder?"
    )
    accepted = models.BooleanField(
        label="Do you accept or reject this offer?",
        choices=[[True, "Accept"], [False, "Reject"]],
        widget=widgets.RadioSelect,
    )
    min_accept = models.IntegerField(
        min=0, max=C.PIE, label="What is the smallest offer that you accept, in coins?"
    )
    settled = models.BooleanField(initial=False)

    def is_complete(self) -> bool:
        """False if either player has given no consent."""
        asks = self.session.config.get("consent")
        players: list[Player] = self.get_players() if asks else []
        return all(player.takes_part() for player in players)

    def missed(self) -> tuple[bool, bool]:
        """Whether the Proposer, and the Responder, was asked and made no decision, or is absent."""
        if not self.is_complete():
            pair: list[Player] = self.get_players()
            return not pair[0].takes_part(), not pair[1].takes_part()
        no_offer = self.field_maybe_none("offer") is None
        if self.session.config["strategy_method"]:
            return no_offer, self.field_maybe_none("min_accept") is None
        return no_offer, not no_offer and self.field_maybe_none("accepted") is None

    def set_payoffs(self) -> None:
        settings = self.session.config
        proposer_missed, responder_missed = self.missed()
        if proposer_missed or responder_missed:
            coins = rules.payoffs_after_missing(
                proposer_missed=proposer_missed,
                responder_missed=responder_missed,
                pay=settings["missing_pay"],
            )
        else:
            if settings["strategy_method"]:
                self.accepted = rules.accepts(self.offer, self.min_accept)
            coins = rules.payoffs(self.offer, self.accepted)
        players: list[Player] = self.get_players()
        proposer, responder = players
        proposer.payoff = cu(coins.proposer)
        responder.payoff = cu(coins.responder)
        self.settled = True


def _quiz_field(name: str) -> Any:
    question = quiz.QUESTIONS[name]
    return models.StringField(label=question.text, choices=quiz.OPTIONS, widget=widgets.RadioSelect)


class Player(BasePlayer):
    quiz_1 = _quiz_field("quiz_1")
    quiz_2 = _quiz_field("quiz_2")
    quiz_3 = _quiz_field("quiz_3")
    quiz_passed = models.BooleanField()
    consent = llm_bots.consent_field()

    if TYPE_CHECKING:

        @property
        def group(self) -> Group: ...  # type: ignore[override]

    def takes_part(self) -> bool:
        return bool(self.participant.status != "no_consent")

    def is_proposer(self) -> bool:
        return bool(self.role == C.PROPOSER_ROLE)
