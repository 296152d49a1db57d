// Runs the cases whose names start with the argument, or all of them.
#include "check.h"

#include "all_ops.h"

namespace {

std::map<std::string, void (*)()>& Cases() {
  static std::map<std::string, void (*)()> cases;
  return cases;
}

template <class T>
ge::Tensor TensorOf(const ge::TensorDesc& desc, const std::vector<T>& values) {
  return ge::Tensor(desc, reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T));
}

}  // namespace

bool AddCase(const char* name, void (*body)()) { return Cases().emplace(name, body).second; }

void Check(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: this is false: %s\n", file, line, condition);
  std::_Exit(1);
}

bool Contains(const ge::AscendString& text, const std::string& part) {
  return std::strstr(text.GetString(), part.c_str()) != nullptr;
}

ge::TensorDesc Desc(const Dims& dims, ge::DataType type) {
  return ge::TensorDesc(ge::Shape(dims), ge::FORMAT_ND, type);
}

ge::Tensor Vector(const Floats& values) {
  return TensorOf(Desc({static_cast<int64_t>(values.size())}), values);
}

ge::Tensor Scalar(int32_t value) { return TensorOf(Desc({}, ge::DT_INT32), Ints{value}); }

Floats FloatsOf(const ge::Tensor& tensor) {
  CHECK(tensor.GetDataType() == ge::DT_FLOAT);
  const float* first = reinterpret_cast<const float*>(tensor.GetData());
  return Floats(first, first + tensor.GetSize() / sizeof(float));
}

ge::Operator Input(const char* name, int64_t index) { return ge::op::Data(name).set_attr_index(index); }

ge::Graph GraphOf(const std::vector<ge::Operator>& inputs, const std::vector<ge::Operator>& outputs) {
  return ge::Graph("test").SetInputs(inputs).SetOutputs(outputs);
}

ge::Graph Negation() {
  const ge::Operator x = Input("x");
  return GraphOf({x}, {ge::op::Neg("neg").set_input_x(x)});
}

ge::Status TryRun(const ge::Graph& graph, const Tensors& inputs, Tensors* outputs) {
  ge::Session session{Options()};
  Tensors unused;
  session.AddGraph(0, graph);
  return session.RunGraph(0, inputs, outputs ? *outputs : unused);
}

Floats Run(const ge::Graph& graph, const Tensors& inputs) {
  Tensors outputs;
  CHECK_OK(TryRun(graph, inputs, &outputs));
  CHECK(outputs.size() == 1);
  return FloatsOf(outputs[0]);
}

int main(int argc, char** argv) {
  for (const auto& each : Cases()) {
    if (each.first.find(argc > 1 ? argv[1] : "") != 0) continue;
    std::fprintf(stderr, "-- %s\n", each.first.c_str());
    CHECK_OK(ge::GEInitialize(Options()));
    ge::GEGetWarningMsgV2();  // of initialising twice
    each.second();
    CHECK(ge::GEGetErrorMsg().empty() && ge::GEGetWarningMsg().empty());
    std::printf("%s\n", each.first.c_str());
    std::fflush(stdout);
  }
  return ge::GEFinalize();
}
