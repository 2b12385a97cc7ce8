"""Draws one reply, or works out the probability of every reply that could be drawn.

Each is a generator. It yields the texts whose logits it needs, and is sent those logits.
"""

import json
import math
import re
from collections import OrderedDict
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

import torch

from .pieces import Text, extended
from .vocabulary import Failure, Vocabulary

T = TypeVar("T")
Work = Generator[Sequence[Text], Sequence[Any], T]

# A start of a reply that is less likely than this is not followed, and counts as impossible.
_NEGLIGIBLE = 1e-7
_TEXTS_AT_ONCE = 32
_REMEMBERED_QUESTIONS = 1000


@dataclass(frozen=True)
class Draft:
    """Is a prompt with the start of a reply."""

    text: Text
    matcher: Any
    written: tuple[int, ...] = ()

    def after(self, tokens: Sequence[int]) -> "Draft":
        """Adds these tokens, and all that the schema then leaves no choice about."""
        matcher = self.matcher.deep_copy()
        if not matcher.consume_tokens(list(tokens)):
            raise Failure("invalid", matcher.get_error())
        forced = [] if matcher.is_stopped() else matcher.compute_ff_tokens()
        matcher.consume_tokens(forced)
        more = (*tokens, *forced)
        return Draft(extended(self.text, more), matcher, self.written + more)

    @property
    def is_complete(self) -> bool:
        return bool(self.matcher.is_stopped())

    def chances(self, logits: Any, temperature: float) -> Any:
        """Gives the probability of each next token, among those that the schema allows."""
        allowed = torch.frombuffer(bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8)
        logits = logits.double().masked_fill(allowed[: len(logits)] == 0, -math.inf)
        if temperature < 1e-6:
            return torch.zeros_like(logits).index_fill_(0, logits.argmax(), 1)
        return torch.softmax(logits / temperature, 0)


class ReplyWriter:
    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self._vocabulary, self._window = vocabulary, window
        self._known: OrderedDict[tuple[bytes, str, float], dict[str, Any]] = OrderedDict()

    def answer(self, request: dict[str, Any], result: dict[str, Any]) -> Work[None]:
        """Fills in the result. Its counts of tokens are there even if the call fails."""
        prompt = self._vocabulary.prompt(request["messages"], result.setdefault("changes", []))
        if len(prompt) >= self._window:
            raise Failure(
                "overflow",
                f"The prompt has {len(prompt):,} tokens, and the model's window holds "
                f"{self._window:,}. Shorten llm_memory, or choose another model.",
            )
        result["input_tokens"] = len(prompt)
        draft = Draft(extended((), prompt), self._vocabulary.matcher(request["schema"])).after([])
        yield from self._draw(draft, request, result)
        if request["replies"] and result["stop"] == "complete":
            result |= yield from self._distribution(draft, request)

    def _draw(self, draft: Draft, request: dict[str, Any], result: dict[str, Any]) -> Work[None]:
        draws, most = Random(request["seed"]), request["max_tokens"]
        while not draft.is_complete and len(draft.written) < most:
            self._require_room(draft.text)
            [logits] = yield [draft.text]
            bounds = draft.chances(logits, request["temperature"]).cumsum(0)
            token = torch.searchsorted(bounds, bounds[-1] * draws.random(), right=True)
            draft = draft.after([int(token)])
            result["output_tokens"] = len(draft.written)
        result["output_tokens"] = len(draft.written[:most])
        result["text"] = self._vocabulary.spelling(draft.written[:most]).decode(errors="replace")
        result["stop"] = (
            "truncated" if draft.written[most:] or not draft.is_complete else "complete"
        )

    def _distribution(self, start: Draft, request: dict[str, Any]) -> Work[dict[str, Any]]:
        key = start.text[-1].key, json.dumps(request["schema"]), request["temperature"]
        if key not in self._known:
            chances = yield from self._chances(start, request["temperature"])
            share = yield from self._valid_share(start, request["replies"])
            self._known[key] = {"chances": chances, "valid_share": share}
            if len(self._known) > _REMEMBERED_QUESTIONS:
                self._known.popitem(last=False)
        return self._known[key]

    def _chances(self, start: Draft, temperature: float) -> Work[dict[str, float]]:
        """Follows every way that `_draw` could go, and adds up those that end in the same reply."""
        found: dict[str, float] = {}
        ways = [(start, 1.0)]
        while ways:
            now, ways = ways[:_TEXTS_AT_ONCE], ways[_TEXTS_AT_ONCE:]
            for draft, chance in now:
                if draft.is_complete:
                    reply = self._vocabulary.spelling(draft.written).decode()
                    found[reply] = found.get(reply, 0) + chance
            now = [way for way in now if not way[0].is_complete]
            scores = yield [self._require_room(draft.text) for draft, _ in now]
            for (draft, chance), logits in zip(now, scores, strict=True):
                further = chance * draft.chances(logits, temperature)
                for token in (further > _NEGLIGIBLE).nonzero().flatten().tolist():
                    ways.append((draft.after([token]), float(further[token])))
        return found

    def _valid_share(self, start: Draft, replies: Sequence[str]) -> Work[float]:
        """Gives the probability that the model, left free after the key, writes a valid value."""
        opening = self._vocabulary.spelling(start.written)
        # For each start of a value: the tokens that go on with one, and the patterns that end one.
        goes_on: dict[tuple[int, ...], set[int]] = {}
        endings: dict[tuple[int, ...], set[bytes]] = {}
        for reply in replies:
            *body, _ = tokens = self._vocabulary.tokens(reply)[len(start.written) :] or [0]
            rest = reply.encode()[len(opening + self._vocabulary.spelling(body)) : -1]
            # Without its brace, a number may yet go on. A text has ended with its quote.
            end = re.escape(rest) + (b"" if rest.endswith(b'"') else rb"[\s,}]")
            for length in range(len(body)):
                goes_on.setdefault(tuple(tokens[:length]), set()).add(tokens[length])
            endings.setdefault(tuple(body), set()).add(end)
        share = 0.0
        ways: list[tuple[tuple[int, ...], Text, float]] = [((), start.text, 1.0)]
        while ways:
            now, ways = ways[:_TEXTS_AT_ONCE], ways[_TEXTS_AT_ONCE:]
            scores = yield [self._require_room(text) for _, text, _ in now]
            for (so_far, text, chance), logits in zip(now, scores, strict=True):
                further = chance * logits.double().softmax(0)
                for end in endings.get(so_far, ()):
                    share += float(further[self._vocabulary.starting(end)].sum())
                for token in sorted(goes_on.get(so_far, ())):
                    if further[token] > _NEGLIGIBLE:
                        way = (*so_far, token), extended(text, [token]), float(further[token])
                        ways.append(way)
        return min(share, 1.0)

    def _require_room(self, text: Text) -> Text:
        if text[-1].end >= self._window:
            problem = f"The prompt and the reply filled the window of {self._window:,} tokens."
            raise Failure("overflow", f"{problem} Shorten llm_memory.")
        return text
