"""What the provider sold and failed to sell, against the call log and what people were shown."""

from collections import Counter, defaultdict
from itertools import pairwise

from benchmarks.storm.timeline import done, moment

#: A reply waits its turn to be stored, and a kill in that time loses it.
_STORING_SECONDS = 5
#: A busy lab takes so long to send a request, or to read a reply.
_TRANSIT_SECONDS = 2
#: No call is late so soon, even on a page whose time is nearly up.
_TOO_SOON_SECONDS = 0.5


def no_reply_is_bought_twice(session):
    """Each reply is in the call log, and a form had a second usable one only if the first was
    overdue and one of them went unused.

    A reply that a kill or Retry cut off must be logged as `interrupted`. No call is still under way
    once its time limit has passed.
    """
    calls = session.exports["calls"]
    logged = {call["input_tokens"]: call for call in calls}
    bought, lost = defaultdict(list), 0
    for reply in session.replies:
        if call := logged.get(reply.serial):
            # Each of a person's requests for help is a form of its own.
            series = call.get("purpose"), call.get("turn")
            if reply.is_usable:
                bought[call["participant_code"], call["page_index"], series].append((reply, call))
        elif _was_interrupted(session, reply):
            lost += 1
        else:
            yield f"reply {reply.serial} was bought, and is not in the call log"
    for (code, index, _), sold in bought.items():
        if len(sold) > 1 and not _were_raced(session, sold):
            yield f"{len(sold)} usable replies were bought for page {index} of {code}"
    outcomes = Counter(call["outcome"] for call in calls)
    if lost > outcomes["interrupted"]:
        yield f"{lost} replies were cut off, and {outcomes['interrupted']} are logged as that"
    if unsettled := outcomes["pending"] + outcomes["answered"]:
        yield f"{unsettled} calls are still logged as under way"


def _were_raced(session, sold):
    """Whether one reply was used, and each call was made while the one before was overdue."""
    if sum(call["outcome"] not in ("superseded", "late") for _, call in sold) > 1:
        return False
    in_order = sorted(sold, key=lambda each: each[1]["started_at"])
    for (first, first_call), (second, second_call) in pairwise(in_order):
        began, again = moment(first_call["started_at"]), moment(second_call["started_at"])
        was_retried = any(
            began <= a.answered_at and a.sent_at <= again for a in done(session, "retry")
        )
        is_too_soon = again - began < _TOO_SOON_SECONDS and not was_retried
        if is_too_soon or second.asked_at > first.sent_at + _TRANSIT_SECONDS:
            return False
    return True


def no_hang_costs_a_decision(session):
    """After a call that hung while the provider answered all others, no person was told that a
    model had made no decision, and that page's decision is not missing.

    A hang is not judged if another fault of the provider, a restart or Move on came since that
    seat's last decision.
    """
    for hang, ends_at in lone_hangs(session):
        # Only in a pair with one person is it certain that the partner's decision was a model's.
        is_pair = session.size == 2 and session.machines
        for person in session.people if is_pair else ():
            first = next((sight for sight in person.sights if sight.lacks_decision), None)
            if first and hang.asked_at <= first.seen_at <= ends_at:
                yield f"{person.label} was told that a model had made no decision, after one hang"
        pages = _pages_asked_at(session, hang)
        for row in session.exports["decisions"]:
            code, index = row["participant_code"], int(row["page_index"])
            is_lost = row["seat"] == "llm" and row["missing_reason"] in (
                "timeout",
                "provider_error",
            )
            if is_lost and (code, index) in pages:
                yield f"one hang cost the decision on {row['page']} (page {index}) of {code}"


def lone_hangs(session):
    """Each hang whose form met no other trouble, and the time by which it must have been mended."""
    timer = session.settings["llm_hold_seconds"]
    spans = [(each.began, each.ended) for each in session.outages if each.kind == "server"]
    spans += [(action.sent_at, action.answered_at) for action in done(session, "advance")]
    for hang in (call for call in session.failed_calls if call.kind == "lone hang"):
        # The page's timer, the hold and the timer once more.
        ends_at = hang.asked_at + 3 * timer
        ends_at += sum(o.ended - o.began for o in session.outages if o.ended > hang.asked_at)
        since, until = _while_at_the_form(session, hang, hang.asked_at - 10 * timer, ends_at)
        failures = [(c.asked_at, c.asked_at) for c in session.failed_calls if c is not hang]
        if not any(began <= until and since <= ended for began, ended in spans + failures):
            yield hang, until


def _while_at_the_form(session, hang, earliest, latest):
    """From the seat's last decision, which renewed its hold, until the form had a usable reply."""
    sold = {reply.serial: reply for reply in session.replies if reply.is_usable}
    answered = [
        (c, sold[c["input_tokens"]]) for c in session.exports["calls"] if c["input_tokens"] in sold
    ]
    starts, ends = [], []
    for code, index in _pages_asked_at(session, hang):
        own = [(call, reply) for call, reply in answered if call["participant_code"] == code]
        before = (
            r.sent_at for c, r in own if int(c["page_index"]) < index and c["outcome"] == "accepted"
        )
        after = (r.sent_at + _STORING_SECONDS for c, r in own if int(c["page_index"]) == index)
        starts.append(max(before, default=earliest))
        ends.append(min(after, default=latest))
    return min(starts, default=earliest), max(ends, default=latest)


def _pages_asked_at(session, hang):
    return {
        (call["participant_code"], int(call["page_index"]))
        for call in session.exports["calls"]
        if not call["input_tokens"]
        and abs(moment(call["started_at"]) - hang.asked_at) <= _TRANSIT_SECONDS
    }


def _was_interrupted(session, reply):
    cuts = [(outage.began, outage.began) for outage in session.outages if outage.kind == "server"]
    cuts += [(action.sent_at, action.answered_at) for action in done(session, "retry")]
    # The provider may read a request a moment after its sender has died.
    return any(
        reply.asked_at - 1 <= latest and earliest <= reply.sent_at + _STORING_SECONDS
        for earliest, latest in cuts
    )
