"""Holds what we know about vendors, as data. Each entry names its source.

Nothing here is needed to keep data safe: a failure that matches no entry is judged by the calls
around it (see `calls/blame.py`). An entry only saves time, or gives a better message.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Vendor:
    """Describes a service that speaks Chat Completions, and needs no profile."""

    name: str
    base_url: str
    key_variable: str
    #: Its id in genai-prices.
    seller: str
    source: str
    #: The request's field for `llm_max_tokens`.
    cap: str = "max_tokens"
    #: Further keys of its profile.
    profile: dict[str, Any] = field(default_factory=dict)
    #: What is sent for `llm_effort=none`, if not `reasoning_effort`.
    no_thinking: dict[str, Any] = field(default_factory=dict)
    #: Whether it answers to any name, with whichever model it has loaded.
    takes_any_name: bool = False
    #: How the names end that its replies repeat, in place of the model's for which they stand.
    alias_endings: tuple[str, ...] = ()


VENDORS = (
    Vendor(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "google",
        "ai.google.dev/gemini-api/docs/openai",
        cap="max_completion_tokens",
    ),
    Vendor(
        "openrouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openrouter",
        "openrouter.ai/docs, Provider routing: a host may otherwise drop a setting",
        profile={"options": {"provider": {"require_parameters": True}}},
    ),
    Vendor(
        "deepseek",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "deepseek",
        "api-docs.deepseek.com, JSON Output and Thinking Mode",
        profile={"schema_mode": "json_object"},
        no_thinking={"thinking": {"type": "disabled"}},
    ),
    Vendor(
        "groq",
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
        "groq",
        "console.groq.com/docs/openai",
        cap="max_completion_tokens",
    ),
    Vendor(
        "mistral",
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        "mistral",
        "docs.mistral.ai/api",
        alias_endings=("-latest",),
    ),
    Vendor(
        "together",
        "https://api.together.xyz/v1",
        "TOGETHER_API_KEY",
        "together",
        "docs.together.ai, OpenAI compatibility",
    ),
    Vendor(
        "xai",
        "https://api.x.ai/v1",
        "XAI_API_KEY",
        "x-ai",
        "docs.x.ai, API reference",
        cap="max_completion_tokens",
    ),
    Vendor(
        "lmstudio",
        "http://localhost:1234/v1",
        "",
        "",
        "lmstudio.ai/docs, OpenAI compatibility",
        # It queues further calls, and their deadlines would run meanwhile.
        profile={"max_concurrent": 4, "prices": {"*": {"input": 0, "output": 0}}},
        takes_any_name=True,
    ),
)

Topic = Literal[
    # Matched in an error's message and codes.
    "bad_key",
    "empty_account",
    "needs_workspace",
    "unknown_model",
    "overflow",
    "over_a_minutes_tokens",
    "unroutable",
    "flagged",
    "prompt_refused",
    "reply_cut_short",
    "reply_not_json",
    "needs_responses_api",
    "limit_on_tokens",
    # Matched in an error's whole body. The groups are minutes, a number and its unit.
    "wait",
    # Matched in a reply's finish reason.
    "finish_refused",
    "finish_cut_short",
    # Matched in `PREFIX:NAME`.
    "responses_api_only",
    "ignores_temperature",
    "ignores_temperature_while_thinking",
    "most_output_tokens",
    "most_nullable_fields",
    # Matched in `PREFIX:NAME EFFORT`, or in `ollama/ARCHITECTURE EFFORT`.
    "effort_runs_as_another",
    # Matched in a model's name.
    "priced_as_its_forerunner",
    # Matched in a choice's label.
    "not_in_strict_enum",
]


@dataclass(frozen=True)
class Fact:
    topic: Topic
    #: A regular expression, in which case is ignored.
    pattern: str
    source: str
    limit: int = 0


FACTS = (
    Fact(
        "bad_key",
        r"api.key.(not.valid|invalid|expired)|(valid|incorrect).api.key",
        "Gemini, Troubleshooting; OpenAI, Error codes",
    ),
    Fact("empty_account", r"insufficient.quota|billing.hard.limit", "OpenAI, Error codes"),
    Fact("empty_account", r"credit.balance|spend.limit.reached", "the anthropic SDK's error types"),
    Fact("empty_account", r"specified \w* ?API usage limits", "anthropics/claude-code#2127"),
    Fact("needs_workspace", r"anthropic-workspace-id", "Anthropic, Authentication"),
    Fact(
        "unknown_model",
        r"model.not.found|not a valid model|model identifier is invalid|invalid model",
        "OpenAI, Error codes; OpenRouter, Errors; Bedrock's ValidationException",
    ),
    Fact(
        "overflow",
        r"context.length.exceeded|maximum context|context (length|window|size|limit)",
        "OpenAI, Error codes; seen from Ollama 0.24 and llama.cpp b9222",
    ),
    Fact(
        "overflow",
        r"(prompt|input) is too long|too many (input )?tokens|input token count.*exceeds",
        "users' reports of Anthropic, Bedrock and Gemini",
    ),
    Fact(
        "over_a_minutes_tokens",
        r"request too large for",
        "users' reports of OpenAI; for Groq, zeeyado/koassistant.koplugin#106",
    ),
    Fact("unroutable", r"handle the requested parameters", "OpenRouter, Provider routing"),
    Fact("flagged", r"moderation|flagged", "OpenRouter, Errors"),
    Fact("prompt_refused", r"\bcontent_filter\b", "Azure, Content filtering"),
    Fact("prompt_refused", r"\binvalid_prompt\b", "the openai SDK, response_error.py"),
    Fact("reply_cut_short", r"output limit was reached", "users' reports of OpenAI"),
    Fact("reply_not_json", r"json_validate_failed", "users' reports of Groq"),
    Fact("needs_responses_api", r"only supported in v1/responses", "users' reports of OpenAI"),
    Fact("limit_on_tokens", r"token|\bTPM\b", "OpenAI, Anthropic and Groq, Rate limits"),
    Fact("wait", r'"retryDelay":\s*"()([\d.]+)(s)"', "Gemini: google.rpc.RetryInfo"),
    Fact(
        "wait",
        r"(?:try again|retry) in (?:(\d+)m(?!s))?([\d.]+)(ms|s)\b",
        "users' reports of OpenAI, Groq and Gemini",
    ),
    Fact("finish_refused", r"^content_filter", "the openai SDK, chat_completion.py"),
    Fact(
        "finish_refused",
        r"^(safety|recitation|blocklist|prohibited_content|spii)$",
        "Gemini, FinishReason",
    ),
    Fact(
        "finish_cut_short",
        r"^(length|max_tokens|model_length|abort|insufficient_system_resource)$",
        "the finish reasons of OpenAI, Gemini, Mistral, vLLM and DeepSeek",
    ),
    Fact(
        "responses_api_only",
        r":(gpt-|o\d).*-(pro|codex|deep-research|cyber|rosalind)\b",
        "the openai SDK, responses_model.py",
    ),
    Fact(
        "ignores_temperature",
        r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9]\b|flash-(lite-)?latest)",
        "langchain-ai/langchain-google#1897; later models and aliases are assumed to follow",
    ),
    Fact(
        "ignores_temperature_while_thinking",
        r"^deepseek:(?!deepseek-chat)",
        "api-docs.deepseek.com/guides/thinking_mode",
    ),
    Fact(
        "effort_runs_as_another",
        r"(^deepseek:|deepseek-v4).* (minimal|medium|xhigh)$",
        "api-docs.deepseek.com/guides/thinking_mode",
    ),
    Fact(
        "effort_runs_as_another",
        r"^ollama/(?!gptoss )\S+ (low|medium)$",
        "Ollama's `think`: other models think or do not, at any level",
    ),
    Fact(
        "priced_as_its_forerunner",
        r"^mistral-large-latest$",
        "genai-prices 0.4.0, which gives it the price of mistral-large-2411",
    ),
    Fact("most_output_tokens", r"meta\.llama3-(8|70)b-instruct", "users' reports of Bedrock", 2048),
    Fact("most_nullable_fields", r"^anthropic:|claude", "Anthropic, Structured outputs", 16),
    Fact("not_in_strict_enum", r'["\n]', "users' reports of OpenAI"),
)


@cache
def pattern_of(topic: Topic) -> str:
    return "|".join(f"(?:{fact.pattern})" for fact in FACTS if fact.topic == topic)


def fact_about(topic: Topic, text: str) -> Fact | None:
    return next((fact for fact, pattern in _facts_on(topic) if pattern.search(text)), None)


@cache
def _facts_on(topic: Topic) -> list[tuple[Fact, re.Pattern[str]]]:
    return [(f, re.compile(f.pattern, re.IGNORECASE)) for f in FACTS if f.topic == topic]


def wait_named_in(body: str) -> float | None:
    """Gives the seconds that an error's body asks us to wait."""
    for fact in FACTS:
        if fact.topic == "wait" and (found := re.search(fact.pattern, body, re.IGNORECASE)):
            minutes, number, unit = found.groups()
            if re.fullmatch(r"\d{1,9}(\.\d+)?", number):
                return 60 * float(minutes or 0) + float(number) / (1000 if unit == "ms" else 1)
    return None


def vendor_at(address: str) -> Vendor | None:
    """Gives the vendor that a user's own profile points at."""
    host = address.partition("//")[2].partition("/")[0]
    return next((v for v in VENDORS if v.seller and urlsplit(v.base_url).netloc == host), None)
