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
    Case("TruncatedNormal", [np.int32([30])], lambda _: NORMALS[abs(NORMALS) < 2][:30], attrs=SEEDS),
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
    Case("StatelessRandperm", [np.int64(6), SEED, OFFSET], np.argsort(words(12, 7, 2)[::2] % 2**20)),
    Case(
        "MultinomialWithReplacement",
        [f32([[0, 3, 0], [0, 0, 1]]), SEED, OFFSET],
        np.int64([[1, 1], [2, 2]]),
        attrs={"numsamples": 2, "replacement": True},
    ),
    Case(
        "MultinomialWithReplacement",
        [f32([1e-20, 0, 1]), SEED, OFFSET],
        np.int64([2, 0]),
        attrs={"numsamples": 2},
        note="without",
    ),
    Case("Multinomial", [f32([[-np.inf, 900, 0]]), np.int32(2)], np.int64([[1, 1]])),
    Refusal("StatelessRandomUniformV2", [SHAPE, *STATE[:2], np.int32(2)], "alg is 2"),
    Refusal(
        "MultinomialWithReplacement", [f32([1, -1]), SEED, OFFSET], "not negative", attrs={"numsamples": 1}
    ),
]
