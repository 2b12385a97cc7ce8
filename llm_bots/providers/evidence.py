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
# English has about four characters a token, and most other languages have fewer.
MOST_CHARACTERS_PER_TOKEN = 8
# About 3,000 tokens. Below this, no usual window is outgrown by enough to tell.
LONG_PROMPT_CHARACTERS = 12_000

_RUN = re.compile(r"(\W)\1+")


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


class PartialReadGuard:
    """Notices a server that answers after reading only part of a long prompt."""

    def __init__(self) -> None:
        self._placeholder_counts: set[int] = set()

    def inspect(self, request: Request, reply: Reply) -> None:
        """Raise an overflow if the server counted far too few tokens for the prompt."""
        read = reply.usage.input_tokens
        if not read or read in self._placeholder_counts:
            return
        texts = (request.system, *(message.text for message in request.messages))
        if sum(map(len, texts)) <= read * MOST_CHARACTERS_PER_TOKEN:
            return
        # Padding and ruled lines take few tokens.
        characters = sum(len(_RUN.sub(r"\1", text)) for text in texts)
        if characters <= read * MOST_CHARACTERS_PER_TOKEN:
            return
        if characters < LONG_PROMPT_CHARACTERS:
            # Too low even for a prompt that fits: this server reports a fixed number.
            self._placeholder_counts.add(read)
            return
        raise CallError(
            "overflow",
            f"The server read {read:,} tokens of a prompt of about {characters // 4:,}, so the "
            "model did not see all of it. Enlarge the server's context window (for Ollama, use "
            "ollama:NAME), or shorten llm_memory.",
            sent=reply.sent,
            raw=reply.raw,
            usage=reply.usage,
        )
