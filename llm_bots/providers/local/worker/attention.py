"""Lets the pieces of one step attend to what comes before each, wherever the cache holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from .pieces import Piece

NAME = "llm_lab_shared"
# So many numbers at a time stay in the processor's cache, which halves the time.
_GATHERED = 800_000


@dataclass
class Stretch:
    """Is the part of one text that a step reads."""

    #: The slot of each of the text's tokens, up to the end of the last piece.
    slots: list[int] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)


class Step:
    """Says which slots a step fills, and which each of its pieces looks back at."""

    def __init__(self, pool: Any, stretches: Sequence[Stretch]) -> None:
        self._pool, self._stretches = pool, stretches
        self._filled = torch.tensor(
            [slot for s in stretches for p in s.pieces for slot in s.slots[p.start : p.end]]
        )
        first_rows = torch.arange(pool.shape[2])[:, None] * pool.shape[3]
        self._rows = [first_rows + torch.tensor(stretch.slots) for stretch in stretches]
        self._masks: dict[tuple[int, int, int | None], Any] = {}
        # Fresh memory for each layer would cost more than the sums.
        size = max(_GATHERED, *(len(stretch.slots) * pool.shape[4] for stretch in stretches))
        self._halves, self._floats = torch.empty(size, dtype=pool.dtype), torch.empty(2, size)

    def attend(
        self, layer: int, query: Any, key: Any, value: Any, scale: float, window: int | None
    ) -> Any:
        pool = self._pool[layer]
        pool.index_copy_(2, self._filled, torch.cat([key, value]).to(pool.dtype))
        query = query[0].unflatten(0, (key.shape[1], -1))  # heads of the cache, their group, tokens
        result, done = torch.empty_like(query), 0
        for stretch, rows in zip(self._stretches, self._rows, strict=True):
            at_once = max(1, _GATHERED // (rows.shape[1] * pool.shape[3]))
            for first in range(0, len(rows), at_once):
                heads, at = slice(first, first + at_once), done
                keys, values = (self._gather(pool, side, rows[heads]) for side in (0, 1))
                for piece in stretch.pieces:
                    place = heads, slice(None), slice(at, at := at + len(piece.tokens))
                    result[place] = torch.nn.functional.scaled_dot_product_attention(
                        query[place].flatten(1, 2)[None],
                        keys[None, :, : piece.end],
                        values[None, :, : piece.end],
                        self._mask(piece, query.shape[1], window),
                        scale=scale,
                    )[0].unflatten(1, (query.shape[1], -1))
            done = at
        return result.flatten(0, 1).transpose(0, 1)[None]

    def _gather(self, pool: Any, side: int, rows: Any) -> Any:
        width = pool.shape[3]
        halves = self._halves[: rows.numel() * width].view(-1, width)
        torch.index_select(pool[side].view(-1, width), 0, rows.flatten(), out=halves)
        return (
            self._floats[side, : halves.numel()].view_as(halves).copy_(halves).view(*rows.shape, -1)
        )

    def _mask(self, piece: Piece, group: int, window: int | None) -> Any:
        if (key := (piece.start, piece.end, window)) not in self._masks:
            back = torch.arange(piece.start, piece.end)[:, None] - torch.arange(piece.end)
            hidden = (back < 0) | (back >= (window or piece.end))
            self._masks[key] = torch.where(hidden, -torch.inf, 0.0).repeat(group, 1)
        return self._masks[key]


def _attention(module: Any, query: Any, key: Any, value: Any, mask: None, **given: Any) -> Any:
    scale, window = given["scaling"], given.get("sliding_window")
    return given["step"].attend(module.layer_idx, query, key, value, scale, window), None


transformers.AttentionInterface.register(NAME, _attention)
