"""`sample:customers`: a generated churn table with the faults that real ones have."""

import datetime as dt

import numpy as np
import polars as pl

from kutna.core.table import Table

_ROWS = 3000
_REPEATED_ROWS = 24


def customers() -> Table:
    """It has an id, a constant, gaps, a date, a skewed amount, a rare category, a redundant total and repeated rows."""
    random = np.random.default_rng(2)
    contract = random.choice(["monthly", "one year", "two years"], _ROWS, p=[0.55, 0.25, 0.2])
    plan = random.choice(["basic", "standard", "premium"], _ROWS, p=[0.35, 0.45, 0.2])
    payment = random.choice(["card", "bank transfer", "invoice", "cash"], _ROWS, p=[0.45, 0.35, 0.19, 0.01])
    months = np.minimum(random.gamma(1.6, np.where(contract == "monthly", 11, 22)), 96).astype(int)
    fee = np.select([plan == "basic", plan == "standard"], [19, 39], 69) + random.normal(0, 4, _ROWS).round(2)
    calls = random.poisson(random.gamma(1.5, 1.1, _ROWS))
    satisfaction = np.clip((random.normal(7.6, 1.6, _ROWS) - 0.45 * calls).round(), 1, 10).astype(int)
    age = np.clip(random.normal(44, 15, _ROWS), 18, 90).astype(int)
    odds = (
        -2.9
        + 1.9 * (contract == "monthly")
        + 2.6 * (calls >= 4)
        + 1.6 * ((months < 9) & (fee > 35))
        - 0.025 * months
        - 0.5 * (satisfaction - 7)
        + 0.5 * (payment == "invoice")
    )
    left = random.random(_ROWS) < 1 / (1 + np.exp(-odds))

    def with_gaps(values: np.ndarray, share: float) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(random.random(_ROWS) < share), None)

    frame = pl.DataFrame(
        {
            "customer_id": [f"C{10_000 + number}" for number in range(_ROWS)],
            "signed_up": np.datetime64(dt.date(2025, 12, 31)) - (30 * months + random.integers(0, 30, _ROWS)),
            "age": with_gaps(age, 0.06),
            "country": ["CZ"] * _ROWS,
            "region": with_gaps(random.choice(["north", "south", "east", "west", "capital"], _ROWS), 0.03),
            "plan": plan,
            "contract": contract,
            "payment": payment,
            "months_active": months,
            "monthly_fee": fee.round(2),
            "total_paid": with_gaps((fee * months).round(2), 0.01),
            "data_gb": random.lognormal(1.6, 0.9, _ROWS).round(1),
            "support_calls": calls,
            "satisfaction": with_gaps(satisfaction, 0.18),
            "churn": with_gaps(np.where(left, "yes", "no"), 0.004),
        }
    )
    repeated = np.sort(np.append(np.arange(_ROWS), random.choice(_ROWS, _REPEATED_ROWS, replace=False)))
    table = Table(frame[repeated]).with_roles({"churn": "label"})
    return table.noting("This table is generated. It describes no real customers.")
