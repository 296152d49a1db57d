// The status of the session API, and the names of the common options.
#pragma once

#include "../graph/tensor.h"

namespace ge {

// Programs define these two words as macros after their includes, so no macro of ours may use them.
using Status = uint32_t;
const Status SUCCESS = 0;
const Status FAILED = 0xFFFFFFFF;

using RunAsyncCallback = std::function<void(Status, std::vector<Tensor>&)>;

const char* const OPTION_GRAPH_RUN_MODE = "ge.graphRunMode";
const char* const OPTION_EXEC_DEVICE_ID = "ge.exec.deviceId";
const char* const OPTION_EXEC_ENABLE_DUMP = "ge.exec.enableDump";
const char* const OPTION_EXEC_DUMP_PATH = "ge.exec.dumpPath";
const char* const OPTION_EXEC_DUMP_STEP = "ge.exec.dumpStep";
const char* const OPTION_EXEC_DUMP_MODE = "ge.exec.dumpMode";
const char* const OPTION_EXEC_DUMP_LAYER = "ge.exec.dumpLayer";
const char* const OO_LEVEL = "ge.oo.level";
const char* const OO_CONSTANT_FOLDING = "ge.oo.constantFolding";

// GE declares these as strings, and programs call c_str() on them.
const std::string SOC_VERSION = "ge.socVersion";
const std::string PRECISION_MODE = "ge.exec.precision_mode";
const std::string PRECISION_MODE_V2 = "ge.exec.precision_mode_v2";
const std::string MODIFY_MIXLIST = "ge.exec.modify_mixlist";
const std::string ALLOW_HF32 = "ge.exec.allow_hf32";
const std::string FUSION_SWITCH_FILE = "ge.fusionSwitchFile";
const std::string INPUT_SHAPE = "ge.inputShape";
const std::string OUTPUT_DATATYPE = "ge.outputDatatype";
const std::string DETERMINISTIC = "ge.deterministic";
const std::string JIT_COMPILE = "ge.jit_compile";

}  // namespace ge
