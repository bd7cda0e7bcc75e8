import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.stats.contingency import association, crosstab
from sklearn.metrics import mutual_info_score
from support import mixed_frame, table

import kutna as kt

METHODS = ["information_gain", "gain_ratio", "gini", "chi_square", "correlation"]
CONTRACT = {
    "rank_features": [lambda t, m=method: kt.rank_features(t, method=m) for method in (*METHODS, "relief")],
    "select_features": lambda t: kt.select_features(t, k=3),
}


def weights(rows, **settings):
    return dict(kt.rank_features(rows, **settings).frame.iter_rows())


@pytest.mark.parametrize("x1", [list("12421121"), [1, 2, 4, 2, 1, 1, 2, 1]])
def test_worked_example(x1):
    rows = table(x1=x1, x2=list("naannnaa"), x3=list("nvvnvvnn"), y=list("12223333"), label="y")
    assert weights(rows) == pytest.approx({"x1": 0.6556, "x2": 0.1556, "x3": 0.1556}, abs=5e-5)
    assert weights(rows, method="gain_ratio")["x1"] == pytest.approx(0.4664, abs=5e-5)


def test_equal_numbers_stay_together_in_any_row_order():
    x, y = np.array([1, 1, 1, 2, 2, 2]), np.array(list("aabbbb"))
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(6)
        assert weights(table(x=x[order], y=y[order], label="y"))["x"] == pytest.approx(0.459, abs=5e-4)


@pytest.mark.parametrize("seed", range(3))
def test_categories_with_gaps_agree_with_references(seed):
    random = np.random.default_rng(seed)
    x, y = random.choice(list("abcd?"), 200), random.choice(list("pqr"), 200)
    rows = table(other=random.choice(list("uv"), 200), x=pl.Series(x).replace("?", None), y=y, label="y")
    counts, gain = crosstab(x, y).count, mutual_info_score(x, y) / np.log(2)

    def impurity(line):
        return 1 - ((line / line.sum()) ** 2).sum()

    expected = {
        "information_gain": gain,
        "gain_ratio": gain / stats.entropy(counts.sum(axis=1), base=2),
        "gini": impurity(counts.sum(axis=0)) - sum(line.sum() / 200 * impurity(line) for line in counts),
        "chi_square": stats.chi2_contingency(counts).statistic,
        "correlation": association(counts),
    }
    assert {method: weights(rows, method=method)["x"] for method in expected} == pytest.approx(expected, rel=1e-9)


