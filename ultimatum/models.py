"""Declares what a session stores, sets it up, and works out what it pays."""

from typing import TYPE_CHECKING, Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, cu, models, widgets

import llm_bots
from llm_bots import Phrase
from ultimatum import baselines, config, console, draws, quiz, rules
from ultimatum.export import custom_export as custom_export

doc = f"A Proposer offers part of {rules.PIE} coins. The Responder accepts or rejects the offer."


class C(BaseConstants):
    NAME_IN_URL = "division"
    PLAYERS_PER_GROUP = None  # pairs, or agents alone: see creating_session
    NUM_ROUNDS = config.NUM_ROUNDS  # the setting `rounds`
    # Translators: a role's name goes into sentences as it is, so it cannot be inflected.
    PROPOSER_ROLE = Phrase("Proposer")
    RESPONDER_ROLE = Phrase("Responder")
    PIE = rules.PIE
    IF_REJECTED = rules.IF_REJECTED


QUIZ = quiz.questions(C.PROPOSER_ROLE, C.RESPONDER_ROLE)


class Subsession(BaseSubsession):
    def set_group_matrix(self, matrix: Any) -> None:  # group_randomly comes here too
        raise llm_bots.SettingError(
            "The instructions say how pairs are formed, so ultimatum cannot be regrouped like "
            "this. Set matching=strangers, or change form_pairs in ultimatum/models.py."
        )


class Group(BaseGroup):
    offer = models.IntegerField(
        min=0,
        max=C.PIE,
        label=Phrase("How many coins do you offer the {role}?", role=C.RESPONDER_ROLE),
    )
    accepted = models.BooleanField(
        label=Phrase("Do you accept or reject this offer?"),
        choices=[[True, Phrase("Accept")], [False, Phrase("Reject")]],
        widget=widgets.RadioSelect,
    )
    min_accept = models.IntegerField(
        min=0, max=C.PIE, label=Phrase("What is the smallest offer that you accept, in coins?")
    )
    settled = models.BooleanField(initial=False)

    def pair(self) -> list["Player"]:
        """Gives the Proposer and the Responder."""
        players: list[Player] = self.get_players()
        return sorted(players, key=lambda player: not player.is_proposer())

    def is_complete(self) -> bool:
        """Says whether both players take part, which one who has given no consent does not."""
        return not self.session.config.get("consent") or all(map(llm_bots.takes_part, self.pair()))

    def missed(self) -> tuple[bool, bool]:
        """Says of the Proposer and the Responder whether each missed a decision, or is absent."""
        if not self.is_complete():
            proposer, responder = self.pair()
            return not llm_bots.takes_part(proposer), not llm_bots.takes_part(responder)
        no_offer = self.field_maybe_none("offer") is None
        if self.session.config["strategy_method"]:
            return no_offer, self.field_maybe_none("min_accept") is None
        return no_offer, not no_offer and self.field_maybe_none("accepted") is None


def quiz_field(name: str) -> Any:
    options = quiz.options(C.PROPOSER_ROLE, C.RESPONDER_ROLE)
    return models.StringField(label=QUIZ[name].text, choices=options, widget=widgets.RadioSelect)


class Player(BasePlayer):
    quiz_1 = quiz_field("quiz_1")
    quiz_2 = quiz_field("quiz_2")
    quiz_3 = quiz_field("quiz_3")
    quiz_passed = models.BooleanField()
    consent = llm_bots.consent_field()

    if TYPE_CHECKING:

        @property
        def group(self) -> Group: ...  # type: ignore[override]

    def is_proposer(self) -> bool:
        return bool(self.role == C.PROPOSER_ROLE)

    def decision_page(self) -> str:
        """Gives the name of the page on which this player decides."""
        if self.is_proposer():
            return "Offer"
        return "Threshold" if self.session.config.get("strategy_method") else "Respond"


def creating_session(subsession: Subsession) -> None:
    subsession.session.vars["ultimatum_rules"] = rules.IN_SHORT
    if config.has_agents(subsession.session.config):
        seat_agents(subsession)
    else:
        form_pairs(subsession)
        group: Group = subsession.get_groups()[0]
        llm_bots.check_payoffs(try_payoffs, rules.PROMISED, config.INSTRUCTIONS, group)


def form_pairs(subsession: Subsession) -> None:
    """Pair neighbours, or with `matching=strangers` draw new pairs after the first round."""
    settings = subsession.session.config
    players: list[Player] = subsession.get_players()
    firsts, seconds = players[0::2], players[1::2]
    if settings["matching"] == "strangers" and subsession.round_number > 1:
        rng = llm_bots.rng(settings["seed"], "ultimatum pairs", subsession.round_number)
        pairs = draws.strangers(firsts, seconds, rng)
    else:
        pairs = [list(pair) for pair in zip(firsts, seconds, strict=True)]
    llm_bots.set_groups(subsession, pairs)


def seat_agents(subsession: Subsession) -> None:
    """Give each agent a group of its own, and draw an offer for each Responder."""
    settings = subsession.session.config
    players: list[Player] = subsession.get_players()
    # Halves, not turns, so that models in the listed order each get both roles.
    num_proposers = {"proposers": len(players), "responders": 0}.get(
        settings["agents"], (len(players) + 1) // 2
    )
    roles = [
        [C.PROPOSER_ROLE if number < num_proposers else C.RESPONDER_ROLE]
        for number in range(len(players))
    ]
    llm_bots.set_groups(subsession, [[player] for player in players], roles)
    weights = draws.load_weights(settings["offer_distribution"])
    groups: list[Group] = subsession.get_groups()
    for number, group in enumerate(groups[num_proposers:]):
        rng = llm_bots.rng(settings["seed"], "ultimatum offer", number)
        group.offer = draws.draw_offer(weights, rng)


def set_payoffs(group: Group) -> None:
    """Pay both players for the round. The amounts are in rules.py."""
    settings, missed = group.session.config, group.missed()
    if any(missed):
        coins = rules.payoffs_after_missing(*missed, pay=settings["missing_pay"])
    else:
        if settings["strategy_method"]:
            group.accepted = rules.accepts(group.offer, group.min_accept)
        coins = rules.payoffs(group.offer, group.accepted)
    proposer, responder = group.pair()
    proposer.payoff += cu(coins.proposer)
    responder.payoff += cu(coins.responder)
    group.settled = True


def try_payoffs(group: Group, offer: int, accepted: bool) -> rules.Payoffs:
    """Gives what `set_payoffs` pays in one of the examples that the instructions promise."""
    group.offer, group.accepted, group.min_accept = offer, accepted, offer + (not accepted)
    set_payoffs(group)
    return rules.Payoffs(*(int(player.payoff) for player in group.pair()))


llm_bots.register_game(
    "ultimatum",
    prepare=config.prepare,
    check_example=config.check_example,
    declarations=config.DECLARED,
    charts=lambda session, tallies: console.charts(Group, session, tallies),
    takes_part=llm_bots.takes_part,
    set_elsewhere=config.SET_ELSEWHERE,
)
baselines.register(QUIZ)
