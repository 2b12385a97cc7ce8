"""Adds the help box and the record of typing to a person's page, and answers the box."""

import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

from llm_bots._base.csv_files import encodable
from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.calls.record import now
from llm_bots.errors import LabError
from llm_bots.journal import decisions, helps, screens, seats
from llm_bots.journal.helps import Help
from llm_bots.journal.seats import Seat
from llm_bots.kit.authors import delegate_of
from llm_bots.kit.kinds import named
from llm_bots.language import gettext, number_text
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.access.entrances import Notice, speak_to
from llm_bots.otree_internals.hooks import timers, watching
from llm_bots.otree_internals.hooks.drawing import OutgoingPage
from llm_bots.otree_internals.hooks.page_events import Posted
from llm_bots.page.view import Field
from llm_bots.server import resending
from llm_bots.settings.agents import kind_of

PATH = "/llm_bots/help"
MAX_CHARACTERS = 2000
_KEPT_SECONDS = 15
_MAX_DELEGATIONS = 3
# A question that gets no reply is not used up, but its calls may still be paid for.
_MAX_FAILED_QUESTIONS = 10


def additions(wake: Callable[[], None], page: OutgoingPage) -> tuple[str, str]:
    """Return the HTML for above a page's form, and for its end. No model ever reads it."""
    config = page.player.session.config
    is_used = config.get("llm_help", "none") != "none" or config.get("llm_record_typing")
    seat = seats.find(page.player.participant.code) if is_used and page.is_for_a_browser else None
    if seat is None:
        return "", ""
    handed_over = _last_delegation(seat) if config["llm_help"] == "delegate" else ""
    if not (shown := page.read()).form:
        return handed_over, ""
    typing = Notice("typing", {}).html() if config["llm_record_typing"] else ""
    if not (seat.has_help and shown.is_decision and _fields(seat, page.page_index)):
        return handed_over, typing
    mode, model = config["llm_help"], config["llm_help_model"]
    if mode == "advice" and not helps.of_page(seat.participant_code, page.page_index):
        helps.add(
            Help(seat.participant_code, page.page_index, seat.session_code, mode, model=model)
        )
        wake()
    context = {
        "mode": mode,
        "helper": named(kind_of(model)),
        "address": f"{PATH}/{seat.participant_code}/{page.page_index}",
        "is_first": _awaits_first_choice(seat, page.page_index, config),
        "has_chosen": mode == "advice" and config["llm_help_first_choice"],
        "reads": kind_of(model) == "llm",
        "most": MAX_CHARACTERS,
    }
    # Apart from the box's template, which a project may have replaced.
    words = (
        f'<data id="llm-help-words" value="{escape(json.dumps(_words_of_the_box(mode)))}"></data>'
    )
    return handed_over + words + Notice("help", context).html(), typing


def _words_of_the_box(mode: str) -> dict[str, str]:
    """Return what the box's script says, such as for each state of a request."""
    by_mode = {
        "advice": {
            "wanted": gettext("The suggestion is on its way. You need not wait for it."),
            "failed": gettext("No suggestion has come. Please decide without one."),
        },
        "chat": {
            "wanted": gettext("The reply is on its way. You need not wait for it."),
            "failed": gettext("No reply has come. This question is not counted."),
        },
        "delegate": {
            "wanted": gettext("It is deciding. Until it has, you can still decide yourself."),
            "failed": gettext("It made no decision. Please decide yourself."),
            "given": gettext("It has chosen."),
        },
    }
    return by_mode[mode] | {
        "asked": gettext("You: {text}"),
        "left": gettext("Questions left: {count}"),
        "unreached": gettext("The lab could not be reached. Please try again."),
    }


def _in_words(answer: Mapping[str, object], blank: str) -> list[str]:
    """Return a line for each field of a helper's answer."""

    def shown(value: object) -> object:
        if isinstance(value, bool):
            return gettext("Yes") if value else gettext("No")
        return blank if value is None else number_text(value) if type(value) is float else value

    return [f"{label} → {shown(value)}" for label, value in answer.items()]


def _last_delegation(seat: Seat) -> str:
    """Return HTML on who made the person's last decision and why, if they handed it over."""
    made = decisions.latest(seat.participant_code) if seat.has_help else None
    if not (made and (author := delegate_of(made))):
        return ""
    rows = helps.of_page(seat.participant_code, made.page_index)
    chosen = next((row.answer for row in reversed(rows) if row.state == "given"), {})
    choices = _in_words(chosen, gettext("Left empty"))
    context = {"who": author.who, "choices": [*map(encodable, choices)], "reason": author.reason}
    return Notice("delegated", context).html()


