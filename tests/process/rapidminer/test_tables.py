import datetime as dt
from pathlib import Path

import polars as pl
import pytest
from rapidminer_xml import Op, after, piped, remarks, sample, scope, stored, write

import kutna as kt

GOLF = ["Outlook", "Temperature", "Humidity", "Wind", "Play"]


def one(name, **more):
    return {"attribute_filter_type": "single", "attribute": name, **more}


def test_the_samples_have_rapidminers_names():
    iris = after(sample("Iris"))
    assert iris.frame.row(0, named=True) == {
        "id": "id_1",
        "a1": 5.1,
        "a2": 3.5,
        "a3": 1.4,
        "a4": 0.2,
        "label": "Iris-setosa",
    }
    assert (iris.roles["id"], iris.label()) == ("id", "label")
    assert after(sample()).frame.columns == GOLF


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"attribute_filter_type": "subset", "attributes": "Wind||Gone"}, ["Wind", "Play"]),
        ({"attribute_filter_type": "2", "attributes": "Wind|Play", "invert_selection": True}, [*GOLF[:3], "Play"]),
        (one("Wind", include_special_attributes=True), ["Wind"]),
        (one("Play", include_special_attributes=True, invert_selection=True), GOLF[:4]),
        ({"attribute_filter_type": "value_type", "value_type": "nominal"}, ["Outlook", "Wind", "Play"]),
        (
            {"attribute_filter_type": "value_type", "value_type": "numeric", "include_special_attributes": True},
            GOLF[1:3],
        ),
        (
            {"attribute_filter_type": "regular_expression", "regular_expression": r".*\p{Lower}{4}"}
            | {"use_except_expression": True, "except_regular_expression": "T.*"},
            ["Outlook", "Humidity", "Play"],
        ),
        (
            {"type": "exclude attributes", "attribute_filter_type": "a subset", "select_subset": "Wind␞Outlook"},
            [*GOLF[1:3], "Play"],
        ),
    ],
)
def test_attribute_filters(parameters, expected):
    assert after(sample(), Op("select_attributes", **parameters)).frame.columns == expected


