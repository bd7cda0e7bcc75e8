import numpy as np
import pytest
from support import table

import kutna as kt

CONTRACT = {"add_noise": lambda t: kt.add_noise(t, spread=0.5, random_columns=2)}


def test_noise_has_the_spread_asked_for():
    y = np.linspace(0, 50, 4000)
    made = kt.add_noise(table(label="y", a=y * 0, b=y * 0, y=y), spread={"a": 2}, label_noise=0.1, random_columns=1)
    spreads = [made["a"].std(), made["b"].std(), (made["y"] - y).std(), made["random_1"].std()]
    assert spreads == pytest.approx([2, 0, 5, 1], rel=0.05)


def test_classes_change_as_often_as_asked_and_gaps_stay():
    rows = table(label="y", x=range(4000), y=["a", "b", "c", None] * 1000)
    noisy = kt.add_noise(rows, label_noise=0.2)["y"]
    assert (noisy != rows["y"]).mean() == pytest.approx(0.2, abs=0.02)
    assert noisy.is_null().equals(rows["y"].is_null())
