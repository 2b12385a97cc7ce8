"""Sends a long passage once, and points back to it where a later screen has it again."""

import re
from collections.abc import Sequence

from llm_bots.prompt.texts import Texts

# A shorter passage costs little, and may be a result that only happens to be the same.
MIN_CHARACTERS = 300
_QUOTED_WORDS = 6
# Japanese and Chinese have no spaces, so that six "words" could be the whole passage.
_UNSPACED, _QUOTED_CHARACTERS = re.compile("[\u3040-\u9fff]"), 20


class Repeats:
    """Remembers the passages that one prompt has sent in full."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._sent: dict[str, list[tuple[int, Sequence[str | None], int]]] = {}

    def shorten(self, number: int, blocks: Sequence[str]) -> list[str]:
        """Replace each long run of blocks that an earlier screen has with a pointer to it."""
        shortened: list[str] = []
        in_full: list[str | None] = []
        while (position := len(in_full)) < len(blocks):
            earlier, length = self._longest_run(blocks, position)
            run = blocks[position : position + length]
            if sum(map(len, run)) < MIN_CHARACTERS:
                shortened.append(blocks[position])
                in_full.append(blocks[position])
                continue
            words = " ".join(run).split()
            start, end = " ".join(words[:_QUOTED_WORDS]), " ".join(words[-_QUOTED_WORDS:])
            if self._texts.language and _UNSPACED.search(start + end):
                start, end = start[:_QUOTED_CHARACTERS], end[-_QUOTED_CHARACTERS:]
            shortened.append(self._texts.say("repeated", number=earlier, start=start, end=end))
            in_full += [None] * length
        for position, block in enumerate(in_full):
            if block is not None:
                self._sent.setdefault(block, []).append((number, in_full, position))
        return shortened

    def _longest_run(self, blocks: Sequence[str], position: int) -> tuple[int, int]:
        best = (0, 0)
        for number, earlier, start in self._sent.get(blocks[position], ()):
            length = 0
            for old, new in zip(earlier[start:], blocks[position:], strict=False):
                if old != new:
                    break
                length += 1
            if length > best[1]:
                best = (number, length)
        return best
