"""From a perceptron's hyperplane to the maximum margin (Yi and Liu), with any kernel."""

from fosmo.solvers.rotation.feature_space import FeatureSpace
from fosmo.solvers.rotation.run import NotSeparable, RotationResult, run_perceptron_and_rotation

__all__ = ["FeatureSpace", "NotSeparable", "RotationResult", "run_perceptron_and_rotation"]
