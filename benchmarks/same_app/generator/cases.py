"""Makes a case from each seed, and puts neighbouring cases into one project."""

from collections.abc import Sequence
from itertools import groupby
from random import Random

from benchmarks.same_app.generator.pages import Pages
from benchmarks.same_app.generator.source import App, files_of
from benchmarks.same_app.generator.statements import Statements
from benchmarks.same_app.records import Case, Project

_SEEDS_IN_A_PROJECT = 25
#: In a case whose seed is a multiple of this, someone closes their browser.
_LEAVER_EVERY = 12
#: Roughly how many pages all the people of a case open together.
_VISITS = 24

MONEY: dict[str, dict[str, object]] = {
    "whole points": {"USE_POINTS": True},
    "CURRENCY_UNIT": {"CURRENCY_UNIT": "units.Coins"},
    "dollars and cents": {"USE_POINTS": False, "REAL_WORLD_CURRENCY_CODE": "USD"},
    "points with a decimal place": {"USE_POINTS": True, "POINTS_DECIMAL_PLACES": 1},
    "whole euros, in German": {
        "USE_POINTS": False,
        "REAL_WORLD_CURRENCY_CODE": "EUR",
        "REAL_WORLD_CURRENCY_DECIMAL_PLACES": 0,
        "LANGUAGE_CODE": "de",
    },
}
_SETTINGS: dict[str, object] = {
    "SESSION_CONFIG_DEFAULTS": {
        "real_world_currency_per_point": 0.37,
        "participation_fee": 2.5,
        "num_demo_participants": 2,
        "stake": 10,
        "rate": 0.5,
    },
    "PARTICIPANT_FIELDS": ["basket", "total", "finished"],
    "SESSION_FIELDS": ["board", "pot"],
    "LANGUAGE_CODE": "en",
}
_UNITS = """\
from otree.decimal import DecimalUnit


class Kilos(DecimalUnit):
    storage_places, input_places, output_min_places, output_max_places = 3, 1, 0, 2


class Coins(DecimalUnit):
    storage_places, input_places, output_min_places, output_max_places = 1, 1, 1, 1
"""
_FIRST_VARS = [
    "if subsession.round_number == 1:",
    "    random.seed({seed})",
    "    subsession.session.board, subsession.session.pot = {{}}, 0",
    "    for player in subsession.get_players():",
    "        player.participant.basket, player.participant.total = [], 0",
]
_BY_ARRIVAL = [
    "subsession.count += 1",
    "if len(waiting_players) >= {size}:",
    "    return sorted(waiting_players, key=lambda p: -p.id_in_subsession)[:{size}]",
]
_FORMATS = {True: "single-file app", False: "models.py and pages.py"}
_ROLES = {True: "roles by a method", False: "roles as constants"}
FEATURES = [*_FORMATS.values(), *_ROLES.values(), "one app", "several apps"]


def seeds_for(apps: int, first: int) -> range:
    """As many seeds as it takes to make that many apps."""
    seed = first
    while apps > 0:
        apps -= len(_draw_case(seed, money="")[1])
        seed += 1
    return range(first, seed)


