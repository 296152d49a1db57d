import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from ...images import channels_first, laid_out, meetings, per_axis


def both(version, image, filter, x, w, places, strides, dilations, pads, dtype=f32):
    """A case and a gradient entry for the image and for the filter. The shapes are channels first."""
    groups, stem = x[1] // w[1], f"Conv{len(places)}D"
    attrs = {"strides": per_axis(strides, image), "dilations": per_axis(dilations, image), "pads": pads}
    attrs |= {"groups": groups, "data_format": image}
    met = list(meetings(x[2:], places, w[2:], strides, dilations, pads))
    share = w[0] // groups
    blocks = [(slice(g * share, (g + 1) * share), slice(g * w[1], (g + 1) * w[1])) for g in range(groups)]

    def for_image(size, weights, dy):
        dx, weights, dy = np.zeros(x), channels_first(weights, filter), channels_first(dy, image)
        for place, tap, cell in met:
            for filters, channels in blocks:
                dx[cell][:, channels] += dy[place][:, filters] @ weights[tap][filters]
        return laid_out(dx, image)

    def for_filter(cells, size, dy):
        dw, cells, dy = np.zeros(w), channels_first(cells, image), channels_first(dy, image)
        for place, tap, cell in met:
            for filters, channels in blocks:
                dw[tap][filters] += dy[place][:, filters].T @ cells[cell][:, channels]
        return laid_out(dw, filter)

    cells, weights = laid_out(random(*x, dtype=dtype), image), laid_out(random(*w, dtype=dtype), filter)
    dy = laid_out(random(x[0], w[0], *places, dtype=dtype), image)
    to_image, to_filter = (f"{stem}Backprop{part}{version}" for part in ("Input", "Filter"))
    reads, gives = {"filter": filter}, {"y": filter}
    forward = Forward(stem, [cells, weights], attrs=attrs, formats=reads, note=image)
    return [
        Case(
            to_image, [np.int32(cells.shape), weights, dy], for_image, attrs=attrs, formats=reads, note=image
        ),
        Case(
            to_filter,
            [cells, np.int32(weights.shape), dy],
            for_filter,
            attrs=attrs,
            formats=gives,
            types=(f32,),
            note=image,
        ),
        Gradient(to_image, forward, lambda dy, x, w, y: [np.int32(x.shape), w, dy], formats=reads),
        Gradient(to_filter, forward, lambda dy, x, w, y: [x, np.int32(w.shape), dy], formats=gives, wrt=(1,)),
    ]


ENTRIES = [
    *both("", "NCHW", "NCHW", (2, 4, 8, 6), (6, 2, 3, 2), (3, 3), [2, 3], [2, 1], [1, 1, 0, 3]),
    *both("", "NHWC", "HWCN", (2, 3, 6, 5), (2, 3, 3, 2), (2, 4), [2, 1], [1, 1], [0] * 4, f16),
    *both(
        "",
        "NDHWC",
        "DHWCN",
        (1, 2, 3, 4, 3),
        (3, 2, 2, 2, 1),
        (3, 2, 3),
        [1, 2, 1],
        [1] * 3,
        [1, 0, 0, 0, 0, 0],
    ),
    *both("V2", "NCDHW", "NDHWC", (2, 2, 3, 4, 3), (4, 1, 2, 2, 1), (1, 2, 3), [1, 2, 1], [2, 1, 1], [0] * 6),
]
X, W, DY = random(1, 4, 5, 5), random(6, 4, 3, 3), random(1, 6, 3, 3)
PLAIN = {"strides": [1] * 4, "pads": [0] * 4, "data_format": "NCHW"}

CASES = [
    *(entry for entry in ENTRIES if isinstance(entry, Case)),
    Case(
        "Conv2DBackpropFilter",
        [X[:0], np.int32(W.shape), DY[:0]],
        np.zeros_like(W),
        attrs=PLAIN,
        note="empty",
    ),
    Case("Conv2DBackpropInput", [np.int32(X[:0].shape), W, DY[:0]], X[:0], attrs=PLAIN, note="empty"),
    Refusal("Conv2DBackpropInput", [np.int32([1, 4, 6, 5]), W, DY], r"shape \[1, 6, 4, 3\]", attrs=PLAIN),
    Refusal("Conv2DBackpropFilter", [X, np.int32([6, 4, 3]), DY], "a shape of 4 dims", attrs=PLAIN),
]
GRADIENTS = [entry for entry in ENTRIES if isinstance(entry, Gradient)]
