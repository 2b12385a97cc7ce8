"""Offers the pages that most experiments have, from which a game derives its own."""

from html import escape
from typing import Any

from otree.api import models, widgets

from llm_bots._base.apps import app_folder, app_of
from llm_bots.checks import Config
from llm_bots.kit.question import Question
from llm_bots.language import Phrase, translated
from llm_bots.otree_internals.hooks import schedules
from llm_bots.otree_internals.hooks.timeouts import open_unused_links
from llm_bots.otree_internals.pages import Page
from llm_bots.seating.assignment import seat_of
from llm_bots.seating.standing import ENDINGS_BY_STATUS, end_part


def is_person(player: Any) -> bool:
    """Says whether a person holds this player's seat at the moment."""
    return seat_of(player.participant).kind == "human"


def takes_part(player: Any) -> bool:
    """Says whether the player is still taking part, which someone who has not consented is not."""
    return player.participant.status not in ENDINGS_BY_STATUS


def num_rounds(player: Any) -> int:
    """Gives the `NUM_ROUNDS` of this player's session.

    It can be read anywhere, also in an export.
    """
    return schedules.num_rounds(app_of(player), player.session.config)


class TimedPage(Page):
    """Takes its time limit from a setting of the session. With 0, there is none.

    oTree's `timeout_seconds` on a page takes the setting's place.
    """

    timer_setting = "decision_seconds"
    #: False leaves machines untimed, as their calls have limits of their own and may queue.
    times_machines = True

    @classmethod
    def get_timeout_seconds(cls, player: Any) -> Any:
        if cls.timeout_seconds is not None:
            return cls.timeout_seconds
        seconds = player.session.config.get(cls.timer_setting)
        return seconds if seconds and (cls.times_machines or is_person(player)) else None


class ReadingPage(TimedPage):
    """Shows a page on which nothing is decided, such as instructions."""

    is_decision = False
    timer_setting = "reading_seconds"


class SurveyPage(ReadingPage):
    """Asks for its `form_fields` once, in the last round.

    With no template of its own, it has the app's `SurveyPage.html`, or else a plain one.
    """

    form_model: Any = "player"
    template_name: Any = None
    title: str = Phrase("Some questions")

    def __init_subclass__(cls) -> None:
        app = app_of(cls)
        if "template_name" not in vars(cls):
            names = (f"{cls.__name__}.html", "SurveyPage.html")
            found = (f"{app}/{name}" for name in names if any(app_folder(app).rglob(name)))
            cls.template_name = next(found, "llm_bots/Survey.html")

    @classmethod
    def is_scheduled(cls, config: Config, round_number: int) -> bool:
        return round_number == schedules.num_rounds(app_of(cls), config)


def consent_field() -> Any:
    """Makes the player's field for a `ConsentPage`."""
    choices = [[True, Phrase("I agree")], [False, Phrase("I do not agree")]]
    label = Phrase("Do you agree to take part?")
    return models.BooleanField(label=label, choices=choices, widget=widgets.RadioSelect)


class ConsentPage(ReadingPage):
    """Asks people for their consent, and ends the part of anyone who does not give it."""

    form_model: Any = "player"
    form_fields = ["consent"]
    # Not `reading_seconds`: a lab opens this page long before anyone sits down.
    timer_setting = "arrival_seconds"
    is_displayed = staticmethod(is_person)

    @classmethod
    def after_submitting(cls, player: Any, timeout_happened: bool) -> None:
        named = [name for name in cls.form_fields if name in ("consent", "consents")]
        # Silence is no consent either.
        if not player.field_maybe_none((named or cls.form_fields)[0]):
            player.participant.status = "no_consent"
            end_part(player, "declined")
            cls.after_declining(player, timeout_happened)
        if not timeout_happened and (seconds := player.session.config.get("arrival_seconds")):
            open_unused_links(player.session, seconds)

    @staticmethod
    def after_declining(player: Any, timeout_happened: bool) -> None:
        """Handles someone who has not agreed. `takes_part` is false for them from now on."""


class QuizPage(ReadingPage):
    """Asks questions with one attempt, and sets the player's field `quiz_passed`."""

    form_model: Any = "player"

    @staticmethod
    def questions(player: Any) -> dict[str, Question]:
        """Gives the question for each of the form's fields."""
        raise NotImplementedError("A QuizPage needs questions(player).")

    @classmethod
    def get_form_fields(cls, player: Any) -> list[str]:
        return list(dict.fromkeys([*cls.questions(player), *cls.form_fields]))

    @classmethod
    def after_submitting(cls, player: Any, timeout_happened: bool) -> None:
        if not timeout_happened:
            player.quiz_passed = cls.has_passed(player)

    @classmethod
    def has_passed(cls, player: Any) -> bool:
        return not cls.results(player)["mistakes"]

    @classmethod
    def results(cls, player: Any) -> dict[str, Any]:
        """Gives the variables of `llm_bots/quiz_results.html`, which shows the right answers."""
        asked = cls.questions(player).items()
        wrong = [q for name, q in asked if player.field_maybe_none(name) != q.answer]
        return {
            "mistakes": [Question(*map(_shown, (q.text, q.answer))) for q in wrong],
            "answered": player.field_maybe_none("quiz_passed") is not None,
        }


def _shown(text: str) -> str:
    return escape(translated(text))
