import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint
from support import mixed, table

import kutna as kt

CONTRACT = {"subgroups": [kt.subgroups, lambda rows: kt.subgroups(*kt.split(rows), direction="both")]}


def customers(seed, inside=0.8, rows=2000):
    random = np.random.default_rng(seed)
    plan, calls = random.choice(["a", "b", "c"], rows), random.integers(0, 8, rows)
    left = random.random(rows) < np.where((plan == "b") & (calls >= 5), inside, 0.1)
    return table(age=random.normal(40, 9, rows), plan=plan, calls=calls, left=left, label="left")


def test_it_finds_a_planted_rule_and_nothing_else_and_counts_it_on_the_test_rows():
    test = customers(1)
    (group,) = kt.subgroups(customers(0), test).frame.to_dicts()
    assert sorted(group["group"].split(" and ")) == ["calls is 5 or more", "plan is b"]
    left = kt.filter(test, group["formula"])["left"]
    assert (group["rows"], group["held_out"], group["holds"]) == (len(left), pytest.approx(left.mean()), True)
    assert (group["low"], group["high"]) == pytest.approx(proportion_confint(left.sum(), len(left), method="wilson"))


def test_a_rule_that_fails_on_the_test_rows_is_not_claimed():
    found = kt.subgroups(customers(0), customers(1, inside=0.1))
    assert found.metrics == {"found": 1, "held": 0, "rows": 2000}
    assert "did not stand out" in found.findings[0]
    assert not found.chart_specs()


def test_noise_gives_no_groups():
    assert not any(kt.subgroups(customers(seed, 0.1, 400), direction="both").metrics["held"] for seed in range(15))


def test_a_number_has_high_and_low_groups():
    rows = mixed(600, label="amount")
    groups = kt.subgroups(rows, columns=["x", "colour"], direction="both").frame.filter("holds")
    assert set(groups["direction"]) == {"high", "low"}
    assert ((groups["held_out"] > groups["overall"]) == (groups["direction"] == "high")).all()


def test_each_of_many_classes_gets_its_rule():
    groups = kt.subgroups(kt.read("sample:iris"), top=1).frame
    assert groups["outcome"].to_list() == [f"species = {name}" for name in ("setosa", "versicolor", "virginica")]
    assert groups["held_out"].min() > 0.8


def test_in_a_wide_table_the_telling_column_is_kept():
    x = np.random.default_rng(0).normal(size=(80, 400))
    rows = table(**{f"x{n}": each for n, each in enumerate(x)}, y=x[71] > 0.5, label="y")
    assert kt.subgroups(rows).frame["group"][0].startswith("x71 is")


def test_test_rows_need_the_same_label():
    with pytest.raises(kt.KutnaError, match="same label"):
        kt.subgroups(mixed(), mixed(label="amount"))
