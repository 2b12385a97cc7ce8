"""The lobby's rule, in a simulated world of arrivals, sleeping phones, outages and closed rooms."""

from dataclasses import dataclass, replace
from math import inf

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from llm_bots.seating.admission import Guest, Place, Rules, decide

PRESENT, POLL, WAIT, AWAY = 10, 2, 20, 15


@dataclass
class Recruit:
    guest: Guest
    is_awake: bool = True
    #: None in the lobby, and then a place's code or a refusal.
    fate: str | None = None
    has_ended: bool = False
    is_relied_on: bool = False


class World(RuleBasedStateMachine):
    """It knows who is really there, which the rule has to find out."""

    @initialize(sizes=st.lists(st.integers(1, 4), min_size=1, max_size=3), fills=st.booleans())
    def open(self, sizes, fills):
        self.cohorts = [[f"{c}.{n}" for n in range(size)] for c, size in enumerate(sizes)]
        self.rules, self.now, self.is_closed = Rules(PRESENT, fills), 0.0, False
        self.recruits, self.holders, self.machines = [], {}, set()

    @rule(count=st.integers(1, 3))
    def arrive(self, count):
        for _ in range(count):
            self.now += 0.01
            times = (self.now, self.now, self.now, self.now + WAIT)
            self.recruits.append(Recruit(Guest(f"r{len(self.recruits)}", *times)))
            self.ask(self.recruits[-1])

    @rule(who=st.integers(0, 20), what=st.sampled_from(["sleeps", "wakes", "declines", "decides"]))
    def someone(self, who, what):
        for recruit in self.recruits[who % max(1, len(self.recruits)) :][:1]:
            if what in ("sleeps", "wakes"):
                recruit.is_awake = what == "wakes"
                self.ask(recruit)
            elif recruit.is_awake and self.holders.get(recruit.fate) is recruit:
                recruit.has_ended |= what == "declines"
                recruit.is_relied_on |= what == "decides"

    @rule(polls=st.sampled_from([1, 1, 3, 9, 12]), order=st.randoms(use_true_random=True))
    def time_passes(self, polls, order):
        for _ in range(polls):
            self.now += POLL - 0.2
            for recruit in order.sample(self.recruits, len(self.recruits)):
                self.now += 0.001
                self.ask(recruit)

    @rule(leaver=st.integers(0, 20))
    def outage(self, leaver):
        """The session's clock stands still, so it takes no time."""
        self.rules = replace(self.rules, resumed_at=self.now)
        for recruit in self.recruits[leaver:][:1]:
            recruit.is_awake = False

    @rule(sure=st.integers(0, 5))
    def the_room_closes(self, sure):
        self.is_closed |= sure == 5
        self.settle()

    def ask(self, recruit):
        if recruit.is_awake:
            self.now += 0.001
            has_lapsed = self.now - recruit.guest.last_seen > PRESENT
            since = self.now if has_lapsed else recruit.guest.present_since
            recruit.guest = replace(recruit.guest, present_since=since, last_seen=self.now)
            if recruit.fate is None:
                self.settle()

    def place(self, code):
        if (recruit := self.holders.get(code)) is None:
            return Place(code)
        silence = self.now - recruit.guest.last_seen
        holder = "gone" if silence >= AWAY else "doubtful" if silence >= 5 else "here"
        since = recruit.guest.last_seen + AWAY if holder == "gone" else -inf
        holder = "ended" if recruit.has_ended else holder
        return Place(code, holder, not recruit.is_relied_on, since)

    def settle(self):
        waiting = {r.guest.id: r for r in self.recruits if r.fate is None}
        guests = [replace(r.guest, is_shut_out=self.is_closed) for r in waiting.values()]
        places = [[self.place(c) for c in each if c not in self.machines] for each in self.cohorts]
        outcome = decide(guests, places, self.rules, self.now)
        assert outcome == decide(guests[::-1], places, self.rules, self.now)
        before = {place.code: place for each in places for place in each}
        for code in [*outcome.seated.values(), *outcome.filled]:
            assert before[code].can_be_given
            assert before[code].holder in ("nobody", "gone", "ended")
            self.holders.pop(code, None)
        self.machines.update(outcome.filled)
        for name, fate in (outcome.seated | outcome.refused).items():
            waiting[name].fate = fate
        self.holders |= {code: waiting[name] for name, code in outcome.seated.items()}
        for name in outcome.seated:
            self.check_company(waiting[name])
        self.check_nobody_is_passed_over(outcome, waiting)

    def check_company(self, recruit):
        assert not self.is_closed
        assert self.now - recruit.guest.last_seen <= PRESENT
        [cohort] = [each for each in self.cohorts if recruit.fate in each]
        others = {self.place(code).holder for code in {*cohort} - self.machines - {recruit.fate}}
        assert not others & {"gone", "nobody"}
        assert others != {"ended"}

    def check_nobody_is_passed_over(self, outcome, waiting):
        there = [r for r in waiting.values() if self.now - r.guest.last_seen <= PRESENT]
        unseated = [r for r in there if r.is_awake and r.guest.id not in outcome.seated]
        if outcome.filled:
            assert self.rules.fills
            assert not unseated
            assert any(r.guest.deadline <= self.now for r in there)
        if outcome.seated and unseated:
            last_seated = max(waiting[name].guest.first_seen for name in outcome.seated)
            assert last_seated < min(r.guest.first_seen for r in unseated)
        if outcome.refused and not self.is_closed:
            for cohort in self.cohorts:
                places = [self.place(code) for code in cohort if code not in self.machines]
                free = [p for p in places if p.can_be_given and p.holder in ("nobody", "gone")]
                if free and all(p.holder == "here" or p in free for p in places):
                    assert len(free) > len(unseated)
                    assert not self.rules.fills

    @invariant()
    def every_wait_ends_in_time(self):
        for recruit in self.recruits:
            guest = recruit.guest
            if recruit.fate is None and guest.last_seen > self.rules.resumed_at:
                assert guest.last_seen <= max(guest.deadline, guest.present_since) + PRESENT


