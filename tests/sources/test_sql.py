import datetime as dt
import shutil
import sys
import traceback
import zipfile
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa
from databases import database, on  # noqa: F401

import kutna as kt
from kutna.sources.sql_connection import is_database_url

# ruff: noqa: F811


def stored_and_read(table):
    kt.write_sql(table, "contract.db", "rows", if_exists="replace")
    return kt.read_sql("contract.db", label="outcome")


CONTRACT = {"read_sql": stored_and_read}


@pytest.fixture
def shop(database):
    database.run(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, city VARCHAR(20), price DECIMAL(8, 2), day DATE, paid INTEGER)",
        "INSERT INTO orders VALUES (3, 'Plzeň', 12.25, '2024-02-29', 1), (1, 'Brno', 0.1, '2023-12-31', 0), "
        "(2, NULL, NULL, NULL, 1)",
    )
    return database


def test_the_only_table_is_read_whole_in_key_order(shop):
    table = kt.read_sql(shop.url, label="Paid", roles={"id": "id"})
    assert table.frame.rows() == [
        (1, "Brno", 0.1, dt.date(2023, 12, 31), "0"),
        (2, None, None, None, "1"),
        (3, "Plzeň", 12.25, dt.date(2024, 2, 29), "1"),
    ]
    assert list(table.types.values()) == ["integer", "nominal", "real", "date", "nominal"]
    assert (table.roles["id"], table.label()) == ("id", "paid")
    assert table.step.settings["table"] == "orders"


def test_several_tables_are_listed_and_one_can_be_named(shop):
    shop.run("CREATE VIEW cities AS SELECT city FROM orders")
    with pytest.raises(kt.KutnaError, match="has the tables 'cities' and 'orders'"):
        kt.read_sql(shop.url)
    with pytest.raises(kt.KutnaError, match=r"no table 'order'\. Did you mean 'orders'"):
        kt.read_sql(shop.url, table="order")
    assert kt.read_sql(shop.url, table="Cities").frame.shape == kt.read_sql(shop.url, "cities").frame.shape == (3, 1)


@pytest.mark.parametrize(
    ("condition", "value", "ids"),
    [
        ("city = :x", "Plzeň", [3]),
        ("city = :x", "' OR '1'='1", []),
        ("id IN :x", [1, 3], [1, 3]),
        ("day > :x", dt.date(2024, 1, 1), [3]),
        ("price < :x AND city LIKE 'B%' AND ' :y;' <> '' -- :z;\n", 1.5, [1]),
    ],
)
def test_parameters_are_bound(shop, condition, value, ids):
    table = kt.read_sql(shop.url, f"SELECT id FROM orders WHERE {condition} ORDER BY id;", parameters={"x": value})
    assert table["id"].to_list() == ids


def test_an_empty_result_and_an_empty_column_keep_their_types(shop):
    types = kt.read_sql(shop.url).types
    assert kt.read_sql(shop.url, "SELECT * FROM orders WHERE id > 9").types == types
    assert kt.read_sql(shop.url, "SELECT * FROM orders WHERE id = :id", parameters={"id": 2}).types == types


def test_repeated_names_are_all_kept(shop):
    table = kt.read_sql(shop.url, "SELECT a.id, b.id FROM orders a JOIN orders b ON b.id = a.id + 2")
    assert table.frame.to_dicts() == [{"id": 1, "id_2": 3}]


def test_no_query_changes_the_database(shop):
    attempts = [
        "DELETE FROM orders",
        "DROP TABLE orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM orders",
        "SELECT * INTO copied FROM orders",
        "VACUUM INTO 'copy.db'",
        {"sqlite": "PRAGMA user_version = 5"}.get(shop.kind, "EXPLAIN ANALYZE DELETE FROM orders"),
    ]
    for query in attempts:
        with pytest.raises(kt.KutnaError):
            kt.read_sql(shop.url, query)
    assert (shop.tables(), shop.run("SELECT count(*) FROM orders")) == (["orders"], [(3,)])
    assert not Path("copy.db").exists()


