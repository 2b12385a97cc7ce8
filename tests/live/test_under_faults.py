"""All three games at once, with 30% of calls failing and the server killed five times."""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import httpx

from tests.support.lab import browser_like, wait_until
from tests.support.loopback import Drop, Garbage, Hang, Refusal, Status

SEED = 7
NOW = {"retry-after-ms": "10"}
FAULTS = [
    *(Status(429, headers=NOW), Status(503, headers=NOW), Hang(), Drop(), Garbage()),
    *("Hard to say.", Refusal(), Status(401)),
    Status(429, {"error": {"type": "insufficient_quota", "message": "No credit."}}),
]
SHARED = {"llm_model": "openai:first", "llm_call_seconds": 3, "seed": SEED, "quiz": False}
SESSIONS = {
    "ultimatum": (6, {"llm_seats": "per-group:1", "rounds": 4, "llm_on_failure": "baseline"}),
    "herding_market": (4, {"llm_seats": "2-4", "traders": 4, "periods": 6}),
    "beauty_contest": (
        6,
        {"llm_seats": "3-6", "tasks": "1,3", "contests": "G2P2/3,G3P2/3", "min_seconds": 0}
        | {"demographics": False, "llm_on_failure": "fallback"}
        | {"llm_fallback_model": "openai:second"},
    ),
}


def some_answer(page, draws):
    form = page.partition('id="form"')[2].partition("</form>")[0]
    answer = {}
    for tag in re.findall(r"<(?:input|textarea)[^>]*>", form):
        if (name := re.search(r'name="(\w+)"', tag)) and 'type="hidden"' not in tag:
            option = re.search(r'value="([^"]*)"', tag)[1] if 'type="radio"' in tag else None
            answer.setdefault(name[1], option or str(draws.randrange(101)))
    return answer


def play(link, has_ended):
    """A person who reloads after an error. Gives what they last sent on each page."""
    draws, sent = Random(link[-8:]), {}
    with browser_like(follow_redirects=True) as browser:
        while not has_ended.is_set():
            try:
                page = browser.get(link)
                assert page.status_code == 200, page.text[-2000:]
                if "/Payment/" in page.url.path:
                    return sent
                if "oTree-Wait-Page" not in page.headers:
                    index = page.url.path.rsplit("/", 1)[1]
                    sent[index] = some_answer(page.text, draws)
                    assert browser.post(page.url, data=sent[index]).status_code == 200
                    continue
            except httpx.TransportError:
                pass
            time.sleep(0.3)
    raise AssertionError(f"{link} was stuck")


def test_no_session_is_stuck_and_no_decision_lost_or_doubled(lab, loopback, any_database):
    draws, has_ended = Random(SEED), threading.Event()
    loopback.answer = lambda call: draws.choice(FAULTS) if draws.random() < 0.3 else None
    with lab.server() as server, ThreadPoolExecutor(8) as threads:
        try:
            sessions = {
                app: server.create(app, size, **SHARED, **settings)
                for app, (size, settings) in SESSIONS.items()
            }
            people = {
                session.codes[seat["number"] - 1]: threads.submit(
                    play, session.link(seat["number"]), has_ended
                )
                for session in sessions.values()
                for seat in session.state()["seats"]
                if seat["kind"] == "human"
            }
            for calls in (4, 11, 19, 27, 35):
                wait_until(lambda calls=calls: len(loopback.calls) >= calls, f"call {calls}", 200)
                time.sleep(Random(calls).uniform(0, 0.1))
                server.restart()
            sent = {code: person.result(300) for code, person in people.items()}
        finally:
            has_ended.set()
        logged = 0
        for app, session in sessions.items():
            wait_until(lambda s=session: {x["state"] for x in s.state()["seats"]} == {"finished"})
            calls, decisions = session.calls(), session.decisions()
            logged += len(calls)
            check_calls(calls, decisions)
            check_people(session, app, decisions, sent)
            check_payoffs(session.per_app(app))
    # A kill can come between logging a call and sending it, but never the other way round.
    assert logged >= len(loopback.calls)


def check_calls(calls, decisions):
    assert not {"pending", "answered", "late"} & {call["outcome"] for call in calls}
    accepted = Counter(
        (call["participant_code"], str(call["page_index"]))
        for call in calls
        if call["outcome"] == "accepted" and call["purpose"] != "probe"
    )
    by_models = [d for d in decisions if d["decided_by"] == "llm"]
    assert accepted == Counter((d["participant_code"], d["page_index"]) for d in by_models)
    for decision in decisions:
        if decision["decided_by"] == "baseline" or decision["model"] == "openai:second":
            assert decision["fallback"]
        assert bool(decision["missing_reason"]) == (decision["decided_by"] == "missing")


def check_people(session, app, decisions, sent):
    rows = {(r["participant.code"], r["subsession.round_number"]): r for r in session.per_app(app)}
    for code in sent.keys() & set(session.codes):
        own = {d["page_index"]: d for d in decisions if d["participant_code"] == code}
        assert own.keys() == {index for index, form in sent[code].items() if form}
        for index, decision in own.items():
            assert decision["decided_by"] == "human"
            row = rows[code, decision["round_number"]]
            for name, value in sent[code][index].items():
                stored = row.get(f"player.{name}") or row[f"group.{name}"]
                assert stored.removesuffix(".0") == {"True": "1", "False": "0"}.get(value, value)


def check_payoffs(rows):
    earned = Counter()
    for row in rows:
        earned[row["participant.code"]] += float(row["player.payoff"])
    assert {row["participant.code"]: float(row["participant.payoff"]) for row in rows} == earned
