"""The kernels. A kernel K(x, x′) measures the similarity of two rows."""

import math
from dataclasses import dataclass
from numbers import Real

from fosmo.solvers.arrays import Floats
from fosmo.solvers.checks import UnsolvableError, require_choice, require_integer, require_positive

KERNELS = ("rbf", "linear", "poly")
MAX_VALUE = 1e100  # Products of up to three such values fit in float64, whose maximum is near 1e308.


@dataclass(frozen=True)
class Kernel:
    """exp(−γ‖x − x′‖²), x·x′ or (γ x·x′ + coef0)^degree, where γ = 1 / 2σ²."""

    name: str = "rbf"
    sigma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        require_choice("kernel", self.name, KERNELS)
        require_positive("sigma", self.sigma)
        require_integer("degree", self.degree)
        if not 1 / MAX_VALUE < self.sigma < MAX_VALUE:
            raise UnsolvableError(
                f"sigma is {self.sigma:g}, too far from 1 to compute with. Scale the features."
            )
        if not (isinstance(self.coef0, Real) and math.isfinite(self.coef0)):
            raise ValueError(f"coef0 must be a finite number; got {self.coef0!r}.")

    @property
    def gamma(self) -> float:
        return 0.5 / self.sigma**2


def compute_scale_sigma(X: Floats) -> float:
    """The σ that equals scikit-learn's gamma="scale"."""
    variance = float(X.var())
    return math.sqrt(X.shape[1] * variance / 2 if variance > 0 else 0.5)
