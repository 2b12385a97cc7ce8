"""The record of a made-up ultimatum game in which much happens, and nothing goes wrong.

Ann offers at 2 s, and again in round 2 after the server was dead from 11 s to 41 s. Her partner Bob
leaves and times out, and at 8 s the experimenter hands his seat to a model.
"""

from datetime import UTC, datetime

from benchmarks.storm.plan import CODES
from benchmarks.storm.records import Action, Form, Outage, PersonRecord, Reply, SessionRecord, Sight

PERSON = "The other participant is a person."
MODEL = "The other participant is an AI language model."
START = 1_800_000_000


def at(seconds):
    return START + seconds


def event(name, seat, code, seconds, detail="openai:made-up"):
    stamp = datetime.fromtimestamp(at(seconds), UTC).isoformat()
    return {
        "event": name,
        "id_in_session": str(seat),
        "participant_code": code,
        "at": stamp,
        "page_index": "2",
        "detail": detail,
    }


def sight(seconds, kind, code="", name="", index=0, **more):
    return Sight(at(seconds), at(seconds + 0.1), kind, code, name, index, **more)


def _decision(code, round_number, page, index, decided_by, told="", reason=""):
    ending, owed = {"ann": ("finished", "17.00"), "bob": ("replaced", "5.00")}[code]
    return {
        "participant_code": code,
        "id_in_session": "1" if code == "ann" else "2",
        "round_number": str(round_number),
        "page": page,
        "page_index": str(index),
        "decided_by": decided_by,
        "seat": "llm" if decided_by == "llm" else "human",
        "missing_reason": reason,
        "told_about_others": told,
        "ending": ending,
        "owed": owed,
    }


def _player(round_number, offer):
    return {
        "participant.code": "ann",
        "participant.id_in_session": "1",
        "participant.ending": "finished",
        "participant.owed": "17.00",
        "subsession.round_number": str(round_number),
        "group.offer": offer,
    }


def _payment(code, ending, bonus, total):
    row = {"participant_code": code, "label": code.title(), "ending": ending}
    return row | {"fee": "5.00", "bonus": bonus, "total": total}


def _ann():
    first = sight(1, "form", "ann", "Offer", 1, seconds_left=10, told=[PERSON])
    waiting = sight(2.2, "wait", "ann", "WaitForPartner", 3)
    second = sight(10, "form", "ann", "Offer", 5, seconds_left=10, told=[MODEL])
    paid = sight(50, "end", "ann", "Payment", 9, total="$17.00", completion="FINISHED")
    forms = [
        Form(first, {"offer": "40"}, at(2), at(2.1), acknowledged=True),
        Form(second, {"offer": "30"}, at(12), at(42), acknowledged=True),
    ]
    return PersonRecord(
        "Ann", True, [first, waiting, second, paid], forms, last_look=paid, study="a"
    )


def _bob():
    return PersonRecord(
        "Bob",
        True,
        [sight(3, "form", "bob", "Respond", 2, seconds_left=4, told=[PERSON])],
        absences=[[at(4), None]],
        last_look=sight(60, "end", total="$5.00", completion="REPLACED"),
        study="b",
    )


def clean_session():
    def decisions():
        return [
            _decision("ann", 1, "Offer", 1, "human", PERSON),
            _decision("ann", 2, "Offer", 5, "human", MODEL),
            _decision("bob", 1, "Respond", 2, "missing", reason="timeout"),
            _decision("bob", 2, "Respond", 6, "llm"),
        ]

    call = {"participant_code": "bob", "page_index": 6, "outcome": "accepted"}
    call["started_at"] = datetime.fromtimestamp(at(43), UTC).isoformat()
    return SessionRecord(
        name="made-up",
        size=2,
        group_size=2,
        machines=[],
        settings=CODES
        | {"llm_online": False, "llm_replace_after": 10, "llm_away_seconds": 10}
        | {"llm_hold_seconds": 10},
        people=[_ann(), _bob()],
        actions=[Action("model", 2, at(8), at(8.1))],
        replies=[Reply(10_001, at(43), at(44), is_usable=True)],
        outages=[Outage("server", at(11), at(41))],
        seats=[
            {"number": number, "state": "finished", "page": "Payment (9/9)", "ending": ending}
            for number, ending in ((1, "finished"), (2, "replaced"))
        ],
        exports={
            "decisions": decisions(),
            "tidy": decisions(),
            "app": [_player(1, "40"), _player(2, "30")],
            "calls": [call | {"input_tokens": 10_001}],
            "payments": [
                _payment("ann", "finished", "12.00", "17.00"),
                _payment("bob", "replaced", "0.00", "5.00"),
            ],
            "prolific": [
                {"study": "a", "id": "Ann", "amount": "$5.00"},
                {"study": "a", "id": "Ann", "amount": "12.00"},
                {"study": "b", "id": "Bob", "amount": "$5.00"},
            ],
            "standing": [event("held_by", 2, "bob", 8)],
        },
    )
