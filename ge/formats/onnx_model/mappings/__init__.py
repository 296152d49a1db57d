"""The mappings from ONNX operators to GE's, one module a family. Importing them fills the table."""

from . import (  # noqa: F401
    activation,
    arithmetic,
    casting,
    control_flow,
    convolution,
    creation,
    indexing,
    matrix,
    movement,
    normalisation,
    pooling,
    random,
    recurrent,
    reduction,
    sampling,
    signal,
)
