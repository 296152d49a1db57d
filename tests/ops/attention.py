"""Attention, rotation and caches as textbooks write them: the cases' expected values."""

import numpy as np

from ge.registry import catalog

from .case import Case, Refusal


def _positional(op, inputs):
    ports = catalog.require(op).inputs
    assert inputs.keys() <= {port.name for port in ports}
    given = [inputs.get(port.name) for port in ports]
    is_list = [port.kind == "dynamic" for port in ports]
    return [[x] if wraps and not isinstance(x, list) else x for x, wraps in zip(given, is_list, strict=True)]


def named_case(op, inputs, formula, note="", attrs=None, **details):
    """A case whose inputs, and whose formula's, go by name. The formula may leave some out."""

    def by_position(*arrays):
        names = (port.name for port in catalog.require(op).inputs)
        given = {name: x for name, x in zip(names, arrays, strict=True) if name in inputs}
        is_wrapped = {name: isinstance(given[name], list) > isinstance(x, list) for name, x in inputs.items()}
        return formula(**{name: x[0] if is_wrapped[name] else x for name, x in given.items()})

    return Case(op, _positional(op, inputs), by_position, attrs=attrs or {}, note=note, **details)


def named_refusal(op, inputs, message, attrs=None):
    return Refusal(op, _positional(op, inputs), message, attrs=attrs or {})


def attention(q, k, v, scale, sees=lambda i, j: True):
    """One sequence, row by row: the output [S, N, D], and the largest score and the sum of each softmax."""
    output = np.zeros((*q.shape[:2], v.shape[2]))
    maximum, total = np.full(q.shape[:2], -np.inf), np.zeros(q.shape[:2])
    for i, head in np.ndindex(q.shape[:2]):
        shared = head * k.shape[1] // q.shape[1]
        if seen := [j for j in range(len(k)) if sees(i, j)]:
            scores = scale * (k[seen, shared] @ q[i, head])
            weights = np.exp(scores - scores.max())
            output[i, head] = weights @ v[seen, shared] / weights.sum()
            maximum[i, head], total[i, head] = scores.max(), weights.sum()
    return output, maximum, total


def padded(rows, length, fill=0):
    return np.concatenate([rows, np.full((length - len(rows), *rows.shape[1:]), fill, float)])


def from_blocks(cache, blocks, length):
    """The first tokens in these blocks of a cache [blocks, block size, ...]."""
    size = cache.shape[1]
    return np.array([cache[blocks[j // size], j % size] for j in range(length)]).reshape(
        length, *cache.shape[2:]
    )


def written(cache, slots, rows, chunk=None):
    """A cache [blocks, block size, ...] after writes, element by element. `chunk` asks for NZ order."""
    size, width = cache.shape[1], cache[0, 0].size
    memory = cache.flatten()
    for slot, row in zip(np.ravel(slots), rows.reshape(-1, width), strict=True):
        block, offset = divmod(slot, size)
        for w in range(width if slot >= 0 else 0):
            within = (w // chunk * size + offset) * chunk + w % chunk if chunk else offset * width + w
            memory[block * size * width + within] = row[w]
    return memory.reshape(cache.shape)


def rotated(x, cos, sin, pairs):
    """Rotate each pair of positions along the last axis."""
    y = x * cos
    for a, b in pairs:
        y[..., a] -= x[..., b] * sin[..., a]
        y[..., b] += x[..., a] * sin[..., b]
    return y


def by_halves(x, cos, sin):
    half = x.shape[-1] // 2
    return rotated(x, cos, sin, [(at, at + half) for at in range(half)])


def evens_first(x, cos, sin):
    return by_halves(x[..., sorted(range(x.shape[-1]), key=lambda at: at % 2)], cos, sin)


def rms(x, gamma):
    return x / np.sqrt(np.mean(x**2, -1, keepdims=True) + float(np.float32(1e-5))) * gamma


def q8(x):
    return np.clip(np.rint(x), -128, 127).astype(np.int8)