@pytest.mark.parametrize(
    ("entries", "others", "expected"),
    [
        ([r"x.gt.1\.5"], {}, [2, 4]),
        ([r"x.gt.1\.5"], {"invert_filter": True}, [1, 3]),
        (["x.ne.2"], {}, [1, 3, 4]),
        (["x.eq.1", "s.is_missing."], {"filters_logic_and": False}, [1, 4]),
        (["s.does_not_equal.it's"], {}, [2, 3, 4]),
        ([r"s.is_in.a\.b;it's"], {}, [1, 2]),
        (["s.matches.a.*", "s.does_not_contain.c"], {}, [2]),
        (["day.ge.01/03/2020"], {}, [3, 4]),
        ([], {"condition_class": "attribute_value_filter", "parameter_string": "x>=2 && s != a.b"}, [4]),
        ([], {"condition_class": "expression", "parameter_expression": "x * 2 > n"}, [1, 2, 4]),
        ([], {"condition_class": "no_missing_attributes"}, [1, 2]),
        ([], {"condition_class": "no_missing_attributes", "invert_filter": True}, [3, 4]),
    ],
)
def test_filters(entries, others, expected):
    days = [dt.date(2020, 1, day) for day in (1, 2, 3, 4)]
    rows = stored(n=[1, 2, 3, 4], x=[1, 2, None, 9], s=["it's", "a.b", "abc", None], day=days)
    filtered = Op("filter_examples", filters_list=[("filters_entry_key", entry) for entry in entries], **others)
    assert after(rows, filtered)["n"].to_list() == expected


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (Op("replace_missing_values"), {"x": [0, 2, 4, 2], "s": ["a", "b", "b", "b"]}),
        (Op("replace_missing_values", default="zero"), {"x": [0, 2, 4, 0], "s": ["a", "b", "b", None]}),
        (
            Op("replace_missing_values", default="value", replenishment_value="?!", columns=[("x", "maximum")]),
            {"x": [0, 2, 4, 4], "s": ["a", "b", "b", "?!"]},
        ),
        (Op("normalize"), {"x": [-1, 0, 1, None]}),
        (Op("normalize", method="1", min=1, max=2), {"x": [1, 1.5, 2, None]}),
        (Op("normalize", method="proportion transformation"), {"x": [0, 1 / 3, 2 / 3, None]}),
        (Op("numerical_to_binominal", max=2), {"x": [False, False, True, None]}),
        (Op("numerical_to_polynominal"), {"x": ["0", "2", "4", None]}),
        (Op("nominal_to_numerical"), {"s = a": [1, 0, 0, None], "s = b": [0, 1, 1, None]}),
        (Op("nominal_to_binominal"), {"s": ["a", "b", "b", None]}),
        (
            Op("nominal_to_binominal", transform_binominal=True, use_underscore_in_name=True),
            {"s_a": [True, False, False, None]},
        ),
        (
            Op("map", value_mappings=[("a", "?"), ("?", "gap")], add_default_mapping=True, default_value="o"),
            {"s": [None, "o", "o", "gap"]},
        ),
        (Op("replace", replace_what="(b)", replace_by="$1$1"), {"s": ["a", "bb", "bb", None]}),
        (Op("declare_missing_value", mode="numeric", numeric_value=2), {"x": [0, None, 4, None]}),
        (
            Op("declare_missing_value", mode="expression", expression_value="x > 1"),
            {"x": [0, None, None, None], "s": ["a", None, None, None]},
        ),
        (Op("discretize_by_bins", range_name_type="short"), {"x": ["range1", "range1", "range2", None]}),
        (Op("discretize_by_user_specification", classes=[("mid", 3), ("low", 0)]), {"x": ["low", "mid", None, None]}),
        (Op("rename", old_name="x", new_name="y", rename_additional_attributes=[("y", "z")]), {"z": [0, 2, 4, None]}),
        (Op("rename_by_replacing", replace_what="^(x)", replace_by="$1$1"), {"xx": [0, 2, 4, None]}),
        (Op("generate_id", offset=10, create_nominal_ids=True), {"id": ["id_11", "id_12", "id_13", "id_14"]}),
        (Op("blending:sort", sort_by=[("s", "descending"), ("x", "ascending")]), {"x": [2, 4, 0, None]}),
        (Op("filter_example_range", first_example=2, last_example=3, invert_filter=True), {"x": [0, None]}),
        (Op("remove_duplicates", **one("s")), {"x": [0, 2, None]}),
        (
            Op(
                "aggregate",
                group_by_attributes="s",
                aggregation_attributes=[("x", "average"), ("x", "sum (fractional)")],
            ),
            {"average(x)": [0, 3, None], "fractional_sum(x)": [0, 1, None]},
        ),
        (
            Op(
                "blending:pivot",
                group_by_attributes="x",
                column_grouping_attribute="s",
                aggregation_attributes=[("x", "sum")],
            ),
            {"sum(x)_b": [None, 2, 4, None]},
        ),
        (Op("transpose"), {"id": ["x", "s"], "att_2": ["2", "b"]}),
        (
            Op(
                "work_on_subset",
                None,
                scope(*piped(Op("replace_missing_values"), source="exampleSet", sink="example set")),
                **one("x"),
            ),
            {"x": [0, 2, 4, 2], "s": ["a", "b", "b", None]},
        ),
    ],
    ids=lambda value: getattr(value, "type", ""),
)
def test_worked_examples(op, expected):
    made = after(stored(x=[0, 2, 4, None], s=["a", "b", "b", None]), op)
    assert {name: made[name].to_list() for name in expected} == expected


@pytest.mark.parametrize(
    ("unit", "within", "expected"),
    [
        ("day", "week", 4),
        ("week", "year", 10),
        ("month", "epoch", 603),
        ("half year", "year", 1),
        ("hour", "epoch", 439_811),
    ],
)
def test_dates_as_numbers(unit, within, expected):
    numbered = Op(
        "date_to_numerical", attribute_name="d", time_unit=unit, **{f"{unit.replace(' ', '_')}_relative_to": within}
    )
    assert after(stored(d=[dt.datetime(2020, 3, 4, 11, 30)]), numbered)["d"].to_list() == [expected]


def test_ids_number_the_rows_as_they_stand():
    late = Op("filter_examples", filters_list=[("k", "id.gt.20")])
    assert after(stored(id=[10, 30, 40]), late, Op("generate_id"))["id"].to_list() == [1, 2]


def test_an_earlier_label_becomes_regular():
    made = after(sample(), Op("blending:set_role", set_roles=[("Wind", "label"), ("Humidity", "note")]))
    assert [made.roles[name] for name in ("Play", "Wind", "Humidity")] == ["regular", "label", "meta"]


def test_a_join_repeats_rows_and_drops_double_columns():
    joined = Op("concurrency:join", use_id_attribute_as_key=False, key_attributes=[("k", "key")])
    left, right = stored("left", k=[1, 2], v=["a", "b"]), stored("right", key=[1, 1, 3], v=list("xyz"), w=[7, 8, 9])
    results = kt.run(write(left, right, joined, "left.output > join.left; right.output > join.right"))
    assert list(results.values())[-1].frame.to_dict(as_series=False) == {"k": [1, 1], "v": ["a", "a"], "w": [7, 8]}


