import numpy as np
import polars as pl
import pytest
from support import assert_same, mixed_frame

import kutna as kt


def answer(mined):
    assert mined.metrics["failed"] == [], mined.findings
    return " ".join(mined.sections[0].content.findings)


def blobs(random, rows=300):
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    points = np.array([[30, 2000], [60, 2000], [45, 9000]])[group] + random.normal(size=(rows, 2)) * [3, 500]
    return pl.DataFrame({"age": points[:, 0], "spend": points[:, 1], "noise": random.normal(size=rows)}), group


def holdings(random, rows=1500, planted=True):
    held = random.random((rows, 15)) < 0.15
    if planted:
        held[:, 1] |= held[:, 0] & (random.random(rows) < 0.7)
    return pl.DataFrame(held, schema=["beer", "crisps", *(f"item {n}" for n in range(13))])


def as_lists(held):
    return pl.DataFrame({"items": [[name for name, has in row.items() if has] for row in held.to_dicts()]})


NOTHING = {
    "uniform": lambda r: r.uniform(size=(300, 3)),
    "one blob": lambda r: r.normal(size=(300, 4)) @ r.normal(size=(4, 4)),
    "categories": lambda r: pl.DataFrame({f"c{n}": r.choice(list("abcd")[: 2 + n % 3], 400) for n in range(6)}),
    "skewed": lambda r: np.column_stack([r.lognormal(size=400), r.pareto(2, 400), r.poisson(2, 400)]),
    "baskets": lambda r: as_lists(holdings(r, planted=False)),
    "baskets of any size": lambda r: as_lists(pl.DataFrame(r.random((2000, 12)) < r.beta(1, 3, (2000, 1)))),
}


@pytest.mark.parametrize("kind", NOTHING)
def test_it_says_when_there_is_nothing(kind):
    for seed in range(5):
        mined = kt.mine(NOTHING[kind](np.random.default_rng(seed)), seed=seed)
        assert (mined.metrics["task"], mined.metrics["clusters"], mined.metrics["rules"]) == ("description", 0, 0)
        assert "There are no " in answer(mined)


def test_planted_groups_are_named_in_their_own_units_despite_a_typo():
    frame, group = blobs(np.random.default_rng(0))
    mined = kt.mine(frame.with_columns(frame["age"].clone().scatter(4, 4500)))
    assert (mined.metrics["clusters"], mined.metrics["outliers"]) == (3, 1)
    assert "with high spend" in answer(mined)
    assert "row 5: age = 4500 is high" in answer(mined)
    told = next(section for section in mined.sections if section.title == "Groups of rows").content.findings[3]
    rich = np.flatnonzero((group == 2) & (np.arange(300) != 4))
    assert f"{len(rich)} rows" in told
    assert f"high spend ({round(frame['spend'][rich].mean(), -1):,.0f} against" in told


def test_groups_of_categories_are_found():
    random = np.random.default_rng(0)
    kind = random.integers(0, 3, 500)
    noisy = (np.where(random.random(500) < 0.9, kind, random.integers(0, 3, 500)) for _ in range(7))
    mined = kt.mine(
        pl.DataFrame({f"q{n}": np.array(list("xyz"))[own] for n, own in enumerate(noisy)}), keep="duplicates"
    )
    assert mined.metrics["clusters"] == 3


@pytest.mark.parametrize("form", ["lists", "flags", "pairs"])
def test_a_planted_rule_is_the_only_one_in_any_form_of_baskets(form):
    held = holdings(np.random.default_rng(1))
    pairs = as_lists(held).with_row_index("order_id", 1000).explode("items").drop_nulls().rename({"items": "product"})
    mined = kt.mine({"lists": as_lists(held), "flags": held.cast(pl.Int8), "pairs": pairs}[form])
    assert mined.metrics["rules"] == 1
    assert "baskets with 'beer'" in answer(mined)
    assert "also have 'crisps'" in answer(mined)


def test_a_list_of_orders_can_be_taken_as_a_table():
    pairs = as_lists(holdings(np.random.default_rng(1))).with_row_index("order_id").explode("items").drop_nulls()
    assert "basket" not in answer(kt.mine(kt.read(pairs, roles={"order_id": "meta"})))


def test_a_series_is_told_by_its_cycle_and_has_no_groups():
    days = np.arange(400)
    sales = 50 + 30 * (days % 7 == 5) + np.random.default_rng(0).normal(size=400)
    mined = kt.mine(pl.DataFrame({"day": np.datetime64("2024-01-01") + days, "sales": sales}))
    assert "'sales' has a weekly cycle: on average it is highest on Saturday" in answer(mined)
    assert mined.metrics["clusters"] == 0
    assert "about every 7 rows" in answer(kt.mine(pl.DataFrame({"sales": sales})))


