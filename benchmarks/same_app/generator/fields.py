"""Random fields for forms."""

from ast import literal_eval
from dataclasses import dataclass, field
from random import Random

#: For each kind, some values that it allows.
_VALUES = {
    "Boolean": ["True", "False"],
    "Integer": ["1", "4", "7"],
    "Float": ["1.5", "2", "7.25"],
    "Currency": ["cu(1)", "cu(4)", "cu(9)"],
    "Decimal": ["1", "2.5", "6"],
    "String": ["'red'", "'=sum'", "'grün'"],
    "LongString": ["'nothing yet'"],
}
NUMBERS = ("Integer", "Float", "Currency", "Decimal")
_RADIOS = ("RadioSelect", "RadioSelectHorizontal")

FEATURES = [
    *(f"{kind}Field" for kind in _VALUES),
    *("field of a player", "field of a group", "blank", "initial", "choices", "min and max"),
    *("CheckboxInput", *_RADIOS),
]


@dataclass
class Field:
    name: str
    kind: str
    model: str
    arguments: list[str]
    features: list[str]
    #: The bodies of `FIELD_max` and the like, by name. Each begins from the name `row`.
    functions: dict[str, list[str]] = field(default_factory=dict)
    initial: object = None

    def add(self, feature: str, argument: str) -> None:
        self.features.append(feature)
        self.arguments.append(argument)

    @property
    def declaration(self) -> str:
        return f"{self.name} = models.{self.kind}Field({', '.join(self.arguments)})"

    @property
    def some_value(self) -> str:
        return _VALUES[self.kind][0]


def draw_field(draws: Random, suffix: str, model: str) -> Field:
    kind = draws.choice(list(_VALUES))
    name, values = f"{kind.lower()}_{suffix}", _VALUES[kind]
    arguments = [f"label='Your {kind}?'", *(["unit=Kilos"] if kind == "Decimal" else [])]
    made = Field(name, kind, model, arguments, [f"{kind}Field", f"field of a {model}"])
    if draws.random() < 0.25:
        made.add("blank", "blank=True")
    if draws.random() < 0.25:
        made.add("initial", f"initial={(initial := draws.choice(values))}")
        made.initial = literal_eval(initial.removeprefix("cu"))
    # Stock oTree answers 500 to the blank choice of such a field.
    fails_if_blank = "blank" in made.features and kind in ("Currency", "Decimal")
    if kind == "Boolean":
        if draws.random() < 0.5:
            made.add("CheckboxInput", "widget=widgets.CheckboxInput")
    elif kind != "LongString" and draws.random() < 0.5 and not fails_if_blank:
        _add_choices(draws, made, f"[{', '.join(values)}]")
    elif kind in NUMBERS:
        _add_limits(draws, made)
    if draws.random() < 0.2:
        check = "return 'Not that one.' if len(str(value)) % 4 == 0 else None"
        made.functions[f"{name}_error_message"] = [check]
    return made


def _add_choices(draws: Random, made: Field, values: str) -> None:
    if draws.random() < 0.5:
        made.functions[f"{made.name}_choices"] = [f"return random.sample({values}, 3)"]
    else:
        labelled = f"[[value, f'Option {{value}}'] for value in {values}]"
        made.add("choices", f"choices={draws.choice([values, labelled])}")
    if widget := draws.choice([None, *_RADIOS]):
        made.add(widget, f"widget=widgets.{widget}")


def _add_limits(draws: Random, made: Field) -> None:
    if draws.random() < 0.5:
        made.functions[f"{made.name}_min"] = ["return row.count % 3"]
        made.functions[f"{made.name}_max"] = ["return 10 + int(row.price) % 7"]
    else:
        made.add("min and max", f"min={draws.choice([-5, 0, 1])}, max={draws.randint(9, 40)}")
