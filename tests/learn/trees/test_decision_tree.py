import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import mixed, table

import kutna as kt

CONTRACT = {
    "decision_tree": [
        lambda t: kt.decision_tree(t, trace=True),
        lambda t: kt.decision_tree(kt.set_role(t, {"amount": "label"}), nominal_split="binary", trace=True),
    ]
}
FULL = {"prune": False, "min_leaf": 1}
CRITERIA = ["gain_ratio", "information_gain", "entropy", "gini", "chi_square"]


def predictions(model, rows):
    return kt.apply(model, rows).frame["prediction"].to_list()


def test_worked_example_of_nominal_columns():
    x1, x2, x3, classes = list("12421121"), list("naannnaa"), list("nvvnvvnn"), list("12223333")
    rows = table(x1=x1, x2=x2, x3=x3, y=classes, label="y")
    tree = kt.decision_tree(rows, trace=True, **FULL)
    at_root = tree.tables["Candidates"].filter(node=0)
    assert tree.metrics["entropy"] == pytest.approx(1.4056, abs=1e-4)
    assert at_root["gain"].to_list() == pytest.approx([0.6556, 0.1556, 0.1556], abs=1e-4)
    assert at_root["gain_ratio"][0] == pytest.approx(0.4664, abs=1e-4)
    assert tree.frame["column"][0] == "x1"
    assert tree.frame.filter(depth=1)["condition"].to_list() == ["x1 = 1", "x1 = 2", "x1 = 4"]
    assert predictions(tree, rows) == classes


@given(st.permutations(range(6)))
def test_equal_values_are_never_parted_in_any_row_order(order):
    frame = pl.DataFrame({"x": [1, 1, 1, 2, 2, 2], "y": list("aabbbb")})[order]
    root = kt.decision_tree(kt.read(frame, label="y")).frame.row(0, named=True)
    assert (root["threshold"], root["gain"]) == pytest.approx((1.5, 0.459), abs=5e-4)


def test_golf_gives_the_textbook_tree():
    rules = kt.decision_tree(kt.read("sample:golf")).tables["Rules"]["rule"].to_list()
    assert sorted(rules) == [
        "IF outlook = overcast THEN play = yes",
        "IF outlook = rain AND wind = false THEN play = yes",
        "IF outlook = rain AND wind = true THEN play = no",
        "IF outlook = sunny AND humidity > 77 THEN play = no",
        "IF outlook = sunny AND humidity ≤ 77 THEN play = yes",
    ]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("classes", [2, 5])
def test_equals_scikit_learn_with_weights(criterion, classes):
    random = np.random.default_rng(classes)
    x, weights = random.normal(size=(1600, 4)).astype(np.float32).astype(float), random.uniform(0.5, 2, 1600)
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=1600)
    numeric = criterion == "squared_error"
    y = y if numeric else np.digitize(y, np.linspace(-1, 1, classes - 1))
    rows = kt.read(pl.DataFrame(x).with_columns(y=y, w=weights)[:1200], label="y", roles={"w": "weight"})
    tree = kt.decision_tree(rows, criterion="gini" if numeric else criterion, max_depth=3, **FULL)
    peer = (DecisionTreeRegressor if numeric else DecisionTreeClassifier)(criterion=criterion, max_depth=3)
    peer.fit(x[:1200], y[:1200], weights[:1200])
    found = kt.apply(tree, pl.DataFrame(x[1200:])).frame
    if numeric:
        np.testing.assert_allclose(found["prediction"], peer.predict(x[1200:]), atol=1e-10)
    else:
        np.testing.assert_allclose(found[:, -classes:], peer.predict_proba(x[1200:]), atol=1e-10)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_min_gain_and_min_split_stop_where_scikit_learns_impurities_say(criterion):
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 3)).astype(np.float32).astype(float)
    y, numeric = x[:, 0] + x[:, 1] + random.normal(size=400), criterion == "squared_error"
    y = y if numeric else (y > 0).astype(int)
    learner = DecisionTreeRegressor if numeric else DecisionTreeClassifier
    peer = learner(criterion=criterion, min_samples_split=60).fit(x, y).tree_
    total = peer.impurity * peer.n_node_samples

    def leaves(node, least):
        children = [peer.children_left[node], peer.children_right[node]]
        stops = children[0] < 0 or total[children].sum() > (1 - least) * total[node]
        return 1 if stops else sum(leaves(child, least) for child in children)

    rows = kt.read(pl.DataFrame(x).with_columns(y=y), label="y")
    assert leaves(0, 0) > leaves(0, 0.12) > 1
    for least in (0, 0.12):
        tree = kt.decision_tree(rows, criterion="gini" if numeric else criterion, min_split=60, min_gain=least, **FULL)
        assert len(tree.tables["Rules"]) == leaves(0, least)


def _merit(criterion, counts):
    counts = counts[:, counts.sum(axis=0) > 0]
    if criterion == "chi_square":
        return stats.chi2_contingency(counts, correction=False).statistic
    impurity = (lambda c: 1 - ((c / c.sum()) ** 2).sum()) if criterion == "gini" else stats.entropy
    return -sum(branch.sum() * impurity(branch) for branch in counts)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "chi_square"])
