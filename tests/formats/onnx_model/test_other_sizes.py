"""At another size than it declares, a model agrees with ONNX Runtime, or says that it cannot."""

import numpy as np
import onnx
import pytest

import ge
from ge.session.inputs import GraphFile
from ge.utils import GeUtils

from .models import by_onnx_runtime, load, one_node
from .test_mappings import floats, ints

WEIGHT = "k = Constant <value = float[2, 2, 1, 2] {1, 2, 3, 4, 5, 6, 7, 8}> ()\n"
WIDTH = ints("i", 3) + "s = Shape (a)  n = Gather (s, i)\n"
SCALAR = "j = Constant <value_int = 3> ()  s = Shape (a)  n = Gather (s, j)\n"
IS_WIDE = WIDTH + ints("m", 8) + "c = Greater (n, m)\n"
POOL = "kernel_shape = [3, 2], strides = [2, 1]"

# Each takes images of two channels and gives such images, so that they can be chained.
LAYERS = [
    f'y = MaxPool <{POOL}, auto_pad = "SAME_LOWER"> (a)',
    f"y = MaxPool <{POOL}, pads = [1, 1, 1, 1], dilations = [1, 2], ceil_mode = 1> (a)",
    f"y = AveragePool <{POOL}, pads = [1, 1, 1, 1], ceil_mode = 1> (a)",
    f'y = AveragePool <{POOL}, auto_pad = "SAME_LOWER", count_include_pad = 1> (a)',
    f"y = LpPool <{POOL}, pads = [1, 1, 1, 1]> (a)",
    ints("u", 2) + "t = Unsqueeze (a, u)  p = MaxPool <kernel_shape = [1, 1, 1], strides = [1, 2, 1]> (t)\n"
    "y = Squeeze (p, u)",
    WEIGHT + 'y = Conv <auto_pad = "SAME_LOWER", strides = [2, 1]> (a, k)',
    WEIGHT + "y = ConvTranspose <strides = [1, 2]> (a, k)",
    "y = LRN <size = 3> (a)",
    "y = LpNormalization <axis = 2> (a)",
    "y = Softmax <axis = 2> (a)",
    floats("g", 2) + "y = LayerNormalization <axis = 2> (a, g)",
    floats("g", 2) + "y = RMSNormalization (a, g)",
    floats("g", 2, 3) + "y = GroupNormalization <num_groups = 1> (a, g, g)",
    floats("f", 1.5, 2) + 'y = Resize <axes = [2, 3], mode = "linear"> (a, "", f)',
    ints("f", 7) + 'y = Resize <axes = [3], mode = "linear"> (a, "", "", f)',
    ints("m", 1, 1, 2, 1) + 's = Shape (a)  f = Mul (s, m)  y = Resize (a, "", "", f)',
    ints("m", 1) + ints("z", 0) + "n = Shape <end = 1> (a)  l = Sub (n, m)  i = Unsqueeze (l, z)\n"
    "u = ReduceMax (a, z)  y = ScatterND (a, i, u)",
    ints("p", 1, 2) + ints("q", -1) + 'y = Pad <mode = "edge"> (a, p, "", q)',
    "t, u = Split <axis = 3, num_outputs = 2> (a)  y = Concat <axis = 3> (u, t)",
    "s = Shape (a)  t = Transpose <perm = [0, 1, 3, 2]> (a)  y = Reshape (t, s)",
]
ENDS = [
    "y = Hardmax <axis = 2> (a)",
    "y = ArgMax <axis = 2, select_last_index = 1> (a)",
    f"y, z = MaxPool <{POOL}, storage_order = 1> (a)",
    "y = GlobalAveragePool (a)  z = GlobalMaxPool (a)",
    "t = Flatten <axis = 3> (a)  y = EyeLike <k = 1> (t)  z = Size (a)  w = Shape <start = 2> (a)",
    "t = Flatten <axis = 3> (a)  y = Gemm <transA = 1> (t, t)  z = MatMul (y, y)",
    "y = Attention <is_causal = 1> (a, a, a)",
    "t = ArgMax <axis = 2> (a)  y = GatherElements <axis = 2> (a, t)",
    WIDTH + floats("v", 0, 1) + "t = ArgMax <axis = 3, keepdims = 0> (a)  y = OneHot (t, n, v)",
    "t = Transpose <perm = [3, 2, 1, 0]> (a)  s = Shape <start = 2, end = 3> (a)\n"
    "l = ConstantOfShape <value = int64[1] {3}> (s)  y = ReverseSequence (t, l)",
    "t = Transpose <perm = [0, 2, 3, 1]> (a)  i = ArgMax <axis = 3> (t)\n"
    "y = GatherND <batch_dims = 3> (t, i)",
    WIDTH + "f = Cast <to = 1> (n)  t = Mul (a, f)  y = Relu (t)",
    f"t, i = MaxPool <{POOL}> (a)  s = Shape (a)  y = MaxUnpool <{POOL}> (t, i, s)\n"
    "u, j = MaxPool <kernel_shape = [2, 2]> (a)  z = MaxUnpool <kernel_shape = [2, 2]> (u, j)",
    ints("k", 1, 2) + ints("r", 0, 0, -1) + "s = Shape <start = 2> (a)  t = Reshape (a, r)\n"
    "y = Col2Im <pads = [0, 1, 0, 0]> (t, s, k)",
    WEIGHT + "o = Concat <axis = 1> (a, a)  y = DeformConv <pads = [0, 1, 0, 0]> (a, k, o)",
    "t = Transpose <perm = [0, 2, 3, 1]> (a)  y = DFT (t)  z = DFT <inverse = 1, onesided = 1> (t)",
    ints("r", 0, -1, 1) + 't = Reshape (a, r)  j = Constant <value_int = 5> ()  y = STFT (t, j, "", j)',
]
# These build a size into the graph.
PINNING = [
    IS_WIDE + "y = If (c) <then_branch = t () => (float[A, B, C, D] o) { o = Neg (a) },\n"
    "else_branch = e () => (float[A, B, C, D] o) { o = Relu (a) }>",
    SCALAR + 'y, z = Loop (j, "", a) <body = b (int64 t, bool c, float[A, B, C, D] v)\n'
    "=> (bool d, float[A, B, C, D] o, float[A, B, C, D] p) {\n"
    "d = Identity (c)  f = Cast <to = 1> (n)  o = Add (v, f)  p = Neg (o) }>",
    SCALAR + "h = Cast <to = 1> (n)  l = Constant <value_float = 8.5> ()  y = Clip (a, l, h)",
    "t = Squeeze (a)  y = Transpose (t)",
    WEIGHT + "y = ConvTranspose <strides = [1, 2], output_shape = [6, 11]> (a, k)",
]


