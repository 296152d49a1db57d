import numpy as np

from ...case import Case, Refusal, f32, random
from ...gradient import Forward, Gradient
from ...images import channels_first, laid_out, meetings

X, FILTER, DY = random(2, 3, 5, 6), random(3, 2, 3), random(2, 3, 3, 4)
# Windows of 2 x 3 at strides of 2 and 1, dilated by 1 and 2, with a cell of padding all round.
MET = list(meetings((5, 6), (3, 4), (2, 3), [2, 1], [1, 2], [1] * 4))
UNFOLD = {"ksizes": [2, 3], "strides": [2, 1], "dilations": [1, 2], "pads": [1]}
FOLD = {"kernel_size": [2, 3], "stride": [2, 1], "dilation": [1, 2], "padding": [1, 1]}
DILATE = {"strides": [1, 1, 2, 1], "rates": [1, 1, 1, 2], "data_format": "NCHW"}
ROW = {"strides": [1, 1, 2, 1], "rates": [1] * 4, "padding_mode": "CALCULATED"}


def unfolded(x):
    y = np.zeros((2, 3, 2, 3, 3, 4), x.dtype)
    for place, tap, cell in MET:
        y[place][tap] = x[cell]
    return y.reshape(2, 18, 3, 4)


def folded(columns, size):
    y = np.zeros(X.shape)
    for place, tap, cell in MET:
        y[cell] += columns.reshape(2, 3, 2, 3, 3, 4)[place][tap]
    return y


def sums(x, filter, places, pads):
    """As [N, C, *places, taps]."""
    found = np.full((2, 3, *places, 2, 3), -np.inf)
    for place, tap, cell in meetings((5, 6), places, (2, 3), [2, 1], [1, 2], pads):
        found[tap][place] = x[cell] + filter[tap]
    return found.reshape(2, 3, *places, 6)


def filter_gradient(x, filter, dy):
    winners = np.eye(6)[sums(x, filter, (3, 6), [0, 1, 2, 2]).argmax(-1)]
    return np.einsum("nchw,nchwt->ct", dy, winners).reshape(filter.shape)


def row(values, dtype):
    return np.array(values, dtype).reshape(1, 1, -1, 1)


CASES = [
    Case("Im2col", [X], unfolded(X), attrs=UNFOLD),
    Case(
        "Im2col",
        [laid_out(X > 0, "NHWC")],
        laid_out(unfolded(X > 0), "NHWC"),
        attrs=UNFOLD | {"pads": [1, 1]},
        formats={"x": "NHWC"},
    ),
    Case(
        "Im2col",
        [np.int8([[[[1, 2, 3]]]])],
        np.int8([[[[1, 2, 3]], [[2, 3, 0]]]]),
        attrs={"ksizes": [1, 2], "padding_mode": "SAME"},
    ),
    Refusal("Im2col", [X], "pads is", attrs=UNFOLD | {"pads": [1, 1, 1]}),
    Case("Col2im", [random(2, 3, 6, 12), np.int32([5, 6])], folded, attrs=FOLD),
    Refusal("Col2im", [random(2, 3, 6, 11), np.int32([5, 6])], r"\[N, C, 6, 12\]", attrs=FOLD),
    Case(
        "Dilation2D",
        [X, FILTER],
        lambda x, filter: sums(x, filter, (3, 4), [1] * 4).max(-1),
        attrs=DILATE | {"padding_mode": "CALCULATED", "pads": [1] * 4},
    ),
    Case(
        "Dilation2D",
        [laid_out(X, "NHWC"), np.moveaxis(FILTER, 0, -1)],
        lambda x, filter: laid_out(
            sums(channels_first(x, "NHWC"), np.moveaxis(filter, -1, 0), (3, 6), [0, 1, 2, 2]).max(-1), "NHWC"
        ),
        attrs={"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1]},
        note="NHWC",
    ),
    Case(
        "Dilation2D",
        [row([120, 0, -9], np.int8), row([10, 1], np.int8)[0]],
        row([127, 1], np.int8),
        attrs=ROW | {"ceil_mode": True},
    ),
    Refusal("Dilation2D", [X, FILTER[:2]], "with the channels of x", attrs=DILATE),
    Case("Dilation2DBackpropFilter", [X, FILTER, random(2, 3, 3, 6)], filter_gradient, attrs=DILATE),
    Case(
        "Dilation2DBackpropFilter",
        [row([1, 1], f32), row([0, 0], f32)[0], row([5], f32)],
        row([5, 0], f32)[0],
        attrs=ROW,
        note="ties",
    ),
    Refusal(
        "Dilation2DBackpropFilter",
        [X, FILTER, DY],
        "'pads'",
        attrs=DILATE | {"padding_mode": "CALCULATED", "pads": [1] * 4},
    ),
]

GRADIENTS = [
    Gradient(
        "Col2im",
        Forward("Im2col", [X], attrs=UNFOLD),
        lambda dy, x, y: [dy.reshape(2, 3, 6, 12), np.int32([5, 6])],
        attrs=FOLD,
    ),
    Gradient(
        "Dilation2DBackpropFilter",
        Forward("Dilation2D", [X, FILTER], attrs=DILATE),
        lambda dy, x, filter, y: [x, filter, dy],
        wrt=(1,),
    ),
]
