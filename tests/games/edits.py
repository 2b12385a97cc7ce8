"""What an economist might change in each game, as edits to the files of a new lab."""

GAMES = ("ultimatum", "herding_market", "beauty_contest")


def edit(folder, name, old, new):
    text = (folder / name).read_text("utf-8")
    assert text.count(old) == 1, f"{name} has {old!r} {text.count(old)} times"
    (folder / name).write_text(text.replace(old, new), "utf-8")


def add_field(folder, game, line):
    start = "class Player(BasePlayer):\n"
    edit(folder, f"{game}/models.py", start, f"{start}    {line}\n")


def add_page(folder, game, source, before="    Payment,\n"):
    name = source.partition("class ")[2].partition("(")[0]
    edit(folder, f"{game}/pages.py", "\npage_sequence = [", f"\n{source}\n\npage_sequence = [")
    edit(folder, f"{game}/pages.py", before, f"    {name},\n{before}")


def append(folder, name, source):
    with (folder / name).open("a", encoding="utf-8") as file:
        file.write(f"\n{source}\n")


def add_a_survey(folder, game):
    field = 'enjoyed = models.IntegerField(label="How much did you enjoy this?", min=1, max=5)'
    add_field(folder, game, field)
    add_page(folder, game, 'class Enjoyment(llm_bots.SurveyPage):\n    form_fields = ["enjoyed"]')


def export_its_field(folder, game):
    table = "[columns.decisions]\n"
    column = 'enjoyed = { type = "whole", meaning = "How much they enjoyed it, from 1 to 5." }\n'
    edit(folder, f"{game}/declarations.toml", table, table + column)


def change_a_payoff(folder, game):
    changes = {
        "ultimatum": ("ultimatum/rules.py", "proposer=0, responder=0", "proposer=0, responder=20"),
        "herding_market": ("herding_market/rules.py", "LOW, HIGH = 0, 100", "LOW, HIGH = 0, 200"),
        "beauty_contest": (
            "settings.py",
            'name="beauty_contest", ',
            'name="beauty_contest", prize=8, ',
        ),
    }
    edit(folder, *changes[game])


def ask_more_and_less(folder):
    """A decision gets a second question, and a closing question gets another name."""
    for game, fields, name in (
        ("herding_market", '["action_1", "action_2"', "tenure"),
        ("beauty_contest", '= ["choice"', "field_of_study"),
    ):
        add_field(folder, game, 'sure = models.IntegerField(label="How sure?", blank=True)')
        edit(folder, f"{game}/pages.py", fields, f'{fields}, "sure"')
        edit(folder, f"{game}/models.py", f"    {name} = models", "    renamed = models")
        edit(folder, f"{game}/pages.py", f'"{name}"', '"renamed"')


def change_the_range(folder):
    edit(folder, "ultimatum/rules.py", "\nPIE = 100", "\nPIE = 40")
    edit(folder, "beauty_contest/rules.py", "\nHIGHEST = 100", "\nHIGHEST = 200")


LAST_PAGE = """
from otree.api import Page


class Comment(Page):
    form_model = "player"
    form_fields = ["stars"]

    @staticmethod
    def is_displayed(player):
        return player.round_number == C.NUM_ROUNDS

    @staticmethod
    def vars_for_template(player):
        return dict(gathered=player.group.gathered)

    @staticmethod
    def error_message(player, values):
        if values["stars"] == 2:
            return "Not two."

    @staticmethod
    def app_after_this_page(player, upcoming_apps):
        return upcoming_apps[-1]


page_sequence.append(Comment)
"""
WAIT_PAGE = """from otree.api import WaitPage


class Gather(WaitPage):
    after_all_players_arrive = "gather"
"""
FUNCTIONS = """
def stars_max(player):
    return 3


def gather(group):
    group.gathered = C.NUM_ROUNDS


def custom_export_stars(players):
    yield ["stars"]
    yield from ([p.stars] for p in players if p.round_number == llm_bots.num_rounds(p))
"""
ON_OUR_PAGE = """
    timeout_seconds = 777

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.participant.vars["has_read"] = True
        player.payoff += 7
"""
ONE_PAGE_APP = """
from otree.api import *


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Gift(Page):
    @staticmethod
    def before_next_page(player, timeout_happened):
        player.payoff = 100


page_sequence = [Gift]
"""


def use_otrees_idioms(folder, game):
    """Pages and functions as oTree's manual writes them, which know nothing of the lab."""
    add_field(folder, game, "stars = models.IntegerField(label='Stars')")
    start = "class Group(BaseGroup):\n"
    edit(folder, f"{game}/models.py", start, f"{start}    gathered = models.IntegerField()\n")
    append(folder, f"{game}/models.py", FUNCTIONS)
    add_page(folder, game, WAIT_PAGE)
    append(folder, f"{game}/pages.py", LAST_PAGE)
    (folder / game / "Comment.html").write_text(
        "{{ block title }}Comment{{ endblock }}{{ block content }}"
        "Round {{ player.round_number }} of {{ C.NUM_ROUNDS }}, gathered in {{ gathered }}. "
        "{{ formfields }}{{ next_button }}{{ endblock }}"
    )
    ours = {"beauty_contest": "Welcome(Reading)"}.get(game, "Quiz(Reading, llm_bots.QuizPage)")
    edit(folder, f"{game}/pages.py", f"class {ours}:", f"class {ours}:{ON_OUR_PAGE}")


def add_apps_around(folder):
    """Each config gets an app before its game, and two after it."""
    for app in ("before", "skipped", "after"):
        (folder / app).mkdir()
        (folder / app / "__init__.py").write_text(ONE_PAGE_APP)
        (folder / app / "Gift.html").write_text(
            f"{{{{ block content }}}}The app {app}. {{{{ next_button }}}}{{{{ endblock }}}}"
        )
    around = '["before", *config["app_sequence"], "skipped", "after"]'
    append(
        folder,
        "settings.py",
        f'for config in SESSION_CONFIGS:\n    config["app_sequence"] = {around}',
    )
