#ifndef SOFT_CLIP_H_
#define SOFT_CLIP_H_

#include "graph/operator_reg.h"

namespace ge {

// y = limit * tanh(x / limit)
REG_OP(SoftClip)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(limit, Float, 1.0f)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SoftClip)

}  // namespace ge

#endif  // SOFT_CLIP_H_
