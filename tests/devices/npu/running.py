"""Short ways to compile and run on the npu device."""

import ge
from ge.devices.npu import collect_findings
from ge.session.runner import Runner

_KEYS = {"soc": "ge.socVersion", "mode": "ge.exec.precision_mode", "hf32": "ge.exec.allow_hf32"}
ORIGIN = "must_keep_origin_dtype"


def options(more=(), **short):
    return {"ge.run.device": "npu", **dict(more), **{_KEYS[key]: value for key, value in short.items()}}


def run(graph, inputs, more=(), **short):
    """The outputs as arrays, and the findings."""
    with collect_findings() as findings:
        return [y.numpy() for y in ge.run(graph, inputs, options(more, **short))], findings


def compiled(graph, more=(), **short):
    return Runner(graph, options(more, **short)).compile()


def precisions(graph, more=(), **short):
    """What each of the user's nodes runs in."""
    nodes = compiled(graph, more, **short).get_all_nodes()
    return {node.name: node.attrs["_npu_precision"] for node in nodes if "_npu_precision" in node.attrs}
