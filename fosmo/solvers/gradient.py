"""The gradient rule, which is not in the paper. docs/methods.md derives it.

The paper takes a μ-th derivative along one pair's line. Taken instead for every multiplier, the same
derivative only divides each Kᵢᵢ by 2 − μ. So this module changes the kernel's diagonal, and classical SMO
solves the result. The linear kernel's Kᵢᵢ is computed on centered rows. Prediction uses the original kernel.
"""

from copy import copy

from fosmo.solvers.arrays import Floats
from fosmo.solvers.gram import Gram


def compute_ridge_factor(mu: float) -> float:
    """ε / Kᵢᵢ, where ε is the ridge that the rule adds to Kᵢᵢ. A free row converges to y·f(x) = 1 − εα."""
    return (mu - 1) / (2 - mu)


def regularize_diagonal(gram: Gram, mu: float, diagonal: Floats) -> Gram:
    """A copy of `gram` with `compute_ridge_factor(mu) * diagonal` added to its diagonal."""
    regularized = copy(gram)
    regularized.ridge = compute_ridge_factor(mu) * diagonal
    regularized.diagonal = gram.diagonal + regularized.ridge
    return regularized
