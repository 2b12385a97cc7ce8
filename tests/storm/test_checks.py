"""Each of the storm's checks passes a clean record, and fails one that has been doctored."""

import subprocess
import sys

import pytest

from benchmarks.storm import checks
from benchmarks.storm.records import Action, FailedCall, Outage, Reply
from benchmarks.storm.timeline import own_seconds
from tests.storm.clean_session import MODEL, PERSON, at, clean_session, event, sight
from tests.support.needs import ROOT


def cell(file, row, **values):
    return lambda session: session.exports[file][row].update(values)


def copy(file, row, **values):
    return lambda session: session.exports[file].append(session.exports[file][row] | values)


def drop(file, row):
    return lambda session: session.exports[file].pop(row)


def ann(change):
    return lambda session: change(session.people[0])


def reply(asked_at, is_usable=True):
    return lambda s: s.replies.append(Reply(10_002, at(asked_at), at(asked_at + 1), is_usable))


def action(name, seat, seconds, refusal=""):
    return lambda s: s.actions.append(Action(name, seat, at(seconds), at(seconds + 0.1), refusal))


def replaced_at(seconds):
    return lambda session: session.exports["standing"].append(event("held_by", 1, "ann", seconds))


def told(form, sentence):
    def change(session):
        session.people[0].forms[form].page.told = [sentence]
        session.exports["decisions"][form]["told_about_others"] = sentence

    return change


def doctored(changes):
    session = clean_session()
    for change in changes:
        change(session)
    return session


def ann_loses_her_seat(seconds, answers):
    return lambda s: s.exports["standing"].append(event("seat_reused", 1, "ann", seconds, answers))


def ann_ends(ending):
    return lambda s: s.exports["standing"].append(event("ended", 1, "ann", 50, ending))


def no_outage(session):
    session.outages.clear()


TIMED_OUT = cell("decisions", 1, decided_by="missing", missing_reason="timeout")
ADVANCED = cell("decisions", 1, decided_by="missing", missing_reason="advanced")
UNSEEN = copy(
    "decisions", 1, page_index="7", page="Quiz", decided_by="missing", missing_reason="absent"
)
INTERRUPTED = copy("calls", 0, outcome="interrupted", input_tokens=None)
SECOND_CALL = copy("calls", 0, input_tokens=10_002)

FAULTS = {
    checks.it_ended: {
        "seat 2 is still on": [lambda s: s.seats[1].update(state="waiting")],
        "got no further than Offer": [ann(lambda p: p.sights.pop())],
        "answered 500": [ann(lambda p: p.errors.append("POST /p/ann was answered 500"))],
        "Bob is listed as declined": [cell("payments", 1, ending="declined")],
        "Ann is listed as never_came": [cell("payments", 0, ending="never_came")],
        "Bob is listed as never_came": [
            cell("payments", 1, ending="never_came"),
            lambda s: s.people[1].sights.clear(),
        ],
        "Bob has no ending": [cell("payments", 1, ending="")],
    },
    checks.forms_are_stored: {
        "is not in the data": [drop("decisions", 0)],
        "was lost with the seat": [ann_loses_her_seat(3, "{}")],
        "stored 2 times": [copy("decisions", 0)],
        "sent offer='40' in round 1; the export has ['41']": [
            cell("app", 0, **{"group.offer": "41"})
        ],
        "the export has []": [drop("app", 1)],
        "nobody sent it": [cell("decisions", 2, decided_by="human")],
        "stored as timeout": [TIMED_OUT],
        "stored as advanced": [ADVANCED, action("advance", 1, 41, refusal="No.")],
        "stored as llm": [cell("decisions", 1, decided_by="llm", seat="llm")],
    },
    checks.no_reply_is_bought_twice: {
        "2 usable replies": [reply(45), SECOND_CALL],
        "10002 was bought, and is not in the call log": [reply(45), INTERRUPTED],
        "1 replies were cut off, and 0 are logged": [reply(10.5)],
        "not in the call log": [
            *(reply(10.5), INTERRUPTED, no_outage),
            lambda s: s.outages.append(Outage("database", at(11), at(41))),
        ],
        "still logged as under way": [copy("calls", 0, outcome="pending", input_tokens=None)],
    },
    checks.no_hang_costs_a_decision: {
        "one hang cost the decision": [
            lambda s: s.failed_calls.append(FailedCall("lone hang", at(43))),
            no_outage,
            cell("calls", 0, outcome="error", input_tokens=None),
            cell("decisions", 3, decided_by="missing", missing_reason="timeout"),
        ],
    },
    checks.sentences_were_true: {
        f"falsely: {PERSON}": [told(1, PERSON)],
        f"falsely: {MODEL}": [told(0, MODEL)],
        "(page 5) of Ann said, falsely": [action("hand_back", 2, 10.5)],
        "falsely: The other 2": [told(0, "The other 2 participants are people.")],
        "falsely: Of the other": [
            told(1, "Of the other 2 participants, 1 is a person and 1 is an AI language model.")
        ],
        "falsely: Every place": [told(1, "Every place is again held as it was at the start.")],
        "is a computer rule": [told(1, "The other participant is a computer rule.")],
        "falsely: One place": [
            told(0, "One place that was meant for a person is now taken by an AI language model.")
        ],
        f"exported: {MODEL!r}": [cell("decisions", 0, told_about_others=MODEL)],
    },
    checks.credit_was_due: {
        "never sent it": [ann(lambda person: person.sights[1].credits.append("You offered 37"))],
    },
    checks.pay_agrees: {
        "Ann was shown '$11.00'": [ann(lambda p: setattr(p.last_look, "total", "$11.00"))],
        "Ann was shown ''": [ann(lambda p: setattr(p.last_look, "total", ""))],
        "owed=['5.00'] in the tidy": [cell("tidy", 0, owed="5.00")],
        "in the app export": [cell("app", 1, **{"participant.owed": ""})],
        "total_payment=['11.00']": [cell("tidy", 0, total_payment="11.00")],
        "cannot be read": [cell("payments", 0, total="")],
        "do not add up": [cell("payments", 0, fee="4.00")],
        "Bob took part, and is not on": [drop("payments", 1)],
        "on the payment list 2 times": [copy("payments", 0)],
        "Cy never came": [copy("payments", 1, label="Cy", participant_code="cy")],
    },
    checks.the_manual_pays_what_pages_said: {
        "Bob is due '$5.00', and Prolific pays them 0": [drop("prolific", 2)],
        "pays them 22.00": [cell("prolific", 1, amount="17.00")],
        "pays them 29.00": [copy("prolific", 1)],
        "Ann is due '$17.01'": [ann(lambda p: setattr(p.last_look, "total", "$17.01"))],
        "Ann took no part in 'b'": [cell("prolific", 1, study="b")],
        "preview took no part": [copy("prolific", 1, id="preview")],
        "Ann took no part in 'a'": [ann(lambda p: setattr(p, "is_recruit", False))],
    },
    checks.each_has_one_ending: {
        "'left' in their last page": [ann(lambda p: setattr(p.last_look, "completion", "LEFT"))],
        "'never_came' in their last": [ann(lambda p: setattr(p.last_look, "completion", ""))],
        "'left' in the payment list": [cell("payments", 0, ending="left")],
        "'left' in the decisions": [cell("decisions", 0, ending="left")],
        "'' in the tidy": [cell("tidy", 1, ending="")],
        "'left' in the app": [cell("app", 1, **{"participant.ending": "left"})],
        "'finished' in the game's status": [cell("tidy", 2, status="finished")],
        "'left' in the console": [lambda s: s.seats[0].update(ending="left")],
        "'left' in the history": [ann_ends("left")],
        "ended 2 times": [ann_ends("finished"), ann_ends("finished")],
        "'' in the history": [lambda s: s.exports["standing"].append(event("came", 1, "ann", 1))],
    },
    checks.nobody_is_charged_for_an_outage: {
        "Ann had time left on Offer": [TIMED_OUT],
        "Ann had time left on Quiz": [UNSEEN],
        "Ann was replaced after": [replaced_at(41)],
        "Ann was replaced after 1 s": [replaced_at(41), no_outage, action("hand_back", 1, 40)],
        "given away while they were there": [ann_loses_her_seat(3, '{"1": "40"}')],
    },
}

