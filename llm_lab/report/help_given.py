"""Reports what people did with advice, and any signs of pasted text."""

from collections.abc import Iterator

import pandas as pd

from llm_bots.reporting.parts import Part, Table
from llm_bots.results.loading import Results
from llm_lab.analysis.observations import Observed
from llm_lab.report.any_app import within

_FORM = ["session_code", "participant_code", "round_number", "page"]
_COUNTS = ["pastes", "keystrokes", "text_length", "tab_leaves"]
_SHORTEST_FLAGGED_TEXT = 20


def report(results: Results, observed: Observed) -> Iterator[Part]:
    rows = results.joined.answers
    rows = within(rows[rows["seat"] == "human"], observed)
    rows = rows.reindex(
        columns=[*dict.fromkeys([*rows, "help_model", "advice_shown", *_COUNTS])], fill_value=""
    )
    if not (advised := rows[rows["advice_shown"] != ""]).empty:
        note = (
            "Shares of the decisions outside practice in which the advice was shown. The share "
            "that switched is among those whose first choice differed from it. "
            "The weight of advice is the mean "
            "share of the way from the first choice to the advice that the final choice moved, "
            "each held between 0 and 1. There is no test, as a person's decisions are dependent."
        )
        yield Table("advice", "What people did with the advice", _advice(advised), note)
    if not (asked := rows[(rows["help_model"] != "") & (rows["advice_shown"] == "")]).empty:
        forms = asked.drop_duplicates(_FORM)
        counts = forms.groupby(["page", "help_model", "decided_by"]).size()
        note = "The decisions on which a person asked a question, or handed the decision over."
        yield Table(
            "help", "Help that people asked for", counts.reset_index(name="decisions"), note
        )
    forms = rows.loc[rows["pastes"] != "", [*_FORM, *_COUNTS]].drop_duplicates(_FORM)
    if not forms.empty:
        pastes, keys, length = (forms[name].astype(float) for name in _COUNTS[:3])
        is_flagged = (pastes > 0) | ((length >= _SHORTEST_FLAGGED_TEXT) & (length > 2 * keys))
        note = (
            f"{is_flagged.sum()} of {len(forms)} forms had a paste, or over twice as much text as "
            "keystrokes. That proves nothing: people also paste their own words, or dictate."
        )
        yield Table("typing", "Forms whose text may not have been typed", forms[is_flagged], note)


def _advice(advised: pd.DataFrame) -> pd.DataFrame:
    found = []
    for (field, condition, model), due in advised.groupby(["field", "condition", "help_model"]):
        is_own = due["counted"].astype(bool) & (due["decided_by"] == "human")
        shown = due[(due["advice_shown"].astype(float) == 1) & is_own]
        first, advice, final = (shown[name] for name in ("first_choice", "advice", "value"))
        are_numbers = due["field_type"].isin(["whole", "number"]).all()
        if are_numbers:
            first, advice, final = (
                pd.to_numeric(c, errors="coerce") for c in (first, advice, final)
            )
        has_first = shown["first_choice"] != ""
        differed = has_first & (first != advice)
        row = {"field": field, "condition": condition, "adviser": model}
        row |= {"decisions": len(due), "shown": len(shown), "differed": int(differed.sum())}
        row["agreed_before"] = (first == advice)[has_first].mean()
        row["agreed_after"] = (final == advice).mean()
        row["switched"] = (final == advice)[differed].mean()
        if are_numbers and not (due["value_label"] != "").any():
            moved = ((final - first) / (advice - first))[differed]
            row["weight_of_advice"] = moved.clip(0, 1).mean()
        found.append(row)
    return pd.DataFrame(found)
