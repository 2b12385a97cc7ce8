"""Prints what oTree's look-ups give and what they cost. Runs in a lab with the fragile app."""

import json
from contextlib import suppress

from llm_bots._setup.installation import load_project_in_memory

load_project_in_memory()

from fragile import Group, Pay, Player  # noqa: E402
from otree.common import InvalidRoundError  # noqa: E402
from otree.database import db, engine, session_scope  # noqa: E402
from otree.models import Participant  # noqa: E402
from otree.session import create_session  # noqa: E402
from otree.tasks import ensure_pages_visited  # noqa: E402
from sqlalchemy import event  # noqa: E402
from sqlalchemy.exc import IntegrityError  # noqa: E402

from llm_bots.journal import seats  # noqa: E402
from llm_bots.otree_internals import database  # noqa: E402
from llm_bots.otree_internals.hooks import timeouts, visits  # noqa: E402

statements = []
event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))


def page_of(participant):
    page = Pay.instantiate_without_request()
    page.set_attributes(participant)
    return page


def statements_of_three_pages(participant):
    statements.clear()
    for _ in range(3):
        page = page_of(Participant.objects_first(code=participant.code))
        assert (page.group.id, page.subsession.id, page.session.id) == (1, 1, 1)
    return [text.partition("FROM ")[2].split()[0] for text in statements]


def group_after_a_move(participant):
    page_of(participant).player.group = Group.objects_get(id=2)
    return page_of(participant).player.group_id


def found_by_unsaved_values(participant):
    participant.label = "unsaved"
    player = page_of(participant).player
    is_labelled = Participant.objects_first(label="unsaved") is participant
    player.number = 7
    return [is_labelled, Player.objects_first(number=7) is player]


def found_once_deleted(participant):
    db.delete(page_of(participant).player)
    return Player.objects_exists(participant=participant, round_number=1)


def number_after_a_change_in_bulk(participant):
    page_of(participant)
    Player.objects_filter().update({"number": 9}, synchronize_session=False)
    db.expire_all()
    return page_of(participant).player.number


def to_be_visited(participant):
    """The second has opened the first page, the first only its link, and the others nothing."""
    everyone = participant.session.get_participants()
    visits.open_page(everyone[1].code)
    ensure_pages_visited(delay=-1, participant_pks=[each.id for each in everyone], page_index=0)
    db._db.flush()
    [task] = timeouts._due(lambda _: False)
    return [each.id_in_session for each in everyone if each.code in task.codes]


def rounds_of_a_player(participant):
    player, found = page_of(participant).player, []
    calls = [("in_rounds", rounds) for rounds in ((1, 0), (1, 1), (0, 1), (1, 99))]
    for call, rounds in [("in_round", (1,)), *calls, ("in_round", (99,))]:
        for method in (getattr(Player, call), getattr(Player, call).__wrapped__):
            try:
                result = method(player, *rounds)
                found.append([p.id for p in result] if call == "in_rounds" else result.id)
            except InvalidRoundError as error:
                found.append(str(error))
    return found


def roles_of_a_seat(participant):
    roles = [seats.find(participant.code).role]
    seats.update(participant.code, role="changed")
    roles.append(seats.find(participant.code).role)
    db.rollback()
    return [*roles, seats.find(participant.code).role]


def labels_after_a_failure(fail):
    def work():
        Participant.objects_get(id=3).label = f"kept before {fail.__name__}"
        database.keep_work_so_far()
        Participant.objects_get(id=4).label = "undone"
        db._db.flush()
        fail()

    with suppress(ZeroDivisionError, IntegrityError):
        database.transaction(work)
    return database.transaction(lambda: [Participant.objects_get(id=n).label for n in (3, 4)])


def a_mistake():
    raise ZeroDivisionError


def a_refused_row():
    db.add(Participant(code=first_code))
    db._db.flush()


with session_scope():
    first = create_session("fragile", num_participants=4).get_participants()[0]
    first.initialize(None)
    first_code = page_of(first).participant.code  # oTree lists the pages at the first one
observed = {}
for observe in (
    statements_of_three_pages,
    group_after_a_move,
    found_by_unsaved_values,
    found_once_deleted,
    number_after_a_change_in_bulk,
    to_be_visited,
    rounds_of_a_player,
    roles_of_a_seat,
):
    with session_scope():
        observed[observe.__name__] = observe(Participant.objects_first(code=first_code))
        db.rollback()
observed["after_failures"] = [labels_after_a_failure(fail) for fail in (a_mistake, a_refused_row)]
print(json.dumps(observed))
