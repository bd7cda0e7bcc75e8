"""An honest table, and the forms in which real files bring each trap to it."""

import numpy as np
import polars as pl

START = np.datetime64("2019-01-01")


def honest(random, rows=1200):
    """`amount` depends on the features. `left` and `tier` are noisy cuts of what lies behind it."""
    x, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    signal = x + (colour == "red")
    return pl.DataFrame(
        {
            "a": x,
            "b": colour,
            "c": random.integers(18, 90, rows),
            "d": random.lognormal(10, 0.6, rows).astype(int),
            "e": random.choice([f"state {chr(65 + n // 9)}{chr(65 + n % 9)}" for n in range(50)], rows),
            "amount": (100 + 20 * (signal + random.normal(size=rows))).round(2),
            "left": np.where(signal + random.normal(size=rows) > 1.3, "yes", "no"),
            "tier": np.array(["low", "mid", "top"])[np.digitize(signal + random.normal(size=rows), [-0.3, 1])],
        }
    )


def labelled(frame, label):
    return frame.drop({"amount", "left", "tier"} - {label})


def spoiled(random, values, share=0.03):
    """With some values replaced by those of other rows."""
    values = pl.Series(values)
    rows = np.flatnonzero(random.random(len(values)) < share)
    return values.clone().scatter(rows, values.gather(random.integers(len(values), size=len(rows))))


def gappy(random, values, share=0.05):
    return pl.Series(values).clone().scatter(np.flatnonzero(random.random(len(values)) < share), None)


def visits(random, customers=300, each=5, constant_label=True):
    """Several rows for each customer, who can be recognised by `a` and `c`. Only `b` says anything of a new one."""
    sizes = np.full(customers, each) if isinstance(each, int) else random.integers(*each, customers)
    who = np.arange(customers).repeat(sizes)
    honest_part, own = random.normal(size=(2, customers))
    noise = 0 if constant_label else 0.5 * random.normal(size=len(who))
    return pl.DataFrame(
        {
            "who": who,
            "a": random.normal(size=customers)[who] + random.normal(size=len(who)) / 100,
            "b": honest_part[who] + random.normal(size=len(who)) / 2,
            "c": random.integers(18, 90, customers)[who],
            "left": np.where((honest_part + 1.3 * own)[who] + noise > 0, "yes", "no"),
        }
    )


def drifting(random, rows=1500, start=0.0, end=1.0):
    """As `time` passes, `a` stops mattering and then matters the other way round. `b` always matters."""
    time, (a, b) = np.sort(random.uniform(start, end, rows)), random.normal(size=(2, rows))
    odds = 3 * a * np.clip((0.72 - time) * 8, -0.3, 1) + 1.2 * b + random.logistic(size=rows)
    return pl.DataFrame({"time": time, "a": a, "b": b, "left": np.where(odds > 0, "yes", "no")})


def shuffled(random, frame):
    return frame[random.permutation(len(frame))]
