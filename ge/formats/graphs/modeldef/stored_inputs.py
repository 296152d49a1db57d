"""Inputs that torchair marks as arriving in a blocked layout, such as weights in FRACTAL_NZ.

It gives such a Data node a format and an origin shape, but no shape, and leaves the descs of its readers
plain. GE works out the stored shape and converts for each reader; here the descs are made to say as much.
"""

from dataclasses import replace

from ....graph import Graph, Layout, Port, TensorDesc
from ....graph.layouts import default_c0, is_blocked
from ....registry import catalog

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
        _tell_readers(Port(node), layout.to_desc(desc.data_type))


def _tell_readers(source: Port, desc: TensorDesc) -> None:
    """An output that is named like an input is that input's memory, so it has the layout too."""
    ports = [source]
    while ports:
        port = ports.pop()
        for reader, slot in port.node.get_out_data_nodes_and_port_indexes(port.slot):
            if is_blocked(reader.input_descs[slot].format):
                continue
            reader.update_input_desc(slot, desc.copy())
            operator, name = catalog.find(reader), reader.input_names[slot]
            if operator and operator.in_place and name in reader.output_names:
                ports.append(Port(reader, reader.output_names.index(name)))
                reader.update_output_desc(ports[-1].slot, desc.copy())