def test_texts_give_topics_without_the_stop_words_of_their_language():
    random = np.random.default_rng(0)
    themes = [
        "Hund Katze Maus Pferd Vogel Fisch",
        "Geld Bank Zins Kredit Konto Aktie",
        "Regen Sonne Wind Schnee Nebel Frost",
    ]
    texts = [f"Der {' und die '.join(random.choice(themes[n % 3].split(), 5))} ist nicht das." for n in range(45)]
    mined = kt.mine(pl.DataFrame({"note": texts}))
    assert mined.metrics["topics"] == 3
    assert "'und'" not in answer(mined)


def test_the_process_reruns_to_the_same_results():
    frame, group = blobs(np.random.default_rng(2))
    frame = frame.with_columns(shop=np.array(list("abc"))[group], card=np.random.default_rng(0).random(300) < group / 2)
    mined = kt.mine(frame.with_columns(frame["age"].clone().scatter(4, 4500)), seed=3)
    assert mined.metrics["clusters"]
    assert mined.metrics["rules"]
    kt.write(mined.process, "process.yaml")
    again = kt.run("process.yaml")
    for end in mined.ends:
        assert_same(again[end.step.name], end)


def test_a_failed_analysis_is_reported_and_the_rest_go_on(monkeypatch):
    def broken(*inputs, **settings):
        raise kt.KutnaError("No room.")

    monkeypatch.setattr(kt, "dependences", broken)
    mined = kt.mine(blobs(np.random.default_rng(0))[0])
    assert (mined.metrics["failed"], mined.metrics["clusters"]) == (["dependences"], 3)
    assert "The search for dependences failed, and the rest went on without it. No room." in mined.findings


def test_a_sample_is_planned_from_the_time_and_stated():
    mined = kt.mine(blobs(np.random.default_rng(0), 3000)[0], time=0.3)
    assert mined.metrics["clusters"] == 3
    assert "random sample" in answer(mined)
    assert any("1,500 of the 3,000 rows" in finding for part in mined.sections for finding in part.content.findings)


def test_an_outlier_in_a_sample_of_a_large_file_is_named_by_its_row_in_the_file(tmp_path):
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    values[10_000::250, 0] = 500
    pl.DataFrame(values, ["a", "b"]).write_parquet(tmp_path / "large.parquet")
    with kt.use_memory("400kB"):
        mined = kt.mine(kt.read(tmp_path / "large.parquet"), time=0.3)
    assert any("drawn at random" in finding for finding in mined.findings)
    (listing,) = (part.content.frame for part in mined.sections if part.title == "Rows that stand out")
    assert set(values[listing["row"].to_numpy() - 1, 0]) == {500}


@pytest.mark.parametrize("spell", [int, "o'{}".format])
def test_the_baskets_of_a_large_file_stay_whole(spell, tmp_path):
    random = np.random.default_rng(0)
    pairs = [(spell(order), f"item {n}") for order in range(5000) for n in random.choice(30, 4, replace=False)]
    pl.DataFrame(pairs, ["order id", "item"], orient="row").write_parquet(tmp_path / "large.parquet")
    with kt.use_memory("600kB"):
        mined = kt.mine(tmp_path / "large.parquet", time=0.3)
    assert any("too many to mine in memory" in finding for finding in mined.findings)
    assert "a basket holds 4 of 30 different items" in answer(mined)


ODD = {
    "one row": lambda frame: frame.head(1),
    "a few rows": lambda frame: frame.head(9),
    "constant": lambda frame: frame.drop_nulls()[[0] * 60],
    "empty": lambda frame: frame.clear(60),
    "infinite": lambda frame: frame.with_columns(frame["x"].clone().scatter([3, 4], [np.inf, -np.inf])),
    "one category": lambda frame: frame.select("colour"),
    "one date": lambda frame: frame.select("day").sort("day"),
    "by date": lambda frame: frame.sort("day"),
    "awkward names": lambda frame: frame.rename({"x": "outlier", "amount": "cluster", "colour": "^a$", "gappy": "row"}),
    "weighted": lambda frame: kt.read(frame, roles={"whole": "weight"}),
    "empty baskets": lambda frame: pl.DataFrame({"items": [[]] * 50}, {"items": pl.List(pl.String)}),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_tables_get_a_report(case):
    mined = kt.mine(ODD[case](mixed_frame(120)))
    assert answer(mined).startswith("The data ")
    assert all(chart["data"] for chart in mined.chart_specs())
    kt.write(mined.process, "process.yaml")


def test_air_quality_has_its_days_and_weeks(shared):
    told = answer(kt.mine(shared / "data" / "AirQualityUCI.csv"))
    assert "daily cycle" in told
    assert "weekly cycle" in told
