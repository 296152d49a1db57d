"""What convolution, pooling and resizing share: an image's axes, and a window that slides along them.

Kernels work channels first, on any number of spatial dims, and `Axes` takes them there and back.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ge.compiler.checking import check_memory
from ge.error import GeError, UnsupportedError
from ge.graph import DataType, Format
from ge.graph.dtypes import Array
from ge.graph.layouts import format_name, is_blocked
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Site, Spec

_T = TypeVar("_T")
_CHANNELS_FIRST = {2: "NCHW", 3: "NCDHW"}


def axis_letters(spec: Spec) -> str | None:
    """The order of a tensor's axes as its format gives it, such as `NHWC`, or None if it gives none."""
    name = format_name(spec.format)
    if is_blocked(spec.format):
        raise UnsupportedError(f"the format {name} is not implemented for this operator")
    return name if {"N", "C"} <= set(name) else None


@dataclass(frozen=True)
class Axes:
    """Where a tensor keeps its N, C and spatial axes, in that order."""

    letters: str
    order: tuple[int, ...]

    @classmethod
    def of(cls, name: str, spec: Spec, spatial: int, default: str) -> "Axes":
        """The axes of input `name`. Its own format decides, and `default` only if that is ND."""
        wanted, letters = _CHANNELS_FIRST[spatial], axis_letters(spec) or default
        if spec.has_rank and spec.rank != len(wanted):
            raise GeError(f"{name} is {spec}, but must have {len(wanted)} dims")
        if sorted(letters) != sorted(wanted):
            raise GeError(f"the format of {name} is {letters!r:.20}, but must be an order of {wanted}")
        return cls(letters, tuple(map(letters.index, wanted)))

    def dims(self, spec: Spec) -> list[int]:
        """The tensor's dims, channels first."""
        return self.pick(spec.dims if spec.has_rank else [UNKNOWN_DIM] * len(self.order))

    def spec(self, dtype: DataType, dims: Sequence[int], like: Spec) -> Spec:
        """A tensor laid out as `like` is, given its dims channels first."""
        format = like.format if axis_letters(like) else Format.FORMAT_ND
        return Spec(dtype, tuple(dims[self.order.index(axis)] for axis in range(len(dims))), format)

    def pick(self, entries: Sequence[_T]) -> list[_T]:
        return [entries[axis] for axis in self.order]

    def spatial(self, name: str, entries: Sequence[int], neutral: int = 1) -> list[int]:
        """The spatial entries of an attribute that has one for each of the tensor's axes."""
        if len(entries) != len(self.order):
            raise GeError(f"{name} is {list(entries)}, but must have an entry for each of {self.letters}")
        batch, channel, *rest = self.pick(entries)
        if (batch, channel) != (neutral, neutral):
            raise GeError(f"{name} is {list(entries)} for {self.letters}, but must be {neutral} at N and C")
        return rest

    def channels_first(self, array: Array) -> Array:
        return array.transpose(self.order)

    def require(self, name: str, spec: Spec, dims: Sequence[int]) -> None:
        """Check an input that must be like the forward operator's result, whose `dims` are channels first."""
        if (letters := axis_letters(spec)) not in (None, self.letters):
            raise GeError(f"the format of {name} is {letters}, but must be that of the image, {self.letters}")
        if not fits(spec.shape, wanted := self.spec(spec.dtype, dims, spec).shape):
            raise GeError(f"{name} is {spec}, but the forward operator gives the shape {list(wanted)}")

    def restore(self, array: Array) -> Array:
        """Undo `channels_first`."""
        return np.ascontiguousarray(array.transpose(np.argsort(self.order)))


class LoneImage(Axes):
    """The axes of a tensor that leaves out its batch, and is handled as a batch of one."""

    def dims(self, spec: Spec) -> list[int]:
        dims = list(spec.dims)
        dims.insert(self.order[0], 1)
        return self.pick(dims)

    def spec(self, dtype: DataType, dims: Sequence[int], like: Spec) -> Spec:
        batched = super().spec(dtype, dims, like)
        kept = tuple(dim for axis, dim in enumerate(batched.dims) if axis != self.order[0])
        return Spec(dtype, kept, batched.format)

    def channels_first(self, array: Array) -> Array:
        return super().channels_first(np.expand_dims(array, self.order[0]))

    def restore(self, array: Array) -> Array:
        return super().restore(array).squeeze(self.order[0])


