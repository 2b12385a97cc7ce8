"""Turns a seat's screens into a conversation.

With full memory a prompt is the previous one plus new text, so providers can cache the rest.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from llm_bots.language import Phrase, gettext, translated
from llm_bots.prompt.examples import render_examples
from llm_bots.prompt.keys import Translation, with_said_marks
from llm_bots.prompt.memory import Screen, recall
from llm_bots.prompt.texts import Texts
from llm_bots.providers.base import Image, Message
from llm_bots.settings.shared import Asking

_MAX_ECHOED_CHARACTERS = 4000
# Translators: It stands in a prompt where a person's recruitment id has been struck out.
STRUCK_ID = Phrase("[id]")
# A shorter label, such as PC12, names a desk, and could be part of any word or number.
_SHORTEST_ID = 8
# An e-mail address, a long number, a digit among letters, or a code in capitals or hexadecimal.
_LIKE_AN_ID = re.compile(r".@.+\.|\d{6}|\d[A-Za-z]+\d|^(?=.*\d[A-Z])[A-Z\d]{11,}$|^[a-f\d-]{20,}$")
# A shorter passage costs little, and may be a result that only happens to be the same.
MIN_REPEATED_CHARACTERS = 300
_QUOTED_WORDS = 6
# Japanese and Chinese have no spaces, so that six "words" could be the whole passage.
_UNSPACED, _QUOTED_CHARACTERS = re.compile("[\u3040-\u9fff]"), 20


def ids_among(labels: Sequence[str], recruited: Sequence[str]) -> tuple[str, ...]:
    """List what may identify a person: a platform's ids, and labels that look like one."""
    found = dict.fromkeys([*recruited, *filter(_LIKE_AN_ID.search, labels)])
    return tuple(text for text in found if len(text) >= _SHORTEST_ID)


def struck(text: str, ids: Sequence[str], mark: str = STRUCK_ID) -> str:
    """Return the text with these ids struck out."""
    for one in sorted(ids, key=len, reverse=True):
        text = text.replace(one, mark)
    return text


@dataclass(frozen=True)
class Prompt:
    """The system prompt and the messages that a model is sent."""

    system: str
    messages: tuple[Message, ...]

    def asking_again(self, reply: str, complaint: str) -> "Prompt":
        """Return this prompt, followed by an unusable reply and what was wrong with it."""
        echoed = reply.strip()[:_MAX_ECHOED_CHARACTERS].encode(errors="replace").decode()
        if echoed:
            more = (Message("assistant", echoed), Message("user", complaint))
            return Prompt(self.system, (*self.messages, *more))
        # Providers refuse an empty message.
        *earlier, last = self.messages
        return Prompt(self.system, (*earlier, replace(last, text=_joined([last.text, complaint]))))

    def without(self, private: Sequence[str]) -> "Prompt":
        """Return this prompt with recruitment ids struck out, wherever a page has shown one."""
        strike = partial(struck, ids=private, mark=translated(STRUCK_ID))

        def cleaned(message: Message) -> Message:
            images = tuple(replace(image, mark=strike(image.mark)) for image in message.images)
            return Message(message.role, strike(message.text), images)

        return Prompt(strike(self.system), tuple(map(cleaned, self.messages)))


class _Transcript:
    """Gathers what a seat is shown until it answers, as providers want the sides in turn."""

    def __init__(self, texts: Texts, *, follows_marks: bool) -> None:
        self.messages: list[Message] = []
        self.unsent: list[str] = []
        self._texts = texts
        self._images: list[Image] = []
        self._num_sent_images = 0
        self._follows_marks = follows_marks
        self._last_by_mark: dict[str, Image] = {}

    def show(self, images: Sequence[Image], screen: int) -> None:
        """Attach images to the next message, each only once unless another has had its mark."""
        for image in (replace(one, mark=_inert(one.mark, self._texts)) for one in images):
            last = self._last_by_mark.get(image.mark)
            self._last_by_mark[image.mark] = image
            if self._follows_marks and last not in (None, image):
                # Translators: It follows an image's mark, such as "[image 1]".
                where = gettext("(on screen {number})", number=screen)
                self._images.append(replace(image, mark=f"{image.mark} {where}"))
            elif last != image and image not in self._images:
                self._images.append(image)

    def ask(self, question: str) -> None:
        images = tuple(self._images[self._num_sent_images :])
        text = _joined([*self.unsent, _inert(question, self._texts)])
        self.messages.append(Message("user", text, images))
        self.unsent, self._num_sent_images = [], len(self._images)

    def recall(self, question: str, answer: str) -> None:
        if answer:
            self.ask(question)
            self.messages.append(Message("assistant", answer))
        elif question:
            self.unsent.append(self._texts.say("unanswered"))


