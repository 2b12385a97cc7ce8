"""A change that cannot work stops a session's creation, and the message says where to make it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.games.edits import GAMES, ONE_PAGE_APP, append, edit
from tests.support.needs import ROOT

ROUNDS = ("models.py", "NUM_ROUNDS = config.NUM_ROUNDS", "NUM_ROUNDS = 3")
GROUPS = ("models.py", "PLAYERS_PER_GROUP = None", "PLAYERS_PER_GROUP = 4")
CREATING = "def creating_session(subsession: Subsession) -> None:\n"
REGROUPING = ("models.py", CREATING, f"{CREATING}    subsession.group_randomly()\n")

#: By kind of change and game: the file, the old text, the new, and words of the message.
CHANGES = {
    "NUM_ROUNDS": {
        "ultimatum": (*ROUNDS, "NUM_ROUNDS = 3, but the game takes that from the setting rounds"),
        "herding_market": (*ROUNDS, "the settings periods,"),
        "beauty_contest": (*ROUNDS, "the settings rounds,"),
        "scheduled": ("__init__.py", "NUM_ROUNDS = 1", "NUM_ROUNDS = 3", "gives this session 2"),
    },
    "another constant": {
        "ultimatum": ("models.py", "PIE = rules.PIE", "PIE = 10", "PIE in ultimatum/rules.py"),
        "herding_market": (*GROUPS, "the setting traders"),
        "beauty_contest": (*GROUPS, "the setting contests"),
    },
    "group_randomly": {
        "ultimatum": (*REGROUPING, "Set matching=strangers"),
        "herding_market": (*REGROUPING, "in herding_market/models.py"),
        "beauty_contest": (*REGROUPING, "Set matching=strangers"),
    },
    "page_sequence": {
        "ultimatum": ("pages.py", "    WaitForOffer,\n", "", "Respond needs WaitForOffer before"),
        "herding_market": (
            *("pages.py", "    WaitForTraders,\n    Results,", "    Results,\n    WaitForTraders,"),
            "Results needs WaitForTraders before it",
        ),
        "beauty_contest": ("pages.py", "    WaitForAll,\n", "", "Payment needs WaitForAll before"),
        "scheduled": (
            *("__init__.py", "= [Gift]", '= [Gift, type("Sur" + "vey", (Page,), {})]'),
            "Survey is in the page_sequence of scheduled, but would never be shown",
        ),
    },
    "a payoff": {
        "ultimatum": (
            *("models.py", "cu(coins.responder)", "cu(coins.responder * 2)"),
            "pays Payoffs(proposer=97, responder=6), but its instructions promise",
        ),
        "herding_market": (
            *("rules.py", "BUY: value - price,", "BUY: value - price - 2,"),
            "pays 48, but its instructions promise 50. Change payoffs in the game's rules.py, "
            "reword herding_market/templates/herding_market/rules.html",
        ),
        "beauty_contest": (
            *("rules.py", "sum(numbers, Fraction(0)) / len(numbers)", "sorted(numbers)[1]"),
            "reword scenario.html",
        ),
        "scheduled": ("__init__.py", "= [Gift]", "= []", "lacks Gift, but its schedule, in"),
    },
    "more changes": {
        "ultimatum": (
            *("pages.py", "    comes_after = [Consent]", "    group_by_arrival_time = True"),
            "ultimatum forms its groups in creating_session",
        ),
        "herding_market": (
            *("models.py", "cu(owed - cents_for(", "cu(2 * owed - cents_for("),
            "pays 668, but its instructions promise 334",
        ),
        "beauty_contest": (
            *("outcomes.py", "if player.won else 0", "if player.won else 50"),
            "reword scoring_instructions.html",
        ),
        "scheduled": (
            *("__init__.py", "= [Gift]", '= [type("Bye", (Page,), {}), Gift]\nROUND += ["Bye"]'),
            "is that of its schedule, in scheduled",
        ),
    },
}


@pytest.fixture
def lab(lab):
    """It has its own copies of the games, and a game with a `schedule` of two rounds."""
    for game in GAMES:
        unneeded = shutil.ignore_patterns("analysis", "__pycache__")
        shutil.copytree(ROOT / game, lab.folder / game, ignore=unneeded)
    lab.write("scheduled/__init__.py", f'ROUND = ["Gift"]\n{ONE_PAGE_APP}')
    lab.write("scheduled/Gift.html", "{{ block content }}{{ next_button }}{{ endblock }}")
    registration = 'llm_bots.register_game("scheduled", schedule=lambda _: [ROUND, ROUND])'
    append(lab.folder, "scheduled/__init__.py", f"import llm_bots\n{registration}")
    lab.add_config(name="scheduled", app_sequence=["scheduled"], num_demo_participants=2)
    return lab


def created(lab, *configs):
    command = [sys.executable, Path(__file__).with_name("create_sessions.py"), *configs]
    env = lab.env | {"PYTHONPATH": str(lab.folder)}
    return json.loads(subprocess.check_output(command, cwd=lab.folder, env=env).splitlines()[-1])


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_that_cannot_work_is_refused_with_its_right_place(lab, kind):
    for game, (name, old, new, _) in CHANGES[kind].items():
        edit(lab.folder, f"{game}/{name}", old, new)
    messages = created(lab, *CHANGES[kind])
    for game, (*_, words) in CHANGES[kind].items():
        assert words in messages[game]


def test_each_config_gets_its_pages_or_is_refused(lab):
    """Stored sessions count on these pages, as a participant's place is an index into them."""
    append(
        lab.folder,
        "scheduled/__init__.py",
        "def creating_session(s):\n    assert C.NUM_ROUNDS == 2",
    )
    edit(lab.folder, "ultimatum/pages.py", "    Quiz,\n    QuizResults,\n", "")
    both = dict(app_sequence=["beauty_contest", "ultimatum"], real_world_currency_per_point=0.01)
    lab.add_config(name="two", num_demo_participants=2, **both)
    append(lab.folder, "settings.py", 'SESSION_CONFIGS[1]["real_world_currency_per_point"] = 1')
    configs = ("ultimatum_agents", "herding_market_lab", "beauty_contest", "ultimatum", "scheduled")
    pages = created(lab, *configs, "two", "ultimatum_mixed")

    assert pages["ultimatum_agents"] == "Offer Respond"
    period = "Trade WaitForTraders "
    assert pages["herding_market_lab"] == (
        f"Consent WaitForConsent Instructions Quiz QuizResults {period * 2}Results {period * 8}"
        f"Results NewInstructions {period * 8}Results Payment Survey Goodbye Declined"
    )
    assert pages["beauty_contest"].replace(" StillThere", "?") == (
        f"Consent Welcome? ContestInstructions? {'ContestQuiz? ' * 3}{'Contest? ' * 6}"
        "WaitForChoices PredictionInstructions? ScoringInstructions? "
        f"{'PredictionQuiz? ' * 3}{'Prediction? Zeros? ' * 3}"
        "ModelInstructions? OpponentContest ModelContest? Motive? "
        f"KnownInstructions? {'KnownContest? ' * 2}ReflectionInstructions? {'Reflection ' * 4}"
        "Demographics WaitForAll Payment"
    )
    assert pages["ultimatum"].startswith("Instructions Offer WaitForOffer Respond")
    assert pages["scheduled"] == "Gift Gift"
    assert "would meet the participants in ultimatum too" in pages["two"]
    assert pages["ultimatum_mixed"].endswith("Set coin_value instead.")


def test_what_was_made_for_the_published_rules_is_refused_under_others(lab):
    edit(lab.folder, "ultimatum/rules.py", "\nPIE = 100", "\nPIE = 200")
    edit(lab.folder, "beauty_contest/rules.py", "HIGHEST = 100", "HIGHEST = 200")
    append(lab.folder, "settings.py", 'SESSION_CONFIGS[4]["llm_method"] = "few_shot"')
    append(lab.folder, "settings.py", 'SESSION_CONFIGS[5]["opponent_answers"] = "paper"')
    messages = created(lab, "ultimatum_agents", "beauty_contest")
    assert "speak of 100 coins" in messages["ultimatum_agents"]
    assert "given under other rules" in messages["beauty_contest"]
