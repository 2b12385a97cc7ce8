"""OpenAI's Responses API: the request's body, and what the response says."""

from typing import Any

from llm_bots.providers.base import Image, Message, Provider, Reply, Request, Usage
from llm_bots.providers.response import Response, count_at, dig, stated_cost, text_at
from llm_bots.providers.seeing import parts_of

PATH = "/responses"


def body_of(
    provider: Provider, request: Request, answer: dict[str, Any], *, wants_summary: bool
) -> dict[str, Any]:
    """Builds a request's body. `answer` is the format to ask for, if any."""
    messages = [{"role": "system", "content": request.system}] if request.system else []
    turns = [{"role": each.role, "content": _content(provider, each)} for each in request.messages]
    options = request.options
    body: dict[str, Any] = {
        "model": provider.name,
        "input": [*messages, *turns],
        "max_output_tokens": options.max_tokens,
        # Or OpenAI keeps each conversation, with what participants wrote in it.
        "store": False,
    }
    if options.temperature is not None:
        body["temperature"] = options.temperature
    reasoning = {"effort": options.effort} if options.effort is not None else {}
    if wants_summary and options.effort != "none":
        reasoning["summary"] = "auto"
    if reasoning:
        body["reasoning"] = reasoning
    if answer:
        body["text"] = {"format": answer}
    return body


def reply_in(response: Response) -> Reply | None:
    items, status = dig(response.body, "output"), text_at(response.body, "status")
    if response.failed or not isinstance(items, list) or status not in ("completed", "incomplete"):
        return None
    # A model may remark on its work before it answers.
    answers = [item for item in items if text_at(item, "phase") != "commentary"]
    parts = _parts(answers, "message", "content")
    thoughts = _parts(items, "reasoning", "summary") or _parts(items, "reasoning", "content")
    is_filtered = text_at(response.body, "incomplete_details", "reason") == "content_filter"
    is_refused = is_filtered or any(text_at(part, "type") == "refusal" for part in parts)
    return Reply(
        "".join(text_at(part, "text") for part in parts),
        "refused" if is_refused else "truncated" if status == "incomplete" else "complete",
        thinking="\n\n".join(text_at(part, "text") for part in thoughts),
        refusal_category="content_filter" if is_filtered else "",
    )


def usage_in(response: Response) -> Usage:
    usage = dig(response.body, "usage")
    return Usage(
        input_tokens=count_at(usage, "input_tokens"),
        output_tokens=count_at(usage, "output_tokens"),
        cache_read_tokens=count_at(usage, "input_tokens_details", "cached_tokens"),
        cache_write_tokens=count_at(usage, "input_tokens_details", "cache_write_tokens"),
        reasoning_tokens=count_at(usage, "output_tokens_details", "reasoning_tokens"),
        cost_usd=stated_cost(usage),
        tier=text_at(response.body, "service_tier"),
    )


def _parts(items: list[Any], kind: str, key: str) -> list[Any]:
    lists = (dig(item, key) for item in items if text_at(item, "type") == kind)
    return [part for parts in lists if isinstance(parts, list) for part in parts]


def _content(provider: Provider, message: Message) -> object:
    parts = parts_of(provider, message, lambda text: {"type": "input_text", "text": text}, _image)
    return parts if len(parts) > 1 else message.text


def _image(image: Image) -> dict[str, Any]:
    url = f"data:image/{image.format};base64,{image.base64}"
    return {"type": "input_image", "image_url": url, "detail": "auto"}
