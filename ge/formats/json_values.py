"""Values as JSON can hold them."""

import math
from typing import Any


def plain(value: Any) -> Any:
    """`value` with NaN and infinities as strings, and complex numbers as pairs."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, complex):
        return plain([value.real, value.imag])
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
