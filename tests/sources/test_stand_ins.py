import polars as pl
import pytest

from kutna.sources.stand_ins import stand_ins


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([31, 45, -999], {-999: 1}),
        ([-1.9, 44.6, -200, -200, None], {-200: 2}),
        ([0, 250_000, -999, -999, -99, -99], {-999: 2, -99: 2}),
        ([1, 5, 99, 99, -9, -9], {-9: 2, 99: 2}),
        ([0.5, 31.0, 999.9, 999.9], {999.9: 2}),
        ([18, 90, 9999, 9999, -999], {-999: 1, 9999: 2}),
        ([0, 41_310, 99_999, 99_999], {}),
        ([1, 60, 98, 99, 99], {}),
        ([9, 49, 199, 999, 999], {}),
        ([-500, -500, -400, -300, 100], {}),
        ([-9, -9, -3, 12], {}),
        ([3, 12, 999], {}),
        ([-999, -999], {}),
    ],
)
def test_codes_are_told_from_honest_extremes(values, codes):
    assert stand_ins(pl.Series(values, dtype=pl.Float64)) == codes
