"""Where each element of a logical tensor is in storage: Ascend's blocked layouts, and permuted axes.

Every blocked layout cuts the channel axis C into blocks of C0 and stores the position within a block last.
Filters and matrices also pad N, their rows, to a multiple of 16. Padding holds zeros.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..error import GeError, UnsupportedError, did_you_mean
from . import dtypes
from .desc import TensorDesc
from .dtypes import Array
from .forking import cached_property
from .shape import UNKNOWN_DIM, UNKNOWN_RANK, fits, ravel, unravel
from .types import DataType, Format

TILE = 16

_NZ_WIDTHS = {Format[f"FORMAT_FRACTAL_NZ_C0_{c0}"]: c0 for c0 in (2, 4, 8, 16, 32)}
_MATRICES = {Format.FORMAT_FRACTAL_NZ, *_NZ_WIDTHS}
_FILTERS = {Format.FORMAT_FRACTAL_Z, Format.FORMAT_FRACTAL_Z_3D}

# The order of the axes in storage. C numbers the blocks and c the place within one; G numbers the blocks of
# groups, and B stands for all of a matrix's batch axes. An axis named twice holds values on its diagonal.
_BLOCKED = {
    Format.FORMAT_NC1HWC0: "NCHWc",
    Format.FORMAT_NDC1HWC0: "NDCHWc",
    Format.FORMAT_FRACTAL_Z: "GCHWNc",
    Format.FORMAT_FRACTAL_Z_3D: "GDCHWNc",
    Format.FORMAT_C1HWNCoC0: "CHWNcc",
    **dict.fromkeys(_MATRICES, "BCNc"),
}
_PLAIN = {
    Format[f"FORMAT_{axes}"]: axes
    for axes in ("NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NC", "CN", "NCL")
}
_NO_AXIS_NAMES = {Format.FORMAT_ND, Format.FORMAT_MD, Format.FORMAT_ALL, Format.FORMAT_RESERVED}


def format_name(format: Format) -> str:
    """The name that attributes and messages use, such as `NC1HWC0`."""
    return format.name.removeprefix("FORMAT_")


def parse_format(text: str) -> Format:
    """Read a format as users spell it: `NCHW` or `FORMAT_NCHW`, in any letter case."""
    known = {format_name(format).upper(): format for format in Format}
    spelling = text.strip().upper().removeprefix("FORMAT_")
    if spelling not in known:
        raise GeError(f"{text!r} is not a format.{did_you_mean(spelling, known)}")
    return known[spelling]


def primary_format(number: int, owner: str) -> Format:
    """The format in a number whose upper bytes may hold a filter's groups and the block width."""
    try:
        return Format(number & 0xFF)
    except ValueError:
        raise UnsupportedError(f"{owner} has the unknown format {number}") from None


def is_blocked(format: Format) -> bool:
    """Whether `format` is one of a device's own layouts, modelled here or not."""
    return format not in _PLAIN and format not in _NO_AXIS_NAMES


def default_filter_axes(image_axes: str) -> str:
    """The order of axes that an ND filter is taken to have, given that of the image it slides over."""
    return {"NHWC": "HWCN", "NDHWC": "DHWCN"}.get(image_axes, image_axes)


def default_c0(dtype: DataType) -> int:
    """The block width that GE gives a type where neither the chip nor the tensor says otherwise."""
    width = dtypes.bits(dtype)
    return 256 // width if dtypes.is_integer(dtype) and width <= 8 else 16