def images(generator, height, width):
    return generator.standard_normal((generator.integers(1, 4), 2, height, width), np.float32)


def chained(bodies, x):
    """A model that gives each body the `y` of the one before."""
    model = one_node(bodies[-1], [x], 23)
    nodes, source = [], "a"
    for index, body in enumerate(bodies):
        part, prefix = one_node(body, [x], 23).graph, "" if index == len(bodies) - 1 else f"n{index}_"
        for node in part.node:
            node.input[:] = [source if name == "a" else name and prefix + name for name in node.input]
            node.output[:] = [prefix + name for name in node.output]
        nodes, source = [*nodes, *part.node], prefix + "y"
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model


def converted(model, folder):
    ge.save(load(model, folder), folder / "model.air")
    return str(folder / "model.air")


def assert_agrees(results, model, x):
    for y, expected in zip(results, by_onnx_runtime(model, [x]), strict=True):
        np.testing.assert_allclose(y.numpy(), expected, rtol=1e-4, atol=1e-4, strict=True)


def check_every_way_in(bodies, generator, folder):
    declared, x = (
        images(generator, *sizes) for sizes in generator.permutation(range(6, 13))[:4].reshape(2, 2)
    )
    air, expected = converted(chained(bodies, declared), folder), chained(bodies, x)
    for path in (str(folder / "model.onnx"), air):
        assert_agrees(ge.run(GraphFile(path, {"a": x.shape}).graph, [x]), expected, x)
    assert_agrees(ge.run(ge.load(air), [x], {"ge.inputShape": "a:-1,2,-1,-1"}), expected, x)
    with pytest.raises(ge.GeError, match="the graph declares"):
        ge.run(ge.load(air), [x])