#: Each differs from a fault above by its excuse alone.
EXCUSED = {
    "the page's time was the person's own": [TIMED_OUT, no_outage],
    "the experimenter moved the seat on": [ADVANCED, action("advance", 1, 41)],
    "the person was away": [UNSEEN, ann(lambda p: p.absences.append([at(43), at(49)]))],
    "the person left the consent form unanswered": [
        cell("payments", 1, ending="declined"),
        *(cell(file, row, ending="declined") for file in ("tidy", "decisions") for row in (2, 3)),
        lambda s: setattr(s.people[1].sights[0], "name", "Consent"),
        lambda s: setattr(s.people[1].last_look, "completion", "NOCONSENT"),
    ],
    "the person was away after a hand back": [
        UNSEEN,
        ann(lambda p: p.absences.append([at(43), at(49)])),
        ann(lambda p: p.sights.insert(2, sight(3, "end", "ann", "WaitForPartner", 3))),
    ],
    "the person kept another waiting": [replaced_at(41), no_outage],
    "the reply was in flight at a kill": [reply(10.5), INTERRUPTED],
    "Retry abandoned the reply": [reply(45), INTERRUPTED, action("retry", 2, 45.5)],
    "the first reply was nonsense": [reply(42, is_usable=False), SECOND_CALL],
    "the seat changed hands while the form was on its way": [action("hand_back", 2, 41.5)],
}


@pytest.mark.parametrize("changes", [[], *EXCUSED.values()], ids=["untouched", *EXCUSED])
def test_a_clean_record_passes(changes):
    assert checks.faults_of(doctored(changes)) == []


@pytest.mark.parametrize(
    ("check", "words"), [(check, words) for check in FAULTS for words in FAULTS[check]]
)
def test_a_doctored_record_fails(check, words):
    faults = checks.faults_of(doctored(FAULTS[check][words]))
    assert any(fault.startswith(check.__name__) and words in fault for fault in faults), faults


def test_a_session_that_could_not_be_played_is_not_clean():
    session = doctored([lambda s: setattr(s, "breakdown", "ReadTimeout()")])
    assert checks.faults_of(session) == ["it_ended: the storm broke down: ReadTimeout()"]


def test_a_pause_that_overlaps_an_outage_is_taken_off_once():
    session = doctored([action("pause_session", None, 8.9), action("resume_session", None, 45)])
    assert own_seconds(session, at(5), at(50)) == pytest.approx(4 + 5)
    assert own_seconds(session, at(20), at(30)) == 0


def test_the_storm_imports_nothing_of_the_lab():
    program = "import sys, benchmarks.storm.__main__; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    ours = {"llm_bots", "llm_lab", "otree", "ultimatum", "herding_market", "beauty_contest"}
    assert "benchmarks.storm.checks" in modules
    assert not ours & {name.partition(".")[0] for name in modules}
