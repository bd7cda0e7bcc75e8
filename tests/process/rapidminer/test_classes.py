"""What holds for every class."""

import runpy
from pathlib import Path

import pytest
from rapidminer_xml import Op, piped, remarks, sample, scope, scoring, stored, training, validation, write

import kutna as kt
from kutna.core.operator import operators
from kutna.process.rapidminer import translate
from kutna.process.rapidminer.registry import mappings

IRIS = [sample("Iris")]
TREE = Op("decision_stump")
BASES = scope(
    TREE,
    Op("naive_bayes"),
    *(
        f".{port} 1 > decision_stump.training set; .{port} 2 > naive_bayes.training set"
        for port in ("training set", "train")
    ),
    *(f"decision_stump.model > .{port} 1; naive_bayes.model > .{port} 2" for port in ("base model", "model")),
)
SEARCHED = scope(
    *piped(validation(Op("naive_bayes"), number_of_folds=2), source="example set", sink=None),
    "Validation.performance 1 > .performance",
)
LEARNERS = """
    decision_tree id3 chaid decision_stump single_rule_induction_single_attribute random_tree rule_induction k_nn
    naive_bayes_kernel linear_regression h2o:logistic_regression h2o:generalized_linear_model logistic_regression
    support_vector_machine support_vector_machine_libsvm fast_large_margin perceptron neural_net h2o:deep_learning
    h2o:gradient_boosted_trees concurrency:parallel_random_forest quadratic_discriminant_analysis
"""
OTHERS = """
    k_means x_means k_medoids dbscan expectation_maximization_clustering agglomerative_clustering top_down_clustering
    data_to_similarity data_to_similarity_data principal_component_analysis singular_value_decomposition
    generalized_hebbian_algorithm detect_outlier_lof correlation_matrix anova_matrix weight_by_relief
    weight_by_gini_index remove_useless_attributes remove_correlated_attributes discretize_by_entropy
    discretize_by_frequency add_noise sample sample_stratified sample_bootstrapping operator_toolbox:smote
    real_to_integer format_numbers generate_absolutes trim generate_tfidf generate_weight_stratification
    model_simulator:generate_batch model_simulator:one_hot_encoding model_simulator:target_encoding
    model_simulator:universal_missing_value_handling impute_missing_values guess_types replace_infinite_values
    remove_unused_values order_attributes parse_numbers write_csv write_excel write_arff
    time_series:replace_missing_values model_simulator:data_statistics
"""


def learned(op):
    """The accuracy of a learner on its own training rows."""
    wires = f"{op.name}.model > apply_model.model"
    return kt.run(write(*piped(*IRIS, op, Op("apply_model"), Op("performance"), sink=None), wires))[
        "performance"
    ].metrics["accuracy"]


@pytest.mark.parametrize("type", LEARNERS.split())
def test_each_learner_learns(type):
    assert learned(Op(type)) > 0.6


@pytest.mark.parametrize(
    "op",
    [
        *(Op(type, None, training(TREE)) for type in ("adaboost", "bagging", "bayesian_boosting", "tree_to_rules")),
        *(Op(type, None, BASES) for type in ("vote", "stacking")),
        Op("classification_by_regression", None, training(Op("linear_regression"))),
        *(
            Op(type, None, training(TREE), scoring())
            for type in ("split_validation", "bootstrapping_validation", "x_validation")
        ),
    ],
    ids=lambda op: op.type,
)
def test_each_holder_of_learners_gives_a_model(op):
    assert learned(op) > 0.6


@pytest.mark.parametrize(
    "op",
    [
        *map(Op, OTHERS.split()),
        Op("compare_rocs", None, BASES, number_of_folds=2),
        Op("optimize_selection_forward", None, SEARCHED, maximal_number_of_attributes=1),
        Op("self_organizing_map", net_size=3, training_rounds=2),
        Op("generate_aggregation", attribute_name="total"),
        Op("generate_concatenation", first_attribute="a1", second_attribute="a2"),
        Op("generate_function_set", use_mult=True),
        Op("de_pivot", attribute_name=[("size", "a.")], index_attribute="part"),
        Op("time_series:lag_series", individual_lags=[("a1", "1")]),
        Op("jdbc_connectors:write_database", table_name="iris"),
    ],
    ids=lambda op: op.type,
)
def test_each_other_class_runs_with_its_defaults(op):
    path = write(*piped(*IRIS, op, sink=None))
    steps = translate(path).draft.steps
    assert "It is left out" not in remarks(path)
    assert list(kt.run(path)) == [step.name for step in steps]


@pytest.mark.parametrize("type", ["k_nn", "normalize", "concurrency:k_means", "select_attributes"])
def test_a_parameter_that_no_mapping_reads_is_reported(type):
    path = write(*piped(*IRIS, Op(type, brand_new="7", datamanagement="double_array", unset="")))
    assert remarks(path, "setting") == f"{type.rpartition(':')[2]}: Not honoured: brand_new = 7."


def test_an_assumed_value_is_silent_and_another_is_reported():
    paths = [
        write(*piped(*IRIS, Op("support_vector_machine", L_pos=value)), name=f"{value}.rmp") for value in ("1.0", "2.0")
    ]
    assert [remarks(path, "setting") for path in paths] == ["", "support_vector_machine: Not honoured: L_pos = 2.0."]


def test_a_class_that_moved_is_taken_only_with_the_parameters_it_had():
    assert not remarks(write(*piped(*IRIS, Op("blending:normalize", method="0"))), "unsupported")
    assert "no approach" in remarks(write(*piped(*IRIS, Op("blending:normalize", approach="0"))), "unsupported")


def test_ports_that_kutna_lacks_are_reported():
    parts = [*piped(stored(x=[1]), Op("remove_duplicates"), sink=None), Op("normalize")]
    assert "'duplicates' is left out" in remarks(write(*parts, "remove_duplicates.duplicates > .result 1"))
    assert "'duplicates'" in remarks(write(*parts, "remove_duplicates.duplicates > normalize.input"), "unsupported")
    assert "its input 'novel'" in remarks(write(*parts, "rows.output > normalize.novel"), "unsupported")


def test_the_manual_is_current_and_names_real_operators():
    maker = runpy.run_path(str(Path(__file__).parents[3] / "docs" / "make_rapidminer.py"))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["page"](), "Run `make docs`"
    assert {name for mapping in mappings().values() for name in mapping.to} <= operators().keys()


def test_the_commonest_classes_are_covered(shared):
    beyond = (
        "rapidprom:",
        "irbrecommender:",
        "r_scripting:",
        "python_scripting:",
        "loop_values",
        "concurrency:loop_values",
    )
    lines = [line.split("\t") for line in (shared / "rapidminer/operator-counts.tsv").read_text().splitlines()[1:]]
    forms = [
        f"{each.partition('=')[0]}:{name}".removeprefix("(none):")
        for name, used, *_ in lines
        for each in used.split(",")
    ]
    assert [form for form in forms if form not in mappings() and not form.startswith(beyond)] == []
