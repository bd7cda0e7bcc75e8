import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from reading import columns, read, said

import kutna as kt

TEXT = b"a,b\n1,x\n2,y\n"
CLEAN = {"a": [1, 2], "b": ["x", "y"]}


def workbook(change=lambda sheet: None, **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        change(sheet)
    return content.getvalue()


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inner in files.items():
            archive.writestr(name.replace("_", "."), inner)
    return content.getvalue()


def tarred(inner):
    content, entry = io.BytesIO(), tarfile.TarInfo("data/t.csv")
    entry.size = len(inner)
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(inner))
    return content.getvalue()


def written(method):
    getattr(pl.DataFrame(CLEAN), method)(content := io.BytesIO())
    return content.getvalue()


EXCEL_2003 = """<Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="s"><Table>
<Row ss:Index="3"><Cell ss:Index="2"><Data>a</Data></Cell><Cell><Data>b</Data></Cell></Row>
<Row><Cell/><Cell><Data ss:Type="Number">1</Data></Cell><Cell><Data>x</Data></Cell></Row>
<Row><Cell ss:Index="2"><Data ss:Type="Number">2</Data></Cell><Cell><Data>y</Data></Cell></Row>
</Table></Worksheet></Workbook>"""
EVERY_FORMAT = {
    "gzip": gzip.compress(TEXT),
    "bzip2": bz2.compress(TEXT),
    "xz": lzma.compress(TEXT),
    "zip": zipped(t_csv=TEXT, README="About"),
    "tar": tarred(TEXT),
    "parquet": written("write_parquet"),
    "arrow": written("write_ipc"),
    "xlsx": workbook(s=[["a", "b"], [1, "x"], [2, "y"]]),
    "excel 2003": EXCEL_2003,
    "xml elements": "<r><i><a>1</a><b>x</b></i><i><a>2</a><b>y</b></i></r>",
    "xml attributes": '<?xml version="1.0"?><r xmlns="urn:x" v="1"><i a="1" b="x"/><i a="2" b="y"/></r>',
    "xml fields": '<r><row><field name="a">1</field><field name="b">x</field></row>'
    '<row><field name="a">2</field><field name="b">y</field></row></r>',
    "html": "<table><tr><th>a<th>b<tr><td>1<td><i>x</i><sup>[1]</sup><tr><td>2<td>y</table>",
    "json records": written("write_json"),
    "json lines": written("write_ndjson"),
    "json columns": json.dumps(CLEAN),
    "json rows": '[["a", "b"], [1, "x"], [2, "y"]]',
    "json wrapped": '{"n": 2, "result": {"items": [{"a": 1, "b": "x"}, {"a": "2", "b": "y"}]}}',
    "json of pandas": '{"a": {"0": 1, "1": 2}, "b": {"0": "x", "1": "y"}}',
    "json split": '{"columns": ["a", "b"], "data": [[1, "x"], [2, "y"]]}',
    "arff": "% hi\n@RELATION r\n@attribute a numeric\n@attribute 'b' {x, y}\n@data\n1,x % one\n2, 'y'\n",
    "sparse arff": "@relation r\n@attribute a integer\n@attribute b {x,y}\n@data\n{0 1}\n{0 2, 1 y}\n",
    "orange": "a\tb\nc\td\n\tclass\n1\tx\n2\ty\n",
    "orange below a title": "Title\n\na\tb\nc\td\n\n\tclass\n1\tx\n2\ty\n",
    "orange with no flags": "a\tb\nc\td\n\n1\tx\n2\ty\n",
    "json with a comment": "// Exported\n" + json.dumps(CLEAN),
    "orange in one line": "C#a,cD#b\n1,x\n2,y\n",
}


@pytest.mark.parametrize("format", EVERY_FORMAT)
def test_the_content_tells_the_format(format):
    assert columns(read(EVERY_FORMAT[format], "misnamed.csv")) == CLEAN


