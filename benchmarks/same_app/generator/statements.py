"""Random statements for the body of a hook. Each begins from the name `player`.

A statement is followed by `used(feature)`, so that only code which ran is counted.
"""

from collections.abc import Callable
from random import Random

_OTHER_ROUNDS = {
    "in_round": "{}.in_round(ROUNDS)",
    "in_rounds": "{}.in_rounds(1, ROUNDS)[0]",
    "in_previous_rounds": "({0}.in_previous_rounds() or [{0}])[-1]",
    "in_all_rounds": "{}.in_all_rounds()[0]",
}
_OWN = {"player": "player", "group": "player.group", "subsession": "player.subsession"}
_OTHERS = {
    "get_others_in_group": "(player.get_others_in_group() or [player])[0]",
    "get_others_in_subsession": "(player.get_others_in_subsession() or [player])[-1]",
    "get_player_by_id": "player.group.get_player_by_id(1)",
    "get_player_by_role": "player.group.get_player_by_role('Buyer')",
}
_ENTRY = {"ExtraModel row": "(Entry.filter(player=player) or [new_entry(player)])[-1]"}
_IN_OTHER_ROUNDS = {
    f"{model}.{method}": way.format(start)
    for model, start in _OWN.items()
    for method, way in _OTHER_ROUNDS.items()
}
_ROWS = _OWN | _OTHERS | _ENTRY | _IN_OTHER_ROUNDS

#: Every model has these fields. Each value reads back from the database as another.
_CONVERTED = {
    "price": ("fraction into a CurrencyField", ["10.33", "7.555", "2.4949"]),
    "share": ("int into a FloatField", ["3", "0", "12"]),
    "flag": ("int into a BooleanField", ["1", "0"]),
    "weight": ("long number into a DecimalField", ["1.23456", "Decimal('4.56789')", "2"]),
}

_PAYOFFS = {
    "payoff =": "player.payoff = {number}",
    "payoff +=": "player.payoff += {row}.price * 30",
    "another's payoff": "(player.get_others_in_group() or [player])[0].payoff += {number}",
    "another round's payoff": "player.in_round(1).payoff += {number}",
}
_QUERIES = {
    "get_players": "see([p.price for p in player.group.get_players()])",
    "get_groups": "see([g.price for g in player.subsession.get_groups()])",
    "get_group_matrix": "see(player.subsession.get_group_matrix())",
    "get_participants": "see([p.payoff for p in player.session.get_participants()])",
    "ExtraModel.filter": "see([(e.price, e.flag) for e in Entry.filter(group=player.group)])",
}
_PLAIN = {
    "a computed value": "{row}.price = {number} * 1.7 % 50",
    "a counter": "{row}.count += 1",
    "a string": "{row}.word = str({row}.share)",
    "reading a value": "see({row}.{field})",
    "reading payoffs": "see(player.payoff, player.participant.payoff)",
    "participant.payoff": "player.participant.payoff = 10.33",
    "participant.payoff +=": "player.participant.payoff += 2",
    "payoff_plus_participation_fee": (
        "player.payoff += 1\nsee(player.participant.payoff_plus_participation_fee())"
    ),
    "a stored draw": "player.count = random.randrange(1000)",
    "participant.vars": "player.participant.vars['last'] = {row}.{field}",
    "session.vars": "player.session.vars['last'] = [{row}.{field}]",
    "PARTICIPANT_FIELDS": "player.participant.total += {number}",
    "participant.finished": "player.participant.finished = True",
    "participant.label": "player.participant.label = f'seat{{player.id_in_subsession}}'",
    "SESSION_FIELDS": "player.session.pot = {row}.price",
    "vars changed in place": "player.participant.basket.append({row}.{field})",
    "session vars changed in place": "player.session.board[player.id_in_group] = {row}.{field}",
    "one list under two names": "player.participant.vars['twin'] = player.participant.basket",
    "one list in two rows": "player.session.vars['shared'] = player.participant.basket",
    "reading vars": "see(player.participant.vars, player.session.vars)",
    "session.config": "see(player.session.config['stake'], player.session.config['rate'])",
    "ExtraModel.create": "see(new_entry(player, price=10.33, share=2, flag=1).price)",
    "ExtraModel.delete": "for entry in Entry.filter(player=player)[:1]:\n    entry.delete()",
}
_ALIASES = {
    "an alias of a participant's list": (
        "basket = player.participant.basket",
        "basket.append({number})\nsee(player.participant.basket)",
    ),
    "an alias of a list, never read again": (
        "basket = player.participant.basket",
        "basket.append(len(basket))",
    ),
    "an alias of session.vars": ("known = player.session.vars", "known['noted'] = {number}"),
}
_REGROUPINGS = {
    "set_group_matrix": (
        "subsession.set_group_matrix([r[::-1] for r in subsession.get_group_matrix()[::-1]])"
    ),
    "group_randomly": "shuffle_by(random.random())\nsubsession.group_randomly()",
    "group_randomly with fixed ids": (
        "shuffle_by(random.random())\nsubsession.group_randomly(fixed_id_in_group=True)"
    ),
    "group_like_round": "subsession.group_like_round(1)",
}
_REORDERING = {"set_players": "player.group.set_players(player.group.get_players()[::-1])"}
_EVENTS = {"a payoff": _PAYOFFS, "a query": _QUERIES}
_SIMPLE = _PAYOFFS | _QUERIES | _PLAIN

