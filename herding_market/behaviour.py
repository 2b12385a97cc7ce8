"""The classes of a decision, which is an action for each signal (Hansen and Lee, section 4)."""

from herding_market.rules import BUY, NO_TRADE, SELL, Market, imbalance

#: By the action for a good signal, then the action for a bad one.
BEHAVIOURS = {
    (BUY, SELL): "rational",
    (BUY, NO_TRADE): "partial_rational",
    (NO_TRADE, SELL): "partial_rational",
    (BUY, BUY): "cascade_trading",
    (SELL, SELL): "cascade_trading",
    (NO_TRADE, NO_TRADE): "cascade_no_trade",
    (SELL, BUY): "error",
    # The paper has no class for a trade against one signal with no trade on the other.
    (SELL, NO_TRADE): "partial_error",
    (NO_TRADE, BUY): "partial_error",
}


def cascade_kind(market: Market, history: str, action_good: str, action_bad: str) -> str | None:
    """How cascade trading stands to the majority of earlier trades; `None` for other behaviour."""
    if BEHAVIOURS[action_good, action_bad] != "cascade_trading":
        return None
    if imbalance(history) == 0:
        return "undetermined"
    if (action_good == BUY) != (imbalance(history) > 0):
        return "contrarian"
    return "optimal_herding" if market.herding_is_optimal(history) else "suboptimal_herding"