@dataclass(frozen=True)
class Window:
    """A window sliding along one axis of `size` cells, which is padded `before` and `after`."""

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    ceil_mode: bool = False

    def __post_init__(self) -> None:
        for name, value in (("stride", self.stride), ("dilation", self.dilation)):
            if value < 1:
                raise GeError(f"a {name} is {value}, but must be positive")
        if self.kernel < 1 and self.kernel != UNKNOWN_DIM:
            raise GeError(f"a window has {self.kernel} cells, but needs at least one")
        if min(self.before, self.after) < 0:
            raise GeError(f"pads has the entry {min(self.before, self.after)}, but none may be negative")

    @property
    def span(self) -> int:
        """The cells from the window's first to its last."""
        return (self.kernel - 1) * self.dilation + 1

    @property
    def count(self) -> int:
        """The number of places that the window takes."""
        if UNKNOWN_DIM in (self.size, self.kernel):
            return UNKNOWN_DIM
        padded = self.before + self.size + self.after
        count = (padded - self.span + (self.stride - 1) * self.ceil_mode) // self.stride + 1
        if self.ceil_mode and (count - 1) * self.stride >= self.before + self.size:
            count -= 1  # a window may not start in the end padding
        if count < 1 and self.size:
            raise GeError(f"a window spans {self.span} cells, but its axis has only {padded} with padding")
        return max(count, 0)

    @property
    def reach(self) -> int:
        """The cells that the padded axis needs, which under `ceil_mode` may be more than it has."""
        return max((self.count - 1) * self.stride + self.span, self.before + self.size)

    @property
    def starts(self) -> Array:
        """The window's first cell at each of its places, which is negative in the padding."""
        return np.arange(self.count) * self.stride - self.before

    def padded_same(self, odd_cell_first: bool = False) -> "Window":
        """Padded so as to take ceil(size / stride) places."""
        total = max((-(-self.size // self.stride) - 1) * self.stride + self.span - self.size, 0)
        before = (total + odd_cell_first) // 2
        return replace(self, before=before, after=total - before)

    def tap(self, cell: int, count: int) -> slice:
        """Where one cell of the window lies on the padded axis, at the window's first `count` places."""
        start = cell * self.dilation
        return slice(start, start + count * self.stride, self.stride)


def windows(
    sizes: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Sequence[int] | str,
    ceil_mode: bool = False,
) -> list[Window]:
    """A window for each spatial axis. `padding` is VALID, SAME, SAME_LOWER, or (before, after) for each."""
    bare = list(itertools.starmap(Window, zip(sizes, kernel, strides, dilations, strict=True)))
    if isinstance(padding, str):
        return bare if padding == "VALID" else [each.padded_same(padding == "SAME_LOWER") for each in bare]
    if len(padding) != 2 * len(bare):
        raise GeError(f"pads is {list(padding)}, but must have {2 * len(bare)} entries: two for each axis")
    pairs = zip(bare, padding[::2], padding[1::2], strict=True)
    return [replace(each, before=before, after=after, ceil_mode=ceil_mode) for each, before, after in pairs]


def blank(shape: Sequence[int], fill: float, dtype: np.dtype, site: Site) -> Array:
    """A scratch array. Attributes can make one far larger than any input or output, hence the check."""
    check_memory(math.prod(shape) * dtype.itemsize, site.settings)
    return np.full(shape, fill, dtype)


def interior(sliding: Sequence[Window]) -> tuple[slice, ...]:
    """The index of a channels-first image within its padding."""
    return (slice(None), slice(None), *(slice(each.before, each.before + each.size) for each in sliding))


def pad(x: Array, sliding: Sequence[Window], fill: float, site: Site) -> Array:
    """A channels-first image, with every cell that the windows reach."""
    if all(each.reach == each.size for each in sliding):
        return x
    padded = blank((*x.shape[:2], *(each.reach for each in sliding)), fill, x.dtype, site)
    padded[interior(sliding)] = x
    return padded


def padded_zeros(leading: Sequence[int], sliding: Sequence[Window], dtype: np.dtype, site: Site) -> Array:
    """A channels-first image with all its padding, for a gradient to be added up in."""
    sizes = (max(each.reach, each.before + each.size + each.after) for each in sliding)
    return blank((*leading, *sizes), 0, dtype, site)


def taps(
    sliding: Sequence[Window], counts: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], tuple[slice, ...]]]:
    """Each cell of the window, with the index of what it meets in a padded channels-first image."""
    for cell in itertools.product(*(range(each.kernel) for each in sliding)):
        yield cell, (slice(None), slice(None), *map(Window.tap, sliding, cell, counts))


def spatial_rank(site: Site) -> int:
    """How many axes an operator's windows slide along, by the default of its `data_format`."""
    defaults = (attr.default for attr in site.operator.attrs if attr.name == "data_format")
    return len(next(defaults, "NCHW")) - 2


def described_by(site: Site, name: str, like: Spec) -> Spec:
    """A tensor with the type and the format of `like`, whose shape the input `name` holds."""
    shape, rank = site.input(name), spatial_rank(site) + 2
    if shape.value is None:
        return Spec(like.dtype, (UNKNOWN_DIM,) * rank, like.format)
    if len(dims := shape.values()) != rank or min(dims) < 0:
        raise GeError(f"{name} is {list(dims)}, but must be a shape of {rank} dims")
    return Spec(like.dtype, tuple(dims), like.format)


def for_each_axis(name: str, entries: Sequence[int], count: int) -> list[int]:
    """An attribute that has `count` entries, or fewer that each stand for as many in a row."""
    if not entries or count % len(entries):
        raise GeError(f"{name} is {list(entries)}, but must have {count} entries")
    return [entry for entry in entries for _ in range(count // len(entries))]
