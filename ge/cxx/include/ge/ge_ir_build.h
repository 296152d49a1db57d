// Dumping a graph. The rest of GE's header of this name builds .om files, which ge-run does not do.
#pragma once

#include "../graph/graph.h"

// Some of GE's examples use op::Data with no header of operators.
#if __has_include("all_ops.h")
#include "all_ops.h"
#endif

namespace ge {

// `file` is FOLDER/SUFFIX, and `length` its length. Writes GE's text and ONNX views of the graph there.
graphStatus aclgrphDumpGraph(const Graph& graph, const char* file, size_t length);

}  // namespace ge
