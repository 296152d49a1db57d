"""Train a network with one hidden layer to tell whether a point's two coordinates have the same sign.

One graph gives the variables their first values, and another takes a step of gradient descent with momentum.
GE_RUN_DEVICE=npu runs them on the NPU emulation with no edit.
"""

from typing import Any

import numpy as np

import ge
from ge import op

SHAPES = {"hidden": (2, 16), "output": (16, 2)}
POINTS, STEPS = 128, 60


def const(value: Any, dtype: type = np.float32) -> Any:
    return op.Const().set_attr_value(np.asarray(value, dtype))


def variable(name: str, layer: str) -> Any:
    """The graphs of a session share the variables that have the same name."""
    return op.Variable(f"{layer}/{name}").update_output_desc_y(ge.TensorDesc(SHAPES[layer]))


def matmul(a: Any, b: Any, *, transpose_a: bool = False, transpose_b: bool = False) -> Any:
    product = op.MatMul().set_input_x1(a).set_input_x2(b)
    return product.set_attr_transpose_x1(transpose_a).set_attr_transpose_x2(transpose_b)


def initialisation() -> ge.Graph:
    assignments = []
    for seed, (layer, shape) in enumerate(SHAPES.items(), start=1):
        noise = op.TruncatedNormal().set_input_shape(const(shape, np.int32)).set_attr_seed(seed)
        for name, value in {"weight": noise, "velocity": const(np.zeros(shape))}.items():
            assignments.append(op.Assign().set_input_ref(variable(name, layer)).set_input_value(value))
    return ge.Graph("initialisation").set_targets(assignments)


def training_step() -> ge.Graph:
    points, labels = op.Data("points"), op.Data("labels")
    weights = {layer: variable("weight", layer) for layer in SHAPES}
    hidden = op.Relu().set_input_x(matmul(points, weights["hidden"]))
    entropy = op.SparseSoftmaxCrossEntropyWithLogits().set_input_labels(labels)
    entropy.set_input_features(matmul(hidden, weights["output"]))

    d_logits = op.Muls().set_input_x(entropy, "backprop").set_attr_value(1 / POINTS)
    d_hidden = op.ReluGrad().set_input_features(hidden)
    d_hidden.set_input_gradients(matmul(d_logits, weights["output"], transpose_b=True))
    gradients = {
        "hidden": matmul(points, d_hidden, transpose_a=True),
        "output": matmul(hidden, d_logits, transpose_a=True),
    }

    updates = []
    for layer, gradient in gradients.items():
        update = op.ApplyMomentum().set_input_var(weights[layer]).set_input_accum(variable("velocity", layer))
        update.set_input_grad(gradient).set_input_lr(const(0.2)).set_input_momentum(const(0.9))
        updates.append(update.add_control_input(d_hidden))  # the backward pass must read the old weights
    loss = op.ReduceMeanD().set_input_x(entropy, "loss").set_attr_axes([0])
    return ge.Graph("step").set_inputs([points, labels]).set_outputs([loss]).set_targets(updates)


def main() -> None:
    points = np.random.default_rng(0).standard_normal((POINTS, 2), np.float32)
    labels = (points.prod(axis=1) > 0).astype(np.int32)
    with ge.Session() as session:
        session.add_graph(0, initialisation())
        session.add_graph(1, training_step())
        session.run_graph(0, [])
        for step in range(STEPS + 1):
            (loss,) = session.run_graph(1, [points, labels])
            if step % 10 == 0:
                print(f"step {step}: loss {loss.numpy():.3f}")


if __name__ == "__main__":
    main()
