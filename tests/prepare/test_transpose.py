import numpy as np
from support import table

import kutna as kt


def test_equals_numpy_and_undoes_itself():
    values = np.random.default_rng(0).normal(size=(4, 3))
    turned = kt.transpose(kt.read(values))
    np.testing.assert_array_equal(turned.frame.drop("column").to_numpy(), values.T)
    assert kt.transpose(turned).frame.drop("column").equals(kt.read(values).frame)


def test_ids_name_the_columns_and_mixed_values_become_text():
    turned = kt.transpose(table(roles={"key": "id"}, key=["p", "p", None], n=[1, None, 3], word=["a", "b", "c"]))
    assert turned.frame.columns == ["column", "p", "p_2", "row_3"]
    assert turned.frame.rows() == [("n", "1", None, "3"), ("word", "a", "b", "c")]
