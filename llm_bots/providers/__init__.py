"""Providers make one call each. Retrying and the log live above them, in `llm_bots.calls`."""

from llm_bots.providers.anthropic import AnthropicProvider
from llm_bots.providers.base import CallError as CallError
from llm_bots.providers.base import Image as Image
from llm_bots.providers.base import Message as Message
from llm_bots.providers.base import Options as Options
from llm_bots.providers.base import Provider as Provider
from llm_bots.providers.base import Reply as Reply
from llm_bots.providers.base import Request as Request
from llm_bots.providers.base import Usage as Usage
from llm_bots.providers.bedrock import BedrockProvider
from llm_bots.providers.local.provider import LocalProvider
from llm_bots.providers.models import Models as Models
from llm_bots.providers.ollama import OllamaProvider
from llm_bots.providers.openai import OpenAIProvider
from llm_bots.providers.registry import make_provider as make_provider
from llm_bots.providers.registry import register_provider as register_provider
from llm_bots.providers.response import Response as Response

register_provider("openai", OpenAIProvider)
register_provider("anthropic", AnthropicProvider)
register_provider("bedrock", BedrockProvider)
register_provider("ollama", OllamaProvider)
register_provider("local", LocalProvider)
