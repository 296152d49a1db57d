"""Moving a tensor from one layout to another."""

from dataclasses import replace

from ge.error import GeError
from ge.graph import Format, Layout
from ge.graph.dtypes import Array
from ge.graph.layouts import TILE, declared_layout, default_c0, format_name, is_blocked, parse_format
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK, fits
from ge.registry import Attr, Input, Output, Site, Spec, reg_op

_ND = Format.FORMAT_ND
_DEFAULT_ORIGINS = {
    **dict.fromkeys([Format.FORMAT_NC1HWC0, Format.FORMAT_C1HWNCoC0], Format.FORMAT_NCHW),
    **dict.fromkeys([Format.FORMAT_NDC1HWC0, Format.FORMAT_FRACTAL_Z_3D], Format.FORMAT_NCDHW),
}


def _trans_data_rule(
    src: Spec, *, src_format: str, dst_format: str, src_subformat: int, dst_subformat: int, groups: int,
    site: Site,
) -> Spec:  # fmt: skip
    target = _route(src, site)[-1]
    return Spec(src.dtype, target.storage_shape, target.format, layout=target if target.is_blocked else None)


@reg_op(
    "TransData",
    Input("src"),
    Output("dst"),
    Attr("src_format", str),
    Attr("dst_format", str),
    Attr("src_subformat", int, 0),
    Attr("dst_subformat", int, 0),
    Attr("groups", int, 1),
    infer=_trans_data_rule,
    kind="movement",
)
def trans_data(src: Array, *, site: Site) -> Array:
    """The same tensor in another layout, plain or blocked.

    Leaving a blocked layout drops its padding. The logical shape is the origin shape that reaches the node,
    or else the shape on its output desc; with neither, the padding counts as data.
    """
    source, reordered, target = _route(site.input("src"), site)
    return target.pack(reordered.pack(source.unpack(src)))


def _route(src: Spec, site: Site) -> tuple[Layout, Layout, Layout]:
    """The layout to unpack, the permutation of the logical axes, and the layout to pack."""
    src_format, dst_format = parse_format(site.attrs["src_format"]), parse_format(site.attrs["dst_format"])
    if is_blocked(src_format):
        source = _source(src, src_format, dst_format, site)
    else:
        source = Layout(src_format, src_format, src.shape)
    origin, shape = source.origin_format, source.shape
    if not is_blocked(dst_format):
        reordered = Layout(dst_format, origin, shape)
        may_stay = source.is_blocked or _ND in (origin, dst_format) or origin is dst_format
        if reordered.is_identity and src.has_rank and not may_stay:
            raise GeError(f"{src} cannot go from {format_name(origin)} to {format_name(dst_format)}")
        return source, reordered, Layout(dst_format, dst_format, reordered.storage_shape)
    desc = site.node.output_descs[0]
    groups = _groups(site, "dst_subformat", dst_format)
    target = declared_layout(desc) or Layout(dst_format, origin, shape, desc.c0 or default_c0(src.dtype))
    if target.format is not dst_format:
        raise GeError(f"dst_format is {format_name(dst_format)}, but its output desc is {target}")
    origin_there = origin if target.origin_format is _ND else target.origin_format
    reordered = Layout(origin_there, origin, shape)
    target = replace(target, origin_format=origin_there, shape=reordered.storage_shape)
    return source, reordered, replace(target, groups=max(groups, target.groups))


def _source(src: Spec, src_format: Format, dst_format: Format, site: Site) -> Layout:
    """The blocked layout that the input is in."""
    layout = declared_layout(site.node.input_descs[0])
    if src.layout is not None and (layout is None or layout.origin_format is src.layout.origin_format):
        layout = src.layout
    if layout is None:
        c0 = src.shape[-1] if src.shape and src.shape[-1] > 0 else default_c0(src.dtype)
        origin = _ND if is_blocked(dst_format) else dst_format
        shape = tuple(site.node.output_descs[0].shape)
        layout = Layout(src_format, origin, shape, c0, _groups(site, "src_subformat", src_format))
        if is_blocked(dst_format) or shape in ((), UNKNOWN_RANK) or UNKNOWN_DIM in shape:
            layout = replace(layout, shape=_padded_shape(src, layout))
    elif layout.origin_format is _ND and src_format in _DEFAULT_ORIGINS and len(layout.shape) > 3:
        layout = replace(layout, origin_format=_DEFAULT_ORIGINS[src_format])
    if layout.format is not src_format or not fits(layout.storage_shape, src.shape):
        found = f"src is {src} in {format_name(src_format)}"
        raise GeError(f"{found}, but {layout} has the shape {list(layout.storage_shape)}")
    return layout


def _groups(site: Site, subformat: str, format: Format) -> int:
    is_filter = format in (Format.FORMAT_FRACTAL_Z, Format.FORMAT_FRACTAL_Z_3D)
    return max(site.attrs[subformat], site.attrs["groups"]) if is_filter else 1


def _padded_shape(src: Spec, layout: Layout) -> tuple[int, ...]:
    """The logical shape of a blocked tensor whose every slot is data."""
    if not src.has_rank:
        return UNKNOWN_RANK

    def times(blocks: int, width: int) -> int:
        return UNKNOWN_DIM if min(blocks, width) < 0 else blocks * width

    match format_name(layout.format), src.shape:
        case name, (*batch, k1, m1, _, c0) if name.startswith("FRACTAL_NZ"):
            return (*batch, times(m1, TILE), times(k1, c0))
        case "NC1HWC0", (n, c1, h, w, c0):
            shape: tuple[int, ...] = (n, times(c1, c0), h, w)
        case "NDC1HWC0", (n, d, c1, h, w, c0):
            shape = (n, times(c1, c0), d, h, w)
        case "C1HWNCoC0", (c1, h, w, n, _, c0):
            shape = (n, times(c1, c0), h, w)
        case name, _:
            raise GeError(f"{src} in {name} does not tell its logical shape: set that on the output desc")
    return Layout(layout.origin_format, _DEFAULT_ORIGINS[layout.format], shape).storage_shape
