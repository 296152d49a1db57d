"""Build, save and run a graph with an operator that a C++ header declares.

Afterwards the saved graph runs with `ge-run soft_clip.air --plugin soft_clip.py --random 0`.
"""

import numpy as np
import soft_clip  # noqa: F401 - importing the plug-in declares the operator

import ge
from ge import op


def main() -> None:
    x = op.Data("x").update_output_desc_y(ge.TensorDesc([3]))
    clip = op.SoftClip("clip").set_input_x(x).set_attr_limit(10)
    graph = ge.Graph("soft_clip").set_inputs([x]).set_outputs([clip])
    ge.save(graph, "soft_clip.air")

    (y,) = ge.run(graph, [np.array([0, 10, 1000], np.float32)])
    print(" ".join(f"{value:.3f}" for value in y.data))


if __name__ == "__main__":
    main()
