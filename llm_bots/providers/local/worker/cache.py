"""Keeps the keys and values of the pieces that have been read, in memory and then on disk."""

import shutil
import tempfile
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from .pieces import PIECE_TOKENS, Piece

_DISK_BYTES = 16 * 10**9


class Cache:
    """Gives each token a slot in one block of memory. What was used longest ago goes first."""

    def __init__(self, shape: tuple[int, int, int], usual: int, most: int, folder: Path) -> None:
        """`shape` has the layers, heads and their width. Only one long text may pass `usual`."""
        layers, heads, width = shape
        self.usual = usual
        # Memory that is never touched is never taken.
        self.pool = torch.empty(layers, 2, heads, most, width, dtype=torch.float16)
        self._free = list(reversed(range(most)))
        self._slots: OrderedDict[bytes, list[int]] = OrderedDict()
        self._disk = _Disk(folder, (layers, 2, heads, PIECE_TOKENS, width))

    def slots(self, piece: Piece) -> list[int] | None:
        return self._slots.get(piece.key)

    def keep(self, pieces: Collection[Piece]) -> None:
        """Makes room for all these pieces, and brings back those that are on disk."""
        for piece in reversed(list(pieces)):  # a text's start is of use to more others than its end
            if piece.key in self._slots:
                self._slots.move_to_end(piece.key)
        absent = [piece for piece in pieces if piece.key not in self._slots]
        allowed = max(self.usual, sum(len(piece.tokens) for piece in pieces))
        spare = self.pool.shape[3] - allowed + sum(len(piece.tokens) for piece in absent)
        while len(self._free) < spare:
            key, slots = self._slots.popitem(last=False)
            # Shorter pieces are ends of prompts and steps of replies, which no later prompt has.
            if len(slots) == PIECE_TOKENS and key not in self._disk:
                self._disk.write(key, self.pool.index_select(3, torch.tensor(slots)))
            self._free += reversed(slots)
        for piece in absent:
            if piece.key in self._disk:
                self.pool.index_copy_(3, torch.tensor(self.add(piece)), self._disk.read(piece.key))

    def add(self, piece: Piece) -> list[int]:
        self._slots[piece.key] = [self._free.pop() for _ in piece.tokens]
        return self._slots[piece.key]


class _Disk:
    """Holds pieces in a file that goes when the process does. What does not fit is read again."""

    def __init__(self, folder: Path, shape: tuple[int, ...]) -> None:
        self._buffer = torch.empty(shape, dtype=torch.float16)
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        room = min(_DISK_BYTES, shutil.disk_usage(folder).free // 4)
        self._free = [n * self._buffer.nbytes for n in reversed(range(room // self._buffer.nbytes))]
        self._offsets: OrderedDict[bytes, int] = OrderedDict()

    def __contains__(self, key: bytes) -> bool:
        return key in self._offsets

    def write(self, key: bytes, values: Any) -> None:
        if not (self._free or self._offsets):
            return
        offset = self._free.pop() if self._free else self._offsets.popitem(last=False)[1]
        with suppress(OSError):  # the disk has filled up since
            self._file.seek(offset)
            if self._file.write(values.numpy()) == values.nbytes:
                self._offsets[key] = offset

    def read(self, key: bytes) -> Any:
        self._offsets.move_to_end(key)
        self._file.seek(self._offsets[key])
        self._file.readinto(self._buffer.numpy())
        return self._buffer
