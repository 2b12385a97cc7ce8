"""Finds the exported cells of fields that a timeout left unanswered, which the lab empties."""

import json
from collections.abc import Mapping

from benchmarks.same_app.records import Place
from benchmarks.same_app.stored import Tables

_ROUND, _GROUP, _CODE = "subsession.round_number", "group.id_in_subsession", "participant.code"


def places_of(tables: Tables, exports: Mapping[str, list[dict[str, str]]]) -> set[Place]:
    """By the lab's journal. Whether such a cell holds oTree's stand-in is for stock to say."""
    found = set()
    for form in tables.get("llm_bots_decision", []):
        app, number, model = form["app"], str(form["round_number"]), form["form_model"]
        for name, prefix in ((app, ""), ("wide", f"{app}.{number}.")):
            rows = {
                f"row {index}": row
                for index, row in enumerate(exports.get(name, []), 1)
                if row.get(prefix + _ROUND) == number
            }
            shared = prefix + _GROUP if model == "group" else _CODE
            own = [row[shared] for row in rows.values() if row[_CODE] == form["participant_code"]]
            found |= {
                Place(f"export {name}", index, f"{prefix}{model}.{field}")
                for index, row in rows.items()
                if row[shared] in own
                for field in json.loads(form["missing_fields"])
            }
    return found


def is_a_stand_in(cell: str, initial: object) -> bool:
    """oTree leaves such a field at its `initial` value, or fills it with 0 or `False`."""
    if isinstance(initial, str):
        return cell == initial
    try:
        return float(cell) in (0, initial)
    except ValueError:
        return False