TestWorld = World.TestCase
TestWorld.settings = settings(max_examples=150, stateful_step_count=25, derandomize=True)


def guest(name, came, seen, since=None):
    return Guest(name, came, came if since is None else since, seen, came + 40)


def empty(size):
    return [[Place(str(number)) for number in range(size)]]


def test_someone_who_returns_late_waits_for_the_others_to_answer():
    rules, returns = Rules(PRESENT, fills=True), guest("a", 0, 50, since=50)
    assert decide([returns, guest("b", 45, 49), guest("c", 46, 48)], empty(3), rules, 50).is_pending
    outcome = decide([returns, guest("b", 45, 51), guest("c", 46, 52)], empty(3), rules, 52)
    assert ([*outcome.seated], outcome.filled) == (["a", "b", "c"], [])


def test_an_arrival_at_the_deadline_costs_nobody_their_seat():
    rules, late = Rules(PRESENT, fills=True), guest("d", 39, 40.1)
    early = [guest("a", 0, 40.2), guest("b", 1, 38.5), guest("c", 2, 38.6)]
    assert decide([*early, late], empty(6), rules, 40.2).is_pending
    outcome = decide([replace(g, last_seen=41) for g in [*early, late]], empty(6), rules, 41)
    assert (len(outcome.seated), len(outcome.filled), outcome.refused) == (4, 2, {})


def test_a_guest_has_a_due_seat_before_a_machine_does():
    cohort = [Place("1", "here", False), *(Place(n, "here", is_due=True) for n in "23")]
    outcome = decide([guest("a", 0, 5)], [cohort], Rules(PRESENT, replaces=True), 5)
    assert (outcome.seated, outcome.filled) == ({"a": "2"}, ["3"])


def test_a_decliners_seat_is_given_singly_while_others_are_there():
    cohort = [Place("1", "here", False), Place("2", "ended"), Place("3", "ended")]
    assert decide([guest("a", 0, 0)], [cohort], Rules(PRESENT), 0).seated == {"a": "2"}
    assert decide([guest("a", 0, 0)], [cohort[1:]], Rules(PRESENT), 0).seated == {}
