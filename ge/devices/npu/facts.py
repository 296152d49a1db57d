"""What Huawei publishes about single operators on its chips. All else follows from an operator's traits."""

# The kinds of operator that run on the Cube unit.
CUBE = ("matmul", "convolution")

# What mixed precision narrows, and what it leaves. Every other type is gray, and follows its input.
WHITE_LIST = frozenset(
    "Conv2D Conv3D DepthwiseConv2D Deconvolution MatMul MatMulV2 BatchMatMul BatchMatMulV2 FullyConnection "  # noqa: SIM905
    "MaxPool MaxPoolV3 MaxPool3D RmsNorm".split()
)
BLACK_LIST = frozenset(
    "Log Log1p Expm1 Pow LogSigmoid LogSoftmaxV2 ReduceSum ReduceProd ReduceMeanD UnsortedSegmentSum "  # noqa: SIM905
    "L2Loss".split()
)

# Exceptions to the rule that matmuls, convolutions and pools take blocked layouts, and no other kind does.
TAKE_PLAIN_LAYOUTS = ("MatMulV3", "BatchMatMulV3", "Einsum", "MaxPoolWithArgmaxV3", "MaxPool3DWithArgmaxV2")
TAKE_IMAGE_LAYOUTS = ("ResizeBilinearV2",)

NOT_ON_AI_CORE = ("GetRows",)
