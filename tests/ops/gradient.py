"""The form of the entries in a case table's list `GRADIENTS`, which `test_gradients.py` checks."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

from .case import Application


class Forward(Application):
    """The operator that is differentiated, written like a `Case` with no expected value."""


@dataclass
class Gradient:
    """Says that the operator `op` computes the gradient of `forward`.

        Gradient("TanhGrad", Forward("Tanh", [X]), lambda dy, x, y: [y, dy])
        Gradient("NormGrad", Forward("Norm", [X, G]), lambda dy, x, g, y, rstd: [dy, x, rstd, g], wrt=(0, 1))

    `operands` makes the inputs of `op`. It gets a random dy for each forward output in `of`, then every
    forward input, then every forward output. `wrt` has, for each output of `op`, the position of the forward
    input that it is the gradient for, or None. Later outputs are not checked. The arrays of a dynamic input
    count one by one there.

    `op` gets those of the forward attributes that it declares too, and then `attrs`. Keep the inputs away
    from ties and corners.
    """

    op: str
    forward: Forward
    operands: Callable
    _: KW_ONLY
    wrt: tuple = (0,)
    of: tuple = (0,)
    attrs: dict = field(default_factory=dict)
    formats: dict = field(default_factory=dict)
    counts: tuple = ()
    # For a forward function that is no one operator, give `Forward` any name and this function of its inputs.
    formula: Callable | None = None
    # Makes the gradients from the outputs of `op`, where those are only parts of them, such as partial sums.
    then: Callable | None = None
    rtol: float = 1e-6
    note: str = ""

    @property
    def id(self):
        return "-".join(filter(None, [self.op, self.note or self.forward.note]))


@dataclass
class NoForward:
    """An operator that is named like a gradient, but is the derivative of nothing."""

    op: str
    reason: str
