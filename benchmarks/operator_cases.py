"""The tables and the calls that `bench_operators.py` times."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import kutna as kt
from kutna.core.operator import operators

SHAPES = ("plain", "wide", "categories", "gaps", "ties", "sorted")
WIDE_ROWS = 200


def table_of(shape, size):
    """A table of `size` rows or, if it is to be wide, with `size` more columns."""
    random = np.random.default_rng(size)
    rows, more = (WIDE_ROWS, size) if shape == "wide" else (size, 0)
    numbers = random.normal(size=(4 + more, rows))
    levels = random.integers(0, [[rows // 4 if shape == "categories" else 4], [8]], (2, rows))
    words = random.zipf(1.3, (rows, 8)) % rows
    days = random.integers(0, rows, rows)
    if shape == "ties":
        numbers, levels, words, days = np.sign(numbers), levels % 2, words % 2, days % 3
    signal = numbers[0] + numbers[1] * (levels[1] % 2) + random.normal(size=rows)
    if shape == "sorted":
        numbers, levels, signal, days = (np.sort(each) for each in (numbers, levels, signal, days))
    frame = pl.DataFrame(numbers.T, ["x", "y", "z", "w", *(f"v{i}" for i in range(more))], orient="row").with_columns(
        whole=np.round(3 * numbers[3] + levels[1]).astype(int),
        kind="k" + pl.Series(levels[0]).cast(pl.String),
        place="p" + pl.Series(levels[1]).cast(pl.String),
        day=np.datetime64("1990-01-01") + days,
        note=pl.Series(words).cast(pl.List(pl.String)).list.eval("w" + pl.element()).list.join(" "),
    )
    if shape == "gaps":
        frame = frame.select(column.scatter(np.flatnonzero(random.random(rows) < 0.4), None) for column in frame)
    frame = frame.with_columns(outcome=np.where(signal > 0.5, "yes", "no"))
    return kt.read(frame, label="outcome", types={"note": "text", "kind": "nominal"})


def itself(table):
    return table


def numbers(table):
    return kt.replace_missing(kt.select(table, "numeric"))


def on_x(table):
    return kt.set_role(table, {"x": "label"})


def stump(table):
    return kt.decision_tree(table, max_depth=2)


def scored(table):
    return kt.apply(stump(table), table)


def clusters(table):
    return kt.kmeans(numbers(table), 3, restarts=1, max_iterations=10)


def itemsets(table):
    return kt.frequent_itemsets(table, max_length=2)


def tokens(table):
    return kt.tokenize(table)


def saved(path, make=itself):
    def save(table):
        kt.write(make(table), path, overwrite=True)
        return path

    return save


def baskets_file(table):
    table.frame.select(pl.col("note").str.replace_all(" ", ",")).write_csv("b.basket", quote_style="never")
    return "b.basket"


def documents_folder(table):
    """A file for each hundred rows."""
    folder = Path(tempfile.mkdtemp(dir="."))
    for number, part in enumerate(table.frame.select("note").iter_slices(100)):
        part.write_csv(folder / f"{number}.txt")
    return folder


def database(table):
    kt.write_sql(table, "in.db", "rows", if_exists="replace")
    return "in.db"


def case(*inputs, **settings):
    """Each input is a function of the table, and is made before the clock starts. By default it is the table."""
    return inputs or (itself,), settings


def methods(name, setting, *values, given=itself, **settings):
    return {f"{name} {value}": case(given, **{setting: value}, **settings) for value in values}


# Iterative methods get a fixed, small number of rounds, so that their growth is that of one round.
_CASES = {
    "adaboost": case(stump, rounds=3),
    "aggregate": case(by="kind", values={"mean": "avg(x)", "middle": "median(y)"}),
    "append": case(itself, itself),
    "apply": case(stump, itself),
    "as_table": case(kt.describe),
    "association_rules": case(itemsets),
    "autocorrelation": case(column="x"),
    "bagging": case(stump, rounds=3),
    **methods("balance", "method", "oversample", "smote"),
    "best_of": case(stump, kt.naive_bayes, folds=2),
    "bootstrap_validate": case(stump, rounds=2),
    "check_rules": case(lambda table: kt.association_rules(itemsets(table), 0.3), itself),
    "check_topics": case(lambda table: kt.topics(table, 2, max_iterations=3), itself),
    "choose_k": case(clusters, max_k=3, reruns=0, sample_size=500),
    "choose_threshold": case(stump, folds=2),
    "cluster_quality": case(clusters, sample_size=500),
    "collect_metrics": case(lambda table: kt.performance(scored(table))),
    "compare": case(stump, kt.naive_bayes, folds=2),
    "consensus": case(clusters, runs=3),
    "contingency": case(rows="kind", draws=200),
    **methods("correlation", "method", "pearson", "spearman", "kendall", "cramers_v"),
    "cross_validate": case(stump, folds=3),
    "cut": case(lambda table: kt.hierarchical(numbers(table)), k=3),
    "dbscan": case(numbers),
    "declare_missing": case(values=[0, "k1"]),
    "derive": case(formulas={"ratio": "x / y", "centred": "x - avg(x) OVER (PARTITION BY kind)"}),
    "derive_each": case(formula="abs({column})", columns="numeric"),
    **methods("detect_outliers", "method", "iqr", "distance", "lof", "isolation_forest", "tails"),
    **methods("discretize", "method", "frequency", "entropy"),
    "distances": case(numbers),
    "divisive": case(numbers),
    "elastic_net": case(on_x),
    **methods("encode", "method", "one_hot", "target"),
    "expand": case(columns=["x", "y", "z"]),
    "explain": case(stump, repeats=1, folds=2, curves=1),
    "extra_trees": case(trees=4),
    "filter": case(where="x > 0"),
    "frequent_itemsets": case(max_length=2),
    "gaussian_mixture": case(numbers, restarts=1, max_iterations=5),
    "generate_data": case(lambda _: "classification", len),
    "gradient_boosting": case(rounds=5),
    **methods("hierarchical", "linkage", "ward", "single", "average", "density", given=numbers),
    "holdout": case(stump),
    "join": case(itself, lambda table: kt.aggregate(table, by="kind", values={"mean": "avg(x)"}), on="kind"),
    "keep_features": case(itself, lambda table: kt.search_features(stump(kt.select(table, ["x", "y"])), folds=2)),
    "kmeans": case(numbers, k=8, restarts=1, max_iterations=10),
    "kmedoids": case(numbers, restarts=1, sample_size=500),
    "kohonen_vq": case(numbers, k=8, epochs=2),
    "lag": case(columns="numeric", by="kind", window=3),
    # A fit for each row, so only a tenth of them are used.
    "leave_one_out": case(lambda table: kt.baseline(kt.sample(table, share=0.1, method="stratified"))),
    "linear_regression": case(on_x),
    "logistic_regression": case(max_iterations=10),
    "map_values": case(columns="kind", mapping={"k1": "one"}),
    "match": case(numbers, lambda table: numbers(kt.take_rows(table, last=20))),
    "merge_rare": case(column="kind"),
    "neural_net": case(hidden=[8], epochs=2),
    "ngrams": case(tokens),
    **methods("normalize", "method", "z_score", "robust"),
    "performance": case(scored),
    "pivot": case(by="kind", column="place", values="avg(x)"),
    "plot_network": case(source="kind", target="place"),
    "pool_blocks": case(columns=["x", "y", "z", "w"], size=2),
    "random_forest": case(trees=4),
    **methods("rank_features", "method", "information_gain", "correlation", "relief"),
    "read": case(saved("in.csv")),
    "read_baskets": case(baskets_file),
    "read_documents": case(documents_folder),
    "read_model": case(saved("in.kutna", kt.decision_tree)),
    "read_sql": case(database, table="rows"),
    "rename": case(names={"x": "first"}),
    "rename_matching": case(find="^", replace="the "),
    **methods("replace_missing", "method", "average", "interpolate", "nearest"),
    "replace_text": case(find="1", replace="one"),
    "roc": case(scored),
    "sample": case(share=0.5, method="stratified"),
    "sample_classes": case(shares={"yes": 0.5}),
    "scorecard": case(scored),
    "search_features": case(lambda table: stump(kt.select(table, ["x", "y", "kind"])), k=1, folds=2),
    "select": case(columns="numeric"),
    "set_role": case(roles={"whole": "meta"}),
    "set_threshold": case(stump, threshold=0.3, positive="yes"),
    "set_type": case(types={"whole": "nominal", "kind": "ordinal"}),
    "som": case(numbers, rows=5, cols=5, epochs=2),
    "sort": case(by=["kind", "x"]),
    "spectrogram": case(column="x"),
    "split_column": case(column="note", by=" "),
    "stack": case(stump, kt.naive_bayes, folds=2),
    "topics": case(k=3, max_iterations=3),
    "transpose": case(numbers),
    "tsne": case(iterations=300, max_rows=100),
    "tune": case(stump, grid={"decision_tree.max_depth": [1, 3]}, folds=2),
    "unpivot": case(columns="real"),
    "vote": case(stump, kt.naive_bayes),
    "weak_spots": case(scored),
    "write": case(path="out.csv", overwrite=True),
    "write_sql": case(url="out.db", table="rows", if_exists="replace"),
    "xmeans": case(numbers, max_k=4, restarts=1, max_iterations=10),
}

# These methods look at every pair of rows, so their tables are smaller.
PAIRS_OF_ROWS = {"cut", "distances", "divisive", "hierarchical ward", "hierarchical average", "svm"}
PAIRS_OF_ROWS |= {"replace_missing nearest", "leave_one_out", "transpose", "balance smote"}
# These look at every pair of columns.
PAIRS_OF_COLUMNS = {"correlation", "dependences", "discriminant", "drop_dependent", "frequent_itemsets", "pca", "svd"}
PAIRS_OF_COLUMNS |= {"association_rules", "check_rules", "gaussian_mixture", "linear_regression", "explain"}


def cases():
    """At least one for each operator. One that needs only a table is called with its defaults."""
    found, covered = dict(_CASES), {name.split()[0] for name in _CASES}
    for name, operator in operators().items():
        if name not in covered:
            needed = [setting for setting in operator.settings.values() if setting.required]
            if needed or [kt.Table in port.accepts for port in operator.ports if port.required] != [True]:
                raise SystemExit(f"The operator {name!r} has no case. Add one to benchmarks/operator_cases.py.")
            found[name] = case()
    return dict(sorted(found.items()))


def call_of(name, table):
    inputs, settings = cases()[name]
    return partial(getattr(kt, name.split()[0]), *(make(table) for make in inputs), **settings)
