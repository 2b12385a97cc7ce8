"""Works out what a call cost: by its reply, a profile's prices or genai-prices' offline table."""

import time
from functools import cache, lru_cache, partial

from llm_bots._base.long_lived import import_for_good
from llm_bots.providers.base import Provider, Usage
from llm_bots.providers.profiles import Prices, Profile
from llm_bots.providers.response import text_at
from llm_bots.providers.vendors import fact_about

_DEAR_TIERS = ("priority", "fast", "ultrafast")


@cache
def load_price_table() -> None:
    """Takes half a second, so it is called in a thread before the first price is needed."""
    import_for_good("genai_prices.data")
    _listed_cost(Usage(1, 1), "gpt-6-luna", "openai")


def cost_usd(provider: Provider, profile: Profile, usage: Usage, version: str) -> float | None:
    """Gives the stated cost, or else prices the model that answered, at the tier that it named."""
    if usage.cost_usd is not None:
        return usage.cost_usd
    names = [name for name in (version.partition(" via ")[0], provider.name) if name]
    own = next((profile.prices[name] for name in (*names, "*") if name in profile.prices), None)
    if own is None and provider.free:
        return 0.0
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    if own is not None:
        return _own_cost(usage, own)
    seller = _seller_at(provider.address) or provider.seller
    if version:  # before a reply, such a price still serves as a bound
        names = [name for name in names if not fact_about("priced_as_its_forerunner", name)]
    tier = (
        usage.tier or text_at(profile.options, "service_tier") or text_at(profile.options, "speed")
    )
    for name in (name for name in names if _is_listed(name, seller)):
        price = partial(_listed_cost, usage, name, seller, minute=int(time.time() // 60))
        if tier in _DEAR_TIERS and price(tier) == price(""):
            return None  # the table lacks this tier
        return price(tier)
    return None


def _own_cost(usage: Usage, prices: Prices) -> float:
    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    return (
        max((usage.input_tokens or 0) - read - written, 0) * prices.input
        + read * (prices.input if prices.cache_read is None else prices.cache_read)
        + written * (prices.input if prices.cache_write is None else prices.cache_write)
        + (usage.output_tokens or 0) * prices.output
    ) / 1e6


@cache
def _seller_at(address: str) -> str:
    if not address:
        return ""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, address).id
    except LookupError:
        return ""


@lru_cache(maxsize=1000)
def _is_listed(model: str, seller: str) -> bool:
    """Tells whether the table has the model. It would search again each time for what it lacks."""
    return bool(seller) and _listed_cost(Usage(1, 1), model, seller) is not None


@lru_cache(maxsize=1000)
def _listed_cost(
    usage: Usage, model: str, seller: str, tier: str = "", minute: int = 0
) -> float | None:
    """Remembers a cost for a minute: many calls are of one size, but prices can go by the hour."""
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    context = {"service_tier": tier, "speed": tier} if tier else None
    try:
        price = genai_prices.calc_price(tokens, model, provider_id=seller, price_context=context)
        return float(price.total_price)
    except (LookupError, ValueError):  # an unlisted model, or counts that contradict each other
        return None
