"""Makes an app's own draws follow from the session's seed, where no people play.

Seats reach their pages in an order that the providers' speed decides. So one seed at the start
is not enough: each request gets its own, and so does each `after_all_players_arrive`.
"""

import random
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import otree.api
import otree.common
from otree.models import Participant, Session

from llm_bots._base.draws import rng
from llm_bots.otree_internals import startup
from llm_bots.otree_internals.patching import Hook, around, replace_meanwhile


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed `random`, oTree's `group_randomly` and `numpy.random`, and restore them after."""
    generators: list[Any] = [random, otree.common.rng]
    states = [generator.getstate() for generator in generators]
    for generator in generators:
        generator.seed(seed)
    if numpy := sys.modules.get("numpy.random"):
        numpy_state = numpy.get_state()
        numpy.seed(seed % 2**32)
    try:
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.setstate(state)
        if numpy:
            numpy.set_state(numpy_state)


@contextmanager
def seeded_creation(seed: int) -> Iterator[None]:
    """Seed an app's draws while a session is created, but leave its codes random.

    Two sessions of one database may have the same seed.
    """

    def code(length: int) -> str:
        return "".join(secrets.choice(otree.common.SESSION_CODE_CHARSET) for _ in range(length))

    _seed_of.cache_clear()
    with seeded(seed), codes_from(code):
        yield


def codes_from(draw: Callable[[int], str]) -> AbstractContextManager[None]:
    """Have `draw(length)` give the codes of new sessions and participants, within a block."""
    return replace_meanwhile(
        otree.common, "random_chars", draw, Hook("Keeps codes apart from an app's seeded draws.")
    )


@lru_cache(maxsize=256)
def _seed_of(session_code: str) -> int | None:
    """Return the session's seed, or `None` if it has no machines' seats.

    An app's own scripted bots then get the draws of stock oTree.
    """
    config = Session.objects_get(code=session_code).config
    return None if config.get("llm_seats", "none") == "none" else int(config["seed"])


def _seeded_at(participant: Any, *purpose: str | int) -> AbstractContextManager[None]:
    is_a_server = startup.command() in startup.SERVER_COMMANDS
    if is_a_server or (seed := _seed_of(participant._session_code)) is None:
        return nullcontext()
    return seeded(rng(seed, "app", participant._index_in_pages, *purpose).getrandbits(64))


def seeded_message(code: str, *purpose: str | int) -> AbstractContextManager[None]:
    """Seed an app's draws during one call of its `live_method`."""
    participant: Any = Participant.objects_get(code=code)
    return _seeded_at(participant, participant.id_in_session, "live", *purpose)


def seed_requests() -> None:
    for page_class in (otree.api.Page, otree.api.WaitPage):

        @around(page_class, "inner_dispatch", Hook("Seeds an app's own draws."))
        def dispatch(original: Callable[[Any, Any], Any], page: Any, request: Any) -> Any:
            with _seeded_at(page.participant, page.participant.id_in_session, request.method):
                return original(page, request)


def seeded_group(page: Any, those: Any) -> AbstractContextManager[None]:
    """Seed `after_all_players_arrive` by its group, as any member may be the last to arrive."""
    number = 0 if page.wait_for_all_groups else those.id_in_subsession
    return _seeded_at(page.participant, "all", number)
