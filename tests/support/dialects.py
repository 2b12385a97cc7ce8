"""How each API words a request, a reply and an error. Used by the loopback server."""

import json


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


class OpenAI:
    name = "openai"

    @staticmethod
    def schema(body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    @staticmethod
    def reply(said):
        refused = said.stop == "refused"
        message = {
            "role": "assistant",
            "content": None if refused else said.text,
            "refusal": "I cannot help with that." if refused else None,
        }
        if said.thinking:
            message["reasoning_content"] = said.thinking
        finish = "length" if said.stop == "truncated" else "stop"
        return {
            "id": "chatcmpl-loopback",
            "object": "chat.completion",
            "created": 0,
            "model": said.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": said.input_tokens,
                "completion_tokens": said.output_tokens,
                "total_tokens": said.input_tokens + said.output_tokens,
                "prompt_tokens_details": {
                    "cached_tokens": said.cache_read_tokens,
                    "cache_write_tokens": said.cache_write_tokens,
                },
                "completion_tokens_details": {"reasoning_tokens": said.reasoning_tokens},
            },
        }

    @staticmethod
    def add_logprobs(body, tokens):
        body["choices"][0]["logprobs"] = {"content": tokens}

    @staticmethod
    def error(status, message):
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}


class Responses(OpenAI):
    name = "responses"

    @staticmethod
    def schema(body):
        return body.get("text", {}).get("format", {}).get("schema")

    @staticmethod
    def reply(said):
        part = {"type": "output_text", "text": said.text, "annotations": []}
        if said.stop == "refused":
            part = {"type": "refusal", "refusal": "I cannot help with that."}
        summary = [{"type": "summary_text", "text": said.thinking}] if said.thinking else []
        is_cut = said.stop == "truncated"
        return {
            "id": "resp_loopback",
            "object": "response",
            "model": said.model,
            "status": "incomplete" if is_cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "output": [
                {"type": "reasoning", "summary": summary},
                {"type": "message", "role": "assistant", "content": [part]},
            ],
            "usage": {
                "input_tokens": said.input_tokens,
                "output_tokens": said.output_tokens,
                "input_tokens_details": {"cached_tokens": said.cache_read_tokens},
                "output_tokens_details": {"reasoning_tokens": said.reasoning_tokens},
            },
        }


class Gemini(OpenAI):
    """Errors come in a list, a refusal has no message, and thinking counts only in the total."""

    @staticmethod
    def reply(said):
        body = OpenAI.reply(said)
        if said.stop == "refused":
            body["choices"] = [{"index": 0, "finish_reason": "SAFETY"}]
        body["usage"]["completion_tokens"] -= said.reasoning_tokens
        del body["usage"]["completion_tokens_details"]
        return body

    @staticmethod
    def error(status, message):
        return [{"error": {"code": status, "message": message}}]


class Mistral(OpenAI):
    """Thinking comes as a part of the content, and an error has no wrapper."""

    @staticmethod
    def reply(said):
        body = OpenAI.reply(said)
        message = body["choices"][0]["message"]
        if thinking := message.pop("reasoning_content", ""):
            thought = {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}
            message["content"] = [thought, {"type": "text", "text": said.text}]
        return body

    @staticmethod
    def error(status, message):
        return {"object": "error", "message": message}

    @staticmethod
    def objection(body):
        is_unknown = "max_completion_tokens" in body
        return is_unknown and (422, "max_completion_tokens: Extra inputs are not permitted")


class DeepSeek(OpenAI):
    @staticmethod
    def objection(body):
        return OpenAI.schema(body) and (400, "This response_format type is unavailable now")


class Groq(OpenAI):
    """Thinking is under `reasoning`."""

    @staticmethod
    def reply(said):
        body = OpenAI.reply(said)
        message = body["choices"][0]["message"]
        message["reasoning"] = message.pop("reasoning_content", None)
        return body


class OpenRouter(Groq):
    @staticmethod
    def error(status, message):
        return {"error": {"code": status, "message": message}}


class Together(OpenAI):
    """Thinking leads the content, and the chat template has written the opening tag."""

    @staticmethod
    def reply(said):
        body = OpenAI.reply(said)
        message = body["choices"][0]["message"]
        if thinking := message.pop("reasoning_content", ""):
            message["content"] = f"{thinking}\n</think>\n\n{said.text}"
        return body


