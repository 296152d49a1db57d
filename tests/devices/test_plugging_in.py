"""A device written against the public interface alone."""

import numpy as np
import pytest

import ge
from ge import op


class Sevenfold(ge.Device):
    """Turns Identity into TensorMove, which it runs on a kernel of its own."""

    def passes(self):
        def rename(graph):
            for node in graph.get_all_nodes():
                if node.type == "Identity":
                    node.type = "TensorMove"
            return graph

        return [rename]

    def kernel(self, site, default):
        return (lambda x: [x * 7]) if site.node.type == "TensorMove" else default


def test_a_registered_device_supplies_passes_and_kernels(monkeypatch):
    ge.register_device("sevenfold", Sevenfold)
    x = op.Data("x")
    graph = ge.Graph().set_inputs([x]).set_outputs([op.Identity().set_input_x(x)])
    inputs = [np.float32([1, 2])]
    assert ge.run(graph, inputs)[0].data == [1, 2]
    assert ge.run(graph, inputs, {"ge.run.device": "sevenfold"})[0].data == [7, 14]
    monkeypatch.setenv("GE_RUN_DEVICE", "sevenfold")
    assert ge.run(graph, inputs)[0].data == [7, 14]
    assert ge.run(graph, inputs, {"ge.run.device": "numpy"})[0].data == [1, 2]


def test_the_built_in_devices_keep_their_names():
    with pytest.raises(ge.GeError, match="built in"):
        ge.register_device("numpy", Sevenfold)
