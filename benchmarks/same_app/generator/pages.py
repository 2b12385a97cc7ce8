"""Random pages and wait pages."""

from dataclasses import dataclass, field
from random import Random

from benchmarks.same_app.generator.fields import NUMBERS, Field, draw_field
from benchmarks.same_app.generator.statements import Statements, used

#: oTree believes a browser that says its time is up only if under 2 s are left.
_SHORT_TIMER = 1
_LONG_TIMER = 3000
_FIXED_CONDITIONS = ["player.id_in_subsession != 1", "player.round_number == ROUNDS", "False"]
_CONDITIONS = [
    *_FIXED_CONDITIONS,
    *("player.id_in_group == 1", "player.count % 3 != 1", "player.group.price != 10", "True"),
]
_VALUES = "dict(price=player.price, share=player.group.share, flag=player.flag)"
_TEXT = (
    "<p>You hold {{ player.price }} and {{ player.weight }}, your group {{ group.price }}, "
    "and all {{ subsession.share }}.</p>\n"
    "<p>You have {{ player.payoff }} of {{ participant.payoff }}: {{ participant.basket }}.</p>"
)
#: oTree takes those who wait from a query with no ORDER BY, so on Postgres their order is luck.
_IN_ORDER = [
    "for each in group.in_rounds(1, ROUNDS):",
    "    each.set_players(sorted(each.get_players(), key=lambda p: p.id_in_subsession))",
    used("group_by_arrival_time"),
]
_BACK = '<button type="button" onclick="back_button()">Back</button>'

FEATURES = [
    *("wait_for_all_groups", "after_all_players_arrive by name", "a skipped app"),
    *("group_by_arrival_time", "a page after one without a button", "a value set on a timeout"),
    *("sync live method", "async live method"),
    *(f"a draw in {hook}" for hook in ("is_displayed", "vars_for_template", "get_form_fields")),
]


@dataclass
class Page:
    name: str
    base: str = "Page"
    attributes: dict[str, object] = field(default_factory=dict)
    #: The body of each hook.
    hooks: dict[str, list[str]] = field(default_factory=dict)
    fields: list[Field] = field(default_factory=list)
    content: list[str] = field(default_factory=list)
    has_button: bool = True


