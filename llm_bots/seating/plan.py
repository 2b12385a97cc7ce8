"""Checks and settles all that can be known about a session before it is stored."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from llm_bots import checks
from llm_bots._base import environment
from llm_bots._base.apps import app_folder
from llm_bots.calls.record import Call
from llm_bots.checks import Config
from llm_bots.errors import SettingError, allowed
from llm_bots.journal import calls, seats, sessions
from llm_bots.language import completeness, current, language_of, speaking
from llm_bots.otree_internals.design import keeps_a_timer
from llm_bots.otree_internals.fields import declared_fields
from llm_bots.otree_internals.game_check import check_game
from llm_bots.otree_internals.hooks.schedules import page_classes
from llm_bots.page.hooks import REGISTERED
from llm_bots.prompt.examples import load_examples
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import Persona, load_personas
from llm_bots.prompt.texts import Texts, load_additions, load_wrapper, reworded
from llm_bots.seating import preflight
from llm_bots.seating.assignment import Seating
from llm_bots.seating.page_check import check_pages
from llm_bots.seating.rule import SeatRule
from llm_bots.settings import baselines
from llm_bots.settings.agents import agent_named, is_language_model, kind_of
from llm_bots.settings.games import game
from llm_bots.settings.shared import Asking, clean

Allows = Callable[[str], bool]


@dataclass(frozen=True)
class SessionPlan:
    """A session that has passed its checks, and is ready to be created."""

    config: Config
    seating: Seating
    texts: Texts
    trial_calls: list[Call]

    @property
    def num_seats(self) -> int:
        return self.seating.num_participants + len(self.seating.extra_models)

    def carry_out(self, create: Callable[[], Any]) -> Any:
        session = self.seating.carry_out(create)
        sessions.save(session.code, self.texts)
        calls.add_trials(session.code, self.trial_calls)
        return session

    def open(self, session: Any) -> None:
        """Start the machines if no seat is a person's. Otherwise they wait until one arrives."""
        if not seats.count_first_kinds(session.code)["human"]:
            seats.release(session.code, None)


def any_model(_model: str) -> bool:
    return True


def plan_session(
    config: Config,
    num_participants: int,
    *,
    check_models: bool = True,
    allows: Allows = any_model,
) -> SessionPlan:
    """Check a config and return the plan for its session, or raise `SettingError`.

    A baseline takes the place of any model for which `allows(model)` is false.
    """
    config = dict(config)
    apps = config["app_sequence"]
    clean(config)
    language_of(config, afresh=True)
    _check_page_hooks(apps)
    models = _models(config, allows)
    config["llm_model"] = ",".join(models)
    extra_models: list[str] = []
    open_extras: list[int] = []
    for app in apps:
        hooks = game(app)
        if hooks.prepare:
            hooks.prepare(config, num_participants)
        extras = hooks.extra_seats(config, num_participants) if hooks.extra_seats else ()
        check_game(app, config, has_extra_seats=bool(extras))
        for extra in extras:
            own = extra.model if allows(extra.model) else ""
            extra_models.append(own or models[len(extra_models) % len(models)])
            if not own:
                open_extras.append(num_participants + len(extra_models))
    rule = SeatRule.parse(config["llm_seats"], num_participants, config["seed"])
    config["llm_seats"] = rule.setting
    is_open = (rule.setting, config["llm_virtual_time"]) == ("all", "auto")
    if is_open and any(map(keeps_a_timer, apps)):
        config["llm_virtual_time"] = "always"  # or that timer would run during calls
    may_replace = config["llm_replace_after"] or config["llm_lobby_then"] == "fill"
    in_use = [
        *(models if rule.seats_a_machine or may_replace or open_extras else ()),
        *extra_models,
    ]
    has_machines = bool(in_use)
    if not has_machines:
        config["llm_model"] = ""
    elif fallback := config["llm_fallback_model"].strip():
        if not allows(fallback):
            fallback = baselines.default_for(apps)
        config["llm_fallback_model"] = fallback
        in_use.append(fallback)
    help_rule = _plan_help(config, num_participants, models[0], allows)
    in_use = list(dict.fromkeys([*in_use, *checks.names(config["llm_help_model"])]))
    check_baselines(in_use, apps)
    reads_people = config["llm_seats"] != "all" and any(
        is_language_model(model)
        for model in (config["llm_help_model"], *(models if config["llm_replace_after"] else ()))
        if model
    )
    if has_machines or reads_people:
        check_pages(config, has_machines=has_machines, reads_people=reads_people)
    asking = Asking.from_config(config)
    _check_language(config, is_mixed=bool(in_use) and len(rule.participants) < num_participants)
    with speaking(asking.language):
        texts, personas = _load_texts(config, asking)
    called = [model for model in in_use if check_models and is_language_model(model)]
    return SessionPlan(
        config,
        Seating(rule, num_participants, models, extra_models, personas, help_rule, open_extras),
        texts,
        preflight.check_models(called, asking),
    )