def test_a_faulty_query_gets_the_reason_in_one_line(shop):
    with pytest.raises(kt.KutnaError, match=r"\A[^\n]* answered: [^\n]*colour[^\n]*\Z"):
        kt.read_sql(shop.url, "SELECT colour FROM orders")
    with pytest.raises(kt.KutnaError, match="uses :city, which has no value"):
        kt.read_sql(shop.url, "SELECT * FROM orders WHERE city = :city")
    with pytest.raises(kt.KutnaError, match="'city' is not used"):
        kt.read_sql(shop.url, "SELECT * FROM orders WHERE city = ':city'", parameters={"city": "Brno"})


@on("sqlite")
def test_an_endless_result_stops_at_the_memory_budget(shop):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with kt.use_memory("100KB"), pytest.raises(kt.KutnaError, match="memory budget"):
        kt.read_sql(shop.url, endless)


@on("sqlite")
def test_sqlite_columns_of_mixed_values_lose_nothing(database):
    database.run(
        "CREATE TABLE t (late, amount REAL, size INTEGER, zip TEXT, n TEXT, at TEXT, ok BOOLEAN)",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 15000) "
        "INSERT INTO t SELECT i, 1.5, 7, '01067', '12', '2024-03-04T10:00:00', 1 FROM n",
        "INSERT INTO t VALUES (0.5, '', 'large', '80331', '13', '2024-03-05 11:30', 0)",
    )
    table = kt.read_sql("shop.db")
    assert table.frame.row(0) == (1.0, 1.5, "7", "01067", "12", dt.datetime(2024, 3, 4, 10), True)
    assert table.frame.row(-1) == (0.5, None, "large", "80331", "13", dt.datetime(2024, 3, 5, 11, 30), False)
    assert "Column 'size' holds 'large' in row 15001, so it is kept as text." in table.findings
    assert "The numbers in 'n' are stored as text. To compute with them, give types." in table.findings
    assert kt.read_sql("shop.db", types={"n": "integer"})["n"][-1] == 13


@on("postgres")
def test_postgres_types(database):
    values = {
        "12345678901234567::numeric": 12345678901234567,
        "123456789012345678901234567890123456789012::numeric": "123456789012345678901234567890123456789012",
        "'NaN'::numeric": None,
        "'2024-07-01 12:00:00.000001+02'::timestamptz": dt.datetime(2024, 7, 1, 10, 0, 0, 1, dt.UTC),
        "'2024-07-01 12:00'::timestamp": dt.datetime(2024, 7, 1, 12),
        "'12:00+02'::timetz": "12:00:00+02:00",
        "interval '90 minutes'": 5400.0,
        "ARRAY['tea', 'jam']": ["tea", "jam"],
        """'{"a": 1}'::jsonb""": '{"a": 1}',
        "'00000000-0000-0000-0000-00000000000a'::uuid": "00000000-0000-0000-0000-00000000000a",
        r"'\xff00'::bytea": "ff00",
        "$$a;:b$$": "a;:b",
        ":day::date + 1": dt.date(2024, 3, 1),
    }
    table = kt.read_sql(database.url, f"SELECT {', '.join(values)}", parameters={"day": "2024-02-29"})
    assert list(table.frame.row(0)) == list(values.values())
    assert pl.Datetime("us", "UTC") in table.frame.dtypes


@on("postgres")
def test_a_dropped_connection_is_named(database):
    query = "SELECT CASE WHEN i = 150000 THEN pg_terminate_backend(pg_backend_pid()) END FROM generate_series(1, 2e5) i"
    with pytest.raises(kt.KutnaError, match=r"The connection to postgresql://\S+ was lost"):
        kt.read_sql(database.url, query)


