"""Holds a reply against what was asked for. The data would otherwise carry a false label."""

import re
from collections import Counter

from llm_bots.providers.base import CallError, Provider, Reply, Request
from llm_bots.providers.profiles import PROFILES_FILE
from llm_bots.providers.remote import RemoteProvider

# Some servers count an empty block of thought as a few tokens.
_EMPTY_THOUGHT_TOKENS = 8
# Such a name stands for whichever model the vendor or a router chooses.
_ANY_MODEL = re.compile(r"^openrouter/|@preset/|^(auto|default)$|router$")
_ANY_OF_A_FAMILY = re.compile(r"-(latest|turbo-preview)$|deepseek-(chat|reasoner)$")
_SIZES = {"nano", "mini", "lite", "flash", "small", "medium", "large", "pro"}


def same_model(asked: str, answered: str) -> bool:
    """Tells whether one name can be the other with a date, an owner or a quantisation."""
    asked = asked.lower()
    ours, theirs = _words(asked), _words(answered.lower())
    if not (ours and theirs) or _ANY_MODEL.search(asked):
        return True
    if _ANY_OF_A_FAMILY.search(asked):
        family = next(iter(ours)).removeprefix("chat")
        return family in answered.lower() and ours.keys() & _SIZES <= theirs.keys()
    is_within = ours <= theirs or theirs <= ours
    return is_within and ours.keys() & _SIZES == theirs.keys() & _SIZES


def _words(name: str) -> Counter[str]:
    # Less its owner, and a router's or Ollama's way of running it, such as :nitro.
    name = re.sub(r":[a-z]+$", "", re.split(r"[/\\]", name)[-1])
    name = re.sub(r"(?<![\d.])(\d)-(\d)(?![\d.b])", r"\1.\2", name)  # claude-haiku-4-5
    words = re.findall(r"\d+(?:\.\d+)?|[a-z]+", name)
    return Counter(word.removesuffix(".0") for word in words if word != "latest")


def as_labelled(provider: Provider, request: Request, reply: Reply) -> Reply:
    """Gives the reply, unless it shows that another model answered, or that one thought unasked."""
    answered, thought = reply.model_version.partition(" via ")[0], reply.usage.reasoning_tokens
    is_checked = isinstance(provider, RemoteProvider) and provider.profile.check_model
    if is_checked and not same_model(provider.name, answered):
        problem = (
            f"{answered} answered in place of {provider.name}. Load that model, or name the one "
            f"that answers. If the two are one model, set check_model = false in {PROFILES_FILE}."
        )
    elif request.options.effort == "none" and (
        thought > _EMPTY_THOUGHT_TOKENS if thought else reply.thinking.strip()
    ):
        spent = f" for {thought:,} tokens" if thought else ""
        problem = (
            f"llm_effort='none': the model thought{spent} all the same. Leave it unset, or turn "
            "thinking off on the server."
        )
    else:
        return reply
    raise CallError.of_reply(reply, problem)
