import json
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError

from ..build import apply, data, graph
from .models import line, write_model

X = np.arange(-12, 12, dtype=np.float32).reshape(1, 3, 2, 4)
NPU = {"ge.run.device": "npu"}


@pytest.fixture
def atc(ge_run):
    """Convert a model of images, and load the result."""
    write_model(
        "(float[N, 3, H, W] x) => (float[N, 3, H, W] y, float[N, 3, H, W] z) {y = Relu(x) z = Mul(y, y)}"
    )

    def convert(*flags):
        ge_run(*line(*flags))
        return ge.load("out/m.air")

    return convert


def run(model, *inputs, options=None):
    return [y.numpy() for y in ge.run(model, list(inputs), options)]


def test_flags_are_written_as_atc_takes_them(atc):
    model = atc(
        "-input-shape", "x:9,9,9,9", "--input_shape", "x: 1, 3, 2, 4;", "--output_t=FP16", "--log=info"
    )
    assert model.inputs[0].get_output_desc(0).shape == [1, 3, 2, 4]
    assert [y.dtype for y in run(model, X)] == [np.float16, np.float16]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input_shap=x:1"], "may be any of"),
        (["--inpt_shape=x:1"], "Did you mean 'input_shape'"),
        (["--log"], "--log needs a value"),
        (["y:1"], "needs quotes"),
        (["--framework=3"], "tf2onnx"),
        (["--framework=0", "--weight=w"], "Caffe"),
        (["--mode=1", "--json", "m.json"], "ge-run inspect"),
        (["--sparsity=1"], "--sparsity would change results"),
        (["--soc_version=Ascend1"], "Ascend310P3"),
        (["--input_format=NHWC"], "ONNX takes only"),
        (["--input_shape=w:1"], "no input 'w'"),
        (["--input_shape=x:1,3,a,4"], "'a' in 'x:1,3,a,4' is no size"),
        (["--input_shape=x:1,3,-1,4", "--dynamic_batch_size=1,2"], "just the first axis"),
        (["--input_shape=x:1,3,-1,-1", "--dynamic_dims=1;2"], "a size for each -1"),
        (["--dynamic_dims=1;2", "--dynamic_batch_size=1,2"], "exclude each other"),
        (["--out_nodes=Relu_1:0"], "Did you mean 'Relu_0:0'"),
        (["--out_nodes=Relu_0:1"], "has no output 1"),
        (["--out_nodes=z", "--output_type=Relu_0:0:FP16"], "list it in --out_nodes"),
        (["--output_type=HIF8"], "'HIF8' is not one of"),
        (["--precision_mode=force_fp16", "--precision_mode_v2=fp16"], "only one"),
        (["--keep_dtype=missing.cfg"], "cannot read missing.cfg"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(atc, ge_run, flags, message):
    assert message in ge_run(*line(*flags), status=2)
    assert not Path("out").exists()


def test_a_variant_is_warned_of_and_a_precheck_writes_nothing(atc, ge_run):
    printed = ge_run(*line("--op_select_implmode=high_precision", "--mode=3"))
    assert "warning: --op_select_implmode=high_precision picks variants" in printed
    assert not Path("out").exists()


def test_the_model_is_never_replaced(ge_run):
    x = data("x", [2])
    ge.save(graph([x], [apply("Relu", x)]), "net.air")
    before = Path("net.air").read_bytes()
    flags = ["--model=net.air", "--framework=1", "--output_type=FP16"]
    assert "write over the model" in ge_run("atc", *flags, "--output=./net", status=2)
    assert Path("net.air").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "inside", "outside"),
    [
        (["--input_shape=x:1~2,3,-1,4"], (2, 3, 7, 4), (3, 3, 7, 4)),
        (["--input_shape_range=x:[2~-1,3,2,4]"], (9, 3, 2, 4), (1, 3, 2, 4)),
        (["--input_shape=x:-1,3,2,4", "--dynamic_batch_size=1,4"], (4, 3, 2, 4), (2, 3, 2, 4)),
        (["--input_shape=x:1,3,-1,-1", "--dynamic_image_size=2,4;6,8"], (1, 3, 6, 8), (1, 3, 2, 8)),
        (["--input_shape=x:-1,3,2,-1", "--dynamic_dims=1,4;2,8"], (2, 3, 2, 8), (1, 3, 2, 8)),
    ],
)
def test_a_size_outside_the_limits_is_refused(atc, flags, inside, outside):
    model = atc(*flags)
    assert run(model, np.ones(inside, "f"))[0].shape == inside
    with pytest.raises(GeError, match=r"range|gears"):
        run(model, np.ones(outside, "f"))