@pytest.mark.parametrize("nominal", [False, True])
@given(seed=st.integers(0, 10_000))
def test_the_root_is_the_best_two_way_split_by_brute_force(criterion, nominal, seed):
    """Code 0 is missing, and may go either way."""
    random = np.random.default_rng(seed)
    codes, y = random.integers(0, 5, 40), random.integers(0, 2 if nominal else 3, 40)
    x = [None if code == 0 else str(code) if nominal else float(code) for code in codes]
    tree = kt.decision_tree(
        table(x=x, y=y, label="y"), criterion=criterion, max_depth=1, nominal_split="binary", **FULL
    )
    sides = [{*range(1, top), *gap} for top in range(1, 5) for gap in ([], [0])]
    if nominal:
        sides = [set(side) for size in (1, 2) for side in itertools.combinations(range(5), size)]
    splits = [np.isin(codes, list(side)) for side in sides]
    tallies = [np.array([np.bincount(y[s], minlength=3), np.bincount(y[~s], minlength=3)]) for s in splits]
    best = max(_merit(criterion, counts) for counts in tallies if counts.sum(axis=1).all())
    assert _merit(criterion, tree.state.sums[1:]) == pytest.approx(best)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("nominal_split", ["multiway", "binary"])
def test_training_rows_reach_the_leaves_that_counted_them(criterion, nominal_split):
    random = np.random.default_rng(1)
    frame = mixed(600).frame.with_columns(shop=pl.Series(random.zipf(1.4, 600) % 90).cast(pl.String))
    rows = kt.read(frame, label="outcome")
    for prune in (False, True):
        tree = kt.decision_tree(rows, criterion=criterion, nominal_split=nominal_split, min_leaf=4, prune=prune)
        leaves = tree.frame.filter(pl.col("column").is_null())
        assert leaves["rows"].min() >= 4
        assert leaves["rows"].sum() == 600
        right = sum(np.array(predictions(tree, rows)) == frame["outcome"].to_numpy())
        assert right == round((leaves["rows"] * leaves["confidence"]).sum())


def test_whole_weights_are_repeats():
    frame = mixed(100).frame.with_columns(w=np.random.default_rng(0).integers(0, 4, 100))
    weighted = kt.decision_tree(kt.read(frame, label="outcome", roles={"w": "weight"}))
    repeated = kt.decision_tree(kt.read(frame[np.repeat(np.arange(100), frame["w"])].drop("w"), label="outcome"))
    assert weighted.frame.equals(repeated.frame)


def test_being_missing_can_be_the_signal():
    rows = table(x=[1.0, 2, 3, 4, None, None, None], y=list("aaaabbb"), label="y")
    tree = kt.decision_tree(rows)
    assert tree.frame["condition"].to_list()[1:] == ["x is missing", "x is known"]
    assert predictions(tree, table(x=[None, -50.0, 50.0])) == ["b", "a", "a"]


def test_an_id_column_is_not_split_on():
    rows = table(id=[f"c{n}" for n in range(40)], x=range(40), y=["a"] * 20 + ["b"] * 20, label="y")
    assert kt.decision_tree(rows, criterion="information_gain").frame["column"].drop_nulls().to_list() == ["x"]


def test_an_unpruned_tree_learns_exclusive_or():
    rows = table(a=[0, 0, 1, 1], b=[0, 1, 0, 1], y=list("nyyn"), label="y")
    for criterion in CRITERIA:
        assert predictions(kt.decision_tree(rows, criterion=criterion, **FULL), rows) == list("nyyn")


def test_pruning_keeps_a_real_step_and_drops_the_noise():
    x, other, noise = np.random.default_rng(0).normal(size=(3, 500))
    rows = table(x=x, other=other, y=1e9 + 5 * (x > 0) + noise, label="y")
    assert kt.decision_tree(rows, prune=False).metrics["leaves"] > 100
    tree = kt.decision_tree(rows)
    assert tree.metrics["leaves"] <= 4
    assert tree.frame["std"][0] == pytest.approx((5 * (x > 0) + noise).std(), rel=1e-6)


def test_binning_a_long_table_keeps_a_rare_flag_and_a_rare_tail():
    random = np.random.default_rng(0)
    flag, tail = np.zeros(60_000), np.zeros(60_000)
    flag[[5, 17]], tail[-600:] = 1, random.uniform(1, 2, 600)
    y = np.where((flag == 1) | (tail > 1.5), "yes", "no")
    rows = table(flag=flag, tail=tail, y=y, label="y")
    found = np.array(predictions(kt.decision_tree(rows, prune=False), rows))
    assert (found[[5, 17]] == "yes").all()
    assert (found != y).sum() < 10


@pytest.mark.parametrize("numeric", [False, True])
def test_a_binary_split_is_not_fooled_by_many_levels_of_noise_but_finds_real_ones(numeric):
    random = np.random.default_rng(0)
    x, name, shop = random.normal(size=400), random.integers(0, 300, 400), random.integers(0, 25, 400)
    for signal, expected in ((x, "x"), (2 * (shop % 2), "shop")):
        y = signal + random.normal(size=400)
        rows = table(name=name.astype(str), shop=shop.astype(str), x=x, y=y if numeric else y > y.mean(), label="y")
        assert kt.decision_tree(rows, criterion="gini", nominal_split="binary").frame["column"][0] == expected
