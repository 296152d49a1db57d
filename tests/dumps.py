"""Dumps for tests. The containers and layouts are written from their descriptions, not by ge-run."""

import numpy as np

from ge.session.dumping import RunDump
from ge.session.runner import Runner
from tests.build import apply, const, data, graph

TYPE_NUMBERS = {"float32": 1, "float16": 2, "int8": 3, "int32": 7, "int64": 8, "bool": 11, "float64": 12}
NCHW, NHWC, ND, NC1HWC0, FRACTAL_NZ = 0, 1, 2, 3, 29


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One protobuf field: a varint, or bytes with their length."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def tensor(array, format=ND, origin_shape=None, original=None, padding=0):
    """`original` is a node's name, its port and its format."""
    return {"array": array, "format": format, "shape": origin_shape, "original": original, "padding": padding}


def container(name, outputs, inputs=()):
    header, payload = field(1, "2.0") + field(2, 1700000000) + field(6, name), b""
    for number, size_field, origin_field, tensors in ((4, 5, 6, inputs), (3, 6, 7, outputs)):
        for each in tensors:
            each = each if isinstance(each, dict) else tensor(each)
            array = each["array"]
            stored = array.tobytes() + b"\xff" * each["padding"]
            entry = field(1, TYPE_NUMBERS[array.dtype.name]) + field(2, each["format"])
            entry += field(3, _shape(array.shape)) + field(size_field, len(stored))
            if each["shape"] is not None:
                entry += field(origin_field, _shape(each["shape"]))
            if each["original"] is not None:
                node, port, format = each["original"]
                entry += field(4, field(1, node) + field(2, port) + field(4, format))
            header, payload = header + field(number, entry), payload + stored
    return len(header).to_bytes(8, "little") + header + payload


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        content.tofile(path)
    return path


def nc1hwc0(nchw):
    n, c, h, w = nchw.shape
    stored = np.zeros((n, -(-c // 16), h, w, 16), nchw.dtype)
    for channel in range(c):
        stored[:, channel // 16, :, :, channel % 16] = nchw[:, channel]
    return stored


def fractal_nz(matrix):
    m, k = matrix.shape
    padded = np.pad(matrix, [(0, -m % 16), (0, -k % 16)])
    return np.ascontiguousarray(padded.reshape(-(-m // 16), 16, -(-k // 16), 16).transpose(2, 0, 1, 3))


def values(*shape, dtype="float32", seed=0):
    return (np.random.default_rng(seed).random(shape) + 0.5).astype(dtype)


def chain(name="net", shape=(2, 3), names=("twice", "square")):
    """A graph of (2 * x) ** 2."""
    x = data("x", shape)
    twice = apply("Mul", x, const(2, "float32", "two"), name=names[0])
    return graph([x], [apply("Square", twice, name=names[1])], name)


def dump_all(folder, graph, inputs, **options):
    runner = Runner(
        graph, {f"ge.run.{key}": value for key, value in options.items()}, observed=lambda node: True
    )
    with RunDump(folder, graph, runner.options) as dump:
        dump.finish(inputs, runner.run(inputs, [dump.watch]))
    return folder


def _shape(dims):
    return field(1, b"".join(map(varint, dims)))
