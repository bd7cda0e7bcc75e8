import datetime as dt
from pathlib import Path

import polars as pl
import pytest
from databases import database, on  # noqa: F401
from polars.testing import assert_frame_equal
from support import table

import kutna as kt
from kutna.export import sql

# ruff: noqa: F811

CONTRACT = {"write_sql": lambda rows: kt.write_sql(rows, "written.db", "rows", if_exists="replace")}

AWKWARD = pl.DataFrame(
    {
        "select": [2**63 - 1, -9007199254740993, None, 0],
        'say "hi"; --': ["", 'a "b",\r\nc\\', None, "\\."],
        "100% (net) :x %s ?": [0.1 + 0.2, 1e-300, None, -1e300],
        "Město `a`": ["01067", "Plzeň 🍺", None, "NULL"],
        "yes": [True, False, None, True],
        "day": [dt.date(1850, 3, 4), dt.date(2024, 2, 29), None, dt.date(9999, 12, 31)],
        "clock": [dt.time(0), dt.time(23, 59, 59, 1), None, dt.time(7, 30)],
        "moment": [dt.datetime(2024, 3, 31, 2, 30), dt.datetime(1969, 1, 2, 3, 4, 5, 6), None, dt.datetime(2000, 1, 1)],
    }
)


@pytest.mark.parametrize("rows", [AWKWARD, AWKWARD.clear(), AWKWARD[:, 1]], ids=["all", "no rows", "one column"])
def test_a_written_table_reads_back_equal(database, rows):
    name = 'Order "items"; 5% :x'
    rows = pl.DataFrame(rows)
    kt.write_sql(rows, database.url, name)
    assert database.tables() == [name]
    back = kt.read_sql(database.url, table=name).frame
    # MySQL's Boolean is a small integer.
    assert_frame_equal(back, rows.cast({pl.Boolean: pl.Int64} if database.kind == "mysql" else {}), check_exact=True)


def test_times_with_a_zone_keep_their_moment(database):
    moments = pl.Series([dt.datetime(2024, 1, 1, 12), dt.datetime(2024, 7, 1, 12)])
    written = kt.write_sql(table(at=moments.dt.replace_time_zone("Europe/Prague")), database.url, "t")
    zone = None if database.kind == "mysql" else dt.UTC
    expected = [dt.datetime(2024, 1, 1, 11, tzinfo=zone), dt.datetime(2024, 7, 1, 10, tzinfo=zone)]
    assert kt.read_sql(database.url)["at"].to_list() == expected
    assert any("are in UTC" in finding for finding in written.findings) == (zone is None)


@on("sqlite", "postgres")
def test_lists_read_back_as_lists(database):
    items = [["tea, green", 'a "b"'], [], None]
    kt.write_sql(table(items=items), database.url, "t")
    assert kt.read_sql(database.url)["items"].to_list() == items


def test_a_table_is_replaced_or_added_to_only_when_told(database):
    kt.write_sql(table(a=[1], b=["x"]), database.url, "t")
    with pytest.raises(kt.KutnaError, match="The table 't' exists"):
        kt.write_sql(table(a=[2]), database.url, "t")
    kt.write_sql(table(B=["y"], a=[2.0]), database.url, "t", if_exists="append")
    with pytest.raises(kt.KutnaError, match="has no column 'c'"):
        kt.write_sql(table(c=[3]), database.url, "t", if_exists="append")
    with pytest.raises(kt.KutnaError, match=r"whole numbers, but row 2 has 3\.5"):
        kt.write_sql(table(a=[3.0, 3.5]), database.url, "t", if_exists="append")
    assert database.run("SELECT a, b FROM t ORDER BY a") == [(1, "x"), (2, "y")]
    kt.write_sql(table(c=[3]), database.url, "t", if_exists="replace")
    assert (database.tables(), database.run("SELECT * FROM t")) == (["t"], [(3,)])


def test_a_refused_row_leaves_none_of_the_others(database, monkeypatch):
    monkeypatch.setattr(sql, "_CELLS_AT_ONCE", 2)
    database.run("CREATE TABLE t (a INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (5)")
    with pytest.raises(kt.KutnaError, match="Nothing was written"):
        kt.write_sql(table(a=[1, 2, 3, 4, 5]), database.url, "t", if_exists="append")
    assert database.run("SELECT a FROM t") == [(5,)]


def after_inserting(monkeypatch, then):
    insert = sql._insert
    monkeypatch.setattr(sql, "_insert", lambda *args: (insert(*args), then(*args)))


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("name", ["t", "other"])
def test_an_interrupted_write_changes_nothing(database, name, monkeypatch):
    database.run("CREATE TABLE t (a INTEGER)", "INSERT INTO t VALUES (5)")
    after_inserting(monkeypatch, interrupt)
    with pytest.raises(KeyboardInterrupt):
        kt.write_sql(table(b=[1, 2]), database.url, name, if_exists="replace")
    assert (database.tables(), database.run("SELECT a FROM t")) == (["t"], [(5,)])


def test_a_failed_write_leaves_no_new_sqlite_file():
    with pytest.raises(kt.KutnaError, match="duplicate column name"):
        kt.write_sql(table(a=[1], A=[2]), "new.db", "t")
    assert not list(Path().iterdir())


@on("postgres")
def test_a_dropped_connection_changes_nothing(database, monkeypatch):
    database.run("CREATE TABLE t (a INTEGER)", "INSERT INTO t VALUES (5)")
    insert = sql._insert

    def drop_and_go_on(connection, *args):
        database.run(f"SELECT pg_terminate_backend({connection.connection.driver_connection.info.backend_pid}, 5000)")
        insert(connection, *args)

    after_inserting(monkeypatch, drop_and_go_on)
    with pytest.raises(kt.KutnaError, match="was lost"):
        kt.write_sql(table(b=[1, 2]), database.url, "t", if_exists="replace")
    assert database.run("SELECT a FROM t") == [(5,)]


@on("postgres")
def test_schemas_and_names_that_postgres_would_cut(database):
    database.run('CREATE SCHEMA "Sales 2024"')
    kt.write_sql(table(a=[1]), database.url, "t", schema="Sales 2024")
    assert kt.read_sql(database.url, schema="Sales 2024").frame.rows() == [(1,)]
    with pytest.raises(kt.KutnaError, match="63 bytes"):
        kt.write_sql(table(**{"ř" * 32: [1]}), database.url, "t")
