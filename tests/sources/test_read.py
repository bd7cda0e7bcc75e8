import datetime as dt
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from reading import column, columns, read, said
from sklearn import datasets

import kutna as kt
from kutna.sources.any_source import read_any

CONTRACT = {"read": lambda table: kt.read(table.frame, label="outcome")}


def test_semicolons_and_decimal_commas():
    assert columns(read("obec;srazky\nTabor;1,5\nPisek;12,25")) == {"obec": ["Tabor", "Pisek"], "srazky": [1.5, 12.25]}


def test_cp1250():
    assert columns(read("město;°C\nPlzeň;3", saved_as="cp1250")) == {"město": ["Plzeň"], "°C": [3]}


def test_a_header_in_a_comment():
    table = read("#datum jméno příchod\n12.5.2009 Josef 7:30\n13.5.2009 Jiřina 9:00")
    assert table.types == {"datum": "date", "jméno": "nominal", "příchod": "time"}
    assert table.frame.row(0) == (dt.date(2009, 5, 12), "Josef", dt.time(7, 30))


def test_delimiters_at_line_ends():
    assert columns(read("a,b,,\n1,2,,\n3,4,,")) == {"a": [1, 3], "b": [2, 4]}


def test_names_with_hashes_and_equal_names():
    table = read("Lot #7,Bin #7,x,x\n1,2,3,4")
    assert columns(table) == {"Lot #7": [1], "Bin #7": [2], "x": [3], "x_2": [4]}


@pytest.mark.parametrize("beside", ["", ",1"])
def test_text_in_the_last_row_of_a_long_column_is_reported(beside):
    table = read("\n".join([f"x{beside and ',y'}", *(f"{n}.5{beside}" for n in range(20_000)), f"oops{beside}"]))
    assert (table.types["x"], len(table), table["x"].null_count()) == ("real", 20_001, 1)
    assert said(table, "'x'", "'oops'", "row 20001", "line 20002")
    assert table.tables["Cells that do not fit"].rows() == [(20_001, "x", "oops")]


def test_long_ids_keep_every_digit():
    assert columns(read("id\n9007199254740993\n9007199254740992")) == {"id": [9007199254740993, 9007199254740992]}


def test_codes_are_unchanged_on_export():
    table = read("plz\n01067\n1067\n80331")
    kt.write(table, "out.csv")
    assert columns(table) == columns(kt.read("out.csv")) == {"plz": ["01067", "1067", "80331"]}


def test_na_is_a_country_and_a_missing_number():
    assert columns(read("country\nCZ\nNA\nDE")) == {"country": ["CZ", "NA", "DE"]}
    assert columns(read("country,x\nCZ,1\nNA,NA\nDE,2")) == {"country": ["CZ", "NA", "DE"], "x": [1, None, 2]}


def test_a_question_mark_among_numbers():
    assert columns(read("h\n1.5\n?\n2.5")) == {"h": [1.5, None, 2.5]}


def test_one_day_order_for_a_column():
    assert read("3.4.2021\n25.4.2021").frame.to_series().to_list() == [dt.date(2021, 4, 3), dt.date(2021, 4, 25)]
    assert said(read("when\n3.4.2021\n5.4.2021"), "'when'", "3 April 2021", "day_first=false")


def test_the_label_is_found_loosely_and_a_few_integers_are_classes():
    text = "x,Churn \n1,0\n2,1\n3,1"
    table = read(text, label="churn")
    assert (table.roles["Churn"], table["Churn"].to_list()) == ("label", ["0", "1", "1"])
    assert read(text, label="churn", types={"churn": "integer"}).types["Churn"] == "integer"
    assert column(*range(11), label="x").types["x"] == "integer"
    assert column(*["0.0", "1.0"] * 5, label="x").types["x"] == "nominal"
    assert column("5.0", "2.0", "3.0", label="x").types["x"] == "real"


def test_a_saved_process_reads_next_month_the_same_way():
    first = read("plz;den;částka\n01067;25/04/2021;1,5\n80331;03/05/2021;2", saved_as="cp1250")
    kt.write(first.process, "process.yaml")
    Path("table.csv").write_text("Květen\n\nplz;den;částka\n80331;04/06/2021;1,234\n", encoding="utf-8")
    assert kt.run("process.yaml")["read"].frame.rows() == [("80331", dt.date(2021, 6, 4), 1.234)]
    Path("table.csv").write_text("plz,den,částka\n80331,04/06/2021,1.234\n", encoding="utf-8")
    with pytest.raises(kt.KutnaError, match="split by commas"):
        kt.run("process.yaml")


def test_a_clean_file_records_little():
    assert read("a,b\n1,x\n2,y").step.settings.keys() == {"source", "delimiter", "header"}


def test_one_new_row_reads_as_the_training_rows_did():
    types = {"zip": "nominal", "day": "date", "amount": "real", "note": "text", "size": ["S", "L"]}
    table = read("zip,day,amount,note,size\n10115,4/3/2021,NA,7,l", types=types, day_first=False)
    assert table.frame.rows() == [("10115", dt.date(2021, 4, 3), None, "7", "L")]
    assert columns(read("p,x", types={"column_1": "nominal"})) == {"column_1": ["p"], "column_2": ["x"]}
    assert len(read("5.1,3.5,setosa")) == 1


