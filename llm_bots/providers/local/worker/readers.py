"""Runs a model over texts, and gives its logits: its score for each token that could come next."""

import copy
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from . import attention, weights
from .cache import Cache
from .pieces import Piece, Text
from .sizes import CACHE_BYTES, LOGIT_BYTES, memory_bytes, shares_work, stored_bytes

# A step is short, so that a new call or a cancelled one is soon noticed.
_STEP_TOKENS = 192
_MOST_CACHED_TOKENS = 32_768


class PlainReader:
    """Reads any model as transformers does, one text at a time."""

    def __init__(self, model: Any, precision: str) -> None:
        self.model = model
        self.precision = precision
        config = model.config.get_text_config()
        self.window: int = getattr(config, "max_position_embeddings", None) or 4096
        self.vocabulary: int = config.vocab_size
        self._logits: OrderedDict[bytes, Any] = OrderedDict()
        self._states: dict[bytes, Any] = {}

    def logits(self, text: Text) -> Any:
        """Gives the logits after this text, or None until `step` has come so far."""
        if text[-1].key in self._logits:
            self._logits.move_to_end(text[-1].key)
        return self._logits.get(text[-1].key)

    def step(self, texts: Sequence[Text]) -> list[int]:
        """Reads on, the first texts first. Gives the number of tokens that it read for each."""
        text = texts[0]
        # Such a model's state cannot be cut back, so only the latest few are kept.
        known = max((n + 1 for n, p in enumerate(text[:-1]) if p.key in self._states), default=0)
        pieces = text[known:][: _STEP_TOKENS // len(text[known].tokens)]
        state = copy.deepcopy(self._states[text[known - 1].key]) if known else None
        tokens = [token for piece in pieces for token in piece.tokens]
        output = self.model(torch.tensor([tokens]), past_key_values=state, use_cache=True)
        kept = [piece.key for piece in text[:known] if piece.key in self._states][-1:]
        self._states = {key: self._states[key] for key in kept}
        self._states[pieces[-1].key] = output.past_key_values
        self._note(pieces[-1], output.logits[0, -1])
        return [len(tokens)] + [0] * (len(texts) - 1)

    def _note(self, piece: Piece, logits: Any) -> None:
        self._logits[piece.key] = logits.to(torch.float32, copy=True)
        while len(self._logits) * 4 * self.vocabulary > LOGIT_BYTES:
            self._logits.popitem(last=False)


class SharingReader(PlainReader):
    """Reads each piece once, whichever texts have it, and many texts in one step."""

    def __init__(self, model: Any, precision: str, scratch: Path, cache_bytes: int) -> None:
        super().__init__(model, precision)
        config = model.config
        width = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        shape = config.num_hidden_layers, config.num_key_value_heads, width
        token_bytes = 4 * shape[0] * shape[1] * shape[2]
        usual = min(cache_bytes // token_bytes, _MOST_CACHED_TOKENS)
        self.window = min(self.window, max(usual, memory_bytes() // 3 // token_bytes))
        self._cache = Cache(shape, usual, max(usual, self.window), scratch)

    def step(self, texts: Sequence[Text]) -> list[int]:
        stretches, read, in_step = [], [0] * len(texts), set()
        for number, text in enumerate(self._admit(texts)):
            stretch = attention.Stretch()
            for piece in text:
                slots = self._cache.slots(piece)
                # A last piece that is in the cache is read again, for its logits.
                if slots is None or (piece is text[-1] and piece.key not in in_step):
                    # A reply under way never waits for other calls' prompts.
                    if sum(read) >= _STEP_TOKENS and len(piece.tokens) > 1:
                        break
                    stretch.pieces.append(piece)
                    in_step.add(piece.key)
                    read[number] += len(piece.tokens)
                stretch.slots += slots or self._cache.add(piece)
            stretches += [stretch] if stretch.pieces else []
        self._run(stretches, {text[-1].key for text in texts})
        return read

    def _admit(self, texts: Sequence[Text]) -> Sequence[Text]:
        """Gives the first of these texts that fit in memory together, and makes room for them."""
        pieces: dict[bytes, Piece] = {}
        count = 0
        for text in texts[: LOGIT_BYTES // (4 * self.vocabulary)]:
            more = pieces | {piece.key: piece for piece in text}
            if count and sum(len(piece.tokens) for piece in more.values()) > self._cache.usual:
                break
            pieces, count = more, count + 1
        self._cache.keep(pieces.values())
        return texts[:count]

    def _run(self, stretches: Sequence[attention.Stretch], wanted: set[bytes]) -> None:
        pieces = [piece for stretch in stretches for piece in stretch.pieces]
        ends = torch.tensor([len(piece.tokens) for piece in pieces]).cumsum(0) - 1
        # The output layer needs a row, even in a step that ends no text.
        last = [n for n, piece in enumerate(pieces) if piece.key in wanted] or [0]
        output = self.model(
            torch.tensor([[token for piece in pieces for token in piece.tokens]]),
            position_ids=torch.cat([torch.arange(p.start, p.end) for p in pieces])[None],
            logits_to_keep=ends[last],
            use_cache=False,
            step=attention.Step(self._cache.pool, stretches),
        )
        for number, logits in zip(last, output.logits[0], strict=True):
            self._note(pieces[number], logits)


def reader_for(
    folder: Path, bits: int, scratch: Path, cache_bytes: int = CACHE_BYTES
) -> PlainReader:
    if not shares_work(transformers.AutoConfig.from_pretrained(folder).to_dict()):
        # Most processors are far faster at 32 bits than at 16, so those are used if they fit.
        fits = 2 * stored_bytes(folder) < 0.6 * memory_bytes()
        model = weights.load(folder, torch.float32 if fits or bits == 32 else "auto")
        return PlainReader(model, str(model.dtype).removeprefix("torch."))
    if bits == 32:
        model = weights.load(folder, torch.float32, attention.NAME)
    else:
        model = weights.load_in_8_bits(folder, attention.NAME)
    return SharingReader(model, "float32" if bits == 32 else "int8", scratch, cache_bytes)
