"""Optimized solvers with the same results as `smo`. None of this is needed to understand the method.

On a few hundred elements, the overhead of a NumPy call exceeds its arithmetic. So problems are stacked
into a *batch*, and one vectorized call takes a step in all of them:

    batch.py            the states of several problems as 2-D arrays
    step.py             `smo/step.py`, vectorized
    sweeps.py           `smo/sweeps.py`, vectorized
    second_order.py     `smo/second_order.py`, vectorized

If `Method.allows_shortcuts`, only the optimum matters and not the path to it. Then these apply too:

    working_sets.py     decomposes a large problem into subproblems
    float32.py          verifies a float32 solution in float64
    block_steps.py      updates many multipliers at once: uniformly, or by `newton.py` or `conjugate.py`
    interior_point.py   computes a warm start if the kernel has a low rank
"""
