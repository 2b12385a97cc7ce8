"""Reads a TOML file, and checks its tables against pydantic models.

class Pilot(TomlTable):
    participants: Annotated[StrictInt, saying("Allowed: a whole number.")] = 2

pilot = checked(Pilot, read_toml(path)["pilot"], "pilot")
"""

import functools
import re
import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictBool,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from llm_bots.errors import SettingError, allowed
from llm_bots.userfiles import read_text

T = TypeVar("T")

_MAX_DOTS = 1000
#: For a line that is not TOML: what it may hold, and how to put that right.
_FIXES = {
    "[“”„‘’]": 'Use straight quotes (").',
    "[\u00a0\u200b\u202f\ufeff]": "It holds an invisible character: type the line again.",
    r"\\": "Write a Windows path with / or in single quotes.",
    r"=\s*\d+[,' ]\d": "Write numbers with a decimal point and no thousands mark.",
    r"\b(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=[\s\[]*[A-Za-z]": "Put quotes round text.",
}


def read_toml(path: Path, *, may_hold_secrets: bool = False) -> dict[str, Any]:
    """Read a file's tables. An error quotes the faulty line, unless that may hold a secret."""
    text = read_text(path)
    # The time that tomllib takes for a.b.c… grows with the square of its length.
    if any(name.count(".") > _MAX_DOTS for name in re.split(r"[=,\n]|#.*", text)):
        raise SettingError(f"{path} has a name with over {_MAX_DOTS:,} dots. Five are enough.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
        quote = f" The line is: {line[:200]}\n" if line and not may_hold_secrets else " "
        fix = next((fix for pattern, fix in _FIXES.items() if re.search(pattern, line)), "")
        raise SettingError(f"{path} is not valid TOML: {error}.{quote}{fix}".rstrip()) from None
    except RecursionError:
        raise SettingError(f"{path} nests hundreds of brackets. Five levels are enough.") from None
    except ValueError:  # Python's own limit
        raise SettingError(f"{path} has a number with thousands of digits. Shorten it.") from None


class TomlTable(BaseModel):
    """A table that may have only this class's fields as keys.

    A field with no default is required, and its `description` says how to write it.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def advice_on(cls, key: str) -> str:
        """Say what to do about a key that this table does not have."""
        return f"No such key. {allowed(cls.model_fields, key.lower())}"

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: object) -> object:
        if isinstance(given, dict):
            for key in (key for key in given if key not in cls.model_fields):
                raise _error_of_key(key, cls.advice_on(key))
            for key, field in cls.model_fields.items():
                if field.is_required() and key not in given:
                    raise _error_of_key(key, f"It is missing. {field.description or 'Add it.'}")
        return given


def _error_of_key(key: str, problem: str) -> PydanticCustomError:
    return PydanticCustomError("key", "{error}", {"key": key, "error": problem})


def checked(kind: Any, given: object, where: str = "", secret: Collection[str] = ()) -> Any:
    """Turn a TOML value into a `kind`, or raise a `SettingError` about its first mistake.

    `where` is the value's own key. Nothing under a key in `secret` is shown in the message.
    """
    try:
        return _adapter(kind).validate_python(given)
    except ValidationError as errors:
        error = errors.errors()[0]
    context = error.get("ctx", {})
    keys = [where, *error["loc"], context.get("key")]
    key = ".".join(each for each in keys if each and isinstance(each, str) and each != "[key]")
    problem = str(context.get("error", f"{error['msg']}."))
    if error["type"] in ("dict_type", "model_type"):
        problem = f"It must be a table, such as [{key}]."
    if isinstance(error["input"], dict) or "[key]" in keys or set(keys) & set(secret):
        raise SettingError(f"{key}: {problem}" if key else problem)
    raise SettingError.about(key, error["input"], problem)


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def saying(problem: str) -> WrapValidator:
    """Give a type this message in place of pydantic's own."""

    def check(given: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError(problem) from None

    return WrapValidator(check)


def among(names: Collection[str]) -> BeforeValidator:
    """Allow only these names, and suggest the nearest for any other."""

    def check(given: object) -> object:
        if not isinstance(given, str) or given not in names:
            raise ValueError(allowed(names, given))
        return given

    return BeforeValidator(check)


#: A list, or one item without its brackets.
Several = Annotated[
    list[T], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]
Flag = Annotated[StrictBool, saying("Allowed: true or false, without quotes.")]
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    saying("It must be text, in quotes."),
]