class Xai(OpenAI):
    """An error is a text."""

    @staticmethod
    def error(status, message):
        return {"code": "Client specified an invalid argument", "error": message}


class LmStudio(Xai):
    @staticmethod
    def objection(body):
        is_object = body.get("response_format") == {"type": "json_object"}
        return is_object and (400, "'response_format.type' must be 'json_schema' or 'text'")


#: Served under `/NAME`. `objection(body)` gives the status and words of a refused request.
VENDORS = {
    each.__name__.lower(): each
    for each in (Gemini, Mistral, DeepSeek, Groq, OpenRouter, Together, Xai, LmStudio)
}


class Anthropic:
    name = "anthropic"

    @staticmethod
    def schema(body):
        return body.get("output_config", {}).get("format", {}).get("schema")

    @staticmethod
    def reply(said):
        refused = said.stop == "refused"
        content = [] if refused else [{"type": "text", "text": said.text}]
        if said.thinking:
            content.insert(0, {"type": "thinking", "thinking": said.thinking, "signature": "x"})
        stops = {"complete": "end_turn", "truncated": "max_tokens", "refused": "refusal"}
        cached = said.cache_read_tokens + said.cache_write_tokens
        return {
            "id": "msg_loopback",
            "type": "message",
            "role": "assistant",
            "model": said.model,
            "content": content,
            "stop_reason": stops[said.stop],
            "stop_details": {"type": "refusal", "category": said.category} if refused else None,
            "usage": {
                "input_tokens": said.input_tokens - cached,
                "output_tokens": said.output_tokens,
                "cache_read_input_tokens": said.cache_read_tokens,
                "cache_creation_input_tokens": said.cache_write_tokens,
                "output_tokens_details": {"thinking_tokens": said.reasoning_tokens},
            },
        }

    @staticmethod
    def error(status, message):
        kind = "invalid_request_error" if status < 500 else "api_error"
        return {"type": "error", "error": {"type": kind, "message": message}}


class Ollama:
    name = "ollama"

    @staticmethod
    def schema(body):
        return body["format"] if isinstance(body.get("format"), dict) else None

    @staticmethod
    def reply(said):
        return {
            "model": said.model,
            "message": {"role": "assistant", "content": said.text, "thinking": said.thinking},
            "done": True,
            "done_reason": "length" if said.stop == "truncated" else "stop",
            "prompt_eval_count": said.input_tokens,
            "eval_count": said.output_tokens,
        }

    @staticmethod
    def add_logprobs(body, tokens):
        body["logprobs"] = tokens

    @staticmethod
    def error(status, message):
        return {"error": message}


class Bedrock:
    name = "bedrock"

    @staticmethod
    def schema(body):
        structure = body.get("outputConfig", {}).get("textFormat", {}).get("structure")
        return structure and json.loads(structure["jsonSchema"]["schema"])

    @staticmethod
    def reply(said):
        content = [] if said.stop == "refused" else [{"text": said.text}]
        if said.thinking:
            content.insert(0, {"reasoningContent": {"reasoningText": {"text": said.thinking}}})
        stops = {"complete": "end_turn", "truncated": "max_tokens", "refused": "content_filtered"}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": stops[said.stop],
            "usage": {
                "inputTokens": said.input_tokens - said.cache_read_tokens - said.cache_write_tokens,
                "outputTokens": said.output_tokens,
                "totalTokens": said.input_tokens + said.output_tokens,
                "cacheReadInputTokens": said.cache_read_tokens,
                "cacheWriteInputTokens": said.cache_write_tokens,
            },
            "metrics": {"latencyMs": 1},
        }

    @staticmethod
    def error(status, message):
        return {"message": message}


def dialect_of(path):
    """The API whose completion route this is, or None."""
    routes = {
        "/chat/completions": VENDORS.get(path.split("/")[1], OpenAI),
        "/responses": Responses,
        "/v1/messages": Anthropic,
        "/api/chat": Ollama,
        "/converse": Bedrock,
    }
    return next((dialect for end, dialect in routes.items() if path.endswith(end)), None)
