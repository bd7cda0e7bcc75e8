import numpy as np
import polars as pl
import pytest
from rapidminer_xml import Op, piped, remarks, sample, scope, scoring, stored, training, validation, write
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import kutna as kt
from kutna.process.rapidminer import translate

IRIS = kt.read("sample:iris")
KNN = {"k": 3, "weighted_vote": False}


def labelled(name="rows", **columns):
    return [stored(name, **columns), Op("set_role", f"{name} role", attribute_name="y", target_role="label")]


def step(path, name):
    return next(each for each in translate(path).draft.steps if each.name == name)


def test_a_validation_is_kutnas_own_and_refits_what_lay_above_it():
    path = write(*piped(sample("Iris"), Op("normalize", "Scale"), validation(Op("k_nn", **KNN)), sink=None))
    direct = kt.cross_validate(kt.knn(kt.normalize(IRIS), k=3), folds=3, seed=7)
    assert kt.run(path)["Validation"].metrics["accuracy"] == direct.metrics["accuracy"]
    assert "'Scale' saw the test rows" in remarks(path, "leak")


def test_selecting_features_on_noise_before_a_validation_scores_as_chance():
    random = np.random.default_rng(0)
    noise = {f"x{n}": random.normal(size=60) for n in range(300)} | {"y": ["a", "b"] * 30}
    ranked, chosen = Op("weight_by_correlation", "Rank"), Op("select_by_weights", "Top", weight_relation="top k")
    path = write(
        *piped(*labelled(**noise), ranked, chosen, validation(Op("naive_bayes")), sink=None),
        "Rank.weights > Top.weights",
    )
    assert kt.run(path)["Validation"].metrics["accuracy"] < 0.7


def test_grouped_models_inside_a_validation_are_no_leak():
    inner = scope(
        *piped(Op("normalize"), Op("k_nn", **KNN), source="training set", sink=None),
        Op("group_models"),
        "normalize.preprocessing model > group_models.models in 1; k_nn.model > group_models.models in 2",
        "group_models.model out > .model",
    )
    folds = Op("concurrency:cross_validation", "Validation", inner, scoring(), number_of_folds=3)
    path = write(*piped(sample("Iris"), folds, sink=None))
    direct = kt.cross_validate(kt.knn(kt.normalize(IRIS), k=3), folds=3)
    assert kt.run(path)["Validation"].metrics["accuracy"] == direct.metrics["accuracy"]
    assert not remarks(path, "leak")


def test_a_preprocessing_model_gives_new_rows_the_training_rows_scale():
    random = np.random.default_rng(1)
    x, new = random.normal(size=(50, 2)) * [1, 100], random.normal(size=(20, 2)) * [1, 30] + [1, 50]
    y = np.where(x[:, 0] + x[:, 1] / 100 > 0, "p", "q")
    path = write(
        *piped(*labelled(a=x[:, 0], b=x[:, 1], y=y), Op("normalize"), Op("k_nn", **KNN), sink=None),
        *piped(stored("new", a=new[:, 0], b=new[:, 1]), Op("apply_model", "Scale"), Op("apply_model", "Predict")),
        "normalize.preprocessing model > Scale.model; k_nn.model > Predict.model",
    )
    scaler = StandardScaler().fit(x)
    expected = KNeighborsClassifier(3).fit(scaler.transform(x), y).predict(scaler.transform(new))
    assert kt.run(path)["Predict"]["prediction"].to_list() == list(expected)
    assert "first prepares" not in remarks(path)


def test_a_model_that_prepares_rows_which_rapidminer_did_not_says_so():
    path = write(
        *piped(sample(), Op("normalize"), Op("naive_bayes"), sink=None),
        Op("apply_model"),
        "naive_bayes.model > apply_model.model; normalize.original > apply_model.unlabelled data",
    )
    assert "first prepares these rows with 'normalize'" in remarks(path, "method")


def test_predictions_keep_their_name_in_later_steps():
    wrong = Op("filter_examples", condition_class="expression", parameter_expression="[prediction(Play)] != Play")
    path = write(
        *piped(sample(), Op("default_model"), Op("apply_model"), wrong), "default_model.model > apply_model.model"
    )
    assert kt.run(path)["filter_examples"]["Play"].to_list() == ["no"] * 5


