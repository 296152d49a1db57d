"""The error of the tuned approximations, against float64. The benchmarks run this on every float32."""

import numpy as np
from scipy import special

import ge

from ..case import Case

# For each: the operator, the true function, and the bound in units in the last place.
FUNCTIONS = {
    "exp": ("Exp", np.exp, 1.1),
    "expm1": ("Expm1", np.expm1, 2),
    "log": ("Log", np.log, 1.1),
    "log1p": ("Log1p", np.log1p, 2),
    "tanh": ("Tanh", np.tanh, 3),
    "sigmoid": ("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), 3),
    "erf": ("Erf", special.erf, 2),
    "gelu": ("GeluV2", lambda x: np.maximum(x, -1e300) * special.ndtr(x), 8),
}


def largest_error(name, x):
    """In units in the last place. NaN, the infinities and the sign of every result must be exactly right."""
    op, function, _ = FUNCTIONS[name]
    graph = Case(op, [x], None).graph()
    found = ge.run(graph, [x], {"ge.run.kernels": "tuned", "ge.run.threads": "1"})[0].numpy()
    with np.errstate(all="ignore"):
        true = function(x.astype(np.float64))
        nearest = true.astype(np.float32)
        is_finite = np.isfinite(nearest)
        np.testing.assert_array_equal(found[~is_finite], nearest[~is_finite])
        found, true = found[is_finite], true[is_finite]
        np.testing.assert_array_equal(np.signbit(found), np.signbit(true))
        exponents = np.frexp(np.maximum(np.abs(true), 2.0**-126))[1]
        return float(np.ldexp(np.abs(found - true), 24 - exponents).max(initial=0))
