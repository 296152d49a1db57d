# Made from the registry by `make generate`. Do not edit.
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..graph import DataType, Graph, Tensor
from .graph_builder import GraphBuilder
from .tensor_holder import TensorHolder, TensorLike

def Abs(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AccumulateNV2(
    x: Sequence[TensorLike], *, N: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Acos(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AcosGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Acosh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AcoshGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ActULQClampMaxGrad(
    y_grad: TensorLike,
    clamp_max_mask: TensorLike,
    x_clamped_loss: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ActULQClampMinGrad(
    y_grad: TensorLike,
    clamp_min_mask: TensorLike,
    x_clamped_loss: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ActsULQOutput(NamedTuple):
    y: TensorHolder
    clamp_min_mask: TensorHolder
    clamp_max_mask: TensorHolder
    x_clamped_loss: TensorHolder

def ActsULQ(
    x: TensorLike,
    clamp_min: TensorLike,
    clamp_max: TensorLike,
    *,
    fixed_min: bool = ...,
    num_bits: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ActsULQOutput: ...
def ActsULQInputGrad(
    y_grad: TensorLike,
    clamp_min_mask: TensorLike,
    clamp_max_mask: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AdaCast(x: TensorLike, *, pixel: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _AdamApplyOneOutput(NamedTuple):
    output0: TensorHolder
    output1: TensorHolder
    output2: TensorHolder

def AdamApplyOne(
    input0: TensorLike,
    input1: TensorLike,
    input2: TensorLike,
    input3: TensorLike,
    input4: TensorLike,
    mul0_x: TensorLike,
    mul1_x: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _AdamApplyOneOutput: ...

class _AdamApplyOneAssignOutput(NamedTuple):
    input1: TensorHolder
    input2: TensorHolder
    input3: TensorHolder

def AdamApplyOneAssign(
    input0: TensorLike,
    input1: TensorLike,
    input2: TensorLike,
    input3: TensorLike,
    input4: TensorLike,
    mul0_x: TensorLike,
    mul1_x: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _AdamApplyOneAssignOutput: ...

class _AdamApplyOneWithDecayOutput(NamedTuple):
    output0: TensorHolder
    output1: TensorHolder
    output2: TensorHolder

def AdamApplyOneWithDecay(
    input0: TensorLike,
    input1: TensorLike,
    input2: TensorLike,
    input3: TensorLike,
    input4: TensorLike,
    mul0_x: TensorLike,
    mul1_x: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    mul4_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _AdamApplyOneWithDecayOutput: ...

class _AdamApplyOneWithDecayAssignOutput(NamedTuple):
    input1: TensorHolder
    input2: TensorHolder
    input3: TensorHolder

def AdamApplyOneWithDecayAssign(
    input0: TensorLike,
    input1: TensorLike,
    input2: TensorLike,
    input3: TensorLike,
    input4: TensorLike,
    mul0_x: TensorLike,
    mul1_x: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    mul4_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _AdamApplyOneWithDecayAssignOutput: ...
def AdaptiveAvgPool2d(
    x: TensorLike, *, output_size: Sequence[int], owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def AdaptiveAvgPool2dGrad(
    input_grad: TensorLike, *, orig_input_shape: Sequence[int], owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def AdaptiveAvgPool3d(
    x: TensorLike,
    *,
    output_size: Sequence[int],
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AdaptiveAvgPool3dGrad(
    y_grad: TensorLike, x: TensorLike, *, data_format: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _AdaptiveMaxPool2dOutput(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def AdaptiveMaxPool2d(
    x: TensorLike, *, output_size: Sequence[int], owner_builder: GraphBuilder | None = ...
) -> _AdaptiveMaxPool2dOutput: ...

class _AdaptiveMaxPool3dOutput(NamedTuple):
    y: TensorHolder
    indices: TensorHolder

def AdaptiveMaxPool3d(
    x: TensorLike,
    *,
    output_size: Sequence[int],
    indices_dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AdaptiveMaxPool3dOutput: ...
def Add(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _AddLayerNormOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder
    x: TensorHolder

def AddLayerNorm(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    bias: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    additional_output: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddLayerNormOutput: ...

class _AddLayerNormQuantOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    x: TensorHolder
    out_scales1: TensorHolder
    out_scales2: TensorHolder

def AddLayerNormQuant(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    bias: TensorLike | None = ...,
    scales1: TensorLike | None = ...,
    scales2: TensorLike | None = ...,
    zero_points1: TensorLike | None = ...,
    zero_points2: TensorLike | None = ...,
    *,
    quant_mode: str = ...,
    epsilon: float = ...,
    additional_output: bool = ...,
    div_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddLayerNormQuantOutput: ...
def AddMatMatElements(
    c: TensorLike,
    a: TensorLike,
    b: TensorLike,
    beta: TensorLike,
    alpha: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AddMatMatElementsPlus(
    c: TensorLike,
    a: TensorLike,
    b: TensorLike,
    beta: TensorLike,
    alpha: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AddN(x: Sequence[TensorLike], *, N: int, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _AddRmsNormOutput(NamedTuple):
    y: TensorHolder
    rstd: TensorHolder
    x: TensorHolder

def AddRmsNorm(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddRmsNormOutput: ...

class _AddRmsNormCastOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    rstd: TensorHolder
    x: TensorHolder

def AddRmsNormCast(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddRmsNormCastOutput: ...

class _AddRmsNormDynamicQuantOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    x: TensorHolder
    scale1: TensorHolder
    scale2: TensorHolder

def AddRmsNormDynamicQuant(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    smooth_scale1: TensorLike | None = ...,
    smooth_scale2: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    output_mask: Sequence[bool] = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddRmsNormDynamicQuantOutput: ...

class _AddRmsNormDynamicQuantV2Output(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    y3: TensorHolder
    y4: TensorHolder
    x: TensorHolder
    scale1: TensorHolder
    scale2: TensorHolder

def AddRmsNormDynamicQuantV2(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    smooth_scale1: TensorLike | None = ...,
    smooth_scale2: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    output_mask: Sequence[bool] = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddRmsNormDynamicQuantV2Output: ...

class _AddRmsNormQuantOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    x: TensorHolder

def AddRmsNormQuant(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    scales1: TensorLike,
    scales2: TensorLike | None = ...,
    zero_points1: TensorLike | None = ...,
    zero_points2: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    axis: int = ...,
    epsilon: float = ...,
    div_mode: bool = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _AddRmsNormQuantOutput: ...
def AddV2(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Addcdiv(
    input_data: TensorLike,
    x1: TensorLike,
    x2: TensorLike,
    value: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Addcmul(
    input_data: TensorLike,
    x1: TensorLike,
    x2: TensorLike,
    value: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Adds(x: TensorLike, *, value: float, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AdjacentDifference(
    x: TensorLike, *, y_dtype: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Aipp(
    images: TensorLike,
    params: TensorLike | None = ...,
    *,
    aipp_config_path: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AnchorResponseFlags(
    gt_bboxes: TensorLike,
    *,
    featmap_size: Sequence[int],
    strides: Sequence[int],
    num_base_anchors: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AngleV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ApplyAdaMax(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    beta1_power: TensorLike,
    lr: TensorLike,
    beta1: TensorLike,
    beta2: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyAdadelta(
    var: TensorLike,
    accum: TensorLike,
    accum_update: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyAdagrad(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    *,
    update_slots: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ApplyAdagradDOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def ApplyAdagradD(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    *,
    update_slots: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ApplyAdagradDOutput: ...
def ApplyAdam(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    beta1_power: TensorLike,
    beta2_power: TensorLike,
    lr: TensorLike,
    beta1: TensorLike,
    beta2: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    use_nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ApplyAdamDOutput(NamedTuple):
    var: TensorHolder
    m: TensorHolder
    v: TensorHolder

def ApplyAdamD(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    beta1_power: TensorLike,
    beta2_power: TensorLike,
    lr: TensorLike,
    beta1: TensorLike,
    beta2: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    use_nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ApplyAdamDOutput: ...

class _ApplyAdamV2Output(NamedTuple):
    var: TensorHolder
    m: TensorHolder
    v: TensorHolder

def ApplyAdamV2(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    lr: TensorLike,
    beta1: TensorLike,
    beta2: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    max_grad_norm: TensorLike | None,
    global_grad_norm: TensorLike,
    weight_decay: TensorLike,
    step_size: TensorLike | None = ...,
    *,
    adam_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ApplyAdamV2Output: ...

class _ApplyAdamWOutput(NamedTuple):
    var: TensorHolder
    m: TensorHolder
    v: TensorHolder

def ApplyAdamW(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    beta1_power: TensorLike,
    beta2_power: TensorLike,
    lr: TensorLike,
    weight_decay: TensorLike,
    beta1: TensorLike,
    beta2: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    max_grad_norm: TensorLike | None = ...,
    *,
    amsgrad: bool = ...,
    maximize: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ApplyAdamWOutput: ...
def ApplyAdamWV2(
    var: TensorLike,
    m: TensorLike,
    v: TensorLike,
    grad: TensorLike,
    step: TensorLike,
    max_grad_norm: TensorLike | None = ...,
    *,
    lr: float = ...,
    beta1: float = ...,
    beta2: float = ...,
    weight_decay: float = ...,
    eps: float = ...,
    amsgrad: bool = ...,
    maximize: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> None: ...
def ApplyCenteredRMSProp(
    var: TensorLike,
    mg: TensorLike,
    ms: TensorLike,
    mom: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    momentum: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyFtrl(
    var: TensorLike,
    accum: TensorLike,
    linear: TensorLike,
    grad: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    lr_power: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyFtrlV2(
    var: TensorLike,
    accum: TensorLike,
    linear: TensorLike,
    grad: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    l2_shrinkage: TensorLike,
    lr_power: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyGradientDescent(
    var: TensorLike,
    alpha: TensorLike,
    delta: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyKerasMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    momentum: TensorLike,
    *,
    use_locking: bool = ...,
    use_nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    momentum: TensorLike,
    *,
    use_nesterov: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyProximalAdagrad(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyProximalGradientDescent(
    var: TensorLike,
    alpha: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    delta: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ApplyRMSProp(
    var: TensorLike,
    ms: TensorLike,
    mom: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    momentum: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ApplyRotaryPosEmbOutput(NamedTuple):
    query: TensorHolder
    key: TensorHolder

def ApplyRotaryPosEmb(
    query: TensorLike,
    key: TensorLike,
    cos: TensorLike,
    sin: TensorLike,
    *,
    layout: int = ...,
    rotary_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ApplyRotaryPosEmbOutput: ...
def ApproximateEqual(
    x1: TensorLike, x2: TensorLike, *, tolerance: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ArgMaxD(
    x: TensorLike, *, dimension: int, dtype: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ArgMaxV2(
    x: TensorLike, dimension: TensorLike, *, dtype: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ArgMaxWithValueOutput(NamedTuple):
    indice: TensorHolder
    values: TensorHolder

def ArgMaxWithValue(
    x: TensorLike,
    *,
    dimension: int,
    keep_dims: bool = ...,
    indice_dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ArgMaxWithValueOutput: ...
def ArgMin(
    x: TensorLike, dimension: TensorLike, *, dtype: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ArgMinWithValueOutput(NamedTuple):
    indice: TensorHolder
    values: TensorHolder

def ArgMinWithValue(
    x: TensorLike,
    *,
    dimension: int,
    keep_dims: bool = ...,
    indice_dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ArgMinWithValueOutput: ...
def AsStrided(
    x: TensorLike,
    size: TensorLike,
    stride: TensorLike,
    storage_offset: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AscendAntiQuant(
    x: TensorLike,
    *,
    scale: float,
    offset: float,
    dtype: int = ...,
    sqrt_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AscendAntiQuantV2(
    x: TensorLike,
    scale: TensorLike,
    offset: TensorLike | None = ...,
    *,
    dst_type: int = ...,
    sqrt_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AscendDequant(
    x: TensorLike,
    deq_scale: TensorLike,
    *,
    sqrt_mode: bool = ...,
    relu_flag: bool = ...,
    dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AscendQuant(
    x: TensorLike,
    *,
    scale: float,
    offset: float,
    sqrt_mode: bool = ...,
    round_mode: str = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AscendQuantV2(
    x: TensorLike,
    scale: TensorLike,
    offset: TensorLike | None = ...,
    *,
    sqrt_mode: bool = ...,
    round_mode: str = ...,
    dst_type: int = ...,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Asin(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AsinGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Asinh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AsinhGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Assign(
    ref: TensorLike,
    value: TensorLike,
    *,
    validate_shape: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AssignAdd(
    ref: TensorLike, value: TensorLike, *, use_locking: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def AssignSub(
    var: TensorLike, value: TensorLike, *, use_locking: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Atan(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AtanGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Atanh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def AvgPool(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPool1D(
    x: TensorLike,
    *,
    ksize: int,
    strides: int,
    pads: Sequence[int],
    ceil_mode: bool = ...,
    count_include_pad: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPool3D(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool = ...,
    count_include_pad: bool = ...,
    divisor_override: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPool3DGrad(
    orig_input_shape: TensorLike,
    grads: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool = ...,
    count_include_pad: bool = ...,
    divisor_override: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPoolGrad(
    orig_input_shape: TensorLike,
    input_grad: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPoolV2(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    data_format: str = ...,
    global_pooling: bool = ...,
    ceil_mode: bool = ...,
    exclusive: bool = ...,
    divisor_override: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def AvgPoolV2Grad(
    orig_input_shape: TensorLike,
    input_grad: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    data_format: str = ...,
    global_pooling: bool = ...,
    ceil_mode: bool = ...,
    exclusive: bool = ...,
    divisor_override: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Axpy(
    x1: TensorLike, x2: TensorLike, *, alpha: float, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def AxpyV2(
    x1: TensorLike, x2: TensorLike, alpha: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _BN3DTrainingReduceOutput(NamedTuple):
    sum: TensorHolder
    square_sum: TensorHolder

def BN3DTrainingReduce(
    x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _BN3DTrainingReduceOutput: ...
def BN3DTrainingReduceGrad(
    grads: TensorLike,
    x: TensorLike,
    diff_scale: TensorLike,
    diff_offset: TensorLike,
    scale: TensorLike,
    batch_mean: TensorLike,
    batch_variance: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _BN3DTrainingUpdateOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    variance: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder

def BN3DTrainingUpdate(
    x: TensorLike,
    sum: TensorLike,
    square_sum: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    *,
    factor: float,
    epsilon: float,
    owner_builder: GraphBuilder | None = ...,
) -> _BN3DTrainingUpdateOutput: ...

class _BN3DTrainingUpdateGradOutput(NamedTuple):
    diff_scale: TensorHolder
    diff_offset: TensorHolder

def BN3DTrainingUpdateGrad(
    grads: TensorLike,
    x: TensorLike,
    batch_mean: TensorLike,
    batch_variance: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BN3DTrainingUpdateGradOutput: ...
def BNInfer(
    x: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    *,
    epsilon: float,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BNInferGrad(
    grads: TensorLike,
    scale: TensorLike,
    batch_variance: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BNLL(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _BNTrainingReduceOutput(NamedTuple):
    sum: TensorHolder
    square_sum: TensorHolder

def BNTrainingReduce(
    x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _BNTrainingReduceOutput: ...
def BNTrainingReduceGrad(
    grads: TensorLike,
    x: TensorLike,
    diff_scale: TensorLike,
    diff_offset: TensorLike,
    scale: TensorLike,
    batch_mean: TensorLike,
    batch_variance: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _BNTrainingUpdateOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    variance: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder

def BNTrainingUpdate(
    x: TensorLike,
    sum: TensorLike,
    square_sum: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    *,
    factor: float,
    epsilon: float,
    owner_builder: GraphBuilder | None = ...,
) -> _BNTrainingUpdateOutput: ...

class _BNTrainingUpdateGradOutput(NamedTuple):
    diff_scale: TensorHolder
    diff_offset: TensorHolder

def BNTrainingUpdateGrad(
    grads: TensorLike,
    x: TensorLike,
    batch_mean: TensorLike,
    batch_variance: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BNTrainingUpdateGradOutput: ...

class _BNTrainingUpdateV2Output(NamedTuple):
    y: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder

def BNTrainingUpdateV2(
    x: TensorLike,
    sum: TensorLike,
    square_sum: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    *,
    epsilon: float,
    owner_builder: GraphBuilder | None = ...,
) -> _BNTrainingUpdateV2Output: ...

class _BNTrainingUpdateV3Output(NamedTuple):
    y: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder
    reserve_1: TensorHolder
    reserve_2: TensorHolder

def BNTrainingUpdateV3(
    x: TensorLike,
    sum: TensorLike,
    square_sum: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    *,
    epsilon: float,
    owner_builder: GraphBuilder | None = ...,
) -> _BNTrainingUpdateV3Output: ...
def BallQuery(
    xyz: TensorLike,
    center_xyz: TensorLike,
    *,
    min_radius: float,
    max_radius: float,
    sample_num: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BatchMatMul(
    x1: TensorLike,
    x2: TensorLike,
    *,
    adj_x1: bool = ...,
    adj_x2: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BatchMatMulV2(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    adj_x1: bool = ...,
    adj_x2: bool = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BatchMatMulV3(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    adj_x1: bool = ...,
    adj_x2: bool = ...,
    offset_x: int = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _BatchNormOutput(NamedTuple):
    y: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder
    reserve_space_1: TensorHolder
    reserve_space_2: TensorHolder
    reserve_space_3: TensorHolder

def BatchNorm(
    x: TensorLike,
    scale: TensorLike,
    offset: TensorLike,
    mean: TensorLike | None = ...,
    variance: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    data_format: str = ...,
    is_training: bool = ...,
    exponential_avg_factor: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BatchNormOutput: ...

class _BatchNormGradOutput(NamedTuple):
    x_backprop: TensorHolder
    scale_backprop: TensorHolder
    offset_backprop: TensorHolder
    reserve_space_4: TensorHolder
    reserve_space_5: TensorHolder

def BatchNormGrad(
    y_backprop: TensorLike,
    x: TensorLike,
    scale: TensorLike,
    reserve_space_1: TensorLike,
    reserve_space_2: TensorLike,
    reserve_space_3: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    data_format: str = ...,
    is_training: bool = ...,
    output_mask: Sequence[bool] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BatchNormGradOutput: ...

class _BatchNormGradV3Output(NamedTuple):
    dx: TensorHolder
    dweight: TensorHolder
    dbias: TensorHolder

def BatchNormGradV3(
    dy: TensorLike,
    x: TensorLike,
    weight: TensorLike,
    running_mean: TensorLike,
    running_var: TensorLike,
    save_mean: TensorLike,
    save_rstd: TensorLike,
    *,
    is_training: bool = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BatchNormGradV3Output: ...

class _BatchNormV3Output(NamedTuple):
    y: TensorHolder
    running_mean: TensorHolder
    running_var: TensorHolder
    save_mean: TensorHolder
    save_rstd: TensorHolder

def BatchNormV3(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike,
    running_mean: TensorLike,
    running_var: TensorLike,
    *,
    epsilon: float = ...,
    momentum: float = ...,
    is_training: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _BatchNormV3Output: ...
def BatchToSpace(
    x: TensorLike, crops: TensorLike, *, block_size: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BatchToSpaceND(
    x: TensorLike, block_shape: TensorLike, crops: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BesselI0e(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def BesselI1e(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def BiasAdd(
    x: TensorLike, bias: TensorLike, *, data_format: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BiasAddGrad(
    x: TensorLike, *, data_format: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BinaryCrossEntropy(
    x: TensorLike,
    y: TensorLike,
    weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BinaryCrossEntropyGrad(
    x: TensorLike,
    y: TensorLike,
    grad_output: TensorLike,
    weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Bincount(
    array: TensorLike, size: TensorLike, weights: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Bitcast(
    x: TensorLike, *, type: DataType, keep_dim: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BitwiseAnd(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BitwiseNot(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def BitwiseOr(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BitwiseXor(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def BlendFaceBgPartTwo(
    acc_face: TensorLike,
    acc_mask: TensorLike,
    max_mask: TensorLike,
    bg_img: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BoundingBoxDecode(
    rois: TensorLike,
    deltas: TensorLike,
    *,
    means: Sequence[float] = ...,
    stds: Sequence[float] = ...,
    max_shape: Sequence[int],
    wh_ratio_clip: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BoundingBoxEncode(
    anchor_box: TensorLike,
    ground_truth_box: TensorLike,
    *,
    means: Sequence[float] = ...,
    stds: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _BroadcastGradientArgsOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder

def BroadcastGradientArgs(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _BroadcastGradientArgsOutput: ...
def BroadcastTo(
    x: TensorLike, shape: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Bucketize(
    x: TensorLike,
    *,
    boundaries: Sequence[float],
    dtype: DataType = ...,
    right: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def BucketizeV2(
    x: TensorLike,
    boundaries: TensorLike,
    *,
    out_int32: bool = ...,
    right: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _CTCLossV2Output(NamedTuple):
    neg_log_likelihood: TensorHolder
    log_alpha: TensorHolder

def CTCLossV2(
    log_probs: TensorLike,
    targets: TensorLike,
    input_lengths: TensorLike,
    target_lengths: TensorLike,
    *,
    blank: int = ...,
    reduction: str = ...,
    zero_infinity: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _CTCLossV2Output: ...
def Case(
    branch_index: TensorLike,
    input: Sequence[TensorLike],
    output_num: int,
    branches: Sequence[Graph],
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def Cast(x: TensorLike, *, dst_type: int, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Cdist(
    x1: TensorLike, x2: TensorLike, *, p: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Ceil(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def CeilV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Celu(
    x: TensorLike,
    *,
    alpha1: float = ...,
    alpha2: float = ...,
    alpha3: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def CeluV2(
    x: TensorLike, *, alpha: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ChamferDistanceOutput(NamedTuple):
    dist1: TensorHolder
    dist2: TensorHolder
    idx1: TensorHolder
    idx2: TensorHolder

def ChamferDistance(
    xyz1: TensorLike, xyz2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _ChamferDistanceOutput: ...
def CheckValid(
    bbox_tensor: TensorLike, img_metas: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ClipByNormNoDivSum(
    x: TensorLike,
    greater_zeros: TensorLike,
    select_ones: TensorLike,
    maximum_ones: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ClipByValue(
    x: TensorLike,
    clip_value_min: TensorLike,
    clip_value_max: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ClipByValueV2(
    x: TensorLike,
    clip_value_min: TensorLike,
    clip_value_max: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ClippedSwiglu(
    x: TensorLike,
    group_index: TensorLike | None = ...,
    *,
    dim: int = ...,
    alpha: float = ...,
    limit: float = ...,
    bias: float = ...,
    interleaved: bool = ...,
    clamp_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ClippedSwigluGrad(
    grad_y: TensorLike,
    x: TensorLike,
    group_index: TensorLike | None = ...,
    *,
    dim: int = ...,
    alpha: float = ...,
    limit: float = ...,
    bias: float = ...,
    interleaved: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Cmo(
    src: TensorLike,
    *,
    max_size: int,
    type: int = ...,
    offset: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> None: ...
def Col2im(
    x: TensorLike,
    output_size: TensorLike,
    *,
    kernel_size: Sequence[int],
    dilation: Sequence[int],
    padding: Sequence[int],
    stride: Sequence[int],
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _CombinedNonMaxSuppressionOutput(NamedTuple):
    nmsed_boxes: TensorHolder
    nmsed_scores: TensorHolder
    nmsed_classes: TensorHolder
    valid_detections: TensorHolder

def CombinedNonMaxSuppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size_per_class: TensorLike,
    max_total_size: TensorLike,
    iou_threshold: TensorLike,
    score_threshold: TensorLike,
    *,
    pad_per_class: bool = ...,
    clip_boxes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _CombinedNonMaxSuppressionOutput: ...

class _CommonGRUOutput(NamedTuple):
    y: TensorHolder
    y_h: TensorHolder

def CommonGRU(
    x: TensorLike,
    w: TensorLike,
    r: TensorLike,
    b: TensorLike | None = ...,
    sequence_lens: TensorLike | None = ...,
    initial_h: TensorLike | None = ...,
    *,
    activation_alpha: Sequence[float] = ...,
    activation_beta: Sequence[float] = ...,
    activations: Sequence[str] = ...,
    clip: float = ...,
    direction: str = ...,
    hidden_size: int,
    linear_before_reset: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _CommonGRUOutput: ...

class _CommonLSTMOutput(NamedTuple):
    y: TensorHolder
    y_h: TensorHolder
    y_c: TensorHolder

def CommonLSTM(
    x: TensorLike,
    w: TensorLike,
    r: TensorLike,
    b: TensorLike | None = ...,
    sequence_lens: TensorLike | None = ...,
    initial_h: TensorLike | None = ...,
    initial_c: TensorLike | None = ...,
    p: TensorLike | None = ...,
    *,
    activation_alpha: Sequence[float] = ...,
    activation_beta: Sequence[float] = ...,
    activations: Sequence[str] = ...,
    clip: float = ...,
    direction: str = ...,
    hidden_size: int,
    input_forget: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _CommonLSTMOutput: ...
def CompareAndBitpack(
    x: TensorLike, threshold: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Complex(
    real: TensorLike, imag: TensorLike, *, Tout: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Concat(
    concat_dim: TensorLike, x: Sequence[TensorLike], *, N: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ConcatD(
    x: Sequence[TensorLike], *, concat_dim: int, N: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ConcatOffset(
    concat_dim: TensorLike,
    x: Sequence[TensorLike],
    y_num: int,
    *,
    N: int,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ConcatV2(
    x: Sequence[TensorLike], concat_dim: TensorLike, *, N: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ConcatV2D(
    x: Sequence[TensorLike], *, concat_dim: int, N: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ConfusionSoftmaxGrad(
    grad: TensorLike, x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ConfusionTransposeD(
    x: TensorLike,
    *,
    perm: Sequence[int],
    shape: Sequence[int],
    transpose_first: bool,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conj(input: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ConjugateTranspose(
    x: TensorLike, perm: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Const(
    owner_builder: GraphBuilder | None = ..., *, value: Tensor | NDArray[Any] = ...
) -> TensorHolder: ...
def Constant(
    owner_builder: GraphBuilder | None = ..., *, value: Tensor | NDArray[Any] = ...
) -> TensorHolder: ...
def Conv2D(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv2DBackpropFilter(
    x: TensorLike,
    filter_size: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv2DBackpropInput(
    input_size: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv2DTranspose(
    input_size: TensorLike,
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    output_padding: Sequence[int] = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv2DV2(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int] = ...,
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    pad_mode: str = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3D(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DBackpropFilter(
    x: TensorLike,
    filter_size: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DBackpropFilterV2(
    x: TensorLike,
    filter_size: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DBackpropInput(
    input_size: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DBackpropInputV2(
    input_size: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DTranspose(
    input_size: TensorLike,
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    output_padding: Sequence[int] = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DTransposeV2(
    input_size: TensorLike,
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    output_padding: Sequence[int] = ...,
    offset_x: int = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Conv3DV2(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    scale: TensorLike | None = ...,
    offset: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int] = ...,
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    pad_mode: str = ...,
    enable_hf32: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Cos(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Cosh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def CosineEmbeddingLoss(
    x1: TensorLike,
    x2: TensorLike,
    target: TensorLike,
    *,
    margin: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def CosineSimilarity(
    input_x1: TensorLike,
    input_x2: TensorLike,
    *,
    dim: int = ...,
    eps: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Crop(
    x: TensorLike,
    size: TensorLike,
    *,
    axis: int = ...,
    offsets: Sequence[int],
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def CropAndResize(
    x: TensorLike,
    boxes: TensorLike,
    box_index: TensorLike,
    crop_size: TensorLike,
    *,
    extrapolation_value: float = ...,
    method: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Cross(
    x1: TensorLike, x2: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _CrossEntropyLossOutput(NamedTuple):
    loss: TensorHolder
    log_prob: TensorHolder
    zloss: TensorHolder
    lse_for_zloss: TensorHolder

def CrossEntropyLoss(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    ignore_index: int = ...,
    label_smoothing: float = ...,
    lse_square_scale_for_zloss: float = ...,
    return_zloss: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _CrossEntropyLossOutput: ...
def CrossEntropyLossGrad(
    grad_loss: TensorLike,
    log_prob: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = ...,
    grad_zloss: TensorLike | None = ...,
    lse_gor_zloss: TensorLike | None = ...,
    *,
    reduction: str = ...,
    ignore_index: int = ...,
    label_smoothing: float = ...,
    lse_square_scale_for_zloss: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _CrossEntropySumExpAndIndexLogitOutput(NamedTuple):
    predicted_logits: TensorHolder
    sum_exp_logits: TensorHolder
    exp_logits: TensorHolder
    target_offset: TensorHolder
    target_mask: TensorHolder

def CrossEntropySumExpAndIndexLogit(
    vocab_parallel_logits: TensorLike,
    target: TensorLike,
    global_logits_max: TensorLike,
    *,
    vocab_start_index: int,
    vocab_end_index: int,
    owner_builder: GraphBuilder | None = ...,
) -> _CrossEntropySumExpAndIndexLogitOutput: ...
def Cumprod(
    x: TensorLike,
    axis: TensorLike,
    *,
    exclusive: bool = ...,
    reverse: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Cumsum(
    x: TensorLike,
    axis: TensorLike,
    *,
    exclusive: bool = ...,
    reverse: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def CumulativeLogsumexp(
    x: TensorLike,
    axis: TensorLike,
    *,
    exclusive: bool = ...,
    reverse: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Data(x: TensorLike, *, index: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DataCompare(
    x1: TensorLike,
    x2: TensorLike,
    *,
    atol: float = ...,
    rtol: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def DataFormatDimMap(
    x: TensorLike, *, src_format: str = ..., dst_format: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Dawsn(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _DeepNormOutput(NamedTuple):
    mean: TensorHolder
    rstd: TensorHolder
    y: TensorHolder

def DeepNorm(
    x: TensorLike,
    gx: TensorLike,
    beta: TensorLike,
    gamma: TensorLike,
    *,
    alpha: float = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DeepNormOutput: ...

class _DeepNormGradOutput(NamedTuple):
    dx: TensorHolder
    dgx: TensorHolder
    dbeta: TensorHolder
    dgamma: TensorHolder

def DeepNormGrad(
    dy: TensorLike,
    x: TensorLike,
    gx: TensorLike,
    gamma: TensorLike,
    mean: TensorLike,
    rstd: TensorLike,
    *,
    alpha: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DeepNormGradOutput: ...
def DepthToSpace(
    x: TensorLike,
    *,
    block_size: int,
    mode: str = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def DepthwiseConv2D(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    dilations: Sequence[int] = ...,
    pads: Sequence[int],
    data_format: str = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _DequantSwigluQuantOutput(NamedTuple):
    y: TensorHolder
    scale: TensorHolder

def DequantSwigluQuant(
    x: TensorLike,
    weight_scale: TensorLike | None = ...,
    activation_scale: TensorLike | None = ...,
    bias: TensorLike | None = ...,
    quant_scale: TensorLike | None = ...,
    quant_offset: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    *,
    activate_left: bool = ...,
    quant_mode: str = ...,
    dst_type: int = ...,
    round_mode: str = ...,
    activate_dim: int = ...,
    swiglu_mode: int = ...,
    clamp_limit: float = ...,
    glu_alpha: float = ...,
    glu_bias: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DequantSwigluQuantOutput: ...
def Dequantize(
    x: TensorLike,
    min_range: TensorLike,
    max_range: TensorLike,
    *,
    mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Diag(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DiagFlat(
    x: TensorLike, *, diagonal: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def DiagPart(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DiagV2(
    x: TensorLike, *, diagonal: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Dilation2D(
    x: TensorLike,
    filter: TensorLike,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Dilation2DBackpropFilter(
    x: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Div(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DivNoNan(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DivV2(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def DivV3(
    x1: TensorLike, x2: TensorLike, *, mode: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Dot(
    input_x: TensorLike, input_y: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def DropOutDoMask(
    x: TensorLike, mask: TensorLike, keep_prob: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def DropOutDoMaskV3(
    x: TensorLike, mask: TensorLike, keep_prob: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def DropOutDoMaskV3D(
    x: TensorLike, mask: TensorLike, *, keep_prob: float, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def DropOutGenMask(
    shape: TensorLike,
    prob: TensorLike,
    *,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _DropOutV3Output(NamedTuple):
    y: TensorHolder
    mask: TensorHolder

def DropOutV3(
    x: TensorLike,
    noise_shape: TensorLike | None,
    p: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _DropOutV3Output: ...
def Dropout(
    x: TensorLike,
    *,
    dropout_ratio: float = ...,
    scale_train: bool = ...,
    alpha: float = ...,
    beta: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _DynamicBlockMxQuantOutput(NamedTuple):
    y: TensorHolder
    scale1: TensorHolder
    scale2: TensorHolder

def DynamicBlockMxQuant(
    x: TensorLike,
    *,
    round_mode: str = ...,
    dst_type: int = ...,
    scale_alg: int = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicBlockMxQuantOutput: ...

class _DynamicBlockQuantOutput(NamedTuple):
    y: TensorHolder
    scale: TensorHolder

def DynamicBlockQuant(
    x: TensorLike,
    *,
    min_scale: float = ...,
    round_mode: str = ...,
    dst_type: int = ...,
    row_block_size: int = ...,
    col_block_size: int = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicBlockQuantOutput: ...

class _DynamicMxQuantOutput(NamedTuple):
    y: TensorHolder
    mxscale: TensorHolder

def DynamicMxQuant(
    x: TensorLike,
    *,
    axis: int = ...,
    round_mode: str = ...,
    dst_type: int = ...,
    blocksize: int = ...,
    scale_alg: int = ...,
    dst_type_max: float = ...,
    max_low_bound: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicMxQuantOutput: ...

class _DynamicMxQuantWithDualAxisOutput(NamedTuple):
    y1: TensorHolder
    mxscale1: TensorHolder
    y2: TensorHolder
    mxscale2: TensorHolder

def DynamicMxQuantWithDualAxis(
    x: TensorLike,
    *,
    round_mode: str = ...,
    dst_type: int = ...,
    scale_alg: int = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicMxQuantWithDualAxisOutput: ...
def DynamicPartition(
    x: TensorLike,
    partitions: TensorLike,
    y_num: int,
    *,
    num_partitions: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...

class _DynamicQuantOutput(NamedTuple):
    y: TensorHolder
    scale: TensorHolder

def DynamicQuant(
    x: TensorLike,
    smooth_scales: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    *,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicQuantOutput: ...

class _DynamicQuantUpdateScatterOutput(NamedTuple):
    var: TensorHolder
    var_scale: TensorHolder

def DynamicQuantUpdateScatter(
    var: TensorLike,
    var_scale: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    smooth_scales: TensorLike | None = ...,
    *,
    reduce: str,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicQuantUpdateScatterOutput: ...

class _DynamicQuantUpdateScatterV2Output(NamedTuple):
    var: TensorHolder
    var_scale: TensorHolder
    var_offset: TensorHolder

def DynamicQuantUpdateScatterV2(
    x: TensorLike,
    indices: TensorLike,
    var: TensorLike,
    var_scale: TensorLike,
    var_offset: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicQuantUpdateScatterV2Output: ...

class _DynamicQuantV2Output(NamedTuple):
    y: TensorHolder
    scale: TensorHolder
    offset: TensorHolder

def DynamicQuantV2(
    x: TensorLike,
    smooth_scales: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    *,
    dst_type: int = ...,
    is_symmetrical: bool = ...,
    quant_mode: str = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _DynamicQuantV2Output: ...
def DynamicStitch(
    indices: Sequence[TensorLike],
    x: Sequence[TensorLike],
    *,
    N: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Einsum(
    x: Sequence[TensorLike], *, equation: str, N: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Eltwise(
    x: Sequence[TensorLike],
    *,
    N: int,
    mode: int = ...,
    coeff: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Elu(
    x: TensorLike,
    *,
    alpha: float = ...,
    scale: float = ...,
    input_scale: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def EluGrad(
    grads: TensorLike, activations: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def EluGradV2(
    grads: TensorLike,
    activations: TensorLike,
    *,
    alpha: float = ...,
    scale: float = ...,
    input_scale: float = ...,
    is_result: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Embedding(
    x: TensorLike, indices: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _EmbeddingBagOutput(NamedTuple):
    y: TensorHolder
    offset2bag: TensorHolder
    bag_size: TensorHolder
    max_indices: TensorHolder

def EmbeddingBag(
    weight: TensorLike,
    indices: TensorLike,
    offsets: TensorLike | None = ...,
    per_sample_weights: TensorLike | None = ...,
    *,
    mode: str = ...,
    scale_grad_by_freq: bool = ...,
    sparse: bool = ...,
    include_last_offset: bool = ...,
    padding_idx: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _EmbeddingBagOutput: ...
def EmbeddingDenseGrad(
    grad: TensorLike,
    indices: TensorLike,
    *,
    num_weights: int,
    padding_idx: int = ...,
    scale_grad_by_freq: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def EmbeddingDenseGradV2(
    grad: TensorLike,
    sort_indices: TensorLike,
    pos_idx: TensorLike,
    *,
    num_weights: int,
    padding_idx: int = ...,
    scale_grad_by_freq: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Empty(
    shape: TensorLike, *, dtype: int = ..., init: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Equal(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Erf(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Erfc(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Erfinv(input_x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def EuclideanNorm(
    x: TensorLike, axes: TensorLike, *, keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Exp(
    x: TensorLike,
    *,
    base: float = ...,
    scale: float = ...,
    shift: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Expand(x: TensorLike, shape: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ExpandDims(
    x: TensorLike, axis: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Expint(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Expm1(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _ExtendConv2DOutput(NamedTuple):
    y0: TensorHolder
    y1: TensorHolder

def ExtendConv2D(
    x: TensorLike,
    filter: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    scale0: TensorLike | None = ...,
    relu_weight0: TensorLike | None = ...,
    clip_value0: TensorLike | None = ...,
    scale1: TensorLike | None = ...,
    relu_weight1: TensorLike | None = ...,
    clip_value1: TensorLike | None = ...,
    *,
    strides: Sequence[int],
    pads: Sequence[int] = ...,
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    round_mode: str = ...,
    pad_mode: str = ...,
    enable_hf32: bool = ...,
    enable_relu0: bool = ...,
    enable_relu1: bool = ...,
    dual_output: bool = ...,
    dtype0: int = ...,
    dtype1: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ExtendConv2DOutput: ...
def Eye(
    owner_builder: GraphBuilder | None = ...,
    *,
    num_rows: int,
    num_columns: int = ...,
    batch_shape: Sequence[int] = ...,
    dtype: int = ...,
) -> TensorHolder: ...
def FFT(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FFT2D(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FakeQuantWithMinMaxArgs(
    x: TensorLike,
    *,
    min: float = ...,
    max: float = ...,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def FakeQuantWithMinMaxArgsGradient(
    gradients: TensorLike,
    x: TensorLike,
    *,
    min: float = ...,
    max: float = ...,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def FakeQuantWithMinMaxVars(
    x: TensorLike,
    min: TensorLike,
    max: TensorLike,
    *,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _FakeQuantWithMinMaxVarsGradientOutput(NamedTuple):
    backprops_wrt_x: TensorHolder
    backprop_wrt_min: TensorHolder
    backprop_wrt_max: TensorHolder

def FakeQuantWithMinMaxVarsGradient(
    gradients: TensorLike,
    x: TensorLike,
    min: TensorLike,
    max: TensorLike,
    *,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FakeQuantWithMinMaxVarsGradientOutput: ...
def FakeQuantWithMinMaxVarsPerChannel(
    x: TensorLike,
    min: TensorLike,
    max: TensorLike,
    *,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _FakeQuantWithMinMaxVarsPerChannelGradientOutput(NamedTuple):
    backprops_wrt_x: TensorHolder
    backprops_wrt_min: TensorHolder
    backprops_wrt_max: TensorHolder

def FakeQuantWithMinMaxVarsPerChannelGradient(
    gradients: TensorLike,
    x: TensorLike,
    min: TensorLike,
    max: TensorLike,
    *,
    num_bits: int = ...,
    narrow_range: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FakeQuantWithMinMaxVarsPerChannelGradientOutput: ...
def FastGelu(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FastGeluGrad(
    dy: TensorLike, x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def FastGeluV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FileConstant(
    owner_builder: GraphBuilder | None = ...,
    *,
    file_path: str = ...,
    file_id: str = ...,
    shape: Sequence[int],
    dtype: DataType,
) -> TensorHolder: ...
def Fill(
    dims: TensorLike, value: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Fills(x: TensorLike, *, value: float, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _FlashAttentionScoreOutput(NamedTuple):
    softmax_max: TensorHolder
    softmax_sum: TensorHolder
    softmax_out: TensorHolder
    attention_out: TensorHolder

def FlashAttentionScore(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    real_shift: TensorLike | None = ...,
    drop_mask: TensorLike | None = ...,
    padding_mask: TensorLike | None = ...,
    atten_mask: TensorLike | None = ...,
    prefix: TensorLike | None = ...,
    actual_seq_qlen: TensorLike | None = ...,
    actual_seq_kvlen: TensorLike | None = ...,
    q_start_idx: TensorLike | None = ...,
    kv_start_idx: TensorLike | None = ...,
    *,
    scale_value: float = ...,
    keep_prob: float = ...,
    pre_tockens: int = ...,
    next_tockens: int = ...,
    head_num: int,
    input_layout: str,
    inner_precise: int = ...,
    sparse_mode: int = ...,
    pse_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FlashAttentionScoreOutput: ...
def Flatten(x: TensorLike, *, axis: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FlattenV2(
    x: TensorLike, *, axis: int = ..., end_axis: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Floor(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FloorDiv(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FloorMod(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def For(
    start: TensorLike,
    limit: TensorLike,
    delta: TensorLike,
    input: Sequence[TensorLike],
    output_num: int,
    body: Graph,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachACos(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachACosInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachASin(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachASinInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachATan(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachATanInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachAbs(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachAbsInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachAcos(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachAddList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    alpha: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddListInplace(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    alpha: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> None: ...
def ForeachAddScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachAddScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachAddScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachAddScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachAddcdivList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalars: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddcdivScalar(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalar: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddcdivScalarList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalars: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddcmulList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalars: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddcmulScalar(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalar: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAddcmulScalarList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    x3: Sequence[TensorLike],
    scalars: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachAsin(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachAtan(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachBinaryOp(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    op_code: int,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachCopy(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachCos(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachCosInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachCosh(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachCoshInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachDivList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachDivListInplace(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachDivScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachDivScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachDivScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachDivScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachErf(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachErfc(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachExp(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachExpInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachExpm1(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachExpm1Inplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachLerpList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    weight: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachLerpScalar(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    weight: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachLog(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachLog10(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachLog10Inplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachLog1p(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachLog1pInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachLog2(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachLog2Inplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachLogInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachMaximumList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachMaximumListInplace(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMaximumScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMaximumScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMaximumScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMaximumScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMinimumList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachMinimumListInplace(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMinimumScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMinimumScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMinimumScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMinimumScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMulList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachMulListInplace(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMulScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMulScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachMulScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachMulScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachNeg(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachNegInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachNonFiniteCheckAndUnscale(
    scaled_grads: Sequence[TensorLike],
    found_inf: TensorLike,
    inv_scale: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> None: ...
def ForeachNorm(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachPowList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachPowListInplace(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachPowScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachPowScalarAndTensor(
    scalar: TensorLike, x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachPowScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachPowScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachPowScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachReciprocal(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachReciprocalInplace(
    x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachRoundOffNumber(
    x: Sequence[TensorLike], roundMode: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSigmoid(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSigmoidInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachSign(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSin(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSinInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachSinh(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSinhInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachSqrt(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSqrtInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachSubList(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    alpha: TensorLike,
    y_num: int,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ForeachSubListInplace(
    x1: Sequence[TensorLike],
    x2: Sequence[TensorLike],
    alpha: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> None: ...
def ForeachSubScalar(
    x: Sequence[TensorLike], scalar: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSubScalarInplace(
    x: Sequence[TensorLike], scalar: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachSubScalarList(
    x: Sequence[TensorLike], scalars: TensorLike, y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachSubScalarListInplace(
    x: Sequence[TensorLike], scalars: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> None: ...
def ForeachTan(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachTanInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachTanh(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def ForeachTanhInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def ForeachZeroInplace(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def FresnelCos(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FresnelSin(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def FusedBiasLeakyRelu(
    x: TensorLike,
    bias: TensorLike,
    *,
    negative_slope: float = ...,
    scale: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def FusedBiasLeakyReluGrad(
    y_grad: TensorLike,
    features: TensorLike,
    *,
    negative_slope: float = ...,
    scale: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _FusedCrossEntropyLossWithMaxSumOutput(NamedTuple):
    loss: TensorHolder
    softmax_logits: TensorHolder

def FusedCrossEntropyLossWithMaxSum(
    logits_max: TensorLike,
    sum_exp_logits: TensorLike,
    predicted_logits: TensorLike,
    input: TensorLike | None = ...,
    weight: TensorLike | None = ...,
    vocab_parallel_logits: TensorLike | None = ...,
    *,
    label_smoothing: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FusedCrossEntropyLossWithMaxSumOutput: ...

class _FusedInferAttentionScoreOutput(NamedTuple):
    attention_out: TensorHolder
    softmax_lse: TensorHolder

def FusedInferAttentionScore(
    query: TensorLike,
    key: Sequence[TensorLike],
    value: Sequence[TensorLike],
    pse_shift: TensorLike | None = ...,
    atten_mask: TensorLike | None = ...,
    actual_seq_lengths: TensorLike | None = ...,
    actual_seq_lengths_kv: TensorLike | None = ...,
    dequant_scale1: TensorLike | None = ...,
    quant_scale1: TensorLike | None = ...,
    dequant_scale2: TensorLike | None = ...,
    quant_scale2: TensorLike | None = ...,
    quant_offset2: TensorLike | None = ...,
    antiquant_scale: TensorLike | None = ...,
    antiquant_offset: TensorLike | None = ...,
    block_table: TensorLike | None = ...,
    query_padding_size: TensorLike | None = ...,
    kv_padding_size: TensorLike | None = ...,
    key_antiquant_scale: TensorLike | None = ...,
    key_antiquant_offset: TensorLike | None = ...,
    value_antiquant_scale: TensorLike | None = ...,
    value_antiquant_offset: TensorLike | None = ...,
    key_shared_prefix: TensorLike | None = ...,
    value_shared_prefix: TensorLike | None = ...,
    actual_shared_prefix_len: TensorLike | None = ...,
    query_rope: TensorLike | None = ...,
    key_rope: TensorLike | None = ...,
    key_rope_antiquant_scale: TensorLike | None = ...,
    dequant_scale_query: TensorLike | None = ...,
    learnable_sink: TensorLike | None = ...,
    q_start_idx: TensorLike | None = ...,
    kv_start_idx: TensorLike | None = ...,
    *,
    num_heads: int,
    scale: float = ...,
    pre_tokens: int = ...,
    next_tokens: int = ...,
    input_layout: str = ...,
    num_key_value_heads: int = ...,
    sparse_mode: int = ...,
    inner_precise: int = ...,
    block_size: int = ...,
    antiquant_mode: int = ...,
    softmax_lse_flag: bool = ...,
    key_antiquant_mode: int = ...,
    value_antiquant_mode: int = ...,
    query_quant_mode: int = ...,
    pse_type: int = ...,
    out_dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FusedInferAttentionScoreOutput: ...
def FusedMatMul(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    x3: TensorLike | None = ...,
    *,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    enable_hf32: bool = ...,
    fused_op_type: str = ...,
    inner_precise: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def FusedMulAdd(
    x1: TensorLike, x2: TensorLike, x3: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def FusedMulAddAdd(
    x1: TensorLike,
    x2: TensorLike,
    x3: TensorLike,
    x4: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def FusedMulAddN(
    x1: TensorLike, x2: TensorLike, x3: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _FusedMulAddNL2lossOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder

def FusedMulAddNL2loss(
    x1: TensorLike, x2: TensorLike, x3: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _FusedMulAddNL2lossOutput: ...

class _FusedMulApplyKerasMomentumOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def FusedMulApplyKerasMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    x1: TensorLike,
    momentum: TensorLike,
    x2: TensorLike,
    *,
    use_locking: bool = ...,
    use_nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FusedMulApplyKerasMomentumOutput: ...

class _FusedMulApplyMomentumOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def FusedMulApplyMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    x1: TensorLike,
    momentum: TensorLike,
    x2: TensorLike,
    *,
    use_nesterov: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FusedMulApplyMomentumOutput: ...

class _FusedMulApplyMomentumExternOutput(NamedTuple):
    var: TensorHolder
    var_copy: TensorHolder
    accum: TensorHolder

def FusedMulApplyMomentumExtern(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    x1: TensorLike,
    momentum: TensorLike,
    x2: TensorLike,
    var_copy: TensorLike,
    *,
    use_nesterov: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _FusedMulApplyMomentumExternOutput: ...
def GEMM(
    a: TensorLike,
    b: TensorLike,
    c: TensorLike,
    alpha: TensorLike,
    beta: TensorLike,
    *,
    transpose_a: bool = ...,
    transpose_b: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def GLU(x: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GLUGrad(
    y_grad: TensorLike, x: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Gather(
    x: TensorLike,
    indices: TensorLike,
    *,
    validate_indices: bool = ...,
    batch_dims: int = ...,
    is_preprocessed: bool = ...,
    negative_index_support: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def GatherElements(
    x: TensorLike, index: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def GatherNd(
    x: TensorLike,
    indices: TensorLike,
    *,
    negative_index_support: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def GatherV2(
    x: TensorLike,
    indices: TensorLike,
    axis: TensorLike,
    *,
    batch_dims: int = ...,
    is_preprocessed: bool = ...,
    negative_index_support: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def GatherV2D(
    x: TensorLike, indices: TensorLike, *, axis: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Gcd(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GeGluGradV2(
    dy: TensorLike,
    x: TensorLike,
    gelu: TensorLike,
    *,
    dim: int = ...,
    approximate: int = ...,
    activate_left: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _GeGluV2Output(NamedTuple):
    y: TensorHolder
    gelu: TensorHolder

def GeGluV2(
    x: TensorLike,
    *,
    dim: int = ...,
    approximate: int = ...,
    activate_left: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GeGluV2Output: ...
def Gelu(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GeluGrad(
    dy: TensorLike, x: TensorLike, y: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def GeluGradV2(
    dy: TensorLike, x: TensorLike, *, approximate: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _GeluQuantOutput(NamedTuple):
    y: TensorHolder
    out_scale: TensorHolder

def GeluQuant(
    x: TensorLike,
    input_scale: TensorLike | None = ...,
    input_offset: TensorLike | None = ...,
    *,
    approximate: str = ...,
    quant_mode: str = ...,
    dst_type: int = ...,
    round_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GeluQuantOutput: ...
def GeluV2(
    x: TensorLike, *, approximate: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def GemmV2(
    a: TensorLike,
    b: TensorLike,
    alpha: TensorLike,
    beta: TensorLike,
    c: TensorLike,
    *,
    transpose_a: bool = ...,
    transpose_b: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Ger(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GetRows(
    table: TensorLike, indices: TensorLike, *, table_type: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def GetShape(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GlobalAveragePool(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GlobalLpPool(
    x: TensorLike, *, p: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Greater(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def GreaterEqual(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def GridSample(
    x: TensorLike,
    grid: TensorLike,
    *,
    interpolation_mode: str = ...,
    padding_mode: str = ...,
    align_corners: bool = ...,
    channel_last: bool = ...,
    scheduler_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def GridSampler2D(
    x: TensorLike,
    grid: TensorLike,
    *,
    interpolation_mode: str = ...,
    padding_mode: str = ...,
    align_corners: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _GridSampler2DGradOutput(NamedTuple):
    dx: TensorHolder
    dgrid: TensorHolder

def GridSampler2DGrad(
    grad: TensorLike,
    x: TensorLike,
    grid: TensorLike,
    *,
    interpolation_mode: str = ...,
    padding_mode: str = ...,
    align_corners: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GridSampler2DGradOutput: ...
def GridSampler3D(
    x: TensorLike,
    grid: TensorLike,
    *,
    interpolation_mode: str = ...,
    padding_mode: str = ...,
    data_format: str = ...,
    align_corners: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _GridSampler3DGradOutput(NamedTuple):
    dx: TensorHolder
    dgrid: TensorHolder

def GridSampler3DGrad(
    grad: TensorLike,
    x: TensorLike,
    grid: TensorLike,
    *,
    interpolation_mode: str = ...,
    padding_mode: str = ...,
    align_corners: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GridSampler3DGradOutput: ...

class _GridUnnormalOutput(NamedTuple):
    diff: TensorHolder
    position: TensorHolder

def GridUnnormal(
    grid: TensorLike,
    assist: TensorLike,
    *,
    align_corners: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GridUnnormalOutput: ...

class _GroupNormOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    variance: TensorHolder

def GroupNorm(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    *,
    num_groups: int,
    data_format: str = ...,
    eps: float = ...,
    is_training: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupNormOutput: ...

class _GroupNormGradOutput(NamedTuple):
    dx: TensorHolder
    dgamma: TensorHolder
    dbeta: TensorHolder

def GroupNormGrad(
    dy: TensorLike,
    mean: TensorLike,
    rstd: TensorLike,
    x: TensorLike,
    gamma: TensorLike,
    *,
    num_groups: int,
    data_format: str = ...,
    dx_is_require: bool = ...,
    dgamma_is_require: bool = ...,
    dbeta_is_require: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupNormGradOutput: ...

class _GroupNormSiluOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder

def GroupNormSilu(
    x: TensorLike,
    gamma: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    num_groups: int,
    eps: float = ...,
    activate_silu: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupNormSiluOutput: ...

class _GroupNormSiluQuantOutput(NamedTuple):
    yOut: TensorHolder
    meanOut: TensorHolder
    rstdOut: TensorHolder

def GroupNormSiluQuant(
    x: TensorLike,
    gamma: TensorLike | None,
    beta: TensorLike | None,
    quantScale: TensorLike,
    *,
    num_groups: int,
    eps: float = ...,
    activate_silu: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupNormSiluQuantOutput: ...

class _GroupNormV2Output(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder

def GroupNormV2(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    *,
    num_groups: int,
    data_format: str = ...,
    eps: float = ...,
    is_training: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupNormV2Output: ...
def GroupedBiasAddGrad(
    grad_y: TensorLike,
    group_idx: TensorLike | None = ...,
    *,
    group_idx_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _GroupedDynamicBlockQuantOutput(NamedTuple):
    y: TensorHolder
    scale: TensorHolder

def GroupedDynamicBlockQuant(
    x: TensorLike,
    group_list: TensorLike,
    *,
    min_scale: float = ...,
    round_mode: str = ...,
    dst_type: int = ...,
    row_block_size: int = ...,
    col_block_size: int = ...,
    group_list_type: int = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupedDynamicBlockQuantOutput: ...

class _GroupedDynamicMxQuantOutput(NamedTuple):
    y: TensorHolder
    mxscale: TensorHolder

def GroupedDynamicMxQuant(
    x: TensorLike,
    group_index: TensorLike,
    *,
    round_mode: str = ...,
    dst_type: int = ...,
    blocksize: int = ...,
    scale_alg: int = ...,
    dst_type_max: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _GroupedDynamicMxQuantOutput: ...
def GroupedMatmul(
    x: Sequence[TensorLike],
    weight: Sequence[TensorLike],
    bias: Sequence[TensorLike],
    scale: Sequence[TensorLike],
    offset: Sequence[TensorLike],
    antiquant_scale: Sequence[TensorLike],
    antiquant_offset: Sequence[TensorLike],
    group_list: TensorLike | None,
    per_token_scale: TensorLike | None,
    y_num: int,
    *,
    split_item: int = ...,
    dtype: int = ...,
    transpose_weight: bool = ...,
    transpose_x: bool = ...,
    group_type: int = ...,
    group_list_type: int = ...,
    act_type: int = ...,
    tuning_config: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def GroupedMatmulFinalizeRouting(
    x: TensorLike,
    w: TensorLike,
    scale: TensorLike | None = ...,
    bias: TensorLike | None = ...,
    pertoken_scale: TensorLike | None = ...,
    group_list: TensorLike | None = ...,
    shared_input: TensorLike | None = ...,
    logit: TensorLike | None = ...,
    row_index: TensorLike | None = ...,
    offset: TensorLike | None = ...,
    *,
    dtype: int = ...,
    shared_input_weight: float = ...,
    shared_input_offset: int = ...,
    transpose_x: bool = ...,
    transpose_w: bool = ...,
    output_bs: int = ...,
    group_list_type: int = ...,
    tuning_config: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HardShrink(
    input_x: TensorLike, *, lambd: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def HardShrinkGrad(
    gradients: TensorLike,
    features: TensorLike,
    *,
    lambd: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HardSigmoid(
    input_x: TensorLike, *, alpha: float = ..., beta: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def HardSigmoidGrad(
    grads: TensorLike,
    input_x: TensorLike,
    *,
    alpha: float = ...,
    beta: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HardSwish(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def HardSwishGrad(
    grad: TensorLike, x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def HardSwishGradV2(
    gradOutput: TensorLike, self: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def HardSwishV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def HardtanhGrad(
    result: TensorLike,
    grad: TensorLike,
    *,
    min_val: float = ...,
    max_val: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomAllGather(
    x: TensorLike,
    *,
    rank_size: int,
    group: str,
    fusion: int = ...,
    fusion_id: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomAllGatherV(
    x: TensorLike,
    send_count: TensorLike,
    recv_counts: TensorLike,
    recv_displacements: TensorLike | None = ...,
    *,
    group: str,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomAllReduce(
    x: TensorLike,
    *,
    reduction: str,
    group: str,
    fusion: int = ...,
    fusion_id: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomAllToAll(x: TensorLike, *, group: str, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def HcomAllToAllV(
    send_data: TensorLike,
    send_counts: TensorLike,
    send_displacements: TensorLike,
    recv_counts: TensorLike,
    recv_displacements: TensorLike,
    *,
    group: str,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomBroadcast(
    x: Sequence[TensorLike],
    y_num: int,
    *,
    root_rank: int,
    group: str,
    fusion: int = ...,
    fusion_id: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def HcomReceive(
    owner_builder: GraphBuilder | None = ...,
    *,
    group: str,
    sr_tag: int,
    src_rank: int,
    shape: Sequence[int],
    dtype: DataType,
) -> TensorHolder: ...
def HcomReduceScatter(
    x: TensorLike,
    *,
    reduction: str,
    fusion: int = ...,
    fusion_id: int = ...,
    group: str,
    rank_size: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomReduceScatterV(
    x: TensorLike,
    recv_count: TensorLike,
    send_counts: TensorLike,
    send_displacements: TensorLike | None = ...,
    *,
    reduction: str,
    group: str,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HcomSend(
    x: TensorLike, *, group: str, sr_tag: int, dest_rank: int, owner_builder: GraphBuilder | None = ...
) -> None: ...
def HistogramFixedWidth(
    x: TensorLike,
    range: TensorLike,
    nbins: TensorLike,
    *,
    dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def HistogramV2(
    x: TensorLike,
    min: TensorLike,
    max: TensorLike,
    *,
    bins: int = ...,
    y_dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def IFFT(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IFFT2D(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IMGWarpResize(
    img: TensorLike, warp_index: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _INInferV2Output(NamedTuple):
    y: TensorHolder
    batch_mean: TensorHolder
    batch_variance: TensorHolder

def INInferV2(
    x: TensorLike,
    gamma: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    mean: TensorLike | None = ...,
    variance: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _INInferV2Output: ...

class _INTrainingReduceV2Output(NamedTuple):
    sum: TensorHolder
    square_sum: TensorHolder

def INTrainingReduceV2(
    x: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _INTrainingReduceV2Output: ...

class _INTrainingUpdateGradOutput(NamedTuple):
    res_gamma: TensorHolder
    res_beta: TensorHolder

def INTrainingUpdateGrad(
    dy: TensorLike,
    x: TensorLike,
    variance: TensorLike,
    mean: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _INTrainingUpdateGradOutput: ...
def Identity(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IdentityN(
    x: Sequence[TensorLike], y_num: int, *, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def If(
    cond: TensorLike,
    input: Sequence[TensorLike],
    output_num: int,
    then_branch: Graph,
    else_branch: Graph,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def Im2col(
    x: TensorLike,
    *,
    ksizes: Sequence[int],
    strides: Sequence[int] = ...,
    dilations: Sequence[int] = ...,
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Imag(
    input: TensorLike, *, Tout: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def IncreFlashAttention(
    query: TensorLike,
    key: Sequence[TensorLike],
    value: Sequence[TensorLike],
    pse_shift: TensorLike | None = ...,
    atten_mask: TensorLike | None = ...,
    actual_seq_lengths: TensorLike | None = ...,
    dequant_scale1: TensorLike | None = ...,
    quant_scale1: TensorLike | None = ...,
    dequant_scale2: TensorLike | None = ...,
    quant_scale2: TensorLike | None = ...,
    quant_offset2: TensorLike | None = ...,
    antiquant_scale: TensorLike | None = ...,
    antiquant_offset: TensorLike | None = ...,
    block_table: TensorLike | None = ...,
    kv_padding_size: TensorLike | None = ...,
    *,
    num_heads: int,
    scale_value: float = ...,
    input_layout: str = ...,
    num_key_value_heads: int = ...,
    block_size: int = ...,
    inner_precise: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Index(
    x: TensorLike,
    indexed_sizes: TensorLike,
    indexed_strides: TensorLike,
    indices: Sequence[TensorLike],
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def IndexByTensor(
    x: TensorLike,
    indices: Sequence[TensorLike],
    *,
    indices_mask: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def IndexFill(
    x: TensorLike, indices: TensorLike, val: TensorLike, *, dim: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def IndexFillD(
    x: TensorLike,
    assist1: TensorLike,
    assist2: TensorLike,
    *,
    dim: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def IndexPutV2(
    x: TensorLike,
    value: TensorLike,
    indexed_sizes: TensorLike,
    indexed_strides: TensorLike,
    indices: Sequence[TensorLike],
    *,
    accumulate: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def InplaceAdd(
    x: TensorLike, indices: TensorLike, v: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _InplaceAddLayerNormOutput(NamedTuple):
    x1: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder
    x2: TensorHolder

def InplaceAddLayerNorm(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    bias: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    additional_output: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceAddLayerNormOutput: ...

class _InplaceAddRmsNormOutput(NamedTuple):
    x1: TensorHolder
    rstd: TensorHolder
    x2: TensorHolder

def InplaceAddRmsNorm(
    x1: TensorLike,
    x2: TensorLike,
    gamma: TensorLike,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceAddRmsNormOutput: ...

class _InplaceApplyAdadeltaOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder
    accum_update: TensorHolder

def InplaceApplyAdadelta(
    var: TensorLike,
    accum: TensorLike,
    accum_update: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyAdadeltaOutput: ...

class _InplaceApplyAdagradDAOutput(NamedTuple):
    var: TensorHolder
    gradient_accumulator: TensorHolder
    gradient_squared_accumulator: TensorHolder

def InplaceApplyAdagradDA(
    var: TensorLike,
    gradient_accumulator: TensorLike,
    gradient_squared_accumulator: TensorLike,
    grad: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    global_step: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyAdagradDAOutput: ...

class _InplaceApplyAdagradV2Output(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def InplaceApplyAdagradV2(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    *,
    epsilon: float,
    update_slots: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyAdagradV2Output: ...

class _InplaceApplyCenteredRMSPropOutput(NamedTuple):
    var: TensorHolder
    mg: TensorHolder
    ms: TensorHolder
    mom: TensorHolder

def InplaceApplyCenteredRMSProp(
    var: TensorLike,
    mg: TensorLike,
    ms: TensorLike,
    mom: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    momentum: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyCenteredRMSPropOutput: ...

class _InplaceApplyKerasMomentumOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def InplaceApplyKerasMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    momentum: TensorLike,
    *,
    use_locking: bool = ...,
    use_nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyKerasMomentumOutput: ...

class _InplaceApplyMomentumOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def InplaceApplyMomentum(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    grad: TensorLike,
    momentum: TensorLike,
    *,
    use_nesterov: bool = ...,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyMomentumOutput: ...

class _InplaceApplyPowerSignOutput(NamedTuple):
    var: TensorHolder
    m: TensorHolder

def InplaceApplyPowerSign(
    var: TensorLike,
    m: TensorLike,
    lr: TensorLike,
    logbase: TensorLike,
    sign_decay: TensorLike,
    beta: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyPowerSignOutput: ...

class _InplaceApplyProximalAdagradOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def InplaceApplyProximalAdagrad(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    grad: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InplaceApplyProximalAdagradOutput: ...
def InplaceIndexAdd(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    alpha: TensorLike | None = ...,
    *,
    axis: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def InplaceSub(
    x: TensorLike, indices: TensorLike, v: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def InplaceUpdate(
    x: TensorLike, indices: TensorLike, v: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _InstanceNormOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    variance: TensorHolder

def InstanceNorm(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    *,
    data_format: str = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _InstanceNormOutput: ...

class _InstanceNormGradOutput(NamedTuple):
    pd_x: TensorHolder
    pd_gamma: TensorHolder
    pd_beta: TensorHolder

def InstanceNormGrad(
    dy: TensorLike,
    x: TensorLike,
    variance: TensorLike,
    mean: TensorLike,
    gamma: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _InstanceNormGradOutput: ...
def InterleaveRope(
    x: TensorLike, cos: TensorLike, sin: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Inv(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def InvGrad(x: TensorLike, grad: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Invert(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def InvertPermutation(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def InvertV2(x1: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Iou3D(
    bboxes: TensorLike, gtboxes: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def IsClose(
    x1: TensorLike,
    x2: TensorLike,
    *,
    rtol: float = ...,
    atol: float = ...,
    equal_nan: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def IsFinite(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IsInf(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IsNan(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IsNegInf(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def IsPosInf(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def KLDivV2(
    x: TensorLike,
    target: TensorLike,
    *,
    reduction: str = ...,
    log_target: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def KlDivLossGrad(
    grad: TensorLike,
    input: TensorLike,
    target: TensorLike,
    *,
    reduction: str = ...,
    log_target: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _KvRmsNormRopeCacheOutput(NamedTuple):
    k_cache: TensorHolder
    ckv_cache: TensorHolder
    k_rope: TensorHolder
    c_kv: TensorHolder

def KvRmsNormRopeCache(
    kv: TensorLike,
    gamma: TensorLike,
    cos: TensorLike,
    sin: TensorLike,
    index: TensorLike,
    k_cache: TensorLike,
    ckv_cache: TensorLike,
    k_rope_scale: TensorLike | None = ...,
    c_kv_scale: TensorLike | None = ...,
    k_rope_offset: TensorLike | None = ...,
    c_kv_offset: TensorLike | None = ...,
    v: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    cache_mode: str = ...,
    is_output_kv: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _KvRmsNormRopeCacheOutput: ...
def L1LossGrad(
    grads: TensorLike,
    predict: TensorLike,
    label: TensorLike,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def L2Loss(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def L2NormalizeGrad(
    x: TensorLike,
    y: TensorLike,
    dy: TensorLike,
    *,
    dim: Sequence[int] = ...,
    eps: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def LUT3D(
    img: TensorLike, lut_table: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _LambApplyOptimizerAssignOutput(NamedTuple):
    output0: TensorHolder
    inputv: TensorHolder
    inputm: TensorHolder

def LambApplyOptimizerAssign(
    grad: TensorLike,
    inputv: TensorLike,
    inputm: TensorLike,
    input3: TensorLike,
    mul0_x: TensorLike,
    mul1_x: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    add2_y: TensorLike,
    steps: TensorLike,
    do_use_weight: TensorLike,
    weight_decay_rate: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _LambApplyOptimizerAssignOutput: ...
def LambApplyWeightAssign(
    input0: TensorLike,
    input1: TensorLike,
    input2: TensorLike,
    input3: TensorLike,
    input_param: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _LambNextMVOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    y3: TensorHolder
    y4: TensorHolder

def LambNextMV(
    input_mul3: TensorLike,
    input_mul2: TensorLike,
    input_realdiv1: TensorLike,
    input_mul1: TensorLike,
    input_mul0: TensorLike,
    input_realdiv0: TensorLike,
    input_mul4: TensorLike,
    mul0_x: TensorLike,
    mul1_sub: TensorLike,
    mul2_x: TensorLike,
    mul3_sub1: TensorLike,
    mul4_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _LambNextMVOutput: ...

class _LambNextMVWithDecayOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    y3: TensorHolder
    y4: TensorHolder

def LambNextMVWithDecay(
    input_mul3: TensorLike,
    input_mul2: TensorLike,
    input_realdiv1: TensorLike,
    input_mul1: TensorLike,
    input_mul0: TensorLike,
    input_realdiv0: TensorLike,
    input_mul4: TensorLike,
    mul0_x: TensorLike,
    mul1_sub: TensorLike,
    mul2_x: TensorLike,
    mul3_sub1: TensorLike,
    mul4_x: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _LambNextMVWithDecayOutput: ...

class _LambNextRightOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder

def LambNextRight(
    input_square: TensorLike,
    input_mul2: TensorLike,
    mul2_x: TensorLike,
    mul3_x: TensorLike,
    truediv1_recip: TensorLike,
    add2_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _LambNextRightOutput: ...
def LambUpdateWithLr(
    input_greater1: TensorLike,
    input_greater_realdiv: TensorLike,
    input_realdiv: TensorLike,
    input_mul0: TensorLike,
    input_mul1: TensorLike,
    input_sub: TensorLike,
    greater_y: TensorLike,
    select_e: TensorLike,
    minimum_y: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def LambUpdateWithLrV2(
    x1: TensorLike,
    x2: TensorLike,
    x3: TensorLike,
    x4: TensorLike,
    x5: TensorLike,
    greater_y: TensorLike,
    select_e: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def LarsV2Update(
    w: TensorLike,
    g: TensorLike,
    w_square_sum: TensorLike,
    g_square_sum: TensorLike,
    weight_decay: TensorLike,
    learning_rate: TensorLike,
    *,
    hyperpara: float = ...,
    epsilon: float = ...,
    use_clip: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _LayerNormOutput(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    variance: TensorHolder

def LayerNorm(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    *,
    begin_norm_axis: int = ...,
    begin_params_axis: int = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _LayerNormOutput: ...

class _LayerNormGradOutput(NamedTuple):
    pd_x: TensorHolder
    pd_gamma: TensorHolder
    pd_beta: TensorHolder

def LayerNormGrad(
    dy: TensorLike,
    x: TensorLike,
    variance: TensorLike,
    mean: TensorLike,
    gamma: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _LayerNormGradOutput: ...

class _LayerNormGradV3Output(NamedTuple):
    pd_x: TensorHolder
    pd_gamma: TensorHolder
    pd_beta: TensorHolder

def LayerNormGradV3(
    dy: TensorLike,
    x: TensorLike,
    rstd: TensorLike,
    mean: TensorLike,
    gamma: TensorLike,
    *,
    output_mask: Sequence[bool] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _LayerNormGradV3Output: ...

class _LayerNormV3Output(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder

def LayerNormV3(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    *,
    begin_norm_axis: int = ...,
    begin_params_axis: int = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _LayerNormV3Output: ...

class _LayerNormV4Output(NamedTuple):
    y: TensorHolder
    mean: TensorHolder
    rstd: TensorHolder

def LayerNormV4(
    x: TensorLike,
    normalized_shape: TensorLike,
    gamma: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _LayerNormV4Output: ...
def LeakyRelu(
    x: TensorLike, *, negative_slope: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LeakyReluGrad(
    gradients: TensorLike,
    features: TensorLike,
    *,
    negative_slope: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def LeftShift(x: TensorLike, y: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Lerp(
    start: TensorLike, end: TensorLike, weight: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Less(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def LessEqual(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _LightningIndexerOutput(NamedTuple):
    sparse_indices: TensorHolder
    sparse_values: TensorHolder

def LightningIndexer(
    query: TensorLike,
    key: TensorLike,
    weights: TensorLike,
    actual_seq_lengths_query: TensorLike | None = ...,
    actual_seq_lengths_key: TensorLike | None = ...,
    block_table: TensorLike | None = ...,
    *,
    layout_query: str = ...,
    layout_key: str = ...,
    sparse_count: int = ...,
    sparse_mode: int = ...,
    pre_tokens: int = ...,
    next_tokens: int = ...,
    return_values: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _LightningIndexerOutput: ...
def LinSpace(
    start: TensorLike, stop: TensorLike, num: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Log(
    x: TensorLike,
    *,
    base: float = ...,
    scale: float = ...,
    shift: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Log1p(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Log1pV2(x1: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def LogSigmoid(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def LogSigmoidGrad(
    grads: TensorLike, features: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LogSoftmaxGrad(
    grad: TensorLike, x: TensorLike, *, axis: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LogSoftmaxV2(
    logits: TensorLike, *, axes: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LogicalAnd(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LogicalNot(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def LogicalOr(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LpLoss(
    predict: TensorLike,
    label: TensorLike,
    *,
    p: int,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def LpNormUpdate(
    x: TensorLike, *, p: int = ..., epsilon: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LpNormUpdateV2(
    x: TensorLike, *, p: float = ..., epsilon: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def LpNormV2(
    x: TensorLike,
    *,
    p: float = ...,
    axes: Sequence[int] = ...,
    keepdim: bool = ...,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MVNV2(
    x: TensorLike, *, eps: float = ..., axes: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MapIndex(
    x: TensorLike,
    data_seq: TensorLike,
    level_index: TensorLike | None = ...,
    *,
    transpose: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaskedFill(
    x: TensorLike, mask: TensorLike, value: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MaskedScale(
    x: TensorLike, mask: TensorLike, *, value: float, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MaskedScatter(
    x: TensorLike, mask: TensorLike, updates: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MatMul(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    *,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatMulV2(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    offset_x: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatMulV3(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    offset_w: TensorLike | None = ...,
    *,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    offset_x: int = ...,
    opImplMode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatmulAllReduce(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    x3: TensorLike | None = ...,
    antiquant_scale: TensorLike | None = ...,
    antiquant_offset: TensorLike | None = ...,
    dequant_scale: TensorLike | None = ...,
    pertoken_scale: TensorLike | None = ...,
    comm_quant_scale_1: TensorLike | None = ...,
    comm_quant_scale_2: TensorLike | None = ...,
    *,
    group: str,
    reduce_op: str = ...,
    is_trans_a: bool = ...,
    is_trans_b: bool = ...,
    comm_turn: int = ...,
    antiquant_group_size: int = ...,
    group_size: int = ...,
    y_dtype: int = ...,
    comm_quant_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatmulEmuSplitWeight(
    x: TensorLike,
    w_high: TensorLike,
    w_low: TensorLike,
    *,
    w_low_scale: float = ...,
    transpose_x: bool = ...,
    transpose_w: bool = ...,
    y_dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatrixDeterminant(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MatrixDiag(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MatrixDiagPart(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MatrixDiagPartV3(
    x: TensorLike,
    k: TensorLike,
    padding_value: TensorLike,
    *,
    align: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatrixDiagV3(
    x: TensorLike,
    k: TensorLike,
    num_rows: TensorLike,
    num_cols: TensorLike,
    padding_value: TensorLike,
    *,
    align: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MatrixSetDiag(
    x: TensorLike, diagonal: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MatrixSetDiagV2(
    input: TensorLike, diagonal: TensorLike, k: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MaxPool(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPool3D(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    pads: Sequence[int] = ...,
    dilation: Sequence[int] = ...,
    ceil_mode: int = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPool3DGrad(
    orig_x: TensorLike,
    orig_y: TensorLike,
    grads: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str = ...,
    pads: Sequence[int],
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPool3DGradWithArgmax(
    x: TensorLike,
    grad: TensorLike,
    argmax: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MaxPool3DWithArgmaxV2Output(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def MaxPool3DWithArgmaxV2(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MaxPool3DWithArgmaxV2Output: ...
def MaxPoolGrad(
    x1: TensorLike,
    x2: TensorLike,
    grad: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolGradWithArgmax(
    x: TensorLike,
    grad: TensorLike,
    argmax: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolGradWithArgmaxV1(
    x: TensorLike,
    grad: TensorLike,
    argmax: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dtype: int = ...,
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolGradWithArgmaxV3(
    x: TensorLike,
    grad: TensorLike,
    argmax: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dtype: int = ...,
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolV2(
    x: TensorLike,
    ksize: TensorLike,
    strides: TensorLike,
    *,
    padding: str,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolV3(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    data_format: str = ...,
    global_pooling: bool = ...,
    ceil_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MaxPoolV3Grad(
    orig_input: TensorLike,
    orig_output: TensorLike,
    grad: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding_mode: str = ...,
    pads: Sequence[int] = ...,
    data_format: str = ...,
    global_pooling: bool = ...,
    ceil_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MaxPoolWithArgmaxOutput(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def MaxPoolWithArgmax(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    Targmax: int = ...,
    include_batch_in_index: bool = ...,
    data_format: str = ...,
    nan_prop: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MaxPoolWithArgmaxOutput: ...

class _MaxPoolWithArgmaxV1Output(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def MaxPoolWithArgmaxV1(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dtype: int = ...,
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MaxPoolWithArgmaxV1Output: ...

class _MaxPoolWithArgmaxV3Output(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def MaxPoolWithArgmaxV3(
    x: TensorLike,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    pads: Sequence[int],
    dtype: int = ...,
    dilation: Sequence[int] = ...,
    ceil_mode: bool = ...,
    data_format: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MaxPoolWithArgmaxV3Output: ...
def Maximum(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MaximumV2(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _MergeOutput(NamedTuple):
    y: TensorHolder
    value_index: TensorHolder

def Merge(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> _MergeOutput: ...
def Minimum(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MirrorPad(
    x: TensorLike, paddings: TensorLike, *, mode: str, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Mish(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MishGrad(
    grad: TensorLike,
    x: TensorLike,
    tanhx: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MlaPrologOutput(NamedTuple):
    query: TensorHolder
    query_rope: TensorHolder
    kv_cache: TensorHolder
    kr_cache: TensorHolder

def MlaProlog(
    token_x: TensorLike,
    weight_dq: TensorLike,
    weight_uq_qr: TensorLike,
    weight_uk: TensorLike,
    weight_dkv_kr: TensorLike,
    rmsnorm_gamma_cq: TensorLike,
    rmsnorm_gamma_ckv: TensorLike,
    rope_sin: TensorLike,
    rope_cos: TensorLike,
    cache_index: TensorLike,
    kv_cache: TensorLike,
    kr_cache: TensorLike,
    dequant_scale_x: TensorLike | None = ...,
    dequant_scale_w_dq: TensorLike | None = ...,
    dequant_scale_w_uq_qr: TensorLike | None = ...,
    dequant_scale_w_dkv_kr: TensorLike | None = ...,
    quant_scale_ckv: TensorLike | None = ...,
    quant_scale_ckr: TensorLike | None = ...,
    smooth_scales_cq: TensorLike | None = ...,
    *,
    rmsnorm_epsilon_cq: float = ...,
    rmsnorm_epsilon_ckv: float = ...,
    cache_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MlaPrologOutput: ...

class _MlaPrologV2Output(NamedTuple):
    query: TensorHolder
    query_rope: TensorHolder
    kv_cache: TensorHolder
    kr_cache: TensorHolder
    dequant_scale_q_nope: TensorHolder

def MlaPrologV2(
    token_x: TensorLike,
    weight_dq: TensorLike,
    weight_uq_qr: TensorLike,
    weight_uk: TensorLike,
    weight_dkv_kr: TensorLike,
    rmsnorm_gamma_cq: TensorLike,
    rmsnorm_gamma_ckv: TensorLike,
    rope_sin: TensorLike,
    rope_cos: TensorLike,
    cache_index: TensorLike,
    kv_cache: TensorLike,
    kr_cache: TensorLike,
    dequant_scale_x: TensorLike | None = ...,
    dequant_scale_w_dq: TensorLike | None = ...,
    dequant_scale_w_uq_qr: TensorLike | None = ...,
    dequant_scale_w_dkv_kr: TensorLike | None = ...,
    quant_scale_ckv: TensorLike | None = ...,
    quant_scale_ckr: TensorLike | None = ...,
    smooth_scales_cq: TensorLike | None = ...,
    *,
    rmsnorm_epsilon_cq: float = ...,
    rmsnorm_epsilon_ckv: float = ...,
    cache_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MlaPrologV2Output: ...

class _MlaPrologV3Output(NamedTuple):
    query: TensorHolder
    query_rope: TensorHolder
    kv_cache: TensorHolder
    kr_cache: TensorHolder
    dequant_scale_q_nope: TensorHolder
    query_norm: TensorHolder
    dequant_scale_q_norm: TensorHolder

def MlaPrologV3(
    token_x: TensorLike,
    weight_dq: TensorLike,
    weight_uq_qr: TensorLike,
    weight_uk: TensorLike,
    weight_dkv_kr: TensorLike,
    rmsnorm_gamma_cq: TensorLike,
    rmsnorm_gamma_ckv: TensorLike,
    rope_sin: TensorLike,
    rope_cos: TensorLike,
    kv_cache: TensorLike,
    kr_cache: TensorLike,
    cache_index: TensorLike | None = ...,
    dequant_scale_x: TensorLike | None = ...,
    dequant_scale_w_dq: TensorLike | None = ...,
    dequant_scale_w_uq_qr: TensorLike | None = ...,
    dequant_scale_w_dkv_kr: TensorLike | None = ...,
    quant_scale_ckv: TensorLike | None = ...,
    quant_scale_ckr: TensorLike | None = ...,
    smooth_scales_cq: TensorLike | None = ...,
    actual_seq_len: TensorLike | None = ...,
    k_nope_clip_alpha: TensorLike | None = ...,
    *,
    rmsnorm_epsilon_cq: float = ...,
    rmsnorm_epsilon_ckv: float = ...,
    cache_mode: str = ...,
    query_norm_flag: bool = ...,
    weight_quant_mode: int = ...,
    kv_cache_quant_mode: int = ...,
    query_quant_mode: int = ...,
    ckvkr_repo_mode: int = ...,
    quant_scale_repo_mode: int = ...,
    tile_size: int = ...,
    qc_qr_scale: float = ...,
    kc_scale: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MlaPrologV3Output: ...
def Mod(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MoeComputeExpertTokens(
    sorted_experts: TensorLike, *, num_experts: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MoeDistributeCombine(
    expand_x: TensorLike,
    expert_ids: TensorLike,
    expand_idx: TensorLike,
    ep_send_counts: TensorLike,
    expert_scales: TensorLike,
    tp_send_counts: TensorLike | None = ...,
    x_active_mask: TensorLike | None = ...,
    activation_scale: TensorLike | None = ...,
    weight_scale: TensorLike | None = ...,
    group_list: TensorLike | None = ...,
    expand_scales: TensorLike | None = ...,
    *,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    group_tp: str = ...,
    tp_world_size: int = ...,
    tp_rank_id: int = ...,
    expert_shard_type: int = ...,
    shared_expert_num: int = ...,
    shared_expert_rank_num: int = ...,
    global_bs: int = ...,
    out_dtype: int = ...,
    comm_quant_mode: int = ...,
    group_list_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MoeDistributeCombineV2(
    expand_x: TensorLike,
    expert_ids: TensorLike,
    assist_info_for_combine: TensorLike,
    ep_send_counts: TensorLike,
    expert_scales: TensorLike,
    tp_send_counts: TensorLike | None = ...,
    x_active_mask: TensorLike | None = ...,
    activation_scale: TensorLike | None = ...,
    weight_scale: TensorLike | None = ...,
    group_list: TensorLike | None = ...,
    expand_scales: TensorLike | None = ...,
    shared_expert_x: TensorLike | None = ...,
    elastic_info: TensorLike | None = ...,
    ori_x: TensorLike | None = ...,
    const_expert_alpha_1: TensorLike | None = ...,
    const_expert_alpha_2: TensorLike | None = ...,
    const_expert_v: TensorLike | None = ...,
    performance_info: TensorLike | None = ...,
    *,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    group_tp: str = ...,
    tp_world_size: int = ...,
    tp_rank_id: int = ...,
    expert_shard_type: int = ...,
    shared_expert_num: int = ...,
    shared_expert_rank_num: int = ...,
    global_bs: int = ...,
    out_dtype: int = ...,
    comm_quant_mode: int = ...,
    group_list_type: int = ...,
    comm_alg: str = ...,
    zero_expert_num: int = ...,
    copy_expert_num: int = ...,
    const_expert_num: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MoeDistributeDispatchOutput(NamedTuple):
    expand_x: TensorHolder
    dynamic_scales: TensorHolder
    expand_idx: TensorHolder
    expert_token_nums: TensorHolder
    ep_recv_count: TensorHolder
    tp_recv_count: TensorHolder
    expand_scales: TensorHolder

def MoeDistributeDispatch(
    x: TensorLike,
    expert_ids: TensorLike,
    scales: TensorLike | None = ...,
    x_active_mask: TensorLike | None = ...,
    expert_scales: TensorLike | None = ...,
    *,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    group_tp: str = ...,
    tp_world_size: int = ...,
    tp_rank_id: int = ...,
    expert_shard_type: int = ...,
    shared_expert_num: int = ...,
    shared_expert_rank_num: int = ...,
    quant_mode: int = ...,
    global_bs: int = ...,
    expert_token_nums_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeDistributeDispatchOutput: ...

class _MoeDistributeDispatchV2Output(NamedTuple):
    expand_x: TensorHolder
    dynamic_scales: TensorHolder
    assist_info_for_combine: TensorHolder
    expert_token_nums: TensorHolder
    ep_recv_count: TensorHolder
    tp_recv_count: TensorHolder
    expand_scales: TensorHolder

def MoeDistributeDispatchV2(
    x: TensorLike,
    expert_ids: TensorLike,
    scales: TensorLike | None = ...,
    x_active_mask: TensorLike | None = ...,
    expert_scales: TensorLike | None = ...,
    elastic_info: TensorLike | None = ...,
    performance_info: TensorLike | None = ...,
    *,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    group_tp: str = ...,
    tp_world_size: int = ...,
    tp_rank_id: int = ...,
    expert_shard_type: int = ...,
    shared_expert_num: int = ...,
    shared_expert_rank_num: int = ...,
    quant_mode: int = ...,
    global_bs: int = ...,
    expert_token_nums_type: int = ...,
    comm_alg: str = ...,
    zero_expert_num: int = ...,
    copy_expert_num: int = ...,
    const_expert_num: int = ...,
    y_dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeDistributeDispatchV2Output: ...
def MoeFinalizeRouting(
    expanded_x: TensorLike,
    x1: TensorLike,
    x2: TensorLike | None,
    bias: TensorLike,
    scales: TensorLike,
    expanded_row_idx: TensorLike,
    expanded_expert_idx: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MoeFinalizeRoutingV2(
    expanded_x: TensorLike,
    expanded_row_idx: TensorLike,
    x1: TensorLike | None = ...,
    x2: TensorLike | None = ...,
    bias: TensorLike | None = ...,
    scales: TensorLike | None = ...,
    expert_idx: TensorLike | None = ...,
    *,
    drop_pad_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MoeGatingTopKOutput(NamedTuple):
    y: TensorHolder
    expert_idx: TensorHolder
    out: TensorHolder

def MoeGatingTopK(
    x: TensorLike,
    bias: TensorLike | None = ...,
    *,
    k: int,
    k_group: int = ...,
    group_count: int = ...,
    group_select_mode: int = ...,
    renorm: int = ...,
    norm_type: int = ...,
    out_flag: bool = ...,
    routed_scaling_factor: float = ...,
    eps: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeGatingTopKOutput: ...

class _MoeGatingTopKSoftmaxOutput(NamedTuple):
    y: TensorHolder
    expert_idx: TensorHolder
    row_idx: TensorHolder

def MoeGatingTopKSoftmax(
    x: TensorLike, finished: TensorLike | None = ..., *, k: int, owner_builder: GraphBuilder | None = ...
) -> _MoeGatingTopKSoftmaxOutput: ...

class _MoeGatingTopKSoftmaxV2Output(NamedTuple):
    y: TensorHolder
    expert_idx: TensorHolder
    softmax_result: TensorHolder

def MoeGatingTopKSoftmaxV2(
    x: TensorLike,
    finished: TensorLike | None = ...,
    *,
    k: int,
    renorm: int = ...,
    output_softmax_result_flag: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeGatingTopKSoftmaxV2Output: ...

class _MoeInitRoutingOutput(NamedTuple):
    expanded_x: TensorHolder
    expanded_row_idx: TensorHolder
    expanded_expert_idx: TensorHolder

def MoeInitRouting(
    x: TensorLike,
    row_idx: TensorLike,
    expert_idx: TensorLike,
    *,
    active_num: int,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeInitRoutingOutput: ...

class _MoeInitRoutingV2Output(NamedTuple):
    expanded_x: TensorHolder
    expanded_row_idx: TensorHolder
    expert_tokens_count_or_cumsum: TensorHolder
    expert_tokens_before_capacity: TensorHolder

def MoeInitRoutingV2(
    x: TensorLike,
    expert_idx: TensorLike,
    *,
    active_num: int = ...,
    expert_capacity: int = ...,
    expert_num: int = ...,
    drop_pad_mode: int = ...,
    expert_tokens_count_or_cumsum_flag: int = ...,
    expert_tokens_before_capacity_flag: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeInitRoutingV2Output: ...

class _MoeInitRoutingV3Output(NamedTuple):
    expanded_x: TensorHolder
    expanded_row_idx: TensorHolder
    expert_tokens_count_or_cumsum: TensorHolder
    expanded_scale: TensorHolder

def MoeInitRoutingV3(
    x: TensorLike,
    expert_idx: TensorLike,
    scale: TensorLike | None = ...,
    offset: TensorLike | None = ...,
    *,
    active_num: int = ...,
    expert_capacity: int = ...,
    expert_num: int = ...,
    drop_pad_mode: int = ...,
    expert_tokens_num_type: int = ...,
    expert_tokens_num_flag: bool = ...,
    quant_mode: int = ...,
    active_expert_range: Sequence[int] = ...,
    row_idx_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeInitRoutingV3Output: ...

class _MoeReRoutingOutput(NamedTuple):
    permute_tokens: TensorHolder
    permute_per_token_scales: TensorHolder
    permute_token_idx: TensorHolder
    expert_token_num: TensorHolder

def MoeReRouting(
    tokens: TensorLike,
    expert_token_num_per_rank: TensorLike,
    per_token_scales: TensorLike | None = ...,
    *,
    expert_token_num_type: int = ...,
    idx_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MoeReRoutingOutput: ...
def MseLoss(
    predict: TensorLike, label: TensorLike, *, reduction: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MseLossGrad(
    predict: TensorLike,
    label: TensorLike,
    dout: TensorLike,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Mul(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MulAddn(
    x1: Sequence[TensorLike], x2: Sequence[TensorLike], *, N: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def MulNoNan(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def MulV2(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Muls(x: TensorLike, *, value: float, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _MultiAddRmsNormDynamicQuantOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder
    x: TensorHolder
    y: TensorHolder
    scale1: TensorHolder
    scale2: TensorHolder

def MultiAddRmsNormDynamicQuant(
    x1: Sequence[TensorLike],
    x2: TensorLike,
    gamma: TensorLike,
    smooth_scale1: TensorLike | None = ...,
    smooth_scale2: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _MultiAddRmsNormDynamicQuantOutput: ...

class _MultilabelMarginLossOutput(NamedTuple):
    y: TensorHolder
    is_target: TensorHolder

def MultilabelMarginLoss(
    x: TensorLike, target: TensorLike, *, reduction: str = ..., owner_builder: GraphBuilder | None = ...
) -> _MultilabelMarginLossOutput: ...
def Multinomial(
    logits: TensorLike,
    num_samples: TensorLike,
    *,
    dtype: DataType = ...,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def MultinomialWithReplacement(
    x: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    *,
    numsamples: int,
    replacement: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _MxToBlockMxQuantOutput(NamedTuple):
    y: TensorHolder
    scale1: TensorHolder
    scale2: TensorHolder

def MxToBlockMxQuant(
    x: TensorLike, mxscale: TensorLike, *, dst_type: int = ..., owner_builder: GraphBuilder | None = ...
) -> _MxToBlockMxQuantOutput: ...

class _NLLLossOutput(NamedTuple):
    y: TensorHolder
    total_weight: TensorHolder

def NLLLoss(
    x: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    ignore_index: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _NLLLossOutput: ...
def NLLLossGrad(
    x: TensorLike,
    y_grad: TensorLike,
    target: TensorLike,
    weight: TensorLike,
    total_weight: TensorLike,
    *,
    reduction: str = ...,
    ignore_index: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def NanToNum(
    x: TensorLike, *, nan: float, posinf: float, neginf: float, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Ndtri(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Neg(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def NetOutput(x: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...) -> None: ...
def NoOp(owner_builder: GraphBuilder | None = ...) -> None: ...
def NonFiniteCheck(
    tensor_list: Sequence[TensorLike], *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def NonMaxSuppressionV3(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike,
    score_threshold: TensorLike,
    *,
    offset: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def NonMaxSuppressionV6(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike | None = ...,
    iou_threshold: TensorLike | None = ...,
    score_threshold: TensorLike | None = ...,
    *,
    center_point_box: int = ...,
    max_boxes_size: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def NonZero(
    x: TensorLike, *, transpose: bool = ..., dtype: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _NonZeroWithValueOutput(NamedTuple):
    value: TensorHolder
    index: TensorHolder  # type: ignore[assignment]
    count: TensorHolder  # type: ignore[assignment]

def NonZeroWithValue(
    x: TensorLike, *, transpose: bool = ..., dtype: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> _NonZeroWithValueOutput: ...
def NormalizeBBox(
    boxes: TensorLike,
    shape_hw: TensorLike,
    *,
    reversed_box: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def NotEqual(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def OneHot(
    x: TensorLike,
    depth: TensorLike,
    on_value: TensorLike,
    off_value: TensorLike,
    *,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def OnesLike(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def PRelu(x: TensorLike, weight: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _PReluGradOutput(NamedTuple):
    dx: TensorHolder
    da: TensorHolder

def PReluGrad(
    grads: TensorLike, features: TensorLike, weights: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _PReluGradOutput: ...
def Pack(
    x: Sequence[TensorLike], *, axis: int = ..., N: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Pad(x: TensorLike, paddings: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def PadV2(
    x: TensorLike,
    paddings: TensorLike,
    constant_values: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def PadV3(
    x: TensorLike,
    paddings: TensorLike,
    constant_values: TensorLike | None = ...,
    *,
    mode: str = ...,
    paddings_contiguous: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def PadV3Grad(
    x: TensorLike,
    paddings: TensorLike,
    *,
    mode: str = ...,
    paddings_contiguous: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def PartitionedCall(
    args: Sequence[TensorLike],
    output_num: int,
    f: Graph,
    *,
    config: str = ...,
    config_proto: str = ...,
    executor_type: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def PasteSubImg(
    patch_img: TensorLike,
    patch_coord: TensorLike,
    core_area_coord: TensorLike,
    combine_img: TensorLike,
    *,
    scale: float,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Permute(
    x: TensorLike, *, order: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def PoissonNllLoss(
    input_x: TensorLike,
    target: TensorLike,
    *,
    log_input: bool = ...,
    full: bool = ...,
    eps: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def PopulationCount(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Pow(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Power(
    x: TensorLike,
    *,
    power: float = ...,
    scale: float = ...,
    shift: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Pows(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def PrintV2(x: TensorLike, *, output_stream: str = ..., owner_builder: GraphBuilder | None = ...) -> None: ...
def PromptFlashAttention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    pse_shift: TensorLike | None = ...,
    atten_mask: TensorLike | None = ...,
    actual_seq_lengths: TensorLike | None = ...,
    actual_seq_lengths_kv: TensorLike | None = ...,
    deq_scale1: TensorLike | None = ...,
    quant_scale1: TensorLike | None = ...,
    deq_scale2: TensorLike | None = ...,
    quant_scale2: TensorLike | None = ...,
    quant_offset2: TensorLike | None = ...,
    *,
    num_heads: int,
    scale_value: float = ...,
    pre_tokens: int = ...,
    next_tokens: int = ...,
    input_layout: str = ...,
    num_key_value_heads: int = ...,
    sparse_mode: int = ...,
    inner_precise: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def QuantBatchMatmulV3(
    x1: TensorLike,
    x2: TensorLike,
    scale: TensorLike,
    offset: TensorLike | None = ...,
    bias: TensorLike | None = ...,
    pertoken_scale: TensorLike | None = ...,
    *,
    dtype: int,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    group_size: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def QuantBatchMatmulV4(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    x1_scale: TensorLike | None = ...,
    x2_scale: TensorLike | None = ...,
    y_scale: TensorLike | None = ...,
    x1_offset: TensorLike | None = ...,
    x2_offset: TensorLike | None = ...,
    y_offset: TensorLike | None = ...,
    x2_table: TensorLike | None = ...,
    *,
    dtype: int,
    compute_type: int = ...,
    transpose_x1: bool = ...,
    transpose_x2: bool = ...,
    group_size: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def QuantConv2D(
    x: TensorLike,
    filter: TensorLike,
    scale: TensorLike,
    bias: TensorLike | None = ...,
    offset: TensorLike | None = ...,
    *,
    dtype: int,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    round_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def QuantConv3D(
    x: TensorLike,
    filter: TensorLike,
    scale: TensorLike,
    bias: TensorLike | None = ...,
    offset: TensorLike | None = ...,
    *,
    dtype: int,
    strides: Sequence[int],
    pads: Sequence[int] = ...,
    dilations: Sequence[int] = ...,
    groups: int = ...,
    data_format: str = ...,
    offset_x: int = ...,
    round_mode: str = ...,
    pad_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _QuantMaxOutput(NamedTuple):
    y: TensorHolder
    amax: TensorHolder

def QuantMax(
    x: TensorLike,
    scale: TensorLike,
    *,
    round_mode: str = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _QuantMaxOutput: ...
def QuantUpdateScatter(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    quant_scales: TensorLike,
    quant_zero_points: TensorLike | None = ...,
    *,
    reduce: str,
    axis: int = ...,
    quant_axis: int = ...,
    reciprocal_scale: bool = ...,
    round_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Quantize(
    x: TensorLike,
    scales: TensorLike,
    zero_points: TensorLike | None = ...,
    *,
    dtype: str,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def RGB2YUV422(rgb: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ROIAlign(
    features: TensorLike,
    rois: TensorLike,
    rois_n: TensorLike | None = ...,
    *,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sample_num: int = ...,
    roi_end_mode: int = ...,
    pool_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ROIAlignGrad(
    ydiff: TensorLike,
    rois: TensorLike,
    rois_n: TensorLike | None = ...,
    *,
    xdiff_shape: Sequence[int],
    pooled_width: int,
    pooled_height: int,
    spatial_scale: float,
    sample_num: int = ...,
    roi_end_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _RadixSortOutput(NamedTuple):
    sorted_values: TensorHolder
    sorted_indices: TensorHolder

def RadixSort(
    x: TensorLike, *, descending: bool = ..., owner_builder: GraphBuilder | None = ...
) -> _RadixSortOutput: ...
def RaggedBinCount(
    splits: TensorLike,
    values: TensorLike,
    size: TensorLike,
    weights: TensorLike,
    *,
    binary_output: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def RandomStandardNormal(
    shape: TensorLike,
    *,
    dtype: DataType,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _RandomStandardNormalV2Output(NamedTuple):
    y: TensorHolder
    offset: TensorHolder

def RandomStandardNormalV2(
    shape: TensorLike,
    offset: TensorLike,
    *,
    dtype: int,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _RandomStandardNormalV2Output: ...
def RandomUniform(
    shape: TensorLike,
    *,
    dtype: DataType,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _RandomUniformIntV2Output(NamedTuple):
    y: TensorHolder
    offset: TensorHolder

def RandomUniformIntV2(
    shape: TensorLike,
    min: TensorLike,
    max: TensorLike,
    offset: TensorLike,
    *,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _RandomUniformIntV2Output: ...

class _RandomUniformV2Output(NamedTuple):
    y: TensorHolder
    offset: TensorHolder

def RandomUniformV2(
    shape: TensorLike,
    offset: TensorLike,
    *,
    dtype: int,
    seed: int = ...,
    seed2: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _RandomUniformV2Output: ...
def Range(
    start: TensorLike,
    limit: TensorLike,
    delta: TensorLike,
    *,
    is_closed: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Rank(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Real(input: TensorLike, *, Tout: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def RealDiv(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Reciprocal(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ReduceAll(
    x: TensorLike, axes: TensorLike, *, keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReduceAny(
    x: TensorLike, axes: TensorLike, *, keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReduceLogSumExp(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMax(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMaxD(
    x: TensorLike, *, axes: Sequence[int], keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReduceMean(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMeanD(
    x: TensorLike,
    *,
    axes: Sequence[int],
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMeanWithCast(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMin(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceMinD(
    x: TensorLike, *, axes: Sequence[int], keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReduceProd(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceProdD(
    x: TensorLike, *, axes: Sequence[int], keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ReduceStdV2Output(NamedTuple):
    std: TensorHolder
    mean: TensorHolder

def ReduceStdV2(
    x: TensorLike,
    *,
    dim: Sequence[int] = ...,
    correction: int = ...,
    keepdim: bool = ...,
    is_mean_out: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ReduceStdV2Output: ...
def ReduceStdV2Update(
    x: TensorLike,
    mean: TensorLike,
    *,
    dim: Sequence[int],
    if_std: bool = ...,
    unbiased: bool = ...,
    keepdim: bool = ...,
    correction: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceStdWithMean(
    x: TensorLike,
    mean: TensorLike,
    *,
    dim: Sequence[int] = ...,
    unbiased: bool = ...,
    keepdim: bool = ...,
    invert: bool = ...,
    epsilon: float = ...,
    correction: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceSum(
    x: TensorLike,
    axes: TensorLike,
    *,
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReduceSumD(
    x: TensorLike, *, axes: Sequence[int], keep_dims: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ReduceVarOutput(NamedTuple):
    var: TensorHolder
    mean: TensorHolder

def ReduceVar(
    x: TensorLike,
    *,
    dim: Sequence[int] = ...,
    correction: int = ...,
    keepdim: bool = ...,
    is_mean_out: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ReduceVarOutput: ...
def RefData(x: TensorLike, *, index: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Relu(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Relu6(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Relu6D(
    x: TensorLike, *, scale: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Relu6Grad(
    gradients: TensorLike, features: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReluGrad(
    gradients: TensorLike, features: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ReluGradV2(
    gradients: TensorLike, mask: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _ReluV2Output(NamedTuple):
    y: TensorHolder
    mask: TensorHolder

def ReluV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> _ReluV2Output: ...
def RepeatInterleave(
    x: TensorLike, repeats: TensorLike, *, axis: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def RepeatInterleaveGrad(
    y_grad: TensorLike, repeats: TensorLike, *, axis: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Reshape(
    x: TensorLike,
    shape: TensorLike,
    *,
    axis: int = ...,
    num_axes: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Resize(
    x: TensorLike,
    roi: TensorLike | None = ...,
    scales: TensorLike | None = ...,
    sizes: TensorLike | None = ...,
    *,
    coordinate_transformation_mode: str = ...,
    cubic_coeff_a: float = ...,
    exclude_outside: int = ...,
    extrapolation_value: float = ...,
    mode: str = ...,
    nearest_mode: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ResizeBilinearV2(
    x: TensorLike,
    size: TensorLike,
    *,
    align_corners: bool = ...,
    half_pixel_centers: bool = ...,
    dtype: DataType = ...,
    scales: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ResizeBilinearV2Grad(
    grads: TensorLike,
    original_image: TensorLike,
    *,
    align_corners: bool = ...,
    half_pixel_centers: bool = ...,
    scales: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ResizeNearestNeighborV2(
    x: TensorLike,
    size: TensorLike,
    *,
    align_corners: bool = ...,
    half_pixel_centers: bool = ...,
    scales: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ResizeNearestNeighborV2Grad(
    grads: TensorLike,
    size: TensorLike,
    *,
    align_corners: bool = ...,
    half_pixel_centers: bool = ...,
    scales: Sequence[float] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReverseSequence(
    x: TensorLike,
    seq_lengths: TensorLike,
    *,
    seq_dim: int,
    batch_dim: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ReverseV2(
    x: TensorLike, axis: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def RightShift(x: TensorLike, y: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Rint(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _RmsNormOutput(NamedTuple):
    y: TensorHolder
    rstd: TensorHolder

def RmsNorm(
    x: TensorLike, gamma: TensorLike, *, epsilon: float = ..., owner_builder: GraphBuilder | None = ...
) -> _RmsNormOutput: ...

class _RmsNormDynamicQuantOutput(NamedTuple):
    y: TensorHolder
    scale: TensorHolder

def RmsNormDynamicQuant(
    x: TensorLike,
    gamma: TensorLike,
    smooth_scales: TensorLike | None = ...,
    beta: TensorLike | None = ...,
    *,
    epsilon: float = ...,
    dst_type: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _RmsNormDynamicQuantOutput: ...

class _RmsNormGradOutput(NamedTuple):
    dx: TensorHolder
    dgamma: TensorHolder

def RmsNormGrad(
    dy: TensorLike,
    x: TensorLike,
    rstd: TensorLike,
    gamma: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _RmsNormGradOutput: ...
def Roll(
    x: TensorLike,
    *,
    shifts: Sequence[int],
    dims: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def RotaryMul(
    x: TensorLike, r1: TensorLike, r2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _RotaryMulGradOutput(NamedTuple):
    dx: TensorHolder
    dr1: TensorHolder
    dr2: TensorHolder

def RotaryMulGrad(
    x: TensorLike,
    r1: TensorLike,
    r2: TensorLike,
    dy: TensorLike,
    *,
    need_backward: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _RotaryMulGradOutput: ...
def RotaryPositionEmbedding(
    x: TensorLike,
    cos: TensorLike,
    sin: TensorLike,
    rotate: TensorLike | None = ...,
    *,
    mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Round(
    x: TensorLike, *, decimals: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Rsqrt(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def RsqrtGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SGD(
    parameters: TensorLike,
    gradient: TensorLike,
    learning_rate: TensorLike,
    accum: TensorLike,
    momentum: TensorLike,
    stat: TensorLike,
    *,
    dampening: float = ...,
    weight_decay: float = ...,
    nesterov: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Scatter(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    reduce: str,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterAdd(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterDiv(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterElements(
    data: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    axis: int = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterElementsV2(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    axis: int = ...,
    reduction: str = ...,
    include_self: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterList(
    var: Sequence[TensorLike],
    indice: TensorLike,
    updates: TensorLike,
    mask: TensorLike | None,
    var_num: int,
    *,
    reduce: str = ...,
    axis: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def ScatterMax(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ScatterMaxWithArgmaxOutput(NamedTuple):
    y: TensorHolder
    argmax: TensorHolder

def ScatterMaxWithArgmax(
    x: TensorLike, indices: TensorLike, updates: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _ScatterMaxWithArgmaxOutput: ...
def ScatterMin(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterMul(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterNd(
    indices: TensorLike, x: TensorLike, shape: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ScatterNdAdd(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterNdMax(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterNdMin(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterNdSub(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def ScatterNdUpdate(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _ScatterPaKvCacheOutput(NamedTuple):
    key_cache: TensorHolder
    value_cache: TensorHolder

def ScatterPaKvCache(
    key: TensorLike,
    key_cache: TensorLike,
    slot_mapping: TensorLike,
    value: TensorLike,
    value_cache: TensorLike,
    compress_lens: TensorLike | None = ...,
    compress_seq_offset: TensorLike | None = ...,
    seq_lens: TensorLike | None = ...,
    *,
    cache_mode: str = ...,
    scatter_mode: str = ...,
    strides: Sequence[int] = ...,
    offsets: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _ScatterPaKvCacheOutput: ...
def ScatterUpdate(
    var: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SearchSorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    sorter: TensorLike | None = ...,
    *,
    dtype: DataType = ...,
    right: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SegmentSum(
    x: TensorLike, segment_ids: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Select(
    condition: TensorLike, x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SelectV2(
    condition: TensorLike, then: TensorLike, else_: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Selu(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SeluGrad(
    gradients: TensorLike, outputs: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Shape(x: TensorLike, *, dtype: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ShapeN(
    x: Sequence[TensorLike], y_num: int, *, dtype: int = ..., owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def Sigmoid(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SigmoidCrossEntropyWithLogits(
    predict: TensorLike, target: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SigmoidCrossEntropyWithLogitsGrad(
    predict: TensorLike, target: TensorLike, dout: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SigmoidCrossEntropyWithLogitsGradV2(
    predict: TensorLike,
    target: TensorLike,
    dout: TensorLike,
    weight: TensorLike | None = ...,
    pos_weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SigmoidCrossEntropyWithLogitsV2(
    predict: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = ...,
    pos_weight: TensorLike | None = ...,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SigmoidGrad(
    y: TensorLike, dy: TensorLike, *, complex_conj: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Sign(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SignBitsPack(x: TensorLike, *, size: int, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SignBitsUnpack(
    x: TensorLike, *, size: int, dtype: DataType, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Signbit(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SiluGrad(dy: TensorLike, x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Sin(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Sinc(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Sinh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Size(x: TensorLike, *, dtype: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Slice(
    x: TensorLike, offsets: TensorLike, size: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SliceLastDim(
    x: TensorLike, *, start: int, end: int, stride: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SliceWithAxes(
    x: TensorLike,
    offsets: TensorLike,
    size: TensorLike,
    *,
    axes: Sequence[int],
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SmoothL1Loss(
    predict: TensorLike, label: TensorLike, *, sigma: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SmoothL1LossGrad(
    predict: TensorLike,
    label: TensorLike,
    dout: TensorLike,
    *,
    sigma: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SmoothL1LossGradV2(
    predict: TensorLike,
    label: TensorLike,
    dout: TensorLike,
    *,
    sigma: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SmoothL1LossV2(
    predict: TensorLike,
    label: TensorLike,
    *,
    sigma: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftMarginLoss(
    input_x: TensorLike,
    input_y: TensorLike,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftMarginLossGrad(
    predict: TensorLike,
    label: TensorLike,
    dout: TensorLike,
    *,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftShrink(
    input_x: TensorLike, *, lambd: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SoftShrinkGrad(
    input_grad: TensorLike,
    input_x: TensorLike,
    *,
    lambd: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SoftmaxCrossEntropyWithLogitsOutput(NamedTuple):
    loss: TensorHolder
    backprop: TensorHolder

def SoftmaxCrossEntropyWithLogits(
    features: TensorLike, labels: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _SoftmaxCrossEntropyWithLogitsOutput: ...
def SoftmaxFocalLoss(
    pred: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = ...,
    *,
    gamma: float = ...,
    alpha: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftmaxFocalLossGrad(
    pred: TensorLike,
    target: TensorLike,
    dout: TensorLike,
    weight: TensorLike | None = ...,
    *,
    gamma: float = ...,
    alpha: float = ...,
    reduction: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftmaxGrad(
    softmax: TensorLike,
    grad_softmax: TensorLike,
    *,
    axes: Sequence[int] = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftmaxGradExt(
    grad: TensorLike,
    x1: TensorLike,
    x2: TensorLike,
    *,
    axes: int = ...,
    keep_dims: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SoftmaxV2(
    x: TensorLike,
    *,
    axes: Sequence[int] = ...,
    half_to_float: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Softplus(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SoftplusGrad(
    gradients: TensorLike, features: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SoftplusV2(
    x: TensorLike, *, beta: float = ..., threshold: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SoftplusV2Grad(
    input_gradients: TensorLike,
    input_features: TensorLike,
    *,
    beta: float = ...,
    threshold: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Softsign(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SoftsignGrad(
    gradients: TensorLike, features: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _SortOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder

def Sort(
    x: TensorLike,
    *,
    axis: int = ...,
    descending: bool = ...,
    stable: bool = ...,
    y2_dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SortOutput: ...

class _SortWithIndexOutput(NamedTuple):
    y: TensorHolder
    sorted_index: TensorHolder

def SortWithIndex(
    x: TensorLike,
    index: TensorLike,
    *,
    axis: int = ...,
    descending: bool = ...,
    stable: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SortWithIndexOutput: ...
def SortedNMS(
    boxes: TensorLike,
    sorted_scores: TensorLike,
    input_indices: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike,
    score_threshold: TensorLike,
    *,
    offset: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SpaceToBatch(
    x: TensorLike, paddings: TensorLike, *, block_size: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SpaceToBatchND(
    x: TensorLike, block_shape: TensorLike, paddings: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SpaceToDepth(
    x: TensorLike, *, block_size: int, data_format: str = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...

class _SparseApplyAdadeltaOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder
    accum_update: TensorHolder

def SparseApplyAdadelta(
    var: TensorLike,
    accum: TensorLike,
    accum_update: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyAdadeltaOutput: ...

class _SparseApplyAdagradV2Output(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def SparseApplyAdagradV2(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    *,
    use_locking: bool = ...,
    update_slots: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyAdagradV2Output: ...

class _SparseApplyFtrlOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder
    linear: TensorHolder

def SparseApplyFtrl(
    var: TensorLike,
    accum: TensorLike,
    linear: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    lr_power: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyFtrlOutput: ...

class _SparseApplyFtrlV2Output(NamedTuple):
    var: TensorHolder
    accum: TensorHolder
    linear: TensorHolder

def SparseApplyFtrlV2(
    var: TensorLike,
    accum: TensorLike,
    linear: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    l2_shrinkage: TensorLike,
    lr_power: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyFtrlV2Output: ...

class _SparseApplyProximalAdagradOutput(NamedTuple):
    var: TensorHolder
    accum: TensorHolder

def SparseApplyProximalAdagrad(
    var: TensorLike,
    accum: TensorLike,
    lr: TensorLike,
    l1: TensorLike,
    l2: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyProximalAdagradOutput: ...

class _SparseApplyRMSPropOutput(NamedTuple):
    var: TensorHolder
    ms: TensorHolder
    mom: TensorHolder

def SparseApplyRMSProp(
    var: TensorLike,
    ms: TensorLike,
    mom: TensorLike,
    lr: TensorLike,
    rho: TensorLike,
    momentum: TensorLike,
    epsilon: TensorLike,
    grad: TensorLike,
    indices: TensorLike,
    *,
    use_locking: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseApplyRMSPropOutput: ...
def SparseBincount(
    indices: TensorLike,
    values: TensorLike,
    dense_shape: TensorLike,
    size: TensorLike,
    weights: TensorLike,
    *,
    binary_output: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SparseFillEmptyRowsOutput(NamedTuple):
    y_indices: TensorHolder
    y_values: TensorHolder
    empty_row_indicator: TensorHolder
    reverse_index_map: TensorHolder

def SparseFillEmptyRows(
    indices: TensorLike,
    values: TensorLike,
    dense_shape: TensorLike,
    default_value: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseFillEmptyRowsOutput: ...

class _SparseFlashAttentionOutput(NamedTuple):
    attention_out: TensorHolder
    softmax_max: TensorHolder
    softmax_sum: TensorHolder

def SparseFlashAttention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    sparse_indices: TensorLike,
    block_table: TensorLike | None = ...,
    actual_seq_lengths_query: TensorLike | None = ...,
    actual_seq_lengths_kv: TensorLike | None = ...,
    query_rope: TensorLike | None = ...,
    key_rope: TensorLike | None = ...,
    *,
    scale_value: float,
    sparse_block_size: int = ...,
    layout_query: str = ...,
    layout_kv: str = ...,
    sparse_mode: int = ...,
    pre_tokens: int = ...,
    next_tokens: int = ...,
    attention_mode: int = ...,
    return_softmax_lse: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseFlashAttentionOutput: ...

class _SparseReshapeOutput(NamedTuple):
    y_indices: TensorHolder
    y_shape: TensorHolder

def SparseReshape(
    indices: TensorLike, shape: TensorLike, new_shape: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _SparseReshapeOutput: ...
def SparseSegmentMean(
    x: TensorLike, indices: TensorLike, segment_ids: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SparseSegmentMeanGrad(
    x: TensorLike,
    indices: TensorLike,
    segment_ids: TensorLike,
    output_dim0: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SparseSegmentSum(
    x: TensorLike, indices: TensorLike, segment_ids: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SparseSegmentSumGrad(
    grad: TensorLike,
    indices: TensorLike,
    segment_ids: TensorLike,
    output_dim0: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SparseSliceOutput(NamedTuple):
    y_indices: TensorHolder
    y_values: TensorHolder
    y_shape: TensorHolder

def SparseSlice(
    indices: TensorLike,
    values: TensorLike,
    shape: TensorLike,
    start: TensorLike,
    size: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _SparseSliceOutput: ...

class _SparseSoftmaxCrossEntropyWithLogitsOutput(NamedTuple):
    loss: TensorHolder
    backprop: TensorHolder

def SparseSoftmaxCrossEntropyWithLogits(
    features: TensorLike, labels: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _SparseSoftmaxCrossEntropyWithLogitsOutput: ...
def SparseTensorDenseMatMul(
    x1_indices: TensorLike,
    x1_values: TensorLike,
    x1_shape: TensorLike,
    x2: TensorLike,
    *,
    adjoint_a: bool = ...,
    adjoint_b: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SparseToDense(
    indices: TensorLike,
    output_shape: TensorLike,
    values: TensorLike,
    default_value: TensorLike,
    *,
    validate_indices: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Spence(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Split(
    split_dim: TensorLike,
    x: TensorLike,
    y_num: int,
    *,
    num_split: int,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def SplitD(
    x: TensorLike, y_num: int, *, split_dim: int, num_split: int, owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def SplitV(
    x: TensorLike,
    size_splits: TensorLike,
    split_dim: TensorLike,
    y_num: int,
    *,
    num_split: int,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def Sqrt(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SqrtGrad(y: TensorLike, dy: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Square(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...

class _SquareSumAllOutput(NamedTuple):
    y1: TensorHolder
    y2: TensorHolder

def SquareSumAll(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _SquareSumAllOutput: ...
def SquareSumV1(
    x: TensorLike,
    *,
    axis: Sequence[int],
    keep_dims: bool = ...,
    noop_with_empty_axes: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SquareV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SquaredDifference(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Squeeze(
    x: TensorLike, *, axis: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SqueezeV2(
    x: TensorLike, *, axis: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SqueezeV3(
    x: TensorLike, axes: TensorLike | None = ..., *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def StatelessBernoulli(
    shape: TensorLike,
    prob: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessDropOutGenMask(
    shape: TensorLike,
    prob: TensorLike,
    seed: TensorLike,
    seed1: TensorLike,
    offset: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessRandom(
    shape: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    from_: TensorLike | None = ...,
    to: TensorLike | None = ...,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessRandomNormalV2(
    shape: TensorLike,
    key: TensorLike,
    counter: TensorLike,
    alg: TensorLike,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessRandomUniformV2(
    shape: TensorLike,
    key: TensorLike,
    counter: TensorLike,
    alg: TensorLike,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessRandperm(
    n: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    *,
    layout: int = ...,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessTruncatedNormalV2(
    shape: TensorLike,
    key: TensorLike,
    counter: TensorLike,
    alg: TensorLike,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StatelessUniform(
    shape: TensorLike,
    seed: TensorLike,
    offset: TensorLike,
    from_: TensorLike,
    to: TensorLike,
    *,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StrideAdd(
    x1: TensorLike,
    x2: TensorLike,
    *,
    x1_c1_offset: int,
    x2_c1_offset: int,
    c1_len: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSlice(
    x: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike,
    *,
    begin_mask: int = ...,
    end_mask: int = ...,
    ellipsis_mask: int = ...,
    new_axis_mask: int = ...,
    shrink_axis_mask: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSliceAssignV2(
    var: TensorLike,
    input_value: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike,
    axes: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSliceD(
    x: TensorLike,
    *,
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int],
    begin_mask: int = ...,
    end_mask: int = ...,
    ellipsis_mask: int = ...,
    new_axis_mask: int = ...,
    shrink_axis_mask: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSliceGrad(
    shape: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike,
    dy: TensorLike,
    *,
    begin_mask: int = ...,
    end_mask: int = ...,
    ellipsis_mask: int = ...,
    new_axis_mask: int = ...,
    shrink_axis_mask: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSliceV2(
    x: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    axes: TensorLike | None = ...,
    strides: TensorLike | None = ...,
    *,
    begin_mask: int = ...,
    end_mask: int = ...,
    ellipsis_mask: int = ...,
    new_axis_mask: int = ...,
    shrink_axis_mask: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StridedSliceV3(
    x: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    axes: TensorLike | None = ...,
    strides: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def StringFormat(
    x: Sequence[TensorLike],
    *,
    template: str = ...,
    placeholder: str = ...,
    summarize: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Sub(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SubV2(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SwiGlu(x: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SwiGluGrad(
    y_grad: TensorLike, x: TensorLike, *, dim: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def SwigluGroup(
    x: TensorLike,
    weight: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    *,
    clamp_limit: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SwigluGroupGradOutput(NamedTuple):
    grad_x: TensorHolder
    grad_weight: TensorHolder

def SwigluGroupGrad(
    grad_y: TensorLike,
    x: TensorLike,
    weight: TensorLike | None = ...,
    y_origin: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    *,
    clamp_limit: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SwigluGroupGradOutput: ...

class _SwigluGroupQuantOutput(NamedTuple):
    y: TensorHolder
    y_scale: TensorHolder
    y_origin: TensorHolder

def SwigluGroupQuant(
    x: TensorLike,
    weight: TensorLike | None = ...,
    group_index: TensorLike | None = ...,
    scale: TensorLike | None = ...,
    *,
    dst_type: int = ...,
    quant_mode: int = ...,
    block_size: int = ...,
    round_scale: bool = ...,
    clamp_limit: float = ...,
    dst_type_max: float = ...,
    output_origin: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SwigluGroupQuantOutput: ...
def Swish(x: TensorLike, *, scale: float = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def SwishGrad(
    grad: TensorLike,
    x: TensorLike,
    y: TensorLike,
    *,
    scale: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SwitchOutput(NamedTuple):
    output_false: TensorHolder
    output_true: TensorHolder

def Switch(
    data: TensorLike, pred: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> _SwitchOutput: ...
def Sxpy(
    x1: TensorLike,
    x2: TensorLike,
    alpha: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SyncBNTrainingUpdate(
    mean: TensorLike,
    running_mean: TensorLike,
    *,
    momentum: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def SyncBatchNormBackwardElemt(
    grad_output: TensorLike,
    save_input: TensorLike,
    mean: TensorLike,
    invstd: TensorLike,
    weight: TensorLike,
    mean_dy: TensorLike,
    mean_dy_xmu: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _SyncBatchNormBackwardReduceOutput(NamedTuple):
    sum_dy_xmu: TensorHolder
    y: TensorHolder

def SyncBatchNormBackwardReduce(
    sum_dy: TensorLike,
    sum_dy_dx_pad: TensorLike,
    mean: TensorLike,
    invert_std: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> _SyncBatchNormBackwardReduceOutput: ...

class _SyncBatchNormGatherStatsOutput(NamedTuple):
    batch_mean: TensorHolder
    batch_invstd: TensorHolder
    mean: TensorHolder
    variance: TensorHolder

def SyncBatchNormGatherStats(
    total_sum: TensorLike,
    total_square_sum: TensorLike,
    sample_count: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    *,
    momentum: float = ...,
    eps: float = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _SyncBatchNormGatherStatsOutput: ...
def Tan(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Tanh(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TanhGrad(
    y: TensorLike, dy: TensorLike, *, complex_conj: bool = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TensorEqual(
    input_x: TensorLike, input_y: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TensorMove(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TensorRedirect(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TensorScatterUpdate(
    x: TensorLike, indices: TensorLike, updates: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ThreeInterpolate(
    features: TensorLike, idx: TensorLike, weight: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ThreeInterpolateBackward(
    grad_x: TensorLike,
    idx: TensorLike,
    weight: TensorLike,
    *,
    m: int,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Threshold(
    x: TensorLike, *, threshold: float = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ThresholdGradV2D(
    gradients: TensorLike, features: TensorLike, *, threshold: float, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ThresholdV2(
    x: TensorLike,
    threshold: TensorLike,
    value: TensorLike | None = ...,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Tile(
    x: TensorLike, multiples: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TileD(
    x: TensorLike, *, multiples: Sequence[int], owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TileWithAxis(
    x: TensorLike, *, axis: int = ..., tiles: int, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def ToAbsoluteBBox(
    normalized_boxes: TensorLike,
    shape_hw: TensorLike,
    *,
    reversed_box: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _TopKOutput(NamedTuple):
    values: TensorHolder
    indices: TensorHolder

def TopK(
    x: TensorLike,
    k: TensorLike,
    *,
    sorted: bool = ...,
    largest: bool = ...,
    dim: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _TopKOutput: ...

class _TopKV2Output(NamedTuple):
    values: TensorHolder
    indices: TensorHolder

def TopKV2(
    x: TensorLike,
    k: TensorLike,
    *,
    sorted: bool = ...,
    dim: int = ...,
    largest: bool = ...,
    indices_dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _TopKV2Output: ...

class _TopKV2DOutput(NamedTuple):
    values: TensorHolder
    indices: TensorHolder

def TopKV2D(
    x: TensorLike,
    k: TensorLike,
    assist_seq: TensorLike,
    *,
    sorted: bool = ...,
    dim: int = ...,
    largest: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _TopKV2DOutput: ...
def Trace(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TransData(
    src: TensorLike,
    *,
    src_format: str,
    dst_format: str,
    src_subformat: int = ...,
    dst_subformat: int = ...,
    groups: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def TransQuantParamV2(
    scale: TensorLike,
    offset: TensorLike | None = ...,
    *,
    round_mode: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Transpose(
    x: TensorLike, perm: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TransposeBatchMatMul(
    x1: TensorLike,
    x2: TensorLike,
    bias: TensorLike | None = ...,
    scale: TensorLike | None = ...,
    *,
    perm_x1: Sequence[int] = ...,
    perm_x2: Sequence[int] = ...,
    perm_y: Sequence[int] = ...,
    enable_hf32: bool = ...,
    batch_split_factor: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def TransposeD(
    x: TensorLike, *, perm: Sequence[int], owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Tril(x: TensorLike, *, diagonal: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Trilu(
    x: TensorLike, k: TensorLike | None = ..., *, upper: int = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Triu(x: TensorLike, *, diagonal: int = ..., owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Trunc(input_x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TruncV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def TruncateDiv(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TruncateMod(
    x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def TruncatedNormal(
    shape: TensorLike,
    *,
    seed: int = ...,
    seed2: int = ...,
    dtype: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...

class _TruncatedNormalV2Output(NamedTuple):
    y: TensorHolder
    offset: TensorHolder

def TruncatedNormalV2(
    shape: TensorLike,
    offset: TensorLike,
    *,
    seed: int = ...,
    seed2: int = ...,
    dtype: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _TruncatedNormalV2Output: ...

class _UniqueOutput(NamedTuple):
    y: TensorHolder
    idx: TensorHolder

def Unique(
    x: TensorLike, *, out_idx: DataType = ..., owner_builder: GraphBuilder | None = ...
) -> _UniqueOutput: ...

class _UniqueConsecutiveOutput(NamedTuple):
    y: TensorHolder
    idx: TensorHolder
    count: TensorHolder  # type: ignore[assignment]

def UniqueConsecutive(
    x: TensorLike,
    *,
    return_idx: bool = ...,
    return_counts: bool = ...,
    axis: int = ...,
    out_idx: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _UniqueConsecutiveOutput: ...

class _UniqueWithCountsOutput(NamedTuple):
    y: TensorHolder
    idx: TensorHolder
    count: TensorHolder  # type: ignore[assignment]

def UniqueWithCounts(
    x: TensorLike, *, out_idx: DataType, owner_builder: GraphBuilder | None = ...
) -> _UniqueWithCountsOutput: ...

class _UniqueWithCountsAndSortingOutput(NamedTuple):
    y: TensorHolder
    indices: TensorHolder
    counts: TensorHolder

def UniqueWithCountsAndSorting(
    x: TensorLike,
    *,
    return_inverse: bool = ...,
    return_counts: bool = ...,
    sorted: bool = ...,
    out_idx: DataType = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _UniqueWithCountsAndSortingOutput: ...

class _UniqueWithCountsExt2Output(NamedTuple):
    y: TensorHolder
    idx: TensorHolder
    count: TensorHolder  # type: ignore[assignment]
    inverse_idx: TensorHolder

def UniqueWithCountsExt2(
    x: TensorLike,
    axis: TensorLike,
    *,
    out_idx: DataType = ...,
    sorted: bool = ...,
    return_inverse: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> _UniqueWithCountsExt2Output: ...
def Unpack(
    x: TensorLike, y_num: int, *, num: int, axis: int = ..., owner_builder: GraphBuilder | None = ...
) -> list[TensorHolder]: ...
def UnsortedSegmentMax(
    x: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def UnsortedSegmentMin(
    x: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def UnsortedSegmentProd(
    x: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def UnsortedSegmentSum(
    x: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    *,
    is_preprocessed: bool = ...,
    check_ids: bool = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Unsqueeze(
    x: TensorLike, *, axes: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def UnsqueezeV2(
    x: TensorLike, *, axis: Sequence[int] = ..., owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def UnsqueezeV3(
    x: TensorLike, axes: TensorLike, *, owner_builder: GraphBuilder | None = ...
) -> TensorHolder: ...
def Variable(
    x: TensorLike,
    *,
    index: int = ...,
    value: Tensor | NDArray[Any] = ...,
    container: str = ...,
    shared_name: str = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def VariableV2(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ViewCopy(
    dst: TensorLike,
    dst_size: TensorLike,
    dst_stride: TensorLike,
    dst_storage_offset: TensorLike,
    src: TensorLike,
    src_size: TensorLike,
    src_stride: TensorLike,
    src_storage_offset: TensorLike,
    *,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def WeightQuantBatchMatmulV2(
    x: TensorLike,
    weight: TensorLike,
    antiquant_scale: TensorLike,
    antiquant_offset: TensorLike | None = ...,
    quant_scale: TensorLike | None = ...,
    quant_offset: TensorLike | None = ...,
    bias: TensorLike | None = ...,
    *,
    transpose_x: bool = ...,
    transpose_weight: bool = ...,
    antiquant_group_size: int = ...,
    dtype: int = ...,
    inner_precise: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> TensorHolder: ...
def Where(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def While(
    input: Sequence[TensorLike],
    output_num: int,
    cond: Graph,
    body: Graph,
    *,
    parallel_iterations: int = ...,
    owner_builder: GraphBuilder | None = ...,
) -> list[TensorHolder]: ...
def Xdivy(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Xlog1py(x: TensorLike, y: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Xlogy(x1: TensorLike, x2: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def YUV4442YUV422(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def Yuv444ToYuv422(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def ZerosLike(x: TensorLike, *, owner_builder: GraphBuilder | None = ...) -> TensorHolder: ...
def __getattr__(name: str) -> Any: ...  # custom operators