@dataclass(frozen=True)
class Layout:
    """How a tensor of logical `shape`, whose axes `origin_format` names, is stored in `format`.

    `groups` is a convolution filter's group count. `axes` says which of the origin format's axes a shape of
    lower rank has, such as `NC`.
    """

    format: Format
    origin_format: Format
    shape: tuple[int, ...]
    c0: int = 16
    groups: int = 1
    axes: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(self.shape))
        object.__setattr__(self, "c0", _NZ_WIDTHS.get(self.format, self.c0))
        if self.c0 < 1 or self.groups < 1:
            raise GeError(f"C0 and the group count must be positive, not {self.c0} and {self.groups}")

    @classmethod
    def of(cls, desc: TensorDesc) -> "Layout":
        """The layout that `desc` describes. One with no origin of its own describes plain row-major data."""
        stored, logical = tuple(desc.shape), tuple(desc.origin_shape)
        as_stored = cls(desc.format, desc.format, stored)
        if not is_blocked(desc.format):
            permuted = cls(desc.format, desc.origin_format, logical)
            moved = desc.given_origin_shape is not None and not is_blocked(desc.origin_format)
            return permuted if moved and fits(permuted.storage_shape, stored) else as_stored
        if is_blocked(desc.origin_format) and logical == stored:
            return as_stored
        origin = Format.FORMAT_ND if is_blocked(desc.origin_format) else desc.origin_format
        c0 = stored[-1] if stored and stored[-1] > 0 else desc.c0 or default_c0(desc.data_type)
        groups = max(desc.sub_format, 1) if desc.format in _FILTERS else 1
        layout = cls(desc.format, origin, logical, c0, groups)
        for candidate in layout._candidates():
            if fits(candidate.storage_shape, stored):
                return candidate
        raise GeError(f"{layout} has the storage shape {list(layout.storage_shape)}, not {list(stored)}")

    def __str__(self) -> str:
        return f"{format_name(self.origin_format)} {list(self.shape)} in {format_name(self.format)}"

    def to_desc(self, data_type: DataType) -> TensorDesc:
        """The desc of a tensor stored this way."""
        desc = TensorDesc(self.storage_shape, self.format, data_type)
        desc.set_origin_shape(self.shape).set_origin_format(self.origin_format)
        if self.is_blocked:
            desc.sub_format = self.groups if self.groups > 1 else 0
            desc.c0 = self.c0 if self.c0 != default_c0(data_type) else 0
        return desc

    @cached_property
    def is_blocked(self) -> bool:
        return self.format is not self.origin_format and is_blocked(self.format)

    @cached_property
    def is_identity(self) -> bool:
        """Whether storage holds the logical tensor as it is."""
        if self.format is self.origin_format or self.is_blocked:
            return not self.is_blocked
        stored, logical = _PLAIN.get(self.format, ""), _PLAIN.get(self.origin_format, "")
        return not stored or sorted(stored) != sorted(logical) or len(stored) != len(self.shape)

    @cached_property
    def storage_shape(self) -> tuple[int, ...]:
        """The shape of the stored array, with -1 for each dim that depends on an unknown one."""
        if self.is_identity or self.shape == UNKNOWN_RANK:
            return self.shape
        dims = self._stored_dims
        if self.format in _MATRICES:
            return (*self.shape[:-2], dims[1], _blocks(dims[2], TILE), TILE, self.c0)
        if self.format in _FILTERS:
            return (_product(dims[:-2]), _blocks(dims[-2], TILE), TILE, self.c0)
        return dims

    def pack(self, logical: Array) -> Array:
        """The stored array for a logical one."""
        self._require(logical, self.shape)
        if self.is_identity:
            return logical
        if not self.is_blocked:
            return _permute(logical, self._logical_axes, self._stored_axes)
        is_padded = math.prod(self.storage_shape) > logical.size
        stored: Array = (np.zeros if is_padded else np.empty)(self.storage_shape, logical.dtype)
        if self._is_diagonal:
            stored.reshape(-1)[self.all_offsets()] = logical
        else:
            for logical_part, stored_part in self._parts(logical, stored):
                stored_part[...] = logical_part
        return stored

    def unpack(self, stored: Array) -> Array:
        """The logical array for a stored one, which may also be flat."""
        if stored.ndim == 1 and stored.size == math.prod(self.storage_shape):
            stored = stored.reshape(self.storage_shape)
        self._require(stored, self.storage_shape)
        if self.is_identity:
            return stored
        if not self.is_blocked:
            return _permute(stored, self._stored_axes, self._logical_axes)
        if self._is_diagonal:
            return np.asarray(stored.reshape(-1)[self.all_offsets()])
        logical = np.empty(self.shape, stored.dtype)
        for logical_part, stored_part in self._parts(logical, stored):
            logical_part[...] = stored_part
        return logical

    def offsets(self, index: Sequence[Any]) -> Any:
        """The number in storage of the element at a logical index, whose entries may be arrays."""
        if self.is_identity:
            return ravel(index, self.shape)
        if self.format in _MATRICES:
            index = (ravel(index[:-2], self.shape[:-2]), *(0, 0, *index)[-2:])
        at = dict(zip(self._logical_axes, index, strict=True))
        if self.groups > 1:
            outputs = self._sizes["N"] // self.groups
            group, n = divmod(at.get("N", 0), outputs)
            at["G"], member = divmod(group, self._groups_per_block)
            at["N"], at["C"] = member * outputs + n, member * self._sizes["C"] + at.get("C", 0)
        if self.is_blocked:
            at["C"], at["c"] = divmod(at.get("C", 0), self.c0)
        return ravel([at.get(axis, 0) for axis in self._stored_axes], self._stored_dims)

    def index_of(self, offset: int) -> tuple[int, ...] | None:
        """The logical index of the element with this number in storage, or None where there is none."""
        if not 0 <= offset < math.prod(self.storage_shape):
            return None
        if self.is_identity:
            return unravel(offset, self.shape)
        at = dict(zip(self._stored_axes, unravel(offset, self._stored_dims), strict=True))
        if self.is_blocked:
            at["C"] = at["C"] * self.c0 + at["c"]
        if self.groups > 1:
            at["N"] += at["G"] * self._groups_per_block * (self._sizes["N"] // self.groups)
            at["C"] %= self._sizes["C"]
        if any(at[axis] >= size for axis, size in self._sizes.items() if axis in at):
            return None
        index = tuple(at[axis] for axis in self._logical_axes)
        if self.format in _MATRICES:
            index = (*unravel(index[0], self.shape[:-2]), *index[3 - min(len(self.shape), 2) :])
        return index if self.offsets(index) == offset else None

    def _candidates(self) -> Iterator["Layout"]:
        """This layout, then the other ways to match a lower-rank shape to the origin format's axes."""
        yield self
        if self.format not in _MATRICES and len(self.shape) < len(self._origin_axes):
            for axes in itertools.combinations(self._origin_axes, len(self.shape)):
                yield replace(self, axes="".join(axes))

    @property
    def _stored_axes(self) -> str:
        axes = _BLOCKED.get(self.format) or _PLAIN.get(self.format)
        if axes is None:
            raise UnsupportedError(f"the layout {format_name(self.format)} is not implemented")
        return axes

    @property
    def _origin_axes(self) -> str:
        if self.origin_format in _PLAIN:
            return _PLAIN[self.origin_format]
        if self.format is Format.FORMAT_FRACTAL_Z and len(self.shape) == 2:
            return "CN"
        return "NCDHW" if "D" in self._stored_axes else "NCHW"

    @cached_property
    def _logical_axes(self) -> str:
        if self.format in _MATRICES:
            return "BNC"
        axes, rank = self.axes or self._origin_axes, len(self.shape)
        if rank < len(axes):
            present = "CN" if rank == 2 else "CHWD"[:rank]
            axes = "".join(axis for axis in axes if axis in present)
        if rank != len(axes) or not set(axes) <= set(self._stored_axes):
            raise GeError(f"{self} is not valid: the origin's format and shape do not fit the stored format")
        return axes

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """The length of every logical axis, 1 where the shape lacks it."""
        dims = self.shape
        if self.format in _MATRICES:
            dims = (_product(dims[:-2]), *(1, 1, *dims)[-2:])
        return dict.fromkeys("NCDHW", 1) | dict(zip(self._logical_axes, dims, strict=True))

    @cached_property
    def _groups_per_block(self) -> int:
        """Groups are packed along a block's diagonal until both its sides are whole tiles."""
        inputs, outputs = self._sizes["C"], self._sizes["N"] // self.groups
        whole = math.lcm(self.c0 // math.gcd(inputs, self.c0), TILE // math.gcd(outputs, TILE))
        return min(self.groups, whole)

    @cached_property
    def _stored_dims(self) -> tuple[int, ...]:
        """The length of each of `_stored_axes`."""
        dims = {**self._sizes, "G": 1, "c": self.c0}
        if self.groups > 1 and self.format not in _FILTERS:
            raise GeError(f"{self} is not a filter, so it cannot have {self.groups} groups")
        if self.groups > 1 and min(dims["N"], dims["C"]) < 0:
            dims["N"] = dims["C"] = UNKNOWN_DIM
        elif self.groups > 1:
            if dims["N"] % self.groups:
                raise GeError(f"{self} has {dims['N']} outputs, which do not make {self.groups} groups")
            together = self._groups_per_block
            dims["G"] = _blocks(self.groups, together)
            dims["N"], dims["C"] = dims["N"] // self.groups * together, dims["C"] * together
        if self.is_blocked:
            dims["C"] = _blocks(dims["C"], self.c0)
        if self.format in _FILTERS | _MATRICES:
            dims["N"] = _product([_blocks(dims["N"], TILE), TILE])
        return tuple(dims[axis] for axis in self._stored_axes)

    @property
    def _is_diagonal(self) -> bool:
        return self.groups > 1 or self.format is Format.FORMAT_C1HWNCoC0

    def all_offsets(self) -> Any:
        """`offsets` of every index, in the logical shape."""
        if 0 in self.shape:
            return np.empty(self.shape, np.intp)
        return self.offsets(np.indices(self.shape, sparse=True))

    def _parts(self, logical: Array, stored: Array) -> Iterator[tuple[Array, Array]]:
        """Views of the same elements in both arrays: the whole blocks of channels, then the partial one."""
        order = self._stored_axes[:-1]
        present = [axis for axis in order if axis != "C"]
        named = self._logical_axes + "".join(axis for axis in order if axis not in self._logical_axes)
        logical = logical.reshape([self._sizes.get(axis, 1) for axis in named])
        logical = logical.transpose([named.index(axis) for axis in (*present, "C")])
        stored = np.moveaxis(stored.reshape(self._stored_dims), order.index("C"), -2)
        stored = stored[tuple(slice(size) for size in logical.shape[:-1])]
        whole, rest = divmod(logical.shape[-1], self.c0)
        if whole:
            blocks = stored[..., :whole, :]
            yield _as_block_items(logical[..., : whole * self.c0].reshape(blocks.shape), blocks)
        if rest:
            yield logical[..., -rest:], stored[..., whole, :rest]

    def _require(self, array: Array, shape: tuple[int, ...]) -> None:
        if array.shape != shape:
            raise GeError(f"the data has shape {list(array.shape)}, but {self} needs {list(shape)}")


def declared_layout(desc: TensorDesc) -> Layout | None:
    """The desc's blocked layout, if it names one and says what logical tensor that holds."""
    if not is_blocked(desc.format):
        return None
    try:
        layout = Layout.of(desc)
    except GeError:
        # Files repeat the stored shape where they know no origin.
        if desc.origin_shape == desc.shape:
            return None
        raise
    return layout if layout.is_blocked else None


def _permute(array: Array, axes: str, wanted: str) -> Array:
    return np.ascontiguousarray(array.transpose([axes.index(axis) for axis in wanted]))


def _as_block_items(first: Array, second: Array) -> tuple[Array, Array]:
    """View each block as one item where both arrays keep it together, which numpy copies faster."""
    if first.dtype.hasobject or not first.strides[-1] == second.strides[-1] == first.itemsize:
        return first, second
    run = np.dtype((np.void, first.shape[-1] * first.itemsize))
    return first.view(run), second.view(run)


def _blocks(size: int, width: int) -> int:
    return UNKNOWN_DIM if size < 0 else -(-size // width)


def _product(dims: Sequence[int]) -> int:
    return UNKNOWN_DIM if min(dims, default=0) < 0 else math.prod(dims)
