import numpy as np
from scipy import special

from ...case import Case, f32, f64, random, samples

inf, nan = np.inf, np.nan
MEANINGS = {
    "Erfc": (special.erfc, -4, 4),
    "Erfinv": (special.erfinv, -0.99, 0.99),
    "Ndtri": (special.ndtri, 0.01, 0.99),
    "Sinc": (lambda x: np.sin(np.pi * x) / (np.pi * x), -5, 5),
    "BesselI0e": (special.i0e, -40, 40),
    "BesselI1e": (special.i1e, -40, 40),
    "Dawsn": (special.dawsn, -10, 10),
    "Expint": (special.expi, 0.5, 10),
    "FresnelCos": (lambda x: special.fresnel(x)[1], -5, 5),
    "FresnelSin": (lambda x: special.fresnel(x)[0], -5, 5),
    "Spence": (special.spence, 0.01, 5),
}
X, Y = random(2, 3), random(3, low=0.1)
TAILS, FAR = f64([1e-300, 1e-100, 1e-20, 1e-5]), f64([0, 1e-200, 24.99, -25.01, 1e3, 1e300])

CASES = [
    *(Case(op, [x], meaning) for op, (meaning, *span) in MEANINGS.items() for x in samples(*span)),
    Case("Erfinv", [f32([-1, 0, 1, 1.5, nan])], f32([-inf, 0, inf, nan, nan]), note="edges"),
    Case("Erfinv", [f64([1e-300])], special.erfinv, note="tiny"),
    Case("Erfinv", [f64([1 - 2**-53])], special.erfinv([1 - 2**-53]), note="tail"),
    Case("Ndtri", [f32([0, 0.5, 1, -1, 2])], f32([-inf, 0, inf, nan, nan]), note="edges"),
    Case("Ndtri", [TAILS], special.ndtri, note="tail"),
    Case("Sinc", [f32([0])], f32([1]), note="zero"),
    Case("BesselI0e", [FAR], special.i0e, note="far"),
    Case("BesselI1e", [FAR], special.i1e, note="far"),
    Case("Dawsn", [f64([0, 1e-200, 6.49, -6.51, 1e3, 1e300, inf])], special.dawsn, note="far"),
    Case("Expint", [f64([1e-300, 39.9, 40.1, 700])], special.expi, note="far"),
    Case("Expint", [f32([-1, 0, inf, nan])], f32([nan, -inf, inf, nan]), note="edges"),
    Case("FresnelCos", [f32([0, inf, -inf, 1e30, nan])], f32([0, 0.5, -0.5, 0.5, nan]), note="edges"),
    Case("FresnelSin", [f64([1e-20, 1.49, 1.51, 1e3])], MEANINGS["FresnelSin"][0], note="far"),
    Case("Spence", [f64([-1, 0, 1e-300, 0.5, 1, 1 + 1e-9, 2, 1e300, nan])], special.spence, note="edges"),
    Case("Xlogy", [X, Y], special.xlogy),
    Case("Xlog1py", [X, Y], special.xlog1py),
    *(
        Case(op, [f32(0), f32([-1, 0, inf, nan])], f32([0, 0, 0, nan]), note="zero")
        for op in ("Xlogy", "Xlog1py")
    ),
]
