import numpy as np
import pytest

from ge.compiler.binding import reference_kernel
from ge.compiler.inference import Inference
from ge.registry.settings import Settings
from ge.registry.tuning import tuned_kernel

from ...case import random
from ..running import graph_of

X, ROW = random(30, 40), random(40)
IDS = random(30, 40, dtype=np.int64, low=0, high=30)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Sub", [X, ROW], {}),
        ("SoftmaxV2", [X], {}),
        ("LayerNorm", [X, ROW, ROW], {"begin_norm_axis": 1}),
        ("ReduceSumD", [X], {"axes": [1]}),
        ("TransposeD", [X], {"perm": [1, 0]}),
        ("Gather", [X, IDS], {}),
        ("GatherElements", [X, IDS], {}),
        ("GetRows", [X, IDS[0]], {}),
        ("ScatterElements", [X, IDS, -X], {}),
    ],
)
def test_a_kernel_takes_the_strided_views_that_other_nodes_leave(op, inputs, attrs):
    sites = Inference(Settings("tuned")).visit(graph_of(op, inputs, **attrs)[0]).sites
    site = next(site for node, site in sites.items() if node.type == op)
    kernel = tuned_kernel(site, reference_kernel(site))
    views = [np.repeat(array.T[::-1], 2, axis=0)[::-2].T for array in inputs]
    assert not any(view.flags.c_contiguous for view in views)
    assert [y.tobytes() for y in kernel(*views)] == [y.tobytes() for y in kernel(*inputs)]
