"""Downloads a session's data, as the experimenter would."""

import csv
import io
import json
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from tests.support.lab import rows_of


async def download(get, session_code, app):
    """Each file's rows. `get(path, **query)` gives a download's text."""

    async def text(path, **query):
        return (await get(path, session_code=session_code, **query)).removeprefix("\ufeff")

    files = {
        name: rows_of(await text(f"/llm_bots/llm_{name}.csv"))
        for name in ("decisions", "payments", "standing", "stops")
    }
    files["prolific"] = await _paid_on_prolific(get, session_code)
    files["calls"] = await calls(get, session_code)
    files["app"] = rows_of(await text("/api/export_app", app=app))
    has_tidy_export = app != "plain"
    files["tidy"] = (
        rows_of(await text("/api/export_app_custom", app=app)) if has_tidy_export else []
    )
    return files


async def _paid_on_prolific(get, session_code):
    """Each payment of someone who follows the manual: approve the tab's ids, paste its files."""
    tab, paid = LexborHTMLParser(await get(f"/SessionPayments/{session_code}")), []
    for section in tab.css("[data-study]"):
        study, reward = section.attributes["data-study"] or "", tab.css_first("#reward").text()
        lines = [(id_, reward) for id_ in section.css_first("textarea").text().split()]
        if link := section.css_first("a"):
            address = urlsplit(link.attributes["href"])
            query = dict(parse_qsl(address.query, keep_blank_values=True))
            lines += csv.reader(io.StringIO(await get(address.path, **query)))
        paid += [{"study": study, "id": id_, "amount": amount} for id_, amount in lines]
    return paid


async def calls(get, session_code):
    lines = (await get("/llm_bots/llm_calls.jsonl", session_code=session_code)).splitlines()
    kept = ("participant_code", "page", "page_index", "outcome", "input_tokens", "started_at")
    return [
        {key: call[key] for key in (*kept, "purpose", "turn")} for call in map(json.loads, lines)
    ]
