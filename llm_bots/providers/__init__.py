"""Providers make one call each. Retrying and the log live above them, in `llm_bots.calls`."""

from llm_bots.providers.anthropic import AnthropicProvider
from llm_bots.providers.base import (
    CallError,
    Image,
    Message,
    Options,
    Provider,
    Reply,
    Request,
    Usage,
)
from llm_bots.providers.bedrock import BedrockProvider
from llm_bots.providers.local.provider import LocalProvider
from llm_bots.providers.models import Models
from llm_bots.providers.ollama import OllamaProvider
from llm_bots.providers.openai import OpenAIProvider
from llm_bots.providers.registry import make_provider, register_provider
from llm_bots.providers.response import Response

__all__ = [
    "CallError",
    "Image",
    "Message",
    "Models",
    "Options",
    "Provider",
    "Reply",
    "Request",
    "Response",
    "Usage",
    "make_provider",
    "register_provider",
]

register_provider("openai", OpenAIProvider)
register_provider("anthropic", AnthropicProvider)
register_provider("bedrock", BedrockProvider)
register_provider("ollama", OllamaProvider)
register_provider("local", LocalProvider)
