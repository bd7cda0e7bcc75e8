"""Tree, forest and linear regression beside their fastest peers. Brackets give accuracy or R² on 20,000 new rows.

The target for regression is 0.33× of one XᵀX pass.
"""

import lightgbm
import numpy as np
import polars as pl
from harness import heading, race
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kutna as kt

try:
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    FOREST_PEER = "intelex"
except ImportError:  # It exists only for x86 processors.
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    FOREST_PEER = "scikit-learn"

NEW_ROWS = 20_000


class Task:
    """The same rows as a table for Kutna and as arrays for the peers, where nominal columns are ready-made codes."""

    def __init__(self, rows, columns=20, classes=2, nominal=0):
        if classes:
            x, y = make_classification(rows + NEW_ROWS, columns, n_informative=10, n_classes=classes, random_state=1)
        else:
            x, y = make_friedman1(rows + NEW_ROWS, columns, noise=1, random_state=1)
        for column in range(nominal):
            x[:, column] = np.random.default_rng(column).permutation(12)[
                np.digitize(x[:, column], np.linspace(-3, 3, 11))
            ]
        frame = pl.DataFrame(x).with_columns(pl.nth(range(nominal)).cast(int).cast(str), y=y)
        self.table = kt.read(frame[:rows], label="y", types={"y": "nominal"} if classes else None)
        self.x, self.y, self.new_x, self.new_y, self.new = x[:rows], y[:rows], x[rows:], y[rows:], frame[rows:]
        self.classes, self.nominal = classes, nominal
        label = f"{classes} classes" if classes else "numeric label"
        self.title = f"{rows:,} × {columns}, {label}" + f", {nominal} nominal columns" * bool(nominal)

    def quality(self, name, model):
        if name == "Kutna":
            return f"{kt.performance(kt.apply(model, self.new)).metrics['accuracy' if self.classes else 'r2']:.3f}"
        predicted = model.predict(self.new_x)
        if name == "LightGBM" and self.classes:
            predicted = predicted > 0.5
        return f"{(accuracy_score if self.classes else r2_score)(self.new_y, predicted):.3f}"


def one_lightgbm_tree(task):
    """With squared loss and a rate of 1, a tree on a 0/1 label is a Gini tree."""
    settings = {"max_depth": 10, "num_leaves": 1024, "min_data_in_leaf": 2, "learning_rate": 1, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(task.x, task.y, categorical_feature=list(range(task.nominal))), 1)


def tree(task, **settings):
    peer = (DecisionTreeClassifier if task.classes else DecisionTreeRegressor)(max_depth=10, min_samples_leaf=2)
    # One LightGBM tree cannot tell more than two classes apart.
    peers = {"LightGBM": lambda: one_lightgbm_tree(task)} if task.classes <= 2 else {}
    if task.classes > 2 or len(task.y) < 10_000:
        peers["scikit-learn"] = lambda: peer.fit(task.x, task.y)
    race(
        f"Tree of depth 10, {task.title}" + "".join(f", {value}" for value in settings.values()),
        lambda: kt.decision_tree(
            task.table, max_depth=10, **{"criterion": "gini", "nominal_split": "binary"} | settings
        ),
        peers,
        task.quality,
    )


def forest(task):
    peer = RandomForestClassifier(n_jobs=-1) if task.classes else RandomForestRegressor(n_jobs=-1, max_features=6)
    peers = {FOREST_PEER: lambda: peer.fit(task.x, task.y)}
    race(f"Forest of 100 trees, {task.title}", lambda: kt.random_forest(task.table), peers, task.quality, repeats=3)


heading("Trees and forests")
tree(Task(200_000))
tree(Task(200_000), criterion="gain_ratio")
for shape in ({"classes": 0}, {"nominal": 8}):
    tree(Task(200_000, **shape))
tree(Task(100_000, classes=10))
tree(Task(2_000, 50))
for shape in ({}, {"classes": 10}, {"classes": 0}, {"nominal": 8}):
    forest(Task(50_000, **shape))
forest(Task(2_000, 50))

heading("Linear regression")
task = Task(1_000_000, 30, classes=0)
peers = {"one XᵀX pass": lambda: task.x.T @ task.x, "scikit-learn": lambda: LinearRegression().fit(task.x, task.y)}
race(f"{task.title}", lambda: kt.linear_regression(task.table), peers)
