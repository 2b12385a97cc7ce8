"""Names the kinds of seat to a participant, and says how many there are of each."""

from collections.abc import Mapping, Sequence

from llm_bots.language import Phrase, gettext, ngettext, pgettext, translated

#: Each kind's name for one seat and for several.
KINDS = {
    # Translators: these names fill {who}, {first} and {now} as they are, so use the nominative.
    "human": (Phrase("a person"), Phrase("people")),
    "llm": (Phrase("an AI language model"), Phrase("AI language models")),
    "baseline": (Phrase("a computer rule"), Phrase("computer rules")),
    "agent": (
        Phrase("a computer program that may use AI"),
        Phrase("computer programs that may use AI"),
    ),
}


def named(kind: str) -> str:
    return translated(KINDS[kind][0])


def one_of(kinds: Sequence[str]) -> str:
    first, *others = kinds
    if not others:
        return named(first)
    return gettext("{one} or {other}", one=named(first), other=one_of(others))


def describe(counts: Mapping[str, int]) -> str:
    """Says what the other participants are, from their numbers by kind."""
    present = [(kind, counts[kind]) for kind in KINDS if counts.get(kind)]
    if len(present) == 1:
        return _all_are(*present[0])
    *parts, last = (_some_are(*each) for each in present)
    # Translators: {some} and {last} are clauses such as "2 are people".
    return ngettext(
        "Of the other {count} participants, {some} and {last}.",
        "Of the other {count} participants, {some} and {last}.",
        sum(counts.values()),
        some=pgettext("between the clauses of a list", ", ").join(parts),
        last=last,
    )


def _all_are(kind: str, count: int) -> str:
    if kind == "human":
        return ngettext(
            "The other participant is a person.",
            "The other {count} participants are people.",
            count,
        )
    if kind == "llm":
        return ngettext(
            "The other participant is an AI language model.",
            "The other {count} participants are AI language models.",
            count,
        )
    if kind == "baseline":
        return ngettext(
            "The other participant is a computer rule.",
            "The other {count} participants are computer rules.",
            count,
        )
    return ngettext(
        "The other participant is a computer program that may use AI.",
        "The other {count} participants are computer programs that may use AI.",
        count,
    )


def _some_are(kind: str, count: int) -> str:
    if kind == "human":
        return ngettext("{count} is a person", "{count} are people", count)
    if kind == "llm":
        return ngettext("{count} is an AI language model", "{count} are AI language models", count)
    if kind == "baseline":
        return ngettext("{count} is a computer rule", "{count} are computer rules", count)
    return ngettext(
        "{count} is a computer program that may use AI",
        "{count} are computer programs that may use AI",
        count,
    )
