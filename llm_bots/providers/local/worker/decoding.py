"""Runs in the local environment: samples a batch of replies, each held to its own schema."""

import inspect
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import llguidance
import llguidance.hf
import psutil
import torch
import transformers

# Prompts are read in pieces, which bounds memory and lets a cancelled batch end early.
PIECE_TOKENS = 256
# With free whitespace, small models pad their answers without end.
JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class BadRequest(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class BatchRow:
    request: dict[str, Any]
    prompt: list[int]
    matcher: Any
    generator: Any
    changes: list[str]
    written: list[int] = field(default_factory=list)


class Decoder:
    def __init__(self, folder: str, threads: int) -> None:
        # One core is left for the lab: threads that compete for a core are many times slower.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        torch.set_num_threads(threads or max(1, min(torch.get_num_threads(), (cores or 2) - 1)))
        torch.set_grad_enabled(False)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template. Choose an instruction-tuned model.")
        self._model = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=_precision(folder), use_safetensors=True, trust_remote_code=False
        )
        config = self._model.config.get_text_config()
        self._window = getattr(config, "max_position_embeddings", None) or 4096
        self._vocabulary = config.vocab_size
        ends = self._model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._ends = [end for end in dict.fromkeys(ends) if end is not None]
        self._grammar_tokenizer = llguidance.hf.from_tokenizer(
            self._tokenizer, max(self._vocabulary, len(self._tokenizer)), self._ends
        )
        added = self._tokenizer.added_tokens_decoder.values()
        self._control_words = [token.content for token in added if token.special]
        takes = inspect.signature(self._model.forward).parameters
        self._last_logits_only = {"logits_to_keep": 1} if "logits_to_keep" in takes else {}
        # Padding is exact only under full attention. Other models answer one at a time.
        layers = transformers.DynamicCache(config=self._model.config).layers
        self._batches = all(type(layer) is transformers.DynamicLayer for layer in layers)

    def answer(
        self, requests: list[dict[str, Any]], cancelled: set[int]
    ) -> Iterator[dict[str, Any]]:
        """Gives a reply or an error for each request, as soon as it is finished."""
        rows = []
        for request in requests:
            try:
                rows.append(self._row(request))
            except Exception as error:
                kind = error.kind if isinstance(error, BadRequest) else "invalid"
                yield {"id": request["id"], "kind": kind, "error": str(error)}
        for batch in [rows] if self._batches and rows else [[row] for row in rows]:
            unanswered = {row.request["id"] for row in batch}
            try:
                for reply in self._decode(batch, cancelled):
                    unanswered.discard(reply["id"])
                    yield {**reply, "batch_size": len(batch)}
            except Exception as error:  # most likely out of memory
                problem = f"{type(error).__name__}: {error}"
                yield from (
                    {"id": id_, "kind": "transient", "error": problem} for id_ in unanswered
                )

    def _row(self, request: dict[str, Any]) -> BatchRow:
        changes: list[str] = []
        prompt = self._prompt(request["messages"], changes)
        if len(prompt) >= self._window:
            raise BadRequest(
                "overflow",
                f"The prompt has {len(prompt):,} tokens, and the model's window holds "
                f"{self._window:,}. Shorten llm_memory, or choose another model.",
            )
        matcher = None
        if request["schema"]:
            grammar = llguidance.LLMatcher.grammar_from_json_schema(
                request["schema"], overrides=JSON_STYLE
            )
            matcher = llguidance.LLMatcher(self._grammar_tokenizer, grammar, log_level=0)
            if matcher.is_error():
                raise BadRequest("invalid", f"The schema cannot be met: {matcher.get_error()}")
        return BatchRow(
            request, prompt, matcher, torch.Generator().manual_seed(request["seed"]), changes
        )

    def _prompt(self, messages: list[dict[str, str]], changes: list[str]) -> list[int]:
        # A partner who types the model's end-of-turn mark must not get to speak as the system.
        for word in self._control_words:
            for message in messages:
                if word in message["content"]:
                    broken = f"{word[0]} {word[1:]}"
                    message["content"] = message["content"].replace(word, broken)
                    changes[:] = ["a space put into the model's control words in the prompt"]
        try:
            text = self._render(messages)
        except jinja2.TemplateError:
            if messages[0]["role"] != "system":
                raise
            system, first, *rest = messages
            joined = {**first, "content": f"{system['content']}\n\n{first['content']}"}
            text = self._render([joined, *rest])
            changes.append("system text put in the first message")
        return list(self._tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def _render(self, messages: list[dict[str, str]]) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )

    def _decode(self, rows: list[BatchRow], cancelled: set[int]) -> Iterator[dict[str, Any]]:
        # Seats share their instructions, and often the whole prompt. That part is read once,
        # and the padding goes between it and each row's own part.
        shared = _common_start([row.prompt[:-1] for row in rows])
        own = [row.prompt[len(shared) :] for row in rows]
        width = max(map(len, own))
        tokens = torch.tensor([[*shared, *[0] * (width - len(part)), *part] for part in own])
        mask = torch.tensor(
            [[1] * len(shared) + [0] * (width - len(part)) + [1] * len(part) for part in own]
        )
        cache = None
        for first, last, height in ((0, len(shared), 1), (len(shared), mask.shape[1], len(rows))):
            if cache is not None and height > 1:
                cache.batch_repeat_interleave(height)
            for start in range(first, last, PIECE_TOKENS):
                if all(row.request["id"] in cancelled for row in rows):
                    return
                end = min(start + PIECE_TOKENS, last)
                logits, cache = self._step(tokens[:height, start:end], mask[:height, :end], cache)

        while True:
            going = []
            for index, row in enumerate(rows):
                if row.request["id"] in cancelled:
                    continue
                if reply := self._advance(row, logits[index]):
                    yield reply
                else:
                    going.append(index)
            if not going:
                return
            if len(going) < len(rows):
                assert cache is not None
                cache.batch_select_indices(torch.tensor(going))
                rows, mask = [rows[index] for index in going], mask[going]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            logits, cache = self._step(
                torch.tensor([row.written[-1:] for row in rows]), mask, cache
            )

    def _step(self, tokens: Any, mask: Any, cache: Any) -> tuple[Any, Any]:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        output = self._model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions,
            past_key_values=cache,
            use_cache=True,
            **self._last_logits_only,
        )
        return output.logits[:, -1].float(), output.past_key_values

    def _advance(self, row: BatchRow, logits: Any) -> dict[str, Any] | None:
        """Draw the row's next token. Return its reply if that was the last."""
        if row.matcher:
            bias = torch.frombuffer(bytearray(row.matcher.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.masked_fill(bias[: len(logits)] == 0, -torch.inf)
        if (temperature := row.request["temperature"]) < 1e-6:
            token = int(logits.argmax())
        else:
            chances = torch.softmax(logits / temperature, 0)
            token = int(torch.multinomial(chances, 1, generator=row.generator))
        row.written.append(token)
        reply = {
            "id": row.request["id"],
            "input_tokens": len(row.prompt),
            "output_tokens": len(row.written),
        }
        if row.matcher and not row.matcher.consume_token(token):
            return {**reply, "kind": "invalid", "error": row.matcher.get_error()}
        if token in self._ends or (row.matcher and row.matcher.is_stopped()):
            stop = "complete"
        elif len(row.written) >= row.request["max_tokens"]:
            stop = "truncated"
        elif len(row.prompt) + len(row.written) >= self._window:
            problem = f"The prompt and the reply filled the window of {self._window:,} tokens."
            return {**reply, "kind": "overflow", "error": f"{problem} Shorten llm_memory."}
        else:
            return None
        text = self._grammar_tokenizer.decode_str(
            [token for token in row.written if token not in self._ends]
        )
        return {**reply, "text": text, "stop": stop, "changes": row.changes}


def _common_start(prompts: list[list[int]]) -> list[int]:
    columns = zip(*prompts, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def _precision(folder: str) -> Any:
    """Chooses the bits. Most processors are far faster at 32, which takes twice the memory."""
    stored = sum(file.stat().st_size for file in Path(folder).glob("*.safetensors"))
    return torch.float32 if 2 * stored < 0.6 * psutil.virtual_memory().total else "auto"
