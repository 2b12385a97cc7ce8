"""Turns a seat's screens into a conversation.

With full memory a prompt is the previous one plus new text, so providers can cache the rest.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from llm_bots.config import Asking
from llm_bots.prompt.examples import render_examples
from llm_bots.prompt.memory import Screen, recall
from llm_bots.prompt.repeats import Repeats
from llm_bots.prompt.texts import Texts
from llm_bots.providers.base import Message

_MAX_ECHOED_CHARACTERS = 4000
# A shorter label, such as PC12, names a desk, and could be part of any word or number.
_SHORTEST_ID = 8


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: tuple[Message, ...]

    def asking_again(self, reply: str, complaint: str) -> "Prompt":
        """This prompt, then a reply that could not be used and what was wrong with it."""
        echoed = reply.strip()[:_MAX_ECHOED_CHARACTERS].encode(errors="replace").decode()
        if echoed:
            more = (Message("assistant", echoed), Message("user", complaint))
            return Prompt(self.system, (*self.messages, *more))
        # Providers refuse an empty message.
        *earlier, last = self.messages
        return Prompt(self.system, (*earlier, Message("user", _joined([last.text, complaint]))))

    def without(self, private: Sequence[str]) -> "Prompt":
        """With recruitment ids struck out, wherever a page has shown one."""
        ids = sorted((text for text in private if len(text) >= _SHORTEST_ID), key=len, reverse=True)

        def strike(text: str) -> str:
            for one in ids:
                text = text.replace(one, "[id]")
            return text

        return Prompt(
            strike(self.system), tuple(Message(m.role, strike(m.text)) for m in self.messages)
        )


def build_prompt(
    screens: Sequence[Screen], persona: str, texts: Texts, asking: Asking, *, explains: bool
) -> Prompt:
    """The prompt that asks the question of the last screen."""
    instructions = list(
        dict.fromkeys(b.text for screen in screens for b in screen.blocks if b.is_instructions)
    )
    system = [
        texts.say("system"),
        *(
            texts.say("instructions", number=number, text=_inert(text))
            for number, text in enumerate(instructions, start=1)
        ),
        *texts.additions.get("", ()),
        # Last, so that what comes before it is the same for every seat.
        texts.say("persona", persona=persona) if persona else "",
    ]
    repeats = Repeats(texts)
    messages: list[Message] = []
    unsent: list[str] = []
    examples = dict(texts.examples)
    for number, screen in enumerate(recall(screens, asking.memory), start=1):
        blocks = [
            texts.say("instructions_shown", number=instructions.index(block.text) + 1)
            if block.is_instructions
            else _inert(block.text)
            for block in screen.blocks
        ]
        title = f"# {_inert(screen.title)}" if screen.title else ""
        # A page that marks its instructions has said what repeats. The rest is this round's
        # situation, even if an earlier round happened to have the same.
        if not any(block.is_instructions for block in screen.blocks):
            blocks = repeats.shorten(number, blocks)
        page = _joined([title, *blocks])
        unsent.append(texts.say("screen", number=number, text=page))
        unsent += texts.additions.get(screen.page, ())
        if screen.question and screen.page in examples:
            shown = render_examples(examples.pop(screen.page), with_reasons=explains)
            unsent.append(texts.say("examples", examples=shown))
        if screen.answer or screen is screens[-1]:
            messages.append(Message("user", _joined([*unsent, _inert(screen.question)])))
            unsent = []
            if screen.answer:
                messages.append(Message("assistant", screen.answer))
        elif screen.question:
            unsent.append(texts.say("unanswered"))
    return Prompt(_joined(system), tuple(messages))


def _joined(parts: Sequence[str]) -> str:
    return "\n\n".join(part for part in parts if part)


def _inert(text: str) -> str:
    """What a participant typed must not be able to close its screen and speak as the study."""
    return re.sub(r"<(?=\s*/?\s*(?:screen|instructions)\b)", "&lt;", text, flags=re.IGNORECASE)
