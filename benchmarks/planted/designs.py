"""Describes the seven designs: the app's shape, who plays it, and what the report is asked."""

from dataclasses import dataclass, field

#: Each treatment's base, and the level that is compared with it.
LEVELS = {
    "arm": ("control", "treated"),
    "treatment": ("low", "high"),
    "partners": ("people", "machines"),
    "help_offered": ("none", "advice"),
}
#: What each treatment adds to each of the outcomes that go through the written report.
PLANTED = {"rises": 10.0, "falls": -5.0, "stays": 0.0}


@dataclass(frozen=True)
class Shape:
    """Holds what the app reads from `shape.json`, but for the names of its fields."""

    rounds: int = 2
    group_size: int | None = 2
    matching_size: int = 0
    has_roles: bool = False
    draws_a_pie: bool = False
    is_within: bool = False
    is_trust: bool = False


@dataclass(frozen=True)
class Live:
    """Describes a session on a server. People hold the seats that machines do not."""

    arm: str
    size: int
    machines: tuple[int, ...] = ()
    settings: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    """Describes a study with two replications of both arms, or else some live sessions."""

    shape: Shape
    participants: int = 0
    live: tuple[Live, ...] = ()
    #: The treatments that the report is told of, and those that it must find by itself.
    named: tuple[str, ...] = ("arm",)
    unnamed: tuple[str, ...] = ()
    respondents: int = 0
    only_role: str = ""
    #: The chance that a reply is unreadable, by arm and role.
    unreadable: dict = field(default_factory=dict)

    @property
    def treatments(self):
        return self.named + self.unnamed

    def null_fields(self, count):
        """Names `count` fields, each with the one treatment that has no effect on it."""
        return {f"y{n}": self.treatments[n % len(self.treatments)] for n in range(count)}


DESIGNS = {
    "strangers": Design(Shape(matching_size=6), participants=18),
    "roles": Design(Shape(has_roles=True, draws_a_pie=True), participants=12, only_role="Sender"),
    # A practice round comes first. Half of the pairs then have each order of the two levels.
    "within": Design(Shape(rounds=3, is_within=True), participants=8, named=("treatment", "arm")),
    "personas": Design(Shape(rounds=1, group_size=None), participants=24, respondents=12),
    # Machine partners and advice are both more common in one arm, so pooling would mislead.
    "mixed": Design(
        Shape(),
        live=(
            Live("control", 14),
            Live("control", 16, machines=(2, 4, 6, 8, *range(9, 17))),
            Live("treated", 8),
            Live("treated", 24, machines=(*range(2, 17, 2), *range(17, 25))),
        ),
        unnamed=("partners",),
    ),
    "help": Design(
        Shape(),
        live=(
            Live("control", 20, settings=dict(llm_help="advice", llm_help_seats="share:0.3")),
            Live("treated", 20, settings=dict(llm_help="advice", llm_help_seats="share:0.7")),
        ),
        unnamed=("help_offered",),
    ),
    "missing": Design(
        Shape(rounds=1, has_roles=True, is_trust=True),
        participants=30,
        unreadable={
            ("control", "Sender"): 0.05,
            ("treated", "Sender"): 0.5,
            ("treated", "Receiver"): 0.1,
        },
    ),
}
