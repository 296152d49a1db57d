import numpy as np

from ...attention import by_halves, evens_first, rotated
from ...case import Case, Refusal, bf16, f16, random
from ...gradient import Forward, Gradient

X, KEY = random(2, 3, 4, 8), random(2, 3, 1, 8, seed=3)
COS, SIN = random(1, 3, 1, 8, seed=1), random(1, 3, 1, 8, seed=2)
MODES = {
    "half": by_halves,
    "interleave": lambda *operands: rotated(*operands, [(0, 1), (2, 3), (4, 5), (6, 7)]),
    "quarter": lambda *operands: rotated(*operands, [(0, 2), (1, 3), (4, 6), (5, 7)]),
    "interleave-half": evens_first,
}

CASES = [
    Case("RotaryMul", [x.astype(f16) for x in (X, COS, SIN)], by_halves),
    Case("RotaryMul", [X[:0], COS, SIN], by_halves, note="empty"),
    Case(
        "RotaryMulGrad",
        [random(3, 2), random(2, seed=1), random(2, seed=2), random(3, 2, seed=3)],
        lambda x, r1, r2, dy: [
            dy * r1 + (dy * r2)[:, ::-1] * [1, -1],
            sum(dy * x),
            sum(dy * x[:, ::-1] * [-1, 1]),
        ],
    ),
    Case("InterleaveRope", [x.astype(bf16) for x in (X, COS, SIN)], evens_first),
    *(
        Case("RotaryPositionEmbedding", [X, COS, SIN], formula, attrs={"mode": mode}, note=name)
        for mode, (name, formula) in enumerate(MODES.items())
    ),
    Case(
        "RotaryPositionEmbedding",
        [X, COS, SIN, random(8, 8)],
        lambda x, cos, sin, rotate: x * cos + np.einsum("bsnd,de->bsne", x, rotate) * sin,
        note="matrix",
    ),
    *(
        Case(
            "ApplyRotaryPosEmb",
            [X, KEY, COS, SIN],
            lambda query, key, *angles, name=name: [MODES[name](x, *angles) for x in (query, key)],
            attrs={"rotary_mode": name},
            note=name,
        )
        for name in ("half", "interleave", "quarter")
    ),
    Refusal("RotaryMul", [X, COS[..., :4], SIN[..., :4]], "must broadcast to .* and be as wide"),
    Refusal("RotaryMul", [X[..., :3], COS[..., :3], SIN[..., :3]], "needs a multiple of 2"),
]

GRADIENTS = [
    Gradient(
        "RotaryMulGrad",
        Forward("RotaryMul", [X, COS, SIN]),
        lambda dy, x, r1, r2, y: [x, r1, r2, dy],
        wrt=(0, 1, 2),
    )
]
