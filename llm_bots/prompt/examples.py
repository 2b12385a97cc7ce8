"""Loads and writes the example replies of the methods `few_shot` and `chain_of_thought`."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from llm_bots.errors import SettingError, allowed
from llm_bots.language import translated
from llm_bots.prompt.keys import Keys, explanation_key
from llm_bots.prompt.library import Library
from llm_bots.userfiles import read_table

MAX_EXAMPLES = 1000
_NOT_FIELDS = ("page", "situation", "reason")

ExampleCheck = Callable[[str, Mapping[str, str]], str | None]


def load_examples(
    library: Library,
    setting: str,
    pages: Collection[str],
    fields: Collection[str],
    example_checks: Sequence[ExampleCheck],
    *,
    with_reasons: bool,
) -> dict[str, list[dict[str, object]]]:
    """Load the table of examples, and return them by page.

    Its columns are `page`, `situation`, `reason` and one for each field. Any others are notes.
    """
    path = Path(setting) if setting else library.files("", ".csv").get("examples")
    if path is None or not path.is_file():
        problem = "No such file. This llm_method needs examples: see docs/how-to/prompts.md."
        raise SettingError.about("llm_examples", setting, problem)
    rows = read_table(path, ["page", "reason"] if with_reasons else ["page"])
    if len(rows) > MAX_EXAMPLES:
        raise SettingError(f"{path} has {len(rows)} examples. Keep it to {MAX_EXAMPLES}.")
    by_lower_name = {page.lower(): page for page in pages}
    field_in = {field.lower(): field for field in fields}
    examples: dict[str, list[dict[str, object]]] = {}
    for row in rows:
        given = row.cells["page"]
        page = by_lower_name.get(given.lower())
        if page is None:
            raise row.error(f"no page is called {given!r}. {allowed(pages, given)}")
        answer = {
            field_in[column]: _typed(cell)
            for column, cell in row.cells.items()
            if cell and column in field_in and column not in _NOT_FIELDS
        }
        if not answer:
            raise row.error("it has no answer. Put one in the column named after the form's field.")
        if with_reasons and not row.cells["reason"]:
            raise row.error("it has no reason, which llm_method=chain_of_thought needs.")
        for check in example_checks:
            if objection := check(page, {name: str(value) for name, value in answer.items()}):
                raise row.error(objection)
        examples.setdefault(page, []).append(
            {
                "situation": translated(row.cells.get("situation", "")),
                "reason": translated(row.cells["reason"]) if with_reasons else "",
                # An option is named by its label on the page.
                "answer": {
                    name: translated(one) if isinstance(one, str) else one
                    for name, one in answer.items()
                },
            }
        )
    return examples


def _typed(cell: str) -> object:
    if not re.fullmatch(r"[-+]?[0-9]{1,15}([.,][0-9]{1,15})?([eE][-+]?[0-9]{1,2})?", cell):
        return cell
    number = Decimal(cell.replace(",", "."))
    return int(number) if number == int(number) else float(number)


def render_examples(
    examples: Sequence[Mapping[str, Any]], keys: Keys | None, *, with_reasons: bool
) -> str:
    """Write the examples, one a line.

    A field that `keys` lacks is not on the page, and is left out.
    """
    lines, explanation = [], "explanation" if keys is None else explanation_key()
    for example in examples:
        reason = {explanation: example["reason"]} if with_reasons else {}
        answer = example["answer"]
        if keys is not None:
            answer = {keys[name]: value for name, value in answer.items() if name in keys}
        if answer:
            reply = json.dumps(reason | answer, ensure_ascii=False)
            lines.append(f"{example['situation']} {reply}".strip())
    return "\n".join(lines)
