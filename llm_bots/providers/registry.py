"""Finds the provider for a `prefix:name`."""

from collections.abc import Callable
from typing import cast

from llm_bots.errors import SettingError, allowed
from llm_bots.providers.base import Provider
from llm_bots.providers.profiles import PREFIX, PROFILES_FILE, RESERVED, Profile, read_profiles
from llm_bots.providers.remote import RemoteProvider

Factory = Callable[[str], Provider]
_factories: dict[str, Factory] = {}


def register_provider(prefix: str, factory: Factory) -> None:
    """Make `llm_model="PREFIX:NAME"` ask `factory(NAME)`. The last factory for a prefix wins."""
    if not PREFIX.fullmatch(prefix) or prefix in RESERVED:
        raise ValueError(
            f"{prefix!r} cannot be a provider's prefix: use lower-case letters, digits, - and _, "
            f"and neither {' nor '.join(RESERVED)}."
        )
    _factories[prefix] = factory


def keys_in_place() -> dict[str, tuple[str, bool]]:
    """Gives for each provider that takes a key its variable's name, and whether that is set."""
    profiles, found = read_profiles(registered=_factories), {}
    for prefix in dict.fromkeys([*_factories, *profiles]):
        factory = _factories[profiles.get(prefix, Profile(name=prefix)).api or prefix]
        if isinstance(factory, type) and issubclass(factory, RemoteProvider):
            provider = cast(RemoteProvider, resolve(f"{prefix}:any")[0])
            if provider.key_variable:
                found[prefix] = (provider.key_variable, bool(provider.key))
            elif prefix == "bedrock":
                found[prefix] = ("AWS_ACCESS_KEY_ID", any(provider.secrets))
    return found


def make_provider(spec: str) -> Provider:
    """Gives the provider for a model such as `openai:gpt-6-luna`."""
    return resolve(spec)[0]


def resolve(spec: str) -> tuple[Provider, Profile]:
    """Gives a model's provider, and the profile that holds its limits and prices."""
    prefix, colon, name = (part.strip() for part in spec.partition(":"))
    if prefix == "replay":
        problem = f"Only a study can be replayed: llm-lab run {name}/study.toml --model {spec}"
        raise SettingError.about("llm_model", spec, f"{problem} --out NEW")
    profiles = read_profiles(registered=_factories)
    if not colon or (prefix not in _factories and prefix not in profiles):
        prefixes = [f"{known}:" for known in dict.fromkeys([*_factories, *profiles, "baseline"])]
        raise SettingError.about(
            "llm_model",
            spec,
            "write PROVIDER:NAME, such as openai:gpt-6-luna. "
            f"{allowed(prefixes, prefix.lower() + ':')} Name other servers in {PROFILES_FILE}.",
        )
    profile = profiles.get(prefix, Profile(name=prefix))
    provider = _factories[profile.api or prefix](name)
    if not provider.name:
        raise SettingError.about("llm_model", spec, f"add the model's name after {prefix}:")
    if isinstance(provider, RemoteProvider):
        provider.configure(profile)
    elif profile.api or profile.options:
        raise SettingError(
            f"{PROFILES_FILE}, [{prefix}]: {profile.api or prefix} takes limits and prices only."
        )
    return provider, profile
