"""Keeps what oTree works out afresh for every page: rows, URLs and small templates."""

import gc
from functools import cache, lru_cache

import otree.templating.nodes
import otree.templating.template

from llm_bots.otree_internals.patching import SpeedUp, label, replace
from llm_bots.otree_internals.repairs import lookups


def enable() -> None:
    lookups.enable()
    nodes = otree.templating.nodes
    replace(
        nodes,
        "url_of_static_file",
        cache(nodes.url_of_static_file),
        SpeedUp("Remembers static URLs."),
    )
    # Each form field's HTML comes from a template that is parsed again whenever it is shown.
    template = otree.templating.template
    replace(
        template,
        "Template",
        lru_cache(maxsize=32)(template.Template),
        SpeedUp("Parses a field's template once."),
    )


def collect_garbage_less_often() -> None:
    """Collect garbage less often, for a process in which machines alone play.

    It is not for people, since oTree reads a row again only once its object has been collected.
    """
    label(gc, "threshold", SpeedUp("Collects garbage less often, where machines alone play."))
    gc.set_threshold(10_000)
