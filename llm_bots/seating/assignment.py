"""Gives each participant of a new session their seat. A seat then stays with its participant."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from llm_bots._base.draws import rng
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import groups
from llm_bots.otree_internals.access.entrances import withhold_from_links
from llm_bots.otree_internals.hooks import arrivals
from llm_bots.otree_internals.position import Position
from llm_bots.otree_internals.scopes import holding
from llm_bots.prompt.personas import Persona, deal
from llm_bots.seating import by_arrival
from llm_bots.seating.balance import balanced
from llm_bots.seating.cohorts import cohorts
from llm_bots.seating.dealing import deal_models, game_positions
from llm_bots.seating.rule import SeatRule
from llm_bots.settings.agents import kind_of
from llm_bots.settings.shared import is_balanced


@dataclass(frozen=True)
class Seating:
    """The plan for which seats of a new session go to which machines, personas and helpers."""

    rule: SeatRule
    num_participants: int
    models: Sequence[str]
    extra_models: Sequence[str]
    personas: Sequence[Persona]
    help_rule: SeatRule
    #: The extra seats that the game has named no model for, by their numbers.
    open_extras: Sequence[int] = ()

    def assign(self, session: Any) -> None:
        """Seat everyone by the groups and roles as they stand now."""
        seed = session.config["seed"]
        positions = self._positions(session)
        chosen = self.rule.choose(positions[: self.num_participants], seed)
        models = deal_models(session, self.models, chosen)
        models.update(enumerate(self.extra_models, start=self.num_participants + 1))
        if is_balanced(session.config):
            models |= deal_models(session, self.models, self.open_extras)
        helped = self.help_rule.choose(positions[: self.num_participants], seed + 1) - set(models)
        new_seats = []
        for participant, position in zip(session.get_participants(), positions, strict=True):
            seat = Seat(participant.code, session.code, position.participant, role=position.role)
            if model := models.get(position.participant):
                withhold_from_links(participant)
                seat = replace(
                    seat,
                    kind=kind_of(model),
                    model=model,
                    is_extra=position.participant > self.num_participants,
                    state="held",
                )
            new_seats.append(
                replace(seat, first_kind=seat.kind, has_help=position.participant in helped)
            )
        seats.add(self._with_personas(new_seats, session))

    def carry_out(self, create: Callable[[], Any]) -> Any:
        """Call `create` for the session, and give the seats their cohorts once it has its groups.

        Meanwhile `seat_of` assigns the seats by this plan, if an app asks.
        """
        with holding(_in_progress, self):
            session = create()
        if not seats.of_session(session.code):
            self.assign(session)
        people = {
            seat.participant_code for seat in seats.of_session(session.code) if not seat.model
        }
        if not people:
            return session
        memberships = groups.memberships(session)
        partners = {code for group in memberships if people & group for code in group} - people
        order = [participant.code for participant in session.get_participants()]
        together = [set(order)] if groups.waits_for_everyone(session.config) else memberships
        for code, number in cohorts(order, together, people).items():
            seats.update(code, cohort=number, partners_a_person=code in partners)
        return session

    def positions_in(self, session: Any, app: str) -> list[Position]:
        """Return each participant's position in the app's first round.

        Groups that form on arrival are taken to form in the order of the participants.
        """
        if arrivals.groups_by_arrival(app):
            return by_arrival.positions(app, session.num_participants)
        needs_roles = self.rule.seats_a_machine or bool(self.help_rule.role)
        return groups.first_round(session, app, may_ask_the_app=needs_roles)

    def _positions(self, session: Any) -> list[Position]:
        """Return the positions to which the rule for seats applies.

        They are those of the first app that has roles, or groups, so a consent app can come first.
        """
        apps = session.config["app_sequence"]
        on_arrival = list(filter(arrivals.groups_by_arrival, apps))
        by_app = {app: self.positions_in(session, app) for app in apps}
        if self.rule.per_group:
            fitting = [app for app in apps if len({p.group for p in by_app[app]}) > 1]
            fitting += on_arrival
        else:
            roles = {app: {p.role.lower() for p in by_app[app]} - {""} for app in apps}
            fitting = [app for app in apps if self.rule.role.lower() in roles[app]]
            fitting += [app for app in apps if roles[app]] + on_arrival
        app = (fitting or apps)[0]
        if app in on_arrival:
            by_arrival.check(app, self.rule)
        return by_app[app]

    def _with_personas(self, new_seats: list[Seat], session: Any) -> list[Seat]:
        asked = [seat for seat in new_seats if seat.kind == "llm" and not seat.is_extra]
        seed, chosen = session.config["seed"], None
        if asked and len(self.personas) > 1 and is_balanced(session.config):
            positions = game_positions(session)
            traits = [(seat.model, positions[seat.id_in_session].part) for seat in asked]
            chosen = balanced(traits, len(self.personas), rng(seed, "persona of each seat"))
        dealt = deal(self.personas, [(seat.model, seat.role) for seat in asked], seed, chosen)
        changed = {
            seat.id_in_session: replace(
                seat, persona=name, persona_text=text, traits=getattr(text, "traits", None)
            )
            for seat, (name, text) in zip(asked, dealt, strict=True)
        }
        return [changed.get(seat.id_in_session, seat) for seat in new_seats]


_in_progress: ContextVar[Seating | None] = ContextVar("seating", default=None)


def seat_of(participant: Any) -> Seat:
    """Return a participant's seat, whose `kind` is `human`, `llm` or `baseline`.

    The first call in `creating_session` fixes the seats, so set the first round's groups first.
    """
    seat = seats.find(participant.code)
    if seat is None and (seating := _in_progress.get()):
        seating.assign(participant.session)
        seat = seats.find(participant.code)
    # A session from before llm_bots was installed has no seats on record.
    return seat or Seat(participant.code, participant.session.code, participant.id_in_session)
