"""Seats a language model, or a rule, in any oTree app.

Put this in the project's `project.py`:

    try:
        import llm_bots
    except ModuleNotFoundError:  # oTree would go on without a word, and seat no model
        raise SystemExit("Install otree-llm-lab, and name it in requirements.txt.") from None

    llm_bots.install()

Names load on first use, so that a game's rules can be used in a notebook without oTree.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llm_bots._base.draws import rng as rng
    from llm_bots._base.environment import load_env as load_env
    from llm_bots._base.money import decimals_of as decimals_of
    from llm_bots._setup.installation import install as install
    from llm_bots.errors import LabError as LabError
    from llm_bots.errors import SettingError as SettingError
    from llm_bots.export.tidy import DecisionTable as DecisionTable
    from llm_bots.journal.decisions import decision_of as decision_of
    from llm_bots.kit.authors import decided_for as decided_for
    from llm_bots.kit.authors import who_made as who_made
    from llm_bots.kit.disclosure import disclosure_for as disclosure_for
    from llm_bots.kit.disclosure import seats_have_changed as seats_have_changed
    from llm_bots.kit.disclosure import telling as telling
    from llm_bots.kit.disclosure import who_they_are as who_they_are
    from llm_bots.kit.disclosure import who_you_face as who_you_face
    from llm_bots.kit.pages import ConsentPage as ConsentPage
    from llm_bots.kit.pages import Question as Question
    from llm_bots.kit.pages import QuizPage as QuizPage
    from llm_bots.kit.pages import ReadingPage as ReadingPage
    from llm_bots.kit.pages import TimedPage as TimedPage
    from llm_bots.kit.pages import consent_field as consent_field
    from llm_bots.kit.pages import is_person as is_person
    from llm_bots.kit.payment import completion_code as completion_code
    from llm_bots.kit.payment import keeps_fee as keeps_fee
    from llm_bots.kit.payment import payment_of as payment_of
    from llm_bots.kit.timekeeping import seconds_added as seconds_added
    from llm_bots.kit.timekeeping import session_time as session_time
    from llm_bots.offline.unattended import SeatBot as SeatBot
    from llm_bots.otree_internals.groups import set_groups as set_groups
    from llm_bots.otree_internals.hooks.timeouts import open_unused_links as open_unused_links
    from llm_bots.otree_internals.money import format_money as format_money
    from llm_bots.otree_internals.pages import Page as Page
    from llm_bots.otree_internals.pages import WaitPage as WaitPage
    from llm_bots.page.hooks import Action as Action
    from llm_bots.page.hooks import Input as Input
    from llm_bots.page.hooks import Live as Live
    from llm_bots.page.hooks import register_page as register_page
    from llm_bots.prompt.personas import register_persona as register_persona
    from llm_bots.providers import register_provider as register_provider
    from llm_bots.seating.assignment import seat_of as seat_of
    from llm_bots.seating.standing import end_part as end_part
    from llm_bots.seating.standing import standing_of as standing_of
    from llm_bots.settings.agents import AgentForm as AgentForm
    from llm_bots.settings.agents import register_agent as register_agent
    from llm_bots.settings.baselines import Occasion as Occasion
    from llm_bots.settings.baselines import Turn as Turn
    from llm_bots.settings.baselines import register_baseline as register_baseline
    from llm_bots.settings.charts import Chart as Chart
    from llm_bots.settings.charts import Tally as Tally
    from llm_bots.settings.declarations import Declarations as Declarations
    from llm_bots.settings.games import ExtraSeat as ExtraSeat
    from llm_bots.settings.games import register_game as register_game

_HOMES = {
    "register_agent": "settings.agents",
    "AgentForm": "settings.agents",
    "Action": "page.hooks",
    "Chart": "settings.charts",
    "ConsentPage": "kit.pages",
    "DecisionTable": "export.tidy",
    "Declarations": "settings.declarations",
    "ExtraSeat": "settings.games",
    "Input": "page.hooks",
    "LabError": "errors",
    "Live": "page.hooks",
    "Page": "otree_internals.pages",
    "Question": "kit.pages",
    "QuizPage": "kit.pages",
    "ReadingPage": "kit.pages",
    "SeatBot": "offline.unattended",
    "SettingError": "errors",
    "Occasion": "settings.baselines",
    "Tally": "settings.charts",
    "TimedPage": "kit.pages",
    "Turn": "settings.baselines",
    "WaitPage": "otree_internals.pages",
    "completion_code": "kit.payment",
    "consent_field": "kit.pages",
    "decided_for": "kit.authors",
    "decision_of": "journal.decisions",
    "disclosure_for": "kit.disclosure",
    "decimals_of": "_base.money",
    "end_part": "seating.standing",
    "format_money": "otree_internals.money",
    "install": "_setup.installation",
    "is_person": "kit.pages",
    "load_env": "_base.environment",
    "open_unused_links": "otree_internals.hooks.timeouts",
    "keeps_fee": "kit.payment",
    "payment_of": "kit.payment",
    "register_baseline": "settings.baselines",
    "register_game": "settings.games",
    "register_page": "page.hooks",
    "register_persona": "prompt.personas",
    "register_provider": "providers",
    "rng": "_base.draws",
    "seat_of": "seating.assignment",
    "seats_have_changed": "kit.disclosure",
    "seconds_added": "kit.timekeeping",
    "session_time": "kit.timekeeping",
    "set_groups": "otree_internals.groups",
    "standing_of": "seating.standing",
    "telling": "kit.disclosure",
    "who_made": "kit.authors",
    "who_they_are": "kit.disclosure",
    "who_you_face": "kit.disclosure",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'llm_bots' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"llm_bots.{_HOMES[name]}"), name)
        return globals()[name]
