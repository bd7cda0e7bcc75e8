"""The tables that `sample:NAME` reads."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import polars as pl

from kutna.core.errors import unknown
from kutna.core.table import Table
from kutna.sources.customers import customers
from kutna.sources.reviews import reviews


def load_sample(name: str) -> Table:
    if name.casefold() not in SAMPLES:
        raise unknown("sample", name, SAMPLES)
    return SAMPLES[name.casefold()]()


def _from_scikit_learn(file: str, names: list[str], classes: list[str], credit: str) -> Table:
    """Read from the library's own files, as importing it takes a second. The last of `names` is the label."""
    package = importlib.util.find_spec("sklearn")
    assert package is not None
    path = Path(str(package.origin)).parent / "datasets" / "data" / file
    schema = dict.fromkeys(names[:-1], pl.Float64) | {names[-1]: pl.Int64}
    frame = pl.read_csv(path.read_bytes(), has_header=False, skip_lines=int(path.suffix == ".csv"), schema=schema)
    frame = frame.with_columns(pl.Series(names[-1], classes).gather(frame[names[-1]]))
    return Table(frame).with_roles({names[-1]: "label"}).noting(credit)


def _iris() -> Table:
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
    credit = "Iris flowers: E. Anderson and R. A. Fisher (1936)."
    return _from_scikit_learn("iris.csv", names, ["setosa", "versicolor", "virginica"], credit)


def _wine() -> Table:
    names = """alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids nonflavanoid_phenols
    proanthocyanins color_intensity hue od280_od315_of_diluted_wines proline cultivar"""
    credit = "Wines of three cultivars: M. Forina and others."
    return _from_scikit_learn("wine_data.csv", names.split(), ["1", "2", "3"], credit)


def _digits() -> Table:
    names = [*(f"pixel_{row}_{column}" for row in range(8) for column in range(8)), "digit"]
    credit = "Handwritten digits: E. Alpaydin and C. Kaynak (1998)."
    return _from_scikit_learn("digits.csv.gz", names, list("0123456789"), credit)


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
    "iris": _iris,
    "wine": _wine,
    "digits": _digits,
    "golf": _golf,
    "customers": customers,
    "reviews": reviews,
}
