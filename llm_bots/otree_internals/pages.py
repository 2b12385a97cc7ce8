"""Defines the base pages of a game."""

from collections.abc import Sequence
from typing import Any

import otree.api

from llm_bots.checks import Config
from llm_bots.settings.games import game


class InAGame:
    """Adds what every page of a game has, also to one that derives from oTree's own `Page`."""

    #: True shows it also to a player for whom the game's `takes_part` is false.
    is_for_everyone = False
    #: The pages that must stand before it in `page_sequence`, in a round that is to have them.
    comes_after: Sequence[type] = ()
    #: True leaves it out of a round whenever the entry before it in `page_sequence` is left out.
    goes_with_previous_page = False

    _has_static_hooks = True

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # oTree gives static hooks only to the pages of single-file apps.
        self.is_noself = self._has_static_hooks

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        """Says whether that round has this page at all. `is_displayed` then says who sees it.

        A page that is left out here costs nothing, which counts with thousands of seats.
        """
        return True

    def _takes_part(self: Any) -> bool:
        rule = game(self._lookup.app_name).takes_part
        return rule is None or rule(self.player)

    def _is_displayed(self: Any) -> bool:
        may_see_it = self.is_for_everyone or self._takes_part()
        return bool(may_see_it and super()._is_displayed())  # type: ignore[misc]


class Page(InAGame, otree.api.Page):
    """Leaves its fields empty when no decision is made, where oTree's store 0 or False.

    That holds for a timeout, an advance by the experimenter and a model with no usable answer.
    Whatever was typed but not submitted is no decision either.
    """

    #: False for a quiz or a survey: a missing answer there is recorded, but flags nobody.
    is_decision = True
    #: True asks a model that explains itself for one explanation a field.
    explain_each_field = False
    #: True where a participant's session ends, if that is not the last page of the sequence.
    is_last = False
    #: True gives someone who has timed out before the page's whole time, though others wait.
    waits_for_the_absent = False

    @staticmethod
    def affected_by_missing(player: Any) -> Sequence[Any]:
        """Gives the players whose later rows are flagged if this player's decision is missing."""
        return list(player.group.get_players())

    @staticmethod
    def shared_vars(player: Any) -> dict[str, Any]:
        """Gives a base page's variables, to which each page's own `vars_for_template` adds."""
        return {}

    @staticmethod
    def after_submitting(player: Any, timeout_happened: bool) -> None:
        """Does a base page's own work, before each page's `before_next_page`."""

    def call_user_defined(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        call = super().call_user_defined  # type: ignore[misc]
        if method_name == "vars_for_template":
            return {**call("shared_vars"), **(call(method_name) or {})}
        if method_name == "before_next_page":
            call("after_submitting", **kwargs)
        return call(method_name, *args, **kwargs)

    def _process_auto_submitted_form(self, form: Any, obj: Any) -> None:
        for name in form.field_names:
            setattr(obj, name, None)


class WaitPage(InAGame, otree.api.WaitPage):
    """Has players wait, in the lab's shared look."""

    template_name: Any = "lab/WaitPage.html"
