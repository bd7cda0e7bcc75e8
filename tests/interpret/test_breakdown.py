import datetime as dt

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support import mixed, table

import kutna as kt
from kutna.interpret.cuts import Condition, cut_column
from kutna.interpret.edges import round_number


def answers(random, chances):
    return np.where(random.random(len(chances)) < chances, "yes", "no")


def test_it_names_a_planted_step_with_its_true_shares_and_shows_a_twin_once():
    random = np.random.default_rng(0)
    calls, noise = random.poisson(2, 2000), random.normal(size=2000)
    left = answers(random, np.where(calls >= 4, 0.6, 0.1))
    found = kt.breakdown(table(noise=noise, calls=calls, minutes=calls * 60 + noise * 20, left=left, label="left"))
    inside, outside = (np.mean(left[side] == "yes") for side in (calls >= 4, calls < 4))
    assert found.frame["condition", "rows", "inside", "outside"].row(0) == pytest.approx(
        ("calls is 4 or more", (calls >= 4).sum(), inside, outside)
    )
    sentence = f"{inside:.0%} of rows where calls is 4 or more have left = yes, against {outside:.0%} of the rest."
    assert found.findings[1:] == [sentence, "'minutes' tells much the same story as 'calls'."]
    assert (found.metrics["shown"], found.metrics["twins"]) == (["calls"], {"minutes": "calls"})
    bars = found.chart_specs()[0]["data"][0]
    assert bars["y"][:5] == pytest.approx([np.mean(left[calls == n] == "yes") for n in range(5)])


def test_strength_is_epsilon_squared_of_the_ranks_and_p_is_the_corrected_g_test():
    random = np.random.default_rng(1)
    kind = random.choice(["a", "b", "c"], 300)
    y = random.exponential(1 + (kind == "a"))
    ranks = stats.rankdata(y)
    within = sum(((ranks[kind == k] - ranks[kind == k].mean()) ** 2).sum() for k in "abc") / 297
    assert kt.breakdown(table(kind=kind, y=y, label="y")).frame["strength"][0] == pytest.approx(
        1 - within / ranks.var(ddof=1)
    )

    counts = stats.contingency.crosstab(kind == "a", y > 2).count
    p = stats.chi2_contingency(counts, lambda_="log-likelihood").pvalue
    assert kt.breakdown(table(a=kind == "a", y=y > 2, label="y")).frame["p_adjusted"][0] == pytest.approx(2 * p)


def noise(kind, random):
    rows, roles = 240, {}
    x, y = random.normal(size=(6, rows)), random.normal(size=rows)
    columns = {}
    if kind == "group":
        person = np.arange(rows) // 8
        x, y, columns, roles = x[:, person], y[person], {"person": person}, {"person": "group"}
    if kind == "order":
        x, y = (np.apply_along_axis(np.convolve, -1, each, np.ones(6), "same") for each in (x, y))
        columns, roles = {"day": np.arange(rows)}, {"day": "order"}
    if kind == "weight":
        columns, roles = {"w": random.lognormal(5, 1.5, rows)}, {"w": "weight"}
    y = {"rare": y > 1.6, "heavy": np.exp(3 * y), "classes": np.digitize(y, [-1, 0, 1]).astype(str)}.get(kind, y)
    return table(**{f"x{n}": each for n, each in enumerate(x)}, **columns, y=y, label="y", roles=roles)


@pytest.mark.parametrize("kind", ["rare", "heavy", "classes", "group", "order", "weight"])
def test_noise_is_seldom_called_a_finding(kind):
    random = np.random.default_rng(2)
    assert sum(bool(kt.breakdown(noise(kind, random)).metrics["columns"]) for _ in range(30)) <= 3


def test_whole_weights_give_the_figures_of_repeated_rows():
    random = np.random.default_rng(3)
    frame = pl.DataFrame({"kind": random.choice(["a", "b"], 200), "n": random.integers(0, 4, 200)})
    frame = frame.with_columns(y=answers(random, np.where(frame["kind"] == "a", 0.6, 0.1)))
    weighted = kt.breakdown(kt.read(frame, label="y", roles={"n": "weight"}))
    repeated = kt.breakdown(kt.read(frame[np.arange(200).repeat(frame["n"])].drop("n"), label="y"))
    assert weighted.findings == repeated.findings


def test_text_is_broken_down_by_its_words_as_text_or_as_a_vector():
    random, filler = np.random.default_rng(0), [f"word{n}" for n in range(40)]
    stars = random.integers(1, 6, 300) * 1.0
    said = np.select([stars == 5, stars == 1], ["Superb!", "awful"], "")
    rows = table(
        review=[f"{' '.join(random.choice(filler, 6))} {w}" for w in said],
        stars=stars,
        label="stars",
        types={"review": "text", "stars": "real"},
    )
    found = kt.breakdown(rows)
    assert {"In 'review', “superb” goes with a higher stars.", "In 'review', “awful” goes with a lower stars."} < {
        *found.findings
    }
    assert sorted(found.frame["inside"][:2]) == [1, 5]
    assert kt.breakdown(kt.vectorize(rows)).findings == found.findings


def test_a_large_table_is_sampled_and_says_so():
    x = np.random.default_rng(0).normal(size=120_000)
    assert kt.breakdown(table(x=x, y=x > 0, label="y")).findings[-1].endswith("a sample of 75,000 of the 120,000 rows.")


def test_every_condition_selects_the_rows_that_its_formula_does():
    random, rows = np.random.default_rng(0), mixed(120).frame.drop("amount", "x")
    start = dt.datetime(2024, 1, 1)
    moments = [start + dt.timedelta(seconds=int(s)) for s in random.integers(0, 200_000, 120)]
    awkward = {
        'say "it\'s"': random.choice(["it's", "b", "c"], 120),
        "tiny": random.normal(size=120) * 1e-9,
        "mostly zero": np.where(random.random(120) < 0.6, 0, random.integers(100, 9000, 120)),
        "moment": moments,
        "instant": [start + dt.timedelta(seconds=s) for s in random.uniform(0, 20, 120)],
        "hour": [dt.time(hour) for hour in random.integers(0, 24, 120).tolist()],
        "clock": [moment.time() for moment in moments],
    }
    rows = kt.add_id(kt.read(rows.hstack(pl.DataFrame(awkward))))
    for name in rows.pick():
        cut = cut_column(rows, name)
        assert len(set(cut.names)) == cut.bins + 1 > 2
        for span in [*list(cut.spans())[::4], (cut.bins, cut.bins + 1, False)]:
            condition = Condition(cut, span)
            kept = kt.filter(rows, condition.formula)["id"]
            assert kept.equals(rows["id"].filter(condition.holds(rows))), condition.formula
    assert cut_column(rows, "mostly zero").names[0] == "0"


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [(87, 113, 100), (-3, 2, 0), (0.26, 0.33, 0.3), (-57, -44, -50), (np.nextafter(2.8, 3), 2.9, 2.9)],
)
def test_ranges_begin_at_round_values(low, high, edge):
    assert round_number(low, high) == edge
