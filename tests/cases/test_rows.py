"""What becomes of one row."""

import numpy as np
import pytest

import ge

from .tables import cells, outcome

X = (4, 6)
NZ = {"input_formats": "('ND', 'FRACTAL_NZ')", "input_ori_shapes": ((3, 20), (20, 40))}
BLOCKED = {"input_formats": "NC1HWC0", "output_formats": "NC1HWC0", "input_ori_formats": "NCHW"}

PASSING = {
    "lone shape": cells("Relu", "((4, 6))", outputs="((4, 6))", ranges="(0, 1,)"),
    "scalar for a vector of one": cells("reduce_min", ((9,), (1,)), "('int8',)", ((1,),), {"axes": [0]}),
    "respelled keys": cells("reduce_sum", (X, (1,)), "fp16", ((4, 1),), {"axis": 1, "keepdims": 1}),
    "unlisted constant": cells("transpose", (X,), "int8", ((6, 4),), {"perm": [1, 0]}),
    "loose attributes": cells("cast", (X,), outputs="ELEWISE", attributes={"dst_type": "bfloat16"}),
    "choice in capitals": cells(
        "pad_v3", (X, (4,), None), ("float32", "int32", None), ((4, 8),), {"mode": "REFLECT"}
    ),
    "type from the output": cells("arg_max_v2", (X, ()), ("half", "int32"), ((6,),), output_dtypes="int32"),
    "variant": cells("real_div", (X, X), "int32", (X,), output_dtypes="float32"),
    "flat dynamic input": cells("concat_v2", (X, (4, 1), ()), ("bool", "bool", "int64"), ((4, 7),)),
    "dynamic output": cells("split_v", (X, (2,), ()), ("int8", "int32"), (((4, 1), (4, 5)),)),
    "absent output": cells("rms_norm", (X, (6,)), outputs=(None, (4, 1))),
    "capacity": cells("non_zero", (X,), outputs=((8, 24),)),
    "in place": cells("assign_add", (X, X), outputs=(X,)),
    "updated inputs": cells("foreach_mul_scalar_inplace", ((X, (3,)), (1,)), outputs=((X, (3,)),)),
    "blocked input": cells("mat_mul", ((3, 20), (3, 2, 16, 16)), "float16", ((3, 40),), **NZ),
    "blocked throughout": cells(
        "relu", ((1, 2, 3, 3, 16),), outputs="ELEWISE", input_ori_shapes=((1, 20, 3, 3),), **BLOCKED
    ),
    "overflow": cells("exp", (X,), "float16", ranges="((-inf, inf, nan),)"),
    "quotients near whole numbers": cells("floor_div", ((200, 200), (200,)), ranges=((10, 999), (0.01, 0.1))),
    "one possible dividend": cells(
        "truncate_div", ((200, 200),) * 2, ("int32", "float32"), ranges=((0.5, 1), (0.0001, 0.001))
    ),
    "near ties": cells("round", ((200, 200),), attributes={"decimals": 2}, ranges=((-999, 999),)),
    "wrong on purpose": cells("selu", (X,), "bool", remark="expect ACL_ERROR_DTYPES_NOT_MATCH"),
    **{
        f"{op} from its output": cells(op, inputs, ("float32", "int32"), outputs)
        for op, inputs, outputs in [
            ("reshape", (X, (3,)), ((2, 2, 6),)),
            ("reduce_mean", ((2, 3, 4), (2,)), ((3,),)),
            ("tile", (X, (3,)), ((2, 4, 12),)),
            ("slice", (X, (2,), (2,)), ((2, 3),)),
            ("top_k", (X, ()), ((4, 2), (4, 2))),
            ("transpose", ((2, 3, 2), (3,)), ((3, 2, 2),)),
            ("gather_v2", (X, (9,), ()), ((4, 9),)),
        ]
    },
}


@pytest.mark.parametrize("form", PASSING)
def test_a_row_passes(form):
    result = outcome(PASSING[form])
    assert (result.status, result.reason) == ("passed", None)


