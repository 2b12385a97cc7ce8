"""Reads the probability of each answer to a closed question: one option, or one whole number."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from llm_bots.errors import SettingError
from llm_bots.providers.base import CallError, Options, Reply, Request
from llm_bots.providers.response import dig, text_at

MOST_ANSWERS = 1001
#: The most alternatives that OpenAI and Ollama list for a token.
TOP_TOKENS = 20
# The most probability that may lie where a server's list does not show to which answer it belongs.
_MOST_UNREAD = 0.02
# Tokenizers that put several digits in a token put up to three.
_DIGITS_A_TOKEN = 3
_WAY_OUT = "Turn llm_probabilities off, or use local:."


@dataclass(frozen=True)
class ClosedQuestion:
    key: str
    answers: tuple[Any, ...]

    @classmethod
    def of(cls, request: Request) -> "ClosedQuestion | None":
        """Gives the request's question, if it is closed and its probabilities are wanted."""
        fields = (request.schema or {}).get("properties", {})
        if not request.options.probabilities or len(fields) != 1:
            return None
        [(key, field)] = fields.items()
        kinds = field["type"] if isinstance(field.get("type"), list) else [field.get("type")]
        blank = [None] if "null" in kinds else []
        if "enum" in field:
            return cls(key, tuple(field["enum"]))
        if "boolean" in kinds:
            return cls(key, (True, False, *blank))
        low, high = field.get("minimum", -math.inf), field.get("maximum", math.inf)
        if "integer" in kinds and high - low < MOST_ANSWERS:
            return cls(key, (*range(math.ceil(low), math.floor(high) + 1), *blank))
        return None

    def reply(self, answer: object) -> str:
        return json.dumps({self.key: answer}, ensure_ascii=False)

    def with_probabilities(self, reply: Reply, weights: Sequence[float], valid: float) -> Reply:
        """Adds a weight for each of `answers`, as a share of them all."""
        total = sum(weights)
        pairs = [[a, float(f"{w / total:.6g}")] for a, w in zip(self.answers, weights, strict=True)]
        possible = [pair for pair in pairs if pair[1]]
        return replace(reply, probabilities=possible, valid_share=float(f"{min(valid, 1):.6g}"))


def refusal(model: str, why: str) -> SettingError:
    return SettingError.about("llm_probabilities", True, f"{model} {why}. {_WAY_OUT}")


def check_for_a_server(options: Options, model: str) -> None:
    if options.probabilities and (options.temperature or 0) > 1:
        raise refusal(model, "lists too few tokens for a temperature above 1")


def asked_of_a_server(request: Request) -> tuple[float | None, dict[str, Any]]:
    """Gives the temperature to send, and the further fields of the body.

    Servers differ in whether their probabilities follow the temperature, so the lab applies it.
    """
    if ClosedQuestion.of(request):
        return 1, {"logprobs": True, "top_logprobs": TOP_TOKENS}
    return request.options.temperature, {}


def drawn_from(tokens: Any, reply: Reply, request: Request, spellings: Mapping[str, str]) -> Reply:
    """Gives a server's reply with its probabilities, and with an answer drawn from them.

    `tokens` is its `logprobs`, and `spellings` has the options that its schema spelled otherwise.
    """
    question = ClosedQuestion.of(request)
    if not question or reply.stop != "complete":
        return reply

    def refuse(why: str) -> CallError:
        return CallError.of_reply(reply, str(refusal("The server", why)))

    if not dig(tokens, 0, "top_logprobs"):
        raise refuse("returned no log-probabilities")
    if reply.thinking or reply.usage.reasoning_tokens:
        raise refuse("lets the model think first, and its probabilities rest on that thought")
    spelled = [json.dumps(spellings.get(a, a), ensure_ascii=False) for a in question.answers]
    if (found := _weights(tokens, spelled)) is None:
        # It is not the JSON that was asked for, and counts only at the seat's own temperature.
        return reply if request.options.temperature in (None, 1) else replace(reply, text="")
    weights, unread = found
    if unread > _MOST_UNREAD or not any(weights):
        raise refuse(
            f"lists only the {TOP_TOKENS} likeliest tokens of one reply, which leaves "
            f"{unread:.0%} of the probability with no known answer"
        )
    tempered = _tempered(weights, request.options.temperature)
    [answer] = Random(request.seed).choices(question.answers, tempered)
    changes = (*reply.changes, "the lab drew the answer from the server's probabilities")
    reply = replace(reply, text=question.reply(answer), changes=changes)
    return question.with_probabilities(reply, tempered, sum(weights))


def _weights(tokens: list[Any], spelled: list[str]) -> tuple[list[float], float] | None:
    """Follows the reply's value. Gives each answer's probability, and what is left unknown."""
    weights, unread, reach, text = [0.0] * len(spelled), 0.0, 1.0, ""
    for token in tokens:
        before, text = text, text + text_at(token, "token")
        if not (value := _value_in(text)).strip('"'):
            continue  # still the key, or the space and the quote before the value
        listed = dig(token, "top_logprobs")
        others = _chances([*(listed if isinstance(listed, list) else ()), token])
        is_chunked = any(re.search(r"\d\d", other) for other in others)
        unlisted = max(0.0, 1 - sum(others.values()))
        own = _meant_by(value, spelled, is_chunked)
        goes_on = others.pop(text_at(token, "token"), 0.0) if len(own) > 1 else 0.0
        for other, chance in others.items():
            meant = _meant_by(_value_in(before + other), spelled, is_chunked)
            if len(meant) == 1:
                weights[meant[0]] += reach * chance
            elif meant:
                unread += reach * chance
        if not goes_on:
            return weights, unread + (0 if all(weights) else reach * unlisted)
        reach *= goes_on
    return None


def _chances(listed: list[Any]) -> dict[str, float]:
    logs = {text_at(each, "token"): dig(each, "logprob") for each in listed}
    return {
        text: math.exp(log)
        for text, log in logs.items()
        if type(log) in (int, float) and log <= 1e-3
    }


def _value_in(text: str) -> str:
    found = re.search(
        r'\{\s*"(?:[^"\\]|\\.)*"\s*:\s*(.*)', text.rpartition("</think>")[2], re.DOTALL
    )
    return found[1] if found else ""


def _meant_by(value: str, spelled: list[str], is_chunked: bool) -> list[int]:
    """Lists the answers that a reply can still be, once its value begins so."""
    if is_chunked and re.fullmatch(rf"-?\d{{1,{_DIGITS_A_TOKEN - 1}}}", value):
        value += "}"  # any further digit would have been in the same token
    return [
        number
        for number, answer in enumerate(spelled)
        if answer.startswith(value)
        or (value.startswith(answer) and value[len(answer)] in ",} \r\n")
    ]


def _tempered(weights: list[float], temperature: float | None) -> list[float]:
    if temperature is not None and temperature < 1e-6:
        return [float(number == weights.index(max(weights))) for number in range(len(weights))]
    return [(weight / max(weights)) ** (1 / (temperature or 1)) for weight in weights]
