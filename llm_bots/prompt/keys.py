"""Gives a model keys that say only what the page says, in place of the author's field names.

The journal, rules, agents and exports keep the real names. This is the one place that changes them.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from llm_bots.prompt.memory import Screen

#: Each field's key, by its name. A name that it lacks is the lab's own, and stays.
Keys = Mapping[str, str]

_LONGEST_KEY = 32
_EXPLANATION = "explanation"
# A line that has gone from the screen is quoted in part. `input_1` is the lab's own name.
_MARK = re.compile(r"\[field: (?!input_\d+_*\])(\w+)(?=\]|…)")
# As `AnswerFormat.describe` writes them.
_IN_A_QUESTION = re.compile(r'(?<=")\w+(?=" \(|": )|(?<=a short explanation of ")\w+(?=")')
_IN_A_COMPLAINT = re.compile(r"^\w+(?=: )", re.MULTILINE)
_EXPLAINS = re.compile(rf"(\w+_)?{_EXPLANATION}_*")
_LATIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
    | dict.fromkeys("'’", "")
)


def keys_for(labels: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Make a key for each field from its label. A later field never changes an earlier key."""
    keys, used = {}, set(taken)
    for place, (name, label) in enumerate(labels.items(), start=1):
        words = _words_of(label)
        key, number = words or f"answer_{place}", place
        while key in used:
            key, number = f"{words or 'answer'}_{number}", number + 1
        used.add(key)
        keys[name] = key
    return keys


@lru_cache(maxsize=1024)
def _words_of(label: str) -> str:
    """Turn a label into a key, or into "" if that is not ASCII, which some providers need."""
    letters = unicodedata.normalize("NFKD", label).casefold().translate(_LATIN)
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    key = ""
    for word in ["answer", *words] if words and words[0][0].isdigit() else words:
        if len(key) + len(word) >= _LONGEST_KEY:
            key = re.sub(r"(_[a-z]{1,3})+$", "", key)  # so that it does not end in "of_the"
            break
        key = f"{key}_{word}" if key else word
    return key if key.isascii() and not _EXPLAINS.fullmatch(key) else ""


class Translation:
    """Replaces field names with keys in one screen and all that has happened on it."""

    def __init__(self, screen: Screen, private: Sequence[str] = ()) -> None:
        """Choose the screen's keys, using none of the words in `private`."""
        labels, labs_own = dict(screen.field_labels), set[str]()
        for exchange in screen.exchanges:
            labels |= {n: text for n, text in exchange.field_labels.items() if n not in labels}
            if exchange.field_labels:
                labs_own.update(_IN_A_QUESTION.findall(exchange.question or screen.question))
        for text in private:
            labels = {name: label.replace(text, "") for name, label in labels.items()}
        self._screen = screen
        self.keys = keys_for(labels, labs_own - labels.keys())
        #: The keys of the screen's question. A turn asks only for the fields that it has listed.
        self.asked = self.keys
        if screen.is_turn:
            self.asked = self._of(screen.exchanges[-1].field_labels if screen.exchanges else ())

    def screen(self) -> Screen:
        screen = self._screen
        if not (self.keys or screen.exchanges):
            return screen
        exchanges = (
            replace(
                one,
                news=tuple(map(self._marks, one.news)),
                question=_question(one.question, self._of(one.field_labels)),
                answer=_answer(one.answer, self._of(one.field_labels)),
            )
            for one in screen.exchanges
        )
        blocks = (
            replace(block, text=self._marks(block.text)) if "[field: " in block.text else block
            for block in screen.blocks
        )
        return replace(
            screen,
            blocks=tuple(blocks),
            question=_question(screen.question, self.asked),
            answer=_answer(screen.answer, self.keys, is_a_form=True),
            exchanges=tuple(exchanges),
        )

    def complaint(self, text: str) -> str:
        """Put keys into a page's errors, each of which begins with its field's name."""
        return self._marks(_IN_A_COMPLAINT.sub(lambda n: self.keys.get(n[0], n[0]), text))

    def _of(self, names: Collection[str]) -> dict[str, str]:
        return {name: self.keys[name] for name in names}

    def _marks(self, text: str) -> str:
        """Put keys into the `[field: …]` marks.

        A field with no key was shown only for a moment and never asked for, so it loses its name.
        """
        return _MARK.sub(
            lambda mark: f"[field: {self.keys[mark[1]]}" if mark[1] in self.keys else "[field", text
        )


def _key(name: str, keys: Keys) -> str:
    if name in keys:
        return keys[name]
    if explains := _EXPLAINS.fullmatch(name):
        explained = (explains[1] or "")[:-1]
        return f"{keys.get(explained, explained)}_{_EXPLANATION}".removeprefix("_")
    return name


def _question(text: str, keys: Keys) -> str:
    return _IN_A_QUESTION.sub(lambda name: _key(name[0], keys), text) if keys else text


def _answer(text: str, keys: Keys, *, is_a_form: bool = False) -> str:
    """Put keys into a JSON answer.

    A person's form also holds what scripts filled in, which nobody was asked, so that is dropped.
    """
    if not (text and keys):
        return text
    kept = {
        _key(name, keys): value
        for name, value in json.loads(text).items()
        if name in keys or not is_a_form or _EXPLAINS.fullmatch(name)
    }
    return json.dumps(kept, ensure_ascii=False)