@pytest.mark.parametrize(("seed", "body"), list(enumerate(LAYERS + ENDS)))
def test_a_mapping_follows_the_size_of_its_input(seed, body, tmp_path):
    check_every_way_in([body], np.random.default_rng(seed), tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_a_chain_of_layers_follows_the_size_of_its_input(seed, tmp_path):
    generator = np.random.default_rng(seed)
    check_every_way_in(
        [LAYERS[index] for index in generator.integers(len(LAYERS), size=4)], generator, tmp_path
    )


def test_regions_follow_the_size_of_their_image(tmp_path):
    """ONNX Runtime lacks RoiAlign in the opset of the other tests."""
    body = ints("i", 0) + "b = Constant <value = float[1, 4] {1, 2, 9, 8}> ()  y = RoiAlign (a, b, i)"
    declared, x = (images(np.random.default_rng(0), *sizes) for sizes in [(6, 9), (11, 7)])
    air = converted(one_node(body, [declared], 16), tmp_path)
    assert_agrees(ge.run(GraphFile(air, {"a": x.shape}).graph, [x]), one_node(body, [x], 16), x)


@pytest.mark.parametrize("body", PINNING)
def test_a_size_that_was_built_in_needs_a_new_import(body, tmp_path):
    generator = np.random.default_rng(0)
    declared, x = images(generator, 6, 9), images(generator, 6, 6)
    air = converted(one_node(body, [declared], 23), tmp_path)
    assert_agrees(ge.run(ge.load(air), [declared]), one_node(body, [declared], 23), declared)
    imported = GraphFile(str(tmp_path / "model.onnx"), {"a": x.shape}).graph
    assert_agrees(ge.run(imported, [x]), one_node(body, [x], 23), x)
    for resized in (
        lambda: ge.run(GraphFile(air, {"a": x.shape}).graph, [x]),
        lambda: ge.run(ge.load(tmp_path / "model.onnx"), [x], {"ge.inputShape": "a:-1,2,-1,-1"}),
        lambda: GeUtils.infer_shape(ge.load(air), [x.shape]),
    ):
        with pytest.raises(ge.GeError, match=r"node 'a'.*imported for \[\d, 2, 6, 9\] only. Give --shape"):
            resized()


def test_a_pinned_input_may_be_fed_in_a_blocked_layout(tmp_path):
    x = np.float32(np.arange(16).reshape(1, 16, 1, 1))
    graph = load(one_node("y = Squeeze (a)", [x], 17), tmp_path)
    options = {"input_format": "NCHW", "ge.INPUT_NODES_SET_FP16": "a", "is_input_adjust_hw_layout": "true"}
    (y,) = ge.run(graph, [np.float16(x).reshape(1, 1, 1, 1, 16)], options)
    assert y.data == list(range(16))


@pytest.mark.parametrize("body", PINNING[:3])
def test_symbolic_dims_pin_no_size(body, tmp_path):
    generator = np.random.default_rng(0)
    model = one_node(body, [images(generator, 1, 1)], 23, lambda shape: [None] * 4)
    graph = load(model, tmp_path)
    for x in (images(generator, 6, 9), images(generator, 6, 6)):
        assert_agrees(ge.run(graph, [x]), model, x)


@pytest.mark.parametrize(("body", "is_pinned"), [("y = Transpose (a)", True), ("y = Relu (a)", False)])
def test_another_rank_is_refused_only_if_a_mapping_read_it(body, is_pinned, tmp_path):
    x = np.ones((2, 3, 4), np.float32)
    onnx.save(one_node(body, [x[0]], 17), tmp_path / "model.onnx")
    graph, options = ge.load(tmp_path / "model.onnx"), {"ge.inputShape": "a:2,3,4"}
    if is_pinned:
        with pytest.raises(ge.GeError, match=r"imported for \[-1, -1\] only"):
            ge.run(graph, [x], options)
    else:
        np.testing.assert_array_equal(ge.run(graph, [x], options)[0].numpy(), x)
