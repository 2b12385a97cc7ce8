"""Reads llm_profiles.toml: named servers, and limits and prices for any provider."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator

from llm_bots.errors import SettingError, allowed
from llm_bots.providers.vendors import VENDORS, Vendor
from llm_bots.toml_files import Flag, TomlTable, among, checked, read_toml, saying

PROFILES_FILE = "llm_profiles.toml"
PREFIX = re.compile(r"[a-z][a-z0-9_-]*")
RESERVED = ("baseline", "agent", "replay")
APIS = ("openai", "anthropic", "ollama")
ENDPOINTS = ("chat", "responses")
SCHEMA_MODES = ("json_schema", "json_schema_without_bounds", "json_object", "prompt")

#: A message never shows their values, which may well be keys.
_UNSHOWN = ("base_url", "key_variable", "headers", "header_variables", "options")
_HEADER = re.compile(r"[A-Za-z0-9_-]+")
_OWNED_HEADERS = ("host", "content-length", "content-type", "transfer-encoding", "connection")
_SECRET_NAME = re.compile(r"(.*[_-])?(key|apikey|token|secret|password|authorization)", re.I)
_SECRET_VALUE = re.compile(r"(sk-|AIza|hf_|Bearer )[\w-]{12,}")
# The session's settings own these, so that the export says how the model was asked.
_OWNED_OPTIONS = {
    "temperature": "set llm_temperature in the session",
    "reasoning_effort": "set llm_effort in the session",
    "max_tokens": "set llm_max_tokens in the session",
    "max_completion_tokens": "set llm_max_tokens in the session",
    "max_output_tokens": "set llm_max_tokens in the session",
    "response_format": "set schema_mode",
    "model": "name it in llm_model",
    **dict.fromkeys(("messages", "system", "stream", "n", "truncate"), "the lab sets it"),
}


def _header_name(name: str) -> str:
    if not _HEADER.fullmatch(name) or name.lower() in _OWNED_HEADERS:
        raise ValueError("It is not a header that a profile can set.")
    return name.lower()


_Header = Annotated[str, AfterValidator(_header_name)]
_HeaderText = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^[ -~]+$"),
    saying("It must be one line of plain ASCII text."),
]
_Variable = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Z_][A-Z0-9_]*$"),
    saying("Name a variable in capitals, such as MY_SERVER_KEY. Its value belongs in .env."),
]
_Price = Annotated[
    float,
    Field(strict=True, ge=0, allow_inf_nan=False),
    saying("Allowed: dollars for a million tokens, 0 or more."),
]
_Slots = Annotated[int, Field(strict=True, ge=1), saying("Allowed: a whole number, 1 or more.")]
_Rate = Annotated[
    float, Field(strict=True, gt=0, allow_inf_nan=False), saying("Allowed: a number above 0.")
]


class Prices(TomlTable):
    """Holds dollars for a million tokens. A cache rate that is not given is the input rate."""

    input: _Price
    output: _Price
    cache_read: _Price | None = None
    cache_write: _Price | None = None


class Profile(TomlTable):
    """Holds one table of the file. Without `api`, it adjusts the provider of the same name."""

    name: str
    api: Annotated[str, among(APIS)] = ""
    base_url: str = ""
    key_variable: _Variable = ""
    check_model: Flag = True
    images: Flag = True
    schema_mode: Annotated[str, among(SCHEMA_MODES)] = "json_schema"
    max_concurrent: _Slots | None = None
    requests_per_minute: _Rate | None = None
    options: dict[str, Any] = {}
    prices: dict[str, Prices] = {}
    #: With lower-case names.
    headers: dict[_Header, _HeaderText] = {}
    #: For each header that holds a secret, the variable that has it.
    header_variables: dict[_Header, _Variable] = {}
    #: Which of OpenAI's two APIs to call. Empty leaves it to the model's name.
    endpoint: Annotated[str, among(ENDPOINTS)] = ""

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        try:
            json.dumps(options, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("They are sent as JSON, which has no dates, nan or inf.") from None
        if owned := sorted(options.keys() & _OWNED_OPTIONS.keys()):
            raise ValueError(f"{owned[0]} cannot be set here: {_OWNED_OPTIONS[owned[0]]}.")
        return options

    @field_validator("prices", mode="before")
    @classmethod
    def _check_depth(cls, prices: Any, info: ValidationInfo) -> Any:
        """Catch a model's name that is left out, or that has a dot and no quotes."""
        for rates in prices.values() if isinstance(prices, dict) else [prices]:
            if not isinstance(rates, dict) or any(isinstance(r, dict) for r in rates.values()):
                heading = f'[{info.data["name"]}.prices."MODEL"]'
                raise ValueError(f"Write {heading}, with input and output under it.")
        return prices