def projects_of(seeds: Sequence[int]) -> list[Project]:
    """A case's project follows from its seed, so that it is the same when played alone."""
    blocks = groupby(seeds, lambda seed: (seed - 1) // _SEEDS_IN_A_PROJECT)
    return [_project(number, list(block)) for number, block in blocks]


def _project(number: int, seeds: Sequence[int]) -> Project:
    money = list(MONEY)[number % len(MONEY)]
    files, cases = {"units.py": _UNITS}, []
    for seed in seeds:
        case, apps = _draw_case(seed, money)
        cases.append(case)
        for app in apps:
            files |= files_of(app)
    configs = [{"name": case.config, "app_sequence": case.apps} for case in cases]
    settings = _SETTINGS | MONEY[money] | {"SESSION_CONFIGS": configs}
    files["settings.py"] = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    return Project(f"seeds-{seeds[0]}-{seeds[-1]}", files, cases, in_production=number % 2 == 1)


def _draw_case(seed: int, money: str) -> tuple[Case, list[App]]:
    draws, name = Random(f"apps {seed}"), f"case{seed}"
    if seed % _LEAVER_EVERY == 0:
        people, (app, leaves_on) = 2, _app_with_a_leaver(draws, seed)
        apps = [app]
    else:
        people, leaves_on = draws.choice([1, 2, 2, 2, 2, 3, 4, 4]), ""
        apps = _draw_apps(draws, seed, people)
    features = [money, "several apps" if apps[1:] else "one app"]
    features += [_FORMATS[app.is_single_file] for app in apps]
    features += [_ROLES[app.has_role_method] for app in apps]
    fields = [field for app in apps for page in app.pages for field in page.fields]
    case = Case(seed, name, [app.name for app in apps], people, name, leaves_on, features)
    case.features_of_fields.update({field.name: field.features for field in fields})
    case.initials.update({field.name: field.initial for field in fields})
    return case, apps


def _draw_apps(draws: Random, seed: int, people: int) -> list[App]:
    count = draws.choice([1, 1, 2, 2, 3] if people < 4 else [1, 1, 2])
    # Whoever skips an app would leave others waiting for ever to be grouped by arrival.
    by_arrival = draws.randrange(count) if people > 1 and draws.random() < 0.25 else None
    visits, apps = _VISITS // (people * count), []
    for position in range(count):
        name, is_by_arrival = f"case{seed}{'abc'[position]}", position == by_arrival
        pages = Pages(draws, name, may_regroup=not is_by_arrival)
        size: int | None = 2 if people == 4 else people
        functions = {}
        if is_by_arrival:
            pages.add_arrival_page()
            if draws.random() < 0.5:
                functions["group_by_arrival_time_method"] = _filled(_BY_ARRIVAL, size=size)
        elif people == 1 or draws.random() < 0.2:
            size = None
        length = draws.randint(2, min(5, visits))
        while len(pages.sequence) < length:
            follows_a_page = pages.sequence and pages.sequence[-1].base == "Page"
            if draws.random() < (0.5 if follows_a_page else 0.15):
                pages.add_wait_page()
            else:
                pages.add_page(may_skip_apps=by_arrival is None and position < count - 1)
        creating = [] if position else _filled(_FIRST_VARS, seed=seed)
        if draws.random() < 0.6:
            creating += Statements(draws).of_a_subsession(may_regroup=not is_by_arrival)
        functions |= {"creating_session": creating} if creating else {}
        rounds = min(3, visits // length)
        apps.append(_app(draws, name, seed, rounds, size, pages, functions))
    return apps


def _app_with_a_leaver(draws: Random, seed: int) -> tuple[App, str]:
    """Two timed pages run out for one person, while their partner waits.

    Every other leaver goes earlier, on a wait page, so that the server must open the first page.
    """
    name = f"case{seed}a"
    pages = Pages(draws, name, may_regroup=True)
    if seed % (2 * _LEAVER_EVERY) == 0:
        pages.add_wait_page(may_be_skipped=False)
    pages.add_page(must_time_out=True)
    pages.add_page(must_time_out=True)
    pages.add_wait_page(may_be_skipped=False)
    functions = {"creating_session": _filled(_FIRST_VARS, seed=seed)}
    return _app(draws, name, seed, 1, 2, pages, functions), pages.sequence[0].name


def _app(
    draws: Random,
    name: str,
    seed: int,
    rounds: int,
    size: int | None,
    pages: Pages,
    functions: dict[str, list[str]],
) -> App:
    is_single_file, has_role_method = draws.random() < 0.6, draws.random() < 0.4
    # Other cases are played while a leaver's timers run, and must not disturb its draws.
    draws_alone = seed % _LEAVER_EVERY == 0
    options = (is_single_file, rounds, size, has_role_method, draws_alone)
    return App(name, f"case{seed}", *options, pages.sequence, functions)


def _filled(lines: list[str], **values: object) -> list[str]:
    return [line.format(**values) for line in lines]
