"""Weights that torchair marks as FRACTAL_NZ."""

import numpy as np
import pytest

import ge
from tests.build import apply, const, data, graph

X, WEIGHT = (np.random.default_rng(0).integers(-9, 9, shape, np.int8) for shape in ((3, 40), (40, 40)))


@pytest.mark.parametrize("device", ["numpy", "npu"])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_readers_get_the_logical_weight(tmp_path, device, is_transposed):
    x, weight = data("x", X.shape, "int8"), data("weight", [], "int8")
    factor = apply("Transpose", weight, const([1, 0])) if is_transposed else weight
    net = graph([x, weight], [apply("QuantBatchMatmulV3", x, factor, const([1], "float32"), dtype=3)])
    marked = ge.TensorDesc([], ge.Format.FORMAT_FRACTAL_NZ, ge.DataType.DT_INT8)
    net.inputs[1].update_output_desc(
        0, marked.set_origin_shape([40, 40]).set_origin_format(ge.Format.FORMAT_ND)
    )
    net.inputs[1].attrs["_enable_storage_format_spread"] = False
    ge.save(net, tmp_path / "model.air")

    tiles = np.pad(WEIGHT, ((0, 8), (0, 24))).reshape(3, 16, 2, 32).transpose(2, 0, 1, 3)
    (y,) = ge.run(ge.load(tmp_path / "model.air"), [X, tiles], {"ge.run.device": device})
    np.testing.assert_array_equal(y.numpy(), X.astype(int) @ (WEIGHT.T if is_transposed else WEIGHT))


def test_a_cache_is_updated_in_its_own_layout_but_not_through_a_view(tmp_path):
    def updating(through):
        cache = data("cache", [], "int8")
        write = apply("ScatterNdUpdate", through(cache), const([[17]]), const(X[:1]))
        net = graph([cache], [apply("Reshape", write, const([-1]))])
        marked = ge.TensorDesc([], ge.Format.FORMAT_FRACTAL_NZ, ge.DataType.DT_INT8)
        net.inputs[0].update_output_desc(
            0, marked.set_origin_shape([40, 40]).set_origin_format(ge.Format.FORMAT_ND)
        )
        net.inputs[0].attrs["_enable_storage_format_spread"] = False
        ge.save(net, tmp_path / "model.air")
        return ge.load(tmp_path / "model.air")

    def tiled(x):
        return np.pad(x, ((0, 8), (0, 24))).reshape(3, 16, 2, 32).transpose(2, 0, 1, 3).copy()

    fed, after, options = tiled(WEIGHT), WEIGHT.copy(), {"ge.run.updateInputs": "1"}
    after[17] = X[0]
    (flat,) = ge.run(updating(lambda cache: cache), [fed], options)
    np.testing.assert_array_equal(flat.numpy(), after.ravel())
    np.testing.assert_array_equal(fed, tiled(after))
    with pytest.raises(ge.GeError, match="a write cannot reach it through"):
        ge.run(updating(lambda cache: apply("Reshape", cache, const([40, 40]))), [fed], options)