def _check_language(config: Config, *, is_mixed: bool) -> None:
    language = language_of(config)
    completeness.check_code(config["llm_language"], language)
    if is_mixed and language.is_off:
        problem = "That is for earlier studies of models alone. Name the participants' language."
        raise SettingError.about("llm_language", config["llm_language"], problem)
    if is_mixed:
        completeness.require_disclosure(language)
    if warning := completeness.what_stays_english(language, config["app_sequence"]):
        _warn_once(warning)


@cache
def _warn_once(warning: str) -> None:
    logging.getLogger("llm_bots").warning("%s", warning)


def _plan_help(config: Config, num_participants: int, usual: str, allows: Allows) -> SeatRule:
    """Settle `llm_help_model`, and return the rule for which seats get help."""
    model = config["llm_help_model"].strip()
    if config["llm_help"] == "none" or config["llm_seats"] == "all":
        config["llm_help_model"] = ""
        config["llm_help"] = "none"
        return SeatRule("none")
    config["llm_help_model"] = model = model if model and allows(model) else usual
    kinds = ("llm",) if config["llm_help"] == "chat" else ("llm", "baseline")
    if "," in model or kind_of(model) not in kinds:
        problem = "Name one language model here. For advice or delegate, a rule will do too."
        raise SettingError.about("llm_help_model", model, problem)
    try:
        return SeatRule.parse(config["llm_help_seats"], num_participants, config["seed"] + 1)
    except SettingError as error:
        raise SettingError(str(error).replace("llm_seats", "llm_help_seats", 1)) from None


def _check_page_hooks(apps: Sequence[str]) -> None:
    for (app, page), hooks in REGISTERED.items():
        name = f'register_page("{app}.{page}")'
        if app not in apps:
            if not app_folder(app).is_dir():
                raise SettingError(f"{name}: there is no app {app}. {allowed(apps, app)}")
        elif page not in (pages := page_classes(app)):
            raise SettingError(f"{name}: page_sequence has no such page. {allowed(pages, page)}")
        elif hooks.live and not pages[page].live_method:
            raise SettingError(f"{name}: the page has no live_method. Leave out live=.")


def _models(config: Config, allows: Allows) -> list[str]:
    own = [] if checks.is_unset(config["llm_model"]) else checks.names(config["llm_model"])
    for models in (own, checks.names(environment.named_model())):
        if models and all(map(allows, models)):
            return models
    return [baselines.default_for(config["app_sequence"])]


def is_named_or_a_rule(model: str) -> bool:
    """Say whether the model is a rule, or is named by `LLM_MODEL`."""
    return baselines.is_baseline(model) or model in checks.names(environment.named_model())


def check_baselines(models: Sequence[str], apps: Sequence[str]) -> None:
    known = baselines.available(apps)
    for model in models:
        if baselines.is_baseline(model) and model not in known:
            raise SettingError.about("llm_model", model, f"No such rule. {allowed(known, model)}")
        if kind_of(model) == "agent":
            agent_named(model)


def _load_texts(config: Config, asking: Asking) -> tuple[Texts, list[Persona]]:
    apps = config["app_sequence"]
    library = Library(config["llm_prompts"], [app_folder(app) for app in apps])
    pages = [page for app in apps for page in page_classes(app)]
    examples = {}
    if asking.shows_examples:
        example_checks = [check for app in apps if (check := game(app).check_example)]
        fields = [n for app in apps for of, n in declared_fields(app) if of != "subsession"]
        named = config["llm_examples"]
        examples = load_examples(
            library, named, pages, fields, example_checks, with_reasons=asking.explains
        )
    elif config["llm_examples"]:
        problem = "Only llm_method=few_shot and chain_of_thought show examples. Choose one of them."
        raise SettingError.about("llm_examples", config["llm_examples"], problem)
    personas = load_personas(
        library, config["llm_persona"], checks.names(config["llm_allow_columns"])
    )
    texts = Texts(
        wrapper=load_wrapper(library),
        additions=load_additions(library, config["llm_additions"], pages),
        examples=examples,
        personas={persona.name: persona.source for persona in personas if persona.source},
        language=current().digest,
    )
    return reworded(texts, config["llm_wording"], pages), personas
