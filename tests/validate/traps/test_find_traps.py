"""Each trap is planted in many forms, under a name that gives nothing away, beside honest look-alikes."""

import numpy as np
import polars as pl
import pytest
from planted import START, drifting, gappy, honest, labelled, shuffled, spoiled, visits

import kutna as kt

SEEDS = range(3)


def found(frame, label="left", **options):
    return kt.find_traps(kt.read(frame, label=label, **options)).frame.select("trap", "column").rows()


def each(forms):
    return pytest.mark.parametrize("form", forms)


IDS = {
    "row number": lambda r, n: np.arange(n),
    "from 50": lambda r, n: np.arange(n) + 50,
    "as reals": lambda r, n: np.arange(n) + 1.0,
    "descending": lambda r, n: np.arange(n)[::-1] + 7000,
    "small gaps": lambda r, n: r.integers(1, 12, n).cumsum(),
    "large gaps": lambda r, n: r.integers(1, 5000, n).cumsum(),
    "steps of ten": lambda r, n: 10 * np.arange(n) + 1000,
    "drawn from a pool": lambda r, n: r.choice(20 * n, n, replace=False),
    "account numbers": lambda r, n: r.integers(10**11, 10**12, n),
    "prefix": lambda r, n: [f"INV-{i:05}" for i in range(n)],
    "hash": lambda r, n: [r.bytes(8).hex() for _ in range(n)],
    "with gaps": lambda r, n: gappy(r, np.arange(n), 0.02),
}


@each(IDS)
def test_ids_in_a_file_sorted_by_the_label_or_shuffled(form):
    for seed, label in zip(SEEDS, ("left", "tier", "amount"), strict=True):
        random = np.random.default_rng(seed)
        frame = labelled(honest(random), label).sort(label)
        frame = frame.with_columns(z=pl.Series(IDS[form](random, len(frame))))
        assert found(frame, label) == [("id", "z")]
        assert [column for _, column in found(shuffled(random, frame), label)] == ["z"]


def _yes(y):
    return (y == "yes").to_numpy()


def _flipped(random, flags, share):
    return flags ^ (random.random(len(flags)) < share)


COPIES = {
    "same": ("left", lambda r, y: y),
    "renamed": ("left", lambda r, y: np.where(_yes(y), "closed", "active")),
    "0 and 1, 3% wrong": ("left", lambda r, y: _flipped(r, _yes(y), 0.03).astype(int)),
    "inverted, 4% wrong, gaps": ("left", lambda r, y: gappy(r, ~_flipped(r, _yes(y), 0.04))),
    "reasons": ("left", lambda r, y: np.where(_yes(y), r.choice(["price", "moved", "service"], len(y)), "none")),
    "jitter": ("left", lambda r, y: _yes(y) + r.normal(0, 0.05, len(y))),
    "the number behind it": ("left", lambda r, y: r.uniform(0, 50, len(y)) + 50 * _yes(y)),
    "that number, spoiled": ("left", lambda r, y: r.uniform(0, 50, len(y)) + 50 * _flipped(r, _yes(y), 0.03)),
    "stars behind it, spoiled": ("left", lambda r, y: r.integers(1, 4, len(y)) + 3 * _flipped(r, _yes(y), 0.03)),
    "refund": ("left", lambda r, y: r.lognormal(3, 1, len(y)) * _flipped(r, _yes(y), 0.02)),
    "leaving date": ("left", lambda r, y: pl.Series(START + r.integers(0, 400, len(y))).set(y == "no", None)),
    "a note on some": (
        "left",
        lambda r, y: gappy(r, pl.Series(r.choice(["p", "q"], len(y))).set(y == "no", None), 0.6),
    ),
    "three renamed, spoiled": ("tier", lambda r, y: spoiled(r, y.replace_strict({"low": 7, "mid": 2, "top": 5}), 0.05)),
    "one of three": ("tier", lambda r, y: y == "top"),
    "score behind three": ("tier", lambda r, y: y.rank("dense").to_numpy() + r.random(len(y))),
    "other units": ("amount", lambda r, y: 32 - 1.8 * y),
    "noisy units": ("amount", lambda r, y: y * 1.21 + r.normal(0, 0.04 * y.std(), len(y))),
    "exponential": ("amount", lambda r, y: gappy(r, (y / 20).exp())),
    "cube, spoiled": ("amount", lambda r, y: spoiled(r, y**3)),
    "rounded": ("amount", lambda r, y: (y / 10).round()),
    "bands": ("amount", lambda r, y: np.array(["m", "a", "z", "k"])[np.digitize(y, [80, 100, 140])]),
    "high or low, spoiled": ("amount", lambda r, y: spoiled(r, y > 110)),
}