def _fields(seat: Seat, page_index: int) -> list[Field]:
    return [Field.from_json(one) for one in screens.fields_by_page(seat).get(page_index) or ()]


def _awaits_first_choice(seat: Seat, page_index: int, config: Mapping[str, Any]) -> bool:
    kinds = {row.kind for row in helps.of_page(seat.participant_code, page_index)}
    return bool(config["llm_help_first_choice"]) and kinds == {"advice"}


def take_first_choice(form: Posted) -> Any:
    """Keep a person's own first answer, and return the page again, now with the advice."""
    participant, index = form.page.participant, form.page.page_index
    config = participant.session.config
    is_asked = config.get("llm_help_first_choice") and not form.data.get("timeout_happened")
    seat = seats.find(participant.code) if is_asked else None
    if seat is None or not _awaits_first_choice(seat, index, config):
        return None
    fields = _fields(seat, index)
    posted = {f.name: form.data[f.name] for f in fields if form.data.get(f.name)}
    try:
        ticks = {f.name: True for f in fields if f.kind == "checkbox" and f.name in posted}
        AnswerFormat(fields, "none").from_values({**posted, **ticks})
    except UnreadableAnswer:
        return None  # oTree says what is wrong with it
    place = (seat.participant_code, index, seat.session_code)
    helps.add(Help(*place, "first_choice", state="given", posted=posted))
    return resending.show_again(seat, form.page)


def keep_time_for_delegates(wanted: Sequence[Help]) -> None:
    """Extend the timers of people who wait for a delegate, so that they can still decide."""
    for row in (row for row in wanted if row.kind == "delegate"):
        participant = participants.find(row.participant_code)
        left = timers.seconds_left(participant)
        is_there = participants.page_index(participant) == row.page_index
        if is_there and left is not None and left < _KEPT_SECONDS:
            timers.extend(participant, _KEPT_SECONDS - left)
            watching.announce(row.session_code)


def respond(wake: Callable[[], None], code: str, index: int, text: str | None) -> dict[str, Any]:
    """Return what the box is to show. `text` is a new question, or what to delegate."""
    seat = seats.find(code)
    is_there = seat and seat.kind == "human" and participants.progress_of(code).page_index == index
    if not (seat and is_there and seat.has_help):
        return {"is_over": True}
    participant = participants.find(code)
    speak_to(participant)
    config = participant.session.config
    mode = config["llm_help"]
    if text is not None:
        _ask(seat, index, text.strip(), config)
        wake()
    rows = [row for row in helps.of_page(code, index) if row.kind == mode]
    if _awaits_first_choice(seat, index, config):
        rows = []
    for row in rows:
        if row.state == "given" and not row.shown_at:
            helps.update(row, shown_at=now())
    shown = [
        {"state": row.state, "asked": row.asked, "answer": row.answer}
        | {"lines": _in_words(row.answer or {}, gettext("Leave it empty"))}
        | {"reason": row.reasoning if row.state == "given" else ""}
        for row in rows
    ]
    return {"rows": shown, "left": _left(rows, config)}


def _left(rows: list[Help], config: Mapping[str, Any]) -> int:
    """Return how many more requests the person can make on their page."""
    if config["llm_help"] != "chat":
        return _MAX_DELEGATIONS - len(rows) if config["llm_help"] == "delegate" else 0
    failed = sum(row.state == "failed" for row in rows)
    return (
        config["llm_help_questions"] - len(rows) + failed if failed < _MAX_FAILED_QUESTIONS else 0
    )


def _ask(seat: Seat, index: int, text: str, config: Mapping[str, Any]) -> None:
    mode, earlier = config["llm_help"], helps.of_page(seat.participant_code, index)
    if kind_of(config["llm_help_model"]) != "llm":
        text = ""  # a rule reads no instructions
    if any(row.asked == text and row.state != "failed" and not row.shown_at for row in earlier):
        return  # the same request again, before its answer has been seen
    if _left(earlier, config) <= 0 or not screens.asks_a_decision(seat, index):
        raise LabError(gettext("No more help can be given on this page."))
    if any(row.state == "wanted" for row in earlier):
        raise LabError(gettext("Please wait for the last reply."))
    if len(text) > MAX_CHARACTERS or (mode == "chat" and not text):
        raise LabError(
            gettext("Please write between 1 and {most} characters.", most=MAX_CHARACTERS)
        )
    if mode == "delegate" and seat.told_is_stale:
        raise LabError(
            gettext("Who you are with may have changed. Please load this page again first.")
        )
    place = (seat.participant_code, index, seat.session_code)
    helps.add(Help(*place, mode, len(earlier), asked=text, model=config["llm_help_model"]))