def test_names_replace_the_header():
    assert columns(read("1,a\n2,b", names=["n", "letter"], label="letter")) == {"n": [1, 2], "letter": ["a", "b"]}
    with pytest.raises(kt.KutnaError, match="2 columns"):
        read("1,a\n2,b", names=["n"])


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_samples_equal_scikit_learns(name):
    table, theirs = kt.read(f"sample:{name}"), getattr(datasets, f"load_{name}")()
    np.testing.assert_array_equal(table.frame.drop(table.label()).to_numpy(), theirs.data)
    np.testing.assert_array_equal(table[table.label()].rank("dense").to_numpy() - 1, theirs.target)
    assert table.findings


def test_customers_say_that_they_are_generated():
    assert "generated" in kt.read("sample:customers").findings[0]


def test_a_small_csv_and_a_sample_import_nothing_heavy():
    Path("small.csv").write_text("a,b\n1,x\n")
    code = "import sys, kutna as kt; kt.read('small.csv'); kt.read('sample:iris'); print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "polars" in loaded
    assert not loaded & {"sklearn", "scipy", "numba", "pandas", "pyarrow", "chardet", "lxml", "python_calamine"}


def test_real_files(shared):
    check = runpy.run_path(shared / "tools" / "check_files.py")["table_faults"]
    files = json.loads((shared / "files" / "EXPECTED.json").read_text(encoding="utf-8"))["files"]
    faults = {name: list(check(shared / "files" / name, it)) for name, it in files.items() if "contains" not in it}
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    ("name", "shape", "numeric", "missing"),
    [
        ("AirQualityUCI.csv", (9357, 15), 13, 0),
        ("Telco-Customer-Churn.csv", (7043, 21), 4, 11),
        ("adult.data", (32561, 15), 6, 4262),
        ("agaricus-lepiota.data", (8124, 23), 0, 2480),
        ("amazon_cells_labelled.txt", (1000, 2), 1, 0),
        ("atom.arff", (800, 4), 3, 0),
        ("auto-mpg.data", (398, 9), 8, 6),
        ("bank.csv", (4521, 17), 7, 0),
        ("chainlink.arff", (1000, 4), 3, 0),
        ("german.data", (1000, 21), 8, 0),
        ("iris.data", (150, 5), 4, 0),
        ("monthly-sunspots.csv", (2820, 2), 1, 0),
        ("optdigits.tes", (1797, 65), 65, 0),
        ("optdigits.tra", (3823, 65), 65, 0),
        ("titanic.tab", (2201, 4), 0, 0),
        ("weather.nominal.arff", (14, 5), 0, 0),
        ("wine.data", (178, 14), 14, 0),
        ("winequality-red.csv", (1599, 12), 12, 0),
        ("winequality-white.csv", (4898, 12), 12, 0),
    ],
)
def test_public_data_sets(shared, name, shape, numeric, missing):
    table = kt.read(shared / "data" / name)
    found = table.frame.shape, len(table.pick("numeric")), sum(table.frame.null_count().row(0))
    assert found == (shape, numeric, missing)


@pytest.mark.parametrize("memory", [None, "100KB"])
def test_the_type_numeric_is_whichever_number_type_the_values_need(memory):
    rows = [f"{n % 3},{n:05},{n}{'.5' * (n == 4321)},{'many' if n == 4321 else n}" for n in range(9000)]
    Path("rows.csv").write_text("\n".join(["grade,code,price,stock", *rows]))
    with kt.use_memory(memory):
        rows = kt.read("rows.csv", "grade", types=dict.fromkeys(["grade", "code", "price"], "numeric"))
        assert list(rows.types.values())[:3] == ["integer", "real", "real"]
        assert rows.lazy.select("grade", "code", "price").collect().row(4321) == (1, 4321, 4321.5)
        with pytest.raises(kt.KutnaError, match=r"'stock' holds 'many' .* not a number"):
            kt.read("rows.csv", types={"stock": "numeric"})


def test_a_date_that_no_calendar_has_is_never_a_value():
    Path("days.csv").write_text("day,n\n" + "2024-01-02,1\n" * 5 + "0000-01-01,2\n")
    days = kt.read("days.csv")
    assert days.types["day"] == "date"
    assert days["day"][-1] is None
    assert kt.derive(days, {"far": "day + 4000000"})["far"].count() == 0
    with pytest.raises(kt.KutnaError, match="'day' has a date outside the years 1 to 9999"):
        kt.read(pl.DataFrame({"day": pl.Series([2**31 - 1]).cast(pl.Date)}))


def test_a_delimiter_of_several_characters_rules_out_baskets():
    Path("rows.txt").write_text('a::b\n"x"::1\ny::2\nz::3\n')
    assert read_any("rows.txt", delimiter="::").frame.rows() == [("x", 1), ("y", 2), ("z", 3)]


def test_a_control_character_after_a_break_in_a_web_table():
    Path("page.html").write_text("<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>x<br>y\x1bz</td></tr></table>")
    assert kt.read("page.html").frame.rows() == [(1, "x y\x1bz")]
