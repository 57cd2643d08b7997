"""Features of any magnitude give the correct model, or an error that names the column."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from fosmo.estimators import DPSPSOClassifier, FOSMOClassifier, RotatingPerceptron

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y = np.arange(40) % 2
FEATURES = pd.DataFrame(np.random.default_rng(0).normal(0, 0.1, (40, 2)), columns=["mass", "dose"])
FEATURES["dose"] += 2 * Y - 1
ESTIMATORS = [
    FOSMOClassifier(),
    FOSMOClassifier(kernel="linear"),
    FOSMOClassifier(kernel="poly"),
    DPSPSOClassifier(n_particles=3, max_iter=1),
    RotatingPerceptron(),
]


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@given(st.integers(-300, 300))
@example(-200)
@example(-20)
@example(60)
@example(200)
def test_any_magnitude_fits_or_raises_with_column_name(estimator, exponent):
    X = FEATURES * 10.0**exponent
    try:
        accuracy = estimator.fit(X, Y).score(X, Y)
    except ValueError as error:
        assert "“dose”" in str(error) and "sigma" not in str(error)
    else:
        assert accuracy == 1


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_sparse_error_names_column_index(factor):
    with pytest.raises(ValueError, match=r"Column 1 \(counting from 0\)"):
        FOSMOClassifier().fit(csr_array(FEATURES.to_numpy() * factor), Y)


@pytest.mark.parametrize("estimator", [FOSMOClassifier(kernel="poly"), RotatingPerceptron("poly")], ids=repr)
def test_polynomial_overflow_in_prediction_raises(estimator):
    with pytest.raises(ValueError, match=r"overflow\. “mass”"):
        estimator.fit(FEATURES, Y).predict(FEATURES.assign(mass=1e150))
