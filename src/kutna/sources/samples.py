"""The tables that `sample:NAME` reads."""

from collections.abc import Callable

import polars as pl

from kutna.core.errors import unknown
from kutna.core.table import Table
from kutna.sources.customers import customers


def load_sample(name: str) -> Table:
    if name.casefold() not in SAMPLES:
        raise unknown("sample", name, SAMPLES)
    return SAMPLES[name.casefold()]()


def _from_scikit_learn(name: str, label: str, credit: str) -> Table:
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    names = [feature.removesuffix(" (cm)").replace(" ", "_").replace("/", "_") for feature in data.feature_names]
    classes = ["1", "2", "3"] if name == "wine" else [str(level) for level in data.target_names]
    frame = pl.from_numpy(data.data, names, orient="row").with_columns(pl.Series(label, classes).gather(data.target))
    return Table(frame).with_roles({label: "label"}).noting(credit)


def _golf() -> Table:
    outlook = {"s": "sunny", "o": "overcast", "r": "rain"}
    frame = pl.DataFrame(
        {
            "outlook": [outlook[day] for day in "ssorrrossrsoor"],
            "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
            "humidity": [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80],
            "wind": ["true" if day == "t" else "false" for day in "ftfffttfffttft"],
            "play": ["yes" if day == "y" else "no" for day in "nnyyynynyyyyyn"],
        }
    )
    return Table(frame).with_roles({"play": "label"}).noting("The golf example of J. R. Quinlan (1993).")


SAMPLES: dict[str, Callable[[], Table]] = {
    "iris": lambda: _from_scikit_learn("iris", "species", "Iris flowers: E. Anderson and R. A. Fisher (1936)."),
    "wine": lambda: _from_scikit_learn("wine", "cultivar", "Wines of three cultivars: M. Forina and others."),
    "digits": lambda: _from_scikit_learn("digits", "digit", "Handwritten digits: E. Alpaydin and C. Kaynak (1998)."),
    "golf": _golf,
    "customers": customers,
}