def test_what_cannot_be_refitted_is_frozen_and_the_score_says_so():
    bins = Op("discretize_by_frequency", attribute_filter_type="single", attribute="a3")
    role = Op("set_role", attribute_name="a3", target_role="label")
    reshaped = [Op("normalize"), Op("filter_example_range", first_example=1, last_example=120)]
    for steps in ([bins, role], reshaped):
        path = write(*piped(sample("Iris"), *steps, validation(Op("naive_bayes")), sink=None))
        assert "frozen" in remarks(path, "leak")
        assert any("may be too good" in finding for finding in kt.run(path)["Validation"].findings)


def test_outliers_that_leave_the_training_rows_stay_among_the_test_rows():
    kept = Op("filter_examples", filters_list=[("k", "outlier.equals.false")])
    path = write(*piped(sample("Iris"), validation(Op("detect_outlier_distances"), kept, Op("naive_bayes")), sink=None))
    assert kt.run(path)["Validation"].metrics["rows"] == 150


def test_the_positive_class_follows_the_label():
    binary = Op("numerical_to_binominal", attribute_filter_type="single", attribute="y")
    rows, role = labelled(x=list(range(30)), y=[0] * 9 + [1] * 21)
    results = kt.run(write(*piped(rows, binary, role, validation(Op("naive_bayes")), sink=None)))
    assert results["Validation"].metrics["positive"] == "true"


@pytest.mark.parametrize(
    ("ratios", "sizes"),
    [((0.6, 0.4), [90, 60]), ((0.2, 0.3, 0.5), [30, 45, 75]), ((0.4, 0.3, 0.2, 0.1), [60, 45, 30, 15])],
)
def test_linear_partitions_are_consecutive(ratios, sizes):
    ends = [Op("shuffle", f"part {n}") for n in range(1, len(ratios) + 1)]
    wires = [f"split_data.partition {n} > part {n}.example set input" for n in range(1, len(ratios) + 1)]
    rows, parts = stored(n=list(range(150))), Op("split_data", partitions=ratios, sampling_type="linear sampling")
    results = kt.run(write(*piped(rows, parts, sink=None), *ends, *wires))
    found = [sorted(results[end.name]["n"]) for end in ends]
    assert [len(part) for part in found] == sizes
    assert [n for part in found for n in part] == list(range(150))


def test_defaults_depend_on_the_version_and_depth_counts_the_root():
    tree = Op("concurrency:parallel_decision_tree", "Tree")
    old, new = (write(*piped(sample(), Op("k_nn"), tree), version=v, name=f"{v}.rmp") for v in ("7.6.001", "9.10.001"))
    assert (step(old, "k_nn").settings, step(new, "k_nn").settings) == ({"k": 1}, {"weighting": "distance"})
    assert (step(old, "Tree").settings, step(new, "Tree").settings) == (
        {"max_depth": 19, "min_split": 4, "min_gain": 0.1},
        {"confidence": 0.1, "max_depth": 9, "min_split": 4, "min_gain": 0.01},
    )


def optimiser(inner, *parameters, type="concurrency:optimize_parameters_grid"):
    steps = scope(
        *piped(inner, source="input 1", sink=None),
        f"{inner.name}.performance 1 > .performance; {inner.name}.model > .model",
    )
    return [sample("Iris"), Op(type, "Search", steps, parameters=list(parameters)), "Iris.output > Search.input 1"]


def test_a_grid_is_searched_as_its_parameters_are_honoured():
    tree = validation(Op("concurrency:parallel_decision_tree", "Tree"))
    grid = [
        ("Tree.maximal_depth", "[2;4;4;linear]"),
        ("Tree.criterion", "gini_index,gain_ratio"),
        ("Tree.number_of_prepruning_alternatives", "1,2"),
    ]
    path = write(*optimiser(tree, *grid))
    assert step(path, "Search").settings["grid"] == {"criterion": ["gini", "gain_ratio"], "max_depth": [1, 2, 3]}
    assert step(path, "Validation").inputs == ["Search"]
    assert "does not vary number_of_prepruning_alternatives" in remarks(path, "setting")
    assert "repeats the whole search" in remarks(path, "leak")
    assert kt.run(path)["Search"].metrics["best"]["max_depth"] > 1


