import io

import numpy as np
import polars as pl
import pytest
from studio_support import step

import kutna as kt
from kutna.core.operator import operators

RANDOM = np.random.default_rng(1)
FRAME = pl.DataFrame(
    {
        "n": np.arange(6000),
        "x": pl.Series(RANDOM.integers(0, 50, 6000) / 2).scatter([0, 7, 4000], None),
        "y": RANDOM.normal(size=6000),
        "kind": RANDOM.choice(["<b>", "=1+1", "c"], 6000),
    }
)


@pytest.fixture(scope="module")
def process(studio):
    FRAME.write_parquet(studio.folder / "frame.parquet")
    return studio.create(
        step("rows", "read", source="frame.parquet", label="kind"),
        step("bayes", "naive_bayes", "rows"),
        step("score", "cross_validate", "bayes", folds=2),
        step("parts", "split", "rows"),
        step("pair", "correlation", "parts.test", columns=["x", "y"]),
    )


@pytest.fixture(scope="module")
def ids(studio, process):
    steps = studio.run(process)
    assert not any(status["message"] for status in steps.values()), steps
    return {name: status["result"] for name, status in steps.items()}


def frame_of(studio, id, **query):
    answer = studio.get(f"/api/results/{id}/download", params={"format": "parquet", **query})
    return pl.read_parquet(io.BytesIO(answer.content))


def test_the_catalogue_has_every_operator(studio):
    found = {each["name"]: each for each in studio.ask("GET", "operators")}
    assert found.keys() == operators().keys()
    assert [port["accepts"] for port in found["apply"]["inputs"]] == [["model"], ["table"]]
    assert {name for name in found if found[name]["draws"]} == {name for name in found if name.startswith("plot_")}


@pytest.mark.parametrize("descending", [False, True])
def test_pages_follow_the_sort(studio, ids, descending):
    expected = FRAME.sort("x", descending=descending, nulls_last=True, maintain_order=True)
    for first in (0, 2950, 5990, 7000):
        window = {"sort": {"column": "x", "descending": descending}, "first_row": first, "first_column": 3}
        page, wanted = studio.ask("POST", f"results/{ids['rows']}/page", window), expected.slice(first, 100)
        assert page == {"numbers": (wanted["n"] + 1).to_list(), "cells": [[text] for text in wanted["kind"]]}
    assert studio.ask("POST", f"results/{ids['rows']}/page", {"rows": 1, "columns": 2})["cells"] == [["0", None]]


def test_selected_points_are_their_rows_despite_gaps_and_sampling(studio, ids):
    drawn = studio.ask("POST", f"results/{ids['rows']}/draw", {"op": "plot_scatter", "settings": {"x": "x", "y": "y"}})
    for id in (drawn["id"], ids["pair"]):
        charts = studio.ask("GET", f"results/{id}/charts")
        trace = charts[-1]["data"][0]
        selection = {"chart": len(charts) - 1, "points": trace["customdata"][-50:]}
        rows = frame_of(studio, studio.ask("POST", f"results/{id}/select", selection)["id"])
        assert rows["y"].to_list() == trace["y"][-50:]
        assert rows.columns == FRAME.columns


def test_a_cell_of_the_confusion_matrix_is_its_rows(studio, ids):
    matrix = frame_of(studio, ids["score"], table="Confusion matrix")
    for x, y in [(0, 1), (2, 0)]:
        chosen = studio.ask("POST", f"results/{ids['score']}/select", {"chart": 0, "cell": [x, y]})
        rows = frame_of(studio, chosen["id"])
        assert len(rows) == matrix[y, x + 1] > 0
        assert set(zip(rows["kind"], rows["prediction"], strict=True)) == {(matrix[x, 0], matrix[y, 0])}


def test_the_builder_draws_every_chart_and_nothing_else(studio, ids):
    for name in (name for name in operators() if name.startswith("plot_")):
        settings = {"source": "kind", "target": "x"} if name == "plot_network" else {}
        drawn = studio.ask("POST", f"results/{ids['parts']}.test/draw", {"op": name, "settings": settings})
        assert studio.ask("GET", f"results/{drawn['id']}/charts")[0]["data"], name
    writing = {"op": "write", "settings": {"path": "x.csv"}}
    assert "not a chart" in studio.refusal("POST", f"results/{ids['rows']}/draw", writing)


def test_statistics_are_those_of_describe(studio, ids):
    figures = frame_of(studio, studio.ask("POST", f"results/{ids['rows']}/statistics")["id"])
    assert figures["mean"][:3].to_list() == pytest.approx(FRAME.mean().row(0)[:3])
    assert figures["role"][3] == "label"


def test_downloads(studio, process, ids, tmp_path):
    for format in studio.ask("GET", f"results/{ids['bayes']}")["formats"]:
        answer = studio.get(f"/api/results/{ids['bayes']}/download", params={"format": format})
        assert answer.headers["content-disposition"] == f'attachment; filename="bayes.{format}"', answer.text
        (tmp_path / f"bayes.{format}").write_bytes(answer.content)
    assert len(kt.apply(kt.read_model("bayes.kutna"), FRAME)) == 6000
    assert ",'=1+1" in studio.get(f"/api/results/{ids['rows']}/download", params={"format": "csv"}).text
    assert "no format" in studio.refusal("GET", f"results/{ids['rows']}/download", format="../x")
    assert "held-out rows" in studio.get("/api/process/report", params={"path": process["path"]}).text
