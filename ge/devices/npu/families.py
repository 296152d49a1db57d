"""The families of operators that the device treats alike."""


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


CONVOLUTIONS = _types("Conv2D Conv3D Conv2DTranspose Conv3DTranspose DepthwiseConv2D Deconvolution")
MATMULS = _types("MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 GEMM Einsum FullyConnection")
CUBE = CONVOLUTIONS | MATMULS
# The inputs that a Cube operator multiplies, as against its bias and its parameters.
CUBE_OPERANDS = ("x", "filter", "x1", "x2", "a", "b")

POOLS = _types(
    "MaxPool MaxPoolV3 MaxPool3D MaxPoolWithArgmaxV1 AvgPool AvgPoolV2 AvgPool3D GlobalAveragePool "
    "AdaptiveAvgPool2d ResizeBilinearV2"
)
PER_CHANNEL = _types("BatchNorm BNInfer BiasAdd")
ELEMENTWISE = _types(
    "Abs Neg Sign Ceil Floor Round Trunc Sqrt Rsqrt Square Reciprocal Exp Expm1 Log Log1p Power Erf Sin Cos "
    "Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Relu Relu6 LeakyRelu Elu Selu Gelu GeluV2 FastGelu "
    "Sigmoid LogSigmoid HardSigmoid HardSwish Swish Mish Tanh Softplus Softsign Adds Muls Cast "
    "Add Sub Mul Div RealDiv Pow Maximum Minimum SquaredDifference Axpy AxpyV2 AddN ClipByValue ClipByValueV2"
)

# These copy values without computing on them, so they neither overflow nor saturate.
MOVEMENT = _types(
    "Identity IdentityN TensorMove Assign Switch Merge TransData Bitcast Reshape Flatten FlattenV2 Squeeze "
    "SqueezeV3 Unsqueeze UnsqueezeV3 ExpandDims Fill OneHot Transpose TransposeD Permute Concat ConcatD "
    "ConcatV2 ConcatV2D Pack Unpack Split SplitD SplitV Slice StridedSlice StridedSliceD StridedSliceV2 Tile "
    "BroadcastTo Expand Pad PadV2 PadV3 MirrorPad ReverseV2 DepthToSpace SpaceToDepth Tril Triu Trilu "
    "AsStrided ViewCopy Gather GatherV2 GatherV2D GatherElements GatherNd IndexByTensor MaskedFill Select "
    "SelectV2 Scatter ScatterNdUpdate ScatterUpdate TensorScatterUpdate"
)
HEED_HALF_TYPES = _types("LpNormV2")  # their definitions differ in float16 by more than rounding
MEASURES = _types("Shape ShapeN Size Rank")

# What mixed precision narrows, and what it leaves. Every other type is gray, and follows its input.
WHITE_LIST = _types(
    "Conv2D Conv3D DepthwiseConv2D Deconvolution MatMul MatMulV2 BatchMatMul BatchMatMulV2 FullyConnection "
    "MaxPool MaxPoolV3 MaxPool3D RmsNorm"
)
BLACK_LIST = _types(
    "Log Log1p Expm1 Pow LogSigmoid LogSoftmaxV2 ReduceSum ReduceProd ReduceMeanD UnsortedSegmentSum L2Loss"
)
