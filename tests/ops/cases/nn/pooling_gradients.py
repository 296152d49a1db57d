import numpy as np

from ...case import Case, Refusal, f32, random
from ...gradient import Forward, Gradient
from ...images import channels_first, laid_out, meetings, per_axis

# Distinct even in float16, so that each window has one largest cell.
X, VOLUME = (
    f32(random(np.prod(shape)).argsort().reshape(shape) / 64) for shape in ((2, 3, 5, 6), (1, 2, 3, 5, 6))
)


class Pool:
    """Windows of 3 x 2 at strides of 2, with SAME padding, as a matrix of the cells that each takes in."""

    def __init__(self, format):
        self.format, is_volume = format, len(format) == 5
        self.x = VOLUME if is_volume else X
        self.kernel, self.strides = [2] * is_volume + [3, 2], [2] * is_volume + [2, 2]
        self.pads, places = [0, 1] * is_volume + [1, 1, 0, 0], (2,) * is_volume + (3, 3)
        self.shape, sizes = (*self.x.shape[:2], *places), self.x.shape[2:]
        members = np.zeros((*places, *sizes), bool)
        for place, _, cell in meetings(sizes, places, self.kernel, self.strides, 1, self.pads):
            members[cell][place] = True
        self.members = members.reshape(np.prod(places), -1)
        candidates = np.where(self.members, self.x.reshape(*self.shape[:2], 1, -1), -np.inf)
        self.argmax = candidates.argmax(-1)
        self.image, self.y = laid_out(self.x, format), self.pooled(candidates.max(-1))
        self.dy = self.pooled(random(*self.shape))
        self.attrs = {"ksize": per_axis(self.kernel, format), "strides": per_axis(self.strides, format)}
        self.attrs["data_format"] = format

    def pooled(self, values):
        return laid_out(values.reshape(self.shape), self.format)

    def backward(self, dy, jacobian):
        rows = channels_first(dy, self.format).reshape(*self.shape[:2], 1, -1)
        return laid_out((rows @ jacobian).reshape(self.x.shape), self.format)

    def routed(self, dy):
        return self.backward(dy, np.eye(self.x[0, 0].size)[self.argmax])


def average(op, format, divisor=None, **attrs):
    pool = Pool(format)
    attrs, jacobian = pool.attrs | attrs, pool.members / (divisor or pool.members.sum(1, keepdims=True))
    inputs, note = [np.int32(pool.image.shape), pool.dy], f"{format}-{divisor}"
    forward = Forward(op.removesuffix("Grad"), [pool.image], attrs=attrs, note=note)
    yield Case(op, inputs, lambda shape, dy: pool.backward(dy, jacobian), attrs=attrs, note=note)
    yield Gradient(op, forward, lambda dy, x, y: [np.int32(x.shape), dy])


def maximum(op, format, **attrs):
    pool = Pool(format)
    attrs = pool.attrs | attrs
    yield Case(op, [pool.image, pool.y, pool.dy], lambda x, y, dy: pool.routed(dy), attrs=attrs, note=format)
    forward = Forward(op.removesuffix("Grad"), [pool.image], attrs=attrs, note=format)
    yield Gradient(op, forward, lambda dy, x, y: [x, y, dy])


def by_argmax(op, forward_op, format, **attrs):
    pool = Pool(format)
    attrs, argmax = pool.attrs | attrs, pool.argmax
    if op == "MaxPoolGradWithArgmaxV1":
        del attrs["data_format"]
    if op == "MaxPoolGradWithArgmax":
        period = pool.x.size if attrs["include_batch_in_index"] else pool.x[0].size
        numbers = channels_first(np.arange(pool.x.size).reshape(pool.image.shape) % period, format)
        argmax = np.take_along_axis(numbers.reshape(2, 3, -1), argmax, -1)
    inputs = [pool.image, pool.dy, pool.pooled(np.int32(argmax))]
    yield Case(op, inputs, lambda x, dy, argmax: pool.routed(dy), attrs=attrs, note=format)
    forward = Forward(forward_op, [pool.image], attrs=attrs, note=format)
    yield Gradient(op, forward, lambda dy, x, y, argmax: [x, dy, argmax])


V1 = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 2, 1], "pads": [1, 1, 0, 1]}
ENTRIES = [
    *average("AvgPoolGrad", "NHWC", padding="SAME"),
    *average("AvgPoolV2Grad", "NCHW", pads=[1, 1, 0, 0]),
    *average("AvgPoolV2Grad", "NHWC", 6, pads=[1, 1, 0, 0], exclusive=False),
    *average("AvgPool3DGrad", "NCDHW", 5, pads=[0, 1, 0], ceil_mode=True, divisor_override=5),
    *average("AvgPool3DGrad", "NDHWC", 12, pads=[0, 1, 1, 1, 0, 0]),
    *maximum("MaxPoolGrad", "NHWC", padding="SAME"),
    *maximum("MaxPoolV3Grad", "NCHW", pads=[1, 0, 0, 0], ceil_mode=True),
    *maximum("MaxPool3DGrad", "NDHWC", padding="SAME", pads=[0] * 6),
    *by_argmax("MaxPoolGradWithArgmaxV1", "MaxPoolWithArgmaxV1", "NCHW", **V1),
    *by_argmax("MaxPoolGradWithArgmaxV3", "MaxPoolWithArgmaxV3", "NHWC", pads=[1, 0]),
    *by_argmax("MaxPool3DGradWithArgmax", "MaxPool3DWithArgmaxV2", "NCDHW", pads=[0, 1, 0], ceil_mode=True),
    *by_argmax(
        "MaxPoolGradWithArgmax", "MaxPoolWithArgmax", "NHWC", padding="SAME", include_batch_in_index=True
    ),
    *by_argmax(
        "MaxPoolGradWithArgmax", "MaxPoolWithArgmax", "NCHW", padding="SAME", include_batch_in_index=False
    ),
]
ROW, PAIR = f32([[[[7, 7, 1]]]]), f32([[[[2, 3]]]])
SLIDE = {"ksize": [1, 1, 1, 2], "strides": [1] * 4}

CASES = [
    *(entry for entry in ENTRIES if isinstance(entry, Case)),
    Case("MaxPoolV3Grad", [ROW, f32([[[[7, 7]]]]), PAIR], f32([[[[2, 3, 0]]]]), attrs=SLIDE, note="ties"),
    Case("MaxPoolV3Grad", [ROW[:0], PAIR[:0], PAIR[:0]], ROW[:0], attrs=SLIDE, note="empty"),
    Refusal("MaxPoolV3Grad", [ROW, PAIR, ROW], r"grad is .* \[1, 1, 1, 2\]", attrs=SLIDE),
    Refusal("AvgPoolV2Grad", [np.int32([1, 1, 1, 4]), PAIR], r"\[1, 1, 1, 3\]", attrs=SLIDE),
    Refusal(
        "MaxPoolGradWithArgmaxV3",
        [ROW, PAIR, np.int32([[[[0, 3]]]])],
        r"argmax\[0, 0, 0, 1\] is 3",
        attrs=SLIDE | {"pads": [0, 0]},
    ),
]
GRADIENTS = [entry for entry in ENTRIES if isinstance(entry, Gradient)]
