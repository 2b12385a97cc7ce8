"""Parses an app's source for what each statement reads and may change, line by line."""

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from otree import settings

_CHANGING = {"append", "extend", "insert", "add", "update", "setdefault", "sort", "reverse"}
_CHANGING |= {"pop", "remove", "discard", "clear"}
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(eq=False)
class Statement:
    """One statement of an app. For one with a body, such as `if`, the facts are its head's."""

    node: ast.stmt
    #: The statements around it within its function, the innermost first.
    within: tuple["Statement", ...]
    #: It and all the other statements of its function.
    function: list["Statement"]
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    #: The attributes and items that it sets, and the objects whose methods change them.
    sets: list[ast.expr] = field(default_factory=list)
    changes: list[ast.expr] = field(default_factory=list)
    calls: list[ast.Call] = field(default_factory=list)
    #: Whether it returns or yields a value.
    gives: bool = False
    #: The statements that begin on one of its lines, so that Python does not report them.
    on_its_lines: list["Statement"] = field(default_factory=list)

    @property
    def is_loop(self) -> bool:
        return isinstance(self.node, _LOOPS)

    @property
    def chooses(self) -> bool:
        return self.is_loop or isinstance(self.node, ast.If | ast.Match)

    @cached_property
    def body(self) -> list["Statement"]:
        return [each for each in self.function if self in each.within]

    @cached_property
    def handlers(self) -> list["Statement"]:
        """The statements that would run if it raised an error."""
        attempt = next((each for each in self.within if isinstance(each.node, ast.Try)), None)
        clauses = getattr(attempt and attempt.node, "handlers", None)
        if not (attempt and clauses) or self.node.lineno >= clauses[0].lineno:
            return []
        lines = range(clauses[0].lineno, clauses[-1].end_lineno + 1)
        return [each for each in attempt.body if each.node.lineno in lines]

    @cached_property
    def exits(self) -> list[tuple[ast.stmt, "Statement | None"]]:
        """Each way out of its body, with the loop that is left, or `None` for the function."""
        found: list[tuple[ast.stmt, Statement | None]] = []
        for each in self.body:
            loop = next((outer for outer in each.within if outer.is_loop), None)
            if isinstance(each.node, ast.Return):
                found.append((each.node, None))
            elif isinstance(each.node, ast.Break | ast.Continue) and loop in self.within:
                found.append((each.node, loop))
        return found

    @cached_property
    def decided(self) -> list["Statement"]:
        """The statements that run or not by what its head finds."""
        decided = list(self.body)
        for way_out, loop in self.exits:
            rest = loop.body if loop else self.function
            decided += [each for each in rest if each.node.lineno > (self.node.end_lineno or 0)]
            # A loop that is left has no later passes either.
            ended = [loop] if loop else [outer for outer in self.within if outer.is_loop]
            for outer in () if isinstance(way_out, ast.Continue) else ended:
                decided += [outer, *outer.body]
        return list(dict.fromkeys(decided))


@dataclass
class Function:
    """The statements of one of an app's functions, in order and by line."""

    statements: list[Statement] = field(default_factory=list)
    by_line: dict[int, Statement] = field(default_factory=dict)


def function_of(code: CodeType, module: dict[str, Any]) -> Function | None:
    """Return the parsed function, or `None` for a library's, a lambda or a comprehension."""
    if code.co_name.startswith("<") or not _is_the_projects(
        code.co_filename, module.get("__name__")
    ):
        return None
    return _functions(code.co_filename).get(code.co_firstlineno)


@cache
def _is_the_projects(file: str, module: str | None) -> bool:
    package, path = str(module).partition(".")[0], Path(file).resolve()
    if package in settings.OTREE_APPS:
        return True
    is_installed = "site-packages" in path.parts or path.is_relative_to(
        Path(sys.base_prefix, "lib")
    )
    return path.is_relative_to(Path.cwd()) and not (is_installed or package == "llm_bots")


@cache
def _functions(file: str) -> dict[int, Function]:
    """Return a file's functions by their first line, which is that of any decorator."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # it has been edited since it was loaded
        return {}
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[min(each.lineno for each in [node, *node.decorator_list])] = new = Function()
            _add(new, node.body, ())
    return found


def _add(function: Function, nodes: Iterable[ast.stmt], within: tuple[Statement, ...]) -> None:
    for node in nodes:
        statement = Statement(node, within, function.statements)
        function.statements.append(statement)
        parts = [] if isinstance(node, _DEFINITIONS) else list(_parts(node))
        head = [part for part in parts if isinstance(part, ast.expr)]
        for expression in head:
            _note(statement, expression, frozenset())
        if isinstance(node, ast.AugAssign):
            statement.reads |= statement.binds
            if isinstance(node.target, ast.Name):
                statement.changes.append(node.target)
        statement.gives |= isinstance(node, ast.Return) and node.value is not None
        if (first := function.by_line.get(node.lineno)) and first is not statement:
            first.on_its_lines.append(statement)
        for each in head:
            for line in range(each.lineno, (each.end_lineno or 0) + 1):
                function.by_line.setdefault(line, statement)
        function.by_line.setdefault(node.lineno, statement)
        _add(function, (part for part in parts if isinstance(part, ast.stmt)), (statement, *within))


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node's expressions and statements, also in an `except`, `case` or `with` item."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr | ast.stmt):
            yield child
        else:
            yield from _parts(child)


def _note(statement: Statement, node: ast.AST, private: frozenset[str]) -> None:
    """Add what the node reads, binds, sets and calls to its statement.

    `private` has the names that belong to a comprehension or a lambda around the node.
    """
    if isinstance(node, _COMPREHENSIONS):
        targets = (each for part in node.generators for each in ast.walk(part.target))
        private |= {each.id for each in targets if isinstance(each, ast.Name)}
    elif isinstance(node, ast.Lambda):
        private |= {each.arg for each in node.args.args}
    elif isinstance(node, ast.Name) and node.id not in private:
        (statement.reads if isinstance(node.ctx, ast.Load) else statement.binds).add(node.id)
    elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        statement.sets.append(node)
    elif isinstance(node, ast.Call):
        statement.calls.append(node)
        match node:
            case ast.Call(ast.Attribute(changed, method)) if method in _CHANGING:
                statement.changes.append(changed)
            case ast.Call(ast.Name("setattr"), [holder, ast.Constant(str(name)), _]):
                statement.sets.append(ast.Attribute(holder, name, ast.Store()))
    statement.gives |= isinstance(node, ast.Yield | ast.YieldFrom)
    for child in ast.iter_child_nodes(node):
        _note(statement, child, private)


def names_in(node: ast.AST) -> set[str]:
    """Return the names and attributes that occur in the node."""
    named = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
    return {each.id if isinstance(each, ast.Name) else each.attr for each in named}
