"""What Huawei publishes about single operators, beside their kernels. All else follows from their traits."""

# The kinds of operator that run on the Cube unit.
CUBE = ("matmul", "convolution")

# These prefer float16 operands even where a mode would leave them in float32.
FLOAT16_FIRST = frozenset(
    "MatMul MatMulV2 BatchMatMul BatchMatMulV2 GEMM FullyConnection Deconvolution Conv2DCompress".split()  # noqa: SIM905
) | {
    convolution + form + suffix
    for convolution in ("Conv2D", "Conv3D", "DepthwiseConv2D")
    for form in ("", "Transpose", "BackpropInput", "BackpropFilter")
    for suffix in ("", "D")
}

# Exceptions to the rule that matmuls, convolutions and pools take blocked layouts, and no other kind does.
TAKE_PLAIN_LAYOUTS = (
    *("MatMulV3", "BatchMatMulV3", "Einsum", "Conv2DV2", "Conv3DV2"),
    *("MaxPoolWithArgmaxV3", "MaxPool3DWithArgmaxV2", "MaxPoolGradWithArgmaxV3", "MaxPool3DGradWithArgmax"),
    *("AdaptiveAvgPool3d", "AdaptiveAvgPool3dGrad", "AdaptiveMaxPool3d", "GlobalLpPool"),
)
TAKE_IMAGE_LAYOUTS = ("ResizeBilinearV2",)

# By operator and chip family, a value below which the results never go.
FLOORS = {("Sigmoid", "310"): 2.0**-16}
# In float16, these store their variance in float16 before they use it.
STORE_THEIR_VARIANCE = ("LayerNorm",)

NOT_ON_AI_CORE = ("GetRows",)
