"""OpenAI's Chat Completions: the request's body, and what the response says."""

import re
from typing import Any

from llm_bots.providers import probabilities
from llm_bots.providers.base import Image, Provider, Reply, Request, Usage
from llm_bots.providers.response import Response, count_at, dig, stated_cost, text_at
from llm_bots.providers.seeing import content_of
from llm_bots.providers.vendors import fact_about

PATH = "/chat/completions"

# Some chat templates write the opening tag themselves, so the reply has only the closing one.
_THINK_BLOCK = re.compile(r"\s*(?:<think>|(?![\s{]|```))(.*?)</think>\s*", re.DOTALL)


def body_of(
    provider: Provider, request: Request, system: object, cap: str, answer: dict[str, Any]
) -> dict[str, Any]:
    """Builds a request's body. `cap` names the field for the most tokens, and `answer` a format."""
    messages = [{"role": "system", "content": system}] if request.system else []
    messages += [
        {"role": each.role, "content": content_of(provider, each, _image_part)}
        for each in request.messages
    ]
    options = request.options
    body: dict[str, Any] = {"model": provider.name, "messages": messages, cap: options.max_tokens}
    temperature, further = probabilities.asked_of_a_server(request)
    body |= further
    if temperature is not None:
        body["temperature"] = temperature
    if options.effort is not None:
        body["reasoning_effort"] = options.effort
    if "schema" in answer:
        named = {key: value for key, value in answer.items() if key != "type"}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    elif answer:
        body["response_format"] = answer
    return body


def reply_in(response: Response) -> Reply | None:
    choice = dig(response.body, "choices", 0)
    finish, message = text_at(choice, "finish_reason"), dig(choice, "message")
    is_filtered = fact_about("finish_refused", finish) is not None
    is_cut_short = fact_about("finish_cut_short", finish) is not None
    if response.failed or finish == "error":
        return None
    if not (isinstance(message, dict) or is_filtered or is_cut_short):
        return None
    text, thinking = _text_and_thinking(message)
    is_refused = is_filtered or text_at(message, "refusal")
    return Reply(
        text,
        "refused" if is_refused else "truncated" if is_cut_short else "complete",
        thinking=thinking,
        refusal_category=finish if is_filtered else "",
    )


def usage_in(response: Response) -> Usage:
    usage = dig(response.body, "usage")
    read, written = count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens")
    reasoning = count_at(usage, "completion_tokens_details", "reasoning_tokens")
    # Some servers bill thinking but count it in the total alone.
    total = count_at(usage, "total_tokens") or 0
    if read is not None and written is not None and total > read + written:
        reasoning, written = reasoning or total - read - written, total - read
    return Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=count_at(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=count_at(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning_tokens=reasoning,
        cost_usd=stated_cost(usage),
        tier=text_at(response.body, "service_tier"),
    )


def _image_part(image: Image) -> dict[str, Any]:
    url = f"data:image/{image.format};base64,{image.base64}"
    return {"type": "image_url", "image_url": {"url": url}}


def _text_and_thinking(message: Any) -> tuple[str, str]:
    content = dig(message, "content")
    thinking = text_at(message, "reasoning_content") or text_at(message, "reasoning")
    if isinstance(content, list):
        thoughts = [part for part in content if text_at(part, "type") in ("thinking", "reasoning")]
        thinking = thinking or "\n\n".join(map(_thought, thoughts))
        content = "".join(text_at(part, "text") for part in content if part not in thoughts)
    text = text_at(content)
    if inline := _THINK_BLOCK.match(text):
        return text[inline.end() :], inline[1].strip() or thinking
    return text, thinking


def _thought(part: Any) -> str:
    """Mistral's thinking is itself a list of parts."""
    inner = dig(part, "thinking")
    if isinstance(inner, list):
        return "".join(text_at(each, "text") for each in inner)
    return text_at(inner) or text_at(part, "text")
