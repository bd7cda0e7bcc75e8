import csv
import datetime as dt
import json
import math
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from support import table

import kutna as kt
from kutna.core.table import Table
from kutna.export import tables_xlsx
from kutna.export.tables import TABLE_WRITERS, write_table

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3+cmd", "\t=1"]
HARMLESS = ["-5", "+420 777 123 456", "a=b", "-", "'quoted"]


def sheet_of(rows):
    findings = kt.write(rows, "rows.xlsx").findings
    return openpyxl.load_workbook("rows.xlsx").active, findings


@pytest.mark.parametrize(("name", "delimiter"), [("rows.csv", ","), ("ROWS.TSV", "\t")])
def test_formulas_stay_text_in_delimited_files(name, delimiter):
    rows = table(**{"=A1": FORMULAS, "safe": HARMLESS, "n": [-1.5] * 5, "list": [["=x", "y"]] * 5})
    assert "before 11 cells" in kt.write(rows, name).findings[1]
    with Path(name).open(newline="") as file:
        assert list(zip(*csv.reader(file, delimiter=delimiter), strict=True)) == [
            ("'=A1", *(f"'{formula}" for formula in FORMULAS)),
            ("safe", *HARMLESS),
            ("n", *["-1.5"] * 5),
            ("list", *["'=x, y"] * 5),
        ]


def test_a_sheet_holds_typed_cells_and_no_formula(monkeypatch):
    monkeypatch.setattr(tables_xlsx, "_CELLS_AT_ONCE", 16)
    columns = {
        "=A1": FORMULAS,
        "text": ["01067", " <a> & b ", "two\r\nlines", None, "Plzeň 🍺"],
        "whole": [-5, 999_999_999_999_999, None, 0, 1],
        "real": [0.1 + 0.2, -1e-300, 1e300, None, 2.5],
        "yes": [True, False, None, True, True],
        "clock": [dt.time(7, 30), dt.time(23, 59, 59, 5000), None, dt.time(0), dt.time(12)],
        "moment": [dt.datetime(1900, 3, 1), dt.datetime(2024, 2, 29, 1, 2, 3, 4000), None, None, None],
    }
    sheet, findings = sheet_of(table(**columns, day=[dt.date(2024, 1, 31)] * 5))
    assert {name: values for name, *values in sheet.iter_cols(values_only=True)} == columns | {
        "day": [dt.datetime(2024, 1, 31)] * 5
    }
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert len(findings) == 1


@pytest.mark.parametrize(
    ("value", "text", "reason"),
    [
        (9007199254740993, "9007199254740993", "more than 15 digits"),
        (-math.inf, "-inf", "infinity"),
        (dt.date(1900, 2, 28), "1900-02-28", "before March 1900"),
        (dt.datetime(2024, 1, 1, tzinfo=dt.UTC), "2024-01-01 00:00:00+00:00", "a time zone"),
        (dt.time(1, 2, 3, 4), "01:02:03.000004", "parts of a millisecond"),
    ],
)
def test_what_a_sheet_would_spoil_is_written_as_text(value, text, reason):
    sheet, findings = sheet_of(table(x=[value]))
    assert sheet["A2"].value == text
    assert reason in findings[1]


def test_columns_past_z_are_in_place():
    sheet, _ = sheet_of(table(**{f"c{n}": [n] for n in range(710)}))
    assert list(sheet.values)[1] == tuple(range(710))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (lambda: pl.DataFrame({"a": pl.int_range(1_048_576, eager=True)}), "has 1,048,576 rows"),
        (lambda: pl.DataFrame({f"c{n}": [1] for n in range(16_385)}), "16,385 columns"),
        (lambda: pl.DataFrame({"a": ["", "x" * 32_768]}), "32,768 characters in row 2"),
    ],
)
def test_too_much_for_a_sheet_is_refused_and_the_old_file_stays(frame, message):
    Path("rows.xlsx").write_text("old")
    with pytest.raises(kt.KutnaError, match=message):
        write_table(kt.Result(frame()), Path("rows.xlsx"))
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("rows.xlsx", "old")]


