import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import columns, read, said

import kutna as kt
from kutna.sources.formula_guard import guard, unguard

CLEAN = {"name": ["Anna", "Bob", "Cyril"], "age": [31, 42, 53], "score": [1.5, 2.25, 3.0]}
ROWS = "Anna,31,1.5\nBob,42,2.25\nCyril,53,3\n"
TEXT = "name,age,score\n" + ROWS


@pytest.mark.parametrize(
    "text",
    [
        *(TEXT.replace(",", delimiter) for delimiter in (";", "\t", "|", " ", "   ", ", ", " ; ")),
        *(TEXT.replace("\n", end) for end in ("\r\n", "\r", ",\n", ",,\n", "\n\n", "\n,,\n", "\n  \n")),
        TEXT.replace(",", ";").replace(".", ","),
        "\ufeff" + TEXT,
        "sep=;\n" + TEXT.replace(",", ";"),
        "```csv\n" + TEXT + "```\n",
        "| name | age | score |\n|:--|---|--:|\n| Anna | 31 | 1.5 |\n| Bob | 42 | 2.25 |\n| Cyril | 53 | 3 |",
        '"name" , "age","score"\n"Anna", "31" ,1.5\n"Bob",42,"2.25"\nCyril,53,3',
        "'name','age','score'\n'Anna',31,1.5\n'Bob',42,2.25\n'Cyril',53,3",
        "," + TEXT.replace("\n", "\n,"),
        "Results\n" + TEXT,
        "Results,,\n,,\n" + TEXT,
        "Results, May 2024\n\n" + TEXT,
        "Exported by,Dana\nDate,2024-05-01\nRows,3\n\n" + TEXT,
        "Exported by:,Dana\nDate:,2024-05-01\n" + TEXT,
        "Scores of the second round\n\n" + TEXT.replace(",", " "),
        "Scores of the second round\n" + TEXT.replace(",", " "),
        '# made by hand, "quickly\n#\n' + TEXT,
        "# a comment\n" * 500 + TEXT,
        "#" + TEXT,
        "# about this\n# " + TEXT.replace(",", " "),
        TEXT.replace("Bob", "# checked\nBob"),
        TEXT.replace("Bob", "name,age,score\nBob"),
        "Person,Measures,\n" + TEXT,
        "Person,Measures,Measures\n" + TEXT,
        "name,age,score\n,years,pts\n" + ROWS,
        "name,age,score\n-,[a],[1]\n" + ROWS,
        "name,age,score\n,-,-\n" + ROWS,
        "name,age,score\n----,---,-----\n" + ROWS,
        TEXT + "Total,126,6.75\n",
        TEXT + "\nSource: our survey\n",
        TEXT + "* provisional\n",
        TEXT + "\nPrinted:,2024-05-01\n",
        TEXT + "Report created by the office,,\n",
        TEXT + "\ncity,people\nBrno,400000\nPlzen,170000\n",
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(text):
    assert columns(read(text)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1250", "iso8859-2"])
def test_encodings(encoding):
    towns = ["Žďár nad Sázavou", "Šťáhlavy", "Třebíč", "Ústí nad Orlicí"]
    table = read("město;n\n" + "".join(f"{town};1\n" for town in towns), "příliš žluté.csv", saved_as=encoding)
    assert table["město"].to_list() == towns


def test_a_wrong_encoding_is_named():
    with pytest.raises(kt.KutnaError, match="Line 2 is not utf-8"):
        read("a;b\nPlzeň;1", saved_as="cp1250", encoding="utf-8")
    with pytest.raises(kt.KutnaError, match="no encoding 'klingon'"):
        read(TEXT, encoding="klingon")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,5;3,25\n2,5;7,125", {"column_1": [1.5, 2.5], "column_2": [3.25, 7.125]}),
        ("x\n1,5\n2,25\n3", {"x": [1.5, 2.25, 3.0]}),
        ("city\nNew York\nLos Angeles\nSan Diego", {"city": ["New York", "Los Angeles", "San Diego"]}),
        ("item\nItem 1\nItem 2\nItem 3", {"item": ["Item 1", "Item 2", "Item 3"]}),
        ("unit price\n1\n2", {"unit price": [1, 2]}),
        ("say\nGood, I think\nBad\nWell, no, never", {"say": ["Good, I think", "Bad", "Well, no, never"]}),
        ('who\n"Doe, J"\n"Roe, R"', {"who": ["Doe, J", "Roe, R"]}),
        ("x\n1\n\n3\n\n", {"x": [1, None, 3]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b\nx,y\nz,w", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("#a,b\nx,y\nz,w", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("#,b\n1,y\n2,w", {"#": [1, 2], "b": ["y", "w"]}),
        ("# of rooms,b\n1,y\n2,w", {"# of rooms": [1, 2], "b": ["y", "w"]}),
        ("colour,n\n#ff0000,1\n#00ff00,2", {"colour": ["#ff0000", "#00ff00"], "n": [1, 2]}),
        ("#ff0000,1\n#00ff00,2", {"column_1": ["#ff0000", "#00ff00"], "column_2": [1, 2]}),
        (",v\n0,5\n1,7", {"column_1": [0, 1], "v": [5, 7]}),
        ("land,2019,2020\nCZ,5,6\nDE,7,8", {"land": ["CZ", "DE"], "2019": [5, 7], "2020": [6, 8]}),
        ("1,2,3\n4,5,6", {"column_1": [1, 4], "column_2": [2, 5], "column_3": [3, 6]}),
        ("?,a\n1,b\n2,c", {"column_1": [None, 1, 2], "column_2": ["a", "b", "c"]}),
        ("who,age\nAnna,3\nBob,", {"who": ["Anna", "Bob"], "age": [3, None]}),
        (
            "who,a,b,c\nAnna,,,\nBob,1,2,3\nEva,,,",
            {"who": ["Anna", "Bob", "Eva"], **{k: [None, n, None] for n, k in enumerate("abc", 1)}},
        ),
        ("who,n\nBob,sick\nA,1\nB,2\nC,3", {"who": ["Bob", "A", "B", "C"], "n": [None, 1, 2, 3]}),
        ("firm,n\nShell,5\nBP,6\nTotal,7", {"firm": ["Shell", "BP", "Total"], "n": [5, 6, 7]}),
        (
            "id,men,,women,\n,old,young,old,young\na,1,2,3,4\nb,5,6,7,8",
            {"id": ["a", "b"], "men old": [1, 5], "men young": [2, 6], "women old": [3, 7], "women young": [4, 8]},
        ),
        ('a b\n"r1" 1 2\n"r2" 3 4', {"column_1": ["r1", "r2"], "a": [1, 3], "b": [2, 4]}),
        ('t,n\n"a,\n""b""",1\nc,2', {"t": ['a,\n"b"', "c"], "n": [1, 2]}),
        ('t,n\n12" nail,1\n14" nail,2', {"t": ['12" nail', '14" nail'], "n": [1, 2]}),
        ('t\tn\n"Good" it is\t1\n"open\t2\nend\t3', {"t": ['"Good" it is', '"open', "end"], "n": [1, 2, 3]}),
        ('t,n\n"say \\"hi\\"",1\na\\, b,2\nC:\\x,3', {"t": ['say "hi"', "a, b", "C:\\x"], "n": [1, 2, 3]}),
        ('t,n\n"C:\\x\\",1\nD:\\,2', {"t": ["C:\\x\\", "D:\\"], "n": [1, 2]}),
        (
            "city      n   m\nNew York  1   5\nBrno          6\nLe Mans   3   7",
            {"city": ["New York", "Brno", "Le Mans"], "n": [1, None, 3], "m": [5, 6, 7]},
        ),
        ("first name  age\nMary Ann  3\nBob  14", {"first name": ["Mary Ann", "Bob"], "age": [3, 14]}),
        ("t,n\n'=SUM(A1),1\n''@a,2\n'tis,3", {"t": ["=SUM(A1)", "'@a", "'tis"], "n": [1, 2, 3]}),
        ('price\n"1,200"\n"13,400"\n500', {"price": [1200, 13400, 500]}),
        (",0,1\n0,0.5,0.7\n1,0.1,0.2", {"column_1": [0, 1], "0": [0.5, 0.1], "1": [0.7, 0.2]}),
        ("x;y\n1,787;a\n307;b", {"x": [1787, 307], "y": ["a", "b"]}),
        ("id,4.5,5.5,6.5\n7,1,2,1", {"id": [7], "4.5": [1], "5.5": [2], "6.5": [1]}),
        ("key,n\na:,1\nb,2\nc:,3", {"key": ["a:", "b", "c:"], "n": [1, 2, 3]}),
        ("who,n\nAnna,1\nBob,2\nAverage,1.5", {"who": ["Anna", "Bob"], "n": [1, 2]}),
    ],
)
def test_awkward_tables(text, expected):
    assert columns(read(text)) == expected


def test_whatever_is_left_out_is_reported():
    table = read("My title\n\nname,age,score\n,years,pts\n" + ROWS + "Total,126,6.75\n\nSource: us")
    assert columns(table) == CLEAN
    for words in (("line 1,", "My title"), ("line 4,", "years"), ("Line 8,", "totals"), ("line 10,", "Source: us")):
        assert said(table, *words)


def test_a_remark_in_the_first_row_does_not_make_it_a_header():
    table = read("1.5,lost,0.5\n" + "2.5,3.5,4.5\n" * 3)
    assert (len(table), said(table, "'lost' in row 1")) == (4, True)


def test_the_layout_can_be_set():
    text = "junk,1\na,b\nc,d\n1,2\n3,4\nTotal,6"
    assert columns(read(text, header=[2, 3], footer=1)) == {"a c": [1, 3], "b d": [2, 4]}
    assert read(text, header=3, footer=0)["c"].to_list() == ["1", "3", "Total"]
    assert columns(read(text, skip=3, header=False, footer=2)) == {"column_1": [1], "column_2": [2]}
    assert columns(read("1,2\n3,4", header=True)) == {"1": [3], "2": [4]}
    assert columns(read("a::b\n1::2", delimiter="::")) == columns(read("a\tb\n1\t2", delimiter="tab"))
    assert columns(read("a,b\n1,x", delimiter="none")) == {"a,b": ["1,x"]}
    with pytest.raises(kt.KutnaError, match="count from 1"):
        read(text, header=0)


@pytest.mark.parametrize("rows", [3, 12_000])
def test_a_line_with_too_many_cells_is_never_misread(rows):
    text = "who,n\n" + "Anna,1\n" * rows + "Doe, John,2\nBob,3\nEva\n"
    with pytest.raises(kt.KutnaError, match=f"Line {rows + 2} has 3 cells where the header has 2"):
        read(text)
    skipped = read(text, ragged="skip")
    assert skipped.frame.tail(3).rows() == [("Anna", 1), ("Bob", 3), ("Eva", None)]
    assert said(skipped, f"line {rows + 4}")
    assert read(text, ragged="keep").frame.shape == (rows + 3, 3)


def test_lines_are_counted_through_cells_that_span_them():
    assert said(read('t,n\n"a\nb",1\nc,2\nd,3\ne,x'), "row 4 (line 6)")


def test_baskets_and_empty_files_are_named():
    with pytest.raises(kt.KutnaError, match="read_baskets"):
        read("milk,bread,jam\nmilk\ntea,jam\nmilk\njam,tea,bread,milk\nmilk")
    for nothing in ("", "\n \n", ",,\n,,"):
        with pytest.raises(kt.KutnaError, match=r"empty|no table"):
            read(nothing)


awkward = st.text("ab\"',;\t\n|=# 1", max_size=6).map(lambda middle: f"x{middle}y")


@given(
    st.lists(st.tuples(awkward, st.integers(-99, 99), awkward), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([1, 3000]),
)
def test_what_the_csv_module_writes_reads_back_at_any_size(rows, delimiter, copies):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("a", "n", "b"), *rows * copies])
    assert read(text.getvalue(), merge_spellings=False).frame.rows() == rows * copies


@given(st.lists(st.text("'=+-@\t\r1a ", max_size=5), min_size=1))
def test_a_guard_is_undone_exactly(cells):
    frame = pl.DataFrame({"x": cells}).select(guard(pl.col("x")))
    assert frame.select(unguard(pl.col("x"))).to_series().to_list() == cells


def test_only_formulas_are_guarded():
    harmless, risky = ["-1.5", "-1e5", "+420 123 456 789", "-", "'tis"], ["=1+1", "-1+1", "@a", "+cmd", "\tx", "'=a"]
    guarded = pl.DataFrame({"x": harmless + risky}).select(guard(pl.col("x"))).to_series().to_list()
    assert guarded == harmless + ["'" + cell for cell in risky]


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
@pytest.mark.parametrize(
    "late",
    ["", "\n\n", "e|1^5|7|", "e|oops|7|z", "e|NaN|007|z", "e|1.234|7|z", "\ne|1^5|7|z", "# note", "who|x|n|t", "e|1^5",
     "Total|3000^0|7|", '"a\nb"|1^5|7|z\ne|1^5|oops|z'],
)  # fmt: skip
def test_the_short_cut_for_large_files_changes_nothing(monkeypatch, late, delimiter, mark):
    text = "Title\nwho|x|n|t\n" + f"Anna|1^5|12|{'z' * 40}\n" * 2000 + late
    text = text.translate(str.maketrans("|^", delimiter + mark))
    ordinary = read(text)
    monkeypatch.setattr("kutna.sources.delimited.LARGE_BYTES", 0)
    quick = kt.read("table.csv")
    assert quick.frame.equals(ordinary.frame)
    assert (quick.findings, quick.step.settings) == (ordinary.findings, ordinary.step.settings)


@pytest.mark.parametrize("rows", [3, 12_000])
@pytest.mark.parametrize("first", ["plain", '"a, b"', '"two\nlines"'])
def test_quote_marks_that_do_not_enclose_a_cell_are_kept(monkeypatch, rows, first):
    monkeypatch.setattr("kutna.sources.delimited.LARGE_BYTES", 64_000)
    for late in (['"a" and "b"'], ['5" nail', '6" nail']):
        table = read(f"t,x\n{first},0.5\n" + "word,1.5\n" * rows + "".join(f"{cell},2.5\n" for cell in late))
        assert table["t"].to_list() == [first.strip('"'), *["word"] * rows, *late]


@pytest.mark.parametrize("first", ["a,oops", "a,", "c,12x", "c,<5"])
def test_a_dirty_first_row_of_two_cells_is_data(first):
    assert columns(read(first + "\na,3\nb,14\na,15\nb,92"))["column_2"] == [None, 3, 14, 15, 92]


def test_a_header_of_two_cells_is_named_when_it_could_be_data():
    numbers = "\n2,3\n3,14\n4,15\n5,92"
    assert len(read("1,oops" + numbers)) == len(read("0.5,oops" + numbers)) == 5
    assert list(columns(read("id,2021" + numbers))) == ["id", "2021"]
    assert said(read("Anna,oops\nBob,3\nEva,14"), "line 1 ('Anna, oops') as the header")
