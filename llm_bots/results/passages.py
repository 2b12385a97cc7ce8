"""Gathers all the text in some results: the models' reasons, free-text fields and chat."""

import hashlib

import pandas as pd

from llm_bots._base.csv_files import encodable
from llm_bots.results.answers import FORM, logged_messages
from llm_bots.results.files import KEY
from llm_bots.results.frames import filled, stacked
from llm_bots.results.loading import Results
from llm_bots.results.treatments import conditions
from llm_bots.results.values import number_in
from llm_bots.results.who import with_who

COLUMNS = ("passage", *KEY, "app", "page", "condition", "who", "kind", "source", "text")


def passages(results: Results) -> pd.DataFrame:
    """Lists each text, with its `source`: `reasoning`, `chat` or a field.

    `passage` is a name that equal texts share.
    """
    answers, forms = results.joined.answers, results.joined.forms
    about = [*KEY, "app", "page", "who", "kind", "model", "decided_by", "stand_in", "reasoning"]
    reasons = forms[forms["kind"] == "llm"].drop_duplicates(FORM)[about]
    # Exports from before llm_answers.csv do not say what a field stores.
    is_free = answers["field_type"].isin(["text", ""]) & (answers["value_label"] == "")
    fields = answers[is_free & (answers["field_choices"] == "") & (answers["kind"] != "baseline")]
    fields = fields.loc[fields["value"].map(number_in).isna(), [*about, "field", "value"]]
    sent = logged_messages(results.found)
    messages = with_who(sent)
    chat = messages[sent["kind"] == "chat"]
    by_models = messages[messages["kind"] == "llm"]
    rows = stacked(
        [
            chat.assign(source="chat", text=chat["content"]),
            fields.assign(source=fields["field"], text=fields["value"]),
            reasons.assign(source="reasoning", text=reasons["reasoning"]),
            by_models.assign(source="reasoning", text=by_models["reasoning"]),
        ],
        COLUMNS,
    )
    rows = rows[(rows["text"] != "") & (rows["decided_by"] != "missing")].reset_index(drop=True)
    factors = [name for name in results.joined.design.factors if name != "model"]
    rows = filled(rows, answers, KEY[:1], factors)
    return rows.assign(
        condition=conditions(rows, factors),
        passage=[_name(*pair) for pair in zip(rows["source"], rows["text"], strict=True)],
        # A text is its writer's, even if a stand-in wrote it.
        who=rows["who"].mask(rows["stand_in"].eq(True), rows["model"]),
    )[list(COLUMNS)]


def _name(source: str, text: str) -> str:
    """Names a passage. A letter comes first, so that no spreadsheet reads it as a number."""
    return "p" + hashlib.sha256(encodable(f"{source}\n{text}").encode()).hexdigest()[:10]
