"""Reads the settings and exported columns that a TOML file declares.

Defaults, checks, the exports' headers, the codebook and the manual's tables all come from there.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from llm_bots import checks
from llm_bots.checks import Config
from llm_bots.errors import LabError, SettingError
from llm_bots.toml_files import Flag, TomlTable, among, checked, read_toml

SettingType = Literal[
    "flag", "whole", "number", "seconds", "money", "currency", "choice", "choices", "text"
]
ColumnType = Literal["flag", "whole", "number", "choice", "text"]

_DAY = 86_400


class Setting(TomlTable):
    """One key of a session config. If its default is empty, it may be left empty."""

    name: str
    type: Annotated[SettingType, among(get_args(SettingType))]
    default: Any
    group: str
    help: str
    choices: Sequence[str] = ()
    range: tuple[int | float, int | float] = (0, _DAY)
    #: The pattern that a text must match, and the same in words.
    pattern: str = ""
    form: str = ""
    #: The manual's page on it.
    see: str = ""
    exported: Flag = True
    #: Its name in the admin's form, and whether it stands at the top there, outside its group.
    label: str = ""
    first: Flag = False
    #: It applies only if each of these other settings has, or lists, one of these values.
    when: Mapping[str, Sequence[object]] = {}

    def applies(self, config: Config) -> bool:
        """Say whether the other settings leave this one any effect."""
        return all(
            {str(value).lower() for value in values} & set(checks.names(str(config[key]).lower()))
            for key, values in self.when.items()
            if key in config
        )

    def check(self, config: Config) -> None:
        """Store the clean value in the config, or raise `SettingError`."""
        key = self.name
        if self.default == "" and checks.is_unset(config[key]):
            config[key] = ""
        elif self.type in ("whole", "seconds"):
            checks.whole_number(config, key, *map(int, self.range))
        elif self.type == "number":
            checks.number(config, key, *self.range)
        elif self.type == "choice":
            checks.one_of(config, key, self.choices)
        elif self.type == "choices":
            checks.several_of(config, key, self.choices)
        elif self.type != "text":
            getattr(checks, self.type)(config, key)
        elif self.pattern:
            if not re.fullmatch(self.pattern, text := str(config[key]).strip()):
                raise SettingError.about(key, config[key], f"Allowed: {self.form}.")
            config[key] = text


class Column(TomlTable):
    """One column of an export."""

    name: str
    type: Annotated[ColumnType, among(get_args(ColumnType))]
    meaning: str
    choices: Sequence[str] = ()
    #: The manual's page on it.
    see: str = ""
    #: True for a player's own decision, or the `role` of the only player who makes it.
    decided: bool | str = False
    #: The design sets it, and the report compares its levels as a treatment's.
    assigned: Flag = False
    #: With 3, it stands for the columns NAME_1, NAME_2 and NAME_3.
    numbered: int = 0


def _with_names(entries: Any) -> Any:
    """Give each entry its key as its `name`."""
    if not isinstance(entries, dict):
        return entries
    return {k: {"name": k, **v} if isinstance(v, dict) else v for k, v in entries.items()}


class _DeclarationsFile(TomlTable):
    """The tables that a file of declarations may have."""

    fixed: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    no_subjects: tuple[str, ...] = ()
    settings: Annotated[dict[str, Setting], BeforeValidator(_with_names)] = {}
    columns: dict[str, Annotated[dict[str, Column], BeforeValidator(_with_names)]] = {}


class Declarations:
    """Reads the `[settings]` and the `[columns.TABLE]` that one file declares."""

    def __init__(self, path: Path) -> None:
        tables = read_toml(path)
        try:
            declared: _DeclarationsFile = checked(_DeclarationsFile, tables)
        except SettingError as error:
            raise LabError(f"{path}: {error} See docs/how-to/own-app.md for its form.") from None
        self.settings = declared.settings
        #: oTree's own keys that the game sets, and that the admin's form leaves out.
        self.fixed = declared.fixed
        #: What a report explains if the user names nothing, in place of the decided columns.
        self.outcomes = declared.outcomes
        #: The roles whose decisions only serve the others' game, and enter no result.
        self.no_subjects = declared.no_subjects
        self.columns = {
            table: {each.name: each for column in columns.values() for each in _numbered(column)}
            for table, columns in declared.columns.items()
        }

    def defaults(self, *groups: str) -> Config:
        """Return the default of each setting in these groups, or in all of them."""
        chosen = (s for s in self.settings.values() if not groups or s.group in groups)
        return {setting.name: setting.default for setting in chosen}

    def check(self, config: Config, defaults: Config | None = None) -> None:
        """Complete the config from `defaults`, or from the declared ones, and check it in place."""
        for key, default in (defaults or self.defaults()).items():
            config.setdefault(key, default)
        for setting in self.settings.values():
            if setting.name in config:
                setting.check(config)

    def exported(self, config: Config) -> Config:
        """Return the value of each setting that is a column of the export."""
        return {name: config.get(name) for name, each in self.settings.items() if each.exported}

    def header(self, table: str) -> list[str]:
        """List a table's columns, and then the exported settings."""
        return list(self.columns[table] | self.exported({}))


def _numbered(column: Column) -> list[Column]:
    names = [f"{column.name}_{n + 1}" for n in range(column.numbered)]
    return [column.model_copy(update={"name": name}) for name in names] or [column]