FEATURES = [
    *_ROWS,
    *(feature for feature, _ in _CONVERTED.values()),
    *(_SIMPLE | _ALIASES | _REGROUPINGS | _REORDERING),
    *(f"read again after {event}" for event in (*_EVENTS, "regrouping")),
]


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def used(*features: str) -> str:
    return f"used({', '.join(map(repr, features))})"


class Statements:
    """Each method gives lines of code."""

    def __init__(self, draws: Random) -> None:
        self._draws = draws

    def of_a_player(self, most: int = 3) -> list[str]:
        kinds: list[Callable[[], list[str]]]
        kinds = [self._simple, self._assignment, self._read_again, self._alias]
        chosen = self._draws.choices(kinds, [8, 2, 3, 1], k=self._draws.randint(1, most))
        return [line for kind in chosen for line in kind()]

    def of_a_group(self, may_regroup: bool) -> list[str]:
        lines = self._for_players("group")
        if may_regroup and self._draws.random() < 0.5:
            lines += self._read_again("regrouping", _REORDERING)
        return lines

    def of_a_subsession(self, may_regroup: bool) -> list[str]:
        lines = self._for_players("subsession")
        if may_regroup and self._draws.random() < 0.7:
            # Regrouping deletes the round's groups, and with them their entries.
            lasting = [name for name in _ROWS if not name.startswith(("group", "ExtraModel"))]
            lines += self._read_again("regrouping", _REGROUPINGS, lasting)
        return lines

    def left_unread(self) -> list[str]:
        """An assignment whose value is first read by whatever page comes next."""
        return self._assignment(self._draws.choice(["player", "group"]), "price")

    def _for_players(self, owner: str) -> list[str]:
        if self._draws.random() < 0.5:
            return [f"for player in {owner}.get_players():", *indented(self.of_a_player(2))]
        return [f"player = {owner}.get_players()[0]", *self.of_a_player()]

    def _row(self) -> str:
        return self._draws.choice(list(self._draws.choice([_OWN, _OTHERS | _ENTRY, _ROWS])))

    def _fill(self, feature: str, code: str) -> list[str]:
        row, field = self._row(), self._draws.choice(list(_CONVERTED))
        reads_a_row = "{row}" in code or "{number}" in code
        code = code.format(row=_ROWS[row], field=field, number=f"float({_ROWS[row]}.{field})")
        return [*code.split("\n"), used(feature, row) if reads_a_row else used(feature)]

    def _simple(self, among: dict[str, str] = _SIMPLE) -> list[str]:
        return self._fill(*self._draws.choice(list(among.items())))

    def _assignment(self, row: str = "", field: str = "", name: str = "") -> list[str]:
        row, field = row or self._row(), field or self._draws.choice(list(_CONVERTED))
        feature, values = _CONVERTED[field]
        return [f"{name or _ROWS[row]}.{field} = {self._draws.choice(values)}", used(feature, row)]

    def _read_again(
        self, event: str = "", ways: dict[str, str] | None = None, rows: list[str] | None = None
    ) -> list[str]:
        """Assign what the database converts, let oTree do something, and use the value."""
        event = event or self._draws.choice(list(_EVENTS))
        row = self._draws.choice(rows) if rows else self._row()
        field = self._draws.choice(["price", *_CONVERTED])
        # A row that the app holds on to stays in memory. Any other may be loaded anew.
        name = self._draws.choice(["held", _ROWS[row]])
        return [
            *([f"held = {_ROWS[row]}"] if name == "held" else []),
            *self._assignment(row, field, name),
            *self._simple(ways or _EVENTS[event]),
            f"see({name}.{field})",
            f"player.payoff += float({name}.{field}) * 30",
            used(f"read again after {event}"),
        ]

    def _alias(self) -> list[str]:
        feature, (take, change) = self._draws.choice(list(_ALIASES.items()))
        return [take, *self._simple(_PAYOFFS | _QUERIES), *self._fill(feature, change)]
