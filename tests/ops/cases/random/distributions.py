"""Expected values come from Philox written out on Python's integers, or are certain whatever is drawn."""

import math

import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, f64


def block(key, counter):
    words, keys = [counter >> 32 * at & 0xFFFFFFFF for at in range(4)], [key % 2**32, key >> 32]
    for _ in range(10):
        (high0, low0), (high1, low1) = (
            divmod(words[0] * 0xD2511F53, 2**32),
            divmod(words[2] * 0xCD9E8D57, 2**32),
        )
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def words(count, key, counter, step=1):
    return np.array([block(key, counter + at // 4 * step)[at % 4] for at in range(count)])


def uniform(count, key, counter, bits=23):
    return words(count, key, counter) % 2**bits / 2**bits


def normal(count, key, counter, dtype=f32):
    pairs = uniform(count, key, counter).reshape(-1, 2)
    values = [
        math.sqrt(-2 * math.log(u)) * f(2 * math.pi * v) for u, v in pairs for f in (math.sin, math.cos)
    ]
    return np.array(values).astype(dtype).astype(f64)


def truncated(count, counter):
    groups = (normal(16, 7, counter + 256 * group) for group in range(count // 4 + 1))
    return np.concatenate([values[abs(values) < 2][:4] for values in groups])[:count]


FIRSTS = np.array([block(7, 2 + (thread << 64))[0] for thread in range(6)]).reshape(2, 3)
SHAPE, SEED, OFFSET = np.int32([2, 3]), np.int64(7), np.int64(8)
STATE, COUNTER = [np.uint64([7]), np.uint64([2**64 - 1, 5]), np.int32(1)], 6 * 2**64 - 1
SEEDS, START = {"seed": 7, "seed2": 5}, 5 << 64
FLOAT = {"dtype": DataType.DT_FLOAT}
NORMALS = normal(40, 7, START)

CASES = [
    *(
        Case(
            "StatelessRandomUniformV2",
            [SHAPE, *STATE],
            lambda *_, bits=bits: uniform(6, 7, COUNTER, bits).reshape(2, 3),
            attrs={"dtype": declared},
            types=(dtype,),
            rtol=0,
            note=f"{bits} bits",
        )
        for declared, dtype, bits in [
            (DataType.DT_FLOAT, f32, 23),
            (DataType.DT_FLOAT16, f16, 10),
            (DataType.DT_BF16, bf16, 7),
        ]
    ),
    Case(
        "StatelessRandomNormalV2",
        [SHAPE, *STATE],
        lambda *_: normal(6, 7, COUNTER, f16).reshape(2, 3),
        attrs={"dtype": DataType.DT_FLOAT16},
        types=(f16,),
    ),
    Case("RandomUniform", [SHAPE], lambda _: uniform(6, 7, START).reshape(2, 3), attrs=FLOAT | SEEDS),
    Case("RandomStandardNormal", [np.int32([5])], lambda _: NORMALS[:5], attrs=FLOAT | SEEDS),
    Case("TruncatedNormal", [np.int32([30])], lambda _: truncated(30, START), attrs=SEEDS),
    *(
        Case(
            op,
            [SHAPE, np.int64([512])],
            lambda *_, draw=draw: [draw(6, 7, START + 512).reshape(2, 3), np.int64([2048])],
            attrs={"dtype": 0} | SEEDS,
        )
        for op, draw in [("RandomUniformV2", uniform), ("RandomStandardNormalV2", normal)]
    ),
    Case(
        "StatelessBernoulli",
        [SHAPE, f32(0.5), SEED, OFFSET],
        lambda *_: (words(6, 7, 2, 2**64) < 2**31).astype(f64).reshape(2, 3),
    ),
    Case("StatelessTruncatedNormalV2", [np.int32([70]), *STATE], lambda *_: truncated(70, COUNTER)),
    Case(
        "TruncatedNormalV2",
        [np.int32([6]), np.int64([-5])],
        lambda *_: [truncated(6, START), np.int64([1536])],
        attrs=SEEDS,
    ),
    Case(
        "RandomUniformIntV2",
        [np.int32([5]), np.int32(-3), np.int32(7), np.int64([0])],
        [np.int32(words(5, 7, START) % 10 - 3), np.int64([1280])],
        attrs=SEEDS,
    ),
    Case(
        "RandomUniformIntV2",
        [np.int32([1]), np.int64(0), np.int64(2**40), np.int64([0])],
        [np.int64([block(7, START)[0] + block(7, START)[1] % 256 * 2**32]), np.int64([256])],
        attrs=SEEDS,
        note="two words",
    ),
    Case("StatelessRandom", [SHAPE, SEED, OFFSET, np.int64(-2), np.int64(3)], np.int32(FIRSTS % 5 - 2)),
    Case(
        "StatelessRandom",
        [SHAPE, SEED, OFFSET],
        np.uint8(FIRSTS % 256),
        attrs={"dtype": DataType.DT_UINT8},
        note="whole type",
    ),
    Case(
        "StatelessRandom",
        [np.int32([1]), SEED, OFFSET, None, np.int64(2**33)],
        np.int64([block(7, 2)[0] % 2 * 2**32 + block(7, 2)[1]]),
        attrs={"dtype": DataType.DT_INT64},
        note="two words",
    ),
    Case(
        "StatelessUniform",
        [SHAPE, SEED, OFFSET, f64(-1), f64(3)],
        lambda *_: f64(f32(4 * f64(f32((FIRSTS + 0.5) / 2**32)) - 1)),
        types=(f32,),
    ),
    Refusal("StatelessRandom", [SHAPE, SEED, OFFSET, np.int64(3), np.int64(3)], "from 3 up to 3 is empty"),
    Refusal("StatelessUniform", [SHAPE, SEED, OFFSET, f64(1), f64(0)], "two numbers in order"),
    Refusal("StatelessRandomUniformV2", [SHAPE, *STATE[:2], np.int32(2)], "alg is 2"),
]
