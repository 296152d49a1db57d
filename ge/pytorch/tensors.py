"""PyTorch tensors as numpy arrays and back, on the same memory."""

import torch

from ..graph import DataType, dtypes
from ..graph.dtypes import Array

# PyTorch hands numpy none of these, so they cross as integers of their size.
_FOREIGN = {
    torch.bfloat16: DataType.DT_BF16,
    torch.float8_e4m3fn: DataType.DT_FLOAT8_E4M3FN,
    torch.float8_e5m2: DataType.DT_FLOAT8_E5M2,
    torch.float8_e8m0fnu: DataType.DT_FLOAT8_E8M0,
}
_TORCH_TYPES = {ours: theirs for theirs, ours in _FOREIGN.items()}
_INTEGERS = {1: torch.int8, 2: torch.int16}


def as_array(tensor: torch.Tensor) -> Array:
    if (dtype := _FOREIGN.get(tensor.dtype)) is None:
        return tensor.numpy(force=True)
    return tensor.detach().view(_INTEGERS[tensor.itemsize]).numpy().view(dtypes.to_numpy(dtype))


def as_tensor(array: Array) -> torch.Tensor:
    """A type that PyTorch lacks, such as hifloat8, becomes uint8, as it does in torch_npu."""
    if array.dtype.isbuiltin != 2:  # numpy's mark for a type that another library added
        return torch.from_numpy(array)
    dtype = _TORCH_TYPES.get(dtypes.from_numpy(array.dtype), torch.uint8)
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)


def has_memory(tensor: torch.Tensor) -> bool:
    """False for the tensors of a trace, and other kinds that only stand for memory."""
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout is torch.strided
    return is_plain and torch._C._has_storage(tensor) and not torch._is_functional_tensor(tensor)
