"""Kernel matrices with the same bits on every processor.

An unconverged run of the paper's rule amplifies the last bit of a kernel value into points of accuracy.
BLAS and `np.exp` dispatch by processor, and each code path rounds differently. So this module gives BLAS
only sums that are exact in any order (Ozaki's splitting), and builds exp from additions and multiplications.
"""

import math

import numpy as np

from fosmo.solvers.arrays import Floats, iterate_blocks

# The Taylor series of exp to this degree is within 2⁻⁵⁷ on [−ln 2 / 2, ln 2 / 2].
EXP_COEFFICIENTS = [1 / math.factorial(degree) for degree in range(13, -1, -1)]
LN_2 = 0.6931471805599453


def compute_inner_products(X: Floats) -> Floats:
    """X @ X.T, after rounding each row to two slices. With 60 columns, those hold 46 bits."""
    slice_bits = (52 - (X.shape[1] - 1).bit_length()) // 2
    exponents = np.frexp(np.abs(X).max(axis=1, keepdims=True))[1] - slice_bits
    high = np.ldexp(np.rint(np.ldexp(X, -exponents)), exponents)
    low = np.ldexp(np.rint(np.ldexp(X - high, slice_bits - exponents)), exponents - slice_bits)
    high_low, low_high = np.hstack([high, low]), np.hstack([low, high])
    products = np.empty((len(X), len(X)))
    for rows in iterate_blocks(len(X), len(X)):
        products[rows] = high[rows] @ high.T + (high_low[rows] @ low_high.T + low[rows] @ low.T)
    return products


def compute_gaussian_matrix(X: Floats, sigma: float, min_exponent: float) -> Floats:
    """exp(−‖x − x′‖² / 2σ²) for each pair of rows. Exponents are clipped at `min_exponent`."""
    values = compute_inner_products((X - (X.min(axis=0) + X.max(axis=0)) / 2) / sigma)
    half_squares = values.diagonal() / 2
    for rows in iterate_blocks(len(X), len(X)):
        exponents = values[rows] - (half_squares[rows, None] + half_squares)
        values[rows] = compute_exp(np.clip(exponents, min_exponent, 0))
    return values


def compute_exp(x: Floats) -> Floats:
    powers_of_two = np.rint(x / LN_2)
    remainders = x - powers_of_two * LN_2
    values = np.zeros_like(x)
    for coefficient in EXP_COEFFICIENTS:
        values *= remainders
        values += coefficient
    return np.ldexp(values, powers_of_two.astype(np.int32))
