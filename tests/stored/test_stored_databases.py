"""What any release has stored opens whole, and its running session can be finished."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from sqlalchemy import CheckConstraint
from sqlalchemy.pool import NullPool

from tests.spoiled.playing import add_apps
from tests.support.answers import columns
from tests.support.lab import Session
from tests.support.person import Person


def copy_to_postgres(path, url):
    """The same tables, columns and rows, as that release would have made them there."""
    source, target = (
        sqlalchemy.create_engine(each, poolclass=NullPool) for each in (f"sqlite:///{path}", url)
    )
    tables = sqlalchemy.MetaData()
    tables.reflect(source)
    for table in tables.sorted_tables:
        rows = [dict(row) for row in source.execute(table.select())]
        # SQLite's way to say Boolean.
        table.constraints -= {c for c in table.constraints if isinstance(c, CheckConstraint)}
        for column in table.c:
            if isinstance(column.type, sqlalchemy.BLOB):
                column.type = sqlalchemy.LargeBinary()
        table.create(target)
        if rows:
            target.execute(table.insert(), rows)
        if rows and isinstance(rows[0].get("id"), int):
            counter = f"pg_get_serial_sequence('\"{table.name}\"', 'id')"
            target.execute(f"SELECT setval({counter}, {max(row['id'] for row in rows)})")


def restore(lab, name, more_sql=""):
    """Gives the database's URL, and what the release that stored it exported."""
    stored = json.loads(gzip.decompress(Path(__file__).with_name(f"{name}.json.gz").read_bytes()))
    path = lab.folder / "db.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(stored["sql"] + more_sql)
    if url := lab.env.get("DATABASE_URL", "").replace("postgres:", "postgresql:"):
        copy_to_postgres(path, url)
        path.unlink()
    return url or f"sqlite:///{path}", stored["expected"]


@pytest.mark.usefixtures("any_database")
def test_a_session_that_format_3_had_half_created_is_deleted(lab):
    mark = """
        CREATE TABLE llm_bots_unfinished (
            session_code VARCHAR(16) PRIMARY KEY REFERENCES otree_session (code) ON DELETE CASCADE,
            touched_at FLOAT
        );
        INSERT INTO llm_bots_unfinished SELECT code, 0 FROM otree_session WHERE id = 1;
    """
    _, expected = restore(lab, "format_3", mark)
    with lab.server() as server:
        left = {session["code"] for session in server.http.get("/api/sessions").json()}
        assert f"{expected['herding_market']['code']} was never finished" in server.log()
    assert left == {expected[app]["code"] for app in ("beauty_contest", "ultimatum")}


@pytest.mark.usefixtures("any_database")
@pytest.mark.parametrize("name", ["format_1", "format_2", "format_3"])
def test_a_stored_database_opens(lab, loopback, name):
    url, expected = restore(lab, name)
    with lab.server() as server:
        sessions = {}
        for app, then in expected.items():
            sessions[app] = session = Session(
                server, {"code": then["code"], "session_wide_url": ""}
            )
            for old, new in [(then["tidy"], session.tidy(app)), (then["calls"], session.calls())]:
                assert old
                assert [{column: row[column] for column in old[0]} for row in new] == old
            assert set(columns(session.decisions(), "partners", "help_offered")) == {("", "none")}
        person = Person(sessions["ultimatum"].link(1)).submit(offer=40)
        assert "Total$18.70" in person.wait_for("Results").submit().text
        [owed] = sessions["ultimatum"].payments()
        assert (owed["ending"], owed["total"]) == ("finished", "18.70")
    [call] = loopback.calls
    assert "You were offered 23" in call.text
    database = sqlalchemy.create_engine(url, poolclass=NullPool)
    lengths = "SELECT max(length(messages)), max(prompt_length) FROM llm_bots_call_log"
    whole, in_pieces = database.execute(lengths).first()
    assert whole <= 4000 < in_pieces


@pytest.mark.usefixtures("any_database")
def test_what_was_spoiled_stays_so_and_spreads_on(lab, loopback):
    add_apps(lab)
    _, then = restore(lab, "format_4_spoiled")
    with lab.server() as server:
        session = Session(server, {"code": then["code"], "session_wide_url": ""})
        names = [name for name in then["rows"][0] if name.startswith(("player.", "group."))]
        assert columns(session.per_app("spreading"), *names) == columns(then["rows"], *names)
        person = Person(session.link(2)).submit().submit(give=5).submit(guess=1)
        assert "the computer put in 0" in person.wait_for("Results").text
        last = columns(session.per_app("spreading"), "player.give", "player.spoiled", "group.total")
        assert last[-1] == ("5", "1", "")
        assert [row["doubled"] for row in session.tidy("spreading")] == [""] * 4
        assert "1 missing decision" in session.state()["alerts"][0]