@on("postgres", "mysql")
@pytest.mark.parametrize("place", ["authority", "query string"])
def test_a_typed_password_reaches_nothing_that_is_shown_or_saved(shop, place, monkeypatch):
    parts = sa.make_url(shop.url)
    password = parts.password
    url = shop.url if place == "authority" else f"{shop.url.replace(f':{password}@', '@')}?password={password}"
    table = kt.read_sql(url, table="orders", label="paid")
    written = kt.write_sql(table, url, "copy", if_exists="replace")
    for value, name in [(written, "p.yaml"), (written, "p.py"), (written, "p.html"), (kt.baseline(table), "m.kutna")]:
        kt.write(value.process if name in ("p.yaml", "p.py") else value, name)
    with zipfile.ZipFile("m.kutna") as model:
        shown = [model.read("model.json").decode(), *(file.read_text("utf-8") for file in Path().glob("p.*"))]
    shown += [repr((value, value.to_dict(), value.step.settings)) for value in (table, written)]
    assert not any(password in text for text in shown)
    assert "KUTNA_DB_PASSWORD" in table.findings[-1]

    assert kt.run(written.process)["write_sql"].metrics["rows"] == 3
    with pytest.raises(kt.KutnaError, match="put the password in KUTNA_DB_PASSWORD"):
        kt.run("p.yaml")
    monkeypatch.setenv("KUTNA_DB_PASSWORD", password)
    assert kt.run("p.yaml")["write_sql"].metrics["rows"] == 3
    monkeypatch.setenv("KUTNA_DB_PASSWORD", "meant for another server")
    monkeypatch.setenv(f"KUTNA_DB_PASSWORD_{parts.username}_{parts.host}".upper().replace(".", "_"), password)
    assert len(kt.run("p.yaml")["read_sql"]) == 3


@on("postgres", "mysql")
def test_no_fault_shows_the_password(database):
    secret = "wr0ng/pa@ss"
    url = database.url.replace(sa.make_url(database.url).password, secret)
    unknown_kind = url.replace(url.partition(":")[0], "nosuchbase")
    for faulty in (url, f"{url}?colour=red", f"{url}?connect_timeout=soon", unknown_kind):
        with pytest.raises(kt.KutnaError) as refusal:
            kt.read_sql(faulty, "SELECT 1")
        assert "wr0ng" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    ("scheme", "driver", "extra"), [("postgres", "psycopg", "postgres"), ("mysql", "pymysql", "mysql")]
)
def test_an_absent_driver_names_its_extra(scheme, driver, extra, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(kt.KutnaError, match=rf'pip install "kutna\[{extra}\]"'):
        kt.read_sql(f"{scheme}://ann@/shop?host={tmp_path}&unix_socket={tmp_path}")


def test_a_file_that_is_absent_or_no_database_is_left_alone():
    with pytest.raises(kt.KutnaError, match="There is no file"):
        kt.read_sql("sqlite:///absent.db", "SELECT 1")
    assert not list(Path().iterdir())
    Path("table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(kt.KutnaError, match="not a SQLite database"):
        kt.read_sql("table.csv")


def test_a_process_finds_its_sqlite_file_after_both_have_moved():
    kt.write_sql(kt.read("sample:golf"), "old/data/č #1%.db", "golf")
    Path("old/typed.yaml").write_text("kutna: 1\nsteps: {a: {op: read_sql, url: 'sqlite:///data/č #1%.db'}}", "utf-8")
    kt.write(kt.read_sql("old/data/č #1%.db").named("a").process, "old/saved.yaml")
    shutil.move("old", "new")
    assert len(kt.run("new/typed.yaml")["a"]) == len(kt.run("new/saved.yaml")["a"]) == 14


def test_telling_a_database_from_other_sources():
    kt.write_sql(kt.read("sample:golf"), "golf.data", "golf")
    Path("table.db").write_text("a,b\n")
    assert all(map(is_database_url, ["postgresql://db/x", "mysql+pymysql://db", "sqlite:///absent.db", "golf.data"]))
    assert not any(map(is_database_url, ["sample:iris", "table.db", "absent.db", ".", "C://x.csv", "https://a/b.csv"]))
