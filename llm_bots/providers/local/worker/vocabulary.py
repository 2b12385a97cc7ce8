"""Turns messages into a model's tokens, and a schema into the tokens that may come next."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import llguidance
import llguidance.hf
import torch
import transformers

# With free whitespace, small models pad their answers without end.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Failure(Exception):
    """Ends one call. `kind` is that of the lab's `CallError`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Vocabulary:
    def __init__(self, folder: Path, size: int, ends: int | list[int] | None) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template. Choose an instruction-tuned model.")
        named = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.ends = [end for end in dict.fromkeys(named) if end is not None]
        self._grammars = llguidance.hf.from_tokenizer(
            self._tokenizer, max(size, len(self._tokenizer)), self.ends
        )
        added = self._tokenizer.added_tokens_decoder.values()
        self._control_words = [token.content for token in added if token.special]
        self._spellings = [self._grammars.decode_bytes([token]) for token in range(size)]
        self.starting = cache(self._starting)

    def prompt(self, messages: list[dict[str, str]], changes: list[str]) -> list[int]:
        """Gives the tokens of a conversation, and notes in `changes` what it had to alter."""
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

    def matcher(self, schema: dict[str, Any] | None) -> Any:
        """Gives what holds a reply to the schema, or to any text if there is none."""
        if schema:
            grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_STYLE)
        else:
            grammar = llguidance.LLMatcher.grammar_from_regex("(?s:.*)")
        matcher = llguidance.LLMatcher(self._grammars, grammar, log_level=0)
        if matcher.is_error():
            raise Failure("invalid", f"The schema cannot be met: {matcher.get_error()}")
        return matcher

    def tokens(self, text: str) -> list[int]:
        return list(self._grammars.tokenize_str(text))

    def spelling(self, tokens: list[int] | tuple[int, ...]) -> bytes:
        return b"".join(self._spellings[token] for token in tokens if token not in self.ends)

    def _starting(self, pattern: bytes) -> Any:
        """Gives the tokens that begin with a match of this regular expression."""
        matches = re.compile(pattern).match
        return torch.tensor([n for n, text in enumerate(self._spellings) if matches(text)]).long()

    def _render(self, messages: list[dict[str, str]]) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )
