"""What must be true of every session. Each check gives a sentence for each fault that it finds.

They read a `SessionRecord` alone, and import nothing of the lab or its games.
"""

from benchmarks.storm.checks.endings import each_has_one_ending, it_ended
from benchmarks.storm.checks.forms import a_reload_spends_nothing, forms_are_stored
from benchmarks.storm.checks.lobby import the_lobby_was_fair
from benchmarks.storm.checks.pay import pay_agrees, the_manual_pays_what_pages_said
from benchmarks.storm.checks.replies import no_hang_costs_a_decision, no_reply_is_bought_twice
from benchmarks.storm.checks.sentences import credit_was_due, sentences_were_true
from benchmarks.storm.checks.strangers import strangers_get_nothing
from benchmarks.storm.checks.timers import nobody_is_charged_for_an_outage

CHECKS = (
    it_ended,
    each_has_one_ending,
    forms_are_stored,
    a_reload_spends_nothing,
    the_lobby_was_fair,
    strangers_get_nothing,
    no_reply_is_bought_twice,
    no_hang_costs_a_decision,
    sentences_were_true,
    credit_was_due,
    pay_agrees,
    the_manual_pays_what_pages_said,
    nobody_is_charged_for_an_outage,
)


def faults_of(session):
    if session.breakdown:
        return [f"it_ended: the storm broke down: {session.breakdown}"]
    return [f"{check.__name__}: {fault}" for check in CHECKS for fault in _run(check, session)]


def _run(check, session):
    try:
        yield from check(session)
    except Exception as error:  # an export that has lost a column must not end the whole storm
        yield f"the record cannot be read: {error!r}"
