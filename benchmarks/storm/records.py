"""What was seen of one session, by its people, its provider and its experimenter.

The checks read nothing else. Times are from `time.time()`.
"""

from dataclasses import dataclass, field


@dataclass
class Sight:
    """A page as one person's browser received it."""

    asked_at: float
    seen_at: float
    #: "form" has a button, "wait" and "lobby" go on by themselves, and "end" leads nowhere.
    kind: str
    #: The participant's code, the page's name and its number, where the address has them.
    code: str = ""
    name: str = ""
    index: int = 0
    seconds_left: float | None = None
    #: The sentences about partners.
    told: list[str] = field(default_factory=list)
    #: The words that show a decision, or say who made it.
    credits: list[str] = field(default_factory=list)
    #: On a trader's form.
    period: int = 0
    total: str = ""
    completion: str = ""
    #: The seconds that the page names: to the end of the lobby's wait, or for holding others up.
    limit: int | None = None
    #: Why the page says that they have no seat: "unmatched", "surplus" or "closed".
    refusal: str = ""
    #: Whether it says that their partner made no decision.
    lacks_decision: bool = False


@dataclass
class Form:
    """The last sending of a page's form."""

    page: Sight
    values: dict[str, str]
    #: When it was first sent with these values: a lab that is away makes a person send again.
    sent_at: float
    answered_at: float | None = None
    #: Whether the answer was a redirect to a later page.
    acknowledged: bool = False
    #: Sent by the page's own timer.
    timed_out: bool = False


@dataclass
class PersonRecord:
    label: str
    #: Whether their label came as a Prolific id.
    is_recruit: bool = False
    sights: list[Sight] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    #: Forms that their browser sent again at a reload, which they did not mean to send.
    reloads: list[Form] = field(default_factory=list)
    #: [from, to] for each time in which they were not looking; `to` is None if they never returned.
    absences: list[list] = field(default_factory=list)
    mishaps: list[str] = field(default_factory=list)
    #: The participant code and index of each page that they handed to a model.
    delegations: list[list] = field(default_factory=list)
    #: Error pages, other than the 503 of an outage.
    errors: list[str] = field(default_factory=list)
    #: What their link showed once the session was over.
    last_look: Sight | None = None
    #: The Prolific study that sent a recruit.
    study: str = ""

    @property
    def has_left(self):
        return any(to is None for _, to in self.absences)


@dataclass
class Action:
    """A press of a button in the console. It took effect between its two times, unless refused."""

    name: str
    seat: int | None
    sent_at: float
    answered_at: float
    refusal: str = ""


@dataclass
class Reply:
    """A reply that the provider would charge for."""

    #: It is sent as the count of input tokens, and so can be found in the call log.
    serial: int
    asked_at: float
    sent_at: float
    is_usable: bool


@dataclass
class FailedCall:
    """A call that the provider failed on purpose. Beside a "lone hang" it answers all others."""

    kind: str
    asked_at: float


@dataclass
class Outage:
    #: "server" or "database".
    kind: str
    began: float
    ended: float


@dataclass
class SessionRecord:
    name: str
    size: int
    group_size: int
    machines: list[int]
    settings: dict
    code: str = ""
    people: list[PersonRecord] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    failed_calls: list[FailedCall] = field(default_factory=list)
    outages: list[Outage] = field(default_factory=list)
    #: Each admin's socket that was tried without a login, and what came of that, if anything.
    strangers: list[list] = field(default_factory=list)
    #: The console's rows at the end.
    seats: list[dict] = field(default_factory=list)
    #: Each download's rows, by the names in `exports.download`.
    exports: dict[str, list[dict]] = field(default_factory=dict)
    #: Why the session could not be played or downloaded.
    breakdown: str = ""
