import numpy as np
from scipy.interpolate import RegularGridInterpolator

from ...case import Case, Refusal, f16, f32, random

X, BOXES = random(2, 4, 5, 3), f32([[0.1, 0.2, 0.9, 0.7], [0.8, -0.3, 0.2, 1.2], [0.3, 0.3, 0.4, 0.4]])
IMAGES, PATCH = np.int32([1, 0, 1]), np.uint8([[1, 2, 3], [4, 5, 200]])[..., None]


def resampled(x, size, method="bilinear"):
    def formula(x, boxes, images, _):
        def crop(image, box):
            cells = [np.linspace(0, 1, dim) for dim in image.shape[:2]]
            kind = method.removeprefix("bi")
            read = RegularGridInterpolator(cells, image.astype(float), kind, bounds_error=False, fill_value=7)
            along = [
                np.linspace(*box[axis::2], new) if new > 1 else [box[axis::2].mean()]
                for axis, new in enumerate(size)
            ]
            return read(np.stack(np.meshgrid(*along, indexing="ij"), -1))

        return np.stack([crop(x[image], box) for image, box in zip(images, boxes, strict=True)])

    attrs, inputs = {"method": method, "extrapolation_value": 7.0}, [x, BOXES, IMAGES, np.int32(size)]
    return Case("CropAndResize", inputs, formula, attrs=attrs, types=(f32,), note=f"{method}-{size[0]}")


def pasted(x, _, __, image):
    return image + np.pad(x[:2, 2:4], [(2, 2), (4, 0), (0, 0)])


CASES = [
    Case("Crop", [X, X[:, :, :2, :1]], X[:, :, 1:3, 2:], attrs={"offsets": [1, 2]}),
    Case(
        "Crop", [f16(X), f16(X[:, :2, :2, :2])], f16(X[:, 1:3, 1:3, 1:3]), attrs={"axis": -3, "offsets": [1]}
    ),
    Refusal("Crop", [X, X], "does not lie within x", attrs={"offsets": [1]}),
    Refusal("Crop", [X, X[:1]], "its dims before axis 2", attrs={"offsets": [0]}),
    Refusal("Crop", [X, X], "one for each axis from 2 on", attrs={"offsets": [0, 0, 0]}),
    resampled(X, [3, 4]),
    resampled(X, [4, 4], "nearest"),
    resampled(f16(X), [1, 4]),
    resampled(random(2, 4, 5, 3, dtype=np.uint8, high=256), [2, 1]),
    Case("CropAndResize", [X, BOXES[:0], IMAGES[:0], np.int32([4, 5])], X[:0], note="empty"),
    Refusal("CropAndResize", [X, BOXES, IMAGES + 1, np.int32([2, 2])], r"box_index\[0\] is 2"),
    Refusal("CropAndResize", [X, BOXES, IMAGES, np.int32([2, 2])], "only NHWC", formats={"x": "NCHW"}),
    Case(
        "PasteSubImg",
        [X[0], np.int32([1, 1, 3, 3]), np.int32([1, 0, 2, 1]), random(6, 6, 3)],
        pasted,
        attrs={"scale": 2.0},
    ),
    Case(
        "PasteSubImg",
        [PATCH, np.int32([0, 0, 3, 2]), np.int32([1, 1, 3, 2]), PATCH],
        np.uint8([[1, 2, 3], [4, 10, 255]])[..., None],
        attrs={"scale": 1.0},
    ),
    Refusal(
        "PasteSubImg",
        [PATCH, np.int32([1, 0, 4, 2]), np.int32([1, 1, 3, 2]), PATCH],
        "does not lie within combine_img",
        attrs={"scale": 1.0},
    ),
]
