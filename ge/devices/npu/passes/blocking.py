"""The pass that gives operands the layouts that their kernels take, and inserts the TransData between them.

A tensor stays in its producer's layout until a reader needs another, so no TransData is ever followed by its
own inverse.
"""

from typing import TypeAlias

from ....compiler.inference import Inference
from ....compiler.passes.rewriting import Rewriter
from ....graph import Format, Graph, Layout, Node, Port, TensorDesc
from ....graph.layouts import format_name, is_blocked, parse_format
from ....registry import Site, Spec, catalog
from .. import marks
from ..chips import Chip
from ..facts import CUBE, TAKE_IMAGE_LAYOUTS, TAKE_PLAIN_LAYOUTS
from .conversions import conversion_walk

# The layouts of a node's input slots, and that of its first output.
_Layouts: TypeAlias = tuple[dict[int, Layout], Layout | None]

_ND = Format.FORMAT_ND
_IMAGES = {4: Format.FORMAT_NC1HWC0, 5: Format.FORMAT_NDC1HWC0}
_FILTERS = {4: Format.FORMAT_FRACTAL_Z, 5: Format.FORMAT_FRACTAL_Z_3D}
_UNLABELLED_FILTERS = {Format.FORMAT_NHWC: Format.FORMAT_HWCN, Format.FORMAT_NDHWC: Format.FORMAT_DHWCN}
_IN_ANY_LAYOUT = ("elementwise", "per_channel")


def choose_layouts(graph: Graph, chip: Chip) -> Graph:
    before = Inference().visit(graph)
    held: dict[Port | None, Layout] = {}
    for rewriter, node in conversion_walk(graph, before):
        site = before.sites[node]
        inputs, output = _layouts(site, held, chip)
        for slot, source in enumerate(list(node.inputs)):
            if source is None:
                continue
            spec, found, wanted = before[source], held.get(source), inputs.get(slot)
            if found is not None and found != wanted:
                _transfer(rewriter, node, slot, spec, found, Layout(spec.format, spec.format, spec.shape))
            if wanted is not None and found != wanted:
                plain = Layout(wanted.origin_format, wanted.origin_format, spec.shape)
                _transfer(rewriter, node, slot, spec, plain, wanted)
            if wanted is not None:
                node.input_descs[slot] = redescribed(node.input_descs[slot], wanted.to_desc(spec.dtype))
        if output is not None:
            held[Port(node)] = output
            node.output_descs[0] = redescribed(node.output_descs[0], output.to_desc(site.output.dtype))
    return graph


def redescribed(old: TensorDesc, new: TensorDesc) -> TensorDesc:
    new.attrs = old.attrs
    return new


def _transfer(
    rewriter: Rewriter, reader: Node, slot: int, spec: Spec, source: Layout, target: Layout
) -> None:
    attrs = {
        "src_format": format_name(source.format),
        "dst_format": format_name(target.format),
        "groups": max(source.groups, target.groups),
    }
    node = rewriter.convert(reader, slot, "TransData", attrs, target)
    node.input_descs, node.output_descs = [source.to_desc(spec.dtype)], [target.to_desc(spec.dtype)]


def _layouts(site: Site, held: dict[Port | None, Layout], chip: Chip) -> _Layouts:
    node, kind = site.node, site.operator.kind
    specs = [spec for spec in (*site.inputs, *site.outputs) if spec is not None]
    may_be_blocked = all(spec.has_rank and not is_blocked(spec.format) for spec in specs)
    if node.attrs.get(marks.ENGINE) != marks.AI_CORE or not may_be_blocked or node.type in TAKE_PLAIN_LAYOUTS:
        return {}, None
    if kind == "matmul":
        matrices = {slot: _matrix(spec, chip) for slot, spec in _operands(site).items()}
        return matrices, _matrix(site.output, chip) if site.output.rank else None
    if kind in ("convolution", "pool") or node.type in TAKE_IMAGE_LAYOUTS:
        return _image_layouts(site, chip)
    # Only the first output gets a layout, which suits the statistics of a channel but no optimiser's state.
    if kind == "per_channel" or (
        kind == "elementwise" and len(site.outputs) == 1 and not site.operator.updates
    ):
        return _neighbours_layout(site, held, chip)
    return {}, None


def _operands(site: Site) -> dict[int, Spec]:
    slots = site.factors() if site.operator.kind in CUBE else [0]
    return {slot: spec for slot in slots if (spec := site.inputs[slot])}


def _matrix(spec: Spec, chip: Chip) -> Layout:
    return Layout(Format.FORMAT_FRACTAL_NZ, spec.format, spec.shape, chip.c0(spec.dtype))


def _image_layouts(site: Site, chip: Chip) -> _Layouts:
    ports, operands, y = site.operator.input_index, _operands(site), site.output
    filters = site.connected_slots("filter") if "filter" in ports else []
    x = next(spec for slot, spec in operands.items() if slot not in filters)
    gives_filter = "filter_size" in ports
    default = "NCDHW" if x.rank == 5 else "NCHW"
    order = parse_format(site.attrs.get("data_format", default)) if x.format is _ND else x.format
    if (
        x.rank not in _IMAGES
        or not len(format_name(order)) == x.rank == y.rank
        or not (gives_filter or y.format in (_ND, order))
    ):
        return {}, None

    def blocked(spec: Spec, is_filter: bool) -> Layout:
        if not is_filter:
            return Layout(_IMAGES[x.rank], order, spec.shape, chip.c0(spec.dtype))
        origin = _UNLABELLED_FILTERS.get(order, order) if spec.format is _ND else spec.format
        return Layout(_FILTERS[x.rank], origin, spec.shape, chip.c0(spec.dtype), site.attrs.get("groups", 1))

    return {slot: blocked(spec, slot in filters) for slot, spec in operands.items()}, blocked(y, gives_filter)


def _neighbours_layout(site: Site, held: dict[Port | None, Layout], chip: Chip) -> _Layouts:
    """An operator that works in any layout keeps the one that all its full-size inputs arrive in."""
    node, y, is_per_channel = site.node, site.output, site.operator.kind == "per_channel"
    if is_per_channel:
        slots = [0]
    else:
        slots = [slot for slot, spec in enumerate(site.inputs) if spec and (spec.size != 1 or y.size == 1)]
    layout = held.get(node.inputs[slots[0]]) if slots else None
    if layout is None or any(held.get(node.inputs[slot]) != layout for slot in slots):
        return {}, None
    # An operator with a channel axis reads an ND tensor by its own attribute.
    labels = {layout.origin_format} if is_per_channel else {layout.origin_format, _ND}
    seen = {y.format, *(spec.format for slot in slots if (spec := site.inputs[slot]))}
    # As in GE, a Cast on the way out of the blocked region comes after the TransData.
    leaves = node.attrs.get(marks.INSERTED) and not all(map(_takes_blocks, node.users))
    if leaves or not seen <= labels or y.shape != layout.shape or chip.c0(y.dtype) != layout.c0:
        return {}, None
    return dict.fromkeys(slots, layout), layout


def _takes_blocks(node: Node) -> bool:
    return node.type in TAKE_IMAGE_LAYOUTS or catalog.require(node).kind in (
        *CUBE,
        "pool",
        *_IN_ANY_LAYOUT,
    )
