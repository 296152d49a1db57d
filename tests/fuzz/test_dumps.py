"""Damaged tensor files, containers and manifests: any outcome but a result or a GeError is a fault."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ge
from ge.accuracy.reading.describing import TensorOverrides
from ge.accuracy.reading.viewing import view
from ge.formats.dumps.reader import read_dump
from ge.formats.schemas import dump_data_pb2
from tests.build import apply, const, data, graph
from tests.dumps import dump_all, values

from .effort import seeded

X = values(5, 20)
NUMBERS = [0, 1, 2, 3, 4, 13, 16, 25, 27, 28, 29, 33, 37, 40, 255, 2**31 - 1]
WORDS = [
    "",
    "output",
    "node_input",
    "string",
    "int4",
    "uint1",
    "hifloat8",
    "NC1HWC0",
    "FRACTAL_Z",
    "NHWC",
    "\ud800",
]
JSON_VALUES = st.one_of(
    st.sampled_from([None, True, -1, 2**70, 0.5, {}, {"node": "x", "port": 0}, *NUMBERS, *WORDS]),
    st.lists(st.sampled_from([-1, 2**62, "1", 5, 20, 100, *NUMBERS]), max_size=6),
)
SPLICES = st.lists(
    st.tuples(
        st.integers(-300, 300),
        st.integers(0, 4),
        st.binary(max_size=4) | st.text("0129<>V(,", max_size=4).map(str.encode),
    ),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    """What ge-run's own writers and numpy's make of one run on the npu device."""
    folder, x = tmp_path_factory.mktemp("seeds"), data("x", X.shape)
    net = graph([x], [apply("MatMul", x, const(values(20, 7)), name="product")], "net")
    dump_all(folder / "dump", net, [X], device="npu")
    dumping = {"ge.exec.enableDump": "1", "ge.exec.dumpPath": str(folder), "ge.exec.dumpMode": "all"}
    ge.run(net, [X], {"ge.run.device": "npu", **dumping})
    next(folder.glob("*/*/*/*/*/MatMul.*")).rename(folder / "MatMul.product.1.1.1")
    np.save(folder / "x.npy", np.asfortranarray(X))
    np.save(folder / "text.npy", np.array(["a", "bc"]))
    np.savez(folder / "stored.npz", output_0=X[:1], x=X[0])
    np.savez_compressed(folder / "deflated.npz", output_0=X[:1], x=X[0])
    (folder / "damaged").mkdir()
    return folder


def use(damaged, intact):
    for sides in ((damaged, intact), (intact, damaged), (damaged, damaged)):
        with suppress(ge.GeError):
            comparison = ge.compare(*sides, kl=True, maps=True)
            json.dumps([str(comparison), comparison.to_dict()], allow_nan=False)
    with suppress(ge.GeError):
        for tensor in read_dump(damaged).tensors:
            view(tensor, TensorOverrides()).array()


@seeded
@pytest.mark.parametrize("name", ["x.npy", "text.npy", "stored.npz", "deflated.npz", "MatMul.product.1.1.1"])
@given(splices=SPLICES, keeps_length=st.booleans())
def test_damaged_bytes(seeds, name, splices, keeps_length):
    content = bytearray((seeds / name).read_bytes())
    for at, removed, added in splices:
        at %= len(content)
        content[at : at + (len(added) if keeps_length else removed)] = added
    (damaged := seeds / "damaged" / name).write_bytes(content)
    use(damaged, seeds / name)


@seeded
@given(st.data())
def test_containers_with_odd_headers(seeds, draws):
    content = (intact := seeds / "MatMul.product.1.1.1").read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = dump_data_pb2.DumpData.FromString(content[8:end])
    entry = draws.draw(st.sampled_from([header.input[0], header.output[0]]))
    fields = ["data_type", "format", "size", "sub_format", "shape", "original_shape"]
    for field in draws.draw(st.lists(st.sampled_from(fields), min_size=1, max_size=3)):
        if field.endswith("shape"):
            getattr(entry, field).dim[:] = draws.draw(
                st.lists(st.sampled_from([2**63, *NUMBERS]), max_size=6)
            )
        else:
            setattr(entry, field, draws.draw(st.sampled_from(NUMBERS)))
    encoded = header.SerializeToString()
    (damaged := seeds / "damaged" / intact.name).write_bytes(
        len(encoded).to_bytes(8, "little") + encoded + content[end:]
    )
    use(damaged, intact)


@seeded
@given(st.data())
def test_manifests_with_odd_fields(seeds, draws):
    damaged = shutil.copytree(seeds / "dump", seeds / "damaged" / "dump", dirs_exist_ok=True)
    document = json.loads((damaged / "net.manifest.json").read_text())
    fields = [document, *document["files"]][draws.draw(st.integers(0, len(document["files"])))]
    for key in draws.draw(
        st.lists(st.sampled_from([*fields, "groups", "c0", "original", "declared_dtype"]), max_size=3)
    ):
        fields[key] = draws.draw(JSON_VALUES)
    (damaged / "net.manifest.json").write_text(json.dumps(document))
    use(damaged, seeds / "dump")