def test_a_choice_among_subprocesses_becomes_best_of():
    options = [
        scope(*piped(op, source="input 1", sink=None), f"{op.name}.model > .output 1")
        for op in (Op("default_model"), Op("naive_bayes"))
    ]
    chooser = scope(
        Op("select_subprocess", "Which", *options), ".training set > Which.input 1; Which.output 1 > .model"
    )
    folds = Op("concurrency:cross_validation", "Validation", chooser, scoring(), number_of_folds=2)
    assert kt.run(write(*optimiser(folds, ("Which.select_which", "1,2"))))["Search"].metrics["best"] == "naive_bayes"


def test_a_parameter_set_tunes_a_later_learner():
    setter = Op("set_parameters", name_map=[("k_nn", "Final")])
    path = write(
        *optimiser(validation(Op("k_nn")), ("k_nn.k", "120,3")),
        setter,
        Op("k_nn", "Final", weighted_vote=False),
        "Search.parameter set > set_parameters.parameter set; Iris.output > Final.training set",
    )
    assert kt.run(path)["Final tuned"].metrics["best"] == {"k": 3}


def test_a_loop_over_k_lists_each_clustering():
    inner = scope(
        Op("k_means", use_local_random_seed=True),
        Op("cluster_distance_performance", "Fit"),
        ".input 1 > k_means.example set",
        "k_means.cluster model > Fit.cluster model; k_means.clustered set > Fit.example set; "
        "Fit.performance > .performance",
    )
    loop = Op("concurrency:loop_parameters", "Loop", inner, parameters=[("k_means.k", "[2;3;1;linear]")])
    table = kt.run(write(sample("Iris"), loop, "Iris.output > Loop.input 1"))["Loop"].frame
    assert table["k"].to_list() == [2, 3]
    assert table["inertia"].to_list() == pytest.approx([152.348, 78.851], abs=0.01)  # The known least values.


def test_a_threshold_inside_a_validation_goes_into_the_model():
    cut = Op("create_threshold", threshold=0.01, first_class="no", second_class="yes")
    testing = scope(
        *piped(Op("apply_model"), Op("apply_threshold"), Op("performance"), source="test set", sink=None),
        cut,
        ".model > apply_model.model; create_threshold.output > apply_threshold.threshold; "
        "performance.performance > .performance 1",
    )
    folds = Op("concurrency:cross_validation", "Validation", training(Op("default_model")), testing, number_of_folds=2)
    (score,) = [
        result for result in kt.run(write(*piped(sample(), folds, sink=None))).values() if "recall" in result.metrics
    ]
    assert (score.metrics["recall"], score.metrics["specificity"]) == (1, 0)


def test_documents_in_folders_are_scored_with_the_training_vocabulary(tmp_path):
    for folder, words in {"glad": "good fine", "sad": "bad poor", "new": "fine indeed"}.items():
        (tmp_path / folder).mkdir()
        for number in range(3):
            (tmp_path / folder / f"{number}.txt").write_text(f"{words} day{'s' * number}")

    def vectors(name, *folders, **parameters):
        inner = scope(*piped(Op("text:tokenize", f"{name} tokens"), source="document", sink="document 1"))
        directories = [(label, f"D:\\reviews\\{folder}") for label, folder in folders]
        return Op("text:process_document_from_file", name, inner, text_directories=directories, **parameters)

    train, test = (
        vectors("Train", ("+", "glad"), ("-", "sad"), prune_method="absolute", prune_below_absolute=3),
        vectors("Test", ("+", "new")),
    )
    path = write(
        *piped(train, Op("naive_bayes"), sink=None),
        *piped(test, Op("apply_model")),
        "Train.word list > Test.word list; naive_bayes.model > apply_model.model",
    )
    assert kt.run(path)["apply_model"].frame.filter(pl.col("prediction") == "+").height == 3
