"""Hooks each place where oTree runs an app's own code, so that the code can be followed."""

import types
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import otree.api
import otree.live
import otree.pypage
import otree.views.abstract

from llm_bots.otree_internals.patching import Hook, around
from llm_bots.otree_internals.tracing import cells
from llm_bots.otree_internals.tracing.changes import NONE, Cause, Causes
from llm_bots.otree_internals.tracing.flow import Flow
from llm_bots.otree_internals.tracing.own_rules import replaced_at_a_timeout

_CAUSES = "spoiled_causes"


class Tracer(Protocol):
    """The store of what is spoiled, which starts each flow and keeps what it finds."""

    def begin(self, participant_code: str, *, is_their_act: bool = False) -> Flow | None:
        """Return a new flow, or `None` if nothing in the participant's session is spoiled.

        A flow for the participant's own act starts with the causes of their seat.
        """

    def keep(self, participant_code: str, flow: Flow, forgiven: Causes = NONE) -> None:
        """Store what the flow has changed, but for the causes that are `forgiven`."""

    def show(self, participant_code: str, causes: Causes) -> None:
        """Record that what this participant gets to see has these causes."""


_tracers: list[Tracer] = []


def follow_with(tracer: Tracer) -> None:
    _tracers[:] = [tracer]
    pages = otree.views.abstract.FormPageOrInGameWaitPage

    @around(pages, "call_user_defined", Hook("Follows a spoiled value through a page's methods."))
    def call(original: Callable[..., Any], page: Any, name: str, *args: Any, **more: Any) -> Any:
        code, is_leaving = page.participant.code, name == "before_next_page"
        # What follows from a seat's answers is followed by their cells, but silence has none.
        is_silence = is_leaving and page.timeout_happened and hasattr(page, "form")
        flow = _begin(code, is_their_act=is_silence)
        if flow is None:
            return original(page, name, *args, **more)
        with _running(flow):
            result = original(page, name, *args, **more)
        tracer.keep(code, flow, _replaced(page, flow) if is_silence else NONE)
        # oTree asks a page that has been sent once more whether it is displayed, to no effect.
        if not (is_leaving or (name == "is_displayed" and hasattr(page, "timeout_happened"))):
            tracer.show(code, flow.result)
        return result

    @around(otree.api.Page, "get_form_or_mockform", Hook("Follows one into a form's options."))
    def form(original: Callable[[Any], Any], page: Any) -> Any:
        return _drawn(page.participant.code, original, page)

    @around(otree.views.abstract, "render", Hook("Follows one into a template."))
    def render(original: Callable[..., Any], name: str, context: Any, **more: Any) -> Any:
        return _drawn(context["view"].participant.code, original, name, context, **more)

    @around(otree.pypage, "render_pypage", Hook("Follows one into a page written in Python."))
    def in_python(
        original: Callable[..., Any], app: str, name: str, player: Any, *more: Any
    ) -> Any:
        return _drawn(player.participant.code, original, app, name, player, *more)

    @around(otree.live, "call_live_method_compat", Hook("Follows one through a live method."))
    def live(original: Callable[..., Any], method: Any, player: Any, data: Any) -> Any:
        flow = _begin(player.participant.code, is_their_act=True)
        replies = original(method, player, data)
        return _followed(replies, player, flow) if flow else replies


def _begin(code: str, *, is_their_act: bool = False) -> Flow | None:
    """Return a new flow, or `None` if none is needed or the caller is being followed already."""
    return None if cells.is_watched() else _tracers[0].begin(code, is_their_act=is_their_act)


@contextmanager
def _running(flow: Flow) -> Iterator[None]:
    try:
        with flow.running():
            yield
    except Exception as error:
        if flow.result:
            setattr(error, _CAUSES, flow.result)
            error.add_note("The app had read a value that oTree put in for a missing decision.")
        raise


def causes_of_error(error: Exception) -> Causes:
    """Return the causes of the spoiled values that the app had in hand when it raised this."""
    return getattr(error, _CAUSES, NONE)


def _drawn(code: str, draw: Callable[..., Any], /, *args: Any, **more: Any) -> Any:
    flow = _begin(code)
    if flow is None:
        return draw(*args, **more)
    with _running(flow):
        result = draw(*args, **more)
    _tracers[0].keep(code, flow)
    _tracers[0].show(code, flow.result)
    return result


def _replaced(page: Any, flow: Flow) -> Causes:
    """Return the causes for the fields that the page has just set by its own timeout rule.

    They are forgiven, since that rule may read oTree's value.
    """
    row, code = page.get_object(), page.participant.code
    fields = (
        name
        for name in replaced_at_a_timeout(page.__class__)
        if cells.cell_of(row, name) in flow.written
    )
    return frozenset(Cause(code, page._index_in_pages, name) for name in fields)


@contextmanager
def all_arrived(page: Any, _those: Any) -> Iterator[None]:
    """Follow the code of `after_all_players_arrive`, which runs in the block."""
    code = page.participant.code
    if flow := _begin(code):
        with _running(flow):
            yield
        _tracers[0].keep(code, flow)
    else:
        yield


async def _followed(replies: Any, player: Any, flow: Flow) -> AsyncIterator[Any]:
    while True:
        try:
            reply = await _in_steps(anext(replies), player.participant.code, flow)
        except StopAsyncIteration:
            return
        for other in player.group.get_players() if flow.result and isinstance(reply, dict) else ():
            if reply.get(other.id_in_group, reply.get(0)) is not None:
                _tracers[0].show(other.participant.code, flow.result)
        yield reply


@types.coroutine
def _in_steps(awaitable: Any, code: str, flow: Flow) -> Generator[Any, Any, Any]:
    """Await an asynchronous method, and follow it only while it runs.

    Other work runs while it waits, and must not be followed with it.
    """
    resume, given = awaitable.send, None
    while True:
        ending = None
        with flow.running():
            try:
                awaited = resume(given)
            except (StopIteration, StopAsyncIteration) as end:
                ending = end
        _tracers[0].keep(code, flow)
        if isinstance(ending, StopIteration):
            return ending.value
        if ending:
            raise ending
        try:
            resume, given = awaitable.send, (yield awaited)
        except BaseException as error:
            resume, given = awaitable.throw, error
