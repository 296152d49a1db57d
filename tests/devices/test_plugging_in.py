"""Devices that users write."""

import numpy as np
import pytest

import ge
from ge import op
from ge.devices.npu import NpuDevice

from ..build import apply, data, graph


class Sevenfold(ge.Device):
    """Turns Identity into TensorMove, which it runs on a kernel of its own."""

    def passes(self):
        def rename(compiled):
            for node in compiled.get_all_nodes():
                if node.type == "Identity":
                    node.type = "TensorMove"
            return compiled

        return [rename]

    def kernel(self, site, default):
        return (lambda x: [x * 7]) if site.node.type == "TensorMove" else default


def test_a_registered_device_supplies_passes_and_kernels(monkeypatch):
    ge.register_device("sevenfold", Sevenfold)
    x = op.Data("x")
    built = ge.Graph().set_inputs([x]).set_outputs([op.Identity().set_input_x(x)])
    inputs = [np.float32([1, 2])]
    assert ge.run(built, inputs)[0].data == [1, 2]
    assert ge.run(built, inputs, {"ge.run.device": "sevenfold"})[0].data == [7, 14]
    monkeypatch.setenv("GE_RUN_DEVICE", "sevenfold")
    assert ge.run(built, inputs)[0].data == [7, 14]
    assert ge.run(built, inputs, {"ge.run.device": "numpy"})[0].data == [1, 2]


def test_the_built_in_devices_keep_their_names():
    with pytest.raises(ge.GeError, match="built in"):
        ge.register_device("numpy", Sevenfold)


def test_a_subclass_of_the_npu_device_wraps_the_kernels_of_the_chip():
    class DoublesSquares(NpuDevice):
        def kernel(self, site, default):
            return (lambda x: [default(x)[0] * 2]) if site.node.type == "Square" else default

    ge.register_device("doubles", DoublesSquares)
    x = data("x", [1])
    (y,) = ge.run(graph([x], [apply("Square", x)]), [np.float32([1.1])], {"ge.run.device": "doubles"})
    assert y.data == [2 * float(np.float16(1.1) * np.float16(1.1))]