def test_gears_tie_the_inputs_together_in_a_session():
    a, b = data("a", [-1]), data("b", [-1])
    both = graph([a, b], [apply("ConcatD", [a, b], concat_dim=0, N=2)])
    options = {"ge.inputShape": "first:-1;second:-1", "ge.dynamicDims": "1,2;2,1"}
    assert run(both, np.ones(1, "f"), np.ones(2, "f"), options=options)[0].shape == (3,)
    with pytest.raises(GeError, match="none of the model's gears"):
        run(both, np.ones(2, "f"), np.ones(2, "f"), options=options)


def test_outputs_are_chosen_by_node_or_by_name(atc):
    (z, x, y) = run(atc("--out_nodes=Mul_1:0;x:0;Relu_0:0", "--output_type=Relu_0:0:INT32"), X)
    assert (z.dtype, y.dtype) == (np.float32, np.int32)
    np.testing.assert_array_equal([z, x, y], [X.clip(0) ** 2, X, X.clip(0)])
    np.testing.assert_array_equal(run(atc("--out_nodes=z"), X), [X.clip(0) ** 2])


def test_an_output_index_is_that_of_the_onnx_node(ge_run):
    write_model("(float[4] x) => (float[2] top) <int64[1] k = {2}> {top, at = TopK(x, k)}")
    ge_run(*line("--out_nodes=TopK_0:1"))
    (indices,) = run(ge.load("out/m.air"), np.float32([1, 9, 3, 7]))
    assert (indices.tolist(), indices.dtype) == ([1, 3], np.int64)


@pytest.mark.parametrize("options", [{}, NPU])
def test_float16_and_blocked_tensors(atc, options):
    flags = ["--input_shape=x:1,3,2,4", "--input_fp16_nodes=x"]
    np.testing.assert_array_equal(run(atc(*flags), X.astype("f2"), options=options)[0], X.clip(0))
    blocked = np.zeros((1, 1, 2, 4, 16), "f2")
    blocked[:, 0, :, :, :3] = X.transpose(0, 2, 3, 1)
    model = atc(*flags, "--is_input_adjust_hw_layout=true", "--is_output_adjust_hw_layout=true,false")
    y, z = run(model, blocked, options=options)
    assert (y.dtype, z.dtype) == (np.float16, np.float32)
    np.testing.assert_array_equal(y, blocked.clip(0))
    np.testing.assert_array_equal(z, X.clip(0) ** 2)


def test_a_session_and_the_run_command_take_the_same_options(atc, ge_run):
    options = {"ge.INPUT_NODES_SET_FP16": "x", "ge.outputNodeName": "Mul_1:0", "ge.outputDatatype": "INT16"}
    (z,) = run(ge.load("m.onnx"), X.astype("f2"), options=options)
    assert z.tobytes() == (X.clip(0) ** 2).astype("i2").tobytes()
    X.astype("f2").tofile("x.bin")
    pairs = [f"-O{key}={value}" for key, value in {**options, "ge.inputShape": "x:1,3,2,4"}.items()]
    (output,) = ge_run("m.onnx", "-i", "x.bin", *pairs, "--json")["outputs"]
    assert Path(output["file"]).read_bytes() == z.tobytes()


@pytest.mark.filterwarnings("ignore::ge.error.GeWarning")
def test_the_npu_device_starts_from_what_was_recorded(atc):
    def square(model, **options):
        return run(model, np.full((1, 3, 1, 1), 300, "f"), options=NPU | options)[1].max()

    model = atc("--soc_version=Ascend310P3")
    assert (square(model), square(model, **{"ge.socVersion": "Ascend910B2"})) == (65504, np.inf)
    model = atc("--soc_version=Ascend310P3", "--precision_mode_v2=origin")
    assert (square(model), square(model, **{"ge.exec.precision_mode": "force_fp16"})) == (90000, 65504)
    Path("keep.cfg").write_bytes("Mul_1\r\n".encode("utf-8-sig"))
    model = atc("--soc_version=Ascend310P3", "--keep_dtype=keep.cfg")
    Path("keep.cfg").unlink()
    assert (square(model), square(model, **{"ge.run.keepDtype": ""})) == (90000, 65504)


