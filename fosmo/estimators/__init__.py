"""scikit-learn estimators over the solvers."""

from fosmo.estimators.dps_pso import DPSPSOClassifier
from fosmo.estimators.fosmo_classifier import FOSMOClassifier
from fosmo.estimators.rotating_perceptron import RotatingPerceptron
from fosmo.solvers.rotation import NotSeparable

__all__ = ["DPSPSOClassifier", "FOSMOClassifier", "NotSeparable", "RotatingPerceptron"]
