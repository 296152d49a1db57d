"""A program written for an NPU: one step of a decoder, with a cache. Run it with `ge-run torch main.py`."""

import torch
import torch_npu
import torchair


class Step(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gamma = torch.nn.Parameter(torch.ones(16))
        self.project = torch.nn.Linear(16, 16)

    def forward(self, x, cache, position):
        x, _ = torch_npu.npu_rms_norm(x, self.gamma)
        torch_npu.scatter_update_(cache, position, x, 1)
        attended = torch.nn.functional.scaled_dot_product_attention(x, cache, cache)
        return torch.nn.functional.gelu(self.project(attended) * 4)


torch.manual_seed(0)
step = torch.compile(Step().npu(), backend=torchair.get_npu_backend(), fullgraph=True)
cache = torch.zeros(1, 4, 16, device="npu")
with torch.no_grad():
    for position in range(3):
        y = step(torch.randn(1, 1, 16).npu(), cache, torch.tensor([position]).npu())
print(f"{torch.npu.get_device_name()}: {int(cache.any(-1).sum())} of 4 rows of the cache are filled")
