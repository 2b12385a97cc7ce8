"""Reads a participant's page from its HTML, and fills in its form."""

import re
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from benchmarks.storm.records import Sight
from tests.beauty_contest.stand_in import quiz_winner

_ADDRESS = re.compile(r"/p/(\w+)/\w+/(\w+)/(\d+)")
_ABOUT_PARTNERS = re.compile(
    r"(?:The other (?:\d+ )?participants? (?:is|are) (?:an? |people|AI|computer)"
    r"|Of the other \d+ participants,|(?:One place that was|\d+ places) meant for"
    r"|Every place is again held)[^.]*\."
)
_CREDITS = re.compile(
    r"(?:You|In your place, [\w ]+?) offered \d+|(?:offers you|were offered|were sent) \d+"
    r"|This offer was made by [^.]*|In period \d+, (?:you|in your place [\w ]+?|[\w ]+?) chose"
    r"|In this round, [\w ]+? decided in a place"
    r"|Your number [\d.]+ (?=The other numbers|Average|Result|Number of)"
    r"|Number [\d.]+ Chosen in your place"
)
_PERIOD = re.compile(r"Period (\d+) of")
_SOCKETS = re.compile(r'(?:data-socket(?:-url)?=|makeReconnectingWebSocket\()"(/[^"]+)"')
_SECONDS_LEFT = re.compile(r"remainingTimeoutSeconds = (-?[\d.]+)")
_LIMIT = re.compile(r"(?:wait ends in|others waiting for|goes on after) (\d+) ([sm])")
_REFUSALS = {
    "unmatched": "Too few others came",
    "surplus": "All places have been taken",
    "closed": "The study has closed",
}


class Page:
    def __init__(self, url, status, html, asked_at, seen_at):
        self.url = url
        self.sockets = [unescape(path) for path in _SOCKETS.findall(html)]
        self._tree = LexborHTMLParser(html)
        watch = self._tree.css_first("#llm-watch[data-told]")
        self._told = {"llm_told": watch.attributes["data-told"]} if watch else {}
        box = self._tree.css_first("#llm-help")
        #: The kind of help on the page, and the address that its script asks.
        self.help = box and (box.attributes["data-mode"], box.attributes["data-address"])
        self._tree.strip_tags(["script", "style"])
        self.text = _words(self._tree.body)
        self.is_corrected = bool(self._tree.css_first("#llm-changed"))
        self.has_errors = bool(self._tree.css_first(".otree-form-errors"))
        address, seconds = _ADDRESS.search(url), _SECONDS_LEFT.search(html)
        code, name, index = address.groups() if address else ("", "", 0)
        debriefing = _words(self._tree.css_first("#debriefing"))
        self.sight = Sight(
            asked_at,
            seen_at,
            self._kind(status),
            code,
            name,
            int(index),
            seconds_left=float(seconds[1]) if seconds else None,
            told=sorted(set(_ABOUT_PARTNERS.findall(self.text.replace(debriefing, "")))),
            credits=self._credits(),
            period=int(period[1]) if (period := _PERIOD.search(self.text)) else 0,
            total=_words(self._tree.css_first("#total")),
            completion=_words(self._tree.css_first("#completion")),
            limit=self._limit(),
            refusal=next((why for why, words in _REFUSALS.items() if words in self.text), ""),
            lacks_decision="The other participant made no decision" in self.text,
        )

    def _kind(self, status):
        if status == 202:
            return "lobby"
        if self._tree.css_first(".otree-wait-page"):
            return "wait"
        return "form" if self._tree.css_first("#form .otree-btn-next") else "end"

    def _credits(self):
        """None where the page says that its values rest on an answer that nobody gave."""
        is_disowned = self._tree.css_first("#llm-spoiled")
        return [] if is_disowned else [words.strip() for words in _CREDITS.findall(self.text)]

    def _limit(self):
        found = _LIMIT.search(self.text)
        return int(found[1]) * (60 if found[2] == "m" else 1) if found else None

    def hidden_inputs(self):
        """With the one that the page's script adds."""
        inputs = (each.attributes for each in self._tree.css("#form input[type=hidden][name]"))
        return {each["name"]: each.get("value") or "" for each in inputs} | self._told

    def kind_of(self, name):
        """An input's type, or else the control's tag."""
        control = self._tree.css_first(f'#form [name="{name}"]')
        return control.attributes.get("type") or control.tag

    def fill_in(self, draws, declines=False, fails_quiz=False):
        """A value for each visible field, drawn from those that the page allows."""
        fields = {}
        for control in self._tree.css("#form [name]"):
            if control.attributes.get("type") != "hidden":
                fields.setdefault(control.attributes["name"], []).append(control)
        values = {name: self._draw(controls, draws) for name, controls in fields.items()}
        for name in values.keys() & {"consent", "consents"}:
            values[name] = str(not declines)
        if "quiz_winner" in values:
            winner = quiz_winner(self.text)
            values["quiz_winner"] = min({*"XYZ"} - {winner}) if fails_quiz else winner
        return values

    def _draw(self, controls, draws):
        first = controls[0]
        options = first.css("option") if first.tag == "select" else controls
        if first.tag == "select" or first.attributes.get("type") in ("radio", "checkbox"):
            return draws.choice([v for each in options if (v := each.attributes.get("value"))])
        if first.tag == "textarea":
            return f"Remark {draws.randrange(1000)}, with “quotes” & a comma"
        low = int(float(first.attributes.get("min") or 0))
        high = int(float(first.attributes.get("max") or low + 9))
        # A page need not state its limits, and the least is what they are most likely to allow.
        return str(low if self.has_errors else draws.randint(low, high))


def _words(node):
    return " ".join(node.text(separator=" ").split()) if node else ""