@each(COPIES)
def test_copies_of_the_label(form):
    label, make = COPIES[form]
    for seed, rows in zip(SEEDS, (400, 1200, 6000), strict=True):
        random = np.random.default_rng(seed)
        frame = labelled(honest(random, rows), label)
        assert found(frame.with_columns(z=pl.Series(make(random, frame[label]))), label) == [("copy", "z")]


def test_a_copy_of_a_rare_class_is_found_in_a_long_table():
    random = np.random.default_rng(0)
    fraud = random.random(60_000) < 0.001
    assert found(pl.DataFrame({"x": random.normal(size=len(fraud)), "z": fraud * 1, "y": fraud}), "y") == [
        ("copy", "z")
    ]


def test_two_columns_that_add_up_to_the_label():
    random = np.random.default_rng(0)
    frame = labelled(honest(random), "amount").with_columns(p=random.uniform(0, 30, 1200).round(2))
    parts = frame.with_columns(q=gappy(random, frame["amount"] - frame["p"]))
    assert sorted(found(parts, "amount")) == [("copy", "p"), ("copy", "q")]
    assert found(frame.with_columns(q=frame["amount"] + frame["p"]), "amount") == [("copy", "q")]


def _odour(random, y):
    foul, mild = (random.choice(names, len(y)) for names in (["foul", "fishy", "spicy"], ["none", "anise", "almond"]))
    return np.where(_yes(y) & (random.random(len(y)) > 0.04), foul, mild)


HONEST = {
    "odour": ("left", _odour),
    "petal": ("left", lambda r, y: 4 * _yes(y) + r.normal(size=len(y))),
    "petals of three": ("tier", lambda r, y: 4 * y.rank("dense").to_numpy() + r.normal(size=len(y))),
    "a good test": ("left", lambda r, y: _flipped(r, _yes(y), 0.12)),
    "carat": ("amount", lambda r, y: ((y + r.normal(0, 0.15 * y.std(), len(y))) / 40).exp()),
    "salary": ("left", lambda r, y: r.integers(20_000, 120_000, len(y)) + 9000 * _yes(y)),
    "population": ("left", lambda r, y: r.lognormal(14, 1, len(y)).astype(int)),
    "products": ("left", lambda r, y: [f"P{n:03}" for n in r.integers(0, 40, len(y)) + 5 * _yes(y)]),
    "percentile": ("left", lambda r, y: r.integers(0, 200, len(y)) + 20 * _yes(y)),
    "birth": ("left", lambda r, y: START - r.integers(6500, 25_000, len(y)) - 900 * _yes(y)),
    "year of birth": ("left", lambda r, y: r.integers(1940, 2000, len(y)) + 5 * _yes(y)),
    "year of making": ("left", lambda r, y: 2020 - r.poisson(5 + _yes(y))),
    "some date": ("left", lambda r, y: START + r.integers(0, 900, len(y))),
    "more often blank": (
        "left",
        lambda r, y: pl.Series(r.random(len(y))).set(pl.Series(r.random(len(y)) < 0.2 + 0.5 * _yes(y)), None),
    ),
}


