"""The Philox4x32-10 generator of Salmon et al. (2011), and the floats that are made from its words."""

import zlib
from typing import NamedTuple

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry import Site

_MULTIPLIERS, _KEY_STEPS, _ROUNDS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85), 10
_WORD = 2**32 - 1


class Stream(NamedTuple):
    """A key, and the two 64-bit halves of the first counter. Negative numbers stand for their bits."""

    key: int
    low: int = 0
    high: int = 0

    def blocks(self, steps: Array, lanes: Array | int = 0) -> Array:
        """Four words for each counter that is `steps` further in its low half, and `lanes` in its high."""
        start = np.uint64(self.low % 2**64)
        low = steps.astype(np.uint64) + start
        high = np.asarray(lanes, np.uint64) + (low < start) + np.uint64(self.high % 2**64)
        a, b, c, d = low & _WORD, low >> 32, high & _WORD, high >> 32
        for turn in range(_ROUNDS):
            first, second = (((self.key >> 32 * at) + turn * _KEY_STEPS[at]) & _WORD for at in (0, 1))
            p, q = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
            a, b, c, d = (q >> 32) ^ b ^ first, q & _WORD, (p >> 32) ^ d ^ second, p & _WORD
        return np.stack([a, b, c, d], axis=-1)

    def words(self, count: int) -> Array:
        """The first words of consecutive counters."""
        return self.blocks(np.arange(-(-count // 4))).ravel()[:count]

    def uniform(self, count: int, dtype: DataType = DataType.DT_DOUBLE) -> Array:
        """Values in [0, 1), whose fraction in `dtype` is the low bits of a word, or of two for float64."""
        bits = int(dtypes.float_info(dtype).nmant)
        words = self.words(count if bits < 32 else 2 * count)
        if bits >= 32:
            words = words[0::2] << 32 | words[1::2]
        return cast((words & (2**bits - 1)) / 2**bits, dtype)

    def normal(self, count: int, dtype: DataType) -> Array:
        """Standard normal values, by the Box-Muller transform of pairs of uniform ones."""
        pairs = self.uniform(count + count % 2, dtypes.widened(dtype)).astype(np.float64).reshape(-1, 2)
        radius, angle = np.sqrt(-2 * np.log(np.maximum(pairs[:, 0], 1e-7))), 2 * np.pi * pairs[:, 1]
        return cast(np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1).ravel()[:count], dtype)


def centred(words: Array) -> Array:
    """Each word as the float32 in the middle of its share of (0, 1), which a probability is compared with."""
    return np.asarray((words + 0.5) / 2**32, np.float32)


def integers(array: Array, name: str, count: int = 1) -> list[int]:
    """The entries of an input that holds a seed or a counter."""
    if array.size != count:
        raise GeError(f"{name} has {array.size} elements, but needs {count}")
    return [int(entry) for entry in array.flat]


def from_attributes(site: Site) -> Stream:
    """The stream of `seed` and `seed2`. If both are 0 a device picks any, and here the node's name does."""
    seed, seed2 = site.attrs["seed"], site.attrs["seed2"]
    return Stream(seed, 0, seed2) if seed or seed2 else Stream(zlib.crc32(site.node.name.encode()))


def from_inputs(seed: Array, offset: Array) -> Stream:
    """The stream of a PyTorch generator, whose offset counts words."""
    return Stream(*integers(seed, "seed"), -(-(integers(offset, "offset")[0] % 2**64) // 4))
