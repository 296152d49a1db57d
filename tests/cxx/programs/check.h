// Test cases, their checks, and short ways to make tensors and graphs.
#pragma once

#include <cstdlib>

#include "ge_api.h"

#define CASE(name) \
  void name(); \
  const bool name##_is_listed = AddCase(#name, name); \
  void name()

#define CHECK(...) Check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_OK(...) CHECK((__VA_ARGS__) == 0)
#define CHECK_FAILS(status, text) CHECK((status) != 0 && Contains(ge::GEGetErrorMsgV2(), text))
#define CHECK_WARNED(text) CHECK(Contains(ge::GEGetWarningMsgV2(), text))

using Options = std::map<ge::AscendString, ge::AscendString>;
using Dims = std::vector<int64_t>;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using Tensors = std::vector<ge::Tensor>;

// Each case starts with GE initialised and no unread message. It must read any error or warning that it
// causes.
bool AddCase(const char* name, void (*body)());
void Check(bool holds, const char* condition, const char* file, int line);
bool Contains(const ge::AscendString& text, const std::string& part);

ge::TensorDesc Desc(const Dims& dims, ge::DataType type = ge::DT_FLOAT);
ge::Tensor Vector(const Floats& values);
ge::Tensor Scalar(int32_t value);
Floats FloatsOf(const ge::Tensor& tensor);

ge::Operator Input(const char* name, int64_t index = 0);  // a Data with no desc
ge::Graph GraphOf(const std::vector<ge::Operator>& inputs, const std::vector<ge::Operator>& outputs);
ge::Graph Negation();

// These add the graph to a session of its own. The second checks that it has one output, and gives that.
ge::Status TryRun(const ge::Graph& graph, const Tensors& inputs, Tensors* outputs = nullptr);
Floats Run(const ge::Graph& graph, const Tensors& inputs);