@each(HONEST)
def test_honest_columns_raise_no_alarm(form):
    label, make = HONEST[form]
    for seed, rows in zip(SEEDS, (400, 1200, 6000), strict=True):
        random = np.random.default_rng(seed)
        frame = labelled(honest(random, rows), label)
        assert found(frame.with_columns(z=pl.Series(make(random, frame[label]))), label) == []


def test_a_category_with_a_large_effect_is_no_banding_of_the_label():
    random = np.random.default_rng(0)
    plan = random.integers(0, 3, 900)
    assert found(pl.DataFrame({"plan": plan.astype(str), "y": 30 * plan + random.normal(size=900)}), "y") == []


def test_the_best_of_several_votes_is_no_copy():
    random = np.random.default_rng(0)
    party = random.random(435) < 0.4
    votes = {f"vote_{n}": _flipped(random, party, share) for n, share in enumerate([0.04, 0.12, 0.14, 0.16, 0.4])}
    assert found(pl.DataFrame(votes | {"party": party}), "party") == []


def test_the_closest_of_several_earlier_prices_is_no_copy():
    random = np.random.default_rng(0)
    prices = random.normal(size=(300, 1)) + random.normal(0, 0.06, (300, 8)).cumsum(axis=1)
    assert found(pl.DataFrame(prices), "column_7") == []
    assert found(pl.DataFrame(prices[:, 6:]), "column_1") == [("copy", "column_0")]


def test_yesterdays_value_is_no_copy_but_todays_is():
    price = pl.Series(np.random.default_rng(0).normal(0.1, 1, 3000).cumsum())
    frame = pl.DataFrame({"day": START + np.arange(3000), "before": price.shift(), "euros": 0.9 * price, "y": price})
    assert found(frame, "y") == [("copy", "euros"), ("order", "day")]


def test_wide_noise_raises_no_alarm():
    random = np.random.default_rng(0)
    assert found(pl.DataFrame(random.normal(size=(40, 600))).with_columns(y=np.arange(40) < 4), "y") == []


CUSTOMERS = {
    "counted": lambda r, who: who + 1,
    "with gaps": lambda r, who: r.choice(10**6, who.max() + 1, replace=False)[who],
    "as reals": lambda r, who: who + 1000.0,
    "prefix": lambda r, who: [f"K-{n:04}" for n in who],
    "names": lambda r, who: np.array(["".join(r.choice(list("aeioklmnst"), 9)) for _ in range(who.max() + 1)])[who],
}


@each(CUSTOMERS)
def test_several_rows_for_one_customer(form):
    shapes = [(300, 5, True), (200, (1, 9), False), (9000, 3, False)]
    for seed, shape in zip(SEEDS, shapes, strict=True):
        random = np.random.default_rng(seed)
        frame = visits(random, *shape)
        frame = frame.with_columns(z=pl.Series(CUSTOMERS[form](random, frame["who"].to_numpy()))).drop("who")
        assert found(frame) == found(shuffled(random, frame)) == [("group", "z")]


def test_a_name_or_a_role_is_enough_for_a_group_and_rules_one_out():
    random = np.random.default_rng(0)
    frame = labelled(honest(random), "left").with_columns(z=random.integers(0, 15, 1200))
    assert found(frame) == found(frame.rename({"z": "calls_per_customer"})) == []
    assert found(frame.rename({"z": "PatientID"})) == [("group", "PatientID")]
    assert found(frame, roles={"z": "id"}) == [("group", "z")]
    assert found(visits(random).rename({"who": "product_id"})) == []


def test_a_second_name_for_the_customer_is_an_id():
    frame = visits(np.random.default_rng(0)).with_columns(mail=pl.format("u{}@example.com", "who"))
    assert found(frame) == [("id", "mail"), ("group", "who")]


def _days(time):
    return START + (time * 1400).astype(int)


