"""Cuts a text into the pieces in which a model reads it, and by which its work is shared."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

#: Every prompt is cut at the same places. So its sums are the same, whoever else has asked.
PIECE_TOKENS = 32


@dataclass(frozen=True)
class Piece:
    tokens: tuple[int, ...]
    #: The position of its first token.
    start: int
    #: Stands for these tokens together with all before them.
    key: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)


#: A prompt and as much of a reply as has been written.
Text = tuple[Piece, ...]


def extended(text: Text, tokens: Sequence[int]) -> Text:
    pieces = list(text)
    for first in range(0, len(tokens), PIECE_TOKENS):
        start, before = (pieces[-1].end, pieces[-1].key) if pieces else (0, b"")
        own = tuple(tokens[first : first + PIECE_TOKENS])
        key = blake2b(array("q", own), digest_size=16, key=before).digest()
        pieces.append(Piece(own, start, key))
    return tuple(pieces)
