import random as draws
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ge
from ge import GeError, Placement, Tensor, format_tensor, op
from ge.compiler.inference import Inference
from ge.devices.npu import Traffic, count_traffic
from ge.devices.npu.config import Config
from ge.devices.npu.runtime.arena import Footprint
from ge.session.runner import Runner
from tests.build import apply, const, data, desc, graph
from tests.ops.case import f16, f32, random

from ..running import ORIGIN, compiled, options, run


def chain(length, size=100):
    x = y = data("x", [size], "float16")
    for _ in range(length):
        y = apply("Neg", y)
    return graph([x], [y])


def measured(subject, more=(), **short):
    result = compiled(subject, more, **short)
    return Footprint.of(result, Inference().visit(result), Config.of(options(more, **short)))


def test_sizes_follow_the_rules_of_ge():
    x, state = data("x", [100], "float16"), op.Variable("v").update_output_desc_y(desc([256], "float16"))
    subject = graph([x], [apply("Neg", apply("Add", x, const(np.ones(100, f16)))), apply("Neg", state)])
    found = measured(subject)
    assert (found.weight_bytes, found.feature_map_bytes, found.variable_bytes) == (512, 512, 1024 + 1024)
    assert found.input_output_bytes == 256 + 256 + 544
    assert measured(subject, soc="Ascend950PR_9599").input_output_bytes == 224 + 224 + 512


def test_blocks_are_reused_unless_that_is_disabled():
    assert measured(chain(9)).feature_map_bytes == 2 * 512
    assert measured(chain(9), {"ge.exec.disableReuseMemory": "1"}).feature_map_bytes == 8 * 512


def test_intermediates_really_lie_in_the_arena():
    addresses = []
    watcher = lambda node: addresses.append(node.outputs[0].ctypes.data)  # noqa: E731
    Runner(chain(5), options()).run([np.ones(100, f16)], [watcher])
    assert [address - addresses[1] for address in addresses[1:5]] == [0, 512, 0, 512]
    assert addresses[1] % 512 == 0


@pytest.mark.parametrize("seed", range(10))
def test_reuse_never_overwrites_a_live_tensor(seed):
    draw, x = draws.Random(seed), data("x", [200], "int32")
    made = [(x, 200)]
    for _ in range(40):
        (a, size), (b, other) = draw.choice(made), draw.choice(made)
        if size == other:
            made.append((apply(draw.choice(["Add", "Sub"]), a, b), size))
        elif draw.random() < 0.5:
            made.append((apply("Identity", a), size))
        if size + other < 2000:
            made.append((apply("ConcatD", [b, a], concat_dim=0), size + other))
    subject, values = graph([x], [y for y, _ in draw.sample(made, 8)]), random(200, dtype=np.int32, high=99)
    for found, expected in zip(run(subject, [values])[0], ge.run(subject, [values]), strict=True):
        np.testing.assert_array_equal(found, expected.numpy())


def test_a_loop_carries_its_values_past_the_reuse_of_its_arena():
    counter, a, b = data("i", [], "int32"), data("a", [1]), data("b", [1])
    body = graph([counter, a, b], [b, apply("Identity", apply("Add", a, b))], "body")
    x, bounds = data("x", [1]), (const(np.int32(n)) for n in (0, 9, 1))
    loop = apply("For", *bounds, [apply("Abs", x), apply("Relu", x)], outputs=2).set_subgraph_body(body)
    assert run(graph([x], [apply("Add", apply("Neg", apply("Neg", x)), loop)]), [f32([1])])[0][0].item() == 56


def test_runs_in_several_threads_have_arenas_of_their_own():
    with ge.Session(options()) as session, ThreadPoolExecutor(4) as pool:
        session.add_graph(0, chain(20, 5000))
        results = pool.map(lambda n: session.run_graph(0, [np.full(5000, n, f16)])[0], range(16))
        assert [set(y.data) for y in results] == [{n} for n in range(16)]


def test_a_graph_that_does_not_fit_is_refused_with_the_numbers():
    with pytest.raises(GeError, match=r"needs 1,536 bytes .*1,024 of feature maps.*memoryLimit is 1,535"):
        run(chain(3), [np.ones(100, f16)], {"ge.run.memoryLimit": "1535"})
    x = data("x", [1], "float16")
    huge = apply("ReduceSum", apply("Tile", x, const(np.int64([2 * 10**10]))), const(np.int64([0])))
    with pytest.raises(GeError, match=r"needs 40,000,001,\d+ bytes .* Ascend310P3 has 24,000,000,000"):
        run(graph([x], [huge]), [f16([1])], soc="Ascend310P3")


def test_a_tensor_moves_each_way_by_a_copy():
    values = f32([1, 2])
    with count_traffic() as traffic:
        tensor = Tensor(values).to_device()
        values[0] = tensor.numpy()[1] = 9
        assert tensor.placement is Placement.PLACEMENT_DEVICE
        assert tensor.to_host() is tensor
    assert (tensor.placement, tensor.data, traffic) == (Placement.PLACEMENT_HOST, [1, 2], Traffic(8, 16))


def test_a_device_tensor_feeds_the_next_run_without_a_copy():
    with ge.Session(options({"ge.run.outputPlacement": "device"})) as session, count_traffic() as traffic:
        session.add_graph(0, chain(3))
        first = session.run_graph(0, [np.arange(100, dtype=f16)])
        (second,) = session.run_graph(0, first)
        assert traffic == Traffic(to_device=200)
        assert (format_tensor(first[0], 3), format_tensor(second, 2)) == ("-0.0 -1.0 -2.0", "0.0 1.0")
        assert traffic == Traffic(to_device=200, to_host=10)


def test_printing_a_blocked_device_tensor_copies_no_padding():
    x = data("x", [2, 3])
    subject = graph([x], [apply("TransData", x, src_format="ND", dst_format="FRACTAL_NZ")])
    (y,) = ge.run(subject, [f32([[1, 2, 3], [4, 5, 6]])], options({"ge.run.outputPlacement": "device"}))
    with count_traffic() as traffic:
        assert (y.shape, format_tensor(y, cols=2), traffic.to_host) == (
            [1, 1, 16, 16],
            "1.0 2.0\n4.0 5.0",
            16,
        )


@pytest.mark.parametrize("placement", Placement)
def test_refdata_is_written_back_wherever_it_lies(placement):
    state, given = data("state", [1], type="RefData"), Tensor([1], placement=placement)
    run(graph([state], [apply("AssignAdd", state, const(f32([2])))]), [given], mode=ORIGIN)
    assert given.data == [3]
