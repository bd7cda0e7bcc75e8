from pathlib import Path

import pytest

import kutna as kt


def saved_and_read(table):
    kt.write(kt.baseline(table), "baseline.kutna")
    return kt.read_model("baseline.kutna")


CONTRACT = {"write": lambda table: kt.write(table, "table.parquet"), "read_model": saved_and_read}


def test_a_source_is_not_replaced_unless_told():
    Path("data.csv").write_text("a,b\n1,2\n3,4\n")
    narrow = kt.select(kt.read("data.csv"), columns="a")
    with pytest.raises(kt.KutnaError, match="is read by this process"):
        kt.write(narrow, "data.csv")
    assert Path("data.csv").read_text() == "a,b\n1,2\n3,4\n"
    kt.write(narrow, "data.csv", overwrite=True)
    assert kt.read("data.csv").frame.columns == ["a"]


@pytest.mark.parametrize("source", ["sales", "sales/**/*.csv"])
def test_nor_is_a_file_that_a_folder_or_pattern_brought_in(source):
    kt.write(kt.read("sample:golf"), "sales/2024/may.csv")
    with pytest.raises(kt.KutnaError, match="is read by this process"):
        kt.write(kt.select(kt.read(source), columns="wind"), "sales/2024/may.csv")
