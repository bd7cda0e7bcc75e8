"""Ensembles, `apply` and validation beside scikit-learn, and library-backed learners beside their libraries.

Kutna's times include the eager first fit of the model that is then bagged, boosted or validated. The target for a
library-backed learner is 0.83×.
"""

import warnings

import lightgbm
import numpy as np
import polars as pl
from harness import heading, race
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kutna as kt

warnings.simplefilter("ignore")
GINI = {"criterion": "gini", "prune": False, "min_leaf": 1}


def task(rows, gaps=0.0):
    x, y = make_classification(rows, 20, n_informative=10, random_state=2)
    x[np.random.default_rng(0).random(x.shape) < gaps] = np.nan
    return kt.read(pl.DataFrame(x).with_columns(y=y), label="y"), x, y


def ensembles(rows):
    table, x, y = task(rows)
    race(
        f"Bagging of 10 trees, {rows:,} × 20",
        lambda: kt.bagging(kt.decision_tree(table, **GINI), rounds=10),
        {"scikit-learn": lambda: BaggingClassifier(n_estimators=10, n_jobs=-1).fit(x, y)},
        repeats=3,
    )
    race(
        f"AdaBoost of 50 stumps, {rows:,} × 20",
        lambda: kt.adaboost(kt.decision_tree(table, max_depth=1, **GINI), rounds=50),
        {"scikit-learn": lambda: AdaBoostClassifier(n_estimators=50).fit(x, y)},
        repeats=3,
    )


def validation(rows):
    table, x, y = task(rows, gaps=0.05)
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), DecisionTreeClassifier(max_depth=10))

    def ours():
        tree = kt.decision_tree(kt.normalize(kt.replace_missing(table)), max_depth=10, **GINI)
        return kt.cross_validate(tree, folds=10).metrics["accuracy"]

    peers = {"scikit-learn": lambda: cross_val_score(pipeline, x, y, cv=10, n_jobs=-1).mean()}
    race(f"10-fold validation of impute, scale and tree, {rows:,} × 20", ours, peers, lambda _, score: f"{score:.3f}")


def applying():
    (table, x, y), (many, many_x, _) = task(10_000), task(1_000_000)
    for name, model, peer in [
        ("a tree", kt.decision_tree(table, **GINI), DecisionTreeClassifier()),
        ("a forest", kt.random_forest(table), RandomForestClassifier(n_jobs=-1)),
    ]:
        peers = {"scikit-learn": lambda peer=peer.fit(x, y): peer.predict_proba(many_x)}  # noqa: B008
        race(f"`apply` of {name} to 1,000,000 × 20", lambda model=model: kt.apply(model, many), peers, repeats=3)


def library_backed():
    (large, x, y), (small, small_x, small_y) = task(200_000), task(5_000)

    def scaled(learner, x, y):
        return {"scikit-learn": lambda: make_pipeline(StandardScaler(), learner).fit(x, y)}

    boosted = {"LightGBM": lambda: lightgbm.LGBMClassifier(verbose=-1).fit(x, y)}
    race("Gradient boosting, 200,000 × 20", lambda: kt.gradient_boosting(large), boosted, repeats=3)
    race("Logistic regression, 200,000 × 20", lambda: kt.logistic_regression(large), scaled(LogisticRegression(), x, y))
    race("SVM, 5,000 × 20", lambda: kt.svm(small), scaled(SVC(), small_x, small_y))
    network = scaled(MLPClassifier(max_iter=40), small_x, small_y)
    race("Neural net, 40 epochs, 5,000 × 20", lambda: kt.neural_net(small, epochs=40), network)


if __name__ == "__main__":
    heading("Ensembles, validation and apply")
    for size in (1_000, 20_000):
        ensembles(size)
    for size in (1_000, 100_000):
        validation(size)
    applying()
    heading("Learners beside their usual libraries")
    library_backed()