TIMES = {
    "date": lambda t: _days(t),
    "time stamp": lambda t: START.astype("datetime64[ms]") + (t * 10**10).astype(int),
    "year": lambda t: 2010 + (t * 12).astype(int),
    "quarter": lambda t: [f"{2018 + n // 4}-Q{1 + n % 4}" for n in (t * 16).astype(int)],
    "month as a number": lambda t: pl.Series(_days(t)).dt.strftime("%Y%m").cast(int),
    "seconds since 1970": lambda t: 1_600_000_000 + (t * 10**8).astype(int),
}


@each(TIMES)
def test_rows_in_time_order_newest_first_or_shuffled(form):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        frame = drifting(random)
        frame = frame.with_columns(z=pl.Series(TIMES[form](frame["time"].to_numpy()))).drop("time")
        assert found(frame) == found(frame.reverse()) == found(shuffled(random, frame)) == [("order", "z")]
    assert "newest first" in kt.find_traps(kt.read(frame.reverse())).findings[0]


def test_a_birth_is_not_the_order_even_if_the_file_is_sorted_by_it():
    frame = drifting(np.random.default_rng(0))
    assert found(frame.with_columns(DateOfBirth=_days(frame["time"].to_numpy())).drop("time")) == []


@pytest.mark.parametrize("by", ["who", "z"])
def test_a_panel_is_tested_on_later_rows_too_if_it_drifts(by):
    random = np.random.default_rng(0)
    frame = visits(random, 200, 8, constant_label=False).with_columns(z=START + 30 * (np.arange(1600) % 8))
    assert found(frame.sort(by)) == [("group", "who")]
    late = (frame["z"].rank() > 800) & pl.Series(random.random(1600) < 0.5)
    assert found(frame.with_columns(frame["left"].set(late, "yes")).sort(by)) == [("group", "who"), ("order", "z")]


def test_keep_rules_a_column_out_and_a_role_marks_it_handled():
    table = kt.read(visits(np.random.default_rng(0)).with_row_index("n").with_columns(z="left"), label="left")
    assert kt.find_traps(table, keep=["n", "who", "z"]).findings == ["No trap was found."]
    traps = kt.find_traps(kt.set_role(table, {"who": "group"}), unused="n")
    assert traps.frame.select("trap", "handled").rows() == [("copy", False), ("group", True)]
    assert traps.metrics["traps"] == 1


PUBLIC = {
    "iris.data": -1,
    "wine.data": 0,
    "optdigits.tra": -1,
    "adult.data": -1,
    "agaricus-lepiota.data": 0,
    "fimi-mushroom.dat": 0,
    "german.data": -1,
    "bank.csv": -1,
    "winequality-red.csv": -1,
    "winequality-white.csv": -1,
    "auto-mpg.data": 0,
    "titanic.tab": -1,
    "weather.nominal.arff": -1,
    "amazon_cells_labelled.txt": -1,
    "chainlink.arff": -1,
    "atom.arff": -1,
    "Telco-Customer-Churn.csv": -1,
    "AirQualityUCI.csv": 2,
    "monthly-sunspots.csv": 1,
}
TRUE_TRAPS = {
    "Telco-Customer-Churn.csv": [("id", "customerID")],
    "AirQualityUCI.csv": [("order", "Date")],
    "monthly-sunspots.csv": [("order", "Month")],
    "customers": [("id", "customer_id")],
}


@pytest.mark.parametrize("name", PUBLIC)
def test_no_false_alarm_on_public_data(shared, name):
    frame = kt.read(shared / "data" / name).frame
    assert found(frame, frame.columns[PUBLIC[name]]) == TRUE_TRAPS.get(name, [])


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "golf", "customers"])
def test_no_false_alarm_on_the_samples(name):
    assert kt.find_traps(kt.read(f"sample:{name}")).frame.select("trap", "column").rows() == TRUE_TRAPS.get(name, [])
