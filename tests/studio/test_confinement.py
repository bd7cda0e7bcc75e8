import json

import pytest
from studio_support import step

import kutna as kt
from kutna.core.confinement import confined
from kutna.core.operator import operators
from kutna.sources.sql_connection import transaction

SECRET = "hunter2"
GOLF = step("golf", "read", source="sample:golf")


@pytest.fixture(scope="module")
def private(studio):
    """Files beside the studio's folder, and links to them from inside it."""
    private, links = studio.folder.parent / "private", studio.folder / "links"
    for name in ("a.csv", "a.txt", "a.html"):
        (private / name).write_text(f"word,n\n{SECRET},1\n")
    (private / "a.yaml").write_text(f"kutna: 1\nsteps:\n  {SECRET}: {{op: generate_data}}\n")
    kt.write_sql(kt.read(private / "a.csv"), str(private / "a.db"), "t")
    kt.write(kt.baseline(kt.read("sample:golf")), str(private / "a.kutna"))
    links.mkdir()
    for file in private.iterdir():
        (links / file.name).symlink_to(file)
    (studio.folder / "door").symlink_to(private)
    (studio.folder / "loop").symlink_to(studio.folder / "loop")
    (studio.folder / "dangling.csv").symlink_to(private / "new.csv")
    (studio.folder / "ab:").mkdir()
    before = {file: file.read_bytes() for file in private.iterdir()}
    yield private
    assert {file: file.read_bytes() for file in private.iterdir()} == before


def ways_to(private, name):
    plain = [f"../private/{name}", str(private / name), f"door/{name}", f"links/{name}", f"links/../../private/{name}"]
    return [*plain, f"loop/../door/{name}", f"ab:/../../private/{name}"]


def test_no_route_takes_a_path_that_leads_out(studio, private):
    for path in ways_to(private, "a.yaml"):
        for method, route, body in [
            ("POST", "process/open", None),
            ("GET", "process/code", None),
            ("GET", "process/status", None),
            ("GET", "download", None),
            ("POST", "process/run", {}),
            ("POST", "process/rename", {"name": "b"}),
            ("PUT", "process", {"revision": "", "document": {}}),
        ]:
            assert "outside" in studio.refusal(method, route, body, path=path)
        assert "outside" in studio.refusal("GET", "reader", source=path)
        assert "outside" in studio.refusal("POST", "processes", {"beside": path})
        assert "outside" in studio.refusal("POST", "files", name="b.csv", beside=path)
    for path in ways_to(private, "a.html"):
        assert "outside" in studio.refusal("GET", "report", path=path)
    for name in ("../private/b", "..", "door/b", "a\\b", "a\0b", "", "x" * 300):
        assert "cannot name a file" in studio.refusal("POST", "files", name=name)
        assert "cannot name a file" in studio.refusal("POST", "processes", {"name": name})
    listed = studio.ask("GET", "files") + studio.ask("GET", "home")["processes"]
    assert not [each for each in listed if each["path"].startswith(("door", "links"))]


@pytest.mark.parametrize(
    ("op", "setting", "name"),
    [
        ("read", "source", "a.csv"),
        ("read_baskets", "source", "a.csv"),
        ("read_documents", "source", "a.txt"),
        ("read_model", "source", "a.kutna"),
        ("read_sql", "url", "a.db"),
    ],
)
def test_no_reader_gets_out(studio, private, op, setting, name):
    paths = ways_to(private, name)
    if op == "read_sql":
        paths += [f"sqlite:///{path}" for path in paths]
    if op in ("read", "read_documents"):
        pattern = name.replace("a.", "*.")
        paths += [*ways_to(private, pattern), f"do*/{name}", "links", "door", ".."]
    for path in paths:
        message = studio.refusal("POST", "preview", {"op": op, "settings": {setting: path}})
        assert SECRET not in message
        assert "outside" in message or "loop" in path, path


def test_no_writer_gets_out(studio, private):
    paths = [path for name in ("a.csv", "b.csv") for path in ways_to(private, name) if path != "links/b.csv"]
    steps = [
        step(f"w{n}", "write", "golf", path=path, overwrite=True) for n, path in enumerate([*paths, "dangling.csv"])
    ]
    for n, path in enumerate(ways_to(private, "a.db")):
        steps.append(step(f"s{n}", "write_sql", "golf", url=f"sqlite:///{path}", table="new"))
    for name, status in studio.run(studio.create(GOLF, *steps)).items():
        assert name == "golf" or status["state"] in ("invalid", "failed"), name


def test_a_grid_cannot_point_a_source_out(studio, private):
    tune = step("tune", "tune", "guess", grid={"golf.source": [str(private / "a.csv")]}, folds=2)
    status = studio.run(studio.create(GOLF, step("guess", "baseline", "golf"), tune))["tune"]
    assert status["state"] == "failed"
    assert SECRET not in status["message"]


def test_every_setting_that_names_a_file_is_checked(tmp_path):
    settings = [each for operator in operators().values() for each in operator.settings.values()]
    of_files = [setting for setting in settings if setting.names_file("x")]
    assert {setting.name for setting in settings} & {"source", "path", "url"} == {setting.name for setting in of_files}
    with confined(tmp_path):
        for setting in of_files:
            with pytest.raises(kt.KutnaError, match="outside"):
                setting.validate("../x.csv")


def test_sql_and_formulas_open_no_other_file(studio, private):
    kt.write_sql(kt.read("sample:golf"), str(studio.folder / "own.db"), "golf")
    queries = [
        f"ATTACH '{private}/a.db' AS other",
        f"SELECT 1; ATTACH '{private}/a.db' AS other",
        f"VACUUM INTO '{private}/copy.db'",
        f"PRAGMA temp_store_directory = '{private}'",
        f"SELECT readfile('{private}/a.csv')",
    ]
    for query in queries:
        studio.refusal("POST", "preview", {"op": "read_sql", "settings": {"url": "own.db", "query": query}})
    with (
        pytest.raises(kt.KutnaError, match="not authorized"),
        transaction(str(studio.folder / "own.db"), writing=False) as db,
    ):
        db.exec_driver_sql(queries[0])
    formula = f"outlook IN (SELECT word FROM read_csv('{private}/a.csv'))"
    steps = studio.run(studio.create(GOLF, step("peek", "filter", "golf", where=formula)))
    assert steps["peek"]["state"] == "failed"
    assert SECRET not in json.dumps(steps)


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("duckdb:///../private/a.db", "connects to"),
        ("postgresql://me@/shop?passfile=../private/a.txt", "outside"),
        ("mysql://me@/shop?local_infile=1", "option 'local_infile'"),
    ],
)
def test_a_url_names_no_file_outside(tmp_path, monkeypatch, url, reason):
    monkeypatch.setattr("sqlalchemy.create_engine", lambda *_, **__: pytest.fail("It went on to connect."))
    with confined(tmp_path), pytest.raises(kt.KutnaError, match=reason):
        kt.read_sql(url)
