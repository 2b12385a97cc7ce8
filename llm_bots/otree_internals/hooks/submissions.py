"""Reports every form that oTree accepts, whoever sent it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import otree.api

from llm_bots.otree_internals.pages import Page
from llm_bots.otree_internals.patching import Hook, around
from llm_bots.otree_internals.tracing import own_rules
from llm_bots.page.hooks import hooks_of


@dataclass(frozen=True)
class Submission:
    """A form that oTree has accepted, with what the journal needs to know of it."""

    player: Any
    session_code: str
    app: str
    round_number: int
    page: str
    page_index: int
    is_decision: bool
    form_model: str
    #: The fields that nobody decided. A plain app's hold oTree's 0, False or ''.
    missing_fields: tuple[str, ...]
    #: `timeout` or `advanced`, if oTree forced the page on.
    forced_by: str
    #: Whether it was sent by a bot that follows an app's own `tests.py`.
    is_scripted: bool
    affected: Callable[[], list[Any]]
    #: For each field, the text that was posted and the value that oTree made of it.
    values: Callable[[], dict[str, tuple[str, Any]]]
    #: For each field, the value that is now stored, as JSON can hold it, and its option's label.
    stored: Callable[[], dict[str, list[Any]]]
    #: All that was posted, also beside the form's fields.
    posted: Mapping[str, Any]
    is_quiz: bool
    #: Whether a quiz's accepted answers are right.
    is_right: Callable[[], bool]
    #: The player or the group whose fields these are.
    row: Any
    #: The fields that now hold an answer, or what the page's own rule says.
    answered: Callable[[], list[str]]
    #: The fields that hold oTree's value instead. With no form, those that live messages would set.
    put_in: Callable[[], list[str]]
    #: Whether the page has its own rule for all of the missing fields.
    has_rule: Callable[[], bool]
    #: Whether it has such a rule, or may have one that cannot be read off its source.
    may_have_rule: Callable[[], bool]
    #: False for a live page whose decisions went by its messages alone.
    has_form: bool = True


@dataclass(frozen=True)
class Left:
    """A page that a participant has just left."""

    participant: Any
    page_index: int
    how: Literal["sent", "browser_timeout", "server_timeout", "advanced"]
    is_decision: bool
    data: Mapping[str, str]


Recorder = Callable[[Submission], None]


class _NotingDefaults(dict[str, Any]):
    """A dict of oTree's values for a timeout, which notes the ones that oTree uses."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.used: list[str] = []

    def __getitem__(self, name: str) -> Any:
        self.used.append(name)
        return super().__getitem__(name)


def on_submission(
    usual: Recorder,
    rejected: Callable[[str, int], None],
    left: Callable[[Left], None],
    is_a_machine: Callable[[str], bool],
) -> None:
    """Record each form in its request's transaction, before the page's `before_next_page`.

    `rejected(participant_code, page_index)` is called when a page sends a form back, and
    `left` after its `before_next_page`, also if it has no form.
    """

    def record(page: Any, *, has_form: bool) -> None:
        (getattr(page, "_recorder", None) or usual)(_describe(page, has_form))

    @around(
        otree.api.Page, "_get_timeout_submission", Hook("Notes the fields that a timeout fills.")
    )
    def defaults(original: Callable[[Any], dict[str, Any]], page: Any) -> _NotingDefaults:
        own_rules.named_in_timeout_submission(page.__class__)
        page._timeout_defaults = noting = _NotingDefaults(original(page))
        return noting

    @around(
        otree.api.Page,
        "_process_auto_submitted_form",
        Hook("Keeps a machine's missing answer from error_message, which may count a mistake."),
    )
    def time_out(original: Callable[[Any, Any, Any], None], page: Any, form: Any, obj: Any) -> None:
        is_empty = not any(name in page._form_data for name in form.field_names)
        if not (
            hasattr(page, "error_message") and is_empty and is_a_machine(page.participant.code)
        ):
            original(page, form, obj)
            return
        # These are the values that oTree stores when error_message finds fault with a form.
        defaults = page._get_timeout_submission()
        for name in form.field_names:
            setattr(obj, name, defaults[name])

    @around(
        otree.api.Page,
        "get_form",
        Hook("Notes a form's fields, and excuses any that a seat cannot see."),
    )
    def get_form(original: Callable[..., Any], page: Any, instance: Any, **posted: Any) -> Any:
        form = original(page, instance, **posted)
        page._field_names = tuple(form.field_names)
        if getattr(page, "timeout_happened", False):
            page._held = {name: instance.field_maybe_none(name) for name in form.field_names}
        if getattr(page, "_unseen_fields", ()) and not page.timeout_happened:
            page._unfilled = _excuse(page, form, instance)
        return form

    @around(otree.api.Page, "post_handle_form", Hook("Records who decided."))
    def handle_form(original: Callable[[Any, Any], Any], page: Any, data: Any) -> Any:
        redisplayed = original(page, data)
        if redisplayed is None:
            record(page, has_form=True)
        else:
            rejected(page.participant.code, page._index_in_pages)
        return redisplayed

    @around(otree.api.Page, "_record_page_completion_time", Hook("Notes how a page was left."))
    def complete(original: Callable[[Any], None], page: Any) -> None:
        left(_how_left(page))
        if page.live_method and not hasattr(page, "form"):
            record(page, has_form=False)
        original(page)


def _how_left(page: Any) -> Left:
    how: Any = "sent"
    if page.timeout_happened and page.receive is not None:
        how = "browser_timeout"
    elif page.timeout_happened:
        how = "server_timeout" if page._is_past_timeout() else "advanced"
    had_a_decision = getattr(page, "is_decision", True) and hasattr(page, "form")
    return Left(page.participant, page._index_in_pages, how, had_a_decision, page._form_data)


