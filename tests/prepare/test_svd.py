import numpy as np
from sklearn.decomposition import TruncatedSVD

import kutna as kt


def test_equals_scikit_learn():
    iris = kt.read("sample:iris")
    theirs = TruncatedSVD(2, algorithm="arpack")
    scores = theirs.fit_transform(iris.frame.drop("species").to_numpy())
    model = kt.svd(iris, components=2)
    np.testing.assert_allclose(model.frame["singular_value"], theirs.singular_values_)
    np.testing.assert_allclose(kt.apply(model, iris).frame.drop("species").to_numpy(), scores, atol=1e-9)


def test_a_share_is_of_the_singular_values():
    assert [len(kt.svd(np.diag([6.0, 3, 1]), components=share).frame) for share in (0.6, 0.61, 0.95)] == [1, 2, 3]