def test_json_is_a_list_of_records():
    rows = table(id=[2**53 + 1, None], x=[0.1, math.inf], at=[dt.datetime(2024, 1, 2, 3, 4), None], l=[["a"], []])
    records = [
        {"id": 2**53 + 1, "x": "0.1", "at": "2024-01-02T03:04:00", "l": ["a"]},
        {"id": None, "x": "inf", "at": None, "l": []},
    ]
    assert "no infinity" in kt.write(rows, "rows.json").findings[1]
    kt.write(rows, "rows.jsonl")
    assert json.loads(Path("rows.json").read_text()) == records
    assert list(map(json.loads, Path("rows.jsonl").read_text().splitlines())) == records


def test_arff_declares_each_type():
    columns = {
        "it's n": [1, None],
        "x": [0.5, -1e-7],
        "size": ["M", "S"],
        "mark": ["?", "a, b"],
        "note": ["5% 'off'\nnow", None],
        "day": [dt.date(2024, 1, 31), None],
        "at": [dt.datetime(2024, 1, 31, 7, 30), None],
    }
    kt.write(table(types={"size": ["S", "M", "L"], "note": "text"}, **columns), "rows.arff")
    assert Path("rows.arff").read_text().splitlines()[2:] == [
        r"@attribute 'it\'s n' integer",
        "@attribute x real",
        "@attribute size {S,M,L}",
        "@attribute mark {'?','a, b'}",
        "@attribute note string",
        '@attribute day date "yyyy-MM-dd"',
        '@attribute at date "yyyy-MM-dd HH:mm:ss"',
        "",
        "@data",
        r"1,0.5,M,'?','5\% \'off\'\nnow',2024-01-31,'2024-01-31 07:30:00'",
        "?,-1e-7,S,'a, b',?,?,?",
    ]


def test_a_vector_becomes_a_column_for_each_term():
    vectors = [{"index": [0, 2], "value": [1.5, 2.0]}, {"index": [], "value": []}, {"index": [1], "value": [3.0]}]
    rows = Table(pl.DataFrame({"id": [1, 2, 3], "words": vectors})).with_terms("words", ["tea", "id", "jam"])
    write_table(rows, Path("rows.csv"))
    assert Path("rows.csv").read_text() == "id,tea,id_2,jam\n1,1.5,0.0,2.0\n2,0.0,0.0,0.0\n3,0.0,3.0,0.0\n"


@pytest.mark.parametrize("suffix", TABLE_WRITERS)
def test_any_result_with_a_table_can_be_written(suffix):
    golf = kt.read("sample:golf")
    for result in (kt.describe(golf), kt.baseline(golf), kt.read(golf.frame.clear())):
        kt.write(result, f"result{suffix}")
        assert Path(f"result{suffix}").exists()
    with pytest.raises(kt.KutnaError, match="has no table"):
        write_table(kt.Result(), Path(f"nothing{suffix}"))


@pytest.mark.parametrize(
    ("name", "marks", "lines"),
    [
        ("a.csv", {"decimal": ","}, ["price;note;size", '1,25;"a; b";0,5', "N/A;;", "-2,5;v1.2, c;1,75"]),
        ("a.csv", {"delimiter": "|"}, ["price|note|size", "1.25|a; b|0.5", "N/A||", "-2.5|v1.2, c|1.75"]),
        ("a.tsv", {"decimal": ","}, ["price\tnote\tsize", "1,25\ta; b\t0,5", "N/A\t\t", "-2,5\tv1.2, c\t1,75"]),
        ("a.csv", {"decimal": ",", "delimiter": ","}, ["price,note,size", '"1,25",a; b,"0,5"']),
    ],
)
def test_other_delimiters_and_decimal_commas(name, marks, lines):
    rows = pl.DataFrame({"price": [1.25, None, -2.5], "note": ["a; b", None, "v1.2, c"], "size": [0.5, None, 1.75]})
    kt.write(rows, name, **marks)
    assert Path(name).read_text().splitlines()[: len(lines)] == lines
    assert kt.read(name).frame.equals(rows)
    with pytest.raises(kt.KutnaError, match=r"Only \.csv and \.tsv"):
        kt.write(rows, "a.xlsx", **marks)
