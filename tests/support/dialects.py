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
    def error(status, message):
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}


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
        "/chat/completions": OpenAI,
        "/v1/messages": Anthropic,
        "/api/chat": Ollama,
        "/converse": Bedrock,
    }
    return next((dialect for end, dialect in routes.items() if path.endswith(end)), None)
