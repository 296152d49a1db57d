"""Inputs that torchair marks as arriving in a blocked layout, such as weights in FRACTAL_NZ.

It gives such a Data node a format and an origin shape, but no shape, and leaves the descs of its readers
plain. GE works out the stored shape and converts for each reader; here the descs are made to say as much.
"""

from dataclasses import replace

from ....graph import Graph, Layout
from ....graph.layouts import default_c0, is_blocked

_MARK = "_enable_storage_format_spread"


def complete_stored_inputs(graph: Graph) -> None:
    for node in graph.inputs:
        desc = node.output_descs[0]
        if node.attrs.get(_MARK) is not False or desc.shape or not desc.origin_shape:
            continue
        if not is_blocked(desc.format) or is_blocked(desc.origin_format):
            continue
        layout = Layout(desc.format, desc.origin_format, tuple(desc.origin_shape))
        layout = replace(layout, c0=desc.c0 or default_c0(desc.data_type), groups=max(desc.sub_format, 1))
        stored = desc.copy().set_shape(layout.storage_shape).set_origin_shape(layout.shape)
        node.update_output_desc(0, stored)
        for reader, slot in node.get_out_data_nodes_and_port_indexes(0):
            if not is_blocked(reader.input_descs[slot].format):
                reader.update_input_desc(slot, layout.to_desc(desc.data_type))
