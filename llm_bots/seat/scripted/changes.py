"""Compares two states of a screen, each a sequence of paragraphs, tables and grids."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from difflib import SequenceMatcher, get_close_matches

from llm_bots.language import Phrase, current, gettext, in_english, mentions

_NUMBER = re.compile(r"([0-9]{1,3}:[0-9]{2}|[0-9]{1,9}(?:\.[0-9]{1,9})?)")
_WITH_A_COMMA = re.compile(_NUMBER.pattern.replace(r"\.", "[.,]"))
_WORD = re.compile(r"[^\W\d]+|[^\w\s]")
_ABOUT_TIME = re.compile(
    r"[0-9]:[0-9]{2}|\b(sec|sek|segund|tim|zeit|temp|tiemp|tijd)|[0-9] ?s\b", re.I
)
# Translators: No translation, but the usual words of a countdown, with commas between them.
_TIME_WORDS = Phrase("time, second, seconds, sec")
_FEWEST_LETTERS = 3
_QUOTED_CHARACTERS = 60
# An unchanged paragraph of this length is instructions, and no part of a stimulus.
_LONGEST_REPEATED = 200


def _number() -> re.Pattern[str]:
    return _NUMBER if current().decimal_mark == "." or in_english() else _WITH_A_COMMA


def shape_of(line: str) -> str:
    """Return the line with a # in place of each number."""
    return _number().sub("#", line)


def step_between(before: str, after: str) -> Decimal | None:
    """Return how far a line's number has moved, if nothing else has. Times give seconds."""
    if shape_of(before) != shape_of(after):
        return None
    pairs = zip(_number().findall(before), _number().findall(after), strict=False)
    steps = [_value(new) - _value(old) for old, new in pairs if old != new]
    return steps[0] if len(steps) == 1 else None


def _value(number: str) -> Decimal:
    minutes, _, rest = number.rpartition(":")
    return 60 * Decimal(minutes or 0) + Decimal(rest.replace(",", "."))


def only_step(before: Sequence[str], after: Sequence[str]) -> Decimal | None:
    """Return the step of the one number in which two screens differ, or `None`.

    A number that stands alone in its line does not count, as it may be the stimulus.
    """
    changed = [(old, new) for old, new in zip(before, after, strict=False) if old != new]
    if len(before) != len(after) or len(changed) != 1:
        return None
    has_name = sum(map(str.isalpha, changed[0][0])) >= _FEWEST_LETTERS or tells_time(changed[0][0])
    return step_between(*changed[0]) if has_name else None


def tells_time(line: str) -> bool:
    return bool(_ABOUT_TIME.search(line)) or mentions(line, _TIME_WORDS)


def shows_more(before: Iterable[str], after: Iterable[str], entered: Iterable[str]) -> bool:
    """Say whether the screen has gained any word or number but those that were entered."""
    echoed = set(_words(entered))
    return any(word not in echoed for word in Counter(_words(after)) - Counter(_words(before)))


def replaces(before: Sequence[str], after: Sequence[str]) -> bool:
    """Say whether something that could be read has given way to something else."""
    old, new = (Counter(_words(lines)) for lines in (before, after))
    return all(any(str(word)[0].isalnum() for word in rest) for rest in (old - new, new - old))


def _words(lines: Iterable[str]) -> Iterator[object]:
    for line in lines:
        yield from map(_value, _number().findall(line))
        yield from (word for word in _WORD.findall(_number().sub(" ", line)) if word not in "%$€£")


def difference(before: Sequence[str], after: Sequence[str], ticking: Container[str]) -> list[str]:
    """Tell in lines how a screen has changed, or give it whole if most of it has.

    What has changed comes with all the short lines around it, as a stimulus may share some with
    the last one. A line whose shape is in `ticking` comes alone.
    """
    if list(before) == list(after):
        return []
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    kept = {j + k for _, j, n in matcher.get_matching_blocks() for k in range(n)}
    new = [place for place in range(len(after)) if place not in kept]
    told = set(new)
    for change, _, _, first, last in matcher.get_opcodes():
        only_ticks = first < last and all(shape_of(line) in ticking for line in after[first:last])
        for place, step in () if change == "equal" or only_ticks else ((first - 1, -1), (last, 1)):
            while place in kept and len(after[place]) <= _LONGEST_REPEATED:
                told.add(place)
                place += step
    gone = [
        line
        for change, start, end, first, last in matcher.get_opcodes()
        if change != "equal"
        for line in _without_successor(before[start:end], after[first:last])
    ]
    untold = sum(len(line) for place, line in enumerate(after) if place not in told)
    # Among many that have gone, nobody could say what is left.
    if 2 * untold < len("".join(after)) or len(gone) > 2:
        return [gettext("[The screen now shows this:]"), *after]
    return [*(after[place] for place in sorted(told)), *map(_as_gone, gone)]


def _as_gone(line: str) -> str:
    words = " ".join(line.split())
    if len(words) > _QUOTED_CHARACTERS:
        words = words[:_QUOTED_CHARACTERS] + "…"
    # Translators: These words are no longer on the screen.
    return gettext("[Gone: {words}]", words=words)


def _without_successor(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """List the old lines that have gone, and were not just replaced, as a price is."""
    return [] if len(new) >= len(old) else [line for line in old if not has_its_like(line, new)]


def has_its_like(line: str, others: Sequence[str]) -> bool:
    starts = [other[:_QUOTED_CHARACTERS] for other in others]
    return bool(get_close_matches(line[:_QUOTED_CHARACTERS], starts, 1))
