"""The error of the tuned approximations, against float64. The benchmarks run this on every float32."""

from functools import cache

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
    "gelu": ("GeluV2", lambda x: x * special.ndtr(x), 8),
}


@cache
def _session(op):
    session = ge.Session({"ge.run.kernels": "tuned", "ge.run.threads": "1", "ge.run.device": "numpy"})
    session.add_graph(0, Case(op, [np.float32([0])], None).graph(lambda array: [-1]))
    return session


def largest_error(name, x):
    """In units in the last place, and at least 0.5. NaN, the infinities and every sign must be right."""
    op, function, _ = FUNCTIONS[name]
    found = _session(op).run_graph(0, [x])[0].numpy()
    with np.errstate(all="ignore"):
        true = function(x.astype(np.float64))
        nearest = true.astype(np.float32)
    is_off = (found.view(np.int32) != nearest.view(np.int32)) & ~(np.isnan(found) & np.isnan(nearest))
    at = np.flatnonzero(is_off)
    found, true, nearest = found[at], true[at], nearest[at]
    is_near = np.isfinite(found) & np.isfinite(nearest) & (np.signbit(found) == np.signbit(nearest))
    assert is_near.all(), f"{name} of {x[at][~is_near]} gives {found[~is_near]}"
    exponents = np.frexp(np.maximum(np.abs(true), 2.0**-126))[1]
    return float(np.ldexp(np.abs(found - true), 24 - exponents).max(initial=0.5))
