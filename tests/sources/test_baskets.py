import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kutna as kt

BASKETS = [["whole milk", "chléb"], ["beer"], ["chléb", "beer", "žlutý meloun"]]


def baskets_of(content, **settings):
    Path("baskets.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return kt.read_baskets("baskets.txt", **settings)


CONTRACT = {"read_baskets": lambda _: baskets_of("TID,items\n1,tea,jam\n2,tea\n")}


@pytest.mark.parametrize(
    "content",
    [
        "whole milk,chléb\nbeer\nchléb,beer,žlutý meloun",
        "whole milk;chléb;\r\nbeer;;\r\n;;\r\nchléb;beer;žlutý meloun\r\n".encode("cp1250"),
        "whole milk\tchléb\rbeer\rchléb\tbeer\tžlutý meloun\r".encode("utf-16"),
        "\ufeff# till 4\n\n whole milk , chléb ,NaN\nbeer, beer\nchléb,Beer,žlutý meloun\n\n",
        'Item 1,Item 2,Item 3\n"whole milk","chléb",\nbeer,,\nchléb,beer,žlutý meloun\n',
        '"whole milk,chléb"\n"beer"\n"chléb,beer,žlutý meloun"\n',
        '"whole milk" chléb\nbeer \nchléb  beer "žlutý meloun"\n',
        gzip.compress("whole milk|chléb\nbeer\nchléb|beer|žlutý meloun".encode(), mtime=0),
        'Sales of May\nTill 4\n\nitems\n"whole\nmilk",chléb\nbeer\nchléb,beer,žlutý meloun\n',
        "```csv\nwhole milk,chléb\nbeer\nchléb,beer,žlutý meloun\n```",
        "T1,whole milk,chléb\nT2,beer\nT3,chléb,beer,žlutý meloun\n",
        "TID\tItems\n7\twhole milk, chléb\n8\tbeer\n9\tchléb, beer, žlutý meloun\n",
        "order_id;item\n1;whole milk\n2;beer\n1;chléb\n3;chléb\n3;beer\n3;žlutý meloun\n",
    ],
)
def test_every_usual_form_gives_the_same_baskets_and_again_from_its_process(content):
    table = baskets_of(content)
    assert table["items"].to_list() == BASKETS
    assert (table.types["items"], table.pick(), table.metrics) == ("tokens", ["items"], {"baskets": 3, "items": 4})
    assert kt.run(table.process)["read_baskets"].frame.equals(table.frame)


@given(
    st.lists(st.lists(st.sampled_from(["1", "01", "22", "a", "A", "item1"]), min_size=2, unique=True), min_size=1),
    st.sampled_from(" ,;\t|"),
)
def test_items_are_kept_as_written(baskets, delimiter):
    text = "\n".join(delimiter.join(basket) for basket in baskets)
    assert baskets_of(text)["items"].to_list() == baskets


def test_guesses_are_told_and_can_be_overridden():
    numbered = "".join(f"{n} 10 11\n" for n in range(5))
    assert baskets_of(numbered).frame.row(0) == ("0", ["10", "11"])
    assert "give ids=false" in baskets_of(numbered).findings[1]
    assert baskets_of(numbered, ids=False).frame.row(0) == (["0", "10", "11"],)
    assert baskets_of("items\ntea\n", skip=0)["items"].to_list() == [["items"], ["tea"]]
    assert baskets_of("Sales, May\nwhole milk\n", skip=1, delimiter=",")["items"].to_list() == [["whole milk"]]
    assert "If it is a title, give skip" in baskets_of("Sales\n" + "tea,jam\n" * 30).findings[1]
    assert baskets_of("Milk\nmilk\n", merge_spellings=False).metrics["items"] == 2


def test_a_count_before_the_items_is_not_an_item():
    table = baskets_of("Item(s),Item 1,Item 2\n" + "2,tea,jam\n1,tea,\n" * 3)
    assert table["items"].to_list() == [["tea", "jam"], ["tea"]] * 3


def test_written_baskets_read_back():
    generated = kt.generate_data("baskets", rows=50)
    kt.write(generated, "baskets.csv")
    assert kt.read_baskets("baskets.csv").frame.equals(generated.frame)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no baskets"),
        (",,\n\n", "has no baskets"),
        ("items\n", "has no baskets"),
        (b"\xd0\xcf\x11\xe0", "not a text file"),
        ("tea,jam,rum\n1,0,1\n0,0,1\n", "yes and no for each item. Use read"),
        ("tea,jam\n1,0\n0,0\n1,1\n", "yes and no for each item. Use read"),
    ],
)
def test_other_files_are_refused(content, message):
    with pytest.raises(kt.KutnaError, match=message):
        baskets_of(content)


@pytest.mark.parametrize(
    ("name", "delimiter", "baskets", "items"),
    [
        ("groceries.csv", ",", 9835, 169),
        ("fimi-chess.dat", None, 3196, 75),
        ("fimi-mushroom.dat", None, 8124, 119),
        ("fimi-retail.dat", None, 88162, 16470),
    ],
)
def test_public_data_sets(shared, name, delimiter, baskets, items):
    path = shared / "data" / name
    table = kt.read_baskets(path)
    assert table.metrics == {"baskets": baskets, "items": items}
    expected = [[item.strip() for item in line.split(delimiter)] for line in path.read_text().splitlines()]
    assert table.frame.to_dict(as_series=False) == {"items": expected}
