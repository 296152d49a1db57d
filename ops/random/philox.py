"""The Philox4x32-10 generator of Salmon et al. (2011), and the floats that are made from its words."""

import math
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
COUNTERS_PER_VALUE = 256  # what is reserved for a draw that may need any number of them
_BLOCK_THREADS, _MOST_BLOCKS = 256, 624  # the grid of the GPU whose PyTorch streams the device reproduces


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
        return cast(_box_muller(self.uniform(count + count % 2, dtypes.widened(dtype)))[:count], dtype)

    def truncated_normal(self, count: int, dtype: DataType) -> Array:
        """Those within (-2, 2). Each four values have counters of their own, and are the first that fit."""
        starts, tries = np.arange(-(-count // 4))[:, None] * COUNTERS_PER_VALUE, 2
        groups, left = np.empty((len(starts), 4)), np.arange(len(starts))
        while left.size:
            values = _box_muller(self.blocks(starts[left] + np.arange(tries)) % 2**23 / 2**23)
            is_far = np.abs(values := values.reshape(len(left), -1)) >= 2
            groups[left] = np.take_along_axis(values, np.argsort(is_far, kind="stable")[:, :4], 1)
            left, tries = left[(~is_far).sum(1) < 4], tries + 1
        return cast(groups.ravel()[:count], dtype)

    def strided_words(self, count: int, *, paired: bool = False) -> Array:
        """Words as PyTorch's threads draw them, one element after another. `paired` makes each of two."""
        turns, lanes = np.divmod(np.arange(count), _thread_count(count))
        steps, parts = np.divmod(turns, 2 if paired else 4)
        words = self.blocks(steps, lanes)
        return np.asarray(
            (words[:, 0::2] << 32 | words[:, 1::2] if paired else words)[np.arange(count), parts]
        )

    def runs_of_words(self, count: int, longest: int) -> Array:
        """Words as drawn if each thread takes a run of elements, whose length must divide `count`."""
        if (run := math.gcd(count, longest)) == 1:
            return self.strided_words(count)
        turns, lanes = np.divmod(np.arange(count // run)[:, None], _thread_count(count))
        blocks = -(-run // 4)
        return self.blocks(turns * blocks + np.arange(blocks), lanes).reshape(-1, 4 * blocks)[:, :run].ravel()


def _thread_count(count: int) -> int:
    return _BLOCK_THREADS * min(max(-(-count // _BLOCK_THREADS), 1), _MOST_BLOCKS)


def _box_muller(uniform: Array) -> Array:
    pairs = uniform.astype(np.float64).reshape(-1, 2)
    radius, angle = np.sqrt(-2 * np.log(np.maximum(pairs[:, 0], 1e-7))), 2 * np.pi * pairs[:, 1]
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1).ravel()


def centred(words: Array) -> Array:
    """Each word as the float32 in the middle of its share of (0, 1), which a probability is compared with."""
    return np.asarray((words + 0.5) / 2**32, np.float32)


def integers(array: Array, name: str, count: int = 1) -> list[int]:
    """The entries of an input that holds a seed or a counter."""
    if array.size != count:
        raise GeError(f"{name} has {array.size} elements, but needs {count}")
    return [int(entry) for entry in array.flat]


def integer(array: Array, name: str) -> int:
    return integers(array, name)[0]


def from_attributes(site: Site) -> Stream:
    """The stream of `seed` and `seed2`. If both are 0 a device picks any, and here the node's name does."""
    seed, seed2 = site.attrs["seed"], site.attrs["seed2"]
    return Stream(seed, 0, seed2) if seed or seed2 else Stream(zlib.crc32(site.node.name.encode()))


def from_inputs(seed: Array, offset: Array) -> Stream:
    """The stream of a PyTorch generator, whose offset counts words."""
    return Stream(integer(seed, "seed"), -(-(integer(offset, "offset") % 2**64) // 4))
