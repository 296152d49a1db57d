"""torchair's graphs on ge-run: shapes, updates in place, export, attention, dropout and `npu_*` calls."""

import tracemalloc

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torch_npu
import torchair

import ge
from ge.compiler.compile import Compiler

from .compiling import close, compiled


def config_with(**experimental):
    config = torchair.CompilerConfig()
    for name, value in experimental.items():
        setattr(config.experimental_config, name, value)
    return config


def test_one_dynamic_graph_serves_every_size(tmp_path):
    def function(x, factor):
        return (x.t() * factor).reshape(-1)[: x.shape[0]]

    ge.pytorch.enable(output="saved")
    run = compiled(function, dynamic=True)
    for rows in (3, 5, 9):
        close(run(x := torch.randn(rows, 2).npu(), rows + 1), function(x, rows + 1))
    assert len(list(tmp_path.glob("saved/*"))) == 1


def test_a_growing_cache_and_a_changing_float_are_not_compiled_each_time(monkeypatch):
    def step(cache, new, weight, factor):
        cache = torch.cat([cache, new @ weight.t()])
        return cache, (cache.sum(0, keepdim=True) @ weight.t()) * factor

    compilations, original = [], Compiler.compile
    monkeypatch.setattr(Compiler, "compile", lambda *given: compilations.append(1) or original(*given))
    run, cache, weight = compiled(step, dynamic=True), torch.randn(2, 4).npu(), torch.randn(4, 4).npu()
    for index in range(12):
        arguments = cache, torch.randn(1, 4).npu(), weight, 0.5 + index
        close(actual := run(*arguments), step(*arguments), 1e-4)
        cache = actual[0]
    assert len(compilations) <= 5


def test_gears():
    run, x = compiled(lambda x: x * 2, dynamic=None), torch.ones(2, 3).npu()
    torchair.inference.set_dim_gears(x, {0: [2, 4]})
    assert (run(x).sum(), run(torch.ones(4, 3).npu()).sum()) == (12, 24)


@pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float64, torch.int32, torch.complex64]
)
def test_types_and_strides_cross(dtype):
    x = torch.arange(6).reshape(2, 3).to(dtype).npu()
    close(compiled(lambda x, y: x + y)(x.t(), x[0, 1]), x.t() + 1)


@pytest.mark.parametrize("ref_data", [False, True])
def test_inputs_are_updated_in_place(ref_data):
    def step(x, y):
        x.add_(1)
        y[1] = x[0]
        return x * 2

    x, base = torch.zeros(2).npu(), torch.zeros(2, 2).npu()
    run = compiled(step, config_with(enable_ref_data=ref_data))
    first, second = run(x, base[:, 0]), run(x, base[:, 0])
    assert [each.tolist() for each in (first, second, x, base)] == [[2, 2], [4, 4], [2, 2], [[0, 0], [2, 0]]]


def allocated_by(function, *arguments):
    function(*arguments)
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ref_data", [False, True])
def test_a_cache_is_written_without_a_copy(ref_data):
    def step(cache, position, new):
        torch_npu.scatter_update_(cache, position, new, -2)
        return new + 1

    cache, new = torch.zeros(1, 2, 8192, 32).npu(), torch.randn(1, 2, 1, 32).npu()
    run = compiled(step, config_with(enable_ref_data=ref_data))
    assert allocated_by(run, cache, torch.tensor([5]).npu(), new) < cache.nbytes / 4
    close(cache[:, :, 5:6], new)
    assert cache.count_nonzero() == new.numel()


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.filterwarnings("ignore:When enable frozen_parameter")
@torch.no_grad()
def test_weights_are_read_where_they_are(frozen):
    layer, x = torch.nn.Linear(1024, 1024).npu(), torch.randn(1, 1024).npu()
    run = compiled(layer, config_with(frozen_parameter=frozen))
    assert allocated_by(run, x) < layer.weight.nbytes / 4
    layer.weight.mul_(2)
    close(run(x), layer(x))


def test_an_exported_graph_runs_by_itself():
    layer, x = torch.nn.Linear(3, 2).npu(), torch.randn(4, 3).npu()
    torchair.dynamo_export(x, model=layer, export_path="out", export_name="layer")
    (result,) = ge.run(ge.load("out/layer.air"), [x.numpy()])
    np.testing.assert_allclose(result.numpy(), layer(x).detach(), atol=1e-6)


HIDDEN_ROW = torch.tensor([[1, 1, 0, 0], [0, 0, 0, 0], [1, 0, 1, 1]]).bool()


