"""Gives a model keys that say only what the page says, in place of the author's field names.

The lab's own keys are translated here too. The journal, rules, agents and exports keep the real
names. This is the one place that changes them.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from llm_bots.language import Language, current, pgettext
from llm_bots.prompt.memory import Screen

#: Each field's key, by its name. A name that it lacks is the lab's own, and stays.
Keys = Mapping[str, str]

_LONGEST_KEY = 32
_EXPLANATION = "explanation"
# A line that has gone from the screen is quoted in part. `input_1` is the lab's own name.
_MARK = re.compile(r"\[field: (?!input_\d+_*\])(\w+)(?=\]|…)")
# As `AnswerFormat.describe` writes them.
_IN_A_QUESTION = re.compile(r'(?<=")\w+(?=" \(|": )')
_EXPLAINED = re.compile(rf'("(\w+)_{_EXPLANATION}_*": [^"\n]*")\2(?=")')
_QUOTED_NAME = re.compile(r'(?<=")\w+(?=")')
_OWN_MARK = re.compile(r"(?<=\[field: )input_\d+_*(?=\])")
_ANY_MARK = re.compile(r"\[field(?=: |\]|…)")
_IN_A_COMPLAINT = re.compile(r"^\w+(?=: )", re.MULTILINE)
_EXPLAINS = re.compile(rf"(\w+_)?{_EXPLANATION}_*")
_LATIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
    | dict.fromkeys("'’", "")
)


@lru_cache(maxsize=32)
def _own_keys(_language: Language) -> dict[str, str]:
    """Give the lab's own keys in the current language, if it has usable and distinct ones."""
    said = {
        # Translators: Providers take only ASCII keys, so romanise all of these if need be.
        "answer": pgettext("JSON key, in ASCII", "answer"),
        "explanation": pgettext("JSON key, in ASCII", "explanation"),
        # Translators: A box that is filled in.
        "input": pgettext("JSON key, in ASCII", "input"),
        "message": pgettext("JSON key, in ASCII", "message"),
        "action": pgettext("JSON key, in ASCII", "action"),
        # Translators: What one does afterwards: stay or leave.
        "then": pgettext("JSON key, in ASCII", "then"),
        # Translators: The button that one presses.
        "press": pgettext("JSON key, in ASCII", "press"),
        "also_press": pgettext("JSON key, in ASCII", "also_press"),
        # Translators: How often one presses.
        "times": pgettext("JSON key, in ASCII", "times"),
        # Translators: On a keyboard.
        "key": pgettext("JSON key, in ASCII", "key"),
        "wait": pgettext("JSON key, in ASCII", "wait"),
        "drag_onto": pgettext("JSON key, in ASCII", "drag_onto"),
        # Translators: Where a drag ends.
        "to_x": pgettext("JSON key, in ASCII", "to_x"),
        "to_y": pgettext("JSON key, in ASCII", "to_y"),
        # Translators: A helper's reply to a person. It must differ from the key for "answer".
        "reply": pgettext("JSON key, in ASCII", "reply"),
        "understanding": pgettext("JSON key, in ASCII", "understanding"),
        "unclear": pgettext("JSON key, in ASCII", "unclear"),
        "suggestion": pgettext("JSON key, in ASCII", "suggestion"),
        "verdict": pgettext("JSON key, in ASCII", "verdict"),
    }
    usable: dict[str, str] = {}
    for name, text in said.items():
        if (key := _words_of(text)) and key not in (*said, "x", "y", *usable.values()):
            usable[name] = key
    return usable


def explanation_key() -> str:
    return _own_keys(current()).get(_EXPLANATION, _EXPLANATION)


def with_said_marks(text: str) -> str:
    """Translate the word in the marks of fields, which comes last since code finds them by it."""
    # Translators: A form's field, as in "[field: your_offer]".
    word = pgettext("mark in a page's text", "field")
    return text if word == "field" else _ANY_MARK.sub(lambda _: f"[{word}", text)


