"""Says who is paid what machines earn, in a whole sentence for each `llm_earnings_to`."""

from llm_bots.checks import Config
from llm_bots.language import Phrase, gettext

_ALWAYS = {
    "nobody": Phrase("What a computer player earns is not paid to anyone."),
    "participant": Phrase(
        "What a computer player earns is paid to another participant, who makes no decisions."
    ),
    "charity": Phrase("What a computer player earns is given to {charity}."),
}
_APART = {
    "nobody": Phrase("Apart from that, what a computer player earns is not paid to anyone."),
    "participant": Phrase(
        "Apart from that, what a computer player earns is paid to another participant, who "
        "makes no decisions."
    ),
    "charity": Phrase("Apart from that, what a computer player earns is given to {charity}."),
}
_UNLESS_BACK = {
    "nobody": Phrase(
        "What a computer player earns is not paid to anyone, unless it stands in for a person "
        "who then returns: they are paid it."
    ),
    "participant": Phrase(
        "What a computer player earns is paid to another participant, who makes no decisions, "
        "unless it stands in for a person who then returns: they are paid it."
    ),
    "charity": Phrase(
        "What a computer player earns is given to {charity}, unless it stands in for a person "
        "who then returns: they are paid it."
    ),
}
_APART_UNLESS_BACK = {
    "nobody": Phrase(
        "Apart from that, what a computer player earns is not paid to anyone, unless it stands "
        "in for a person who then returns: they are paid it."
    ),
    "participant": Phrase(
        "Apart from that, what a computer player earns is paid to another participant, who "
        "makes no decisions, unless it stands in for a person who then returns: they are paid "
        "it."
    ),
    "charity": Phrase(
        "Apart from that, what a computer player earns is given to {charity}, unless it stands "
        "in for a person who then returns: they are paid it."
    ),
}
_UNLESS_STANDING_IN = {
    "nobody": Phrase(
        "What a computer player earns is not paid to anyone, unless it stands in for a person, "
        "who may be paid it."
    ),
    "participant": Phrase(
        "What a computer player earns is paid to another participant, who makes no decisions, "
        "unless it stands in for a person, who may be paid it."
    ),
    "charity": Phrase(
        "What a computer player earns is given to {charity}, unless it stands in for a person, "
        "who may be paid it."
    ),
}


def of_machines(config: Config, *, has_claims: bool, may_return: bool) -> str:
    """`has_claims` says that it follows sentences on what replaced people are paid."""
    if has_claims:
        return _said(_APART_UNLESS_BACK if may_return else _APART, config)
    return _said(_UNLESS_BACK if may_return else _ALWAYS, config)


def whoever_stands_in(config: Config) -> str:
    return _said(_UNLESS_STANDING_IN, config)


def _said(sentences: dict[str, Phrase], config: Config) -> str:
    return gettext(sentences[config["llm_earnings_to"]], charity=config["llm_charity"])
