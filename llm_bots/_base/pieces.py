"""Cuts a prompt's JSON into a tree of pieces, most of which the seat's next prompt has too.

A piece is named by a hash of its content. A leaf holds text, and a branch the names of the
pieces below it. Every cut depends on the content near it, so an addition or a change anywhere in a
prompt makes a few new pieces and leaves the rest as they were.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping

#: Gives the content of each of these pieces, by its name.
Fetch = Callable[[list[str]], Mapping[str, str]]

_LEAF, _BRANCH = "t", "b"
# As `json.dumps` writes them.
_NEXT_MESSAGE, _NEXT_PARAGRAPH = ', {"role": ', r"\n\n"
_LEAST_CHARACTERS = 3000
_MOST_BELOW = 32


def cut(text: str) -> tuple[str, dict[str, str]]:
    """Cut a text up, and return the name of the whole and each piece's content by its name."""
    pieces: dict[str, str] = {}

    def named(kind: str, content: str) -> str:
        name = kind + hashlib.sha256(content.encode()).hexdigest()[:31]
        pieces[name] = content
        return name

    level = [named(_LEAF, leaf) for leaf in _leaves(text)]
    while len(level) > 1:
        level = [named(_BRANCH, " ".join(group)) for group in _groups(level)]
    return level[0], pieces


def _leaves(text: str) -> Iterator[str]:
    """Split a prompt's JSON after each message, and within a long one after a paragraph."""
    first, *others = text[:-1].split(_NEXT_MESSAGE)
    for message in (first, *(_NEXT_MESSAGE + other for other in others)):
        start = 0
        while (end := message.find(_NEXT_PARAGRAPH, start + _LEAST_CHARACTERS)) >= 0:
            yield message[start:end]
            start = end
        yield message[start:]
    yield text[-1:]  # apart, so that the last message is the same piece when another follows it


def _groups(names: list[str]) -> Iterator[list[str]]:
    """Split names into the groups that form branches. About one name in eight ends a group."""
    group: list[str] = []
    for name in names:
        group.append(name)
        if len(group) == _MOST_BELOW or (len(group) > 1 and name[-1] in "01"):
            yield group
            group = []
    if group:
        yield group


def below(names: Iterable[str], pieces: Mapping[str, str]) -> list[str]:
    """Return the names of the pieces that lie directly below the branches among these."""
    return [inner for name in names if name[0] == _BRANCH for inner in pieces[name].split()]


def joined(name: str, fetch: Fetch, known: dict[str, str]) -> str:
    """Put together the text of that name. `known` keeps what was fetched, for the next text."""
    level = [name]
    while True:
        if lacking := list(set(level) - known.keys()):
            known.update(fetch(lacking))
        if level[0][0] == _LEAF:
            return "".join(map(known.__getitem__, level))
        level = below(level, known)


def last_message_alone(text: str) -> str:
    """Return a prompt's JSON without the earlier messages, which can take long to parse."""
    start = text.rfind(_NEXT_MESSAGE)
    return text if start < 0 else "[" + text[start + 1 :]
