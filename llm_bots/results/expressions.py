"""Checks and works out pandas' expressions over a table's columns.

A study's file may come from anyone, and pandas would run any method that an expression names. So
only what computes a column is let through.
"""

import ast
import math
import re
import warnings
from typing import TYPE_CHECKING

from llm_bots.errors import LabError

if TYPE_CHECKING:  # a study's file is checked without pandas
    import pandas as pd

MAX_LENGTH, MAX_POWER = 2000, 100
FUNCTIONS = ("abs", "ceil", "exp", "floor", "log", "log10", "log1p", "sqrt")
METHODS = (
    *("abs", "astype", "between", "clip", "fillna", "isin", "isna", "isnull", "mask", "notna"),
    *("notnull", "round", "where", "eq", "ne", "lt", "le", "gt", "ge"),
    *("groupby", "transform", "shift", "diff", "cumsum", "cumcount", "cummax", "cummin", "rank"),
    *("count", "max", "mean", "median", "min", "quantile", "std", "sum"),
    *("str", "contains", "endswith", "len", "lower", "startswith"),
)
_TRANSFORMS = (*METHODS, "all", "any", "first", "last", "nunique", "size", "var")
_NODES = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Attribute),
    *(ast.Name, ast.Constant, ast.List, ast.Tuple, ast.keyword),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)
_SEES_EMPTY_CELLS = re.compile(r"\.(isn|notn|fillna|groupby|where|mask)")
_IN_BACKTICKS = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`""")


def names_used(text: str) -> list[str]:
    """Lists the columns that an expression names, or raises ValueError if it is not allowed."""
    nodes = list(ast.walk(_parsed(text)))
    for node in nodes:
        _require_allowed(node)
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node not in called]
    names += [found[2] for found in _IN_BACKTICKS.finditer(text) if found[2]]
    return [name for name in dict.fromkeys(names) if name not in ("_", "inf")]


def _parsed(text: str) -> ast.AST:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"It is over the limit of {MAX_LENGTH:,} characters. Define it in steps.")
    try:
        plain = _IN_BACKTICKS.sub(lambda found: found[1] or "_", " ".join(text.splitlines()))
        return ast.parse(plain.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(
            "It is no expression of pandas. Write one such as round_number > 1 and role == "
            "'Sender', with == for equality and straight quotes round text."
        ) from None


def _require_allowed(node: ast.AST) -> None:
    match node:
        case ast.Attribute(attr=name) if name not in METHODS:
            raise ValueError(
                f"It cannot use .{name}. Write a field without player. or group. before it. "
                f"The methods are {', '.join(sorted(METHODS))}."
            )
        case ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
            raise ValueError(f"There is no function {name}. Allowed: {', '.join(FUNCTIONS)}.")
        case ast.Call(func=ast.Attribute(attr="transform"), args=args, keywords=keywords):
            # Its argument is the name of any method.
            if keywords or len(args) != 1 or getattr(args[0], "value", None) not in _TRANSFORMS:
                raise ValueError("Give transform one name in quotes, such as 'sum' or 'mean'.")
        case ast.BinOp(op=ast.Pow(), left=left, right=right):
            power = getattr(getattr(right, "operand", right), "value", None)
            is_nested = any(isinstance(each, ast.Pow) for each in ast.walk(left))
            if is_nested or not (isinstance(power, int | float) and power <= MAX_POWER):
                raise ValueError(f"A power must be one number, of at most {MAX_POWER}.")
        case ast.BinOp(op=ast.Mult(), left=left, right=right) if _is_listed(left, right):
            raise ValueError("Text and lists cannot be multiplied.")
        case _ if not isinstance(node, _NODES):
            raise ValueError("It may hold only columns, values, operators and pandas' methods.")


def _is_listed(*nodes: ast.AST) -> bool:
    return any(
        isinstance(node, ast.List | ast.Tuple) or isinstance(getattr(node, "value", 0), str | bytes)
        for node in nodes
    )


def evaluated(text: str, rows: "pd.DataFrame", flag: str) -> "pd.Series":
    """Works out a checked expression for each row. `flag` says where it was given.

    Yes and no become 1 and 0. What rests on an empty cell is empty, and never a no.
    """
    import pandas as pd

    used = rows[names_used(text)]
    # With these types, a comparison with an empty cell is empty.
    used = used.astype(dict.fromkeys(used.select_dtypes("number"), "Float64"))
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            value = used.eval(" ".join(text.splitlines()).strip(), engine="python")
        if isinstance(value, pd.Series) and not value.index.equals(rows.index):
            raise ValueError("it gives no value for each row; after groupby, use transform")
        if not (isinstance(value, pd.Series) or pd.api.types.is_scalar(value)):
            raise ValueError("it gives no value for each row")
    except Exception as error:  # pandas raises all kinds
        raise LabError(f"{flag} {text} cannot be worked out: {error}. Put it right.") from None
    values = pd.Series(value, rows.index)
    if pd.api.types.is_numeric_dtype(values):
        values = values.astype("Float64").astype(float).replace([math.inf, -math.inf], math.nan)
    # pandas compares text, and looks into lists, as if an empty cell were a value.
    is_blind = len(used.columns) and not _SEES_EMPTY_CELLS.search(text)
    return values.mask(used.isna().all(axis=1)) if is_blind else values