class Pages:
    """Draws the pages of one app."""

    def __init__(self, draws: Random, app: str, may_regroup: bool) -> None:
        self._draws, self._app, self._may_regroup = draws, app, may_regroup
        self._statements = Statements(draws)
        self.sequence: list[Page] = []

    def _chance(self, share: float) -> bool:
        return self._draws.random() < share

    def _body(self, share: float = 0.5, draws_in: str = "") -> list[str]:
        lines = self._statements.of_a_player(2) if self._chance(share) else []
        if draws_in and self._chance(0.3):
            lines += ["player.count = random.randrange(1000)", used(f"a draw in {draws_in}")]
        return lines

    def _add(self, word: str, base: str) -> Page:
        self.sequence.append(Page(f"{word}{len(self.sequence) + 1}", base))
        return self.sequence[-1]

    def add_page(self, *, may_skip_apps: bool = False, must_time_out: bool = False) -> None:
        before = self.sequence[-1] if self.sequence else None
        page = self._add("Page", "Page")
        page.content = [_TEXT]
        page.has_button = must_time_out or self._chance(0.8)
        if page.has_button and self._chance(0.8):
            self._add_form(page, is_fixed=must_time_out)
        if not must_time_out:
            self._add_condition(page, before)
            self._add_talk(page)
        self._add_timer(page, must_time_out)
        if self._chance(0.5):
            shown = f"return dict(shown={_VALUES})"
            page.hooks["vars_for_template"] = [*self._body(0.5, "vars_for_template"), shown]
            page.content.append("<p>{{ shown }}, {{ player.count }}</p>")
        if self._chance(0.25):
            page.hooks["js_vars"] = [*self._body(), f"return {_VALUES}"]
        if page.has_button and self._chance(0.4 if page.fields else 0.1):
            page.hooks["error_message"] = [
                *self._body(0.3),
                "player.count += 1",
                "return 'Try again.' if (player.count + len(str(values))) % 3 == 0 else None",
            ]
        if self._chance(0.8):
            page.hooks["before_next_page"] = [*self._use_form(page), *self._body(0.9)]
        if may_skip_apps and self._chance(0.4):
            page.hooks["app_after_this_page"] = [
                f"if {self._draws.choice(['player.id_in_subsession == 1', 'True'])}:",
                f"    {used('a skipped app')}",
                "    return upcoming_apps[-1]",
            ]
        if before and before.base == "Page" and not must_time_out and self._chance(0.5):
            page.attributes["allow_back_button"] = True
            page.content.append(_BACK)
        page.content += ["{{ formfields }}"] if page.fields else []
        page.content += ["{{ next_button }}"] if page.has_button else []

    def _add_form(self, page: Page, is_fixed: bool) -> None:
        model = self._draws.choice(["player", "player", "group"])
        suffixes = [f"{self._app[-1]}{len(self.sequence)}{letter}" for letter in "xyz"]
        page.fields = [
            draw_field(self._draws, suffix, model)
            for suffix in suffixes[: self._draws.randint(1, 3)]
        ]
        names = [each.name for each in page.fields]
        page.attributes["form_model"] = model
        if self._chance(0.35):
            chosen = f"return {names}" if is_fixed else f"return {names}[: player.id_in_group + 1]"
            page.hooks["get_form_fields"] = [*self._body(0.2, "get_form_fields"), chosen]
        else:
            page.attributes["form_fields"] = names

    def _use_form(self, page: Page) -> list[str]:
        lines = ["see(timeout_happened)"]
        for each in page.fields:
            row = "player" if each.model == "player" else "player.group"
            value = f"{row}.field_maybe_none('{each.name}')"
            lines.append(f"see({value})")
            if each.kind in NUMBERS and self._chance(0.5):
                lines.append(f"player.payoff += float({value} or 0)")
            if self._chance(0.15):
                lines += [
                    "if timeout_happened:",
                    f"    {row}.{each.name} = {each.some_value}",
                    f"    {used('a value set on a timeout')}",
                ]
        return lines

    def _add_condition(self, page: Page, before: Page | None) -> None:
        follows_a_dead_end = before and not before.has_button
        may_follow_a_skip = before and before.base == "WaitPage" and "is_displayed" in before.hooks
        if follows_a_dead_end or may_follow_a_skip or self._chance(0.4):
            page.hooks["is_displayed"] = [
                *([used("a page after one without a button")] if follows_a_dead_end else []),
                "see(player.price, player.group.price)",
                *self._body(0.3, "is_displayed"),
                f"return {self._draws.choice(_CONDITIONS)}",
            ]

    def _add_timer(self, page: Page, must_time_out: bool) -> None:
        if must_time_out or self._chance(0.5):
            seconds = _SHORT_TIMER if must_time_out or self._chance(0.8) else _LONG_TIMER
            if self._chance(0.5):
                page.hooks["get_timeout_seconds"] = [*self._body(0.3), f"return {seconds}"]
            else:
                page.attributes["timeout_seconds"] = seconds

    def _add_talk(self, page: Page) -> None:
        if self._chance(0.12):
            chats = ["{{ chat }}", "{{ chat channel='all' nickname=player.id_in_subsession }}"]
            page.content.append(self._draws.choice(chats))
        if not self._chance(0.25):
            return
        reply = f"{{{self._draws.choice(['0', 'player.id_in_group'])}: {_VALUES}}}"
        # Its answer to "over" tells the sender that all their earlier messages have been handled.
        over, store = "{player.id_in_group: 'over'}", "player.group.price = data['bid']"
        if self._chance(0.5):
            lines = ["if data == 'over':", f"    return {over}", used("sync live method"), store]
            lines += [*self._body(1), f"return {self._draws.choice([reply, reply, None])}"]
        else:
            lines = ["if data == 'over':", f"    yield {over}", "    return"]
            lines += [used("async live method"), store, *self._body(1), f"yield {reply}"]
            lines += ["await asyncio.sleep(0.001)", *self._body(0.7), f"yield {reply}"]
        page.hooks["live_method"] = lines
        page.content.append('<p id="takes-bids"></p>')

    def add_wait_page(self, *, may_be_skipped: bool = True) -> None:
        before = self.sequence[-1] if self.sequence else None
        page = self._add("Wait", "WaitPage")
        if self._chance(0.4):
            page.attributes["wait_for_all_groups"] = True
            body = [used("wait_for_all_groups")]
            body += self._statements.of_a_subsession(self._may_regroup)
        else:
            body = self._statements.of_a_group(self._may_regroup)
        self._on_arrival(page, body)
        if may_be_skipped and self._chance(0.4):
            # Whether it is skipped must not change, or a group could wait for ever.
            page.hooks["is_displayed"] = [f"return {self._draws.choice(_FIXED_CONDITIONS)}"]
            if before and "before_next_page" in before.hooks:
                before.hooks["before_next_page"] += self._statements.left_unread()
        if self._chance(0.2):
            page.hooks["vars_for_template"] = [
                *self._body(),
                "return dict(body_text=f'You hold {player.price}.')",
            ]

    def add_arrival_page(self) -> None:
        page = self._add("Wait", "WaitPage")
        page.attributes["group_by_arrival_time"] = True
        page.hooks["is_displayed"] = ["return player.round_number == 1"]
        self._on_arrival(page, [*_IN_ORDER, *self._statements.of_a_group(False)])

    def _on_arrival(self, page: Page, body: list[str]) -> None:
        if self._chance(0.25):
            page.attributes["after_all_players_arrive"] = f"after_{page.name.lower()}"
            body = [used("after_all_players_arrive by name"), *body]
        page.hooks["after_all_players_arrive"] = body