def build_prompt(
    screens: Sequence[Screen],
    persona: str,
    texts: Texts,
    asking: Asking,
    *,
    explains: bool,
    private: Sequence[str] = (),
) -> Prompt:
    """Build the prompt that asks the question of the last screen."""
    instructions = list(
        dict.fromkeys(b.text for screen in screens for b in screen.blocks if b.is_instructions)
    )
    system = [
        texts.say("system"),
        *(
            texts.say("instructions", number=number, text=_inert(text, texts))
            for number, text in enumerate(instructions, start=1)
        ),
        *texts.additions.get("", ()),
        # Last, so that what comes before it is the same for every seat.
        texts.say("persona", persona=persona) if persona else "",
    ]
    repeats = Repeats(texts)
    transcript = _Transcript(texts, follows_marks=asking.script_rules > 1)
    examples = dict(texts.examples)
    for number, screen in enumerate(recall(screens, asking.memory), start=1):
        is_current, keys = screen is screens[-1], None
        if not asking.sends_field_names:
            translation = Translation(screen, private)
            screen, keys = translation.screen(), translation.keys
        blocks = [
            texts.say("instructions_shown", number=instructions.index(block.text) + 1)
            if block.is_instructions
            else with_said_marks(_inert(block.text, texts))
            for block in screen.blocks
        ]
        title = f"# {_inert(screen.title, texts)}" if screen.title else ""
        # A page that marks its instructions has said what repeats. The rest is this round's
        # situation, even if an earlier round happened to have the same.
        if not any(block.is_instructions for block in screen.blocks):
            blocks = repeats.shorten(number, blocks)
        page = _joined([title, *blocks])
        transcript.unsent.append(texts.say("screen", number=number, text=page))
        transcript.unsent += texts.additions.get(screen.page, ())
        transcript.show(screen.images, number)
        for exchange in screen.exchanges:
            if news := with_said_marks(_inert("\n".join(exchange.news), texts)):
                transcript.unsent.append(texts.say("talk_news", number=number, text=news))
            transcript.show(exchange.images, number)
            transcript.recall(exchange.question, exchange.answer)
        if screen.question and not screen.is_turn and screen.page in examples:
            shown = render_examples(examples.pop(screen.page), keys, with_reasons=explains)
            transcript.unsent += [texts.say("examples", examples=shown)] if shown else []
        if is_current:
            transcript.ask(screen.question)
        else:
            transcript.recall(screen.question, screen.answer)
    return Prompt(_joined(system), tuple(transcript.messages))


def _joined(parts: Sequence[str]) -> str:
    return "\n\n".join(part for part in parts if part)


def _inert(text: str, texts: Texts) -> str:
    """Escape the prompt's own tags, so that no participant's text can speak as the study."""
    if "<" not in text:
        return text
    tags = [r"screen\b", r"instructions\b"]
    for name in ("screen", "instructions", "talk_news") if texts.language else ():
        tags += map(re.escape, re.findall(r"</\s*([^<>]+?)\s*>", texts.wrapper[name]))
    return re.sub(rf"<(?=\s*/?\s*(?:{'|'.join(tags)}))", "&lt;", text, flags=re.IGNORECASE)


class Repeats:
    """Sends a long passage once, and points back to it where a later screen has it again."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._sent: dict[str, list[tuple[int, Sequence[str | None], int]]] = {}

    def shorten(self, number: int, blocks: Sequence[str]) -> list[str]:
        """Replace each long run of blocks that an earlier screen has with a pointer to it."""
        shortened: list[str] = []
        in_full: list[str | None] = []
        while (position := len(in_full)) < len(blocks):
            earlier, length = self._longest_run(blocks, position)
            run = blocks[position : position + length]
            if sum(map(len, run)) < MIN_REPEATED_CHARACTERS:
                shortened.append(blocks[position])
                in_full.append(blocks[position])
                continue
            words = " ".join(run).split()
            start, end = " ".join(words[:_QUOTED_WORDS]), " ".join(words[-_QUOTED_WORDS:])
            if self._texts.language and _UNSPACED.search(start + end):
                start, end = start[:_QUOTED_CHARACTERS], end[-_QUOTED_CHARACTERS:]
            shortened.append(self._texts.say("repeated", number=earlier, start=start, end=end))
            in_full += [None] * length
        for position, block in enumerate(in_full):
            if block is not None:
                self._sent.setdefault(block, []).append((number, in_full, position))
        return shortened

    def _longest_run(self, blocks: Sequence[str], position: int) -> tuple[int, int]:
        best = (0, 0)
        for number, earlier, start in self._sent.get(blocks[position], ()):
            length = 0
            for old, new in zip(earlier[start:], blocks[position:], strict=False):
                if old != new:
                    break
                length += 1
            if length > best[1]:
                best = (number, length)
        return best
