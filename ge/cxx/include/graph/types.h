// Statuses, element types, formats and the constants for unknown shapes.
#pragma once

// GE's headers bring these in, and its programs rely on that.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "enums.h"  // DataType, Format and GetSizeByDataType, generated from the Python enums

namespace ge {

using std::function;
using std::shared_ptr;
using std::string;
using std::vector;

using char_t = char;
using float32_t = float;
using float64_t = double;

using graphStatus = uint32_t;
const graphStatus GRAPH_SUCCESS = 0;
const graphStatus GRAPH_FAILED = 0xFFFFFFFF;

const int64_t UNKNOWN_DIM = -1;
const int64_t UNKNOWN_DIM_NUM = -2;
const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

enum Placement { kPlacementHost = 0, kPlacementDevice = 1 };

// A string tensor starts with one of these for each element. `addr` counts from the start of the data.
struct StringHead {
  int64_t addr;
  int64_t len;
};

// The bytes that `count` elements take, with narrow types packed. It is -1 if the type has no fixed size.
int64_t GetSizeInBytes(int64_t count, DataType type);

}  // namespace ge
