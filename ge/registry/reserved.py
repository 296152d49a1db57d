"""The built-in operators whose names a plug-in cannot take.

These are the first release's, on which the builders and the passes rely. The list never grows: a plug-in may
have used any other name before it became built in, and must keep working.
"""

_TYPES = """
    Abs AccumulateNV2 Acos Acosh AdaptiveAvgPool2d Add AddN AddRmsNorm Addcdiv Addcmul Adds ArgMaxD ArgMaxV2
    ArgMaxWithValue ArgMin ArgMinWithValue AsStrided Asin Asinh Assign AssignAdd Atan Atanh AvgPool AvgPool3D
    AvgPoolV2 Axpy AxpyV2 BNInfer BatchMatMul BatchMatMulV2 BatchMatMulV3 BatchNorm BatchNormV3 BiasAdd
    Bitcast BitwiseAnd BitwiseOr BitwiseXor BroadcastTo Case Cast Ceil ClipByValue ClipByValueV2 CommonGRU
    CommonLSTM Complex Concat ConcatD ConcatV2 ConcatV2D Const Constant Conv2D Conv2DTranspose Conv3D
    Conv3DTranspose Cos Cosh Cumprod Cumsum Data DepthToSpace DepthwiseConv2D Div Dropout Einsum Elu
    EmbeddingBag Empty Equal Erf Exp Expand ExpandDims Expm1 FastGelu FileConstant Fill Flatten FlattenV2
    Floor FloorDiv FloorMod For GEMM GLU Gather GatherElements GatherNd GatherV2 GatherV2D Gelu GeluV2 GetRows
    GlobalAveragePool Greater GreaterEqual GridSample GridSampler2D GroupNorm GroupNormV2 HardSigmoid
    HardSwish Identity IdentityN If Imag IndexByTensor InplaceIndexAdd InstanceNorm Invert IsFinite IsInf
    IsNan LayerNorm LayerNormV3 LayerNormV4 LeakyRelu LeftShift Lerp Less LessEqual LinSpace Log Log1p
    LogSigmoid LogSoftmaxV2 LogicalAnd LogicalNot LogicalOr LpNormV2 MaskedFill MatMul MatMulV2 MatMulV3
    MaxPool MaxPool3D MaxPool3DWithArgmaxV2 MaxPoolV3 MaxPoolWithArgmaxV1 MaxPoolWithArgmaxV3 Maximum Merge
    Minimum MirrorPad Mish Mod MseLoss Mul Muls NLLLoss NanToNum Neg NetOutput NoOp NonMaxSuppressionV6
    NonZero NotEqual OneHot OnesLike PRelu Pack Pad PadV2 PadV3 PartitionedCall Permute Pow Power Range Rank
    Real RealDiv Reciprocal ReduceAll ReduceAny ReduceLogSumExp ReduceMax ReduceMaxD ReduceMean ReduceMeanD
    ReduceMeanWithCast ReduceMin ReduceMinD ReduceProd ReduceProdD ReduceStdV2 ReduceStdWithMean ReduceSum
    ReduceSumD RefData Relu Relu6 Reshape Resize ResizeBilinearV2 ResizeNearestNeighborV2 ReverseV2 RightShift
    RmsNorm Round Rsqrt Scatter ScatterAdd ScatterElements ScatterElementsV2 ScatterNd ScatterNdAdd
    ScatterNdMax ScatterNdMin ScatterNdUpdate ScatterUpdate SearchSorted Select SelectV2 Selu Shape Sigmoid
    Sign Sin Sinh Size Slice SoftmaxV2 Softplus Softsign Sort SpaceToDepth Split SplitD SplitV Sqrt Square
    SquaredDifference Squeeze SqueezeV3 StridedSlice StridedSliceD StridedSliceV2 Sub SwiGlu Swish Switch Sxpy
    Tan Tanh TensorMove TensorScatterUpdate ThresholdV2 Tile TopK TopKV2 TransData Transpose TransposeD Tril
    Trilu Triu Trunc TruncateDiv Unpack Unsqueeze UnsqueezeV3 Variable VariableV2 ViewCopy Where While
    ZerosLike
"""
RESERVED = frozenset(_TYPES.split())

# On a node that ge-run itself made, as for an ONNX operator: it means the built-in, and never a plug-in.
BUILT_IN_ATTR = "_ge_run_built_in"


def is_reserved(type: str) -> bool:
    return type in RESERVED or type.startswith("_")


def as_built_in(type: str) -> dict[str, bool]:
    """The attributes that keep a node of this type from a plug-in."""
    return {} if is_reserved(type) else {BUILT_IN_ATTR: True}