def test_numbers_and_a_numeric_label_are_cut_into_equal_shares():
    random = np.random.default_rng(0)
    x = random.lognormal(size=200)
    y = np.log(x) ** 2 + random.normal(size=200)
    quartile = [np.argsort(np.argsort(values)) // 50 for values in (x, y)]
    found = weights(table(x=x, y=y, label="y"), bins=4)["x"]
    assert found == pytest.approx(mutual_info_score(*quartile) / np.log(2))


def test_correlation_of_numbers_near_a_billion():
    random = np.random.default_rng(0)
    x, group = random.normal(size=90).round(3), np.repeat(list("abc"), 30)
    y = -x + (group == "a") + random.normal(size=90)
    f = stats.f_oneway(*y.reshape(3, 30)).statistic
    eta = np.sqrt(2 * f / (2 * f + 87))
    found = weights(table(x=x + 1e9, group=group, same=[0.1] * 90, y=y, label="y"), method="correlation")
    assert found == pytest.approx({"x": -stats.pearsonr(x, y).statistic, "group": eta, "same": 0}, rel=1e-6)
    assert weights(table(y=y, group=group, label="group"), method="correlation")["y"] == pytest.approx(eta)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("label", ["outcome", "amount"])
def test_weights_count_as_repeats(method, label):
    frame, repeats = mixed_frame(), np.random.default_rng(0).integers(0, 4, 80)
    weighted = kt.read(frame.with_columns(w=repeats), label=label, roles={"w": "weight"})
    repeated = kt.read(frame[np.repeat(np.arange(80), repeats)], label=label)
    assert weights(weighted, method=method) == pytest.approx(weights(repeated, method=method), abs=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_signal_in_a_wide_table(method):
    values = np.random.default_rng(0).normal(size=(300, 700))
    frame = pl.from_numpy(values).with_columns(y=values[:, 5] + values[:, 650] > 0)
    chosen = kt.select_features(kt.read(frame, label="y"), k=2, method=method)
    assert chosen.frame.columns == ["column_5", "column_650", "y"]


def test_an_id_is_named_and_never_chosen():
    rows = kt.read(mixed_frame().with_columns(code=pl.Series([f"c{n}" for n in range(80)])), label="outcome")
    ranked = kt.rank_features(rows)
    assert ranked.frame["column"][:2].to_list() == ["code", ranked.metrics["best"]]
    assert "Do not trust the weight of 'code'" in ranked.findings[-1]
    assert kt.select_features(rows, k=1).metrics["kept"] == [ranked.frame["column"][1]]


def test_selection_leaves_other_columns_and_heeds_the_least_weight():
    golf = kt.read("sample:golf")
    kept = kt.select_features(golf, columns="nominal", min_weight=0.1).frame.columns
    assert kept == ["outlook", "temperature", "humidity", "play"]


def test_bad_input():
    with pytest.raises(kt.KutnaError, match=r"rank_features.*no label"):
        kt.rank_features(table(x=[1, 2]))
    with pytest.raises(kt.KutnaError, match=r"select_features.*Did you mean 'wind'"):
        kt.select_features(kt.read("sample:golf"), columns="wnd")
    with pytest.raises(kt.KutnaError, match="'play' is the label"):
        kt.rank_features(kt.read("sample:golf"), columns=["wind", "play"])


def test_selection_on_random_labels_scores_at_chance():
    random = np.random.default_rng(0)
    noise = pl.from_numpy(random.normal(size=(100, 2000))).with_columns(y=random.permutation(100) < 50)
    chosen = kt.select_features(kt.read(noise, label="y"), k=20)
    honest, leaky = (kt.cross_validate(kt.logistic_regression(t), folds=5) for t in (chosen, chosen.frozen()))
    assert honest.metrics["accuracy"] == pytest.approx(0.5, abs=0.13)
    assert leaky.metrics["accuracy"] > 0.7


def relief_by_brute_force(x, y, k):
    x = x / np.ptp(x, axis=0)
    shares, total = np.bincount(y) / len(y), np.zeros(x.shape[1])
    for row in range(len(y)):
        differences = np.abs(x - x[row])
        for code, share in enumerate(shares):
            near = [other for other in np.argsort(differences.sum(axis=1)) if other != row and y[other] == code][:k]
            total += differences[near].mean(axis=0) * (-1 if code == y[row] else share / (1 - shares[y[row]]))
    return total / len(y)


def test_relief_equals_its_definition():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 3)), random.choice(3, 60, p=[0.6, 0.33, 0.07])
    found = weights(table(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y.astype(str), label="y"), method="relief", neighbors=5)
    assert [found[name] for name in "abc"] == pytest.approx(relief_by_brute_force(x, y, 5))


@pytest.mark.parametrize("numeric", [False, True])
def test_relief_finds_columns_that_matter_only_together(numeric):
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 6))
    y = (values[:, 1] > 0) ^ (values[:, 4] > 0)
    frame = pl.from_numpy(np.where(random.random(values.shape) < 0.05, np.nan, values))
    rows = kt.read(frame.with_columns(y=y + random.normal(0, 0.1, 400) if numeric else y), label="y")
    assert set(kt.select_features(rows, k=2, method="relief").metrics["kept"]) == {"column_1", "column_4"}


def test_selecting_by_share_and_by_rescaled_weight():
    wine = kt.read("sample:wine")
    names, weights = kt.rank_features(wine).frame
    assert set(kt.select_features(wine, share=0.9).pick()) == set(names[:12])
    halfway = (weights.max() + weights.min()) / 2
    assert set(kt.select_features(wine, k=None, min_weight=0.5, rescale=True).pick()) == set(
        names.filter(weights >= halfway)
    )
