"""Which axes of a tensor an operator works along."""

from collections.abc import Iterable

from ge.error import GeError, UnsupportedError
from ge.graph import Format, layouts
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Site, Spec, infer


def chosen_axis(x: Spec, axis: int, name: str = "axis") -> int:
    """An axis of `x`, counted from the front. As in PyTorch, a scalar counts as a vector of one element."""
    if layouts.is_blocked(x.format):
        format = layouts.format_name(x.format)
        raise UnsupportedError(f"axes of a tensor in format {format} are not implemented: add a TransData")
    return infer.axis(axis, max(x.rank, 1), name)


def chosen_axes(x: Spec, axes: Iterable[int]) -> tuple[int, ...]:
    """The axes of `x` that `axes` names, once each and in order. A scalar has none."""
    found = {chosen_axis(x, axis, "an entry of axes") for axis in axes}
    return tuple(sorted(found)) if x.rank else ()


def channel_axis(x: Spec, default: str) -> int:
    """Where the format of `x` puts the channels. An ND tensor is taken to be in the format `default`."""
    format = default if x.format is Format.FORMAT_ND else layouts.format_name(x.format)
    if format in ("NCHW", "NCDHW", "NCL"):
        return min(1, x.rank - 1)
    if format in ("NHWC", "NDHWC", "ND"):
        return x.rank - 1
    raise UnsupportedError(
        f"x is in format {format}, but only NCHW, NHWC, NCDHW, NDHWC and ND are implemented"
    )


def require_single(spec: Spec | None, name: str) -> None:
    """Check an input that stands for one number, such as an axis."""
    if spec is not None and spec.size not in (1, -1):
        raise GeError(f"{name} is {spec}, but must hold one value")


def require_rank(spec: Spec, rank: int, name: str) -> tuple[int, ...]:
    """The dims of an input that must have `rank` axes. They are unknown where even its rank is."""
    if spec.has_rank and spec.rank != rank:
        wanted = {1: "be a vector", 2: "be a matrix"}.get(rank, f"have {rank} axes")
        raise GeError(f"{name} is {spec}, but must {wanted}")
    return spec.shape if spec.has_rank else (UNKNOWN_DIM,) * rank


def divided_dim(dim: int, divisor: int, name: str) -> int:
    """A dim that is cut into whole blocks."""
    if dim != UNKNOWN_DIM and dim % divisor:
        raise GeError(f"{name} is {dim}, but the block size needs a multiple of {divisor}")
    return dim if dim == UNKNOWN_DIM else dim // divisor


def named_dims(site: Site, **patterns: str) -> dict[str, int]:
    """The dims behind the words in patterns of the inputs' shapes, such as `boxes="batch, count, 4"`.

    A word stands for the same dim wherever it occurs.
    """
    found: dict[str, int] = {}
    for port, pattern in patterns.items():
        spec, words = site.input(port), pattern.split(", ")
        wanted = [int(word) if word.isdigit() else found.get(word, UNKNOWN_DIM) for word in words]
        if not fits(spec.shape, wanted):
            known = [f", with {word} = {found[word]}" for word in words if found.get(word, -1) >= 0]
            raise GeError(f"{port} is {spec}, but must be [{pattern}]{''.join(known)}")
        for word, dim in zip(words, infer.same_shape(given=spec.shape, wanted=wanted), strict=True):
            if found.get(word, UNKNOWN_DIM) not in (dim, UNKNOWN_DIM) and dim != UNKNOWN_DIM:
                raise GeError(f"{port} is {spec}, but must be [{pattern}]")
            found[word] = max(dim, found.get(word, UNKNOWN_DIM))
    return found
