"""Dumps from the npu device, and faults planted in them: in a file afterwards, or in the run itself."""

import shutil
from contextlib import contextmanager
from unittest import mock

import numpy as np

from ge.devices.npu import collect_findings
from ge.devices.npu.runtime.planner import EnginePlanner
from ge.formats.dumps.reader import read_dump
from ge.graph import Layout, dtypes, encoding
from ge.graph.casting import cast
from ge.session.dumping import RunDump
from ge.session.runner import Runner

KINDS = ("manifest", "output", "all", "input")  # ours, and CANN's containers under each dumpMode


def scale(x, rng=None):
    return x * 1.01


def swap(x, rng):
    if x.ndim < 2:
        return x
    return np.swapaxes(x, *rng.choice(x.ndim, 2, replace=False)).reshape(x.shape)


def stale_tail(x, rng):
    """The last block keeps what the memory held before: zeros, or other values of the same kind."""
    flat, count = x.flatten(), min(16, -(-x.size // 4))
    flat[-count:] = rng.permutation(flat)[:count] * rng.integers(2)
    return flat.reshape(x.shape)


def one_nan(x, rng):
    flat = x.flatten()
    flat[rng.integers(x.size)] = np.nan
    return flat.reshape(x.shape)


FAULTS = (scale, swap, stale_tail, one_nan)


def spoiled(array, layout, fault, seed=0):
    """A stored array with a fault in its logical values."""
    logical = array if layout is None else layout.unpack(array)
    wrong = np.asarray(fault(logical.astype(np.float64), np.random.default_rng(seed)))
    wrong = cast(wrong, dtypes.from_numpy(array.dtype))
    return wrong if layout is None else layout.pack(wrong)


def dumper(graph, folder, kind="manifest", options=None):
    """A function that runs the graph on its inputs, and leaves that run's dump alone in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    options = {"ge.run.device": "npu", **(options or {})}
    if has_containers := kind not in ("manifest", "io"):
        options |= {"ge.exec.enableDump": "1", "ge.exec.dumpPath": str(folder), "ge.exec.dumpMode": kind}
    runner = Runner(graph, options, observed=lambda node: not has_containers)

    def run(inputs):
        for step in folder.glob("*/*/*/*/*"):
            shutil.rmtree(step)
        with collect_findings():
            if has_containers:
                runner.run(inputs)
            else:
                with RunDump(folder, graph, runner.options) as files:
                    files.finish(inputs, runner.run(inputs, [files.watch] if kind == "manifest" else []))
        return folder

    return run


def dump(graph, inputs, folder, kind="manifest", options=None):
    return dumper(graph, folder, kind, options)(inputs)


def output_of(folder, node, slot=0, iteration=0):
    """The stored tensor that a node wrote."""
    wanted = ("node_output", node, slot, iteration)
    tensors = read_dump(folder).tensors
    return next(
        x.stored for x in tensors if (x.place.role, x.place.node, x.place.index, x.place.iteration) == wanted
    )


def overwrite(stored, array):
    with open(stored.source.path, "r+b") as file:
        file.seek(stored.offset)
        file.write(encoding.encode(array).data)


def edit(folder, node, fault=scale, seed=0, slot=0, iteration=0):
    """Plant a fault in a node's file, which its readers therefore never saw."""
    stored = output_of(folder, node, slot, iteration)
    overwrite(stored, spoiled(stored.array(), Layout.of(stored.desc), fault, seed))


@contextmanager
def corrupting(faults):
    """Make the npu device really go wrong at the nodes in `faults`, so that their readers inherit it.

    Each has a fault, or a fault with its seed and output slot. The dict may change between runs.
    """
    bind = EnginePlanner._bind

    def bind_wrongly(planner, site):
        kernel = bind(planner, site)

        def wrong(*arrays):
            results = list(kernel(*arrays))
            if planted := faults.get(site.node.name):
                fault, seed, slot = planted if isinstance(planted, tuple) else (planted, 0, 0)
                results[slot] = spoiled(results[slot], site.outputs[slot].layout, fault, seed)
            return results

        return wrong

    with mock.patch.object(EnginePlanner, "_bind", bind_wrongly):
        yield
