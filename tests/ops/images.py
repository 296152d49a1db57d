"""Cases for operators on images, written once in ONNX's channels-first terms and restated in any format."""

import numpy as np


def laid_out(array, format):
    """A channels-first array in `format`."""
    first = "NCDHW" if len(format) == 5 else "NCHW"
    return np.ascontiguousarray(np.transpose(array, [first.index(letter) for letter in format]))


def results_in(format, expected):
    return expected.then(lambda arrays: [laid_out(array, format) for array in arrays])


def per_axis(spatial, format, neutral=1):
    """An attribute with an entry for each axis, given its spatial entries."""
    return [neutral, neutral, *spatial] if format.startswith("NC") else [neutral, *spatial, neutral]


def onnx_pads(pads):
    """GE's (before, after) pairs in ONNX's order."""
    return [*pads[::2], *pads[1::2]]


def channels_first(array, format):
    """Undo `laid_out`."""
    return np.transpose(array, [format.index(letter) for letter in ("NCDHW" if len(format) == 5 else "NCHW")])


def meetings(sizes, places, kernel, strides, dilations, pads):
    """Each place of a window, each tap of it, and the cell that they meet there unless that is padding."""
    for place in np.ndindex(*places):
        for tap in np.ndindex(*kernel):
            cell = np.multiply(place, strides) + np.multiply(tap, dilations) - pads[::2]
            if (cell >= 0).all() and (cell < sizes).all():
                yield (..., *place), (..., *tap), (..., *cell)
