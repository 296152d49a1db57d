"""Files in a device's layouts and types are compared as logical tensors."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.accuracy.reading import logical
from tests import dumps
from tests.build import apply, const, data, graph
from tests.dumps import (
    NC1HWC0,
    NCHW,
    NHWC,
    container,
    dump_all,
    fractal_nz,
    nc1hwc0,
    tensor,
    values,
    write,
)

from ..test_pairing import X, Y, verdicts

IMAGE = values(2, 19, 3, 4, dtype="float16")
NHWC_IMAGE = IMAGE.transpose(0, 2, 3, 1)


@pytest.mark.parametrize(
    ("name", "content", "golden"),
    [
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0, IMAGE.shape)]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0)]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0, NHWC_IMAGE.shape)]), NHWC_IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(NHWC_IMAGE, NHWC, IMAGE.shape, ("c", 0, NCHW))]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(X.reshape(1, 6, 1, 1), NCHW, [6])]), X.reshape(6)),
        ("MatMul.c.1.1", container("c", [tensor(fractal_nz(X), dumps.FRACTAL_NZ, X.shape)]), X),
        ("Conv.c.1.1.1.4.0.0.0", container("c", [X]), X),
        ("Conv.c.1.1.1.output.0.npy", X, X),
        ("Conv.c.1.1.1.output.0.2x3.npy", X, X),
        ("Conv.c.1.1.1.output.0.NC1HWC0.npy", nc1hwc0(IMAGE), IMAGE),
        ("Conv.c.1.1.1.output.0.6.float16.ND.bin", X.astype("float16"), X),
        ("Conv.c.1.1.1.output.0.768.float16.NC1HWC0.bin", nc1hwc0(IMAGE), IMAGE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_device_files_are_compared_as_logical_tensors(tmp_path, name, content, golden):
    write(tmp_path / "npu" / name, content)
    write(tmp_path / "golden" / "c.0.1700000000.npy", golden)
    assert verdicts(ge.compare(tmp_path / "npu", tmp_path / "golden")) == {"c:0": True}
    assert verdicts(ge.compare(tmp_path / "golden", tmp_path / "npu")) == {"c:0": True}
    write(tmp_path / "golden" / "c.0.1700000000.npy", golden[::-1])
    assert verdicts(ge.compare(tmp_path / "npu", tmp_path / "golden")) == {"c:0": False}


def test_the_default_format_of_a_container_does_not_excuse_swapped_axes(tmp_path):
    file = write(tmp_path / "Conv.c.1.1.1", container("c", [tensor(IMAGE, NCHW)]))
    assert not ge.compare(file, NHWC_IMAGE).passed


@pytest.mark.parametrize("shape", [None, "2,19,3,4", "2x2x3x4x16"])
def test_an_element_is_named_by_logical_index_and_by_offset_in_its_file(tmp_path, shape):
    stored = nc1hwc0(IMAGE)
    stored[1, 1, 2, 3, 2], stored[0, 1, 0, 0, 15] = 99, np.nan  # the second is padding
    files = write(tmp_path / "a.bin", stored), write(tmp_path / "g.npy", np.asfortranarray(IMAGE))
    (worst,) = ge.compare(*files, format="NC1HWC0", shape=shape).tensors[0].verdict.worst
    assert worst.position == (1, 18, 2, 3)
    for file, offset, value in zip(files, worst[3:], (99, IMAGE[1, 18, 2, 3]), strict=True):
        assert np.fromfile(file, "float16", 1, offset=offset)[0] == value


def test_the_format_describes_the_actual_of_two_bare_files(tmp_path):
    described = {"dtype": "half", "shape": IMAGE.shape, "format": "NC1HWC0"}
    blocked = write(tmp_path / "a.bin", nc1hwc0(IMAGE))
    assert ge.compare(blocked, write(tmp_path / "g.bin", IMAGE), **described).passed
    assert ge.compare(blocked, write(tmp_path / "g.bin", nc1hwc0(IMAGE)), **described).passed
    assert ge.compare(write(tmp_path / "a.bin", NHWC_IMAGE.copy()), IMAGE, format="NHWC").passed


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_bits_in_an_npz_are_read_as_the_partners_bfloat16(tmp_path, save):
    y = Y.astype(ml_dtypes.bfloat16)
    save(tmp_path / "io.npz", output_0=y.view("uint16"), output_1=y)
    assert ge.compare([y, y], tmp_path / "io.npz").passed
    assert ge.compare(tmp_path / "io.npz", [y, y]).passed
    assert not ge.compare([y * 2, y], tmp_path / "io.npz").passed


def test_large_files_in_any_layout_take_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(logical, "_READ_BYTES", 1 << 18)
    monkeypatch.setattr(logical, "_GATHER", logical.BLOCK)
    matrix = values(1200, 1500)
    actual = write(tmp_path / "a.bin", fractal_nz(matrix))
    matrix[1199, 5] += 1
    seen = []
    for golden in (matrix, np.asfortranarray(matrix)):
        write(tmp_path / "g.npy", golden)
        tracemalloc.start()
        comparison = ge.compare(
            actual, tmp_path / "g.npy", format="FRACTAL_NZ", progress=lambda *at: seen.append(at)
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert [element.position for element in comparison.tensors[0].verdict.worst] == [(1199, 5)]
        assert peak < matrix.nbytes
        assert seen[-1] == (matrix.size, matrix.size)


def test_the_npu_device_is_judged_node_by_node_in_its_own_types(tmp_path):
    x = data("x", [5, 20])
    net = graph([x], [apply("MatMul", x, const(values(20, 7)), name="product")])
    golden = dump_all(tmp_path / "golden", net, [values(5, 20)], float64="1")
    comparison = ge.compare(dump_all(tmp_path / "npu", net, [values(5, 20)], device="npu"), golden)
    (row,) = (row for row in comparison.tensors if row.name == "product:0")
    assert (row.passed, row.actual[2:]) == (True, ("float16", (5, 7), "FRACTAL_NZ"))


def test_a_blocked_input_has_the_axis_order_of_its_operators_output(tmp_path):
    x = data("x", [1, 4, 4, 4])
    pool = apply("MaxPool", x, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="SAME", data_format="NHWC")
    again = apply(
        "MaxPool", pool, name="again", ksize=[1] * 4, strides=[1] * 4, padding="SAME", data_format="NHWC"
    )
    for device in ("npu", "numpy"):
        (tmp_path / device).mkdir()
        dump = {
            "ge.exec.enableDump": "1",
            "ge.exec.dumpPath": str(tmp_path / device),
            "ge.exec.dumpMode": "all",
        }
        feed = np.arange(64, dtype=np.float32).reshape(1, 4, 4, 4)
        ge.run(graph([x], [again]), [feed], {**dump, "ge.run.device": device})
    verdicts = {each.name: each.passed for each in ge.compare(tmp_path / "npu", tmp_path / "numpy").tensors}
    assert verdicts["again:input:0"]
    assert all(verdicts.values())
