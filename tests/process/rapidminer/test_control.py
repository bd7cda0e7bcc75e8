import pytest
from rapidminer_xml import Op, after, piped, remarks, sample, scope, stored, validation, write

import kutna as kt
from kutna.process.rapidminer import translate


def adding(name, expression, op="Add"):
    return Op("generate_attributes", op, function_descriptions=[(name, expression)])


def last(*parts, **options):
    return list(kt.run(write(*parts, **options)).values())[-1]


def test_a_loop_is_written_out_and_its_collection_appended():
    inner = scope(*piped(adding("turn", "eval(%{iteration}) * x"), source="input 1", sink="output 1"))
    loop = Op("concurrency:loop", None, inner, number_of_iterations=3)
    made = last(stored(x=[10]), loop, Op("append"), "rows.output > loop.input 1; loop.output 1 > append.example set 1")
    assert made["turn"].to_list() == [10, 20, 30]


def test_a_loop_over_named_columns_reuses_its_results():
    inner = scope(*piped(adding("%{loop_attribute}2", "#{loop_attribute} * 2"), source="input 1", sink="output 1"))
    loop = Op(
        "concurrency:loop_attributes",
        "Each",
        inner,
        attribute_filter_type="regular_expression",
        regular_expression=r"\Qa\E|\Qc\E",
        reuse_results=True,
    )
    assert last(stored(a=[1], b=[2], c=[3]), loop, "rows.output > Each.input 1").frame.row(0, named=True) == {
        "a": 1,
        "b": 2,
        "c": 3,
        "a2": 2,
        "c2": 6,
    }


def test_macros_choose_a_branch():
    arms = [scope(*piped(adding("arm", str(n), f"Arm {n}"), source="input 1", sink="input 1")) for n in (1, 2)]
    macros = [
        Op("set_macro", macro="n", value=2),
        Op("generate_macro", function_descriptions=[("m", "eval(%{n}) * 1.5")]),
    ]
    branch = Op("branch", None, *arms, condition_type="expression", expression='%{m} != "3"')
    assert last(stored(x=[0]), *macros, branch, "rows.output > branch.input 1")["arm"].to_list() == [2]


def test_a_statistic_of_the_same_rows_becomes_an_aggregate():
    mean = Op("extract_macro", macro="mean", macro_type="statistics", attribute_name="x")
    above = Op("filter_examples", filters_list=[("k", "x.gt.%{mean}")])
    assert after(stored(x=[1, 2, 6]), mean, adding("off", "x - eval(%{mean})"), above)["off"].to_list() == [3]
    changed = write(*piped(stored(x=[1, 2, 6]), mean, Op("normalize"), above))
    assert "taken from other data" in remarks(changed, "unsupported")
    counted = write(*piped(stored(x=[1]), mean, Op("sample", sample_size="%{mean}")))
    assert "depends on the data" in remarks(counted, "unsupported")


def test_a_log_becomes_a_table():
    log = Op(
        "log",
        log=[
            ("k", "operator.k_nn.parameter.k"),
            ("right", "operator.Score Validation.value.accuracy"),
            ("ms", "operator.k_nn.value.time"),
        ],
    )
    inner = scope(
        *piped(validation(Op("k_nn")), source="input 1", sink=None), log, "Validation.performance 1 > log.through 1"
    )
    loop = Op("concurrency:loop_parameters", "Loop", inner, parameters=[("k_nn.k", "1,50")])
    path = write(sample("Iris"), loop, "Iris.output > Loop.input 1")
    results = kt.run(path)
    expected = [(1, results["Validation"].metrics["accuracy"]), (50, results["Validation_2"].metrics["accuracy"])]
    assert results["log table"].frame.select("k", "right").rows() == expected
    assert "lacks ms" in remarks(path, "setting")


def test_a_stored_table_comes_back():
    back = Op("retrieve", "Again", repository_entry="../data/kept")
    path = write(
        stored(x=[5]),
        Op("store", repository_entry="//Local/data/kept"),
        "rows.output > store.input",
        *piped(back, adding("y", "x + 1")),
    )
    assert kt.run(path)["Add"]["y"].to_list() == [6]
    assert kt.read("process-output/kept.parquet")["x"].to_list() == [5]


def test_another_process_is_called_with_macros_and_never_itself():
    write(*piped(adding("y", "x + eval(%{more})"), source="input 1"), name="callee.rmp")
    call = Op("productivity:execute_process", "Call", process_location="../lib/callee", macros=[("more", "2")])
    assert last(stored(x=[5]), call, "rows.output > Call.input 1")["y"].to_list() == [7]
    assert "calls itself" in remarks(write(call, name="callee.rmp"), "unsupported")


def test_the_context_names_inputs_and_outputs():
    stored(x=[5])
    context = "<input><location>//R/rows</location></input><output><location>//R/done</location></output>"
    kt.run(write(*piped(adding("y", "x * 2"), source="input 1"), context=context))
    assert kt.read("process-output/done.parquet")["y"].to_list() == [10]


def test_disabled_and_unconnected_operators_are_left_out():
    off = Op("unheard_of", attributes_of_tag='activated="false"')
    path = write(*piped(sample(), off, Op("normalize")))
    assert list(kt.run(path)) == ["Golf"]
    assert "normalize: It is left out" in remarks(path, "setting")


def test_nested_loops_end_quickly():
    inner = scope()
    for depth in range(5):
        inner = scope(Op("concurrency:loop", f"Loop {depth}", inner, number_of_iterations=100))
    with pytest.raises(kt.KutnaError, match="limit"):
        translate(write(Op("subprocess", None, inner)))


def test_a_remembered_table_is_recalled():
    keep, back = Op("remember", name="kept"), Op("recall", name="kept")
    made = last(
        stored(x=[5]),
        keep,
        back,
        adding("y", "x + 1"),
        "rows.output > remember.store; recall.result > Add.example set input",
    )
    assert made["y"].to_list() == [6]


def test_a_loop_over_unknown_columns_makes_shares_of_their_total():
    chosen = {"attribute_filter_type": "regular_expression", "regular_expression": "n.+"}
    total = Op("generate_aggregation", attribute_name="total", aggregation_function="sum", **chosen)
    share = Op("generate_attributes", function_descriptions=[("%{loop_attribute}", "eval(%{loop_attribute}) / total")])
    body = scope(*piped(share, source="input 1", sink="output 1"))
    loop = Op("concurrency:loop_attributes", "Each", body, reuse_results=True, **chosen)
    wires = "generate_aggregation.example set output > Each.input 1; Each.output 1 > .result 1"
    path = write(*piped(stored(n1=[1, 2], n2=[3, 2], x=[7, 8]), total, sink=None), loop, wires)
    assert kt.run(path)["Each"].frame.rows() == [(0.25, 0.75, 7, 4), (0.5, 0.5, 8, 4)]