@pytest.mark.parametrize(
    ("row", "status", "reason"),
    [
        (
            cells("swi_glu", (X,), outputs=(X,)),
            "failed",
            "is float32 [4, 3], but the row says float32 [4, 6]",
        ),
        (cells("abs", (X,), output_dtypes="int8"), "failed", "but the row says int8"),
        (cells("top_k", (X, ()), ("half", "int32"), ((4, 3),), ranges=((0, 1), (2, 2))), "failed", "[4, 2]"),
        (cells("abs", (X, X)), "failed", "has 2 tensors, but the operator has 1"),
        (cells("add", (X,)), "failed", "'x2' is not connected"),
        (cells("abs", ((2.5,),)), "failed", "input_shapes: "),
        (cells("abs", (X,), "float17"), "failed", "input_dtypes: 'float17' is not a data type"),
        (cells("elu", (X,), attributes={"alpha": "x"}), "failed", "'alpha' is a Float"),
        (cells("abs", (X,), is_enabled="perhaps"), "failed", "must be True or False"),
        (cells("gelu_v2", (X,), attributes={"approximate": "x"}), "failed", "must be one of"),
        (cells("round", (X,), "int32", attributes={"decimals": -1}), "skipped", "integers take none below 0"),
        (cells("", (X,)), "failed", "op_name is blank"),
        (cells("abs", (X,), is_enabled="FALSE"), "skipped", "is_enabled"),
        (cells("no_such", (X,)), "skipped", "'no_such' is unknown"),
        (cells("", (X,), api_name="aclnnAbs"), "skipped", "api_name"),
        (cells("abs", ((10**9, 10**9),)), "skipped", "--max-elements"),
        (cells("add", ((2000, 1), (2000,))), "skipped", "'y' has 4,000,000 elements"),
        (cells("identity", (X,), "hifloat8"), "skipped", "hifloat8"),
        (cells("abs", (X,), remark="expect ACL_ERROR_INVALID_DIMENSION"), "skipped", "expects an error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_row_that_does_not_pass_says_why(row, status, reason):
    result = outcome(row)
    assert result.status == status
    assert reason in result.reason


@pytest.mark.parametrize(("dtype", "expected"), [("float16", [0.5, 3, 5.5]), ("int32", [0, 2, 4, 6])])
def test_a_float64_range_has_the_type_that_the_row_gives_its_output(dtype, expected, tmp_path):
    bounds = {"start": 0.5, "limit": 7.5, "delta": 2.5}
    row = cells("range", ((1,),) * 3, "double", ((len(expected),),), bounds, output_dtypes=dtype)
    assert outcome(row, save=tmp_path).status == "passed"
    (y,) = ge.run(ge.load(tmp_path / "case" / "graph.air"), [])
    np.testing.assert_array_equal(y.numpy(), np.array(expected, dtype), strict=True)


def test_a_stray_key_is_noted():
    assert outcome(cells("abs", (X,), attributes={"#pad": 1})).notes == ["Abs declares no attribute '#pad'"]


@pytest.mark.parametrize(
    ("series", "status"),
    [("('Ascend950',)", "skipped"), ("-Ascend910B", "skipped"), ("Ascend950,Ascend910B", "passed")],
)
def test_the_series_selects_chips(series, status):
    row = cells("abs", (X,), "float16", soc_series=series)
    assert outcome(row, options={"ge.run.device": "npu"}).status == status
    assert outcome(row).status == "passed"


def test_narrowing_on_the_npu_device_fails_a_float32_row():
    row = cells("square", (X,), ranges=((300, 400),))
    assert "NaN or Inf is out of place in 24 of 24" in outcome(row, options={"ge.run.device": "npu"}).reason
    kept = {"ge.run.device": "npu", "ge.exec.precision_mode": "must_keep_origin_dtype"}
    assert outcome(row, options=kept).status == "passed"


@pytest.mark.parametrize(
    ("standard", "tolerances", "atol", "status"),
    [
        ("mixed", (0.5, 0), 1, "failed"),
        ("close", "", "", "failed"),
        ("close", (0.006, 0), 0, "passed"),
        ("close", (0.004, 0.2), 0, "failed"),
        ("close", (0.004, 0.25), 0, "passed"),
        ("close", (0, 0), "6,0E-03", "passed"),
    ],
)
def test_only_close_takes_the_rows_tolerances(scratch_registry, standard, tolerances, atol, status):
    @ge.reg_op("Drift", ge.Input("x"), ge.Output("y"), infer=ge.infer.like("x"))
    def drift(x):
        return x + np.float32([0.005 * (x.dtype == np.float32), 0, 0, 0])

    row = cells("drift", ((4,),), ranges=((1, 1),), precision_tolerances=tolerances, absolute_precision=atol)
    assert outcome(row, standard).status == status
