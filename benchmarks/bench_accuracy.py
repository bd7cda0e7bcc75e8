"""Each learner's cross-validated score beside its scikit-learn or LightGBM counterpart's, on the same five folds.

It needs the public data sets in `../shared/data`. The counterparts get the usual imputation, scaling and coding.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import kutna as kt

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_ROWS = 2000
LABELS = {
    "iris.data": "column_5",
    "wine.data": "column_1",
    "optdigits.tes": "column_65",
    "adult.data": "column_15",
    "agaricus-lepiota.data": "column_1",
    "german.data": "column_21",
    "bank.csv": "y",
    "winequality-red.csv": "quality",
    "titanic.tab": "survived",
    "Telco-Customer-Churn.csv": "Churn",
    "auto-mpg.data": "column_1",
}


def scaled_label(regressor):
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())


# Kutna's learner, then its counterparts for classes and for a number.
LEARNERS = {
    "tree": (kt.decision_tree, tree.DecisionTreeClassifier(random_state=0), tree.DecisionTreeRegressor(random_state=0)),
    "forest": (
        kt.random_forest,
        ensemble.RandomForestClassifier(random_state=0),
        ensemble.RandomForestRegressor(random_state=0),
    ),
    "boosting": (kt.gradient_boosting, LGBMClassifier(verbose=-1, n_jobs=1), LGBMRegressor(verbose=-1, n_jobs=1)),
    "linear": (None, linear_model.LogisticRegression(max_iter=200), linear_model.LinearRegression()),
    "Bayes": (kt.naive_bayes, GaussianNB(), None),
    "k-NN": (
        lambda rows: kt.knn(kt.normalize(rows)),
        neighbors.KNeighborsClassifier(),
        neighbors.KNeighborsRegressor(),
    ),
    "SVM": (kt.svm, svm.SVC(), scaled_label(svm.SVR())),
    "net": (
        kt.neural_net,
        neural_network.MLPClassifier(random_state=0),
        scaled_label(neural_network.MLPRegressor(random_state=0)),
    ),
    "LDA": (kt.discriminant, LinearDiscriminantAnalysis(), None),
}


def row(name, label):
    read = kt.drop_useless(kt.read(DATA / name, label=label))
    table = kt.read(read.frame.sample(min(MOST_ROWS, len(read)), seed=0, shuffle=True), label=label)
    numeric, numbers = table.types[label] == "real", table.pick("numeric")
    categories = table.pick(["nominal", "ordinal"])
    coding = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            ("categories", OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
        ]
    )
    cells = []
    for learn, classifier, regressor in LEARNERS.values():
        if (peer := regressor if numeric else classifier) is None:
            cells.append("")
            continue
        score = kt.cross_validate((learn or (kt.linear_regression if numeric else kt.logistic_regression))(table), 5)
        rows = score.predictions.frame.with_columns(pl.col(categories).cast(str).fill_null("missing")).to_pandas()
        theirs = cross_val_score(
            make_pipeline(coding, peer), rows, rows[label], cv=PredefinedSplit(rows["fold"]), n_jobs=-1
        )
        ours = score.metrics["r2_mean" if numeric else "accuracy_mean"]
        behind = bool(ours < theirs.mean() - theirs.std(ddof=1) / np.sqrt(5) - 1e-9)
        cells.append(f"{'**' * behind}{ours:.3f} / {theirs.mean():.3f}{'**' * behind}")
    print(f"| {name.split('.')[0]} | {' | '.join(cells)} |", flush=True)


if not DATA.is_dir():
    sys.exit(0)
warnings.simplefilter("ignore")
print("\n## Accuracy\n\nKutna / counterpart: accuracy, or R² for a number. Bold is over one standard error behind.\n")
print(f"| Data, up to {MOST_ROWS:,} rows | {' | '.join(LEARNERS)} |\n|{'---|' * (len(LEARNERS) + 1)}")
for file, column in LABELS.items():
    row(file, column)
