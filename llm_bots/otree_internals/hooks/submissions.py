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


class Submission:
    """A form that oTree has accepted, with what the journal needs to know of it."""

    def __init__(self, page: Any, *, has_form: bool) -> None:
        self._page, self.player = page, page.player
        #: False for a live page whose decisions went by its messages alone.
        self.has_form = has_form
        self.session_code: str = page.participant._session_code
        self.app: str = page._lookup.app_name
        self.round_number: int = page.round_number
        self.page = type(page).__name__
        self.page_index: int = page._index_in_pages
        self.is_decision = is_decision(page)
        #: `timeout` or `advanced`, if oTree forced the page on.
        self.forced_by = ""
        missing: list[str] = getattr(page, "_unfilled", [])
        if page.timeout_happened:
            self.forced_by = "timeout" if page._is_past_timeout() else "advanced"
        if page.timeout_happened and has_form:
            # A plain app may rely on oTree keeping what a person had typed when time ran out.
            has_typed = any(name in page._form_data for name in page.form.field_names)
            keeps_typed = has_typed and not isinstance(page, Page)
            missing = page._timeout_defaults.used if keeps_typed else page.form.field_names
        #: The fields that nobody decided. A plain app's hold oTree's 0, False or ''.
        self.missing_fields = tuple(dict.fromkeys(missing))
        #: The player or the group whose fields these are.
        self.row = page.get_object() if has_form else page.player
        self.form_model = "player" if self.row is page.player else "group"
        #: Whether it was sent by a bot that follows an app's own `tests.py`.
        self.is_scripted = bool(page.participant._is_bot)
        #: All that was posted, also beside the form's fields.
        self.posted: Mapping[str, Any] = page._form_data
        self._quiz = hooks_of(self.app, self.page).quiz or getattr(page, "has_passed", False)
        self.is_quiz = bool(self._quiz)

    def is_right(self) -> bool:
        """Say whether a quiz's accepted answers are right."""
        return bool(self._quiz(self.player) if callable(self._quiz) else self._quiz)

    def affected(self) -> list[Any]:
        return list(
            getattr(self._page, "affected_by_missing", Page.affected_by_missing)(self.player)
        )

    def values(self) -> dict[str, tuple[str, Any]]:
        """Return for each field the text that was posted, and the value that oTree made of it."""
        return {f.name: (self.posted.get(f.name, ""), f.data) for f in self._page.form}

    def stored(self) -> dict[str, list[Any]]:
        """Return for each field its stored value, as JSON can hold it, and its option's label."""
        stored = {}
        for field in self._page.form if self.has_form else ():
            value = self.row.field_maybe_none(field.name)
            options = getattr(field, "choices", None) or ()
            pairs = (option for option in options if isinstance(option, list | tuple))
            label = next((str(text) for option, text in pairs if _read(field, option) == value), "")
            stored[field.name] = [float(value) if isinstance(value, Decimal) else value, label]
        return stored

    def answered(self) -> list[str]:
        """Return the fields that now hold an answer, or what the page's own rule says."""
        if not self.has_form:
            return []
        others = {*self._left_alone(), *self.put_in()}
        return [name for name in self._page.form.field_names if name not in others]

    def put_in(self) -> list[str]:
        """Return the fields that hold a value which oTree put in for a missing answer.

        With no form, they are those that live messages would set. An empty field is not among
        them: an app that reads one has thought of that case, or fails.
        """
        page, row = self._page, self.row
        if not self.has_form:
            held = {
                n: row.field_maybe_none(n) for n in own_rules.set_by_live_method(type(page), row)
            }
            return [
                n for n, value in held.items() if value is not None and _is_unset(row, n, value)
            ]
        ruled = self._left_alone()
        if page.timeout_happened:
            ruled |= own_rules.named_in_timeout_submission(page.__class__)
        unruled = (name for name in self.missing_fields if name not in ruled)
        return [name for name in unruled if row.field_maybe_none(name) is not None]

    def has_rule(self) -> bool:
        """Say whether the page has its own rule for all of the missing fields."""
        return self.has_form and own_rules.has_rule(type(self._page), self.missing_fields)

    def may_have_rule(self) -> bool:
        """Say whether it has such a rule, or may have one that cannot be read off its source."""
        return own_rules.may_have_rule(type(self._page), self.missing_fields)

    def _left_alone(self) -> set[str]:
        """Return the fields in which an earlier value stands, such as another member's answer."""
        row, held, missing = self.row, getattr(self._page, "_held", {}), self.missing_fields
        kept = (
            name for name in missing if name in held and held[name] == row.field_maybe_none(name)
        )
        unseen = set(getattr(self._page, "_unseen_fields", ())) - set(missing)
        return unseen | {name for name in kept if not _is_unset(row, name, held[name])}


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
        (getattr(page, "_recorder", None) or usual)(Submission(page, has_form=has_form))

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


def is_decision(page: Any) -> bool:
    is_quiz = hooks_of(page._lookup.app_name, type(page).__name__).quiz
    return bool(getattr(page, "is_decision", True) and not is_quiz)


def _read(field: Any, option: Any) -> Any:
    """Return an option as the form would store it: the option 1 of a text field is "1"."""
    try:
        return field.coerce(option)
    except (ArithmeticError, TypeError, ValueError):
        return option