def keys_for(labels: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Make a key for each field from its label. A later field never changes an earlier key."""
    keys, used = {}, set(taken)
    answer, explains = _own_keys(current()).get("answer", "answer"), f"_{explanation_key()}"
    for place, (name, label) in enumerate(labels.items(), start=1):
        words = _words_of(label, answer)
        words = "" if f"_{words}".endswith(explains) else words
        key, number = words or f"{answer}_{place}", place
        while key in used:
            key, number = f"{words or answer}_{number}", number + 1
        used.add(key)
        keys[name] = key
    return keys


@lru_cache(maxsize=1024)
def _words_of(label: str, answer: str = "answer") -> str:
    """Turn a label into a key, or into "" if that is not ASCII, which some providers need."""
    letters = unicodedata.normalize("NFKD", label).casefold().translate(_LATIN)
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    key = ""
    for word in [answer, *words] if words and words[0][0].isdigit() else words:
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
        self._own = _own_keys(current())
        if self._own:  # an author's input of a live page may have such a name already
            questions = "\n".join([screen.question, *(one.question for one in screen.exchanges)])
            named = set(_IN_A_QUESTION.findall(questions)) - labels.keys()
            stems = set(map(_stem, named))
            self._own = {name: key for name, key in self._own.items() if key not in stems}
        self.keys = keys_for(labels, [*map(self._own_key, labs_own - labels.keys())])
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
                question=self._question(one.question, self._of(one.field_labels)),
                answer=self._answer(one.answer, self._of(one.field_labels)),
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
            question=self._question(screen.question, self.asked),
            answer=self._answer(screen.answer, self.keys, is_a_form=True),
            exchanges=tuple(exchanges),
        )

    def complaint(self, text: str) -> str:
        """Put keys into a page's errors, each of which begins with its field's name."""
        text = _IN_A_COMPLAINT.sub(lambda name: self.keys.get(name[0], name[0]), text)
        if self._screen.exchanges:  # and into the lab's own, about a turn
            text = _QUOTED_NAME.sub(lambda name: self._own_key(name[0]), text)
        return self._marks(text)

    def of_a_reply(self, names: Collection[str]) -> dict[str, str]:
        """Give the keys under which a reply's fields and explanations are asked for."""
        return {n: self._key(n, self.asked) for n in names if n in self.asked or self._own}

    def _of(self, names: Collection[str]) -> dict[str, str]:
        return {name: self.keys[name] for name in names}

    def _marks(self, text: str) -> str:
        """Put keys into the `[field: …]` marks.

        A field with no key was shown only for a moment and never asked for, so it loses its name.
        """
        text = _MARK.sub(
            lambda mark: f"[field: {self.keys[mark[1]]}" if mark[1] in self.keys else "[field", text
        )
        return _OWN_MARK.sub(lambda name: self._own_key(name[0]), text) if self._own else text

    def _own_key(self, name: str) -> str:
        stem = _stem(name)
        return self._own.get(stem, stem) + name[len(stem) :]

    def _key(self, name: str, keys: Keys) -> str:
        if name in keys:
            return keys[name]
        if explains := _EXPLAINS.fullmatch(name):
            explained = (explains[1] or "")[:-1]
            key = keys.get(explained) or self._own_key(explained)
            return f"{key}_{self._own_key(_EXPLANATION)}".removeprefix("_")
        return self._own_key(name)

    def _question(self, text: str, keys: Keys) -> str:
        if not (keys or self._own):
            return text
        text = _EXPLAINED.sub(lambda line: line[1] + self._key(line[2], keys), text)
        return _IN_A_QUESTION.sub(lambda name: self._key(name[0], keys), text)

    def _answer(self, text: str, keys: Keys, *, is_a_form: bool = False) -> str:
        """Put keys into a JSON answer.

        A person's form also holds what scripts filled in. Nobody was asked that, so it is dropped.
        """
        if not (text and (keys or self._own)):
            return text
        kept = {
            self._key(name, keys): value
            for name, value in json.loads(text).items()
            if name in keys or not (is_a_form and keys) or _EXPLAINS.fullmatch(name)
        }
        return json.dumps(kept, ensure_ascii=False)


def _stem(name: str) -> str:
    """Give a name without what tells it from others, as "input" for "input_2_"."""
    return re.sub(r"(_\d+)?_*$", "", name)
