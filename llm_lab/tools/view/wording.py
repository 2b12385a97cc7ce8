"""Puts a seat's pages and calls into the words that the viewer shows."""

from llm_lab.study.progress import counted, dollars
from llm_lab.tools.view.index import Attempt, Row, SeatPage

_EXCERPT = 240


def cost(attempts: list[Attempt]) -> str:
    costs = [each.cost_usd for each in attempts if each.cost_usd is not None]
    if not attempts:
        return ""
    unpriced = len(attempts) - len(costs)
    if not costs:
        return "cost unknown"
    return dollars(sum(costs)) + (f" and {unpriced:,} unpriced" if unpriced else "")


def totals(visits: list[SeatPage]) -> str:
    attempts = [attempt for visit in visits for attempt in visit.attempts]
    parts = [counted(len(visits), "page"), counted(len(attempts), "call"), cost(attempts)]
    return ", ".join(filter(None, parts))


def seat(visit: SeatPage) -> str:
    return f"P{visit.id_in_session}" if visit.id_in_session else visit.seat or "No seat"


def decider(visit: SeatPage) -> str:
    return visit.who + (" (stand-in)" if visit.stand_in else "")


def answer(visit: SeatPage) -> str:
    given = [f"{name}: {value}" for name, value in visit.answers.items() if value]
    if visit.missing_reason or visit.decided_by == "missing":
        given.append(f"missing: {visit.missing_reason or 'reason unknown'}")
    return "; ".join(given)


def said(visit: SeatPage, sought: str) -> str:
    """Returns the reason and the messages, or all of the visit's words if those lack `sought`."""
    text = "\n".join([visit.reasoning, *(each.content for each in visit.messages)]).strip()
    return text if sought.lower() in text.lower() else visit.words.strip()


def excerpt(text: str, sought: str) -> tuple[str, str, str]:
    """Cuts a long text to what comes before the words that are sought, those, and what follows."""
    found = text.lower().find(sought.lower())
    found, after = (found, found + len(sought)) if found >= 0 else (0, 0)
    start = max(found - _EXCERPT // 3, 0)
    end = start + _EXCERPT + len(sought)
    opening, closing = "…" if start else "", "…" if len(text) > end else ""
    return opening + text[start:found], text[found:after], text[after:end] + closing


def chat(visits: list[SeatPage]) -> list[tuple[str, str]]:
    """Lists who wrote what on these pages, in the order in which it was sent."""
    sent = [(message, visit) for visit in visits for message in visit.messages if message.content]
    sent.sort(key=lambda pair: pair[0].sent_at)
    return [(seat(visit), message.content) for message, visit in sent]


def about_call(attempt: Attempt, call: Row) -> str:
    name = f"Attempt {attempt.number}"
    if attempt.purpose != "form":
        name = f"{attempt.purpose.capitalize()}, attempt {attempt.number}"
    facts = [name, attempt.outcome, call["model"]]
    if call.get("input_tokens"):
        facts.append(f"{call['input_tokens']} tokens in and {call.get('output_tokens')} out")
    return ", ".join([*facts, cost([attempt])])
