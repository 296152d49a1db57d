import numpy as np

from ...case import Case, Refusal, bf16, f16, random

IMAGE, MATRIX, FILTER = random(2, 19, 2, 3), random(2, 17, 40, dtype=bf16), random(3, 2, 1, 2, dtype=f16)
BYTES = random(1, 2, 2, 3, 33, dtype=np.int8)


def padded(x, *shape):
    return np.pad(x, [(0, wanted - found) for wanted, found in zip(shape, x.shape, strict=True)])


def route(source, target, **attrs):
    return {"attrs": {"src_format": source, "dst_format": target, **attrs}, "note": f"{source}-{target}"}


FIVE_HD = padded(IMAGE, 2, 32, 2, 3).reshape(2, 2, 16, 2, 3).transpose(0, 1, 3, 4, 2)
SIX_HD = padded(BYTES, 1, 2, 2, 3, 64).reshape(1, 2, 2, 3, 2, 32).transpose(0, 1, 4, 2, 3, 5)
NZ = padded(MATRIX, 2, 32, 48).reshape(2, 2, 16, 3, 16).transpose(0, 3, 1, 2, 4)
Z = padded(FILTER, 16, 16, 1, 2).transpose(2, 3, 0, 1).reshape(2, 1, 16, 16)
DIAGONAL = padded(np.diag(f16([1, 2, 3])), 16, 16).reshape(1, 1, 16, 16)

CASES = [
    Case("TransData", [IMAGE], FIVE_HD, **route("NCHW", "NC1HWC0"), rtol=0),
    Case(
        "TransData", [FIVE_HD], padded(IMAGE, 2, 32, 2, 3).transpose(0, 2, 3, 1), **route("NC1HWC0", "NHWC")
    ),
    Case("TransData", [BYTES], SIX_HD, **route("NDHWC", "NDC1HWC0")),
    Case("TransData", [MATRIX], NZ, **route("ND", "FRACTAL_NZ"), rtol=0),
    Case("TransData", [NZ], padded(MATRIX, 2, 32, 48), **route("FRACTAL_NZ", "ND"), rtol=0),
    Case("TransData", [FILTER], Z, **route("NCHW", "FRACTAL_Z"), rtol=0),
    Case("TransData", [f16([[[[1, 2, 3]]]])], DIAGONAL, **route("HWCN", "FRACTAL_Z", groups=3), rtol=0),
    Case("TransData", [IMAGE], IMAGE.transpose(2, 3, 1, 0), **route("NCHW", "HWCN"), rtol=0),
    Case("TransData", [IMAGE[:0]], FIVE_HD[:0], **route("NCHW", "NC1HWC0")),
    Refusal("TransData", [Z], "does not tell its logical shape", **route("FRACTAL_Z", "NCHW")),
    Refusal("TransData", [MATRIX], "cannot go from NCHW to NHWC", **route("NCHW", "NHWC")),
    Refusal("TransData", [IMAGE], "FRACTAL_ZZ is not implemented", **route("NCHW", "FRACTAL_ZZ")),
    Refusal("TransData", [IMAGE], "Did you mean 'NC1HWC0'", **route("NCHW", "NC1HWCO")),
]
