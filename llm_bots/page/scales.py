"""Tells a scale, whose options have an order, from a list of unordered options."""

import re
from collections.abc import Iterable
from itertools import pairwise

from llm_bots.language import Phrase, current, in_english, mentions
from llm_bots.page.view import Field

_GRADE = re.compile(
    r"\b((dis)?agree|strongly|somewhat|very|extremely|slightly|moderately|fairly|completely"
    r"|not at all|neutral|never|rarely|seldom|sometimes|often|always|(un)?likely|poor|fair|good"
    r"|bad|excellent|low(er)?|medium|high(er)?|less|more|none|some|a lot|daily|weekly|monthly"
    r"|sehr|eher|stimme|trifft|nie|selten|oft|immer|très|plutôt|d.accord|jamais|souvent|toujours"
    r"|muy|(des)?acuerdo|nunca|siempre|molto|d.accordo|(on|mee )eens)\b",
    re.IGNORECASE,
)
# Translators: No translation, but the usual words of rating scales, with commas between them.
_GRADES = Phrase("agree, disagree, very, somewhat, neutral, never, rarely, often, always")
_NUMBER = re.compile(r"\W{0,2}?(-?\d+(\.\d+)?)")
#: This many options with consecutive values are a scale in any language.
_LIKERT_POINTS = 5


def is_scale(field: Field) -> bool:
    """Say whether a field's options form a scale.

    Two never do, as a reversal is their only shuffle.
    """
    if len(field.choices) < 3:
        return False
    if are_graded(choice.label for choice in field.choices):
        return True
    values = [choice.value for choice in field.choices]
    if len(values) < _LIKERT_POINTS or not all(re.fullmatch(r"-?\d{1,9}", v) for v in values):
        return False
    return {b - a for a, b in pairwise(map(int, values))} in ({1}, {-1})


def are_graded(options: Iterable[str]) -> bool:
    """Say whether the options' own words are numbers in order, or grades such as Agree."""
    labels = [label.replace("−", "-") for label in options]
    if not in_english():
        labels = [label.replace(current().decimal_mark, ".") for label in labels]
    leading = [float(found[1]) for label in labels if (found := _NUMBER.match(label))]
    # Its ends may have words in place of numbers.
    if len(leading) >= max(2, len(labels) - 2) and sorted(set(leading)) in (leading, leading[::-1]):
        return True
    graded = sum(bool(_GRADE.search(label)) or mentions(label, _GRADES) for label in labels)
    return graded >= max(2, len(labels) / 2)
