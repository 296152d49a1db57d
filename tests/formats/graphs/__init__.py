"""Small graphs, and writers for the containers that ge-run only reads."""

import copy
import json
import struct

import numpy as np
from google.protobuf import text_format

import ge
from ge import op
from ge.formats.schemas import ge_ir_pb2 as ir
from tests.build import apply, const, data, graph

X = np.array([10, 20, 30, 40], np.float32)


def scatter():
    """For X, gives [18, 20, 30, 47]."""
    x = data("x", [4])
    indices, updates = const([3, 0], np.int64, "indices"), const([7, 8], np.float32, "updates")
    return graph([x], [apply("ScatterElements", x, indices, updates, name="y", reduction="add")], "scatter")


def branch(value, name="branch"):
    x = data("x", [4])
    updates = const([value], np.float32, "updates")
    return graph([x], [apply("ScatterElements", x, const([0], np.int64, "at"), updates, name="y")], name)


def choice(then=None, otherwise=None):
    """Sets the first element to 1 or to 2."""
    flag, x = data("flag", [], "bool"), data("x", [4])
    chosen = apply("If", flag, [x], name="if", outputs=1)
    chosen.set_subgraph_then_branch(then or branch(1)).set_subgraph_else_branch(otherwise or branch(2))
    return graph([flag, x], [chosen.add_control_input(op.NoOp("first"))], "choice")


def model_of(built, folder):
    """The file that `built` is saved as, read by protobuf itself."""
    ge.save(built, folder / "written.air")
    return ir.ModelDef.FromString((folder / "written.air").read_bytes())


def load_bytes(content, folder, name="given"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return ge.load(folder / name)


def as_om(*models, wide=False, encrypted=False):
    """A compiled model from pairs of a ModelDef and its weights."""
    body = b""
    for model, weights in models:
        partitions = [(3, b"kernels"), (0, model.SerializeToString()), (1, weights)]
        body += struct.pack("<I4x" if wide else "<I", len(partitions))
        offset = 0
        for kind, content in partitions:
            body += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(content))
            offset += len(content)
        body += b"".join(content for _, content in partitions)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000 if wide or models[1:] else 0x10000000)
    struct.pack_into("<IB", header, 76, 0 if wide else len(body), encrypted)
    header[156:160] = struct.pack("<I", len(models)) if wide or models[1:] else b"text"
    struct.pack_into("<Q", header, 184, len(body) if wide else 0)
    return bytes(header) + body


def move_weights_out(model):
    weights = b""
    for node in (node for member in model.graph for node in member.op if node.type == "Const"):
        tensor = node.attr["value"].t
        tensor.desc.data_offset, tensor.desc.weight_size = len(weights), len(tensor.data)
        weights, tensor.data = weights + tensor.data, b""
    return weights


def compress(model, padding=0):
    """Replace the names of attributes, and their strings, by codes."""
    names, strings, has_strings = [f"unused{i}" for i in range(padding)], [], set()
    nodes = [node for member in model.graph for node in member.op]
    for owner in (owner for node in nodes for owner in (node, *node.input_desc, *node.output_desc)):
        plain = {key: copy.deepcopy(owner.attr[key]) for key in sorted(owner.attr)}
        owner.ClearField("attr")
        for key, value in plain.items():
            names += [key] * (key not in names)
            high, low = divmod(names.index(key), 127)
            coded = owner.attr["\0" + chr(low + 1) + (chr(high + 1) if high else "")]
            coded.CopyFrom(value)
            if coded.HasField("s"):
                strings.append(coded.s)
                coded.i = len(strings) - 1
                has_strings.add(key)
            elif coded.list.s:
                coded.list.i[:] = range(len(strings), len(strings) + len(coded.list.s))
                strings += coded.list.s
                coded.list.ClearField("s")
                has_strings.add(key)
    model.attr["om_compress_version"].i = 1
    model.attr["attr_name_enum"].list.s[:] = [name.encode() for name in names]
    model.attr["attr_value_enum"].list.s[:] = strings
    model.attr["attrs_use_string_value"].list.b[:] = [name in has_strings for name in names]
    return model


def as_torchair_view(model):
    def attr(key, message):
        return f"  attr {{ key: {key!r} value {{ s: {text_format.MessageToString(message)!r} }} }}"

    lines = []
    for node in model.graph[0].op:
        lines += ["node {", f'  name: "{node.name}"', f'  op: "{node.type}"']
        lines += [f'  input: "{"^" + e[:-3] if e.endswith(":-1") else e}"' for e in node.input]
        lines += [attr(key, node.attr[key]) for key in sorted(node.attr)]
        lines += [attr("[i]", desc) for desc in node.input_desc]
        lines += [*(attr("[o]", desc) for desc in node.output_desc), "}"]
    return "\n".join(lines)


def as_atc_json(model, *, enums_by_name=True):
    def plain(field, value):
        if field.message_type:
            return fields(value) or None
        if field.enum_type and enums_by_name:
            return field.enum_type.values_by_number[value].name
        return value.decode() if isinstance(value, bytes) else value

    def fields(message):
        found = {}
        for field, value in message.ListFields():
            if field.name == "attr":
                found["attr"] = [{"key": key, "value": fields(value[key]) or None} for key in sorted(value)]
            elif hasattr(value, "extend"):
                found[field.name] = [plain(field, element) for element in value]
            elif field.name != "data":
                found[field.name] = f"{value:g}" if field.name == "f" else plain(field, value)
        return found

    return json.dumps(fields(model), indent=2)
