import datetime as dt

import numpy as np
import polars as pl
import pytest
from rule_support import basket_table, brute_itemsets, counts_of
from support import table

import kutna as kt

BASKETS = [["jam", "tea"], ["tea"], ["rum", "tea", "jam"], ["rum"], ["jam", "tea"]]
EXPECTED = brute_itemsets(BASKETS, 1)
NUMBERS = [number for number, basket in enumerate(BASKETS, 100) for _ in basket]
ITEMS = [item for basket in BASKETS for item in basket]
FLAGS = pl.DataFrame({item: [item in basket for basket in BASKETS] for item in ("tea", "jam", "rum")})


def single_items(rows, **settings):
    return dict(
        kt.frequent_itemsets(rows, 0, max_length=1, **settings).frame.explode("items").select("items", "count").rows()
    )


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (table(x=NUMBERS, y=ITEMS), {}),
        (table(x=NUMBERS[::2] + NUMBERS[1::2], y=ITEMS[::2] + ITEMS[1::2]), {"item": "y"}),
        (table(y=ITEMS, x=NUMBERS, z=ITEMS), {"transaction": "x", "item": "y"}),
        (table(y=ITEMS, x=NUMBERS, roles={"x": "group"}), {}),
        (table(CustomerID=[1] * 9, StockCode=range(9), **{"Product name": ITEMS, "Invoice No": NUMBERS}), {}),
        (table(tid=[*NUMBERS, 100, 101, None], item=[*ITEMS, "jam", None, "gin"]), {}),
        (FLAGS, {}),
        (FLAGS.cast(pl.Int8), {}),
        (FLAGS.cast(pl.Float64).with_columns(pl.all().replace(0, None)), {}),
        (FLAGS.cast(pl.String).with_columns(pl.all().str.to_uppercase()), {}),
        (FLAGS.cast(pl.Int8).with_columns(receipt=pl.Series(list("vwxyz"))), {}),
        (table(items=BASKETS, shop=list("aabbb")), {}),
    ],
)
def test_every_form_gives_the_same_itemsets(rows, settings):
    assert counts_of(kt.frequent_itemsets(rows, 0.2, **settings)) == EXPECTED


def test_a_file_of_baskets(tmp_path):
    (tmp_path / "baskets.csv").write_text("\n".join(map(",".join, BASKETS)), encoding="utf-8")
    assert counts_of(kt.frequent_itemsets(kt.read_baskets("baskets.csv"), 0.2)) == EXPECTED


def test_empty_and_missing_baskets_count_but_give_no_item():
    found = kt.frequent_itemsets(table(items=[["a", None, "a", ""], [], None, ["a"]]))
    assert found.frame.select("items", "count", "support").rows() == [(["a"], 2, 0.5)]


def test_ordinary_columns_are_not_taken_for_pairs():
    assert single_items(table(x=list("aaabbbccc"), y=list("ppqpqqqqq")))["x=a"] == 3
    assert single_items(table(customer=list("ab") * 9, product=list("pq") * 9))["customer=a"] == 9
    assert single_items(table(user=NUMBERS, drink=ITEMS, litres=[0.5] * 9))["drink=tea"] == 4
    assert single_items(table(order=NUMBERS, item=ITEMS), columns=["order", "item"])["item=tea"] == 4


def test_a_transaction_has_one_weight():
    weights = [2 if number == 100 else 1 for number in NUMBERS]
    assert single_items(table(order=NUMBERS, item=ITEMS, w=weights, roles={"w": "weight"}))["jam"] == 4
    with pytest.raises(kt.KutnaError, match="transaction '100' have different weights"):
        kt.frequent_itemsets(table(order=NUMBERS, item=ITEMS, w=range(9), roles={"w": "weight"}))


def test_an_ordinary_table_gives_column_and_value():
    rows = table(n=[1.5, 2, None], flag=[0, 1, 1], day=[dt.date(2024, 5, 1)] * 3, y=["u", None, "u"], label="y")
    assert single_items(rows) == {"n=1.5": 1, "n=2": 1, "flag=0": 1, "flag=1": 2, "day=2024-05-01": 3, "y=u": 2}
    assert single_items(FLAGS, zeros=True)["tea=false"] == 1


def test_baskets_keep_their_label_and_can_be_mixed_with_columns():
    rows = table(items=BASKETS, shop=list("aabbb"), y=list("ynyny"), label="y")
    assert set(single_items(rows)) == {"jam", "tea", "rum", "y=y", "y=n"}
    assert set(single_items(rows, columns=["items", "shop"])) == {"jam", "tea", "rum", "shop=a", "shop=b"}


def test_numbers_with_more_than_ten_values_are_cut():
    assert len(single_items(table(x=range(10)))) == 10
    assert single_items(table(x=range(1, 13))) == {"x=up to 4": 4, "x=4 to 8": 4, "x=over 8": 4}
    assert single_items(table(x=np.arange(1, 13) * 1.0123456), bins=2) == {"x=up to 6.58": 6, "x=over 6.58": 6}
    assert single_items(table(x=[0] * 90 + list(range(1, 12)))) == {"x=up to 0": 90, "x=over 0": 11}


def test_new_rows_are_cut_as_the_training_rows_were():
    kt.write(kt.frequent_itemsets(table(x=range(1, 13), c=list("ab") * 6)), "itemsets.kutna")
    new = table(x=[-50, 4.5, 99, None], c=["a", "z", "b", None])
    assert kt.apply(kt.read_model("itemsets.kutna"), new)["frequent_items"].to_list() == [
        ["x=up to 4", "c=a"],
        ["x=4 to 8"],
        ["x=over 8", "c=b"],
        [],
    ]


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (table(note=["tea, jam"], types={"note": "text"}), {}, "read_baskets"),
        (basket_table([[], []]), {}, "no basket with an item"),
        (table(a=NUMBERS, b=ITEMS, c=ITEMS), {"transaction": "a"}, "Pairs need two columns"),
        (table(a=NUMBERS, b=ITEMS), {"item": "b", "columns": "a"}, "Give one"),
    ],
)
def test_unusable_input_is_explained(rows, settings, message):
    with pytest.raises(kt.KutnaError, match=message):
        kt.frequent_itemsets(rows, **settings)
