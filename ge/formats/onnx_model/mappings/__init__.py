"""The mappings from ONNX operators to GE's, one module a family. Importing them fills the table."""

from . import (  # noqa: F401
    activation,
    amct,
    arithmetic,
    casting,
    control_flow,
    convolution,
    creation,
    indexing,
    matrix,
    microsoft,
    microsoft_quantised,
    movement,
    normalisation,
    pooling,
    random,
    recurrent,
    reduction,
    sampling,
    signal,
)