def read_profiles(registered: Collection[str]) -> dict[str, Profile]:
    """Reads the known vendors' profiles, and those in the working directory's file, if any.

    A table with `api` replaces a vendor's profile of the same name. One without adjusts it.
    """
    path = Path(PROFILES_FILE)
    tables = read_toml(path, may_hold_secrets=True) if path.exists() else {}
    for vendor in VENDORS:
        own = tables.get(vendor.name, {})
        if vendor.name not in registered and isinstance(own, dict) and "api" not in own:
            tables[vendor.name] = merged(_table_of(vendor), own)
    profiles = {}
    for name, table in tables.items():
        try:
            profiles[name] = _profile(name, table, name in registered)
        except SettingError as problem:
            raise SettingError(f"{PROFILES_FILE}, [{name}]: {problem}") from None
    return profiles


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    result = {**base, **over}
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            result[key] = merged(base[key], over[key])
    return result


def _table_of(vendor: Vendor) -> dict[str, Any]:
    table = {"api": "openai", "base_url": vendor.base_url, **vendor.profile}
    return table | ({"key_variable": vendor.key_variable} if vendor.key_variable else {})


def address_problem(address: str) -> str:
    """Says what is wrong with a server's address, in words that do not repeat it."""
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", address):
        return "must be an address such as https://example.org/v1 or http://localhost:8000/v1."
    if "@" in parts.netloc or parts.query or parts.fragment:
        return "must hold no password and no ?query. A key belongs in .env."
    return ""


def _profile(name: str, table: object, registered: bool) -> Profile:
    _refuse_secrets(name, table)
    if not isinstance(table, dict):
        raise SettingError("each setting goes under a heading such as [my-server].")
    if not PREFIX.fullmatch(name) or name in RESERVED:
        raise SettingError(
            "a profile's name has lower-case letters, digits, - and _, "
            f"and is neither {' nor '.join(RESERVED)}."
        )
    if "name" in table:
        raise SettingError("name is not a setting. The heading names a profile.")
    profile: Profile = checked(Profile, table | {"name": name}, secret=_UNSHOWN)
    if registered and (moved := sorted(table.keys() & {"api", "base_url", "key_variable"})):
        raise SettingError(
            f"{name}: is a provider already, so {moved[0]} cannot be set here. "
            "Give the profile another name."
        )
    if not registered and not profile.api:
        raise SettingError(f"api='' must say what the server speaks. {allowed(APIS)}")
    if not registered and (problem := address_problem(profile.base_url)):
        raise SettingError(f"base_url {problem}")
    if profile.endpoint and (profile.api or name) != "openai":
        raise SettingError("endpoint is only for a server that speaks OpenAI's API.")
    return profile


def _refuse_secrets(key: str, value: object) -> None:
    if key == "header_variables":  # its names are like a key's, but its values are variables
        return
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            _refuse_secrets(inner_key, inner)
    elif isinstance(value, list):
        for inner in value:
            _refuse_secrets(key, inner)
    elif isinstance(value, str):
        named_like_a_key = _SECRET_NAME.fullmatch(key) and key != "prompt_cache_key"
        if named_like_a_key or _SECRET_VALUE.match(value):
            raise SettingError(
                f"{key} looks like a key, and this file gets shared with a study. Put the key in "
                '.env as MY_SERVER_KEY=..., and write key_variable = "MY_SERVER_KEY" here, or name '
                "the variable under header_variables."
            )