def _excuse(page: Any, form: Any, instance: Any) -> list[str]:
    """Let the form pass without its unseen fields, and return those with no earlier value."""
    unfilled = []
    for name in page._unseen_fields:
        column, value = getattr(type(instance), name), instance.field_maybe_none(name)
        if _is_unset(instance, name, value):
            unfilled.append(name)
        if value is None and not (isinstance(page, Page) or column.form_props.get("blank")):
            value = column.auto_submit_default  # as for a timeout, so that the app can go on
        form[name].data, form[name].errors = value, []
    validate, fields = form.validate, form._fields
    # A page's error_message expects every key.
    type(form).data = property(lambda _: {name: field.data for name, field in fields.items()})

    def validate_the_rest() -> bool:
        form._fields = {
            name: one for name, one in fields.items() if name not in page._unseen_fields
        }
        try:
            return bool(validate())
        finally:
            form._fields = fields

    form.validate = validate_the_rest
    return unfilled


def _is_unset(row: Any, name: str, value: Any) -> bool:
    column = type(row).__table__.c[name]
    return value is None or (column.default is not None and value == column.default.arg)


def _left_alone(page: Any, missing: list[str]) -> set[str]:
    """Return the fields in which an earlier value stands, such as another member's answer."""
    row, held = page.get_object(), getattr(page, "_held", {})
    kept = (name for name in missing if name in held and held[name] == row.field_maybe_none(name))
    unseen = set(getattr(page, "_unseen_fields", ())) - set(missing)
    return unseen | {name for name in kept if not _is_unset(row, name, held[name])}


def _put_in(page: Any, missing: list[str], has_form: bool) -> list[str]:
    """Return the fields that hold a value which oTree put in for a missing answer.

    An empty field is not among them: an app that reads one has thought of that case, or fails.
    """
    if not has_form:
        names, row = own_rules.set_by_live_method(type(page), page.player), page.player
        held = {name: row.field_maybe_none(name) for name in names}
        return [n for n, value in held.items() if value is not None and _is_unset(row, n, value)]
    row, ruled = page.get_object(), _left_alone(page, missing)
    ruled |= (
        own_rules.named_in_timeout_submission(page.__class__) if page.timeout_happened else set()
    )
    return [
        name for name in missing if name not in ruled and row.field_maybe_none(name) is not None
    ]


def _answered(page: Any, missing: list[str]) -> list[str]:
    others = {*_left_alone(page, missing), *_put_in(page, missing, has_form=True)}
    return [name for name in page.form.field_names if name not in others]


def _describe(page: Any, has_form: bool) -> Submission:
    missing: list[str] = getattr(page, "_unfilled", [])
    forced_by = ""
    if page.timeout_happened:
        forced_by = "timeout" if page._is_past_timeout() else "advanced"
    if page.timeout_happened and has_form:
        # A plain app may rely on oTree keeping what a person had typed when time ran out.
        keeps_typed = not isinstance(page, Page) and any(
            name in page._form_data for name in page.form.field_names
        )
        missing = page._timeout_defaults.used if keeps_typed else page.form.field_names
    missing, row = list(dict.fromkeys(missing)), page.get_object() if has_form else page.player
    affected = getattr(page, "affected_by_missing", Page.affected_by_missing)
    hooks = hooks_of(page._lookup.app_name, type(page).__name__)
    quiz = hooks.quiz or getattr(page, "has_passed", False)
    return Submission(
        player=page.player,
        session_code=page.participant._session_code,
        app=page._lookup.app_name,
        round_number=page.round_number,
        page=type(page).__name__,
        page_index=page._index_in_pages,
        is_decision=is_decision(page),
        form_model="player" if row is page.player else "group",
        missing_fields=tuple(missing),
        forced_by=forced_by,
        is_scripted=bool(page.participant._is_bot),
        affected=lambda: list(affected(page.player)),
        values=lambda: {f.name: (page._form_data.get(f.name, ""), f.data) for f in page.form},
        stored=lambda: _stored(page) if has_form else {},
        posted=page._form_data,
        is_quiz=bool(quiz),
        is_right=lambda: bool(quiz(page.player) if callable(quiz) else quiz),
        row=row,
        answered=lambda: _answered(page, missing) if has_form else [],
        put_in=lambda: _put_in(page, missing, has_form),
        has_rule=lambda: has_form and own_rules.has_rule(type(page), missing),
        may_have_rule=lambda: own_rules.may_have_rule(type(page), missing),
        has_form=has_form,
    )


def is_decision(page: Any) -> bool:
    is_quiz = hooks_of(page._lookup.app_name, type(page).__name__).quiz
    return bool(getattr(page, "is_decision", True) and not is_quiz)


def _stored(page: Any) -> dict[str, list[Any]]:
    instance, stored = page.get_object(), {}
    for field in page.form:
        value = instance.field_maybe_none(field.name)
        options = getattr(field, "choices", None) or ()
        pairs = (option for option in options if isinstance(option, list | tuple))
        label = next((str(label) for option, label in pairs if _read(field, option) == value), "")
        stored[field.name] = [float(value) if isinstance(value, Decimal) else value, label]
    return stored


def _read(field: Any, option: Any) -> Any:
    """Return an option as the form would store it: the option 1 of a text field is "1"."""
    try:
        return field.coerce(option)
    except (ArithmeticError, TypeError, ValueError):
        return option
