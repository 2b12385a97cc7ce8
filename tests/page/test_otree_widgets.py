"""Reads pages that oTree itself rendered, and posts the answer back through its validation."""

import json
import os
import subprocess
import sys
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path

import pytest

from llm_bots.page import FormField, read_page
from tests.page.reading import options, texts
from tests.support.needs import ROOT

STATIC = Path(find_spec("otree").origin).parent / "static"

FORM = {
    "age": FormField("integer"),
    "guess": FormField("decimal"),
    "bid": FormField("decimal", places=2),
    "nickname": FormField("text"),
    "story": FormField("text", required=False),
    "colour": FormField("text"),
    "pet": FormField("integer", required=False),
    "mood": FormField("integer"),
    "prize": FormField("decimal", places=2),
    "agrees": FormField("boolean"),
    "news": FormField("boolean", required=False),
    "consent": FormField("boolean"),
}
REPLY = {
    **{"age": 40, "guess": 62.5, "bid": 1.25, "nickname": "Zoë", "story": "a\nb"},
    **{"colour": "blue", "pet": None, "mood": "Good", "prize": "$2.50", "agrees": "No"},
    **{"news": False, "consent": True},
}
SETTINGS = """
SESSION_CONFIGS = [dict(name="survey", app_sequence=["survey"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS, SECRET_KEY = "en", "USD", False, "test"
"""
APP = f"""
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "survey", None, 1

class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass

class Player(BasePlayer):
    age = models.IntegerField(label="Your age", min=18, max=99, initial=77, help_text="In years")
    guess = models.FloatField(max=100)
    bid = models.CurrencyField(max=5)
    nickname = models.StringField()
    story = models.LongStringField(blank=True, initial="PLANTED")
    colour = models.StringField(choices=["red", "blue"])
    pet = models.IntegerField(
        choices=[[1, "Cat"], [2, "Dog"]], widget=widgets.RadioSelect, blank=True
    )
    mood = models.IntegerField(
        choices=[[1, "Bad"], [2, "Good"]], widget=widgets.RadioSelectHorizontal
    )
    prize = models.CurrencyField(choices=[cu(1), cu(2.5)], widget=widgets.RadioSelect)
    agrees = models.BooleanField(label="Agree?")
    news = models.BooleanField(widget=widgets.CheckboxInput, blank=True)
    consent = models.BooleanField(widget=widgets.CheckboxInput)

class Ask(Page):
    form_model, form_fields, timeout_seconds = "player", {list(FORM)}, 600
    vars_for_template = js_vars = staticmethod(lambda player: dict(secret="PLANTED"))

    @staticmethod
    def error_message(player, values):
        return "Not 50." if values["age"] == 50 else None

class End(Page):
    timeout_seconds = 600

page_sequence = [Ask, End]
"""
BOT = f"""
import json
from pathlib import Path
from otree.api import Bot, Submission, SubmissionMustFail
from otree.database import db
from llm_bots.answer import AnswerFormat
from llm_bots.page import FormField, read_page
from . import Ask, End

class PlayerBot(Bot):
    def play_round(self):
        seen = dict(first=str(self.html))
        view = read_page(seen["first"], {FORM!r}, lambda href: None)
        form = AnswerFormat(view.fields, "none").read({json.dumps(REPLY)!r}).form
        unticked = {{name: value for name, value in form.items() if name != "consent"}}
        yield SubmissionMustFail(Ask, dict(unticked, age="5", mood="9"))
        seen["field errors"] = str(self.html)
        yield SubmissionMustFail(Ask, dict(form, age="50"))
        seen["form error"] = str(self.html)
        yield Ask, form
        seen["end"] = str(self.html)
        db.expire_all()  # or the bot may get the player as it was before the request
        seen["stored"] = {{name: self.player.field_maybe_none(name) for name in {list(FORM)}}}
        Path("seen.json").write_text(json.dumps(seen, default=float))
        yield Submission(End, check_html=False)
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for folder in ("survey", "_static"):
        (project / folder).mkdir()
    template = "{{ block title }}Survey{{ endblock }}{{ block content }}%s{{ endblock }}"
    for name, text in {
        "settings.py": SETTINGS,
        "survey/__init__.py": APP,
        "survey/tests.py": BOT,
        "survey/Ask.html": template % "{{ formfields }}{{ chat }}{{ next_button }}",
        "survey/End.html": template % "<p>Thank you.</p>",
    }.items():
        (project / name).write_text(text, encoding="utf-8")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OTREE", "DATABASE"))}
    run = subprocess.run(
        [
            sys.executable,
            "-c",
            "import otree.main as m; m.execute_from_command_line()",
            "test",
            "survey",
        ],
        cwd=project,
        env={**environment, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return json.loads((project / "seen.json").read_text())


def view_of(html, form=FORM):
    return read_page(html, form, lambda href: (STATIC / href.removeprefix("/static/")).read_text())


def test_the_text_is_the_labels_and_nothing_of_otrees_own(seen):
    assert all(part in seen["first"] for part in ("PLANTED", "Debug info", "otree-timer"))
    view = view_of(seen["first"])
    assert (view.title, view.errors, view.unseen_fields, view.can_submit) == (
        "Survey",
        (),
        (),
        True,
    )
    assert texts(view) == [
        "Your age [field: age]",
        "In years",
        *(f"{name.title()} [field: {name}]" for name in list(FORM)[1:9]),
        "Agree? [field: agrees]",
        "News [field: news]",
        "Consent [field: consent]",
        "[chat]",
    ]
    assert ([chat.own_nickname for chat in view.chats], view.unseen) == (["Participant 1 (Me)"], ())


def test_each_widget_gives_its_kind_limits_and_options(seen):
    fields = {field.name: field for field in view_of(seen["first"]).fields}
    assert [(f.kind, f.minimum, f.maximum, f.step, f.unit) for f in list(fields.values())[:4]] == [
        ("integer", 18, 99, None, ""),
        ("decimal", 0, 100, None, ""),
        ("decimal", 0, 5, Decimal("0.01"), "$"),
        ("text", None, None, None, ""),
    ]
    assert {name: options(field) for name, field in fields.items() if field.choices} == {
        "colour": [("red", "red"), ("blue", "blue")],
        "pet": [("Cat", "1"), ("Dog", "2")],
        "mood": [("Bad", "1"), ("Good", "2")],
        "prize": [("$1.00", "1.00"), ("$2.50", "2.50")],
        "agrees": [("Yes", "True"), ("No", "False")],
    }
    assert [name for name, f in fields.items() if f.kind == "checkbox"] == ["news", "consent"]
    assert [name for name, f in fields.items() if not f.required] == ["story", "pet", "news"]


def test_errors_are_set_apart_and_leave_the_text_as_it_was(seen):
    refused = view_of(seen["field errors"])
    assert [error.split(":")[0] for error in refused.errors] == [
        *("Please fix the errors.", "age", "mood", "consent")
    ]
    assert "18" in refused.errors[1]
    assert view_of(seen["form error"]).errors == ("Not 50.",)
    first = view_of(seen["first"])
    assert (refused.blocks, refused.fields) == (first.blocks, first.fields)


def test_otree_stores_what_the_model_answered(seen):
    assert seen["stored"] == REPLY | {"story": "a\r\nb", "mood": 2, "prize": 2.5, "agrees": False}


def test_the_timer_is_not_a_way_to_submit(seen):
    view = view_of(seen["end"], {})
    assert (texts(view), view.can_submit) == (["Thank you."], False)
