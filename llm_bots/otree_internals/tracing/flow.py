"""Follows one run of an app's code, statement by statement.

A statement has the causes of the cells and variables that it reads, of the conditions that it
stands under, and of its caller. What it stores gets those causes, or loses its own if there are
none. A condition also passes its causes to whatever the branch that was not taken would have set.
"""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

from otree.database import db

from llm_bots.otree_internals.tracing import cells, targets
from llm_bots.otree_internals.tracing.cells import VARS, StoredCell
from llm_bots.otree_internals.tracing.changes import NONE, CauseChanges, Causes
from llm_bots.otree_internals.tracing.statements import Function, Statement, function_of, names_in


@dataclass
class _AppCall:
    """One call of one of the app's functions. The first stands for oTree, or for a template."""

    frame: FrameType | None = None
    function: Function = field(default_factory=Function)
    statement: Statement | None = None
    #: The causes of the statement that is running.
    causes: Causes = NONE
    of_caller: Causes = NONE
    #: The causes of the rest of the function, after a `return` that was not taken.
    of_rest: Causes = NONE
    of_names: dict[str, Causes] = field(default_factory=dict)
    of_heads: dict[Statement, Causes] = field(default_factory=dict)
    #: The causes of the rest of a loop's pass, after a `continue` that was not taken.
    of_passes: dict[Statement, Causes] = field(default_factory=dict)
    #: Where in the running statement causes were met, each as a line and a column.
    met_at: set[tuple[int, int]] = field(default_factory=set)
    #: The lists, dicts and sets that the app's functions have given to the running statement.
    given: list[Any] = field(default_factory=list)

    def take(self, causes: Causes) -> None:
        self.causes |= causes
        if causes and self.frame:
            positions = self.frame.f_code.co_positions()
            line, _, column, _ = next(islice(positions, self.frame.f_lasti // 2, None))
            self.met_at.add((line or 0, column or 0))

    def has_causes_in(self, node: ast.expr) -> bool:
        """Say whether this part of the running statement has read a spoiled cell or result."""
        start, end = (
            (node.lineno, node.col_offset),
            (node.end_lineno or 0, node.end_col_offset or 0),
        )
        return any(start <= place < end for place in self.met_at)


class Flow:
    """One run of an app's code, with the causes that it has met and passed on."""

    def __init__(self, stored: Callable[[StoredCell], Causes], causes: Causes = NONE) -> None:
        """Start a run with `causes` of its own. `stored(cell)` returns a cell's causes."""
        self.changes = CauseChanges(stored)
        #: The cells that were really set.
        self.written: set[StoredCell] = set()
        self._stack = [_AppCall(causes=causes)]
        self._of_objects: dict[int, tuple[Any, Causes]] = {}
        #: The entries of `vars` that the code has had in its hands, and may change in place.
        self._entries: dict[StoredCell, Any] = {}

    @property
    def result(self) -> Causes:
        """The causes of what the code has returned or drawn so far."""
        return self._stack[0].causes

    @contextmanager
    def running(self) -> Iterator[None]:
        before = sys.gettrace()
        with cells.watched_by(self):
            sys.settrace(self._on_call)
            try:
                yield
            finally:
                sys.settrace(before)
        for cell, value in self._entries.items():
            self.changes.add_to(cell, self._within(value))

    def read(self, row: Any, field: str, value: Any) -> Any:
        self._stack[-1].take(self.changes.of(row, field))
        self._note_entry(row, field, value)
        return value

    def write(self, row: Any, field: str, value: Any) -> None:
        self.changes.replace(row, field, self._stack[-1].causes)
        self._note_entry(row, field, value)
        if cell := cells.cell_of(row, field):
            self.written.add(cell)

    def _note_entry(self, row: Any, field: str, value: Any) -> None:
        if field.startswith(VARS) and (cell := cells.cell_of(row, field)):
            self._entries[cell] = value

    def _within(self, value: Any) -> Causes:
        """Return the causes of an object that was changed in place, and of all it holds."""
        causes, seen, left = NONE, set(), [value] if self._of_objects else []
        while left:
            if id(each := left.pop()) not in seen:
                seen.add(id(each))
                causes |= self._of_objects.get(id(each), (None, NONE))[1]
                left += dict.values(each) if isinstance(each, dict) else ()
                left += each if isinstance(each, list | tuple) else ()
        return causes

    def _on_call(self, frame: FrameType, _event: str, _arg: object) -> Any:
        function = function_of(frame.f_code, frame.f_globals)
        if function is None:
            return None
        earlier = frame.f_trace  # a generator comes again
        call: _AppCall = (
            earlier.args[0] if isinstance(earlier, partial) else _AppCall(function=function)
        )
        call.frame = frame
        call.of_caller |= self._stack[-1].causes
        for name in frame.f_code.co_freevars:
            call.of_names[name] = _all(outer.of_names.get(name, NONE) for outer in self._stack)
        self._stack.append(call)
        return partial(self._on_event, call)

    def _on_event(self, call: _AppCall, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line":
            # Python's copy of the variables must not keep a row that the code has let go.
            len(frame.f_locals)
            statement = call.function.by_line.get(frame.f_lineno)
            if statement and statement is not call.statement:
                self._end(call)
                self._begin(call, statement)
        elif event == "exception" and call.statement and call.causes:
            tries = (each for each in call.statement.within if isinstance(each.node, ast.Try))
            if attempt := next(tries, None):
                self._choose(call, attempt)
            else:
                self._stack[-2].causes |= call.causes
        elif event == "return":
            self._end(call)
            self._stack.pop().frame = None
            if isinstance(arg, list | dict | set) and targets.is_plain_data(arg):
                self._stack[-1].given.append(arg)
            gives = any(each.gives for each in _with_its_line(call.statement))
            self._stack[-1].take(call.causes if gives else call.of_rest)
        return frame.f_trace

    def _begin(self, call: _AppCall, statement: Statement) -> None:
        before, call.statement = call.statement, statement
        if not (before and statement in before.within):
            call.of_heads.pop(statement, None)
        call.of_passes.pop(statement, None)
        call.met_at.clear()
        call.given.clear()
        causes = [call.of_caller, call.of_rest]
        for outer in (statement, *statement.within):
            causes += [call.of_heads.get(outer, NONE), call.of_passes.get(outer, NONE)]
        names = {name for each in _with_its_line(statement) for name in each.reads}
        call.causes = _all(causes) | self._of_names(call, names)

    def _of_names(self, call: _AppCall, names: Iterable[str]) -> Causes:
        causes = [call.of_names.get(name, NONE) for name in names]
        if self._of_objects and call.frame:
            own, shared = call.frame.f_locals, call.frame.f_globals
            causes += [self._within(own.get(name, shared.get(name))) for name in names]
        return _all(causes)

    def _end(self, call: _AppCall) -> None:
        statement = call.statement
        if statement is None:
            return
        if call.causes:
            with self._looking(call) as scope:
                for each in _with_its_line(statement):
                    self._spread(self._changed_by(each, call, scope), call.causes)
            if statement.handlers:
                self._spoil_untaken(call, statement.handlers, call.causes)
            if statement.chooses and call.of_heads.get(statement) != call.causes:
                self._choose(call, statement)
        call.of_names |= dict.fromkeys(statement.binds, call.causes)
        for name in (name for each in statement.on_its_lines for name in each.binds):
            call.of_names[name] = call.of_names.get(name, NONE) | call.causes

    def _changed_by(
        self, statement: Statement, call: _AppCall, scope: targets.Scope
    ) -> Iterator[Any]:
        """Yield what `write` does not hear of: changes in place, and rows not picked."""
        holders = [*statement.changes, *(getattr(node, "value", None) for node in statement.sets)]
        if any(isinstance(holder, ast.Call) for holder in holders):
            yield from call.given
        for node in statement.changes:
            yield from targets.of_expression(node, scope)
        for node in statement.sets:
            assert isinstance(node, ast.Attribute | ast.Subscript)
            was_picked = call.has_causes_in(node.value) or self._of_names(
                call, names_in(node.value)
            )
            is_heard = isinstance(node, ast.Attribute) or getattr(node.value, "attr", "") == "vars"
            for each in targets.of_expression(node, scope):
                if was_picked or not (is_heard and isinstance(each, targets.RowField)):
                    yield each

    def _choose(self, call: _AppCall, head: Statement) -> None:
        """Note that the way through this statement's body depends on spoiled values."""
        causes = call.of_heads[head] = call.of_heads.get(head, NONE) | call.causes
        for way_out, loop in head.exits:
            if loop is None:
                call.of_rest |= causes
            else:
                heads = call.of_heads if isinstance(way_out, ast.Break) else call.of_passes
                heads[loop] = heads.get(loop, NONE) | causes
        self._spoil_untaken(call, head.decided, causes)

    def _spoil_untaken(self, call: _AppCall, statements: list[Statement], causes: Causes) -> None:
        """Give the causes to whatever these statements would set, whether they run or not."""
        with self._looking(call, but=call.statement.binds if call.statement else ()) as scope:
            self._spread(targets.of_statements(statements, scope), causes)
        for name in {name for each in statements for name in each.binds}:
            call.of_names[name] = call.of_names.get(name, NONE) | causes

    def _spread(self, changed: Iterable[Any], causes: Causes) -> None:
        for each in changed:
            if isinstance(each, targets.RowField):
                self.changes.add(each.row, each.name, causes)
            elif isinstance(each, list | dict | set) or _is_an_instance(each):
                earlier = self._of_objects.get(id(each), (each, NONE))[1]
                self._of_objects[id(each)] = (each, earlier | causes)

    @contextmanager
    def _looking(self, call: _AppCall, but: Iterable[str] = ()) -> Iterator[targets.Scope]:
        """Yield the call's variables for a look that flushes nothing, so the app cannot tell.

        A row that was picked by a spoiled value counts as unknown.
        """
        assert call.frame
        known = {
            name: value
            for name, value in call.frame.f_locals.items()
            if name not in but and (not call.of_names.get(name) or targets.is_plain_data(value))
        }
        with cells.unwatched(), db._db.no_autoflush:
            yield targets.Scope(known, call.frame.f_globals, cache(self._nearby))

    def _nearby(self) -> list[Any]:
        """Return the rows of the group in hand, judged by the loops and first arguments."""
        for call in reversed(self._stack):
            if call.frame and call.statement:
                loops = (outer for outer in call.statement.within if outer.is_loop)
                names = [name for loop in loops for name in sorted(loop.binds)]
                for name in [*names, *call.frame.f_code.co_varnames[:1]]:
                    is_sure = not call.of_names.get(name)
                    if is_sure and (rows := targets.rows_around(call.frame.f_locals.get(name))):
                        return rows
        return []


def _with_its_line(statement: Statement | None) -> list[Statement]:
    return [statement, *statement.on_its_lines] if statement else []


def _all(causes: Iterable[Causes]) -> Causes:
    return NONE.union(*causes)


def _is_an_instance(value: Any) -> bool:
    """Say whether it is an instance, as `numpy.append(values, new)` does not change `numpy`."""
    return hasattr(value, "__dict__") and not isinstance(value, ModuleType | type)
