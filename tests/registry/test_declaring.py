import numpy as np
import pytest

import ge
from ge import (
    Attr,
    DynamicInput,
    DynamicOutput,
    GeError,
    Input,
    OptionalInput,
    Output,
    TensorType,
    infer,
    reg_op,
)

from ..build import apply, const, graph, lists

pytestmark = pytest.mark.usefixtures("scratch_registry")
UNARY = (Input("x", TensorType.FLOAT), Output("y", TensorType.FLOAT))


def run(*arguments, **attrs):
    return ge.run(graph([], [apply(*arguments, name="n", **attrs)]), [])


def test_a_kernel_gets_every_kind_of_port_and_attribute():
    seen = {}

    @reg_op(
        "Everything",
        DynamicInput("xs"),
        OptionalInput("absent"),
        Input("last"),
        Output("y"),
        DynamicOutput("rest"),
        Attr("scale", float, 0.5),
        Attr("dims", list[int]),
        Attr("nested", list[list[int]], [[1], []]),
        Attr("type", ge.DataType, ge.DataType.DT_INT8),
        infer=infer.like("last"),
    )
    def everything(xs, absent, last, **attrs):
        seen.update(attrs, absent=absent)
        return last, [x + last for x in xs]

    assert lists(run("Everything", [const([1]), const([2])], None, const([10]), outputs=2, dims=(3,))) == [
        [10],
        [11],
        [12],
    ]
    assert seen == {"scale": 0.5, "dims": [3], "nested": [[1], []], "type": 2, "absent": None}


def test_half_types_compute_in_float32_and_round_once():
    reg_op("PlusTwoOnes", *UNARY, infer=infer.like("x"))(lambda x: x + 1 + 1)
    (result,) = run("PlusTwoOnes", const([2048], "float16"))
    assert (result.data, result.data_type) == ([2050], ge.DataType.DT_FLOAT16)


def test_without_a_rule_the_kernel_decides_type_and_shape():
    reg_op("Positive", *UNARY)(lambda x: x[x > 0])
    twice = apply("Positive", apply("Positive", const([1, -1, 2], "float16")))
    (result,) = ge.run(graph([], [twice]), [])
    assert (result.data, result.data_type) == ([1, 2], ge.DataType.DT_FLOAT16)


def test_an_attribute_that_nothing_reads_must_keep_its_default():
    reg_op("Forgetful", *UNARY, Attr("scale", float, 1.0), infer=infer.like("x"))(lambda x: x)
    assert lists(run("Forgetful", const([3.0]), scale=1)) == [[3]]
    with pytest.raises(ge.UnsupportedError, match=r"attribute 'scale' is 2\.0"):
        run("Forgetful", const([3.0]), scale=2)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x: x[:1], r"returned shape \[1\], but its rule says \[2\]"),
        (lambda x: x * 1j, "returned complex128"),
        (lambda x: None, "returned None"),
        (lambda x: (x, x), "returned 2 outputs"),
        (lambda x: 1 // 0, "ZeroDivisionError"),
        (lambda x: np.negative(x, out=x), "read-only"),
    ],
)
def test_a_faulty_kernel_is_named(kernel, message):
    reg_op("Faulty", *UNARY, infer=infer.like("x"))(kernel)
    with pytest.raises(GeError, match=rf"node 'n' \(Faulty\): .*{message}"):
        run("Faulty", const([1.0, 2.0]))


def test_inputs_are_checked_against_the_declaration():
    reg_op("Strict", *UNARY, Attr("mode", str, choices=["a"]), infer=infer.like("x"))(lambda x, mode: x)
    for inputs, attrs, message in [
        ([const([1])], {"mode": "a"}, "input 'x' is int64, but the operator takes floats"),
        ([], {"mode": "a"}, "input 'x' is not connected"),
        ([const([1.0])], {}, "required attribute 'mode' is not set"),
        ([const([1.0])], {"mode": "b"}, "must be one of 'a'"),
    ]:
        with pytest.raises(GeError, match=message):
            run("Strict", *inputs, **attrs)


def test_a_kernel_can_be_given_later():
    reg_op("Later", *UNARY, infer=infer.like("x"))
    with pytest.raises(ge.UnsupportedError, match="no kernel: Later x1"):
        run("Later", const([4.0]))
    ge.kernel("Later")(np.sqrt)
    assert lists(run("Later", const([4.0]))) == [[2]]


def test_built_in_operators_cannot_be_replaced():
    with pytest.raises(GeError, match="built in"):
        reg_op("Identity", *UNARY)
    with pytest.raises(GeError, match="built in"):
        ge.kernel("Identity")


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([(2, 1), (3,)], (2, 3)),
        ([(-1, 1), (1, -1)], (-1, -1)),
        ([(-1,), (4,)], (4,)),
        ([(0,), (1,)], (0,)),
        ([(-2,), (4,)], (-2,)),
    ],
)
def test_broadcasting_carries_unknown_dims(shapes, expected):
    assert infer.broadcast_shapes(*shapes) == expected


def test_a_rule_that_returns_its_input_does_not_make_the_node_that_constant():
    reg_op("Next", *UNARY, infer=lambda x: x)(lambda x: x + 1)
    assert lists(run("Neg", apply("Next", const([1, 3], "float32")))) == [[-2, -4]]


def test_a_rule_that_returns_a_bare_shape_is_told_the_way_out():
    reg_op("Next", *UNARY, infer=lambda x: x.shape)(lambda x: x + 1)
    with pytest.raises(GeError, match=r"not a Spec.*infer\.shaped"):
        run("Next", const([1, 3], "float32"))


@pytest.mark.parametrize("rule", [infer.like, infer.broadcast])
def test_a_shared_rule_that_needs_no_arguments_need_not_be_called(rule):
    reg_op("Plus", Input("a"), Input("b"), Output("y"), infer=rule)(np.add)
    assert lists(run("Plus", const([1, 2]), const([10]))) == [[11, 12]]


def test_a_kernel_may_leave_out_an_optional_input_only_where_the_node_does():
    @reg_op("Scale", Input("x"), OptionalInput("bias"), Output("y"), Attr("k", int, 2), infer=infer.like("x"))
    def scale(x, k=2):
        return x * k

    assert lists(run("Scale", const([1]), k=3)) == [[3]]
    with pytest.raises(ge.UnsupportedError, match="input 'bias' is connected, but the kernel does not take"):
        run("Scale", const([1]), const([10]))
