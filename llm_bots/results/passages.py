"""All the text in some results: the models' reasons, free-text fields and chat."""

import hashlib

import pandas as pd

from llm_bots._base.csv_files import encodable
from llm_bots.results.answers import ABOUT_WHO, FORM, with_who
from llm_bots.results.files import KEY, stacked
from llm_bots.results.loading import Results
from llm_bots.results.values import filled, number_in

COLUMNS = ("passage", *KEY, "app", "page", "condition", "who", "kind", "source", "text")


def passages(results: Results) -> pd.DataFrame:
    """`source` is `reasoning`, `chat` or a field. `passage` is a name that equal texts share."""
    answers, forms = results.joined.answers, results.joined.forms
    about = [*KEY, "app", "page", "who", "kind", "model", "decided_by", "stand_in", "reasoning"]
    reasons = forms[forms["kind"] == "llm"].drop_duplicates(FORM)[about]
    # Exports from before llm_answers.csv do not say what a field stores.
    is_free = answers["field_type"].isin(["text", ""]) & (answers["value_label"] == "")
    fields = answers[is_free & (answers["field_choices"] == "") & (answers["kind"] != "baseline")]
    fields = fields.loc[fields["value"].map(number_in).isna(), [*about, "field", "value"]]
    messages = _messages(results)
    chat = messages[messages["is_chat"] == "1"]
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
    named = [
        [f"{n}={v}" for n, v in zip(factors, row, strict=True) if v]
        for row in rows[factors].to_numpy()
    ]
    return rows.assign(
        condition=[", ".join(levels) or "standard" for levels in named],
        passage=[_name(*pair) for pair in zip(rows["source"], rows["text"], strict=True)],
        # A text is its writer's, even if a stand-in wrote it.
        who=rows["who"].mask(rows["stand_in"].eq(True), rows["model"]),
    )[list(COLUMNS)]


def _messages(results: Results) -> pd.DataFrame:
    sheets = [sheet.cells for sheet in results.found.of_kind("messages")]
    rows = stacked(sheets, [*ABOUT_WHO, *KEY[2:], "kind", "content", "reasoning", "sent_at"])
    rows = rows.drop_duplicates([*KEY, "sent_at", "content"], ignore_index=True)
    return with_who(rows.assign(is_chat=(rows["kind"] == "chat").map({True: "1", False: ""})))


def _name(source: str, text: str) -> str:
    """It begins with a letter, so that no spreadsheet reads it as a number."""
    return "p" + hashlib.sha256(encodable(f"{source}\n{text}").encode()).hexdigest()[:10]
