"""Where browsers come in."""

from collections.abc import Awaitable, Callable
from typing import Any

from otree.models import Participant
from otree.templating import render
from otree.views.abstract import FormPageOrInGameWaitPage
from otree.views.participant import InitializeParticipant

from llm_bots.otree_internals.patching import around


def withhold_from_links(participant: Any) -> None:
    """Room and session-wide links hand out the first participant who is not `visited`."""
    participant.visited = True


def on_first_page(callback: Callable[[Any], None]) -> None:
    """Call back with each participant as they begin."""

    @around(Participant, "initialize")
    def initialize(original: Callable[[Any, Any], None], participant: Any, label: Any) -> None:
        is_new = participant._index_in_pages == 0
        original(participant, label)
        if is_new:
            callback(participant)


def keep_browsers_out(is_machine: Callable[[str], bool]) -> None:
    """The admin lists a link for every seat. A machine's shows a notice and changes nothing."""

    def notice() -> Any:
        response = render("llm_bots/SeatTaken.html", {})
        response.status_code = 403
        return response

    @around(InitializeParticipant, "get")
    def start(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        return notice() if is_machine(request.path_params["code"]) else original(view, request)

    @around(FormPageOrInGameWaitPage, "dispatch")
    async def dispatch(original: Callable[[Any], Awaitable[None]], page: Any) -> None:
        if is_machine(page.scope["path_params"]["participant_code"]):
            await notice()(page.scope, page.receive, page.send)
        else:
            await original(page)
