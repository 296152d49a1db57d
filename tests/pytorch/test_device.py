"""Every way to name the device works, inside compiled code and outside it."""

import pytest
import torch
import torch_npu
import torchair

import ge

from .compiling import close, compiled

NAMINGS = {
    "method": lambda x: x.npu() + x.npu(0) - x.npu(non_blocking=True) + 1,
    "to": lambda x: x.to("npu") + x.to("npu:0", torch.float16) - x.to(device="npu") + 1,
    "object": lambda x: x.to(torch.device("npu")) + torch.ones(3, device=torch.device("npu", 0)),
    "factories": lambda x: torch.arange(3, device="npu") + torch.full((3,), 1.0, device="npu:0") + 0 * x,
    "like": lambda x: x + torch.ones_like(x, device="npu") + x.new_zeros(3, device="npu"),
    "data": lambda x: x + torch.tensor([1.0, 1.0, 1.0], device="npu"),
    "current": lambda x: (
        x.to(f"npu:{torch.npu.current_device()}").cpu() + torch.npu.is_available() * x.is_npu
    ),
}


@pytest.mark.parametrize("wrap", [lambda function: function, compiled], ids=["eager", "compiled"])
@pytest.mark.parametrize("name", NAMINGS)
def test_a_naming_of_the_device(name, wrap):
    assert wrap(NAMINGS[name])(torch.arange(3.0).npu()).tolist() == [1, 2, 3]


def test_the_default_device():
    torch.set_default_device("npu")
    try:
        layer, x = torch.nn.Linear(2, 2), torch.randn(3, 2)
        close(compiled(lambda x: layer(x) + torch.ones(2))(x), layer(x) + 1)
    finally:
        torch.set_default_device(None)
    with torch.device("npu"):
        assert torch.eye(2).tolist() == [[1, 0], [0, 1]]


def test_a_move_copies_and_staying_does_not():
    host = torch.zeros(2)
    there = host.npu()
    before = there.cpu()
    compiled(lambda x: x.to("npu").add_(1))(there.to("npu").to(there.device))
    assert (host.tolist(), before.tolist(), there.tolist()) == ([0, 0], [0, 0], [1, 1])


def test_a_module_keeps_its_parameters_and_their_ties():
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2, device="npu"))
    weight = model[1].weight = model[0].weight
    assert model.npu().to("npu:0").cpu()[1].weight is weight


def test_loading_generators_and_pinned_memory():
    torch.save(torch.arange(3), "saved.pt")
    assert torch.load("saved.pt", map_location="npu:0").pin_memory().tolist() == [0, 1, 2]
    generator = torch.Generator(device="npu").manual_seed(1)
    assert isinstance(generator, torch.Generator)
    close(torch.rand(2, generator=generator, device="npu"), torch.rand(2, generator=torch.manual_seed(1)))
    assert [x.tolist() for x in torch.utils.data.DataLoader([1, 2], 2, pin_memory=True)] == [[1, 2]]


@pytest.mark.parametrize(
    ("autocast", "dtype"),
    [
        (lambda: torch.autocast("npu"), torch.float16),
        (lambda: torch.amp.autocast(device_type="npu", dtype=torch.bfloat16), torch.bfloat16),
        (lambda: torch_npu.npu.amp.autocast(), torch.float16),
    ],
)
def test_autocast(autocast, dtype):
    def inside(x):
        with autocast():
            return x @ x

    x = torch.full((2, 2), 3.0).npu()
    with autocast():
        outside = compiled(lambda x: x @ x)(x)
    for result in (outside, inside(x), compiled(inside)(x)):
        close(result, torch.full((2, 2), 18, dtype=dtype))


def test_the_queries_report_the_chosen_chip():
    assert (torch.npu.is_available(), torch.npu.device_count()) == (True, 1)
    assert (torch.npu.get_device_name(0), torch.npu.is_bf16_supported()) == ("Ascend910B2", True)
    ge.pytorch.enable({"ge.socVersion": "Ascend310P3"})
    assert (torch.npu.get_device_properties(0).name, torch.npu.is_bf16_supported()) == ("Ascend310P3", False)
    assert not torch_npu.npu.utils.is_support_inf_nan()


def test_streams_and_events():
    def work(x):
        with torch.npu.stream(stream):
            y = x + 1
        torch.npu.current_stream().wait_stream(stream)
        torch.npu.synchronize()
        return y

    stream, start, end = torch.npu.Stream(), torch.npu.Event(enable_timing=True), torch.npu.Event(True)
    start.record()
    assert compiled(work)(torch.zeros(1).npu()).item() == 1
    end.record()
    assert start.elapsed_time(end) > 0


def test_torchair_is_the_same_under_its_name_in_the_wheel():
    from torch_npu.dynamo.torchair.configs.compiler_config import CompilerConfig

    assert CompilerConfig is torchair.CompilerConfig is torch_npu.dynamo.torchair.CompilerConfig


def test_what_the_stand_in_lacks_is_named():
    assert not hasattr(torch_npu, "optim")
    with pytest.raises(AttributeError, match="ge-run's stand-in for torch\\.npu has no 'stress_detect'"):
        torch.npu.stress_detect()