@pytest.mark.parametrize("format", EVERY_FORMAT)
def test_a_damaged_file_gives_a_message_or_a_table_and_never_a_crash(format):
    content = EVERY_FORMAT[format]
    content = content if isinstance(content, bytes) else content.encode()
    for cut in range(1, len(content), max(3, len(content) // 12)):
        for damaged in (content[:cut], content[:cut] + b"\0\7" + content[cut + 2 :]):
            Path("damaged").write_bytes(damaged)
            try:
                assert kt.read("damaged").frame.width
            except kt.KutnaError as error:
                assert "damaged" in str(error)  # noqa: PT017


def test_an_error_cell_is_missing_and_reported():
    content = workbook(lambda sheet: sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!"), s=[["x"], [4], [], [6]])
    table = read(content)
    assert table["x"].to_list() == [4, None, 6]
    assert said(table, "#DIV/0!", "row 2 (sheet row 3)")


def test_a_sheet_loses_nothing_of_its_values():
    rows = [["tiny", "mixed", "day", "code", "ok"], [1.5e-12, 1.234, dt.date(2021, 4, 3), "007", True]]
    table = read(workbook(s=[["Title"], [], *rows, [0.1 + 0.7, "2,5", "25.4.2021", 12, False]]))
    assert table.frame.rows() == [
        (1.5e-12, 1.234, dt.date(2021, 4, 3), "007", True),
        (0.1 + 0.7, 2.5, dt.date(2021, 4, 25), "12", False),
    ]


def test_text_among_stored_whole_numbers_may_group_thousands():
    assert read(workbook(s=[["a", "b"], [3, "1.234,5"], ["1.200", "2"]])).frame.rows() == [(3, 1234.5), (1200, 2.0)]


def test_a_merged_cell_speaks_for_its_rows():
    rows = [["land", "n"], [None, 1], [None, 2], ["DE", 3]]
    content = workbook(lambda sheet: sheet.merge_range(1, 0, 2, 0, "CZ"), s=rows)
    assert read(content)["land"].to_list() == ["CZ", "CZ", "DE"]


def test_sheets_are_chosen_past_a_cover_or_by_name_or_number():
    content = workbook(Cover=[["Report"]], Data=[["a", "b"], [1, "x"], [2, "y"]])
    assert said(read(content), "'Data'", "'Cover'")
    assert columns(read(content)) == columns(read(content, sheet="data")) == columns(read(content, sheet="2")) == CLEAN
    with pytest.raises(kt.KutnaError, match="Did you mean 'Data'"):
        read(content, sheet="Dta")


def test_html_spans_and_the_choice_of_table():
    page = """<html><table><tr><td>menu</table><table id="t"><thead><tr><th colspan=3>Title
    <tr><th rowspan=2>land<th colspan=2>people<tr><th>men<th>women</thead>
    <tr><td rowspan=2>CZ<td>1,200.5<td>2<tr><td>3<br>kg<td><span style="display: none">9</span>4</table>"""
    expected = {"land": ["CZ", "CZ"], "people men": [1200.5, 3.0], "people women": [2, 4]}
    assert columns(read(page, sheet=2)) == columns(read(page, xpath="//*[@id='t']")) == expected
    with pytest.raises(kt.KutnaError, match="no table"):
        read("<html><p>Words</p></html>")


def test_nested_records_become_columns():
    xml = """<all><person id="1"><home><city>Brno</city><zip>602</zip><street>A</street></home><tag>a</tag><tag>b</tag>
    </person><person id="2"><home><city>Cheb</city><zip/><street>B</street></home></person></all>"""
    table = read(xml)
    assert table.frame.columns == ["id", "home.city", "home.zip", "home.street", "tag"]
    assert table.frame.rows() == [(1, "Brno", 602, "A", "a; b"), (2, "Cheb", None, "B", None)]
    assert read(xml, xpath="home").frame.columns == ["city", "zip", "street"]
    assert columns(read("<all><i><a>1</a><b>x</b></i></all>")) == {"a": [1], "b": ["x"]}
    records = '[{"home": {"city": "Brno"}, "tags": ["a"], "id": 123456789012345678901234567890}, {"tags": [], "id": 1}]'
    assert read(records).frame.rows() == [("Brno", ["a"], "123456789012345678901234567890"), (None, [], "1")]


def test_arff_declares_types_dates_and_weights():
    table = read(
        '@relation r\n@attribute n {1,2}\n@attribute t string\n@attribute d date "dd/MM/yyyy HH:mm"\n'
        "@attribute m date yyyy-MM\n@data\n1,'it\\'s, 5%',\"03/04/2021 07:30\",2021-04,{2}\n?,'?',?,?\n"
    )
    assert table.frame.rows() == [
        ("1", "it's, 5%", dt.datetime(2021, 4, 3, 7, 30), dt.date(2021, 4, 1), 2.0),
        (None, "?", None, None, 1.0),
    ]
    assert table.roles["weight"] == "weight"


def test_orange_declares_types_and_roles():
    table = read("n\tk\twho\ncontinuous\t0 1\tstring\n\tclass\tmeta\n1\t0\tAnna\n", "t.tab")
    assert table.types == {"n": "integer", "k": "nominal", "who": "text"}
    assert table.roles == {"n": "regular", "k": "label", "who": "meta"}


def test_like_files_are_typed_as_one_table():
    Path("sales").mkdir()
    for name, text in {
        "m10.csv": "ZIP;day\n01067;25/4/2021",
        "m2.csv": "day,zip\n3/4/2021,80331",
        "README.md": "Hi",
    }.items():
        Path("sales", name).write_text(text)
    expected = {"day": [dt.date(2021, 4, 3), dt.date(2021, 4, 25)], "zip": ["80331", "01067"]}
    table = kt.read("sales")
    assert columns(table) == columns(kt.read("sa*/m*.csv")) == columns(kt.read(**table.step.settings)) == expected
    assert said(table, "README.md")
    Path("sales/other.csv").write_text("p,q\n1,2")
    with pytest.raises(kt.KutnaError, match=r"not alike.*other\.csv"):
        kt.read("sales")
    with pytest.raises(kt.KutnaError, match="no file that matches"):
        kt.read("sales/*.xlsx")


def test_a_cell_in_one_of_several_files_is_placed():
    table = read(zipped(a_csv="x,y\n1,1\n2,1\n3,1", b_csv="x,y\n4,1\nfive,1"), "all.zip")
    assert said(table, "row 5 (all.zip/b.csv, line 3)")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7 ...", "read_documents"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"SQLite format 3\0", "read_sql"),
        (bytes(range(256)) * 4, "not text"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (EVERY_FORMAT["xlsx"][:900], "cut short"),
        (EVERY_FORMAT["parquet"][:-9], "damaged Parquet"),
        ('[{"a": 1},\n{"a": }]', "line 2, column 7"),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "file:secret.txt">]><r><i>&e;</i></r>', "never resolved"),
        ("<a>" * 150 + "</a>" * 150, "100 levels"),
        ("<a>" * 5000 + "</a>" * 5000, "100 levels"),
        ('[{"a":' + '{"a":' * 150 + "1" + "}" * 151 + "]", "100 levels"),
        ("[" * 100_000, "100 levels"),
        ("1," * 100_001, "limit is 100,000"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TEXT)))), "archives within archives"),
        (EXCEL_2003.replace('"3"', '"99999999999"'), "memory budget"),
        (workbook(lambda sheet: sheet.write(1_000_000, 16_000, "far"), s=[["a"], [1]]), "memory budget"),
    ],
    ids=lambda value: value if len(value) < 25 and isinstance(value, str) else "",
)
def test_a_refusal_says_why(content, message):
    with pytest.raises(kt.KutnaError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(t_csv=content)])
def test_the_unpacked_size_is_limited(pack):
    with kt.use_memory("1MB"), pytest.raises(kt.KutnaError, match="unpacks to more than 1 MB"):
        read(pack(b"1\n" * 2**20))


def test_a_page_too_deep_to_parse_is_refused_not_cut():
    page = "<table><tr><th>a<th>b<tr><td>1<td>{}x<tr><td>2<td>y</table>"
    assert columns(read(page.format("<b>" * 2000))) == CLEAN
    with pytest.raises(kt.KutnaError, match="nested more than 2,048"):
        read(page.format("<b>" * 2100))


def test_unclosed_cells_stay_apart_in_a_table_within_a_table():
    inner = "<table id=in><tr><th><i>a<th>b<tr><td><font>1<td>x<tr><td>2<td><b>y</table>"
    assert columns(read(f"<table><tr><td>menu<td>{inner}</table>", xpath="//table[@id='in']")) == CLEAN