@pytest.mark.parametrize(
    "keywords",
    [
        {"is_causal": True, "scale": 0.3},
        {"attn_mask": HIDDEN_ROW},
        {"attn_mask": HIDDEN_ROW.log() + torch.arange(4)},
        {"enable_gqa": True},
    ],
    ids=["causal", "bool", "float", "grouped"],
)
def test_attention_and_its_gradients(keywords):
    def attend(*tensors):
        return F.scaled_dot_product_attention(*tensors, **keywords)

    shapes = [(2, 4, 3, 8), *[(2, 2 if "enable_gqa" in keywords else 4, 4, 8)] * 2]
    tensors = [torch.randn(shape, device="npu", requires_grad=True) for shape in shapes]
    actual, expected, dy = compiled(attend)(*tensors), attend(*tensors), torch.randn(2, 4, 3, 8)
    close(actual, expected)
    close(torch.autograd.grad(actual, tensors, dy), torch.autograd.grad(expected, tensors, dy))


def test_dropout_follows_the_seed_and_its_gradient_the_mask():
    run, x = compiled(lambda x: F.dropout(x, 0.25)), torch.ones(4000, device="npu", requires_grad=True)
    first, second = run(x), run(x)
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.03)
    assert not torch.equal(first, second)
    close(torch.autograd.grad(first.sum(), x)[0], first)
    torch.manual_seed(0)
    close(run(x), first)


def rotated(x, cos, sin):
    return x * cos + torch.cat([-x[..., 32:], x[..., :32]], -1) * sin


NPU_CALLS = {
    "rms_norm": (
        lambda x, y, z: torch_npu.npu_rms_norm(x, y[0, 0, 0], 1e-5)[0],
        lambda x, y, z: F.rms_norm(x, [64], y[0, 0, 0], 1e-5),
    ),
    "swiglu": (lambda x, y, z: torch_npu.npu_swiglu(x), lambda x, y, z: F.silu(x[..., :32]) * x[..., 32:]),
    "gelu": (
        lambda x, y, z: torch_npu.npu_gelu(x, approximate="tanh"),
        lambda x, y, z: F.gelu(x, approximate="tanh"),
    ),
    "rotary_mul": (lambda *tensors: torch_npu.npu_rotary_mul(*tensors), rotated),
}


@pytest.mark.parametrize("name", NPU_CALLS)
def test_an_npu_call_and_its_gradients(name):
    call, formula = NPU_CALLS[name]
    tensors = [torch.randn(1, 2, 3, 64, device="npu", requires_grad=True) for _ in range(3)]
    actual, expected = compiled(call)(*tensors), formula(*tensors)
    close(actual, expected)
    dy = torch.randn_like(expected)
    close(*(torch.autograd.grad(y, tensors, dy, materialize_grads=True) for y in (actual, expected)))


def test_fused_attention_reads_a_cache_that_the_same_graph_updates():
    def decode(query, new, keys, values, position):
        torch_npu.scatter_update_(keys, position, new, -2)
        return torch_npu.npu_incre_flash_attention(
            query, keys, values, num_heads=2, input_layout="BNSD", scale_value=0.25
        )

    query, new, keys, values = (torch.randn(1, 2, rows, 16).half() for rows in (1, 1, 4, 4))
    actual = compiled(decode)(query.npu(), new.npu(), keys.npu(), values.npu(), torch.tensor([2]).npu())
    keys[:, :, 2:3] = new
    close(actual, F.scaled_dot_product_attention(query, keys, values), 2e-3)


def test_a_print_runs_each_time(capsys):
    run = compiled(lambda x: torchair.ops.npu_print("x:", x, tensor_detail=True))
    run(torch.arange(10).npu())
    run(torch.arange(10).npu() + 1)
    lines = [
        f"x: tensor([{x}], shape=[10], dtype=torch.int64)" for x in ("0 1 2 ... 7 8 9", "1 2 3 ... 8 9 10")
    ]
    assert capsys.readouterr().out.splitlines() == lines


def test_a_custom_operator_finds_its_definition_in_the_registry():
    @torch.library.custom_op("mine::leaky_relu", mutates_args=())
    def leaky_relu(x: torch.Tensor, slope: float) -> torch.Tensor:
        raise AssertionError("the graph must run, not this")

    leaky_relu.register_fake(lambda x, slope: torch.empty_like(x))
    assert compiled(lambda x: leaky_relu(x, 0.5))(torch.tensor([-2.0, 3.0]).npu()).tolist() == [-1, 3]


def test_the_npu_device_has_the_defaults_of_training_unless_the_program_chooses(monkeypatch):
    x = torch.tensor([1 + 2**-14]).npu()
    ge.pytorch.enable({"ge.run.device": "npu"})
    assert compiled(lambda x: x * 3)(x).item() == 3 + 3 * 2**-14
    monkeypatch.setattr(ge.pytorch.engine, "global_options", {})
    torch.npu.set_option({"ACL_PRECISION_MODE": "force_fp16"})
    assert compiled(lambda x: x * 2)(x).item() == 2