def test_a_csv_file_is_read_as_the_wizard_described_it():
    Path("My Data.csv").write_text("title\nA;B;C;D\n1,5;07;x;1\n2,5;08;y;0\n")
    columns = [
        "a\\.1.true.real.attribute",
        "b.true.polynominal.id",
        "c.false.polynominal.attribute",
        "d.true.binominal.label",
    ]
    read = Op(
        "read_csv",
        csv_file=r"C:\Users\someone\my data.csv",
        starting_row=2,
        decimal_character=",",
        data_set_meta_data_information=[(str(n), c) for n, c in enumerate(columns)],
    )
    made = after(read)
    assert made.frame.to_dict(as_series=False) == {"a.1": [1.5, 2.5], "b": ["07", "08"], "d": ["1", "0"]}
    assert made.roles == {"a.1": "regular", "b": "id", "d": "label"}


def test_a_source_is_found_in_another_format():
    pl.DataFrame({"x": [1, 2]}).write_excel("sales.xlsx")
    assert after(Op("read_csv", csv_file="/home/someone/sales.csv", column_separators=";"))["x"].to_list() == [1, 2]


def test_a_database_is_stood_in_for_by_a_file_and_its_password_is_left_behind():
    kt.write_sql(kt.read("sample:golf"), "shop.sqlite", "golf")
    read = Op(
        "jdbc_connectors:read_database", connection="shop", password="hunter2", query="SELECT count(*) AS n FROM golf"
    )
    assert after(read)["n"].to_list() == [14]
    assert "hunter2" not in remarks(Path("process.rmp"))


def test_typed_and_generated_tables():
    typed = Op(
        "utility:create_exampleset", generator_type="comma separated text", input_csv_text='n, s\n1.5,"a,b"\n?,c'
    )
    assert after(typed).frame.rows() == [(1.5, "a,b"), (None, "c")]
    made = after(Op("generate_data", target_function="polynomial", attributes_lower_bound=2, number_of_attributes=3))
    assert made.frame.columns == ["att1", "att2", "att3", "label"]
    assert made["label"].to_list() == pytest.approx(made["att1"] ** 3 + made["att2"] ** 2 + made["att3"])
    assert 2 <= made["att1"].min() < made["att1"].max() <= 10


def test_two_generators_give_different_rows():
    results = kt.run(write(Op("generate_data", "one"), Op("generate_data", "two")))
    assert not results["one"].frame.equals(results["two"].frame)


def test_text_columns_become_one_vector():
    inner = [
        Op("text:tokenize"),
        Op("text:transform_cases"),
        Op("text:filter_stopwords_english"),
        Op("text:filter_by_length", min_chars=3, max_chars=7),
        Op("text:stem_porter"),
    ]
    steps = scope(*piped(*inner, source="document", sink="document 1"))
    vectors = Op("text:process_document_from_data", None, steps, vector_creation="Term Occurrences")
    made = after(stored(a=["The Cats ran2ox", "elephants"], b=["cat", "jumping"]), Op("nominal_to_text"), vectors)
    assert made.columns["terms"].terms == ("cat", "jump", "ran")
    assert made["terms"][0] == {"index": [0, 2], "value": [2, 1]}


@pytest.mark.parametrize(
    ("columns", "form"),
    [
        (
            {"a": [True, True, False], "b c": ["yes", "yes", "yes"], "town": ["x", "y", "1"]},
            "items in dummy coded columns",
        ),
        ({"items": ["a| b c", "b c|a", "b c"]}, "item list in a column"),
        ({"one": ["a", "b c", "b c"], "two": ["b c", "a", None]}, "items in separate columns"),
    ],
)
def test_each_form_of_baskets_gives_the_same_itemsets(columns, form):
    sets = after(stored(**columns), Op("concurrency:fp_growth", input_format=form, min_number_of_itemsets=3))
    assert {tuple(sorted(items)): count for items, count in sets.frame.select("items", "count").rows()} == {
        ("b c",): 3,
        ("a",): 2,
        ("a", "b c"): 2,
    }


def test_a_pattern_of_zeros_pads_whole_numbers():
    padded = after(stored(code=[42, 123456, None]), Op("format_numbers", format_type="pattern", pattern="00000"))
    assert padded["code"].to_list() == ["00042", "123456", None]


def test_an_aggregation_can_replace_its_columns():
    mean = Op("generate_aggregation", attribute_name="m", aggregation_function="average", keep_all=False)
    assert after(stored(a=[1, 2], b=[3, None]), mean).frame.rows(named=True) == [{"m": 2}, {"m": 2}]