def test_the_report_names_constants_that_do_not_fit(ge_run):
    write_model("(float[2] x) => (float[2] y) <float[1] big = {1e9}> {y = Add(x, big)}")
    (model,) = ge_run(*line("--soc_version=Ascend310P3"), "--json")["models"]
    assert (model["file"], model["inputs"][0]["shape"]) == ("out/m.air", [2])
    assert "big" in json.dumps(model["findings"])


def aipp(path="a.cfg", encoding="utf-8", **fields):
    body = "".join(
        f"  {name} : {value}  # note\r\n" for name, value in {"aipp_mode": "static", **fields}.items()
    )
    Path(path).write_bytes(f"aipp_op{{\r\n{body}}}".encode(encoding))
    return f"--insert_op_conf={path}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("options", [{}, NPU])
def test_aipp_takes_raw_bytes(atc, encoding, options):
    flag = aipp(
        encoding=encoding,
        input_format="RGB888_U8",
        src_image_size_h=4,
        src_image_size_w=5,
        crop="true",
        load_start_pos_h=1,
        mean_chn_1=100,
        var_reci_chn_2=0.5,
    )
    image = np.random.default_rng(0).integers(0, 256, (1, 4, 5, 3), np.uint8)
    y, _ = run(atc("--input_shape=x:1,3,2,4", flag), image, options=options)
    expected = (image[:, 1:3, :4] - np.float32([0, 100, 0])) * np.float32([1, 1, 0.5])
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, expected.clip(0).transpose(0, 3, 1, 2))


def test_nv12_goes_with_gears_and_gray_with_one_channel(atc, ge_run):
    model = atc("--input_shape=x:1,3,-1,-1", "--dynamic_image_size=2,2;4,6", aipp(input_format="YUV420SP_U8"))
    assert run(model, np.ones((1, 6, 6, 1), np.uint8))[0].shape == (1, 3, 4, 6)
    with pytest.raises(GeError, match="gears"):
        run(model, np.ones((1, 3, 6, 1), np.uint8))
    write_model("(float[1, 1, 1, 2] x) => (float[1, 1, 1, 2] y) {y = Neg(x)}")
    model = atc(aipp(input_format="YUV400_U8"))
    assert run(model, np.uint8([[[[3], [4]]]]))[0].tolist() == [[[[-3, -4]]]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"aipp_mode": "dynamic"}, "dynamic AIPP"),
        ({"input_format": "RAW10"}, "RAW10 is not implemented"),
        ({"resize": "true"}, "resize is not implemented"),
        ({"mean_chn_0": 300}, "from 0 to 255"),
        ({"mean_chn_0": 0.5}, "line 4"),
        ({"meen_chn_0": 1}, "meen_chn_0"),
        ({"related_input_rank": 1}, "past the last input"),
        (
            {"src_image_size_h": 8, "src_image_size_w": 8},
            "gives images of [8, 8], but the model takes [2, 4]",
        ),
        ({"crop": "true"}, "src_image_size_h must be set"),
        ({"crop": "true", "src_image_size_h": 2, "src_image_size_w": 4, "load_start_pos_w": 1}, "no part of"),
    ],
)
def test_a_bad_aipp_file_is_refused(atc, ge_run, fields, message):
    flag = aipp(**{"input_format": "RGB888_U8", **fields})
    assert message in ge_run(*line("--input_shape=x:1,3,2,4", flag), status=2)


def test_the_size_of_a_bare_file_chooses_the_gear(atc, ge_run):
    atc("--input_shape=x:1,3,-1,-1", "--dynamic_image_size=2,4;6,8")
    X.tofile("x.bin")
    assert ge_run("out/m.air", "-i", "x.bin", "--json")["outputs"][0]["shape"] == [1, 3, 2, 4]


def test_a_model_whose_import_fixed_its_shape_takes_aipp_and_blocks(ge_run):
    write_model("(float[1, 3, 2, 4] x) => (float[3, 2, 4] y) {y = Squeeze(x)}")
    ge_run(*line(aipp(input_format="RGB888_U8")))
    assert run(ge.load("out/m.air"), np.ones((1, 2, 4, 3), np.uint8))[0].shape == (3, 2, 4)
    ge_run(*line("--input_fp16_nodes=x", "--is_input_adjust_hw_layout=true"))
    assert run(ge.load("out/m.air"), np.ones((1, 1, 2, 4, 16), np.float16))[0].shape == (3, 2, 4)
